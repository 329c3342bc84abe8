//! Data with what it takes to show it: a surface to draw, its extent, and the ranges of its fields.

use super::Up;
use glam::{DVec3, Vec3};
use std::time::Duration;
use tetrascope_algorithms::flow::{CellLocator, Precision};
use tetrascope_algorithms::geometry::mesh::vertex_normals;
use tetrascope_algorithms::geometry::{PointTree, median};
use tetrascope_core::compute::{Array, Device};
use tetrascope_core::data::{Bounds, Data, Grid, Mesh, Points, TetFlow};
use tetrascope_core::error::Result;

/// Statistics come from this many elements, so that a result need not leave its device.
const SAMPLE_SIZE: usize = 20_000;

pub struct Content {
    pub data: Data,
    /// A mesh itself, or a flow's boundary, with normals for shading.
    pub surface: Option<Mesh>,
    /// Kept so that tracing can follow a slider.
    pub cells: Option<CellLocator>,
    /// What a camera should frame: without strays and faint splats.
    pub focus: Bounds,
    /// The sides of the box round all of it; for splats, round the focus.
    pub size: DVec3,
    pub up: Up,
    /// The usual distance between the points of a cloud or mesh.
    pub spacing: f64,
    /// For each field, the range of all but its outermost values. A flow has one for each that can be sampled.
    pub ranges: Vec<[f32; 2]>,
    /// For each field of the data's own, a few thousand of its values.
    pub samples: Vec<Vec<f32>>,
    /// How it was made, in a few words.
    pub note: String,
    /// How long that took.
    pub took: Duration,
    /// Of a flow's boundary faces, how many are not walls.
    pub openings: usize,
    /// Whether it is rough or unfinished, or was computed from something that is.
    pub is_preview: bool,
    /// The canonical paths of all the files that it was read from.
    pub files: Vec<std::path::PathBuf>,
}

/// Contents are equal only if they are the same one.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The values with `fraction` of them below and above.
fn inner_range(mut values: Vec<f32>, fraction: f32) -> Option<[f32; 2]> {
    values.retain(|value| value.is_finite());
    values.sort_by(f32::total_cmp);
    let skipped = (values.len() as f32 * fraction) as usize;
    Some([*values.get(skipped)?, values[values.len() - 1 - skipped]])
}

/// The box of the points that lie near the bulk of them.
fn without_strays(origin: DVec3, points: &[Vec3]) -> Bounds {
    let ranges =
        [0, 1, 2].map(|axis| inner_range(points.iter().map(|point| point[axis]).collect(), 0.03).unwrap_or_default());
    let [low, high] = [0, 1].map(|end| Vec3::from_array(ranges.map(|range| range[end])));
    let margin = (high - low).max_element() / 3.0;
    let near = points.iter().filter(|point| point.cmpge(low - margin).all() && point.cmple(high + margin).all());
    Bounds::of(near.map(|point| origin + point.as_dvec3()))
}

fn is_flat(bounds: Bounds) -> bool {
    bounds.size().min_position() == 2 && 2.0 * bounds.size().z < bounds.size().max_element()
}

/// From a sample of the points, taking them to lie on a surface.
fn spacing(device: &Device, points: &Points) -> Result<f64> {
    let some = device.upload(&device.sample(&points.positions, SAMPLE_SIZE)?)?;
    let area = median(PointTree::build(device, &some)?.sample_areas(device)?.to_vec()?);
    Ok((f64::from(area) * some.len() as f64 / points.len() as f64).sqrt().max(1e-30))
}

/// Over all times, so that colours mean the same while the clock runs.
fn flow_ranges(device: &Device, flow: &TetFlow) -> Result<Vec<[f32; 2]>> {
    let top = flow.top_speed();
    let per_frame = SAMPLE_SIZE / flow.frames.len().max(1) + 1;
    let mut ranges =
        if flow.frames.is_empty() { Vec::new() } else { vec![[0.0, top], [-top, top], [-top, top], [-top, top]] };
    for name in flow.solver_field_names() {
        let fields = flow.solver_fields().filter(|field| field.name == name);
        let values = fields.map(|field| device.sample(&field.values, per_frame)).collect::<Result<Vec<_>>>()?;
        ranges.push(inner_range(values.concat(), 0.005).unwrap_or([0.0, 1.0]));
    }
    Ok(ranges)
}

/// Gives a field the same range in every member of a series, so that colours mean the same while the clock runs.
fn join_ranges_over_time(grid: &Grid, ranges: &mut [[f32; 2]]) {
    let names: Vec<_> = grid.fields.iter().map(|field| Grid::split_time(&field.name).map(|(name, _)| name)).collect();
    let mut joined = std::collections::HashMap::new();
    for (name, &[low, high]) in names.iter().zip(ranges.iter()) {
        let range = joined.entry(name).or_insert([low, high]);
        *range = [range[0].min(low), range[1].max(high)];
    }
    for (name, range) in names.iter().zip(ranges).filter(|(name, _)| name.is_some()) {
        *range = joined[name];
    }
}

