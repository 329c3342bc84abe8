//! What a file holds is read, or the reader says why not; and what is saved destroys nothing else.

use super::*;
use std::fs;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{CrsRecord, Splats, concat};
use tetrascope_core::testing::{random_splats, round_splat, splats_of};

fn read_with_warnings(path: &Path) -> Result<(Data, String)> {
    let mut warnings = Warnings::new();
    let data = read(
        &[path.into()],
        &ReadOptions::default(),
        &Opener::default().with_most_nodes_in_memory(5000),
        &mut warnings,
    )?;
    Ok((data, warnings.join(" ")))
}

fn parse_with_warnings(name: &str, bytes: impl AsRef<[u8]>) -> (Data, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    read_with_warnings(&folder.path().join(name)).unwrap()
}

fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    parse(name, bytes).err().unwrap_or_else(|| panic!("{name} was accepted")).to_string()
}

fn save(path: &Path, data: &Data) -> Result<String> {
    let mut warnings = Warnings::new();
    write(path, data, WriteOptions::default(), &Default::default(), &mut warnings)?;
    Ok(warnings.join(" "))
}

fn text_ply(count: usize, more_header: &str, body: &str) -> String {
    let properties = "property float x\nproperty float y\nproperty float z\n";
    format!("ply\nformat ascii 1.0\nelement vertex {count}\n{properties}{more_header}end_header \n{body}")
}

fn area(data: &Data) -> f64 {
    corner_points(data).chunks(3).map(|t| (t[1] - t[0]).cross(t[2] - t[0]).length() / 2.0).sum()
}

#[test]
fn files_that_hold_more_than_they_declare_are_read_whole_or_refused() {
    assert!(refusal("a.ply", text_ply(1, "", "1 2 3\n4 5 6\n")).contains("more than"));
    assert!(refusal("a.ply", text_ply(2, "", "1 2 3 9\n4 5 6 9\n")).contains("more than"));
    assert!(refusal("a.off", format!("{OFF}3 0 1 2\n")).contains("more"));
    assert!(refusal("a.pcd", [pcd("ascii"), b"1 2 3 4\n".into()].concat()).contains("more than"));
    assert!(refusal("a.pts", "3\n1 2 3\n4 5 6\n").contains("2 of 3"));

    let mut las = saved("a.las", &rich_mesh(), false);
    las[107] = 20;
    assert!(refusal("a.las", las).contains("more than the 20"));
    let mut stl = saved("a.stl", &rich_mesh(), false);
    stl[80] = 0;
    let (mesh, warnings) = parse_with_warnings("a.stl", stl);
    assert!(mesh.triangles().unwrap().len() == 48 && warnings.contains("holds 48"));
}

#[test]
fn a_concave_face_keeps_its_area_in_every_format() {
    let corners = ["0 0 0", "3 0 0", "3 3 0", "2 3 0", "2 1 0", "1 1 0", "1 3 0", "0 3 0"];
    let points = corners.join("\n");
    let face = "8 0 1 2 3 4 5 6 7";
    let files = [
        ("a.obj", format!("# C:\\models\\\nv {}\nf 1 2 3 4 \\\n5 6 7 8\n", corners.join("\nv "))),
        ("a.off", format!("OFF\n8 1 0\n{points}\n{face}\n")),
        (
            "a.ply",
            text_ply(8, "element face 1\nproperty list uchar int vertex_indices\n", &format!("{points}\n{face}\n")),
        ),
        (
            "a.vtk",
            format!(
                "# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\nPOINTS 8 float\n{points}\nPOLYGONS 1 9\n{face}\n"
            ),
        ),
    ];
    for (name, text) in files {
        assert!((area(&parse(name, text).unwrap()) - 7.0).abs() < 1e-9, "{name}");
    }
}

