//! The frames of one moment on a flow's layout, and what they show of its holes and walls.
//!
//! A frame depends on no other, so it is the same whenever it is read.

use super::arrays::Arrays;
use super::cells::given_points;
use super::layout::Layout;
use super::patches::{face_corners, outward_area};
use super::snapshot::body_and_patches;
use super::velocity::{self, split_suffix};
use super::walls::Crossing;
use super::{DataArray, Piece, Reading, vectors};
use glam::DVec3;
use rayon::prelude::*;
use tetrascope_core::compute::kernels::NONE;
use tetrascope_core::data::{Frame, SolverFields};
use tetrascope_core::error::{Result, ensure, failure};

/// One moment, whose arrays on points are in the order of the layout's.
pub struct MomentArrays {
    pub body: Vec<Piece>,
    pub patches: Vec<Piece>,
    pub arrays: Arrays,
}

/// Both are empty if there is nothing to tell.
#[derive(Default)]
pub struct Evidence {
    /// For each cell.
    pub holes: Vec<bool>,
    /// For each face of the layout's patches.
    pub crossings: Vec<Crossing>,
}

impl Evidence {
    pub fn add(&mut self, more: Self) {
        self.holes.resize(self.holes.len().max(more.holes.len()), false);
        for (is_hole, more) in self.holes.iter_mut().zip(more.holes) {
            *is_hole |= more;
        }
        self.crossings.resize(self.crossings.len().max(more.crossings.len()), Crossing::default());
        for (crossing, more) in self.crossings.iter_mut().zip(more.crossings) {
            *crossing += more;
        }
    }
}

pub struct MomentFrames {
    /// In order, each with the time in its velocity's name, or else zero.
    pub frames: Vec<(f64, Frame, Evidence)>,
    /// Those that belong to no frame.
    pub fields: SolverFields,
    /// If there is no frame to tell them.
    pub holes: Vec<bool>,
}

fn averaged(layout: &Layout, on_cells: &DataArray, on_polygons: Option<&DataArray>) -> Result<DataArray> {
    let mut on_points = layout.averaging()?.apply(on_cells);
    if let Some(on_polygons) = on_polygons {
        layout.patches.overrule(&mut on_points, on_polygons);
    }
    Ok(on_points)
}

impl MomentArrays {
    /// Fails unless the pieces have the layout's cells.
    pub fn new(pieces: Vec<Piece>, layout: &Layout, reading: &Reading) -> Result<Self> {
        let (mut body, patches) = body_and_patches(pieces)?;
        let are_alike = |own: &[Piece], first: &[Piece]| {
            own.len() == first.len() && own.iter().zip(first).all(|(own, first)| own.has_cells_of(first))
        };
        let is_same = are_alike(&body, &layout.body) && are_alike(&patches, &layout.patch_pieces);
        ensure!(is_same, "its mesh differs from the first frame's: points may move, but the cells must stay the same");
        let mut arrays = Arrays::take(&mut body, reading)?;
        ensure!(
            arrays.choice.is_some() == layout.mesh.velocity_name.is_some(),
            "only some of the frames have a velocity"
        );
        layout.cells.rearrange(&mut arrays.all);
        Ok(Self { body, patches, arrays })
    }

    /// Adds the displacement that is asked for. `time` ends its name if the file has several frames.
    pub fn displaced(&self, mut points: Vec<DVec3>, time: Option<f64>, reading: &Reading) -> Result<Vec<DVec3>> {
        let Some(wanted) = &reading.options.displacement else { return Ok(points) };
        let is_wanted = |array: &&DataArray| {
            let (stem, own_time) = split_suffix(&array.name);
            array.name.eq_ignore_ascii_case(wanted) || (stem.eq_ignore_ascii_case(wanted) && own_time == time)
        };
        let vectors = self.arrays.all.iter().filter(|array| array.is_vector() && !array.on_cells);
        let displacement = vectors.clone().find(is_wanted).ok_or_else(|| {
            let names: Vec<&str> = vectors.map(|array| array.name.as_str()).collect();
            failure!("there is no vector array `{wanted}` on the points; there are: {:.300}", names.join(", "))
        })?;
        points.par_iter_mut().enumerate().for_each(|(index, point)| *point += displacement.vector(index));
        Ok(points)
    }

