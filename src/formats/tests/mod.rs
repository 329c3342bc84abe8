mod losses;
mod surveys;
mod textures;
mod types;

use super::*;
use glam::{DVec3, UVec3};
use tetrascope_core::data::{Field, Mesh};
use tetrascope_core::error::Error;
use tetrascope_core::testing::{cube_of_tets, sphere};

const MAP_ORIGIN: DVec3 = DVec3::new(512_434.0, 5_405_590.0, 348.0);

pub fn parse(name: &str, bytes: impl AsRef<[u8]>) -> Result<Data> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join(name), bytes)?;
    read(&[folder.path().join(name)], &ReadOptions::default(), &Default::default(), &mut Vec::new())
}

pub fn saved(name: &str, data: &Data, ascii: bool) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    write(
        &folder.path().join(name),
        data,
        WriteOptions { ascii, ..WriteOptions::USUAL },
        &Default::default(),
        &mut Vec::new(),
    )
    .unwrap();
    std::fs::read(folder.path().join(name)).unwrap()
}

fn coordinates(data: &Data) -> Vec<DVec3> {
    let points = data.points().unwrap();
    points.positions().host().unwrap().iter().map(|offset| points.origin() + offset.as_dvec3()).collect()
}

fn assert_near(found: &[DVec3], expected: &[DVec3], what: &str) {
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.distance(*b) < 1e-5),
        "{what}: {found:?}"
    );
}

fn rich_mesh() -> Data {
    let (colors, heights): (Vec<u32>, Vec<f32>) =
        (0..50u8).map(|n| (0xFF00_0000 | (u32::from(n) * 0x01_0305), f32::from(n))).unzip();
    let points = sphere(50);
    let points = points.moved_to(MAP_ORIGIN, points.positions().clone()).unwrap().with_colors(colors).unwrap();
    let vertices = points.with_field(Field::new("a\nheight", heights)).unwrap();
    Data::Mesh(Mesh::new(vertices, (0..48).map(|n| UVec3::new(n, n + 1, n + 2)).collect::<Vec<_>>()).unwrap())
}

#[test]
fn ply_keeps_everything_in_map_coordinates() {
    for ascii in [false, true] {
        let original = rich_mesh();
        let back = parse("a.PLY", saved("a.ply", &rich_mesh(), ascii)).unwrap();
        assert_near(&coordinates(&back), &coordinates(&original), "ply");
        let (Data::Mesh(a), Data::Mesh(b)) = (&original, &back) else { panic!("not a mesh") };
        assert_eq!(a.triangles().host(), b.triangles().host());
        assert_eq!(a.vertices().colors().unwrap().host(), b.vertices().colors().unwrap().host());
        assert_eq!(a.vertices().normals().unwrap().host(), b.vertices().normals().unwrap().host());
        assert_eq!(back.field("a_height").unwrap().floats().unwrap().host().unwrap()[49], 49.0);
    }
}

#[test]
fn ply_may_be_big_endian_with_strips_and_any_line_ends() {
    let header = "ply\nformat binary_big_endian 1.0\nelement tristrips 1\nproperty list uchar char vertex_indices\n\
                  element vertex 4\nproperty short z\nproperty short y\nproperty short x\nend_header\n";
    let body = [
        &[10, 0, 1, 2, 3, 255, 3, 3, 1, 1, 0][..],
        &[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 1],
    ]
    .concat();
    for end in ["\n", "\r\n", "\r"] {
        let Ok(Data::Mesh(mesh)) = parse("a.ply", [header.replace('\n', end).as_bytes(), &body].concat()) else {
            panic!("{end:?}")
        };
        assert_eq!(mesh.triangles().host().unwrap(), [UVec3::new(0, 1, 2), UVec3::new(2, 1, 3)]);
        assert_eq!(mesh.vertices().positions().host().unwrap()[1], glam::Vec3::X);
    }
}

