//! A flow's fields on its own boundary at some time, and arrows of its velocity.

use super::{Content, FieldSource, ShownField};
use crate::Style;
use crate::cached::Cached;
use glam::{DVec3, IVec3, Vec3};
use std::collections::HashMap;
use std::sync::Arc;
use tetrascope_algorithms::flow::Boundary;
use tetrascope_core::compute::{Array, Device, Progress, sample_indices};
use tetrascope_core::data::{Association, Data, Field, Frame, Grid, Mesh, PatchKind, TetFlow, VELOCITY_FIELDS};
use tetrascope_core::error::Result;

/// About this many arrows are drawn.
const ARROWS: f64 = 900.0;

#[derive(Clone)]
pub struct Arrows {
    pub origin: DVec3,
    /// Each arrow's middle, as an offset from the origin, and then its velocity.
    pub vectors: Array<[Vec3; 2]>,
    /// The usual distance between two.
    pub spacing: f64,
}

pub struct FlowSurface {
    pub(super) boundary: Boundary,
    /// The points that have arrows, and the distance between them.
    arrow_points: Vec<u32>,
    arrow_spacing: f64,
    /// By the field's name and the time.
    values: Cached<(String, f64), Field>,
    /// Of a mesh that moves, by the time.
    moved: Cached<f64, Mesh>,
}

/// The two frames around a time, and how far it is from the first to the second. A flow without velocity has none.
fn frames_at(flow: &TetFlow, time: f64, progress: &Arc<Progress>) -> Result<Option<([Frame; 2], f32)>> {
    let Some(([from, to], blend)) = flow.frames_around(time) else { return Ok(None) };
    Ok(Some(([flow.frames.get(from, progress)?, flow.frames.get(to, progress)?], blend as f32)))
}

fn velocities_at(flow: &TetFlow, points: &[u32], time: f64, progress: &Arc<Progress>) -> Result<Vec<Vec3>> {
    let Some(([from, to], blend)) = frames_at(flow, time, progress)? else { return Ok(Vec::new()) };
    let from = from.velocities.host()?;
    let to = to.velocities.host()?;
    Ok(points.iter().map(|&point| from[point as usize].lerp(to[point as usize], blend)).collect())
}

impl FlowSurface {
    /// Of the moving points in each cube of a lattice, the one nearest to its middle gets an arrow.
    pub(super) fn new(flow: &TetFlow, boundary: Boundary) -> Result<Self> {
        let volumes = flow.sample_volumes()?;
        let volume =
            flow.tets.len() as f64 * volumes.iter().map(|(_, volume)| volume).sum::<f64>() / volumes.len() as f64;
        let points = flow.points.host()?;
        let mut arrow_spacing = (volume / ARROWS).cbrt();
        let mut candidates = points.len();
        if flow.planar_mesh.is_some() {
            // Its slab has every point twice.
            candidates /= 2;
            arrow_spacing = (volume / points[0].distance(points[candidates]) / ARROWS).sqrt();
        }
        let top_speeds = flow.frames.top_speed_by_point().host()?;
        let resting = 1e-3 * flow.top_speed();
        let mut nearest: HashMap<IVec3, (f64, u32)> = HashMap::new();
        for point in
            sample_indices(candidates, 200_000).into_iter().filter(|&point| top_speeds[point as usize] > resting)
        {
            let coords = points[point as usize] / arrow_spacing;
            let own = (coords.distance_squared(coords.round()), point);
            let best = nearest.entry(coords.round().as_ivec3()).or_insert(own);
            if own.0 < best.0 {
                *best = own;
            }
        }
        let mut arrow_points: Vec<u32> = nearest.into_values().map(|(_, point)| point).collect();
        arrow_points.sort_unstable();
        Ok(Self { boundary, arrow_points, arrow_spacing, values: Cached::default(), moved: Cached::default() })
    }