    /// The mesh's points, relative to its origin, unless they are where the layout has them.
    fn moved_points(&self, layout: &Layout, time: Option<f64>, reading: &Reading) -> Result<Option<Vec<DVec3>>> {
        let is_still = self.body.iter().zip(&layout.body).all(|(own, first)| own.has_points_of(first));
        if is_still && reading.options.displacement.is_none() {
            return Ok(None);
        }
        let given = given_points(&self.body);
        let points = layout.cells.moved(&given);
        let tolerance = 1e-6 * layout.mesh.bounds.size().max_element();
        let welded = given.par_iter().zip(&layout.cells.numbers);
        let stays_whole = !welded.any(|(place, &number)| place.distance(points[number as usize]) > tolerance);
        ensure!(stays_whole, "parts of the mesh that touch in the first frame have slid apart, which cannot be traced");
        let mut points = self.displaced(points, time, reading)?;
        ensure!(points.iter().all(|point| point.as_vec3().is_finite()), "a point's position is not finite");
        if let Some(slab) = &layout.slab {
            points = slab.points(&points);
        }
        points.par_iter_mut().for_each(|point| *point -= layout.mesh.origin);
        Ok((points != layout.mesh.points.host()?).then_some(points))
    }

    /// For each cell, whether it is blanked or lacks a velocity; empty if none is.
    fn holes(&self, layout: &Layout, velocity: Option<&DataArray>) -> Result<Vec<bool>> {
        let hidden = &self.arrays.hidden;
        let with_gaps = velocity.filter(|array| !array.values.iter().all(|value| value.is_finite()));
        if with_gaps.is_none() && hidden.is_empty() {
            return Ok(Vec::new());
        }
        let mut bad_cells = vec![false; layout.cell_count()];
        let mut bad_points = vec![false; layout.cells.points.len()];
        for &cell in &hidden.cells {
            bad_cells[cell as usize] = true;
        }
        for &point in &hidden.points {
            bad_points[layout.cells.numbers[point as usize] as usize] = true;
        }
        if let Some(array) = with_gaps {
            let rows = if array.on_cells { &mut bad_cells } else { &mut bad_points };
            for (row, is_bad) in rows.iter_mut().enumerate() {
                *is_bad |= !array.is_finite(row);
            }
        }
        let mut holes = vec![false; layout.cell_count()];
        for (tet, &owner) in layout.mesh.tets.host()?.iter().zip(&layout.owners) {
            let has_bad_point = tet.iter().any(|&corner| bad_points[corner as usize % bad_points.len()]);
            holes[owner as usize] |= has_bad_point || bad_cells[owner as usize];
        }
        Ok(holes)
    }

    fn frame(
        &self,
        layout: &Layout,
        given: &DataArray,
        time: Option<f64>,
        reading: &Reading,
    ) -> Result<(Frame, Evidence)> {
        let on_polygons = layout.patches.values_like(given, &self.patches);
        let velocity = Velocity { layout, given, on_polygons, scale: reading.options.velocity_scale.unwrap_or(1.0) };
        let holes = self.holes(layout, Some(given))?;
        let mut velocities = velocity.at_points(&holes)?;
        if layout.slab.is_some() {
            velocities.extend_from_within(..);
        }
        let moved = self.moved_points(layout, time, reading)?;
        let points = moved.as_deref().unwrap_or(layout.mesh.points.host()?);
        let (crossings, flow_rates) = velocity.on_boundary(points, &velocities)?;
        let frame = Frame { points: moved.map(Into::into), flow_rates, ..Frame::new(&velocities)? };
        Ok((frame, Evidence { holes, crossings }))
    }

    fn add_field(&self, layout: &Layout, fields: &mut SolverFields, array: &DataArray, name: &str) -> Result<()> {
        if !array.on_cells {
            fields.on_points.push(array.field(name, layout.layers())?);
            return Ok(());
        }
        let on_polygons = layout.patches.values_like(array, &self.patches);
        fields.on_points.push(averaged(layout, array, on_polygons.as_ref())?.field(name, layout.layers())?);
        fields.on_cells.push(array.field(name, 1)?);
        Ok(())
    }

    pub fn frames(mut self, layout: &Layout, reading: &Reading) -> Result<MomentFrames> {
        for patch in &mut self.patches {
            velocity::join_components(&mut patch.arrays, reading.options.velocity.as_deref());
        }
        let members = self.arrays.choice.as_ref().map_or(&[][..], |choice| &choice.members);
        let mut frames = Vec::new();
        for &(index, time) in members {
            let (frame, evidence) = self.frame(layout, &self.arrays.all[index], time, reading)?;
            frames.push((time.unwrap_or(0.0), frame, evidence));
        }
        let mut fields = SolverFields::default();
        for (index, array) in self.arrays.all.iter().enumerate() {
            if members.iter().any(|&(velocity, _)| velocity == index) {
                continue;
            }
            let (stem, time) = split_suffix(&array.name);
            match members.iter().position(|&(_, own_time)| time.is_some() && own_time == time) {
                Some(frame) => self.add_field(layout, &mut frames[frame].1.fields, array, stem)?,
                None if frames.len() == 1 => self.add_field(layout, &mut frames[0].1.fields, array, &array.name)?,
                None => self.add_field(layout, &mut fields, array, &array.name)?,
            }
        }
        frames.sort_by(|a, b| a.0.total_cmp(&b.0));
        let holes = if frames.is_empty() { self.holes(layout, None)? } else { Vec::new() };
        Ok(MomentFrames { frames, fields, holes })
    }
}