#[test]
fn text_tables_read_the_same_however_they_were_saved() {
    let utf16: Vec<u8> = "\u{feff}1.5\t2\t3\r\n4\t-5.25\t6\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "1.5 2 3\n4 -5.25 6",
        "\u{feff}x;y;z\r\n1,5;2;3\r\n;;\r\n4;-5,25;6\r\n",
        "Wall 3, survey of 3 May 2020\n\n  1.5   2 3 \r4 -5.25 6\r",
        "label,Z (m),Y (m),X (m)\na,3,2,1.5\n\"b\",6,-5.25,4\n",
        "//X Y Z\n1,5 2 3\n# gap\n4 -5,25 6\n",
        "name,x,y,z\n\"Wall, north\",\"1,5\",2,3\nb,4,\"-5,25\",6\n",
        "1\n15e-1 2 3\n1\n4 -5.25 +6\n",
    ];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        let expected = [DVec3::new(1.5, 2.0, 3.0), DVec3::new(4.0, -5.25, 6.0)];
        assert_near(&coordinates(&parse("a.txt", bytes).unwrap()), &expected, &String::from_utf8_lossy(bytes));
    }
    for row in ["1,oops,3", "1.2.3,2,3", "#DIV/0!,2,3"] {
        assert!(parse("a.csv", format!("x,y,z\n1,2,3\n{row}\n")).err().unwrap().to_string().contains("line 3"));
    }
    assert!(parse("a.csv", "x,y,z\n1,oops,3\n1,2,3\n").err().unwrap().to_string().contains("line 2"));
}

#[test]
fn unnamed_columns_are_told_apart_by_their_values() {
    for (row, normals, colors) in
        [("1 2 3 0 0.6 0.8", true, false), ("1 2 3 117 73 49", false, true), ("1 2 3 -7 9 9 9 0 1 0", true, true)]
    {
        let data = parse("a.xyz", row).unwrap();
        assert_eq!(
            (data.points().unwrap().normals().is_some(), data.points().unwrap().colors().is_some()),
            (normals, colors),
            "{row}"
        );
    }
}

fn splat_ply() -> String {
    let names = "rot_0 rot_1 rot_2 rot_3 x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2";
    let properties: String = names.split(' ').map(|name| format!("property float {name}\n")).collect();
    let rows = "2 0 0 0 1 2 3 0 0 0 0 -1 -2 -inf\n1 0 0 0 nan 0 0 0 0 0 0 0 0 0\n";
    format!("ply\nformat ascii 1.0\ncomment SplatRenderMode: mip\nelement vertex 2\n{properties}end_header\n{rows}")
}

#[test]
fn splats_are_known_by_their_header_and_rows_with_nan_are_dropped() {
    let Ok(Data::Splats(splats)) = parse("a.ply", splat_ply()) else { panic!("not splats") };
    let only = splats.gaussians.host().unwrap()[0];
    assert!(splats.antialiased && splats.leaves == 1 && only.opacity == 0.5);
    assert_eq!((only.rotation, only.log_scale), ([32767, 0, 0, 0], [-1024, -2048, i16::MIN]));
}

#[test]
fn compressed_splats_unpack_within_their_chunks_ranges() {
    let ranges: String = ["x", "y", "z", "scale_x", "scale_y", "scale_z"]
        .map(|name| format!("property float min_{name}\nproperty float max_{name}\n"))
        .concat();
    let words: String =
        ["position", "rotation", "scale", "color"].map(|name| format!("property uint packed_{name}\n")).concat();
    let row = format!("{} {} 0 {}", 0xFFE0_07FFu32, 2u32 << 30 | 512 << 20 | 512 << 10 | 512, 0x8080_8033u32);
    let text = format!(
        "ply\nformat ascii 1.0\nelement chunk 1\n{ranges}element vertex 1\n{words}end_header\n0 1 2 3 4 5 -1 0 -2 0 -3 0\n{row}\n"
    );
    let Ok(Data::Splats(splats)) = parse("a.ply", text) else { panic!("not splats") };
    let only = splats.gaussians.host().unwrap()[0];
    assert_eq!(
        (splats.origin + only.position.as_dvec3(), only.opacity, only.log_scale),
        (DVec3::new(1.0, 2.0, 5.0), 0.2, [-1024, -2048, -3072])
    );
    assert!(only.rotation[2] > 32_700);
}

