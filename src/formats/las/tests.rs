use super::record::PointFormat;
use crate::tests::{parse, saved};
use crate::{WriteOptions, foreseen_losses};
use glam::DVec3;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Field, Points, Scalar, concat};
use tetrascope_core::testing::sphere;

const COUNT: usize = 300;
const MAP: DVec3 = DVec3::new(512_000.0, 5_405_000.0, 300.0);

fn record(user: &str, id: u16, contents: &[u8]) -> Vec<u8> {
    let length = (contents.len() as u16).to_le_bytes();
    [&[0, 0][..], &super::padded::<16>(user), &id.to_le_bytes(), &length, &[0; 32], contents].concat()
}

/// A file of random records, with a scaled pair of shorts, a 64-bit number and three undescribed bytes. Also the records.
fn survey(format: PointFormat, scale: f64, global_encoding: u16) -> (Vec<u8>, Vec<u8>) {
    let length = format.record_length() + 15;
    let mut records = vec![0; COUNT * length];
    fastrand::Rng::with_seed(format.0.into()).fill(&mut records);
    for record in records.chunks_mut(length) {
        for axis in 0..3 {
            record[4 * axis + 3] = 0;
        }
        // A time that is a number.
        if format.attribute("gps_time").is_some() {
            record[if format.is_extended() { 29 } else { 27 }] = 0x41;
        }
    }
    let mut descriptors = [[0; 192]; 2];
    descriptors[0][2..8].copy_from_slice(&[14, 8, b'e', b'c', b'h', b'o']);
    descriptors[0][112..128].copy_from_slice(bytemuck::cast_slice(&[0.01f64, 0.3]));
    descriptors[1][2..8].copy_from_slice(&[7, 0, b't', b'r', b'e', b'e']);
    let before = [record("Acme", 7, b"flight 12"), record("LASF_Spec", 4, descriptors.as_flattened())].concat();
    let version = las::Version::new(1, format.least_minor_version());
    let header = las::raw::Header {
        version,
        global_encoding,
        header_size: version.header_size(),
        offset_to_point_data: u32::from(version.header_size()) + before.len() as u32,
        number_of_variable_length_records: 2,
        point_data_record_format: format.0,
        point_data_record_length: length as u16,
        number_of_point_records: COUNT as u32,
        x_scale_factor: scale,
        y_scale_factor: scale,
        z_scale_factor: scale,
        x_offset: MAP.x,
        y_offset: MAP.y,
        ..Default::default()
    };
    let mut bytes = Vec::new();
    header.write_to(&mut bytes).unwrap();
    ([bytes, before, records.clone()].concat(), records)
}

fn places(data: &Data) -> Vec<DVec3> {
    let coordinates = data.points().unwrap().coordinates().unwrap();
    (0..data.point_count()).map(|index| coordinates.get(index)).collect()
}

fn through_las(points: Points) -> (Data, String) {
    let data = Data::Points(points);
    let warnings = foreseen_losses("las", &data, WriteOptions::USUAL).unwrap().join(" ");
    (parse("a.las", saved("a.las", &data, false)).unwrap(), warnings)
}

fn values(data: &Data, name: &str) -> Vec<f64> {
    let numbers = data.field(name).unwrap().numbers().unwrap();
    (0..data.point_count()).map(|row| numbers.get(row, 0)).collect()
}

#[test]
fn every_point_format_comes_back_bit_for_bit_through_laz_and_a_selection() {
    let device = Device::cpu();
    for format in PointFormat::ALL {
        let (file, records) = survey(format, 0.001, 1);
        let read = parse("a.las", file).unwrap();
        let unpacked = parse("a.laz", saved("a.laz", &read, false)).unwrap();
        let half = unpacked.points().unwrap().select(&device, &device.count_up(COUNT as u32 / 2).unwrap()).unwrap();
        assert_eq!(half.las_header(), read.points().unwrap().las_header());
        assert!(saved("a.las", &Data::Points(half), false).ends_with(&records[..records.len() / 2]), "{format:?}");
    }
}

#[test]
fn tiles_merge_at_the_finest_scale_and_mixed_times_are_named() {
    let tiles = [(3, 0.01, 0), (6, 0.001, 1)]
        .map(|(number, scale, encoding)| parse("a.las", survey(PointFormat(number), scale, encoding).0).unwrap());
    let warnings = &mut Vec::new();
    let merged = concat(&[&tiles[0], &tiles[1]], warnings).unwrap();
    let back = parse("a.las", saved("a.las", &merged, false)).unwrap();
    assert!(places(&back).iter().zip(places(&merged)).all(|(a, b)| a.distance(b) < 1e-8));
    assert_eq!(back.points().unwrap().las_header().unwrap().point_format, 7);
    assert!(values(&back, "gps_time") == values(&merged, "gps_time") && warnings.join(" ").contains("GPS"));
}

#[test]
fn a_new_file_keeps_the_digits_of_each_axis_and_every_field() {
    let place = |index: usize| DVec3::new(8.54 + 1e-7 * (index * index) as f64, 47.37, 400.0 + 7.001 * index as f64);
    let fields = vec![
        Field::from_fn("scalar_Intensity", Scalar::F32, COUNT, 1, |row, _| row as f64 - 100.0).unwrap(),
        Field::from_fn("Classification", Scalar::I32, COUNT, 1, |row, _| (row % 70) as f64).unwrap(),
        Field::from_fn("wear", Scalar::F64, COUNT, 2, |row, _| 1.7e9 + 1e-4 * row as f64).unwrap(),
    ];
    let normals = sphere(COUNT).normals().unwrap().clone();
    let points = Points::from_fn(COUNT, place).with_fields(fields).unwrap().with_normals(normals.clone()).unwrap();
    let (back, warnings) = through_las(points);
    assert!(places(&back).iter().enumerate().all(|(index, found)| found.distance(place(index)) < 1e-10));
    assert!(values(&back, "intensity")[7] == 7.0 && warnings.contains("negative intensity"), "{warnings}");
    assert_eq!([values(&back, "classification")[69], values(&back, "wear_1")[3]], [69.0, 1.7e9 + 3e-4]);
    assert_eq!(back.points().unwrap().normals().unwrap().host(), normals.host());
}

#[test]
fn a_stray_that_costs_digits_is_named() {
    let place = |index: usize| if index == 9 { DVec3::ZERO } else { MAP + 0.012_345 * index as f64 };
    assert!(through_las(Points::from_fn(COUNT, place)).1.contains("strays"));
}
