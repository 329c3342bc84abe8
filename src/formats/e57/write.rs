//! One scan, with no pose. Its GUIDs come from its points, so the same cloud gives the same bytes.

use super::{NORMAL_NAMES, TIME_STAMP};
use crate::{Sink, columns};
use e57::{E57Writer, Extension, IntensityLimits, Record, RecordDataType, RecordName, RecordValue};
use std::io::Cursor;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{CrsRecord, Data, Numbers, Points, Scalar, UniqueNames, Warnings};
use tetrascope_core::error::{Error, Result};

const NORMALS: (&str, &str) = ("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt");
const FIELDS: (&str, &str) = ("tetrascope", "urn:tetrascope:fields");

/// The coordinate system, if it is known in the one form that E57 has for it.
pub fn well_known_text(points: &Points) -> Option<String> {
    let record = points.crs()?.iter().find(|record| record.id == CrsRecord::WKT)?;
    // The crate puts the text in a CDATA section as it is.
    Some(String::from_utf8_lossy(&record.bytes).replace(char::is_control, "").replace("]]>", "]] >"))
}

/// Whole numbers of 64 bits become doubles.
fn data_type(scalar: Scalar) -> RecordDataType {
    match scalar {
        Scalar::F32 => RecordDataType::F32,
        Scalar::F64 | Scalar::I64 | Scalar::U64 => RecordDataType::F64,
        _ => RecordDataType::Integer { min: scalar.stored(f64::MIN) as i64, max: scalar.stored(f64::MAX) as i64 },
    }
}

fn record_value(scalar: Scalar, value: f64) -> RecordValue {
    match scalar {
        Scalar::F32 => RecordValue::Single(value as f32),
        Scalar::F64 | Scalar::I64 | Scalar::U64 => RecordValue::Double(value),
        _ => RecordValue::Integer(value as i64),
    }
}

/// Names are tags of XML.
fn tag(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_valid = plain.starts_with(char::is_alphabetic) && !plain.to_lowercase().starts_with("xml");
    if is_valid { plain } else { format!("field_{plain}") }
}

/// A record for each component of the normals and the fields, with where its values are.
fn other_records<'a>(points: &'a Points, warnings: &mut Warnings) -> Result<Vec<(Record, Numbers<'a>, usize)>> {
    let extension = |(namespace, _): (&str, &str), name: &str| RecordName::Unknown {
        namespace: namespace.into(),
        name: name.into(),
    };
    let mut records: Vec<(Record, Numbers, usize)> = Vec::new();
    if let Some(normals) = columns::normals_to_write(points)? {
        for (axis, name) in NORMAL_NAMES.into_iter().enumerate() {
            records.push((
                Record { name: extension(NORMALS, name), data_type: data_type(normals.scalar) },
                normals,
                axis,
            ));
        }
    }
    let mut taken = UniqueNames::besides(&NORMAL_NAMES);
    for field in points.fields() {
        let numbers = field.numbers()?;
        for (component, whole) in columns::component_names(&field.name, field.components()).into_iter().enumerate() {
            let standard = match whole.to_lowercase().trim_start_matches("scalar_") {
                "intensity" => Some(RecordName::Intensity),
                TIME_STAMP if numbers.scalar.is_float() => Some(RecordName::TimeStamp),
                _ => None,
            };
            let standard = standard.filter(|name| records.iter().all(|(record, ..)| record.name != *name));
            let name = standard.unwrap_or_else(|| extension(FIELDS, &taken.claim(&tag(&whole))));
            records.push((Record { name, data_type: data_type(numbers.scalar) }, numbers, component));
        }
        columns::warn_of_rounded_integers("E57", field, warnings)?;
    }
    Ok(records)
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let coordinates = points.coordinates()?;
    let colors = points.colors().map(Array::host).transpose()?;
    let others = other_records(points, sink.warnings)?;
    let mut prototype = vec![Record::CARTESIAN_X_F64, Record::CARTESIAN_Y_F64, Record::CARTESIAN_Z_F64];
    if colors.is_some() {
        prototype.extend([Record::COLOR_RED_U8, Record::COLOR_GREEN_U8, Record::COLOR_BLUE_U8]);
    }
    prototype.extend(others.iter().map(|(record, ..)| record.clone()));
    let mut checksum = flate2::Crc::new();
    checksum.update(bytemuck::bytes_of(&points.origin()));
    checksum.update(bytemuck::cast_slice(points.positions().host()?));
    let guid = |part: u32| format!("{{{:08X}-{part:04X}-8000-8000-{:012X}}}", checksum.sum(), points.len());

    let mut bytes = Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut bytes, &guid(0)).map_err(Error::from_display)?;
    writer.set_coordinate_metadata(well_known_text(points));
    for (namespace, url) in [NORMALS, FIELDS] {
        writer.register_extension(Extension::new(namespace, url)).map_err(Error::from_display)?;
    }
    let mut scan = writer.add_pointcloud(&guid(1), prototype).map_err(Error::from_display)?;
    if let Some((_, numbers, _)) = others.iter().find(|(record, ..)| record.name == RecordName::Intensity) {
        let values = || (0..points.len()).map(|row| numbers.get(row, 0)).filter(|value| value.is_finite());
        let limit = |value: Option<f64>| Some(record_value(numbers.scalar, value.unwrap_or(0.0)));
        let intensity_min = limit(values().reduce(f64::min));
        let intensity_max = limit(values().reduce(f64::max));
        scan.set_intensity_limits(Some(IntensityLimits { intensity_min, intensity_max }));
    }
    for index in 0..points.len() {
        sink.progress.check()?;
        let mut values = Vec::from(coordinates.get(index).to_array().map(RecordValue::Double));
        if let Some(colors) = colors {
            values.extend(columns::rgb(colors[index]).map(|channel| RecordValue::Integer(channel.into())));
        }
        for (_, numbers, component) in &others {
            values.push(record_value(numbers.scalar, numbers.get(index, *component)));
        }
        scan.add_point(values).map_err(Error::from_display)?;
    }
    scan.finalize().and_then(|()| writer.finalize()).map_err(Error::from_display)?;
    drop(writer);
    Ok(sink.out.write_all(bytes.get_ref())?)
}
