//! Where particles start and end.

use super::Lattice;
use crate::compute::Array;
use crate::compute::kernels::ParticleEnd;
use glam::DVec3;

#[derive(Clone)]
pub enum Seeds {
    Lattice(Lattice),
    /// Relative to the flow's origin.
    Points(Array<DVec3>),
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
}