/// A steady drift through a cube. `array` writes an element from its attributes and values.
fn vtu(attributes: &str, drift: f64, array: impl Fn(&str, &[f64]) -> String) -> String {
    let (points, tets) = cube_of_tets(2, |_| true);
    let vectors = |name: &str, values: &[DVec3]| {
        array(&format!("Name='{name}' NumberOfComponents='3'"), bytemuck::cast_slice(values))
    };
    let cells =
        array("Name='connectivity'", &tets.as_flattened().iter().map(|&corner| corner.into()).collect::<Vec<_>>())
            + &array("Name='offsets'", &(1..=48).map(|n| f64::from(4 * n)).collect::<Vec<_>>())
            + &array("Name='types'", &[10.0; 48]);
    let on_points = vectors("Displacement", &points) + &vectors("U", &[DVec3::X * drift; 27]);
    format!(
        "<VTKFile type='UnstructuredGrid' {attributes}><UnstructuredGrid><Piece NumberOfPoints='27' NumberOfCells='48'>\
         <PointData>{on_points}</PointData><Points>{}</Points><Cells>{cells}</Cells></Piece></UnstructuredGrid></VTKFile>",
        vectors("Points", &points)
    )
}

fn as_text(attributes: &str, values: &[f64]) -> String {
    format!(
        "<DataArray type='Float64' {attributes} format='ascii'>{}</DataArray>",
        values.iter().map(|value| format!("{value} ")).collect::<String>()
    )
}

fn as_zlib(attributes: &str, values: &[f64]) -> String {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytemuck::cast_slice(values)).unwrap();
    let packed = encoder.finish().unwrap();
    let header = [1, 8 * values.len() as u32, 0, packed.len() as u32];
    let text = [bytemuck::cast_slice(&header), &packed[..]]
        .map(|bytes| base64_simd::STANDARD.encode_to_string(bytes))
        .concat();
    format!("<DataArray type='Float64' {attributes} format='binary'>\n{text}\n</DataArray>")
}

#[test]
fn frames_take_their_times_from_a_collection_or_from_their_names() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("run2_10.vtu"), vtu("", 2.0, as_text)).unwrap();
    std::fs::write(folder.path().join("run2_9.5.vtu"), vtu("compressor='vtkZLibDataCompressor'", 1.0, as_zlib))
        .unwrap();
    let frames = || {
        let Data::Flow(flow) =
            read(&[folder.path().into()], &ReadOptions::default(), &Default::default(), &mut Vec::new()).unwrap()
        else {
            panic!("not a flow")
        };
        assert!((flow.volume().unwrap() - 8.0).abs() < 1e-12);
        flow.frames.times().iter().copied().zip(flow.frames.top_speed_by_frame()).collect::<Vec<_>>()
    };
    assert_eq!(frames(), [(9.5, 1.0), (10.0, 2.0)]);
    let members = "<DataSet timestep='0.25' file='run2_10.vtu'/><DataSet timestep='0.5' file='run2_9.5.vtu'/>";
    std::fs::write(folder.path().join("all.pvd"), format!("<VTKFile><Collection>{members}</Collection></VTKFile>"))
        .unwrap();
    assert_eq!(frames(), [(0.25, 2.0), (0.5, 1.0)]);
}

fn corner_points(data: &Data) -> Vec<DVec3> {
    let points = coordinates(data);
    data.triangles()
        .unwrap()
        .host()
        .unwrap()
        .iter()
        .flat_map(|triangle| triangle.to_array().map(|corner| points[corner as usize]))
        .collect()
}

fn colors(data: &Data) -> Vec<u32> {
    data.points().unwrap().colors().unwrap().host().unwrap().to_vec()
}

