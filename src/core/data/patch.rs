//! The named parts of a flow's boundary.

use crate::compute::Array;
use glam::{DVec3, UVec3};
use rayon::prelude::*;

/// Triangles whose normals are less than 40 degrees apart belong to one surface.
const SMOOTH_COSINE: f64 = 0.766;

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PatchKind {
    Wall,
    Open,
    /// Closed, but without friction: a plane of symmetry, or a side of a two-dimensional case.
    Slip,
    /// What leaves here comes back in elsewhere.
    Cyclic,
}

#[derive(Clone)]
pub struct Patch {
    pub name: String,
    pub kind: PatchKind,
    pub area: f64,
    /// Each is four times its tet, plus the opposite corner.
    pub faces: Array<u32>,
    /// Whether the kind comes from how the fluid moves there, and not from the file.
    pub is_inferred: bool,
    /// Whether its points have only the velocity of the cells beside them, since the file gives none on it.
    pub lacks_velocity: bool,
    /// From a cyclic patch to its partner.
    pub shift: DVec3,
}

/// Outwards or inwards, and as long as the triangle's area.
pub fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

/// Numbers the surfaces that sharp edges part, from 0 in the order of their first triangles. `areas` are the triangles'
/// area vectors, which must all face the same side.
pub fn smooth_regions(triangles: &[UVec3], areas: &[DVec3]) -> Vec<u32> {
    let mut edges = Vec::new();
    for (index, triangle) in triangles.iter().enumerate() {
        for side in 0..3 {
            let ends = [triangle[side], triangle[(side + 1) % 3]];
            edges.push((ends[0].min(ends[1]), ends[0].max(ends[1]), index));
        }
    }
    edges.par_sort_unstable();
    let mut parents: Vec<usize> = (0..triangles.len()).collect();
    let root_of = |parents: &mut [usize], mut index: usize| {
        while parents[index] != index {
            parents[index] = parents[parents[index]];
            index = parents[index];
        }
        index
    };
    for pair in edges.windows(2) {
        let (first, second) = (pair[0], pair[1]);
        let cosine = areas[first.2].normalize_or_zero().dot(areas[second.2].normalize_or_zero());
        if (first.0, first.1) == (second.0, second.1) && cosine > SMOOTH_COSINE {
            let roots = [root_of(&mut parents, first.2), root_of(&mut parents, second.2)];
            parents[roots[0].max(roots[1])] = roots[0].min(roots[1]);
        }
    }
    let mut regions = Vec::with_capacity(triangles.len());
    let mut count = 0;
    for index in 0..triangles.len() {
        let root = root_of(&mut parents, index);
        regions.push(if root == index { count } else { regions[root] });
        count += u32::from(root == index);
    }
    regions
}
