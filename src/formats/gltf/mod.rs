//! glTF 2.0 and its binary form: the triangles, points or splats of the default scene, placed by their nodes.

mod splats;

pub use splats::write as write_splats;

use super::columns;
use super::{Sink, Source, files, polygons};
use bytemuck::Pod;
use glam::{DMat4, DVec3, Mat4, UVec3, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::{Mode, Semantic};
use serde_json::{Value, json};
use tetrascope_core::data::{Data, MAX_ELEMENTS, Mesh, Points, Splats, pack_color};
use tetrascope_core::error::{Error, InFile, Result, bail, ensure, failure};

/// Not copied, since any number of buffers may name the same bytes.
type Bytes<'a> = Box<dyn std::ops::Deref<Target = [u8]> + 'a>;

fn load_buffer<'a>(buffer: &gltf::Buffer, blob: Option<&'a [u8]>, source: &Source) -> Result<Bytes<'a>> {
    let gltf::buffer::Source::Uri(uri) = buffer.source() else { return Ok(Box::new(blob.unwrap_or_default())) };
    if let Some((_, text)) = uri.strip_prefix("data:").and_then(|data| data.split_once(";base64,")) {
        let decoded = base64_simd::forgiving_decode_to_vec(text.as_bytes());
        return Ok(Box::new(decoded.map_err(|_| failure!("an embedded buffer is corrupt"))?));
    }
    let path = files::beside(source.path, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy());
    Ok(Box::new(source.opener.read(&path).in_file(&path)?))
}

/// The crate reads an accessor as whatever it is asked for and trusts its sizes, so those are checked first. `room` is the
/// most bytes that it may stand for.
fn check_accessor(accessor: &gltf::Accessor, types: &[DataType], shapes: &[Dimensions], room: usize) -> Result<()> {
    let name = accessor.index();
    let is_expected = types.contains(&accessor.data_type()) && shapes.contains(&accessor.dimensions());
    ensure!(is_expected, "array {name} is of a type that does not suit its use");
    ensure!(
        (1..=room / accessor.size()).contains(&accessor.count()),
        "array {name} is empty, or too long for the file"
    );
    let fits = |view: gltf::buffer::View, offset: usize, size: usize| {
        offset.max(view.offset()).max(view.length()) <= room && view.stride().is_none_or(|stride| stride >= size)
    };
    let mut is_sound = accessor.view().is_none_or(|view| fits(view, accessor.offset(), accessor.size()));
    if let Some(sparse) = accessor.sparse() {
        is_sound &= (1..=accessor.count()).contains(&sparse.count());
        is_sound &= fits(sparse.indices().view(), sparse.indices().offset(), sparse.indices().index_type().size());
        is_sound &= fits(sparse.values().view(), sparse.values().offset(), accessor.size());
    }
    ensure!(is_sound, "array {name} does not fit its buffer");
    Ok(())
}

fn check_accessors(primitive: &gltf::Primitive, room: usize) -> Result<()> {
    use DataType::{F32, U8, U16, U32};
    for (semantic, accessor) in primitive.attributes() {
        match semantic {
            Semantic::Positions | Semantic::Normals => check_accessor(&accessor, &[F32], &[Dimensions::Vec3], room)?,
            Semantic::Colors(0) => {
                check_accessor(&accessor, &[F32, U8, U16], &[Dimensions::Vec3, Dimensions::Vec4], room)?
            }
            _ => {}
        }
    }
    primitive.indices().map_or(Ok(()), |indices| check_accessor(&indices, &[U8, U16, U32], &[Dimensions::Scalar], room))
}

#[derive(Default)]
struct Gathered {
    positions: Vec<DVec3>,
    normals: Vec<Vec3>,
    colors: Vec<Option<u32>>,
    triangles: Vec<UVec3>,
    line_primitives: usize,
}

