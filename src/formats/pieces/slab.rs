//! A flat mesh as one layer of tetrahedra. The velocity is the same on both sides and has no part across, so a
//! particle stays in its plane, and one tracer serves for both kinds of mesh.
use super::split::{WEDGE_FACES, split_convex};
use glam::{DVec3, UVec3};
use tetrascope_core::data::Bounds;

pub struct Slab {
    pub normal: DVec3,
    pub thickness: f64,
    /// For each tet, the triangle that it stands on.
    pub triangles: Vec<u32>,
}

impl Slab {
    /// Those of the mesh on one side of it, and then on the other.
    pub fn points(&self, flat: &[DVec3]) -> Vec<DVec3> {
        let half = self.normal * self.thickness / 2.0;
        [-half, half].iter().flat_map(|side| flat.iter().map(move |point| point + side)).collect()
    }
}

/// With its tets. None unless the triangles lie in one plane.
pub fn slab(points: &[DVec3], triangles: &[UVec3]) -> Option<(Slab, Vec<[u32; 4]>)> {
    let corners = |triangle: &UVec3| triangle.to_array().map(|corner| points[corner as usize]);
    let areas = triangles.iter().map(corners).map(|[a, b, c]| (b - a).cross(c - a));
    let total = areas.fold(DVec3::ZERO, |sum, area| sum + area * 1f64.copysign(area.dot(sum)));
    let normal = total.try_normalize()?;
    let anchor = corners(triangles.first()?)[0];
    let tolerance = 1e-5 * Bounds::of(points.iter().copied()).size().max_element();
    if !triangles.iter().flat_map(corners).all(|point| (point - anchor).dot(normal).abs() <= tolerance) {
        return None;
    }
    // About as thick as a triangle is wide.
    let thickness = (total.length() / triangles.len() as f64).sqrt();
    let mut slab = Slab { normal, thickness, triangles: Vec::new() };
    let mut tets = Vec::new();
    for (index, triangle) in triangles.iter().enumerate() {
        let wedge = [triangle.to_array(), (triangle + points.len() as u32).to_array()];
        tets.extend(split_convex(wedge.as_flattened(), WEDGE_FACES));
        slab.triangles.resize(tets.len(), index as u32);
    }
    Some((slab, tets))
}