#[test]
fn every_format_but_stl_keeps_map_coordinates_and_colors() {
    for name in ["a.obj", "a.glb", "a.xyz", "a.las", "a.laz"] {
        let back = parse(name, saved(name, &rich_mesh(), false)).unwrap();
        assert_near(&coordinates(&back), &coordinates(&rich_mesh()), name);
        assert_eq!(colors(&back), colors(&rich_mesh()), "{name}");
        let holds_triangles = ["a.obj", "a.glb"].contains(&name);
        let triangles = |data: &Data| data.triangles().map(|triangles| triangles.host().unwrap().to_vec());
        assert_eq!(triangles(&back), triangles(&rich_mesh()).filter(|_| holds_triangles), "{name}");
    }
}

#[test]
fn stl_is_welded_and_warns_of_lost_digits() {
    let Data::Mesh(far) = rich_mesh() else { panic!("not a mesh") };
    let near = Data::Mesh(
        far.with_vertices(far.vertices().moved_to(DVec3::ZERO, far.vertices().positions().clone()).unwrap()).unwrap(),
    );
    let back = parse("a.stl", saved("a.stl", &near, false)).unwrap();
    assert_near(&corner_points(&back), &corner_points(&near), "stl");
    assert_eq!(back.point_count(), 50);
    let folder = tempfile::tempdir().unwrap();
    let mut warnings = Vec::new();
    for data in [near, rich_mesh()].iter() {
        write(&folder.path().join("a.stl"), data, WriteOptions::default(), &Default::default(), &mut warnings).unwrap();
    }
    assert_eq!(warnings.iter().filter(|warning| warning.contains("vertices moved")).count(), 1);
    assert!(warnings[0].contains("colours"));
}

#[test]
fn las_keeps_its_coordinate_system_and_classes() {
    for (id, class) in [(34735, 12.0), (2112, 40.0)] {
        let crs = Some([tetrascope_core::data::CrsRecord { id, bytes: vec![1; 8] }].into());
        let points = sphere(9).with_fields(vec![Field::new("classification", vec![class; 9])]).unwrap().with_crs(crs);
        let back = parse("a.laz", saved("a.laz", &Data::Points(points.clone()), false)).unwrap();
        assert_eq!(back.points().unwrap().crs(), points.crs());
        assert_eq!(back.field("classification").unwrap().floats().unwrap().host().unwrap(), [class; 9]);
    }
}

const OFF: &str = "OFF # a square\n\n4 1 0\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n4 0 1 2 3 255 0 0\n";

#[test]
fn a_square_reads_the_same_as_obj_off_and_text_stl() {
    let obj = "v 0 0 0\r\nv 1 0 0\r\nv 1 1 0\r\nv 0 1 0\r\nf 1/1 2//3 -2 -1 # quad";
    let facet = |corners: &str| {
        format!(
            "facet normal 0 0 1\nouter loop\n{}endloop\nendfacet\n",
            corners.split(',').map(|c| format!("VERTEX {c}\n")).collect::<String>()
        )
    };
    let stl = format!("solid a\n{}{}endsolid", facet("0 0 0,1 0 0,1 1 0"), facet("0 0 0,1 1 0,0 1 0"));
    let expected = [DVec3::ZERO, DVec3::X, DVec3::X + DVec3::Y, DVec3::ZERO, DVec3::X + DVec3::Y, DVec3::Y];
    for (name, text) in [("a.obj", obj), ("a.off", OFF), ("a.stl", &stl)] {
        assert_near(&corner_points(&parse(name, text).unwrap()), &expected, name);
    }
}

/// Twenty orange points, the last of which is empty.
fn pcd(encoding: &str) -> Vec<u8> {
    let rows: Vec<[f32; 4]> =
        (0..20u8).map(|n| [if n == 19 { f32::NAN } else { n.into() }, 2.0, 3.0, f32::from_bits(0xFF_8000)]).collect();
    let by_field: Vec<f32> = (0..4).flat_map(|field| rows.iter().map(move |row| row[field])).collect();
    let packed = lzf::compress(bytemuck::cast_slice(&by_field)).unwrap();
    let body = match encoding {
        "ascii" => rows.iter().flat_map(|[x, y, z, color]| format!("{x} {y} {z} {color:e}\n").into_bytes()).collect(),
        "binary" => bytemuck::cast_slice(&rows).to_vec(),
        _ => [bytemuck::cast_slice(&[packed.len() as u32, 320]), &packed[..]].concat(),
    };
    [
        format!("# PCD\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nWIDTH 4\nHEIGHT 5\nDATA {encoding}\n")
            .into_bytes(),
        body,
    ]
    .concat()
}