impl Gathered {
    fn add(&mut self, primitive: &gltf::Primitive, transform: DMat4, buffers: &[Bytes]) -> Result<()> {
        let Some(accessor) = primitive.get(&Semantic::Positions) else { return Ok(()) };
        let first = self.positions.len();
        let count = accessor.count();
        ensure!(first.saturating_add(count) <= MAX_ELEMENTS, "there are more than {MAX_ELEMENTS} vertices");
        let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()][..]));
        let cut_short = || failure!("a buffer is cut short, or compressed");
        for position in reader.read_positions().ok_or_else(cut_short)? {
            self.positions.push(transform.transform_point3(Vec3::from(position).as_dvec3()));
        }
        let has = |semantic| primitive.get(&semantic).is_some_and(|other| other.count() == count);
        let turn = glam::DMat3::from_mat4(transform);
        if has(Semantic::Normals) && turn.determinant() != 0.0 {
            let turn = turn.inverse().transpose();
            for normal in reader.read_normals().ok_or_else(cut_short)? {
                self.normals.push((turn * Vec3::from(normal).as_dvec3()).normalize_or_zero().as_vec3());
            }
        }
        if has(Semantic::Colors(0)) {
            for linear in reader.read_colors(0).ok_or_else(cut_short)?.into_rgb_f32() {
                self.colors.push(Some(pack_color(Vec3::from(linear).map(srgb_from_linear) * 255.0)));
            }
        }
        self.colors.resize(self.positions.len(), None);

        let corners: Vec<u32> = match primitive.indices() {
            Some(_) => reader.read_indices().ok_or_else(cut_short)?.into_u32().collect(),
            None => (0..count as u32).collect(),
        };
        ensure!(corners.iter().all(|&corner| (corner as usize) < count), "a vertex index is out of range");
        let mut own = Vec::new();
        match primitive.mode() {
            Mode::Triangles => own.extend(corners.as_chunks().0.iter().copied().map(UVec3::from_array)),
            Mode::TriangleStrip => polygons::push_strip(&mut own, &corners),
            Mode::TriangleFan => polygons::push_fan(&mut own, &corners),
            Mode::Lines | Mode::LineLoop | Mode::LineStrip => self.line_primitives += 1,
            Mode::Points => {}
        }
        let mirrored = turn.determinant() < 0.0;
        for UVec3 { x: a, y: b, z: c } in own {
            let triangle = if mirrored { UVec3::new(a, c, b) } else { UVec3::new(a, b, c) };
            self.triangles.push(triangle + first as u32);
        }
        Ok(())
    }
}

/// The transfer function of IEC 61966-2-1.
fn srgb_from_linear(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.040_45 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Whether an extension changes only materials, textures or lights, none of which are read.
fn is_about_looks(extension: &str) -> bool {
    ["_materials_", "_texture_", "_lights_"].iter().any(|topic| extension.contains(topic))
}

/// The crate keeps transforms in single precision, so translations are read again from the JSON.
fn transform(node: &gltf::Node, json: &serde_json::Value) -> DMat4 {
    let mut matrix = Mat4::from_cols_array_2d(&node.transform().matrix()).as_dmat4();
    let own = &json["nodes"][node.index()];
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
    let mut root = document.into_json();
    root.extensions_required.retain(|extension| !is_about_looks(extension) && extension != splats::EXTENSION);
    if let Some(extension) = root.extensions_required.first() {
        bail!("the file needs the extension {extension}, which cannot be read");
    }
    // Without their extensions, these might not pass the validation.
    root.textures.clear();
    root.materials.clear();
    for primitive in root.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        primitive.material = None;
        // Those of extensions are looked up in the JSON.
        primitive.attributes.retain(|name, _| matches!(name, gltf::json::validation::Checked::Valid(_)));
    }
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
    let mut pending: Vec<_> = roots.map(|node| (node, DMat4::IDENTITY)).collect();
    let mut all = Gathered::default();
    let room = files::expansion_limit(source.bytes.len() + buffers.iter().map(|bytes| bytes.len()).max().unwrap_or(0));
    let mut splat_parts = Vec::new();
    let mut visited = 0;
    while let Some((node, above)) = pending.get(visited).cloned() {
        visited += 1;
        ensure!(pending.len() <= document.nodes().len(), "the nodes do not form a tree");
        let own = above * transform(&node, &json);
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            source.opener.progress.check()?;
            let described =
                &json["meshes"][node.mesh().map_or(0, |mesh| mesh.index())]["primitives"][primitive.index()];
            if described["extensions"][splats::EXTENSION].is_object() {
                let arrays = splats::Arrays { document: &document, primitive: described, buffers: &buffers, room };
                splat_parts.push(arrays.read(own, source.warnings)?);
            } else {
                check_accessors(&primitive, room)?;
                all.add(&primitive, own, &buffers)?;
            }
            let splat_bytes: usize = splat_parts.iter().map(|part| part.leaves * part.node_bytes()).sum();
            let bytes = size_of_val(&all.positions[..]) + size_of_val(&all.triangles[..]) + splat_bytes;
            ensure!(bytes <= room, "its meshes are repeated too often for the file's size");
        }
        pending.extend(node.children().map(|child| (child, own)));
    }
    if !splat_parts.is_empty() {
        if !all.positions.is_empty() {
            source.warnings.push(format!("Only the splats were read, and not {} other vertices.", all.positions.len()));
        }
        return Splats::concat(&splat_parts.iter().collect::<Vec<_>>(), source.warnings).map(Data::Splats);
    }
    if all.line_primitives > 0 {
        source.warnings.push(format!("Of {} sets of lines, only the vertices were read.", all.line_primitives));
    }
    let mut points = Points::from_fn(all.positions.len(), |index| all.positions[index]);
    if all.normals.len() == all.positions.len() {
        points = points.with_normals(all.normals)?;
    }
    if all.colors.iter().any(Option::is_some) {
        points = points.with_colors(all.colors.iter().map(|color| color.unwrap_or(u32::MAX)).collect::<Vec<_>>())?;
    }
    columns::mesh(Mesh::new(points, all.triangles)?, source.warnings)
}

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

