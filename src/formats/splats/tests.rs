use crate::tests::{parse, saved};
use crate::{ReadOptions, WriteOptions, cameras, read, write};
use bytemuck::{bytes_of, cast_slice};
use glam::{DVec3, Vec3, Vec4};
use half::f16;
use std::io::Write;
use tetrascope_algorithms::splats::testing::{largest_difference, tile_image};
use tetrascope_algorithms::splats::{Rule, build_hierarchy, cut};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Splat, Splats};
use tetrascope_core::testing::{camera_at, random_splats, splats_of};

fn splats(data: Data) -> Splats {
    let Data::Splats(splats) = data else { panic!("these are not splats") };
    splats
}

fn first(name: &str, bytes: &[u8]) -> Splat {
    splats(parse(name, bytes).unwrap()).unpacker().unwrap()(0)
}

fn scene(count: usize, degree: u32) -> Splats {
    Splats { antialiased: true, ..splats_of(&random_splats(count), degree) }
}

fn tree(count: usize) -> Splats {
    build_hierarchy(&Device::cpu(), &scene(count, 1), usize::MAX).unwrap()
}

/// One splat at (1, 2, 3) of size 0.5 and degree 1, whose red coefficients are 0.25, 0.5 and 0.75.
fn ksplat(level: u16) -> Vec<u8> {
    let mut bytes = vec![0; 5120];
    let words = [
        (0, 0x100),
        (4, 1),
        (20, level.into()),
        (4096, 1),
        (4100, 1),
        (4104, 256),
        (4108, 1),
        (4112, 4f32.to_bits()),
        (4120, 2),
        (4132, 1),
        (4136, 1u32),
    ];
    for (at, word) in words {
        bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }
    let reals = |values: &[f32]| {
        if level == 0 {
            cast_slice(values).to_vec()
        } else {
            values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect()
        }
    };
    let position = if level == 0 { reals(&[1.0, 2.0, 3.0]) } else { cast_slice(&[2u16, 3, 4]).to_vec() };
    let higher = [0.25, 0.5, 0.75, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let higher =
        if level == 2 { higher.map(|value: f32| super::byte((value + 1.5) / 3.0)).to_vec() } else { reals(&higher) };
    [
        &bytes,
        bytes_of(&1u32),
        bytes_of(&Vec3::ONE),
        &position,
        &reals(&[0.5, 0.5, 0.5, 0.0, 1.0, 0.0, 0.0]),
        &[255, 0, 0, 51],
        &higher,
    ]
    .concat()
}

/// The same splat, with its half turn about x.
fn sog(version: u32) -> Vec<u8> {
    let values = |value: f32| {
        if version == 1 {
            serde_json::json!({ "mins": [value, value, value, -1.386], "maxs": [value, value, value, -1.386] })
        } else {
            serde_json::json!({ "codebook": [value] })
        }
    };
    let logs = [2f64, 3.0, 4.0].map(f64::ln);
    let mut meta = serde_json::json!({ "means": { "mins": [0, 0, 0], "maxs": logs, "shape": [1, 3] }, "scales": values(0.5f32.ln()), "quats": {}, "sh0": values(1.0) });
    meta["shN"] = if version == 1 {
        serde_json::json!({ "mins": 0, "maxs": 63.75 })
    } else {
        serde_json::json!({ "codebook": [0, 0.25, 0.5, 0.75] })
    };
    (version > 1).then(|| (meta["version"], meta["count"]) = (version.into(), 1.into()));
    let (turn, alpha) = if version == 3 { ([255, 128, 128, 255], 91) } else { ([128, 128, 128, 253], 51) };
    let sets = (0..192u8).flat_map(|n| [if (3..6).contains(&n) { n - 2 } else { 0 }, 0, 0, 255]).collect();
    let images = [
        ("means", vec![255; 4]),
        ("means", vec![255; 4]),
        ("scales", vec![0; 4]),
        ("quats", turn.into()),
        ("sh0", vec![0, 0, 0, alpha]),
        ("shN", sets),
        ("shN", vec![1, 0, 0, 255]),
    ];
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let mut add = |name: &str, bytes: &[u8]| {
        tetrascope_core::testing::keep_sample(name, bytes);
        zip.start_file(name, stored).unwrap();
        zip.write_all(bytes).unwrap();
    };
    for (number, (attribute, pixels)) in images.into_iter().enumerate() {
        let names =
            meta[attribute]["files"].as_array().into_iter().flatten().cloned().chain([format!("{number}.webp").into()]);
        meta[attribute]["files"] = names.collect();
        let mut image = Vec::new();
        image_webp::WebPEncoder::new(&mut image)
            .encode(&pixels, pixels.len() as u32 / 4, 1, image_webp::ColorType::Rgba8)
            .unwrap();
        add(&format!("{number}.webp"), &image);
    }
    add("meta.json", meta.to_string().as_bytes());
    zip.finish().unwrap().into_inner()
}

/// The same splat again.
fn spz(version: u32) -> Vec<u8> {
    let position = if version == 1 {
        cast_slice(&[1.0, 2.0, 3.0].map(f16::from_f32)).to_vec()
    } else {
        vec![0, 1, 0, 0, 2, 0, 0, 3, 0]
    };
    let turn = if version < 3 { vec![255, 128, 128] } else { vec![0; 4] };
    let arrays =
        [position, vec![51], vec![0; 3], vec![149; 3], turn, vec![160, 128, 128, 192, 128, 128, 224, 128, 128]];
    let header = [b"NGSP", cast_slice::<u32, u8>(&[version, 1]), &[1, 8, 0, 6]].concat();
    if version < 4 {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(&[header, arrays.concat()].concat()).unwrap();
        return packed.finish().unwrap();
    }
    let streams = arrays
        .each_ref()
        .map(|array| ruzstd::encoding::compress_to_vec(&array[..], ruzstd::encoding::CompressionLevel::Fastest));
    let table: Vec<u64> =
        streams.iter().zip(&arrays).flat_map(|(packed, array)| [packed.len() as u64, array.len() as u64]).collect();
    [&header, cast_slice::<u32, u8>(&[32, 0, 0, 0]), cast_slice(&table), &streams.concat()].concat()
}

/// The half layout of a file in the plain one.
fn halved(plain: &[u8]) -> Vec<u8> {
    let words: Vec<i32> = bytemuck::pod_collect_to_vec(plain);
    let count = words[0] as usize;
    let half = |word: &i32| f16::from_f32(f32::from_bits(*word as u32)).to_le_bytes();
    let (records, boxes) = words[2 + 59 * count..].split_at(7 * count);
    let records = records.chunks(7).flat_map(|r| {
        [cast_slice::<i32, u8>(&[r[1], r[2], r[5]]), cast_slice(&[r[0], r[6], r[3], r[4]].map(|n| n as i16))].concat()
    });
    let start = [bytes_of(&-words[0]), &plain[4..4 + 12 * count]]
        .concat()
        .into_iter()
        .chain(words[1 + 3 * count..1 + 59 * count].iter().flat_map(half));
    start.chain(words[0].to_le_bytes()).chain(records).chain(boxes.iter().flat_map(half)).collect()
}

fn single_splats() -> Vec<(&'static str, Vec<u8>)> {
    let ksplats = (0..3).map(|level| ("a.ksplat", ksplat(level)));
    let sogs = (1..4).map(|version| ("a.sog", sog(version)));
    ksplats.chain(sogs).chain((1..5).map(|version| ("a.spz", spz(version)))).collect()
}

/// A small file of each format.
pub fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let written = ["a.ply", "a.compressed.ply", "a.spz", "a.splat", "a.hier"]
        .map(|name| (name, saved(name, &Data::Splats(tree(5)), false)));
    [single_splats(), vec![("a.hier", halved(&written[4].1))], written.into()].concat()
}

