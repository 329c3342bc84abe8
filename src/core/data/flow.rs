//! A mesh of tetrahedra, and the velocity on it over time.

use super::{Bounds, Frame, Frames, Grid, Lattice, MAX_ELEMENTS, Mesh, Motion, Patch, SolverFields, UniqueNames};
use crate::compute::{Array, Progress};
use crate::error::{Result, ensure};
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

/// The fields that come from the velocity.
pub const VELOCITY_FIELDS: [&str; 4] = ["speed", "velocity_x", "velocity_y", "velocity_z"];

/// A flat mesh, which is traced as a slab of tetrahedra that has it in its middle.
#[derive(Clone)]
pub struct PlanarMesh {
    pub mesh: Mesh,
    pub normal: DVec3,
}

/// The cells of the second order that some tets were cut from; see `kernels/flow/elements.h`.
#[derive(Clone)]
pub struct QuadraticCells {
    pub nodes: Array<[u32; 10]>,
    /// For each tet, its row of `nodes`, or `NONE`.
    pub parents: Array<u32>,
}

/// What a job file says besides where its frames are.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobSettings {
    pub lattice: Option<Lattice>,
    pub duration: f64,
    pub step: Option<f64>,
    /// `FE`, `RK4` or `RK45`.
    pub integration: String,
    pub block_size: Option<f64>,
    pub margin: Option<f64>,
    pub is_double: bool,
}

#[derive(Clone)]
pub struct TetFlow {
    /// The middle of the points.
    pub origin: DVec3,
    /// Over all frames.
    pub bounds: Bounds,
    /// Where the mesh moves, those of its first frame.
    pub points: Array<DVec3>,
    pub tets: Array<[u32; 4]>,
    /// Where cells have points of their own, so that values can jump between them: for each point, the first at its place.
    pub twins: Option<Array<u32>>,
    pub quadratic_cells: Option<QuadraticCells>,
    pub patches: Vec<Patch>,
    /// Along which the mesh is one cell thick.
    pub thin_axis: Option<usize>,
    pub motion: Option<Motion>,
    /// For each tet, the cell that it was cut from. Only a flow with fields on cells has them.
    pub source_cells: Option<Array<u32>>,
    /// None if there is no velocity.
    pub frames: Frames,
    pub velocity_name: Option<String>,
    /// Every array of the file, and those of them that could be the velocity.
    pub array_names: Vec<String>,
    pub vector_names: Vec<String>,
    /// Those that do not change.
    pub fields: SolverFields,
    pub planar_mesh: Option<PlanarMesh>,
    pub job: Option<JobSettings>,
}

impl TetFlow {
    /// Without frames.
    pub fn new(mut points: Vec<DVec3>, tets: Vec<[u32; 4]>) -> Result<Self> {
        ensure!(!tets.is_empty(), "there are no cells with a volume");
        ensure!(tets.len() <= MAX_ELEMENTS, "{} cells are past the limit of {MAX_ELEMENTS}", tets.len());
        let in_range = tets.as_flattened().par_iter().all(|&corner| (corner as usize) < points.len());
        ensure!(in_range, "a cell has a point index out of range");
        ensure!(points.iter().all(|point| point.as_vec3().is_finite()), "a point's position is not finite");
        let bounds = Bounds::of(points.iter().copied());
        let origin = bounds.center();
        points.par_iter_mut().for_each(|point| *point -= origin);
        Ok(Self {
            origin,
            bounds,
            frames: Frames::in_memory(Vec::new(), points.len())?,
            points: points.into(),
            tets: tets.into(),
            twins: None,
            quadratic_cells: None,
            patches: Vec::new(),
            thin_axis: None,
            motion: None,
            source_cells: None,
            velocity_name: None,
            array_names: Vec::new(),
            vector_names: Vec::new(),
            fields: SolverFields::default(),
            planar_mesh: None,
            job: None,
        })
    }

    pub fn with_frames(self, frames: Frames, progress: &Arc<Progress>) -> Result<Self> {
        let count = frames.top_speed_by_point().len();
        ensure!(count == self.points.len(), "frames of {count} points do not fit a mesh of {}", self.points.len());
        let mut flow = Self { frames, ..self };
        flow.motion = Motion::of(&flow, progress)?;
        if flow.motion.is_some() {
            let Bounds { low, high } = flow.frames.moved_bounds();
            // A flat flow's slab is thicker than its bounds.
            let in_plane = 1.0 - flow.planar_mesh.as_ref().map_or(DVec3::ZERO, |planar| planar.normal.abs().floor());
            let [low, high] = [low, high].map(|corner| flow.origin + corner * in_plane);
            flow.bounds = flow.bounds.join(Bounds { low, high });
        }
        Ok(flow)
    }

