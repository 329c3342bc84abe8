//! What scanners and surveyors exchange, besides LAS.

use super::*;
use tetrascope_core::data::{Points, Scalar};
use tetrascope_core::testing::{cuboid, random_field, soup};

fn places(data: &Data) -> Vec<DVec3> {
    let coordinates = data.points().unwrap().coordinates().unwrap();
    (0..data.point_count()).map(|index| coordinates.get(index)).collect()
}

fn with_columns(text: &str, columns: &str) -> Result<Data> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("a.csv"), text)?;
    let options = ReadOptions { columns: Some(columns.parse().unwrap()), ..ReadOptions::default() };
    read(&[folder.path().join("a.csv")], &options, &Default::default(), &mut Vec::new())
}

#[test]
fn e57_pcd_and_csv_keep_positions_normals_colours_and_fields() {
    let random = &mut fastrand::Rng::with_seed(1);
    let Data::Mesh(mesh) = rich_mesh() else { unreachable!() };
    let places_with_digits = Points::from_fn(50, |index| MAP_ORIGIN + 1.234_567_891 * index as f64);
    let fields =
        [Scalar::I8, Scalar::U16, Scalar::U32, Scalar::F32, Scalar::F64].map(|own| random_field(random, own, 50));
    let points = mesh.vertices().placed_like(places_with_digits).unwrap().with_fields(fields.to_vec()).unwrap();
    let data = Data::Points(points.clone());
    for name in ["a.e57", "a.pcd", "a.csv"] {
        let bytes = saved(name, &data, false);
        tetrascope_core::testing::keep_sample(name, &bytes);
        assert!(bytes == saved(name, &data, false));
        let back = parse(name, bytes).unwrap();
        assert_eq!(places(&back), places(&data), "{name}");
        assert_eq!(back.points().unwrap().normals().unwrap().host(), points.normals().unwrap().host(), "{name}");
        assert_eq!(back.points().unwrap().colors().unwrap().host(), points.colors().unwrap().host(), "{name}");
        let all_values = |fields: &[Field]| -> Vec<f32> {
            let numbers = fields.iter().map(|field| field.numbers().unwrap());
            numbers.flat_map(|own| (0..own.components).map(move |component| own.get(49, component) as f32)).collect()
        };
        let found = all_values(back.fields());
        assert!(all_values(&fields).iter().all(|value| found.contains(value)), "{name}");
    }
    let warnings = |data: &Data| foreseen_losses("pcd", data, WriteOptions::USUAL).unwrap().concat();
    assert!(warnings(&data).contains("double") && warnings(&Data::Points(sphere(50))).is_empty());
}

#[test]
fn a_ply_keeps_the_types_of_its_positions_normals_and_colours() {
    let mut text = String::from("ply\nformat ascii 1.0\nelement vertex 2\n");
    for (kind, names) in [("short", "x y z"), ("double", "nx ny nz"), ("ushort", "red green blue alpha")] {
        text.extend(names.split(' ').map(|name| format!("property {kind} {name}\n")));
    }
    text += "end_header\n1 2 3 0.123456789012 0 1 65535 1001 7 9\n4 5 -6 0 1 0 0 1 2 9\n";
    let binary = parse("a.ply", saved("a.ply", &parse("a.ply", &text).unwrap(), false)).unwrap();
    assert_eq!(String::from_utf8(saved("a.ply", &binary, true)).unwrap(), text);
    assert!(foreseen_losses("obj", &binary, WriteOptions::USUAL).unwrap()[0].contains("8 bits"));
}

#[test]
fn a_stray_at_zero_leaves_the_origin_by_the_others() {
    let text: String = (0..300).map(|n| format!("{} 5405000.25 3.5\n", 512_000.0 + 0.01 * f64::from(n))).collect();
    let data = parse("a.xyz", format!("{text}0 0 0\n")).unwrap();
    assert!(data.points().unwrap().positions().host().unwrap()[0].length() < 10.0 && places(&data)[300] == DVec3::ZERO);
}

#[test]
fn point_numbers_are_told_from_coordinates_and_columns_can_be_named() {
    let stakes = "101,10.5,20.25,3.000,TREE\n103,11.5,21.25,3.000,EP\n110,12.5,22.25,3.000,EP\n";
    let numbered = parse("a.csv", stakes).unwrap();
    assert!(places(&numbered)[0] == DVec3::new(10.5, 20.25, 3.0) && numbered.field("id").is_some());
    let profile = parse("a.csv", "1,0.5,2.5,90\n2,0.6,2.5,91\n3,0.7,2.5,92\n").unwrap();
    assert_eq!(places(&profile)[0].x, 1.0);
    let named = with_columns(&format!("Site 7\nP,A,B,C,D\n{stakes}"), "skip, Y, X, z, skip").unwrap();
    assert!(places(&named)[2] == DVec3::new(22.25, 12.5, 3.0) && named.fields().is_empty());
    assert!(with_columns(stakes, "x,y,z,a,b,c").is_err_and(|error| error.to_string().contains("6 columns")));
    assert!("x,y,id".parse::<ColumnNames>().is_err() && "x,y,z,x".parse::<ColumnNames>().is_err());
}

#[test]
fn control_points_are_read_with_or_without_names_and_a_header() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pairs.csv");
    for text in ["A,1,2,3,4,5,6\n", "7;1;2;3;4;5;6\r\n", "1 2 3 4 5 6\n", "X1,Y1,Z1,X0,Y0,Z0\n4,5,6,1,2,3\n"] {
        std::fs::write(&path, text).unwrap();
        let pairs = xyz::read_pairs(&path, &Default::default(), &mut Vec::new()).unwrap();
        assert_eq!(pairs, [[DVec3::new(1.0, 2.0, 3.0), DVec3::new(4.0, 5.0, 6.0)]], "{text}");
    }
}

#[test]
fn ptx_scans_are_placed_without_their_missing_returns() {
    let scan = "1\n3\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 20 30 1\n\
        1 0 0 0.5 255 0 0\n0 0 0 0.5\n0 2 0 0.25 0 9 0\n";
    tetrascope_core::testing::keep_sample("a.ptx", scan.as_bytes());
    let data = parse("a.ptx", scan.repeat(2)).unwrap();
    assert_eq!(places(&data), [DVec3::new(10.0, 21.0, 30.0), DVec3::new(8.0, 20.0, 30.0)].repeat(2));
    assert!(parse("a.ptx", &scan[..scan.len() - 17]).is_err_and(|error| error.to_string().contains("cut short")));
}

#[test]
fn a_3mf_holds_one_welded_solid() {
    let bytes = saved("a.3mf", &Data::Mesh(soup(&cuboid(DVec3::ZERO, DVec3::ONE))), false);
    let mut package = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    let text = std::io::read_to_string(package.by_name("3D/3dmodel.model").unwrap()).unwrap();
    let model = roxmltree::Document::parse(&text).unwrap();
    let count = |tag: &str| model.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!([count("vertex"), count("triangle"), count("item")], [8, 12, 1]);
}

#[test]
fn a_long_obj_counts_back_across_chunks() {
    let text: String = (0..40_000).map(|n| format!("v {n} 0 0\nv {n} 1 0\nv {n} 0 1\nf -3 -2 \\\r\n-1\n")).collect();
    let data = parse("a.obj", text).unwrap();
    let expected = (0..40_000).map(|face| UVec3::new(0, 1, 2) + 3 * face);
    assert!(data.triangles().unwrap().host().unwrap().iter().copied().eq(expected));
}