/// As the solver gave it.
struct Velocity<'a> {
    layout: &'a Layout,
    given: &'a DataArray,
    on_polygons: Option<DataArray>,
    scale: f64,
}

impl Velocity<'_> {
    fn averaged_from_cells(&self, holes: &[bool]) -> Result<Vec<DVec3>> {
        let mut on_cells = self.given.clone();
        for (row, _) in on_cells.values.chunks_mut(self.given.width).zip(holes).filter(|(_, is_hole)| **is_hole) {
            row.fill(f64::NAN);
        }
        let on_points = averaged(self.layout, &on_cells, self.on_polygons.as_ref())?;
        let mut velocities = vectors(&on_points.values, on_points.width);
        if let Some(on_polygons) = &self.on_polygons {
            self.layout.patches.constrain(&mut velocities, on_polygons, self.layout.mesh.tets.host()?);
        }
        Ok(velocities)
    }

    /// At the cells' points, and zero at those that only holes have.
    fn at_points(&self, holes: &[bool]) -> Result<Vec<DVec3>> {
        let Self { layout, given, scale, .. } = *self;
        let mut velocities =
            if given.on_cells { self.averaged_from_cells(holes)? } else { vectors(&given.values, given.width) };
        let mut is_used = vec![holes.is_empty(); velocities.len()];
        if !holes.is_empty() {
            for (tet, &owner) in layout.mesh.tets.host()?.iter().zip(&layout.owners) {
                for &corner in tet {
                    is_used[corner as usize % velocities.len()] |= !holes[owner as usize];
                }
            }
        }
        // A flat flow loses the part of its velocity that is across its plane.
        let normal = layout.slab.as_ref().map_or(DVec3::ZERO, |slab| slab.normal);
        velocities.par_iter_mut().zip(is_used).for_each(|(own, is_used)| {
            let in_plane = scale * (*own - normal * own.dot(normal));
            *own = if is_used && own.is_finite() { in_plane } else { DVec3::ZERO };
        });
        Ok(velocities)
    }

    /// How it crosses each face of the patches, and what leaves through each named one if the solver's own values tell.
    fn on_boundary(&self, points: &[DVec3], at_points: &[DVec3]) -> Result<(Vec<Crossing>, Vec<Option<f64>>)> {
        let Layout { mesh, patches, slab, owners, .. } = self.layout;
        let tets = mesh.tets.host()?;
        let thickness = slab.as_ref().map_or(1.0, |slab| slab.thickness);
        let mut crossings = Vec::new();
        let mut flow_rates = vec![Some(0.0); patches.groups.iter().filter(|group| !group.name.is_empty()).count()];
        for face in &patches.faces {
            let tet = face.number as usize / 4;
            let on_face = self.on_polygons.as_ref().filter(|_| face.polygon != NONE);
            let on_face = on_face.map(|array| array.vector(face.polygon as usize)).filter(|own| own.is_finite());
            let on_cell = self.given.on_cells.then(|| self.given.vector(owners[tet] as usize));
            let solvers = on_face.or(on_cell).map(|own| if own.is_finite() { self.scale * own } else { DVec3::ZERO });
            let corners = face_corners(tets, face.number).map(|corner| at_points[corner as usize]);
            let velocity = solvers.unwrap_or(corners.iter().sum::<DVec3>() / 3.0);
            let area = outward_area(points, tets, face.number);
            crossings.push(Crossing {
                across: velocity.dot(area).abs(),
                speed: velocity.length() * area.length(),
                across_further_in: at_points[tets[tet][face.number as usize % 4] as usize].dot(area).abs(),
                is_of_cells: on_face.is_none() && on_cell.is_some(),
            });
            if let Some(rate) = flow_rates.get_mut(face.group) {
                *rate = rate.zip(solvers).map(|(sum, own)| sum + own.dot(area) / thickness);
            }
        }
        Ok((crossings, flow_rates))
    }
}
