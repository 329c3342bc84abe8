//! Gathers primitives into one cloud or mesh.

use super::arrays::Arrays;
use super::materials::Mapping;
use super::srgb_from_linear;
use crate::polygons;
use glam::{DMat3, DMat4, DVec3, UVec3, Vec2, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::{Mode, Semantic};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{MAX_ELEMENTS, Mesh, Points, Texture, TextureImage, pack_color, weld};
use tetrascope_core::error::{Result, ensure, failure};

#[derive(Default)]
pub struct Gathered {
    pub positions: Vec<DVec3>,
    normals: Vec<Vec3>,
    colors: Vec<Option<u32>>,
    triangles: Vec<UVec3>,
    /// These two end with the last triangle that has a texture.
    texture_coordinates: Vec<[Vec2; 3]>,
    face_images: Vec<u32>,
    pub line_primitives: usize,
}

fn triangles_of(primitive: &gltf::Primitive, count: usize, arrays: &Arrays) -> Result<Vec<UVec3>> {
    let corners: Vec<u32> = match primitive.indices() {
        Some(indices) => {
            arrays.check(&indices, &[DataType::U8, DataType::U16, DataType::U32], &[Dimensions::Scalar])?;
            let read = primitive.reader(|buffer| arrays.buffer(buffer)).read_indices();
            read.ok_or_else(|| failure!("a buffer is cut short"))?.into_u32().collect()
        }
        None => (0..count as u32).collect(),
    };
    ensure!(corners.iter().all(|&corner| (corner as usize) < count), "a vertex index is out of range");
    let mut triangles = Vec::new();
    match primitive.mode() {
        Mode::Triangles => triangles.extend(corners.as_chunks().0.iter().copied().map(UVec3::from_array)),
        Mode::TriangleStrip => polygons::push_strip(&mut triangles, &corners),
        Mode::TriangleFan => polygons::push_fan(&mut triangles, &corners),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => {}
    }
    Ok(triangles)
}

impl Gathered {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.positions[..]) + size_of_val(&self.triangles[..])
    }

    pub fn add(
        &mut self,
        primitive: &gltf::Primitive,
        transform: DMat4,
        mapping: Option<Mapping>,
        arrays: &Arrays,
    ) -> Result<()> {
        let Some(accessor) = primitive.get(&Semantic::Positions) else { return Ok(()) };
        let first = self.positions.len();
        let count = accessor.count();
        ensure!(first.saturating_add(count) <= MAX_ELEMENTS, "there are more than {MAX_ELEMENTS} vertices");
        for position in arrays.floats::<3>(accessor)? {
            self.positions.push(transform.transform_point3(Vec3::from(position).as_dvec3()));
        }
        let attribute = |semantic| primitive.get(&semantic).filter(|other| other.count() == count);
        let turn = DMat3::from_mat4(transform);
        if let Some(normals) = attribute(Semantic::Normals).filter(|_| turn.determinant() != 0.0) {
            let turn = turn.inverse().transpose();
            for normal in arrays.floats::<3>(normals)? {
                self.normals.push((turn * Vec3::from(normal).as_dvec3()).normalize_or_zero().as_vec3());
            }
        }
        if let Some(colors) = attribute(Semantic::Colors(0)) {
            arrays.check(
                &colors,
                &[DataType::F32, DataType::U8, DataType::U16],
                &[Dimensions::Vec3, Dimensions::Vec4],
            )?;
            let read = primitive.reader(|buffer| arrays.buffer(buffer)).read_colors(0);
            for linear in read.ok_or_else(|| failure!("a buffer is cut short"))?.into_rgb_f32() {
                self.colors.push(Some(pack_color(Vec3::from(linear).map(srgb_from_linear) * 255.0)));
            }
        }
        self.colors.resize(self.positions.len(), None);

        self.line_primitives += usize::from(matches!(primitive.mode(), Mode::Lines | Mode::LineLoop | Mode::LineStrip));
        let mut triangles = triangles_of(primitive, count, arrays)?;
        if turn.determinant() < 0.0 {
            for triangle in &mut triangles {
                std::mem::swap(&mut triangle.y, &mut triangle.z);
            }
        }
        if let Some(mapping) = mapping
            && let Some(accessor) = attribute(Semantic::TexCoords(mapping.set))
        {
            let stored = arrays.floats::<2>(accessor)?;
            let point = |corner: u32| mapping.image_from_stored.transform_point2(stored[corner as usize].into());
            self.pad_texture();
            self.texture_coordinates.extend(triangles.iter().map(|triangle| triangle.to_array().map(point)));
            self.face_images.resize(self.texture_coordinates.len(), mapping.image);
        }
        self.triangles.extend(triangles.iter().map(|triangle| triangle + first as u32));
        Ok(())
    }

    fn pad_texture(&mut self) {
        self.texture_coordinates.resize(self.triangles.len(), [Vec2::ZERO; 3]);
        self.face_images.resize(self.triangles.len(), Texture::BARE);
    }

    pub fn into_mesh(mut self, images: Vec<TextureImage>) -> Result<Mesh> {
        let count = self.positions.len();
        let mut points = Points::from_fn(count, |index| self.positions[index]);
        if self.normals.len() == count {
            points = points.with_normals(std::mem::take(&mut self.normals))?;
        }
        if self.colors.iter().any(Option::is_some) {
            points =
                points.with_colors(self.colors.iter().map(|color| color.unwrap_or(u32::MAX)).collect::<Vec<_>>())?;
        }
        if self.face_images.is_empty() {
            return Mesh::new(points, self.triangles);
        }
        // The format splits the vertices of a seam, and here they are joined again.
        self.pad_texture();
        let (kept, numbers) = weld(count, |index| self.positions[index]);
        let triangles = self.triangles.iter().map(|triangle| triangle.map(|corner| numbers[corner as usize])).collect();
        let device = Device::cpu();
        let texture = Texture::new(images.into(), self.texture_coordinates, self.face_images)?;
        Mesh::new(points.select(&device, &device.upload(&kept)?)?, triangles)?.with_texture(Some(texture))
    }
}