    /// Whether most of the boundary's area moves, so that its speed is worth seeing.
    pub(super) fn moves(&self, flow: &TetFlow) -> Result<bool> {
        let top_speeds = flow.frames.top_speed_by_point().host()?;
        let points = self.boundary.points.host()?;
        let positions = self.boundary.mesh.vertices().positions().host()?;
        let resting = 0.01 * flow.top_speed();
        let mut balance = 0.0;
        for triangle in self.boundary.mesh.triangles().host()? {
            let corners = triangle.to_array().map(|corner| corner as usize);
            let [a, b, c] = corners.map(|corner| positions[corner].as_dvec3());
            let area = (b - a).cross(c - a).length();
            let is_moving = corners.iter().any(|&corner| top_speeds[points[corner] as usize] > resting);
            balance += if is_moving { area } else { -area };
        }
        Ok(balance > 0.0)
    }

    /// The rows of the flow's fields that the boundary's vertices or triangles take.
    fn rows(&self, flow: &TetFlow, on: Association) -> Result<Vec<u32>> {
        match &flow.source_cells {
            Some(cells) if on == Association::Cell => {
                let cells = cells.host()?;
                Ok(self.boundary.tets.host()?.iter().map(|&tet| cells[tet as usize]).collect())
            }
            _ => Ok(self.boundary.points.host()?.to_vec()),
        }
    }

    fn blend(
        &self,
        flow: &TetFlow,
        index: usize,
        on: Association,
        time: f64,
        progress: &Arc<Progress>,
    ) -> Result<Vec<f32>> {
        let rows = self.rows(flow, on)?;
        let velocity_fields = if flow.frames.is_empty() { 0 } else { VELOCITY_FIELDS.len() };
        if index < velocity_fields {
            let part = |velocity: Vec3| if index == 0 { velocity.length() } else { velocity[index - 1] };
            return Ok(velocities_at(flow, &rows, time, progress)?.into_iter().map(part).collect());
        }
        let name = flow.solver_field_names()[index - velocity_fields];
        let frames = frames_at(flow, time, progress)?;
        let blend = frames.as_ref().map_or(0.0, |(_, blend)| *blend);
        let mut values = vec![0.0; rows.len()];
        for (end, weight) in [1.0 - blend, blend].into_iter().enumerate().filter(|(_, weight)| *weight > 0.0) {
            let sets = frames.iter().map(|(frames, _)| &frames[end].fields).chain([&flow.fields]);
            let mut fields = sets.flat_map(|set| if on == Association::Cell { &set.on_cells } else { &set.on_points });
            let Some(field) = fields.find(|field| field.name == name) else { return Ok(vec![f32::NAN; rows.len()]) };
            let numbers = field.numbers()?;
            for (value, &row) in values.iter_mut().zip(&rows) {
                *value += weight * numbers.value(row as usize) as f32;
            }
        }
        Ok(values)
    }
}

/// At every so many nodes of the slice that is shown, or of the whole volume.
fn arrows_of_grid(grid: &Grid, style: &Style) -> Result<Option<Arrows>> {
    let mut components = Vec::new();
    for name in &VELOCITY_FIELDS[1..] {
        let Some(field) = grid.fields().iter().find(|field| field.name == *name) else { return Ok(None) };
        components.push(field.floats()?.host()?);
    }
    let lattice = grid.lattice();
    let mut counts = lattice.counts;
    let mut first = glam::UVec3::ZERO;
    if let Some(axis) = style.slice_across(lattice) {
        first[axis] = (style.slice_position * (counts[axis] - 1) as f32).round() as u32;
        counts[axis] = 1;
    }
    let dimensions = counts.cmpgt(glam::UVec3::ONE).bitmask().count_ones().max(1);
    let every = (f64::from(counts.element_product()) / ARROWS).powf(1.0 / f64::from(dimensions)).ceil() as u32;
    let along = |axis: usize| (every.min(counts[axis]) / 2..counts[axis]).step_by(every as usize);
    let mut vectors = Vec::new();
    for x in along(0) {
        for y in along(1) {
            for z in along(2) {
                let node = first + glam::UVec3::new(x, y, z);
                let velocity = Vec3::from_array([0, 1, 2].map(|axis| components[axis][lattice.index(node)]));
                if velocity.is_finite() {
                    vectors.push([(lattice.point(node) - lattice.bounds.low).as_vec3(), velocity]);
                }
            }
        }
    }
    let spacing = f64::from(every) * lattice.spacing().max_element();
    Ok(Some(Arrows { origin: lattice.bounds.low, vectors: vectors.into(), spacing }))
}

