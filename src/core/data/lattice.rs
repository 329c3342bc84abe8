use super::field::check_rows;
use super::{Bounds, Field, MAX_ELEMENTS, Particles};
use crate::error::{Result, ensure};
use glam::{DMat3, DVec3, UVec3};

/// Evenly spaced points, ends included, with z running fastest. A count of 1 gives the middle of the box.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lattice {
    /// Before it is turned about its low corner.
    pub bounds: Bounds,
    pub counts: UVec3,
    /// Its columns are the lattice's own axes, which are perpendicular unit vectors.
    pub axes: DMat3,
}

impl Lattice {
    pub fn new(bounds: Bounds, counts: UVec3) -> Result<Self> {
        // A single plane is traced with one more to either side.
        let traced = counts.max(UVec3::splat(3)).as_dvec3().element_product();
        ensure!(counts.min_element() > 0, "a lattice needs at least one point along each axis");
        ensure!(traced <= MAX_ELEMENTS as f64, "a lattice of {counts} is past the limit of {MAX_ELEMENTS} seeds");
        let single = counts.cmpeq(UVec3::ONE);
        ensure!((bounds.low.cmplt(bounds.high) | single).all(), "the lattice's box has no extent where it needs one");
        let [low, high] = [bounds.low, bounds.high].map(|end| DVec3::select(single, bounds.center(), end));
        Ok(Self { bounds: Bounds { low, high }, counts, axes: DMat3::IDENTITY })
    }

    /// A plane, from a corner and the ends of its two edges.
    pub fn slice([corner, first_end, second_end]: [DVec3; 3], counts: UVec3) -> Result<Self> {
        ensure!(counts.z == 1 && counts.truncate().min_element() > 1, "a slice needs a grid of NX,NY,1");
        let edges = [first_end - corner, second_end - corner];
        let [x, y] = edges.map(DVec3::normalize);
        ensure!(x.dot(y).abs() < 1e-3, "the two edges of a slice must be perpendicular, and have a length");
        let size = DVec3::new(edges[0].length(), edges[1].length(), 0.0);
        let upright = Self::new(Bounds { low: corner, high: corner + size }, counts)?;
        let z = x.cross(y).normalize();
        Ok(Self { axes: DMat3::from_cols(x, z.cross(x), z), ..upright })
    }

    pub fn is_turned(&self) -> bool {
        self.axes != DMat3::IDENTITY
    }

    /// A place as it would lie to the lattice if that were not turned.
    pub fn unturned(&self, place: DVec3) -> DVec3 {
        if self.is_turned() { self.bounds.low + self.axes.transpose() * (place - self.bounds.low) } else { place }
    }

    /// Its corners, in the order of `Bounds::corners`.
    pub fn corners(&self) -> [DVec3; 8] {
        let turned = |corner: DVec3| self.bounds.low + self.axes * (corner - self.bounds.low);
        self.bounds.corners().map(|corner| if self.is_turned() { turned(corner) } else { corner })
    }

    /// The box round it.
    pub fn extent(&self) -> Bounds {
        Bounds::of(self.corners())
    }

    pub fn len(&self) -> usize {
        self.counts.element_product() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn spacing(&self) -> DVec3 {
        self.bounds.size() / (self.counts - 1).max(UVec3::ONE).as_dvec3()
    }

    pub fn coords(&self, index: usize) -> UVec3 {
        let index = index as u32;
        let UVec3 { y, z, .. } = self.counts;
        UVec3::new(index / z / y, index / z % y, index % z)
    }

    /// The inverse of `coords`.
    pub fn index(&self, coords: UVec3) -> usize {
        ((coords.x * self.counts.y + coords.y) * self.counts.z + coords.z) as usize
    }

    /// None if the place is more than half a spacing outside. Along an axis with one node, any place is on it.
    pub fn nearest_node(&self, place: DVec3) -> Option<UVec3> {
        let last = (self.counts - 1).as_dvec3();
        let steps = (self.unturned(place) - self.bounds.low) / self.spacing();
        let coords = DVec3::select(last.cmpgt(DVec3::ZERO), steps.round(), DVec3::ZERO);
        (coords.cmpge(DVec3::ZERO) & coords.cmple(last)).all().then_some(coords.as_uvec3())
    }

    pub fn point(&self, coords: UVec3) -> DVec3 {
        self.bounds.low + self.axes * (coords.as_dvec3() * self.spacing())
    }
}

/// Fields on a lattice; NaN where there is no value.
#[derive(Clone)]
pub struct Grid {
    lattice: Lattice,
    fields: Vec<Field>,
    particles: Option<Particles>,
}

impl Grid {
    /// The array by which a `.vti` says where its first field has a value.
    pub const MASK: &str = "valid";

    pub fn new(lattice: Lattice, fields: Vec<Field>) -> Result<Self> {
        check_rows(&fields, lattice.len(), "nodes")?;
        Ok(Self { lattice, fields, particles: None })
    }

    pub fn with_particles(self, particles: Particles) -> Self {
        Self { particles: Some(particles), ..self }
    }

    pub fn lattice(&self) -> &Lattice {
        &self.lattice
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The paths behind an FTLE field.
    pub fn particles(&self) -> Option<&Particles> {
        self.particles.as_ref()
    }

    /// The name that a field of one member has in a whole series.
    pub fn name_at(field: &str, time: f64) -> String {
        format!("{field} at {time}")
    }

    /// The inverse of `name_at`.
    pub fn split_time(name: &str) -> Option<(&str, f64)> {
        let (field, time) = name.rsplit_once(" at ")?;
        Some((field, time.parse().ok().filter(|time: &f64| time.is_finite())?))
    }

    /// The first and the last time, if this is a series.
    pub fn time_span(&self) -> Option<[f64; 2]> {
        let (_, first) = Self::split_time(&self.fields.first()?.name)?;
        let (_, last) = Self::split_time(&self.fields.last()?.name)?;
        Some([first, last])
    }

    /// In a series, the name of the same field in the member that is nearest to `time`.
    pub fn nearest_in_time(&self, name: &str, time: f64) -> Option<&str> {
        let (wanted, _) = Self::split_time(name)?;
        let mut nearest = None;
        let mut least_gap = f64::INFINITY;
        for field in &self.fields {
            if let Some((own, own_time)) = Self::split_time(&field.name)
                && own == wanted
                && (own_time - time).abs() < least_gap
            {
                least_gap = (own_time - time).abs();
                nearest = Some(field.name.as_str());
            }
        }
        nearest
    }
}
