//! Where particles start and end.

use super::Lattice;
use crate::compute::Array;
use crate::compute::kernels::ParticleEnd;
use crate::error::Result;
use glam::DVec3;

#[derive(Clone)]
pub enum Seeds {
    Lattice(Lattice),
    /// Relative to the flow's origin.
    Points(Array<DVec3>),
}

impl Seeds {
    pub fn count(&self) -> usize {
        match self {
            Self::Lattice(lattice) => lattice.len(),
            Self::Points(points) => points.len(),
        }
    }

    /// Some of them, relative to the flow's origin.
    pub fn offsets(&self, origin: DVec3, indices: impl Iterator<Item = usize>) -> Result<Vec<DVec3>> {
        match self {
            Self::Lattice(lattice) => Ok(indices.map(|index| lattice.point(lattice.coords(index)) - origin).collect()),
            Self::Points(points) => points.host().map(|points| indices.map(|index| points[index]).collect()),
        }
    }
}

/// The patch by which each particle left.
#[derive(Clone)]
pub struct Exits {
    pub names: Vec<String>,
    /// Into `names`, or `NONE`.
    pub patches: Array<u32>,
}

/// In the order of the seeds.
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
    /// Whether the ends' `residence` was asked for.
    pub has_residence: bool,
    pub exits: Option<Exits>,
    /// Where seeds start again and again, each has a run of particles that start at these times.
    pub release_times: Vec<f64>,
}