#[test]
fn every_version_of_ksplat_sog_and_spz_gives_the_same_splat() {
    for (number, (name, bytes)) in single_splats().into_iter().enumerate() {
        let Splat { position, log_scale, rotation, opacity, harmonics } = first(name, &bytes);
        assert!(
            position.abs_diff_eq(DVec3::new(1.0, 2.0, 3.0), 1e-5)
                && log_scale.exp().abs_diff_eq(Vec3::splat(0.5), 0.01),
            "{name} {number}"
        );
        assert!(rotation.abs().abs_diff_eq(Vec4::Y, 0.01) && (opacity - 0.2).abs() < 0.005, "{name} {number}");
        assert!((1..4).all(|n| harmonics[n].abs_diff_eq(Vec3::X * n as f32 / 4.0, 0.01)), "{name} {number}");
    }
}

#[test]
fn what_is_written_looks_the_same_when_read() {
    let image = |splats: &Splats| tile_image(&Device::cpu(), splats, 0.0, &camera_at(3.2)).unwrap().0;
    for (name, degree, tolerance) in
        [("a.ply", 3, 0.002), ("a.COMPRESSED.ply", 2, 0.2), ("a.spz", 3, 0.1), ("a.splat", 0, 0.04)]
    {
        let original = Splats { antialiased: degree > 0, ..scene(300, degree) };
        let back = splats(parse(name, saved(name, &Data::Splats(original.clone()), false)).unwrap());
        assert_eq!((back.leaves, back.degree, back.antialiased), (300, degree, degree > 0));
        assert!(largest_difference(&image(&back), &image(&original)) < tolerance, "{name}");
    }
}

