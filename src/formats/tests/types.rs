//! Values come out with the type and the digits that they went in with.

use super::*;
use tetrascope_core::data::{Lines, Points, Scalar};
use tetrascope_core::testing::random_field;

fn through(name: &str, data: &Data, ascii: bool) -> Result<(Data, Warnings)> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(name);
    let mut warnings = Warnings::new();
    write(&path, data, WriteOptions { ascii, ..WriteOptions::USUAL }, &Default::default(), &mut warnings)?;
    Ok((read(&[path], &ReadOptions::default(), &Default::default(), &mut warnings)?, warnings))
}

fn values(field: &Field, component: usize) -> Vec<f64> {
    let numbers = field.numbers().unwrap();
    (0..field.len()).map(|row| numbers.get(row, component)).collect()
}

#[test]
fn ply_keeps_the_types_of_vertices_and_faces() -> Result<()> {
    let random = &mut fastrand::Rng::with_seed(1);
    let scalars = Scalar::ALL.into_iter().filter(|scalar| scalar.is_float() || scalar.size() < 8);
    let vertices = sphere(30).with_fields(scalars.clone().map(|scalar| random_field(random, scalar, 30)).collect())?;
    let mesh = Mesh::new(vertices, (0..28).map(|n| UVec3::new(n, n + 1, n + 2)).collect())?;
    let data = Data::Mesh(mesh.with_face_fields(scalars.map(|scalar| random_field(random, scalar, 28)).collect())?);
    for ascii in [false, true] {
        let (back, warnings) = through("mesh.ply", &data, ascii)?;
        assert!(warnings.is_empty() && back.points().unwrap().coordinates()?.are_f32());
        let mut properties = back.all_fields();
        for field in data.all_fields() {
            for component in 0..field.components() {
                let property = properties.next().unwrap();
                assert_eq!((property.scalar(), values(property, 0)), (field.scalar(), values(field, component)));
            }
        }
    }
    Ok(())
}

#[test]
fn whole_numbers_that_ply_cannot_hold_are_named() -> Result<()> {
    let field = Field::from_fn("id", Scalar::U64, 5, 1, |_, _| 2f64.powi(60))?;
    let (_, warnings) = through("cloud.ply", &Data::Points(sphere(5).with_field(field)?), false)?;
    assert!(warnings[0].contains("`id`"));
    Ok(())
}

#[test]
fn each_triangle_has_the_properties_of_its_polygon() -> Result<()> {
    let header = "ply\nformat ascii 1.0\nelement vertex 5\nproperty float x\nproperty float y\nproperty float z\n\
                  element face 3\nproperty list uchar int vertex_indices\nproperty uint part\nend_header\n";
    let body = "0 0 0\n1 0 0\n1 1 0\n0 1 0\nnan 0 0\n3 0 1 4 5\n4 0 1 2 3 16777217\n3 0 1 2 7\n";
    let data = parse("faces.ply", format!("{header}{body}"))?;
    assert_eq!(values(&data.cell_fields()[0], 0), [16_777_217.0, 16_777_217.0, 7.0]);
    Ok(())
}

#[test]
fn a_stray_at_the_origin_costs_the_other_points_no_digit() -> Result<()> {
    let position = |index: usize| if index == 0 { DVec3::ZERO } else { MAP_ORIGIN + 0.001 * index as f64 };
    let data = Data::Points(Points::from_fn(20, position));
    for name in ["cloud.ply", "cloud.xyz", "cloud.obj"] {
        let (back, _) = through(name, &data, false)?;
        let coordinates = back.points().unwrap().coordinates()?;
        assert!((0..20).all(|index| coordinates.get(index) == position(index)), "{name}");
    }
    Ok(())
}

#[test]
fn a_column_of_text_keeps_its_digits() -> Result<()> {
    let data = parse("cloud.csv", "x,y,z,time,class\n0,0,0,1700000000.0001,2\n1,1,1,1700000000.0002,6\n")?;
    assert_eq!(values(&data.fields()[0], 0), [1_700_000_000.000_1, 1_700_000_000.000_2]);
    assert_eq!(data.fields()[1].scalar(), Scalar::F32);
    Ok(())
}

#[test]
fn a_pcd_field_may_have_several_components_and_64_bits() -> Result<()> {
    let header = "FIELDS x y z id bearing\nSIZE 4 4 4 8 2\nTYPE F F F U I\nCOUNT 1 1 1 1 2\nPOINTS 1\nDATA binary\n";
    let id = u64::MAX - 1;
    let data = parse("cloud.pcd", [header.as_bytes(), &[0; 12], &id.to_le_bytes(), &[3, 0, 4, 0]].concat())?;
    assert_eq!(data.field("id").unwrap().numbers()?.bytes, id.to_le_bytes());
    assert_eq!(data.field("bearing").unwrap().floats()?.host()?, [5.0]);
    Ok(())
}

#[test]
fn values_on_lines_stay_on_them() -> Result<()> {
    let tensor = Field::from_fn("stress", Scalar::F64, 5, 9, |row, component| 0.1 * (row + component) as f64)?;
    let ids = Field::from_fn("id", Scalar::I32, 2, 1, |line, _| [7.0, -16_777_217.0][line])?;
    let lines = Lines::new(sphere(5).with_field(tensor.clone())?, vec![0, 2, 5], vec![ids.clone()])?;
    let (Data::Lines(back), _) = through("lines.vtp", &Data::Lines(lines), false)? else { panic!("these are lines") };
    assert_eq!(back.vertices().fields()[0].numbers()?.bytes, tensor.numbers()?.bytes);
    assert_eq!(back.line_fields()[0].numbers()?.bytes, ids.numbers()?.bytes);
    assert_eq!(values(&back.spread_to_vertices(&ids)?, 0)[1..3], [7.0, -16_777_217.0]);
    Ok(())
}