#[test]
fn a_raster_of_heights_gives_the_middles_of_its_cells() {
    let text = "NCOLS 2\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\nNODATA_value -1\n5 6\n-1 8\n";
    let expected = [DVec3::new(105.0, 215.0, 5.0), DVec3::new(115.0, 215.0, 6.0), DVec3::new(115.0, 205.0, 8.0)];
    assert_near(&coordinates(&parse("a.asc", text).unwrap()), &expected, "raster");
    assert!(refusal("a.asc", format!("{text}9 9\n")).contains("holds 6"));
}

#[test]
fn text_that_is_not_utf_8_keeps_its_numbers_and_is_named_as_the_cause() {
    let (data, warnings) = parse_with_warnings("a.csv", b"x;y;z;Temp\xe9rature\n1;2;3;4\n");
    assert!(data.fields()[0].floats().unwrap().host().unwrap() == [4.0] && warnings.contains("UTF-8"));
    let list = b"<VTKFile><Collection><DataSet timestep='0' file='F\xe4lle.vtu'/></Collection></VTKFile>";
    assert!(refusal("a.pvd", list).contains("UTF-8"));
}

#[test]
fn what_has_no_place_is_named() {
    let faces = "element face 1\nproperty list uchar int vertex_indices\nproperty list uchar uchar part\n";
    let (_, warnings) = parse_with_warnings("a.ply", text_ply(3, faces, "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 1 7\n"));
    assert!(warnings.contains("face part"), "{warnings}");

    let in_system = |id| Data::Points(sphere(3).with_crs(Some([CrsRecord { id, bytes: vec![1] }].into())));
    for (second, differs) in [(1, false), (2, true)] {
        let mut warnings = Warnings::new();
        concat(&[&in_system(1), &in_system(second)], &mut warnings).unwrap();
        assert_eq!(warnings.join(" ").contains("coordinate system"), differs);
    }

    let folder = tempfile::tempdir().unwrap();
    let tiny = splats_of(&[round_splat(DVec3::ZERO, 5e-6, 0.5, glam::Vec3::X)], 0);
    assert!(save(&folder.path().join("a.spz"), &Data::Splats(tiny)).unwrap().contains("1 splats were clamped"));
}

#[test]
fn vtk_colors_stay_colors_and_blanked_points_take_their_cells_along() {
    let start = "# vtk DataFile Version 3.0\n\nASCII\nDATASET";
    let cloud = format!("{start} POLYDATA\nPOINTS 1 float\n0 0 0\nPOINT_DATA 1\n");
    for array in ["COLOR_SCALARS paint 4\n1 0.2 0 1\n", "SCALARS RGB unsigned_char 3\n255 51 0\n"] {
        assert_eq!(colors(&parse("a.vtk", format!("{cloud}{array}")).unwrap()), [0xFF00_33FF]);
    }
    let stressed = parse("a.vtk", format!("{cloud}TENSORS stress float\n1 0 0 0 1 0 0 0 1\n")).unwrap();
    assert_eq!(stressed.fields()[0].components(), 9);

    let velocities = "1 0 0\n".repeat(12);
    let blanking = "SCALARS vtkGhostType unsigned_char\n2 0 0 0 0 0 0 0 0 0 0 0\n";
    let grid =
        format!("{start} STRUCTURED_POINTS\nDIMENSIONS 3 2 2\nPOINT_DATA 12\nVECTORS u float\n{velocities}{blanking}");
    let Ok(Data::Flow(flow)) = parse("a.vtk", grid) else { panic!("not a flow") };
    assert!((flow.volume().unwrap() - 1.0).abs() < 1e-12);
}

