//! A flat mesh as one layer of tetrahedra. The velocity is the same on both sides and has no part across, so a
//! particle stays in its plane, and one tracer serves for both kinds of mesh.
use super::split::{WEDGE, split_convex};
use glam::{DVec3, UVec3};
use tetrascope_core::data::Bounds;

pub struct Slab {
    pub normal: DVec3,
    /// Those of the mesh on one side of it, and then on the other.
    pub points: Vec<DVec3>,
    pub tets: Vec<[u32; 4]>,
    /// For each tet, the triangle that it stands on.
    pub triangles: Vec<u32>,
}

/// None unless the triangles lie in one plane.
pub fn slab(points: &[DVec3], triangles: &[UVec3]) -> Option<Slab> {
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
    let half = normal * (total.length() / triangles.len() as f64).sqrt() / 2.0;
    let count = points.len() as u32;
    let mut slab = Slab { normal, points: Vec::new(), tets: Vec::new(), triangles: Vec::new() };
    for side in [-half, half] {
        slab.points.extend(points.iter().map(|point| point + side));
    }
    for (index, triangle) in triangles.iter().enumerate() {
        let wedge = [triangle.to_array(), (triangle + count).to_array()];
        slab.tets.extend(split_convex(wedge.as_flattened(), WEDGE));
        slab.triangles.resize(slab.tets.len(), index as u32);
    }
    Some(slab)
}