    /// See `Frames::in_memory`.
    pub fn with_frames_in_memory(self, frames: Vec<(f64, Frame)>) -> Result<Self> {
        let frames = Frames::in_memory(frames, self.points.len())?;
        self.with_frames(frames, &Arc::default())
    }

    pub fn points_in<'a>(&'a self, frame: &'a Frame) -> &'a Array<DVec3> {
        frame.points.as_ref().unwrap_or(&self.points)
    }

    /// Part of the way from one frame to another. This may read files.
    pub fn points_between(&self, pair: [usize; 2], blend: f64, progress: &Arc<Progress>) -> Result<Vec<DVec3>> {
        let from = self.frames.get(pair[0], progress)?;
        let to = self.frames.get(pair[1], progress)?;
        let ends = self.points_in(&from).host()?.par_iter().zip(self.points_in(&to).host()?);
        Ok(ends.map(|(from, to)| from + (to - from) * blend).collect())
    }

    /// Each point's highest speed relative to its fluid.
    pub fn slip_speeds(&self) -> &Array<f32> {
        self.motion.as_ref().map_or(self.frames.top_speed_by_point(), |motion| &motion.slip_speeds)
    }

    pub fn top_speed(&self) -> f32 {
        self.frames.top_speed_by_frame().into_iter().fold(0.0, f64::max) as f32
    }

    /// The first and last frame's times.
    pub fn time_span(&self) -> Option<[f64; 2]> {
        let times = self.frames.times();
        Some([*times.first()?, *times.last()?])
    }

    /// The period if the first frame comes again one interval after the last.
    pub fn natural_period(&self) -> Option<f64> {
        let times = self.frames.times();
        let [before, last] = times.last_chunk()?;
        Some((last - times[0]) + (last - before))
    }

    /// The frames before and after a time, and how far it is from the one to the other.
    pub fn frames_around(&self, time: f64) -> Option<([usize; 2], f64)> {
        let times = self.frames.times();
        let last = times.len().checked_sub(1)?;
        let later = times.partition_point(|&own| own <= time).min(last);
        if later == 0 {
            return Some(([0, 0], 0.0));
        }
        let blend = (time - times[later - 1]) / (times[later] - times[later - 1]);
        Some(([later - 1, later], blend.min(1.0)))
    }

    /// Of whatever the solver wrote besides the velocity, in any frame.
    pub fn solver_field_names(&self) -> Vec<&str> {
        let of_frames = self.frames.samples().map(|(name, _)| name);
        let constant = self.fields.on_points.iter().map(|field| &field.name);
        let mut names = Vec::new();
        for name in of_frames.chain(constant) {
            if !names.contains(&name.as_str()) {
                names.push(name.as_str());
            }
        }
        names
    }

    /// The fields of a sample: those of the velocity, and then the solver's, numbered where a name is one of ours.
    pub fn sampled_names(&self) -> Vec<String> {
        let ours = if self.frames.is_empty() { &[][..] } else { &VELOCITY_FIELDS };
        let mut taken = UniqueNames::besides(&[ours, &[Grid::MASK]].concat());
        let mut names: Vec<String> = ours.iter().map(|name| name.to_string()).collect();
        for name in self.solver_field_names() {
            names.push(taken.claim(name));
        }
        names
    }

    /// Of the plane of a flow that is flat, or one cell thick; else zero.
    pub fn normal(&self) -> DVec3 {
        let across = self.thin_axis.map_or(DVec3::ZERO, |axis| DVec3::AXES[axis]);
        self.planar_mesh.as_ref().map_or(across, |planar_mesh| planar_mesh.normal)
    }

    pub fn volume(&self) -> Result<f64> {
        let points = self.points.host()?;
        Ok(self.tets.host()?.iter().map(|tet| tet_volume(points, tet)).sum())
    }

    /// A few thousand of the cells, with their volumes.
    pub fn sample_volumes(&self) -> Result<Vec<([u32; 4], f64)>> {
        let points = self.points.host()?;
        let tets = self.tets.host()?;
        Ok(tets.iter().step_by(tets.len() / 8192 * 2 + 1).map(|tet| (*tet, tet_volume(points, tet))).collect())
    }

    /// Changes with the mesh, the times and the velocities.
    pub fn checksum(&self) -> Result<u32> {
        let mut sum = flate2::Crc::new();
        for bytes in [
            bytemuck::bytes_of(&self.origin),
            bytemuck::cast_slice(self.points.host()?),
            bytemuck::cast_slice(self.tets.host()?),
        ] {
            sum.update(bytes);
        }
        self.frames.add_to_checksum(&mut sum);
        Ok(sum.sum())
    }
}

pub fn tet_volume(points: &[DVec3], tet: &[u32; 4]) -> f64 {
    let [a, b, c, d] = tet.map(|corner| points[corner as usize]);
    (b - a).dot((c - a).cross(d - a)).abs() / 6.0
}
