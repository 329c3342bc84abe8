//! ASPRS LAS and its compressed form, LAZ. The coordinate system is carried through; GPS times and extra bytes are not.

mod lengths;

use super::columns;
use super::{Sink, Source};
use glam::{DVec3, Vec3};
use las::point::{Classification, Format};
use std::io::Cursor;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Bounds, CrsRecord, Data, Field, MAX_ELEMENTS, Points, Scalar, pack_color};
use tetrascope_core::error::{Error, Result, ensure, failure};

const FIELDS: [(&str, Scalar); 5] = [
    ("classification", Scalar::U8),
    ("intensity", Scalar::U16),
    ("return_number", Scalar::U8),
    ("number_of_returns", Scalar::U8),
    ("point_source_id", Scalar::U16),
];
const CLASS: usize = 0;
const INTENSITY: usize = 1;
const RETURN_NUMBER: usize = 2;
const RETURN_COUNT: usize = 3;
const SOURCE: usize = 4;
const CRS_USER: &str = "LASF_Projection";
const WKT_RECORD: u16 = 2112;
/// Older point formats mark overlap by this class; newer ones, and the las crate, by a flag.
const OVERLAP_CLASS: u8 = 12;
/// Points are read in batches, so that a false count cannot claim memory that the file does not fill.
const BATCH: u64 = 1 << 20;

pub fn read(source: &mut Source) -> Result<Data> {
    fn broken(error: impl std::fmt::Display) -> Error {
        failure!("the file is not LAS, or is damaged or cut short: {error}")
    }
    let options = las::ReaderOptions::default().with_laz_parallelism(lengths::check(source.bytes).map_err(broken)?);
    let mut reader = las::Reader::with_options(Cursor::new(source.bytes.to_vec()), options).map_err(broken)?;
    let count = reader.header().number_of_points();
    ensure!(count <= MAX_ELEMENTS as u64, "{count} points are past the limit of {MAX_ELEMENTS}");
    let mut positions = Vec::new();
    let mut colors = Vec::new();
    let mut values = FIELDS.map(|_| Vec::<u8>::new());
    while (positions.len() as u64) < count {
        source.opener.progress.check()?;
        let batch = reader.read_points(BATCH.min(source.bytes.len() as u64)).map_err(broken)?;
        ensure!(!batch.is_empty(), "the file is cut short: it holds {} of {count} points", positions.len());
        positions.extend(batch.x().zip(batch.y()).zip(batch.z()).map(|((x, y), z)| DVec3::new(x, y, z)));
        colors.extend(batch.rgb().into_iter().flatten().map(|(red, green, blue)| [red, green, blue]));
        values[CLASS].extend(batch.classification());
        values[INTENSITY].extend(batch.intensity().flat_map(u16::to_le_bytes));
        values[RETURN_NUMBER].extend(batch.return_number());
        values[RETURN_COUNT].extend(batch.number_of_returns());
        values[SOURCE].extend(batch.point_source_id().flat_map(u16::to_le_bytes));
    }
    // Colours should fill 16 bits, but many files use only the low 8.
    let brightest = colors.as_flattened().iter().copied().max().unwrap_or(0);
    let color = |color: &[u16; 3]| {
        pack_color(Vec3::from_array(color.map(f32::from)) / if brightest > 255 { 257.0 } else { 1.0 })
    };
    let records = reader.header().all_vlrs().filter(|record| record.user_id == CRS_USER);
    let records: Vec<_> =
        records.map(|record| CrsRecord { id: record.record_id, bytes: record.data.clone() }).collect();
    let mut points = Points::from_fn(positions.len(), |index| positions[index]);
    if !records.is_empty() {
        points = points.with_crs(Some(records.into()));
    }
    if brightest > 0 {
        points = points.with_colors(colors.iter().map(color).collect::<Vec<_>>())?;
    }
    for ((name, scalar), bytes) in FIELDS.into_iter().zip(values) {
        points = points.with_field(Field::from_bytes(name, scalar, 1, bytes)?)?;
    }
    columns::cloud(points, source.warnings)
}