impl Content {
    /// A field's values on what is drawn. A coordinate has none. This may read a flow's files.
    pub fn values(&self, shown: &ShownField, time: Option<f64>, progress: &Arc<Progress>) -> Result<Option<Field>> {
        match (&shown.source, self.data(), &self.flow_surface) {
            (FieldSource::Stored(field), ..) => Ok(Some(field.clone())),
            (&FieldSource::Flow(index), Data::Flow(flow), Some(surface)) => {
                let time = time.unwrap_or(f64::MIN).max(flow.time_span().map_or(0.0, |[first, _]| first));
                let blended = || Ok(Field::new(&shown.name, surface.blend(flow, index, shown.on, time, progress)?));
                surface.values.get((shown.name.clone(), time), blended).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The surface of a flow whose mesh moves, where it is at the time. This may read the flow's files.
    pub fn moved_surface(&self, device: &Device, time: Option<f64>) -> Result<Option<Mesh>> {
        let (Data::Flow(flow @ TetFlow { motion: Some(_), .. }), Some(surface), Some(time)) =
            (self.data(), &self.flow_surface, time)
        else {
            return Ok(None);
        };
        let host = device.host();
        surface
            .moved
            .get(time, || super::with_shading_normals(&host, &surface.boundary.mesh_at(&host, flow, time)?))
            .map(Some)
    }

    /// Whether it is a flow with an opening, or a slice of a flow.
    pub fn has_flow_rate(&self) -> bool {
        match (self.data(), &self.flow) {
            (Data::Flow(flow), _) => {
                !flow.frames.is_empty() && self.patches.iter().any(|patch| patch.kind == PatchKind::Open)
            }
            (Data::Grid(grid), Some(_)) => grid.lattice().counts.min_element() == 1,
            _ => false,
        }
    }

    pub fn has_velocity(&self) -> bool {
        matches!(self.data(), Data::Flow(_) | Data::Grid(_)) && self.field(VELOCITY_FIELDS[1]).is_some()
    }

    /// None if it has no velocity. This may read a flow's files.
    pub fn arrows(&self, style: &Style, time: Option<f64>, progress: &Arc<Progress>) -> Result<Option<Arrows>> {
        let arrows = || match (self.data(), &self.flow_surface) {
            (Data::Grid(grid), _) => arrows_of_grid(grid, style),
            (Data::Flow(flow), Some(surface)) => {
                let Some([first, _]) = flow.time_span() else { return Ok(None) };
                let velocities =
                    velocities_at(flow, &surface.arrow_points, time.unwrap_or(first).max(first), progress)?;
                let around = time.and_then(|time| flow.frames_around(time)).filter(|_| flow.motion.is_some());
                let moved = around.map(|(pair, blend)| flow.points_between(pair, blend, progress)).transpose()?;
                let points = moved.as_deref().unwrap_or(flow.points.host()?);
                let middles = surface.arrow_points.iter().map(|&point| points[point as usize].as_vec3());
                let vectors: Vec<[Vec3; 2]> =
                    middles.zip(velocities).map(|(middle, velocity)| [middle, velocity]).collect();
                Ok(Some(Arrows { origin: flow.origin, vectors: vectors.into(), spacing: surface.arrow_spacing }))
            }
            _ => Ok(None),
        };
        self.arrows.get((time, style.volume, style.slice_axis, style.slice_position), arrows)
    }
}
