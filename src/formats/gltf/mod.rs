//! glTF 2.0 and its binary form: the triangles, points or splats of the default scene, placed by their nodes.

mod arrays;
mod compression;
mod materials;
mod meshes;
mod splats;
mod write;

pub use splats::write as write_splats;
pub use write::write_binary;

use super::{Source, columns};
use arrays::Arrays;
use glam::{DMat3, DMat4, DQuat, DVec3, Mat4};
use materials::Materials;
use meshes::Gathered;
use tetrascope_core::data::{Data, Splats};
use tetrascope_core::error::{Error, Result, bail, ensure, failure};

/// A sampler's way of wrapping.
const CLAMP_TO_EDGE: u32 = 33071;

/// The least turn that takes `up` to +Y. From -Y that is half a turn about z, as other programs make it.
fn upright_from(up: DVec3) -> DMat3 {
    if up == DVec3::NEG_Y {
        return DMat3::from_diagonal(DVec3::new(-1.0, -1.0, 1.0));
    }
    let turn = DMat3::from_quat(DQuat::from_rotation_arc(up, DVec3::Y));
    // A quarter turn only exchanges digits.
    if up.abs().max_element() == 1.0 { DMat3::from_cols_array(&turn.to_cols_array().map(f64::round)) } else { turn }
}

/// The transfer function of IEC 61966-2-1.
fn srgb_from_linear(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn linear_from_srgb(encoded: f32) -> f32 {
    if encoded <= 0.040_45 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// Whether an extension is read, or changes only materials, textures or lights.
fn is_harmless(extension: &str) -> bool {
    ["_materials_", "_texture_", "_lights_"].iter().any(|topic| extension.contains(topic))
        || [splats::EXTENSION, "KHR_mesh_quantization"].contains(&extension)
        || compression::EXTENSIONS.contains(&extension)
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
    root.extensions_required.retain(|extension| !is_harmless(extension));
    if let Some(extension) = root.extensions_required.first() {
        bail!("the file needs the extension {extension}, which cannot be read");
    }
    // Without their extensions, these might not pass the validation. They are looked up in the JSON.
    root.textures.clear();
    root.materials.clear();
    for primitive in root.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        primitive.material = None;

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
    let arrays = Arrays::load(&document, &json, blob.as_deref(), source)?;
    let up = source.options.up.and_then(DVec3::try_normalize);
    let turn = DMat4::from_mat3(up.map_or(DMat3::IDENTITY, upright_from).transpose());
    let roots = document.default_scene().or(document.scenes().next()).into_iter().flat_map(|scene| scene.nodes());
    let mut pending: Vec<_> = roots.map(|node| (node, DMat4::IDENTITY)).collect();
    let mut all = Gathered::default();
    let mut materials = Materials::default();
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
                splat_parts
                    .push(splats::Attributes { arrays: &arrays, primitive: described }.read(own, source.warnings)?);
            } else {
                all.add(&primitive, turn * own, materials.mapping(&json, described, &arrays, source), &arrays)?;
            }
            let splat_bytes: usize = splat_parts.iter().map(|part| part.leaves * part.node_bytes()).sum();
            ensure!(all.bytes() + splat_bytes <= arrays.room, "its meshes are repeated too often for the file's size");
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
    columns::mesh(all.into_mesh(materials.images)?, source.warnings)
}
