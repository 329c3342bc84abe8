//! The edges of a mesh. Sorting the triangles' *sides* brings together those that are one edge.

use glam::UVec3;
use rayon::prelude::*;
use tetrascope_core::data::{Mesh, weld};
use tetrascope_core::error::Result;

/// Between two corners of a face, in the direction in which the face runs.
#[derive(Clone, Copy)]
pub struct Side {
    pub from: u32,
    pub to: u32,
    pub face: u32,
}

impl Side {
    fn edge(&self) -> u64 {
        edge_between(self.from, self.to)
    }
}

fn edge_between(a: u32, b: u32) -> u64 {
    u64::from(a.min(b)) << 32 | u64::from(a.max(b))
}

pub fn has_collapsed(triangle: UVec3) -> bool {
    triangle.x == triangle.y || triangle.y == triangle.z || triangle.z == triangle.x
}

/// The triangles, with each corner replaced by the first vertex in its place.
pub fn welded_triangles(mesh: &Mesh) -> Result<Vec<UVec3>> {
    let coordinates = mesh.vertices().coordinates()?;
    let (kept, numbers) = weld(mesh.vertices().len(), |index| coordinates.get(index));
    let first = |corner: u32| kept[numbers[corner as usize] as usize];
    Ok(mesh.triangles().host()?.par_iter().map(|triangle| triangle.map(first)).collect())
}

pub struct Edges(Vec<Side>);

impl Edges {
    /// Triangles that have collapsed have no sides.
    pub fn of(triangles: &[UVec3]) -> Self {
        let sides_of = |(face, &UVec3 { x: a, y: b, z: c }): (usize, &UVec3)| {
            [[a, b], [b, c], [c, a]].map(|[from, to]| Side { from, to, face: face as u32 })
        };
        let whole = triangles.par_iter().enumerate().filter(|(_, triangle)| !has_collapsed(**triangle));
        let mut sides: Vec<Side> = whole.flat_map_iter(sides_of).collect();
        sides.par_sort_unstable_by_key(|side| (side.edge(), side.face));
        Self(sides)
    }

    /// Each edge as its sides: one on a boundary, and over two where it is not manifold.
    pub fn iter(&self) -> impl Iterator<Item = &[Side]> {
        self.0.chunk_by(|a, b| a.edge() == b.edge())
    }

    pub fn contains(&self, a: u32, b: u32) -> bool {
        self.0.binary_search_by_key(&edge_between(a, b), Side::edge).is_ok()
    }
}

/// Disjoint sets, in which each member also knows whether it is turned against the lowest of its set.
pub struct Sets {
    parents: Vec<u32>,
    is_turned: Vec<bool>,
}

impl Sets {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect(), is_turned: vec![false; count] }
    }

    /// The lowest of its set, and whether it is turned against that. Halves the path on the way.
    pub fn find(&mut self, member: u32) -> (u32, bool) {
        let mut member = member as usize;
        let mut is_turned = false;
        while self.parents[member] as usize != member {
            let parent = self.parents[member] as usize;
            self.is_turned[member] ^= self.is_turned[parent];
            self.parents[member] = self.parents[parent];
            is_turned ^= self.is_turned[member];
            member = self.parents[member] as usize;
        }
        (member as u32, is_turned)
    }

    pub fn root(&mut self, member: u32) -> u32 {
        self.find(member).0
    }

    /// Returns whether they were apart.
    pub fn join(&mut self, a: u32, b: u32, are_opposed: bool) -> bool {
        let (a, is_a_turned) = self.find(a);
        let (b, is_b_turned) = self.find(b);
        if a != b {
            self.parents[a.max(b) as usize] = a.min(b);
            self.is_turned[a.max(b) as usize] = is_a_turned ^ is_b_turned ^ are_opposed;
        }
        a != b
    }

    /// The faces that hang together by edges with two sides.
    pub fn of_patches(edges: &Edges, face_count: usize) -> Self {
        let mut patches = Self::new(face_count);
        for sides in edges.iter() {
            if let [first, second] = sides {
                patches.join(first.face, second.face, first.from == second.from);
            }
        }
        patches
    }
}
