//! Textures, and what else glTF and OBJ carry.

use super::*;
use glam::{UVec2, Vec2};
use serde_json::json;
use tetrascope_core::data::Texture;

const WALL: &str = "mtllib my wall.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 0.25\n\
    usemtl old brick\nf 1/1 2/2 3/3 4/4\nusemtl plain\nf 2/1 5/2 3/3\n";

fn open(path: PathBuf, up: Option<DVec3>) -> (Data, Warnings) {
    let mut warnings = Warnings::new();
    (
        read(&[path], &ReadOptions { up, ..ReadOptions::default() }, &Default::default(), &mut warnings).unwrap(),
        warnings,
    )
}

fn save(path: PathBuf, data: &Data, up: Option<DVec3>) -> Warnings {
    let mut warnings = Warnings::new();
    write(&path, data, WriteOptions { up, ..WriteOptions::USUAL }, &Default::default(), &mut warnings).unwrap();
    warnings
}

#[test]
fn a_texture_goes_from_obj_to_glb_and_back_and_its_loss_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::write(at("wall.obj"), WALL).unwrap();
    std::fs::write(at("my wall.mtl"), "newmtl old brick\r\nmap_Kd -s 2 1 1 -bm 0.5 C:\\scans\\Red Brick.PNG\r\n")
        .unwrap();
    let (bare, warnings) = open(at("wall.obj"), None);
    assert!(bare.texture().is_none() && warnings[0].contains("Red Brick.PNG"));

    let rgba = vec![200, 30, 10, 255, 1, 2, 3, 255];
    png::write(&at("red brick.png"), &png::Image { size: UVec2::new(2, 1), rgba: rgba.clone() }).unwrap();
    let (mut data, _) = open(at("wall.obj"), None);
    for name in ["a.glb", "a b.obj", "c.glb"] {
        assert!(save(at(name), &data, None).is_empty());
        data = open(at(name), None).0;
        let texture = data.texture().unwrap();
        assert_eq!((data.point_count(), texture.face_images().host().unwrap()), (5, &[0, 0, Texture::BARE][..]));
        assert_eq!(texture.coordinates().host().unwrap()[1], [Vec2::Y, 2.0 * Vec2::X, 0.75 * Vec2::Y]);
        assert_eq!(images::decode(&texture.images()[0]).unwrap().rgba, rgba);
    }
    assert!(save(at("a.stl"), &data, None)[0].contains("texture"));
}

#[test]
fn a_glb_is_turned_upright_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let path = || folder.path().join("a.glb");
    let survey = Data::Points(tetrascope_core::data::Points::from_fn(1, |_| MAP_ORIGIN).with_up(Some(DVec3::Z)));
    assert!(save(path(), &survey, None)[0].contains("--up") && coordinates(&open(path(), None).0) == [MAP_ORIGIN]);
    assert!(save(path(), &survey, Some(DVec3::Z)).is_empty());
    assert_eq!(coordinates(&open(path(), None).0), [DVec3::new(MAP_ORIGIN.x, MAP_ORIGIN.z, -MAP_ORIGIN.y)]);
    assert_eq!(coordinates(&open(path(), Some(DVec3::Z)).0), [MAP_ORIGIN]);
}

#[test]
fn quantised_and_compressed_gltf_is_read() {
    let positions = meshopt::encode_vertex_buffer(&[[0i16, 0, 0, 0], [10, 0, 0, 0], [0, -20, 0, 0]]).unwrap();
    let corners = meshopt::encode_index_buffer(&[0, 1, 2], 3).unwrap();
    let bytes = [&positions[..], &corners].concat();
    let view = |start: usize, encoded: [usize; 2], stride: usize, mode: &str| {
        let extension = json!({ "buffer": 0, "byteOffset": encoded[0], "byteLength": encoded[1], "byteStride": stride, "count": 3, "mode": mode });
        json!({ "buffer": 1, "byteOffset": start, "byteLength": 3 * stride, "extensions": { "EXT_meshopt_compression": extension } })
    };
    let mut document = json!({
        "asset": { "version": "2.0" },
        "extensionsRequired": ["KHR_mesh_quantization", "EXT_meshopt_compression"],
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "scale": [0.5, 0.5, 0.5] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1 }] }],
        "accessors": [
            { "bufferView": 0, "componentType": 5122, "count": 3, "type": "VEC3", "min": [0, -20, 0], "max": [10, 0, 0] },
            { "bufferView": 1, "componentType": 5123, "count": 3, "type": "SCALAR" },
        ],
        "bufferViews": [view(0, [0, positions.len()], 8, "ATTRIBUTES"), view(24, [positions.len(), corners.len()], 2, "TRIANGLES")],
        "buffers": [
            { "byteLength": bytes.len(), "uri": format!("data:;base64,{}", base64_simd::STANDARD.encode_to_string(&bytes)) },
            { "byteLength": 30, "extensions": { "EXT_meshopt_compression": { "fallback": true } } },
        ],
    });
    document["bufferViews"][0]["byteStride"] = 8.into();
    tetrascope_core::testing::keep_sample("packed.gltf", document.to_string().as_bytes());
    let data = parse("a.gltf", document.to_string()).unwrap();
    assert_eq!(coordinates(&data), [DVec3::ZERO, 5.0 * DVec3::X, -10.0 * DVec3::Y]);
    document["extensionsRequired"][0] = "KHR_draco_mesh_compression".into();
    assert!(parse("a.gltf", document.to_string()).is_err_and(|error| error.to_string().contains("draco")));
}
