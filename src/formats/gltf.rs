//! glTF 2.0 and its binary form: the triangles and points of the default scene, placed by their nodes.

use super::columns::{self, Column, Scalar, index, vector};
use super::{Sink, Source, files};
use crate::data::{Data, MAX_ELEMENTS, Points, pack_color};
use crate::error::{Error, InFile, Result, bail, ensure, failure};
use glam::{DMat4, DVec3, Mat4, UVec3, Vec3};
use gltf::accessor::DataType;
use gltf::mesh::{Mode, Semantic};
use serde_json::json;

/// Not copied, since any number of buffers may name the same bytes.
type Bytes<'a> = Box<dyn std::ops::Deref<Target = [u8]> + 'a>;

fn load_buffer<'a>(buffer: &gltf::Buffer, blob: Option<&'a [u8]>, source: &Source) -> Result<Bytes<'a>> {
    let gltf::buffer::Source::Uri(uri) = buffer.source() else { return Ok(Box::new(blob.unwrap_or_default())) };
    if let Some((_, text)) = uri.strip_prefix("data:").and_then(|data| data.split_once(";base64,")) {
        let decoded = base64_simd::forgiving_decode_to_vec(text.as_bytes());
        return Ok(Box::new(decoded.map_err(|_| failure!("an embedded buffer is corrupt"))?));
    }
    let path = files::beside(source.path, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy());
    Ok(Box::new(files::Contents::open(&path).in_file(&path)?))
}

/// The first `N` components of an accessor, checked against its buffer.
fn components<'a, const N: usize>(accessor: &gltf::Accessor, buffers: &'a [Bytes]) -> Result<[Column<'a>; N]> {
    let (Some(view), None) = (accessor.view(), accessor.sparse()) else {
        bail!("compressed and sparse arrays cannot be read")
    };
    let scalar = match accessor.data_type() {
        DataType::I8 => Scalar::I8,
        DataType::U8 => Scalar::U8,
        DataType::I16 => Scalar::I16,
        DataType::U16 => Scalar::U16,
        DataType::U32 => Scalar::U32,
        DataType::F32 => Scalar::F32,
    };
    let (stride, start) = (view.stride().unwrap_or(accessor.size()), view.offset().saturating_add(accessor.offset()));
    let length = stride.saturating_mul(accessor.count().saturating_sub(1)).saturating_add(N * scalar.size());
    let bytes = buffers[view.buffer().index()]
        .get(start..start.saturating_add(length))
        .ok_or_else(|| failure!("a buffer is cut short"))?;
    Ok(std::array::from_fn(|n| Column {
        name: "",
        bytes: &bytes[n * scalar.size()..],
        stride,
        scalar,
        big_endian: false,
    }))
}

#[derive(Default)]
struct Gathered {
    positions: Vec<DVec3>,
    normals: Vec<Vec3>,
    colors: Vec<Option<u32>>,
    triangles: Vec<UVec3>,
}

impl Gathered {
    fn add(&mut self, primitive: &gltf::Primitive, placement: DMat4, buffers: &[Bytes]) -> Result<()> {
        let Some(accessor) = primitive.get(&Semantic::Positions) else { return Ok(()) };
        let (first, count, positions) = (self.positions.len(), accessor.count(), components(&accessor, buffers)?);
        ensure!(first + count <= MAX_ELEMENTS, "there are more than {MAX_ELEMENTS} vertices");
        let attribute = |semantic| {
            primitive
                .get(&semantic)
                .filter(|other| other.count() == count)
                .map(|other| components::<3>(&other, buffers))
                .transpose()
        };
        let (normals, colors, turn) =
            (attribute(Semantic::Normals)?, attribute(Semantic::Colors(0))?, glam::DMat3::from_mat4(placement));
        self.positions.extend((0..count).map(|row| placement.transform_point3(vector(&positions, row))));
        if let Some(normals) = normals.filter(|_| turn.determinant() != 0.0) {
            let turn = turn.inverse().transpose();
            self.normals.extend((0..count).map(|row| (turn * vector(&normals, row)).normalize_or_zero().as_vec3()));
        }
        // Colours are linear, and integers span their type.
        let color = |colors: &[Column; 3], row| {
            let full =
                if colors[0].scalar == Scalar::F32 { 1.0 } else { 256f64.powi(colors[0].scalar.size() as i32) - 1.0 };
            pack_color((vector(colors, row) / full).as_vec3().powf(1.0 / GAMMA) * 255.0)
        };
        self.colors.extend((0..count).map(|row| colors.as_ref().map(|colors| color(colors, row))));

        let corners: Vec<u32> = match primitive.indices() {
            Some(indices) => components(&indices, buffers)
                .map(|[column]| (0..indices.count()).map(|row| index(column.get(row))).collect())?,
            None => (0..count as u32).collect(),
        };
        ensure!(corners.iter().all(|&corner| (corner as usize) < count), "a vertex index is out of range");
        let mut own = Vec::new();
        match primitive.mode() {
            Mode::Triangles => own.extend(corners.as_chunks().0.iter().copied().map(UVec3::from_array)),
            Mode::TriangleStrip => columns::push_strip(&mut own, &corners),
            Mode::TriangleFan => columns::push_polygon(&mut own, &corners),
            _ => {}
        }
        let mirrored = turn.determinant() < 0.0;
        self.triangles.extend(own.iter().map(|t| if mirrored { UVec3::new(t.x, t.z, t.y) } else { *t } + first as u32));
        Ok(())
    }
}

const GAMMA: f32 = 2.2;