#[test]
fn a_cut_keeps_opacities_above_1_in_ply_and_warns_elsewhere() {
    let folder = tempfile::tempdir().unwrap();
    let dense = Splat { opacity: 2.5, ..random_splats(1)[0] };
    for (name, expected) in [("a.ply", 2.5), ("a.spz", 1.0)] {
        let path = folder.path().join(name);
        let mut warnings = Vec::new();
        write(
            &path,
            &Data::Splats(splats_of(&[dense], 0)),
            WriteOptions::default(),
            &Default::default(),
            &mut warnings,
        )
        .unwrap();
        assert!(warnings[0].contains("opacity") && first(name, &std::fs::read(path).unwrap()).opacity == expected);
    }
}

#[test]
fn a_hierarchy_comes_back_whole_and_a_large_one_stays_in_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let device = Device::cpu();
    for count in [40, 3000] {
        let path = folder.path().join("a.hier");
        let original = Splats { origin: DVec3::splat(5e6), ..tree(count) };
        write(&path, &Data::Splats(original.clone()), WriteOptions::default(), &Default::default(), &mut Vec::new())
            .unwrap();
        let opener = crate::files::Opener::default().with_most_nodes_in_memory(5000);
        let back = splats(read(&[path], &ReadOptions::default(), &opener, &mut Vec::new()).unwrap());
        assert_eq!(
            (back.file.is_some(), back.leaves, back.degree, back.origin),
            (count > 40, count, 1, original.origin)
        );
        let camera = tetrascope_core::data::Camera { position: original.origin - DVec3::Z * 6.0, ..camera_at(6.0) };
        let [ours, theirs] = [&back, &original].map(|tree| tile_image(&device, tree, 3.0, &camera).unwrap());
        assert_eq!(ours.1, theirs.1);
        let difference = largest_difference(&ours.0, &theirs.0);
        assert!(difference < 0.004, "{count} leaves differ by {difference}");
    }
}

