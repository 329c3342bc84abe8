use super::{Bounds, Field, Grid, Lattice, MAX_ELEMENTS, Mesh, UniqueNames};
use crate::compute::Array;
use crate::compute::kernels::ParticleEnd;
use crate::error::{Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

/// The fields that come from the velocity.
pub const VELOCITY_FIELDS: [&str; 4] = ["speed", "velocity_x", "velocity_y", "velocity_z"];

/// The velocity at each point at one time.
#[derive(Clone)]
pub struct Frame {
    pub time: f64,
    pub velocities: Array<Vec3>,
    /// What `velocities` lacks of values that were given in double precision.
    pub remainders: Option<Array<Vec3>>,
    pub top_speed: f64,
    /// What else the solver wrote for this time.
    pub fields: Vec<Field>,
}

impl Frame {
    pub fn new(time: f64, velocities: &[DVec3]) -> Result<Self> {
        let narrow: Vec<Vec3> = velocities.par_iter().map(|velocity| velocity.as_vec3()).collect();
        ensure!(narrow.par_iter().all(|velocity| velocity.is_finite()), "a velocity is not finite");
        let remainders: Vec<Vec3> =
            velocities.par_iter().zip(&narrow).map(|(wide, narrow)| (wide - narrow.as_dvec3()).as_vec3()).collect();
        Ok(Self {
            time,
            velocities: narrow.into(),
            remainders: remainders.iter().any(|remainder| *remainder != Vec3::ZERO).then(|| remainders.into()),
            top_speed: velocities.par_iter().map(|velocity| velocity.length()).reduce(|| 0.0, f64::max),
            fields: Vec::new(),
        })
    }
}

/// A flat mesh, which is traced as a slab of tetrahedra that has it in its middle.
#[derive(Clone)]
pub struct PlanarMesh {
    pub mesh: Mesh,
    pub normal: DVec3,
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
}

/// A fixed mesh of tetrahedra, and velocities on its points over time.
#[derive(Clone)]
pub struct TetFlow {
    /// The middle of `bounds`.
    pub origin: DVec3,
    pub bounds: Bounds,
    pub points: Array<DVec3>,
    pub tets: Array<[u32; 4]>,
    /// In order of time; none if there is no velocity.
    pub frames: Vec<Frame>,
    /// Each point's highest speed in any frame.
    pub top_speeds: Array<f32>,
    pub velocity_name: Option<String>,
    /// Every array of the file, and those of them that could be the velocity.
    pub array_names: Vec<String>,
    pub vector_names: Vec<String>,
    /// Those that do not change.
    pub fields: Vec<Field>,
    pub planar_mesh: Option<PlanarMesh>,
    pub job: Option<JobSettings>,
}

impl TetFlow {
    /// The tets must index the points.
    pub fn new(mut points: Vec<DVec3>, tets: Vec<[u32; 4]>, frames: Vec<Frame>) -> Result<Self> {
        ensure!(!tets.is_empty(), "there are no cells with a volume");
        ensure!(tets.len() <= MAX_ELEMENTS, "{} cells are past the limit of {MAX_ELEMENTS}", tets.len());
        ensure!(points.iter().all(|point| point.as_vec3().is_finite()), "a point's position is not finite");
        let bounds = Bounds::of(points.iter().copied());
        points.par_iter_mut().for_each(|point| *point -= bounds.center());
        let points = points.into();
        let tets = tets.into();
        let top_speeds = Default::default();
        let velocity_name = Default::default();
        let array_names = Default::default();
        let vector_names = Default::default();
        let fields = Default::default();
        let planar_mesh = Default::default();
        let job = Default::default();
        let origin = bounds.center();
        Self {
            origin,
            bounds,
            points,
            tets,
            frames: Vec::new(),
            top_speeds,
            velocity_name,
            array_names,
            vector_names,
            fields,
            planar_mesh,
            job,
        }
        .with_frames(frames)
    }

    pub fn with_frames(self, frames: Vec<Frame>) -> Result<Self> {
        ensure!(frames.iter().all(|frame| frame.time.is_finite()), "a frame's time is not finite");
        ensure!(frames.is_sorted_by(|a, b| a.time < b.time), "two frames have the same time");
        let mut top_speeds = vec![0.0f32; self.points.len()];
        for frame in &frames {
            let velocities = frame.velocities.host()?;
            top_speeds.par_iter_mut().zip(velocities).for_each(|(top, velocity)| *top = top.max(velocity.length()));
        }
        Ok(Self { frames, top_speeds: top_speeds.into(), ..self })
    }

    pub fn top_speed(&self) -> f32 {
        self.frames.iter().map(|frame| frame.top_speed as f32).fold(0.0, f32::max)
    }

    /// The first and last frame's times.
    pub fn time_span(&self) -> Option<[f64; 2]> {
        Some([self.frames.first()?.time, self.frames.last()?.time])
    }

    /// The period if the first frame comes again one interval after the last.
    pub fn natural_period(&self) -> Option<f64> {
        let [before, last] = self.frames.last_chunk()?;
        Some((last.time - self.frames[0].time) + (last.time - before.time))
    }

    /// The frames before and after a time, and how far it is from the one to the other.
    pub fn frames_around(&self, time: f64) -> Option<([&Frame; 2], f64)> {
        let later = self.frames.partition_point(|frame| frame.time <= time).min(self.frames.len().checked_sub(1)?);
        let from = &self.frames[later.saturating_sub(1)];
        let to = &self.frames[later];
        Some(([from, to], if later == 0 { 0.0 } else { ((time - from.time) / (to.time - from.time)).min(1.0) }))
    }

    /// Whatever the solver wrote besides the velocity, for every frame.
    pub fn solver_fields(&self) -> impl Iterator<Item = &Field> {
        self.frames.iter().flat_map(|frame| &frame.fields).chain(&self.fields)
    }

    /// The names of those, each once.
    pub fn solver_field_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for field in self.solver_fields() {
            if !names.contains(&field.name.as_str()) {
                names.push(field.name.as_str());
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

    /// Of a flat flow's plane; else zero.
    pub fn normal(&self) -> DVec3 {
        self.planar_mesh.as_ref().map_or(DVec3::ZERO, |planar_mesh| planar_mesh.normal)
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
        for frame in &self.frames {
            sum.update(&frame.time.to_le_bytes());
            sum.update(bytemuck::cast_slice(frame.velocities.host()?));
        }
        Ok(sum.sum())
    }
}

pub fn tet_volume(points: &[DVec3], tet: &[u32; 4]) -> f64 {
    let [a, b, c, d] = tet.map(|corner| points[corner as usize]);
    (b - a).dot((c - a).cross(d - a)).abs() / 6.0
}

#[derive(Clone)]
pub enum Seeds {
    Lattice(Lattice),
    /// Relative to the flow's origin.
    Points(Array<DVec3>),
}

/// Where particles started and ended, in the order of the seeds.
#[derive(Clone)]
pub struct Particles {
    /// The flow's origin.
    pub origin: DVec3,
    pub seeds: Seeds,
    pub ends: Array<ParticleEnd>,
    pub start: f64,
    /// Negative for a run backward in time.
    pub duration: f64,
    pub ftle: Option<Array<f32>>,
}