#[test]
fn pcd_reads_the_same_in_each_encoding() {
    for encoding in ["ascii", "binary", "binary_compressed"] {
        let data = parse("a.pcd", pcd(encoding)).unwrap();
        assert_near(
            &coordinates(&data),
            &(0..19).map(|n| DVec3::new(n.into(), 2.0, 3.0)).collect::<Vec<_>>(),
            encoding,
        );
        assert_eq!(colors(&data), [0xFF00_80FF; 19]);
    }
}

#[test]
fn e57_scans_are_placed_by_their_poses() {
    use ::e57::{E57Writer, Record, RecordValue::Double, Transform, Translation};
    let mut file = std::io::Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut file, "file").unwrap();
    let mut scan = writer
        .add_pointcloud("scan", vec![Record::CARTESIAN_X_F64, Record::CARTESIAN_Y_F64, Record::CARTESIAN_Z_F64])
        .unwrap();
    scan.set_transform(Some(Transform { translation: Translation { x: 5e6, y: 0.0, z: 0.0 }, ..Default::default() }));
    scan.add_point(vec![Double(0.25), Double(2.0), Double(3.0)]).unwrap();
    scan.finalize().unwrap();
    writer.finalize().unwrap();
    drop(writer);
    assert_near(&coordinates(&parse("a.e57", file.into_inner()).unwrap()), &[DVec3::new(5e6 + 0.25, 2.0, 3.0)], "e57");
}

#[test]
fn tiles_merge_and_may_be_gzipped() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.ply.gz", "b.xyz"].map(|name| folder.path().join(name));
    let mut packed = flate2::write::GzEncoder::new(std::fs::File::create(&paths[0]).unwrap(), Default::default());
    packed.write_all(&saved("a.ply", &rich_mesh(), false)).and_then(|()| packed.try_finish()).unwrap();
    std::fs::write(&paths[1], "512435 5405591 349").unwrap();
    let all = read(&paths, &ReadOptions::default(), &Default::default(), &mut Vec::new()).unwrap();
    assert_near(&coordinates(&all), &[coordinates(&rich_mesh()), vec![MAP_ORIGIN + 1.0]].concat(), "tiles");
    assert!(all.field("a_height").unwrap().floats().unwrap().host().unwrap()[50].is_nan());
}

#[test]
fn cut_and_mutated_files_never_panic() {
    let samples = [
        ("a.ply", saved("a.ply", &rich_mesh(), false)),
        ("a.ply", saved("a.ply", &rich_mesh(), true)),
        ("a.ply", splat_ply().into()),
        ("a.obj", saved("a.obj", &rich_mesh(), false)),
        ("a.stl", saved("a.stl", &rich_mesh(), false)),
        ("a.glb", saved("a.glb", &rich_mesh(), false)),
        ("a.las", saved("a.las", &rich_mesh(), false)),
        ("a.off", OFF.into()),
        ("a.pcd", pcd("binary_compressed")),
        ("a.csv", "id,x,y,z\n1,2,3,4\n5,6,7,8\n".into()),
        ("a.vtu", vtu("compressor='vtkZLibDataCompressor'", 1.0, as_zlib).into()),
        ("a.vtu", vtu("", 1.0, as_text).into()),
        ("a.pcd", pcd("ascii")),
        ("a.bnpts", bytemuck::bytes_of(&[1f32; 12]).into()),
        ("a.vtk", vtk::tests::legacy(true)),
        ("a.vtk", vtk::tests::legacy(false)),
        ("a.laz", saved("a.laz", &rich_mesh(), false)),
        ("a.laz", layered_laz()),
    ];
    let random = &mut fastrand::Rng::with_seed(6);
    for (number, (name, bytes)) in samples.into_iter().chain(splats::tests::samples()).enumerate() {
        tetrascope_core::testing::keep_sample(&format!("{number}{name}"), &bytes);
        assert!(parse(name, &bytes).is_ok() && parse(name, "").is_err());
        for _ in 0..150 {
            let mut spoilt = bytes[..if random.bool() { bytes.len() } else { random.usize(1..bytes.len()) }].to_vec();
            let index = random.usize(..spoilt.len());
            spoilt[index] = if random.bool() { random.u8(..) } else { b'9' };
            if let Err(error) = parse(name, spoilt) {
                assert!(matches!(&error, Error::Failed(text) if text.contains(name)), "{name}: {error:?}");
            }
        }
    }
}