#[test]
fn the_half_layout_reads_and_broken_links_are_refused() {
    let plain = saved("a.hier", &Data::Splats(tree(8)), false);
    let half = splats(parse("a.hier", halved(&plain)).unwrap());
    let count_at_depth_2 = |tree: &Splats| cut(&Device::cpu(), tree, Rule::Depth(2)).unwrap().splats.leaves;
    assert_eq!((half.antialiased, half.leaves, count_at_depth_2(&half)), (true, 8, count_at_depth_2(&tree(8))));
    for (field, value) in [(0, 9), (1, 1), (1, -1), (2, 15), (5, 0), (6, 3)] {
        let mut broken = plain.clone();
        broken[8 + 236 * 15 + 28 + 4 * field..][..4].copy_from_slice(&i32::to_le_bytes(value));
        assert!(parse("a.hier", broken).err().unwrap().to_string().contains("node"), "{field}");
    }
}

#[test]
fn a_colmap_model_reads_the_same_as_text_and_binary() {
    let [text, binary] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    std::fs::write(text.path().join("cameras.txt"), "\u{feff}# Cameras\r\n7 PINHOLE 64 48 50 60 30 20\r\n").unwrap();
    std::fs::write(
        text.path().join("images.txt"),
        "2 0 0 1 0 1 2 3 7 b c.jpg\n\n1 1 0 0 0 0 0 4 7 a.jpg\n1.5 2.5 -1\n",
    )
    .unwrap();
    let image = |pose: [f64; 7], name: &[u8]| {
        [&[0; 4], bytes_of(&pose), bytes_of(&7u32), name, bytes_of(&1u64), &[9; 24]].concat()
    };
    let images = [
        bytes_of(&2u64),
        &image([0.0, 0.0, 1.0, 0.0, 1.0, 2.0, 3.0], b"b c.jpg\0"),
        &image([1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0], b"a.jpg\0"),
    ]
    .concat();
    std::fs::write(
        binary.path().join("cameras.bin"),
        [bytes_of(&[1u64, 7 | 1 << 32, 64, 48]), bytes_of(&[50f64, 60.0, 30.0, 20.0])].concat(),
    )
    .unwrap();
    std::fs::write(binary.path().join("images.bin"), &images).unwrap();
    for entry in [&text, &binary].into_iter().flat_map(|folder| std::fs::read_dir(folder.path()).unwrap().flatten()) {
        tetrascope_core::testing::keep_sample(
            &entry.file_name().to_string_lossy(),
            &std::fs::read(entry.path()).unwrap(),
        );
    }
    for length in (1..=images.len()).rev() {
        std::fs::write(binary.path().join("images.bin"), &images[..length]).unwrap();
        assert_eq!(
            cameras::read(binary.path(), &Default::default(), &mut Vec::new()).ok(),
            (length == images.len()).then(|| cameras::read(text.path(), &Default::default(), &mut Vec::new()).unwrap())
        );
    }
    let camera = cameras::read_one(text.path(), Some("b c"), &Default::default(), &mut Vec::new()).unwrap();
    assert!(
        camera.position == DVec3::new(1.0, -2.0, 3.0)
            && camera.project(DVec3::new(1.0, -2.0, 0.0)) == Some(glam::DVec2::new(30.0, 20.0))
    );
}

#[test]
fn a_list_of_cameras_gives_rotations_by_rows_and_is_refused_when_cut_short() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cameras.json");
    let read = |text: &str| {
        std::fs::write(&path, text)
            .map(|()| cameras::read_one(&path, None, &Default::default(), &mut Vec::new()))
            .unwrap()
    };
    let list = r#"[{"width":40,"height":30,"position":[1,2,3],"rotation":[[0,0,1],[0,1,0],[-1,0,0]],"fx":40,"fy":80}]"#;
    tetrascope_core::testing::keep_sample("cameras.json", list.as_bytes());
    let pixel = read(list).unwrap().project(DVec3::new(5.0, 2.5, 2.0)).unwrap();
    assert!(pixel.abs_diff_eq(glam::DVec2::new(30.0, 25.0), 1e-9), "{pixel}");
    assert!(read(&list.replace("-1", "1")).unwrap_err().to_string().contains("rotation"));
    assert!((0..list.len()).all(|length| read(&list[..length]).is_err()));
}
