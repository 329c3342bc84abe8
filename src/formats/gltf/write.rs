//! Writes the binary form: one node, with a primitive for each image of the texture.

use super::{CLAMP_TO_EDGE, linear_from_srgb, upright_from};
use crate::{Sink, columns};
use bytemuck::Pod;
use glam::{DMat3, DVec3, UVec3, Vec2, Vec3};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use tetrascope_core::data::{Data, ImageFormat, Points, Texture, TextureImage};
use tetrascope_core::error::{Error, Result, ensure};

pub const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;
const POINTS: u32 = 0;
const TRIANGLES: u32 = 4;

/// A binary file, while it is put together.
#[derive(Default)]
pub struct Glb {
    blob: Vec<u8>,
    /// The lists at the top of the document, by their names.
    lists: BTreeMap<&'static str, Vec<Value>>,
}

impl Glb {
    /// Returns its number in the list.
    fn push(&mut self, list: &'static str, element: Value) -> usize {
        let elements = self.lists.entry(list).or_default();
        elements.push(element);
        elements.len() - 1
    }

    fn store_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.blob.len(), "byteLength": bytes.len() });
        self.blob.extend_from_slice(bytes);
        self.blob.resize(self.blob.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor<T: Pod>(&mut self, values: &[T], component: u32, kind: &str) -> Value {
        let view = self.store_view(bytemuck::cast_slice(values));
        json!({ "bufferView": view, "componentType": component, "type": kind, "count": values.len() })
    }

    /// Returns the accessor's number.
    pub fn store<T: Pod>(&mut self, values: &[T], component: u32, kind: &str) -> Value {
        let mut accessor = self.accessor(values, component, kind);
        if component == UNSIGNED_SHORT {
            accessor["normalized"] = true.into();
        }
        self.push("accessors", accessor).into()
    }

    pub fn store_positions(&mut self, positions: &[Vec3]) -> Value {
        let mut accessor = self.accessor(positions, FLOAT, "VEC3");
        accessor["min"] = json!(positions.iter().copied().reduce(Vec3::min));
        accessor["max"] = json!(positions.iter().copied().reduce(Vec3::max));
        self.push("accessors", accessor).into()
    }

    /// Returns the number of a matt material that shows it.
    fn store_image(&mut self, image: &TextureImage) -> Result<usize> {
        let view = self.store_view(image.bytes.host()?);
        let kind = if image.format == ImageFormat::Png { "image/png" } else { "image/jpeg" };
        let mut texture = json!({ "source": self.push("images", json!({ "bufferView": view, "mimeType": kind })) });
        if !image.repeats {
            texture["sampler"] =
                self.push("samplers", json!({ "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE })).into();
        }
        let surface = json!({ "baseColorTexture": { "index": self.push("textures", texture) }, "metallicFactor": 0 });
        Ok(self.push("materials", json!({ "pbrMetallicRoughness": surface, "doubleSided": true })))
    }

    /// A primitive of these vertices, turned.
    fn store_vertices(&mut self, points: &Points, vertices: &[u32], turn: DMat3) -> Result<Value> {
        fn chosen<T: Copy>(all: &[T], vertices: &[u32], change: impl Fn(T) -> Vec3) -> Vec<Vec3> {
            vertices.iter().map(|&vertex| change(all[vertex as usize])).collect()
        }
        let turn = turn.as_mat3();
        let positions = chosen(points.positions().host()?, vertices, |offset| turn * offset);
        let mut attributes = json!({ "POSITION": self.store_positions(&positions) });
        if let Some(normals) = points.normals() {
            let units = chosen(normals.host()?, vertices, |normal| (turn * normal).normalize_or(Vec3::Z));
            attributes["NORMAL"] = self.store(&units, FLOAT, "VEC3");
        }
        if let Some(colors) = points.colors() {
            let linear = |color| Vec3::from(columns::rgb(color).map(|byte| linear_from_srgb(f32::from(byte) / 255.0)));
            attributes["COLOR_0"] = self.store(&chosen(colors.host()?, vertices, linear), FLOAT, "VEC3");
        }
        Ok(json!({ "attributes": attributes, "mode": POINTS }))
    }

    fn add_corners(&mut self, primitive: &mut Value, corners: &[u32]) {
        primitive["indices"] = self.store(corners, UNSIGNED_INT, "SCALAR");
        primitive["mode"] = TRIANGLES.into();
    }

    /// A primitive for each image. A vertex has one pair of coordinates in the format, so those of a seam are split.
    fn store_textured(
        &mut self,
        points: &Points,
        triangles: &[UVec3],
        texture: &Texture,
        turn: DMat3,
    ) -> Result<Vec<Value>> {
        let coordinates = texture.coordinates().host()?;
        let mut faces_by_image: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for (face, &image) in texture.face_images().host()?.iter().enumerate() {
            faces_by_image.entry(image).or_default().push(face);
        }
        let mut primitives = Vec::new();
        for (image, faces) in faces_by_image {
            let mut numbers = HashMap::new();
            let mut vertices = Vec::new();
            let mut own_coordinates: Vec<Vec2> = Vec::new();
            let mut corners = Vec::new();
            for face in faces {
                for (vertex, point) in triangles[face].to_array().into_iter().zip(coordinates[face]) {
                    corners.push(*numbers.entry((vertex, point.to_array().map(f32::to_bits))).or_insert_with(|| {
                        vertices.push(vertex);
                        own_coordinates.push(point);
                        vertices.len() as u32 - 1
                    }));
                }
            }
            let mut primitive = self.store_vertices(points, &vertices, turn)?;
            self.add_corners(&mut primitive, &corners);
            if let Some(image) = texture.images().get(image as usize) {
                primitive["attributes"]["TEXCOORD_0"] = self.store(&own_coordinates, FLOAT, "VEC2");
                primitive["material"] = self.store_image(image)?.into();
            }
            primitives.push(primitive);
        }
        Ok(primitives)
    }

    pub fn write(self, primitives: Vec<Value>, translation: DVec3, out: &mut dyn std::io::Write) -> Result<()> {
        let mut document = json!({
            "asset": { "version": "2.0", "generator": "Tetrascope" },
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": primitives }],
            "buffers": [{ "byteLength": self.blob.len() }],
        });
        for (name, elements) in self.lists {
            document[name] = elements.into();
        }
        if translation != DVec3::ZERO {
            document["nodes"][0]["translation"] = json!(translation);
        }
        if let Some(extensions) = primitives.first().and_then(|first| first["extensions"].as_object()) {
            document["extensionsUsed"] = json!(extensions.keys().collect::<Vec<_>>());
        }
        let text = document.to_string().into_bytes();
        ensure!(self.blob.len() + text.len() + 64 < u32::MAX as usize, "GLB cannot hold more than 4 GB");
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        gltf::Glb { header, json: text.into(), bin: Some(self.blob.into()) }.to_writer(out).map_err(Error::from_display)
    }
}

/// The origin becomes the node's translation, so that data far from zero keeps its shape.
pub fn write_binary(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let turn = sink.options.up.map_or(DMat3::IDENTITY, upright_from);
    let triangles = data.triangles().map(|triangles| triangles.host()).transpose()?;
    let mut glb = Glb::default();
    let primitives = if let Some((triangles, texture)) = triangles.zip(data.texture()) {
        glb.store_textured(points, triangles, texture, turn)?
    } else {
        let mut primitive = glb.store_vertices(points, &Vec::from_iter(0..points.len() as u32), turn)?;
        if let Some(triangles) = triangles {
            glb.add_corners(&mut primitive, bytemuck::cast_slice(triangles));
        }
        vec![primitive]
    };
    glb.write(primitives, turn * points.origin(), sink.out)
}
