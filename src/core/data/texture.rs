//! Images on a mesh. Coordinates belong to the corners of the triangles, so a seam splits no vertex.

use crate::compute::Array;
use crate::compute::kernels::NONE;
use crate::error::{Result, ensure};
use glam::Vec2;
use rayon::prelude::*;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ImageFormat {
    Png,
    Jpeg,
}

/// An image as its file had it, so that writing it again loses nothing.
#[derive(Clone)]
pub struct TextureImage {
    pub format: ImageFormat,
    pub bytes: Array<u8>,
    /// Whether coordinates outside 0 to 1 show the image again, and not its edge.
    pub repeats: bool,
}

#[derive(Clone)]
pub struct Texture {
    images: Arc<[TextureImage]>,
    coordinates: Array<[Vec2; 3]>,
    face_images: Array<u32>,
}

impl Texture {
    /// Stands for the image of a face that has none.
    pub const BARE: u32 = NONE;

    pub fn new(images: Arc<[TextureImage]>, coordinates: Vec<[Vec2; 3]>, face_images: Vec<u32>) -> Result<Self> {
        ensure!(coordinates.len() == face_images.len(), "the texture's coordinates do not fit its faces");
        let exists = |&image: &u32| image == Self::BARE || (image as usize) < images.len();
        ensure!(face_images.par_iter().all(exists), "a face names an image that is not there");
        Ok(Self { images, coordinates: coordinates.into(), face_images: face_images.into() })
    }

    pub fn images(&self) -> &Arc<[TextureImage]> {
        &self.images
    }

    /// For each face. An image's top left is (0, 0), and its bottom right (1, 1).
    pub fn coordinates(&self) -> &Array<[Vec2; 3]> {
        &self.coordinates
    }

    /// For each face, its place in `images`.
    pub fn face_images(&self) -> &Array<u32> {
        &self.face_images
    }

    /// That of the faces with these indices.
    pub fn select(&self, faces: &Array<u32>) -> Result<Self> {
        Ok(Self {
            images: self.images.clone(),
            coordinates: super::select::gather_on_host(&self.coordinates, faces)?,
            face_images: super::select::gather_on_host(&self.face_images, faces)?,
        })
    }

    /// That of several meshes end to end, each given with its number of faces.
    pub(super) fn concat(parts: &[(Option<&Self>, usize)]) -> Result<Option<Self>> {
        if parts.iter().all(|(texture, _)| texture.is_none()) {
            return Ok(None);
        }
        let mut images = Vec::new();
        let mut coordinates = Vec::new();
        let mut face_images = Vec::new();
        for &(texture, faces) in parts {
            let end = face_images.len() + faces;
            if let Some(texture) = texture {
                let first = images.len() as u32;
                face_images.extend(texture.face_images.host()?.iter().map(|image| image.saturating_add(first)));
                coordinates.extend_from_slice(texture.coordinates.host()?);
                images.extend_from_slice(&texture.images);
            }
            face_images.resize(end, Self::BARE);
            coordinates.resize(end, [Vec2::ZERO; 3]);
        }
        Self::new(images.into(), coordinates, face_images).map(Some)
    }

    pub fn bytes(&self) -> usize {
        let encoded: usize = self.images.iter().map(|image| image.bytes.len()).sum();
        encoded + self.face_images.len() * size_of::<([Vec2; 3], u32)>()
    }
}
