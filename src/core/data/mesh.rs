//! Triangles between points. Every corner is one of the vertices.

use super::field::check_rows;
use super::{Field, MAX_ELEMENTS, Points};
use crate::compute::{Array, Buffer};
use crate::error::{Result, ensure};
use glam::{DVec3, UVec3};
use rayon::prelude::*;

#[derive(Clone, Default)]
pub struct Mesh {
    pub(super) vertices: Points,
    pub(super) triangles: Array<UVec3>,
    pub(super) face_fields: Vec<Field>,
}

impl Mesh {
    pub fn new(vertices: Points, triangles: Vec<UVec3>) -> Result<Self> {
        ensure!(triangles.len() <= MAX_ELEMENTS, "{} triangles are past the limit of {MAX_ELEMENTS}", triangles.len());
        let count = vertices.len();
        let in_range = triangles.par_iter().all(|triangle| (triangle.max_element() as usize) < count);
        ensure!(in_range, "a face has a vertex index out of range: there are {count} vertices");
        Ok(Self { vertices, triangles: triangles.into(), face_fields: Vec::new() })
    }

    /// For triangles that our kernels made. They are trusted, since a check would bring them to the host.
    pub fn from_kernels(vertices: Points, triangles: Buffer<UVec3>) -> Self {
        Self { vertices, triangles: triangles.into(), face_fields: Vec::new() }
    }

    /// The same triangles between as many other vertices.
    pub fn with_vertices(&self, vertices: Points) -> Result<Self> {
        let count = self.vertices.len();
        ensure!(vertices.len() == count, "{} points cannot replace {count} vertices", vertices.len());
        Ok(Self { vertices, ..self.clone() })
    }

    pub fn with_face_fields(self, face_fields: Vec<Field>) -> Result<Self> {
        check_rows(&face_fields, self.triangles.len(), "triangles")?;
        Ok(Self { face_fields, ..self })
    }

    pub fn vertices(&self) -> &Points {
        &self.vertices
    }

    pub fn triangles(&self) -> &Array<UVec3> {
        &self.triangles
    }

    pub fn face_fields(&self) -> &[Field] {
        &self.face_fields
    }
}

/// Merges equal positions. Returns the first of each in their order, and for every position its number among those.
pub fn weld(count: usize, position: impl Fn(usize) -> DVec3 + Sync) -> (Vec<u32>, Vec<u32>) {
    // Adding zero makes -0 equal to 0.
    let key = |index: usize| ((position(index) + 0.0).to_array().map(f64::to_bits), index as u32);
    let mut sorted: Vec<_> = (0..count).into_par_iter().map(key).collect();
    sorted.par_sort_unstable();
    let mut numbers = vec![0; count];
    for same in sorted.chunk_by(|a, b| a.0 == b.0) {
        let (_, first) = same[0];
        for &(_, index) in same {
            numbers[index as usize] = first;
        }
    }
    let mut kept = Vec::new();
    for index in 0..count {
        let first = numbers[index] as usize;
        if first < index {
            numbers[index] = numbers[first];
        } else {
            numbers[index] = kept.len() as u32;
            kept.push(index as u32);
        }
    }
    (kept, numbers)
}
