use super::{Bounds, Field, MAX_ELEMENTS, Particles};
use crate::error::{Result, ensure};
use glam::{DVec3, UVec3};

/// Evenly spaced points, ends included, with z running fastest. A count of 1 gives the middle of the box.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lattice {
    pub bounds: Bounds,
    pub counts: UVec3,
}

impl Lattice {
    pub fn new(bounds: Bounds, counts: UVec3) -> Result<Self> {
        // A single plane is traced with one more to either side.
        let traced = counts.max(UVec3::splat(3)).as_dvec3().element_product();
        ensure!(counts.min_element() > 0, "a lattice needs at least one point along each axis");
        ensure!(traced <= MAX_ELEMENTS as f64, "a lattice of {counts} is past the limit of {MAX_ELEMENTS} seeds");
        let single = counts.cmpeq(UVec3::ONE);
        ensure!((bounds.low.cmplt(bounds.high) | single).all(), "the lattice's box has no extent where it needs one");
        let [low, high] = [bounds.low, bounds.high].map(|end| DVec3::select(single, bounds.centre(), end));
        Ok(Self { bounds: Bounds { low, high }, counts })
    }

    pub fn len(&self) -> usize {
        self.counts.element_product() as usize
    }

    pub fn spacing(&self) -> DVec3 {
        self.bounds.size() / (self.counts - 1).max(UVec3::ONE).as_dvec3()
    }

    pub fn place(&self, index: usize) -> UVec3 {
        let (index, UVec3 { y, z, .. }) = (index as u32, self.counts);
        UVec3::new(index / z / y, index / z % y, index % z)
    }

    pub fn point(&self, place: UVec3) -> DVec3 {
        self.bounds.low + place.as_dvec3() * self.spacing()
    }
}

/// Fields on a lattice; NaN where there is no value.
#[derive(Clone)]
pub struct Grid {
    pub lattice: Lattice,
    pub fields: Vec<Field>,
    /// The paths behind an FTLE field.
    pub particles: Option<Particles>,
}