#[test]
fn a_failed_write_leaves_the_older_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ply");
    std::fs::write(&path, "older").unwrap();
    assert!(files::write_atomic(&path, |out| Ok(out.write_all(b"half")?).and(Err(failure!("stop")))).is_err());
    assert_eq!(
        (std::fs::read_to_string(&path).unwrap().as_str(), std::fs::read_dir(folder.path()).unwrap().count()),
        ("older", 1)
    );
}

#[test]
fn a_flow_comes_back_from_one_vtu_with_its_times() {
    let flow =
        tetrascope_core::testing::flow_on(cube_of_tets(2, |_| true), &[0.0, 0.25, 1.5], |point, time| point * time);
    let Ok(Data::Flow(back)) = parse("a.vtu", saved("a.vtu", &Data::Flow(flow.clone()), false)) else {
        panic!("not a flow")
    };
    assert_eq!((back.tets.len(), back.frames.times().to_vec()), (48, vec![0.0, 0.25, 1.5]));
    assert_eq!(back.frames.held()[2].velocities.host(), flow.frames.held()[2].velocities.host());
}

#[test]
fn gltf_with_loose_ends_or_endless_copies_is_refused() {
    let file = |accessor: u32, copies: usize| {
        serde_json::json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": Vec::from_iter(0..copies) }],
            "nodes": vec![serde_json::json!({ "mesh": 0 }); copies],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": accessor }, "mode": 0 }] }],
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3000, "type": "VEC3", "min": [0, 0, 0], "max": [0, 0, 0] }],
            "bufferViews": [{ "buffer": 0, "byteLength": 36_000 }],
            "buffers": [{ "byteLength": 36_000, "uri": format!("data:;base64,{}", "A".repeat(48_000)) }],
        })
        .to_string()
    };
    let refusal = |name, bytes: &[u8]| parse(name, bytes).err().unwrap().to_string();
    tetrascope_core::testing::keep_sample("a.gltf", file(0, 2).as_bytes());
    assert_eq!(parse("a.gltf", file(0, 2)).unwrap().point_count(), 6000);
    assert!(refusal("a.gltf", file(1, 1).as_bytes()).contains("not there"));
    assert!(refusal("a.gltf", file(0, 3000).as_bytes()).contains("repeated too often"));
    assert!(refusal("a.glb", b"glTF\x02\0\0\0\x03\0\0\0").contains("header"));
}

/// A class above 31 needs LAS 1.4.
fn layered_laz() -> Vec<u8> {
    let points = sphere(50).with_fields(vec![Field::new("classification", vec![40.0; 50])]).unwrap();
    saved("a.laz", &Data::Points(points), false)
}

#[test]
fn no_length_in_a_laz_file_is_believed() {
    for bytes in [saved("a.laz", &rich_mesh(), false), layered_laz()] {
        for index in 0..bytes.len() - 4 {
            let mut spoilt = bytes.clone();
            spoilt[index..][..4].copy_from_slice(&0x7FFF_FFF0u32.to_le_bytes());
            assert!(parse("a.laz", spoilt).ok().is_none_or(|data| data.point_count() < 100), "at {index}");
        }
    }
}