#[test]
fn e57_keeps_its_intensities_and_counts_its_invalid_points() {
    use ::e57::RecordValue::{Double, Integer};
    use ::e57::{E57Writer, Record};
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut file, "file").unwrap();
    let position = [Record::CARTESIAN_X_F64, Record::CARTESIAN_Y_F64, Record::CARTESIAN_Z_F64];
    let records = [&position[..], &[Record::CARTESIAN_INVALID_STATE, Record::INTENSITY_U16]].concat();
    let mut scan = writer.add_pointcloud("scan", records).unwrap();
    for (invalid, intensity) in [(0, 100), (2, 0), (2, 0), (0, 500)] {
        scan.add_point(vec![Double(1.0), Double(2.0), Double(3.0), Integer(invalid), Integer(intensity)]).unwrap();
    }
    scan.finalize().unwrap();
    writer.finalize().unwrap();
    drop(writer);
    let (data, warnings) = parse_with_warnings("a.e57", file.into_inner());
    assert_eq!(data.field("intensity").unwrap().floats().unwrap().host().unwrap(), [100.0, 500.0]);
    assert!(warnings.contains("Dropped 2 points"));
}

#[test]
fn gltf_may_be_sparse_and_need_material_extensions_and_its_colors_are_linear() {
    // An index, a position, and two colours. sRGB's grey 15 is 0.004777 in linear light.
    let words: [f32; 10] = [f32::from_bits(1), 4.0, 5.0, 6.0, 0.004_777, 0.004_777, 0.004_777, 1.0, 1.0, 1.0];
    let sparse = serde_json::json!({
        "count": 1, "indices": { "bufferView": 0, "componentType": 5125 }, "values": { "bufferView": 0, "byteOffset": 4 },
    });
    let uri = format!("data:;base64,{}", base64_simd::STANDARD.encode_to_string(bytemuck::bytes_of(&words)));
    let mut file = serde_json::json!({
        "asset": { "version": "2.0" },
        "extensionsRequired": ["KHR_texture_transform", "KHR_materials_unlit"],
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "COLOR_0": 1 }, "mode": 0 }] }],
        "accessors": [
            { "componentType": 5126, "count": 2, "type": "VEC3", "min": [0, 0, 0], "max": [4, 5, 6], "sparse": sparse },
            { "bufferView": 0, "byteOffset": 16, "componentType": 5126, "count": 2, "type": "VEC3" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 40 }],
        "buffers": [{ "byteLength": 40, "uri": uri }],
    });
    tetrascope_core::testing::keep_sample("sparse.gltf", file.to_string().as_bytes());
    let data = parse("a.gltf", file.to_string()).unwrap();
    assert_near(&coordinates(&data), &[DVec3::ZERO, DVec3::new(4.0, 5.0, 6.0)], "sparse");
    assert_eq!(colors(&data), [0xFF0F_0F0F, u32::MAX]);
    file["extensionsRequired"][0] = "KHR_draco_mesh_compression".into();
    assert!(refusal("a.gltf", file.to_string()).contains("KHR_draco"));
}

#[test]
fn every_colmap_model_is_read_and_photos_come_in_the_order_of_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("images.txt"), "1 1 0 0 0 0 0 0 1 a10.jpg\n\n2 1 0 0 0 0 0 0 1 a9.jpg\n\n").unwrap();
    let lenses = [
        ("PINHOLE 64 48 32 32 32 24", ""),
        ("DIVISION 64 48 32 32 32 24 0.1", "distortion"),
        ("SIMPLE_FISHEYE 64 48 32 32 24", "fisheye"),
        ("EQUIRECTANGULAR 64 48 64 48", "panorama"),
    ];
    for (lens, loss) in lenses {
        fs::write(folder.path().join("cameras.txt"), format!("1 {lens}\n")).unwrap();
        let mut warnings = Warnings::new();
        let found = cameras::read(folder.path(), &Opener::default(), &mut warnings).unwrap();
        assert_eq!((found[0].name.as_str(), found[0].camera.focal.x), ("a9.jpg", 32.0));
        assert!(warnings.is_empty() == loss.is_empty() && warnings.concat().contains(loss), "{lens}");
    }
}