fn header(points: &Points, bounds: Bounds, extended: bool, compressed: bool) -> las::Result<las::Header> {
    let records = points.crs().map_or(&[][..], |records| records);
    // LAS 1.4's own point formats require the coordinate system as text, so GeoTIFF keys stay with the older ones.
    let has_wkt = records.iter().any(|record| record.id == WKT_RECORD);
    let extended = extended || (has_wkt && records.len() == 1);
    let mut builder = las::Builder::from(if extended { (1, 4) } else { (1, 2) });
    let number = [[0, 2], [6, 7]][usize::from(extended)][usize::from(points.colors().is_some())];
    builder.point_format = Format { is_compressed: compressed, ..Format::new(number)? };
    builder.has_wkt_crs = extended && (has_wkt || records.is_empty());
    builder.generating_software = "Tetrascope".into();
    // The power of ten next above the precision of the offsets.
    let scale = 10f64.powf((bounds.size().max_element().max(1e-3) * 1e-7).log10().ceil());
    let [x, y, z] = bounds
        .center()
        .to_array()
        .map(|center| las::Transform { scale, offset: (center / scale / 1e4).round() * scale * 1e4 });
    builder.transforms = las::Vector { x, y, z };
    let record = |record: &CrsRecord| las::Vlr {
        user_id: CRS_USER.into(),
        record_id: record.id,
        data: record.bytes.clone(),
        ..Default::default()
    };
    builder.vlrs = records.iter().map(record).collect();
    builder.into_header()
}

pub fn warn_of_unwritten(points: &Points, warnings: &mut tetrascope_core::data::Warnings) {
    let names = points.fields().iter().map(|field| field.name.as_str());
    let mut lost: Vec<&str> = names.filter(|name| FIELDS.iter().all(|(known, _)| known != name)).collect();
    if points.normals().is_some() {
        lost.push("normals");
    }
    if !lost.is_empty() {
        warnings.push(format!("LAS has no place for: {}.", lost.join(", ")));
    }
}

fn write(data: &Data, sink: &mut Sink, compressed: bool) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let coordinates = points.coordinates()?;
    let colors = points.colors().map(Array::host).transpose()?;
    let mut fields = [None; FIELDS.len()];
    for (values, (name, _)) in fields.iter_mut().zip(FIELDS) {
        if let Some(field) = points.fields().iter().find(|field| field.name == name) {
            *values = Some(field.floats()?.host()?);
        }
    }
    warn_of_unwritten(points, sink.warnings);
    let exceeds = |field: usize, limit: f32| fields[field].unwrap_or_default().iter().any(|&value| value > limit);
    let needs_extended = exceeds(CLASS, 31.0) || exceeds(RETURN_NUMBER, 5.0) || exceeds(RETURN_COUNT, 7.0);
    let header = header(points, points.bounds()?, needs_extended, compressed).map_err(Error::from_display)?;
    let extended = header.point_format().is_extended;
    // Other formats give intensity from 0 to 1.
    let is_whole = data.field(FIELDS[INTENSITY].0).is_some_and(|field| !field.scalar().is_float());
    let intensity_scale = if is_whole || exceeds(INTENSITY, 1.0) { 1.0 } else { 65535.0 };
    let progress = sink.progress;
    let encode = || -> las::Result<Vec<u8>> {
        let mut writer = las::Writer::new(Cursor::new(Vec::new()), header)?;
        for index in 0..points.len() {
            progress.check().map_err(std::io::Error::other)?;
            let value = |field: usize, default: f32| fields[field].map_or(default, |values| values[index]);
            let DVec3 { x, y, z } = coordinates.get(index);
            let class = value(CLASS, 0.0) as u8;
            let color = colors.map(|colors| colors[index].to_le_bytes().map(|byte| 257 * u16::from(byte)));
            writer.write_point(las::Point {
                x,
                y,
                z,
                classification: Classification::new(class).unwrap_or(Classification::Unclassified),
                is_overlap: class == OVERLAP_CLASS,
                intensity: (value(INTENSITY, 0.0) * intensity_scale) as u16,
                return_number: (value(RETURN_NUMBER, 1.0) as u8).min(15),
                number_of_returns: (value(RETURN_COUNT, 1.0) as u8).min(15),
                point_source_id: value(SOURCE, 0.0) as u16,
                gps_time: extended.then_some(0.0),
                color: color.map(|[red, green, blue, _]| las::Color { red, green, blue }),
                ..Default::default()
            })?;
        }
        Ok(writer.into_inner()?.into_inner())
    };
    Ok(sink.out.write_all(&encode().map_err(Error::from_display)?)?)
}

pub fn write_plain(data: &Data, sink: &mut Sink) -> Result<()> {
    write(data, sink, false)
}

pub fn write_compressed(data: &Data, sink: &mut Sink) -> Result<()> {
    write(data, sink, true)
}
