//! Describes a mesh: its edges, pieces and volume.
//!
//! Sorting the triangles' sides brings together those that are one edge. An edge with one side is on a boundary, and one
//! with more than two is not manifold.

use rayon::prelude::*;
use tetrascope_core::data::{Mesh, weld};
use tetrascope_core::error::Result;

#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Topology {
    pub boundary_edges: usize,
    pub non_manifold_edges: usize,
    pub components: usize,
    /// Positive for a closed mesh that faces outwards.
    pub volume: f64,
}

/// In a union-find, whose paths it halves on the way.
fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
    while parents[vertex as usize] != vertex {
        parents[vertex as usize] = parents[parents[vertex as usize] as usize];
        vertex = parents[vertex as usize];
    }
    vertex
}

/// Equal positions count as one vertex.
pub fn topology(mesh: &Mesh) -> Result<Topology> {
    let positions = mesh.vertices().positions().host()?;
    let triangles = mesh.triangles().host()?;
    let (kept, welded) = weld(positions.len(), |index| positions[index].as_dvec3());
    let mut edges: Vec<[u32; 2]> = triangles
        .par_iter()
        .map(|triangle| triangle.to_array().map(|corner| welded[corner as usize]))
        .filter(|[a, b, c]| a != b && b != c && c != a)
        .flat_map_iter(|[a, b, c]| [[a, b], [b, c], [c, a]].map(|[p, q]| [p.min(q), p.max(q)]))
        .collect();
    edges.par_sort_unstable();

    let mut parents: Vec<u32> = (0..kept.len() as u32).collect();
    let mut used = vec![false; kept.len()];
    let mut boundary_edges = 0;
    let mut non_manifold_edges = 0;
    for same in edges.chunk_by(|a, b| a == b) {
        boundary_edges += usize::from(same.len() == 1);
        non_manifold_edges += usize::from(same.len() > 2);
        for vertex in same[0] {
            used[vertex as usize] = true;
        }
        let [a, b] = same[0].map(|vertex| root(&mut parents, vertex));
        parents[a.max(b) as usize] = a.min(b);
    }
    let components = (0..kept.len()).filter(|&vertex| used[vertex] && parents[vertex] as usize == vertex).count();

    let center = mesh.vertices().bounds()?.center() - mesh.vertices().origin();
    let tetrahedra = triangles.iter().map(|triangle| {
        let [a, b, c] = triangle.to_array().map(|corner| positions[corner as usize].as_dvec3() - center);
        a.dot(b.cross(c)) / 6.0
    });
    Ok(Topology { boundary_edges, non_manifold_edges, components, volume: tetrahedra.sum() })
}