#[test]
fn a_list_or_a_job_that_is_unclear_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["u.0.vtu", "u.1.vtu"] {
        fs::write(folder.path().join(name), vtu("", 1.0, as_text)).unwrap();
    }
    let job = "numOfFrames=2\ntimeInterval=1\ndataFilePrefix=u\ndataFileSuffix=vtu\ndataFileIndices=[0 1]\ntimeSetp=1";
    let list = r#"{"files": [{"name": "u.0.vtu", "time": 5}, {"name": "u.1.vtu"}]}"#;
    for (name, text, cause) in [("a.conf", job, "is it `timeStep`"), ("a.series", list, "u.1.vtu")] {
        fs::write(folder.path().join(name), text).unwrap();
        assert!(read_with_warnings(&folder.path().join(name)).err().unwrap().to_string().contains(cause));
    }
}

fn hierarchy(count: usize, origin: DVec3) -> Data {
    let tree = tetrascope_algorithms::splats::build_hierarchy(
        &Device::cpu(),
        &splats_of(&random_splats(count), 1),
        usize::MAX,
    );
    Data::Splats(Splats { origin, ..tree.unwrap() })
}

#[test]
fn a_hierarchy_takes_only_its_own_description_and_says_when_it_has_none() {
    let folder = tempfile::tempdir().unwrap();
    let [local, site] = ["local.hier", "site.hier"].map(|name| folder.path().join(name));
    save(&local, &hierarchy(20, DVec3::ZERO)).unwrap();
    save(&site, &hierarchy(20, MAP_ORIGIN)).unwrap();
    assert_eq!(read_with_warnings(&site).unwrap().1, "");
    fs::copy(&local, &site).unwrap();
    let (data, warnings) = read_with_warnings(&site).unwrap();
    assert!(data.bounds().unwrap().center().length() < 1.0 && warnings.contains("describes another"));
    fs::remove_file(local.with_added_extension("json")).unwrap();
    assert!(read_with_warnings(&local).unwrap().1.contains("local.hier.json is not there"));
}

#[test]
fn hierarchies_of_every_version_open_with_their_descriptions() {
    let [old, new] = ["1", "2"].map(|version| {
        read_with_warnings(&tetrascope_core::testing::repository().join(format!("tests/fixtures/{version}/tree.hier")))
            .unwrap()
    });
    assert_eq!((old.1.as_str(), new.1.as_str()), ("", ""));
    assert_eq!(old.0.bounds(), new.0.bounds());
    assert_eq!([old.0, new.0].map(|data| data.splats().unwrap().up), [glam::DVec3::NEG_Y, glam::DVec3::Z]);
}

#[test]
fn a_file_that_is_rewritten_while_it_is_open_gives_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.hier");
    save(&path, &hierarchy(9000, DVec3::ZERO)).unwrap();
    let (data, _) = read_with_warnings(&path).unwrap();
    fs::write(&path, "shorter").unwrap();
    assert!(data.bounds().unwrap_err().to_string().contains("changed while"));
}

#[test]
fn reading_and_writing_stop_when_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.laz");
    save(&path, &rich_mesh()).unwrap();
    let before = fs::read(&path).unwrap();
    let opener = Opener::default();
    opener.progress.cancel();
    let read = read(std::slice::from_ref(&path), &ReadOptions::default(), &opener, &mut Vec::new());
    assert_eq!(read.err(), Some(Error::Cancelled));
    let written = write(&path, &Data::Points(sphere(9)), WriteOptions::default(), &opener.progress, &mut Vec::new());
    assert_eq!((written, fs::read(&path).unwrap()), (Err(Error::Cancelled), before));
}

#[cfg(unix)]
#[test]
fn saving_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [link, real] = ["link.ply", "real.ply"].map(|name| folder.path().join(name));
    symlink("real.ply", &link).unwrap();
    save(&link, &rich_mesh()).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    save(&link, &Data::Points(sphere(9))).unwrap();
    assert!(link.is_symlink() && read_with_warnings(&real).unwrap().0.point_count() == 9);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(save(&link, &rich_mesh()).unwrap_err().to_string().contains("read-only"));
}