impl Content {
    pub fn new(device: &Device, data: Data) -> Result<Self> {
        device.stage("prepare")?;
        let cells = if let Data::Flow(flow) = &data {
            Some(CellLocator::build(device, flow, Precision::F32, &Default::default())?)
        } else {
            None
        };
        let mut surface = match (&data, &cells) {
            (Data::Mesh(mesh), _) => Some(mesh.clone()),
            (Data::Flow(flow), Some(cells)) => Some(cells.boundary(device, flow)?),
            _ => None,
        };
        if let Some(mesh) = &mut surface {
            mesh.vertices.normals = Some(Array::from(vertex_normals(device, mesh)?));
        }

        let focus = match (&data, data.points()) {
            (Data::Splats(splats), _) => {
                let mut some = device.sample(&splats.gaussians, SAMPLE_SIZE)?;
                let strongest = some.iter().map(|splat| splat.opacity.min(1.0)).fold(0.0, f32::max);
                some.retain(|splat| splat.opacity >= 0.2 * strongest);
                without_strays(splats.origin, &some.iter().map(|splat| splat.position).collect::<Vec<_>>())
            }
            (_, Some(points)) => without_strays(points.origin, &device.sample(&points.positions, SAMPLE_SIZE)?),
            _ => data.bounds()?,
        };
        let size = match data.points().map(|points| (points, points.positions.resident(device))) {
            Some((_, Some(positions))) => device.bounds(positions).map(|[low, high]| (high - low).as_dvec3())?,
            Some((points, None)) => points.bounds()?.size(),
            None => focus.size(),
        };
        // Captures are nearly always stored upside down; terrain, surveys and simulations with z up; models with y up.
        let up = match data.points() {
            _ if matches!(&data, Data::Splats(splats) if splats.y_is_up) => Up::Y,
            _ if matches!(data, Data::Splats(_)) => Up::NegY,
            _ if matches!(data, Data::Lines(_)) => Up::Z,
            Some(_) if !is_flat(focus) && data.field("classification").is_none() => Up::Y,
            _ => Up::Z,
        };
        let samples =
            data.fields().iter().map(|field| device.sample(&field.values, SAMPLE_SIZE)).collect::<Result<Vec<_>>>()?;
        let mut ranges = match &data {
            Data::Flow(flow) => flow_ranges(device, flow)?,
            _ => samples.iter().map(|values| inner_range(values.clone(), 0.005).unwrap_or([0.0, 1.0])).collect(),
        };
        if let Data::Grid(grid) = &data {
            join_ranges_over_time(grid, &mut ranges);
        }
        let openings = cells.as_ref().map_or(Ok(0), |cells| cells.count_openings(device))?;
        let spacing = match &data {
            Data::Points(points) | Data::Mesh(Mesh { vertices: points, .. }) => spacing(device, points)?,
            _ => 0.0,
        };
        // Another stream will read the results.
        device.synchronize()?;
        Ok(Self {
            data,
            surface,
            cells,
            focus,
            size,
            up,
            spacing,
            ranges,
            samples,
            note: String::new(),
            took: Duration::ZERO,
            openings,
            is_preview: false,
            files: Vec::new(),
        })
    }

    /// About how much memory it keeps.
    pub fn bytes(&self) -> usize {
        let mut arrays = self.data.all_arrays();
        if let Some(surface) = &self.surface {
            if let Some(normals) = &surface.vertices.normals {
                arrays.push(normals);
            }
            // A mesh is its own surface.
            if self.data.triangles().is_none() {
                arrays.push(&surface.vertices.positions);
                arrays.push(&surface.triangles);
            }
        }
        let of_cells = self.cells.as_ref().map_or(0, CellLocator::bytes);
        of_cells + arrays.iter().map(|array| array.bytes()).sum::<usize>()
    }

    pub fn is_cloud_or_mesh(&self) -> bool {
        matches!(self.data, Data::Points(_) | Data::Mesh(_))
    }

    /// The longest side of the focus, for the ranges of sliders.
    pub fn extent(&self) -> f64 {
        self.focus.size().max_element().max(1e-9)
    }

    /// Whether it is a stretch of land in map coordinates.
    pub fn is_survey(&self) -> bool {
        self.focus.center().truncate().abs().max_element() > 1e4 && is_flat(self.focus)
    }

    /// Of a flow's frames, of the members of a series, or of the particles on path lines.
    pub fn time_span(&self) -> Option<[f64; 2]> {
        match &self.data {
            Data::Flow(flow) => flow.time_span(),
            Data::Grid(grid) => grid.time_span(),
            Data::Lines(lines) => lines
                .particles
                .as_ref()
                .map(|run| [run.start + run.duration.min(0.0), run.start + run.duration.max(0.0)]),
            _ => None,
        }
    }

    pub fn range_of(&self, field: &str) -> Option<[f32; 2]> {
        self.data.fields().iter().position(|own| own.name == field).map(|index| self.ranges[index])
    }
}