/// The crate keeps transforms in single precision, so translations are read again from the JSON.
fn placement(node: &gltf::Node, json: &serde_json::Value) -> DMat4 {
    let (mut matrix, own) =
        (Mat4::from_cols_array_2d(&node.transform().matrix()).as_dmat4(), &json["nodes"][node.index()]);
    for axis in 0..3 {
        matrix.w_axis[axis] = own["translation"][axis].as_f64().or(own["matrix"][12 + axis].as_f64()).unwrap_or(0.0);
    }
    matrix
}

/// The crate trusts the header's length, and its validation the indices of positions, so those are checked first.
fn parse(bytes: &[u8]) -> Result<gltf::Gltf> {
    let broken = |error: gltf::Error| failure!("the file is not glTF that can be read, or is cut short: {error}");
    ensure!(!matches!(bytes, [b'g', b'l', b'T', b'F', _, _, _, _, ..12, 0, 0, 0, ..]), "the header is corrupt");
    let gltf::Gltf { document, blob } = gltf::Gltf::from_slice_without_validation(bytes).map_err(broken)?;
    let root = document.into_json();
    let mut used = root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|part| part.attributes.values());
    ensure!(used.all(|accessor| accessor.value() < root.accessors.len()), "a mesh names an array that is not there");
    Ok(gltf::Gltf { document: gltf::Document::from_json(root).map_err(broken)?, blob })
}

pub fn read(source: &mut Source) -> Result<Data> {
    let gltf::Gltf { document, blob } = parse(source.bytes)?;
    let text = gltf::Glb::from_slice(source.bytes).map_or(source.bytes.into(), |binary| binary.json);
    let json: serde_json::Value = serde_json::from_slice(&text).map_err(Error::from_display)?;
    let buffers =
        document.buffers().map(|buffer| load_buffer(&buffer, blob.as_deref(), source)).collect::<Result<Vec<_>>>()?;
    let roots = document.default_scene().or(document.scenes().next()).into_iter().flat_map(|scene| scene.nodes());
    let (mut pending, mut all): (Vec<_>, _) =
        (roots.map(|node| (node, DMat4::IDENTITY)).collect(), Gathered::default());
    let room = files::expansion_limit(source.bytes.len() + buffers.iter().map(|bytes| bytes.len()).max().unwrap_or(0));
    let mut visited = 0;
    while let Some((node, above)) = pending.get(visited).cloned() {
        visited += 1;
        ensure!(pending.len() <= document.nodes().len(), "the nodes do not form a tree");
        let own = above * placement(&node, &json);
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            all.add(&primitive, own, &buffers)?;
            let bytes = size_of_val(&all.positions[..]) + size_of_val(&all.triangles[..]);
            ensure!(bytes <= room, "its meshes are repeated too often for the file's size");
        }
        pending.extend(node.children().map(|child| (child, own)));
    }
    let points = Points {
        normals: (all.normals.len() == all.positions.len()).then(|| all.normals.into()),
        colors: all
            .colors
            .iter()
            .any(Option::is_some)
            .then(|| all.colors.iter().map(|color| color.unwrap_or(u32::MAX)).collect::<Vec<_>>().into()),
        ..Points::from_fn(all.positions.len(), |index| all.positions[index])
    };
    columns::mesh(points, all.triangles, source.warnings)
}

/// The origin becomes the node's translation, so no digits are lost.
pub fn write_binary(data: &Data, sink: &mut Sink) -> Result<()> {
    const FLOAT: u32 = 5126;
    const UNSIGNED_INT: u32 = 5125;
    let points = columns::points_to_write(data)?;
    let (mut blob, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    let mut store = |bytes: &[u8], component: u32, kind: &str, count: usize| {
        accessors.push(json!({ "bufferView": views.len(), "componentType": component, "type": kind, "count": count }));
        views.push(json!({ "buffer": 0, "byteOffset": blob.len(), "byteLength": bytes.len() }));
        blob.extend_from_slice(bytes);
        views.len() - 1
    };
    let positions = points.positions.host()?;
    let mut vectors = |values: &[Vec3]| store(bytemuck::cast_slice(values), FLOAT, "VEC3", values.len());
    let mut primitive = json!({ "attributes": { "POSITION": vectors(positions) }, "mode": 0 });
    if let Some(normals) = &points.normals {
        primitive["attributes"]["NORMAL"] =
            vectors(&normals.host()?.iter().map(|normal| normal.normalize_or(Vec3::Z)).collect::<Vec<_>>()).into();
    }
    if let Some(colors) = &points.colors {
        let linear = |color: &u32| (Vec3::from_slice(&color.to_le_bytes().map(f32::from)) / 255.0).powf(GAMMA);
        primitive["attributes"]["COLOR_0"] = vectors(&colors.host()?.iter().map(linear).collect::<Vec<_>>()).into();
    }
    if let Some(triangles) = data.triangles() {
        primitive["indices"] =
            store(bytemuck::cast_slice(triangles.host()?), UNSIGNED_INT, "SCALAR", 3 * triangles.len()).into();
        primitive["mode"] = 4.into();
    }
    accessors[0]["min"] = json!(positions.iter().copied().reduce(Vec3::min));
    accessors[0]["max"] = json!(positions.iter().copied().reduce(Vec3::max));
    let document = json!({
        "asset": { "version": "2.0", "generator": "Tetrascope" },
        "scene": 0,
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "translation": points.origin }],
        "meshes": [{ "primitives": [primitive] }],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{ "byteLength": blob.len() }],
    });
    let text = document.to_string().into_bytes();
    ensure!(blob.len() + text.len() + 64 < u32::MAX as usize, "GLB cannot hold more than 4 GB");
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    gltf::Glb { header, json: text.into(), bin: Some(blob.into()) }
        .to_writer(&mut sink.out)
        .map_err(Error::from_display)
}
