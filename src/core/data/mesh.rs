//! Triangles between points. Every corner is one of the vertices.

use super::field::check_rows;
use super::{Field, MAX_ELEMENTS, Points, Texture};
use crate::compute::{Array, Buffer};
use crate::error::{Result, ensure};
use glam::UVec3;
use rayon::prelude::*;

#[derive(Clone, Default)]
pub struct Mesh {
    pub(super) vertices: Points,
    pub(super) triangles: Array<UVec3>,
    pub(super) face_fields: Vec<Field>,
    pub(super) texture: Option<Texture>,
}

impl Mesh {
    pub fn new(vertices: Points, triangles: Vec<UVec3>) -> Result<Self> {
        ensure!(triangles.len() <= MAX_ELEMENTS, "{} triangles are past the limit of {MAX_ELEMENTS}", triangles.len());
        let count = vertices.len();
        let in_range = triangles.par_iter().all(|triangle| (triangle.max_element() as usize) < count);
        ensure!(in_range, "a face has a vertex index out of range: there are {count} vertices");
        Ok(Self { vertices, triangles: triangles.into(), ..Self::default() })
    }

    /// For triangles that our kernels made. They are trusted, since a check would bring them to the host.
    pub fn from_kernels(vertices: Points, triangles: Buffer<UVec3>) -> Self {
        Self { vertices, triangles: triangles.into(), ..Self::default() }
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

    /// It replaces a field of its name, and comes last.
    pub fn with_face_field(self, field: Field) -> Result<Self> {
        let mut fields = self.face_fields.clone();
        fields.retain(|old| old.name != field.name);
        fields.push(field);
        self.with_face_fields(fields)
    }

    pub fn with_texture(self, texture: Option<Texture>) -> Result<Self> {
        let count = self.triangles.len();
        let fits = texture.as_ref().is_none_or(|texture| texture.face_images().len() == count);
        ensure!(fits, "the texture is not for {count} triangles");
        Ok(Self { texture, ..self })
    }

    pub fn texture(&self) -> Option<&Texture> {
        self.texture.as_ref()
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
