use super::{Bounds, Lattice, MAX_ELEMENTS};
use crate::compute::Array;
use crate::compute::kernels::End;
use crate::error::{Result, ensure};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

/// The velocity at each point at one time.
#[derive(Clone)]
pub struct Frame {
    pub time: f64,
    pub velocities: Array<Vec3>,
    /// What `velocities` lacks of values that were given in double precision.
    pub remainders: Option<Array<Vec3>>,
    pub top_speed: f64,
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
        })
    }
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
    /// Every array on the file's points.
    pub array_names: Vec<String>,
}

impl TetFlow {
    /// The tets must index the points.
    pub fn new(mut points: Vec<DVec3>, tets: Vec<[u32; 4]>, frames: Vec<Frame>) -> Result<Self> {
        ensure!(!tets.is_empty(), "there are no cells with a volume");
        ensure!(tets.len() <= MAX_ELEMENTS, "{} cells are past the limit of {MAX_ELEMENTS}", tets.len());
        ensure!(points.iter().all(|point| point.as_vec3().is_finite()), "a point's position is not finite");
        ensure!(frames.is_sorted_by(|a, b| a.time < b.time), "two frames have the same time");
        let bounds = Bounds::of(points.iter().copied());
        points.par_iter_mut().for_each(|point| *point -= bounds.centre());
        let mut top_speeds = vec![0.0f32; points.len()];
        for frame in &frames {
            let velocities = frame.velocities.host()?;
            top_speeds.par_iter_mut().zip(velocities).for_each(|(top, velocity)| *top = top.max(velocity.length()));
        }
        let (points, tets, top_speeds) = (points.into(), tets.into(), top_speeds.into());
        Ok(Self {
            origin: bounds.centre(),
            bounds,
            points,
            tets,
            frames,
            top_speeds,
            velocity_name: None,
            array_names: Vec::new(),
        })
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

    pub fn volume(&self) -> Result<f64> {
        let points = self.points.host()?;
        let volumes = self.tets.host()?.iter().map(|tet| {
            let [a, b, c, d] = tet.map(|corner| points[corner as usize]);
            (b - a).dot((c - a).cross(d - a)).abs() / 6.0
        });
        Ok(volumes.sum())
    }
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
    pub ends: Array<End>,
    pub start: f64,
    /// Negative for a run backward in time.
    pub duration: f64,
    pub ftle: Option<Array<f32>>,
}