/// A binary file of one primitive, while it is put together.
#[derive(Default)]
struct Glb {
    blob: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Glb {
    /// Returns the accessor's number.
    fn store<T: Pod>(&mut self, values: &[T], component: u32, kind: &str) -> Value {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let number = self.views.len();
        self.accessors
            .push(json!({ "bufferView": number, "componentType": component, "type": kind, "count": values.len() }));
        if component == UNSIGNED_SHORT {
            self.accessors[number]["normalized"] = true.into();
        }
        self.views.push(json!({ "buffer": 0, "byteOffset": self.blob.len(), "byteLength": bytes.len() }));
        self.blob.extend_from_slice(bytes);
        number.into()
    }

    fn store_positions(&mut self, positions: &[Vec3]) -> Value {
        let last = self.accessors.len();
        let number = self.store(positions, FLOAT, "VEC3");
        self.accessors[last]["min"] = json!(positions.iter().copied().reduce(Vec3::min));
        self.accessors[last]["max"] = json!(positions.iter().copied().reduce(Vec3::max));
        number
    }

    fn write(self, primitive: Value, translation: DVec3, out: &mut dyn std::io::Write) -> Result<()> {
        let mut document = json!({
            "asset": { "version": "2.0", "generator": "Tetrascope" },
            "scene": 0,
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [primitive] }],
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{ "byteLength": self.blob.len() }],
        });
        if translation != DVec3::ZERO {
            document["nodes"][0]["translation"] = json!(translation);
        }
        if let Some(extensions) = primitive["extensions"].as_object() {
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
    let mut glb = Glb::default();
    let mut primitive =
        json!({ "attributes": { "POSITION": glb.store_positions(points.positions().host()?) }, "mode": 0 });
    if let Some(normals) = points.normals() {
        let units: Vec<Vec3> = normals.host()?.iter().map(|normal| normal.normalize_or(Vec3::Z)).collect();
        primitive["attributes"]["NORMAL"] = glb.store(&units, FLOAT, "VEC3");
    }
    if let Some(colors) = points.colors() {
        let linear =
            |color: &u32| (Vec3::from_slice(&color.to_le_bytes().map(f32::from)) / 255.0).map(linear_from_srgb);
        let colors: Vec<Vec3> = colors.host()?.iter().map(linear).collect();
        primitive["attributes"]["COLOR_0"] = glb.store(&colors, FLOAT, "VEC3");
    }
    if let Some(triangles) = data.triangles() {
        primitive["indices"] = glb.store(bytemuck::cast_slice::<_, u32>(triangles.host()?), UNSIGNED_INT, "SCALAR");
        primitive["mode"] = 4.into();
    }
    glb.write(primitive, points.origin(), sink.out)
}
