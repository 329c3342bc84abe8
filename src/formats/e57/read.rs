//! Every scan of the file, each placed by its pose. Points flagged invalid are left out.

use super::{NORMAL_NAMES, TIME_STAMP};
use crate::Source;
use crate::columns::{self, Column};
use e57::{CartesianCoordinate, E57Reader, PointCloud, Record, RecordDataType, RecordName};
use glam::{DQuat, DVec3};
use std::io::Cursor;
use tetrascope_core::data::{CrsRecord, Data, MAX_ELEMENTS, Points, Scalar, concat};
use tetrascope_core::error::{Error, Result, ensure, failure};

fn broken(error: e57::Error) -> Error {
    failure!("the file is not E57, or is damaged or cut short: {error}")
}

/// The column that a record becomes, unless it is a position, a colour or of no use.
fn column_name(record: &Record) -> Option<&str> {
    match &record.name {
        RecordName::Intensity => Some("intensity"),
        RecordName::TimeStamp => Some(TIME_STAMP),
        RecordName::Unknown { name, .. } => match NORMAL_NAMES.iter().position(|own| own == name) {
            Some(axis) => Some(["nx", "ny", "nz"][axis]),
            None => Some(name),
        },
        _ => None,
    }
}

fn declared_type(record: &Record) -> Option<Scalar> {
    match record.data_type {
        RecordDataType::Single { .. } => Some(Scalar::F32),
        RecordDataType::Double { .. } => Some(Scalar::F64),
        RecordDataType::ScaledInteger { .. } => None,
        RecordDataType::Integer { min, max } => {
            use Scalar::*;
            [U8, I8, U16, I16, U32, I32, I64].into_iter().find(|own| own.holds(min as f64) && own.holds(max as f64))
        }
    }
}

/// None if no point is valid.
fn read_scan(scan: &PointCloud, source: &Source) -> Result<Option<Points>> {
    let most = MAX_ELEMENTS.min(64 * source.bytes.len()) as u64;
    ensure!(scan.records <= most, "a scan claims {} points, which is too many", scan.records);
    let others: Vec<(usize, &Record)> =
        scan.prototype.iter().enumerate().filter(|(_, record)| column_name(record).is_some()).collect();
    let mut names = vec!["x", "y", "z", "red", "green", "blue"];
    names.extend(others.iter().filter_map(|(_, record)| column_name(record)));
    let normal_columns = columns::find_triple(&names, &[["nx", "ny", "nz"]]);
    let rotation = scan.transform.as_ref().map(|pose| &pose.rotation);
    let rotation = rotation.map_or(DQuat::IDENTITY, |own| DQuat::from_xyzw(own.x, own.y, own.z, own.w));

    // The crate places points and scales colours in one reader, and gives the other values only in another.
    let mut readers = [(); 2].map(|()| E57Reader::new(Cursor::new(source.bytes)));
    let [Ok(simple), Ok(raw)] = &mut readers else { return Err(failure!("the file is not E57")) };
    let mut points = simple.pointcloud_simple(scan).map_err(broken)?;
    points.intensity_to_color(false);
    let mut rows = Vec::new();
    let mut is_colored = false;
    for (point, values) in points.zip(raw.pointcloud_raw(scan).map_err(broken)?) {
        source.opener.progress.check()?;
        let point = point.map_err(broken)?;
        let values = values.map_err(broken)?;
        let CartesianCoordinate::Valid { x, y, z } = point.cartesian else { continue };
        let start = rows.len();
        is_colored |= point.color.is_some();
        rows.extend([x, y, z]);
        rows.extend(point.color.map_or([0.7; 3], |color| [color.red, color.green, color.blue].map(f64::from)));
        for &(index, record) in &others {
            let is_invalid = record.name == RecordName::Intensity && point.intensity.is_none();
            rows.push(if is_invalid { f64::NAN } else { values[index].to_f64(&record.data_type).map_err(broken)? });
        }
        if let Some(columns) = normal_columns {
            let turned = rotation * DVec3::from_array(columns.map(|column| rows[start + column]));
            for axis in 0..3 {
                rows[start + columns[axis]] = turned[axis];
            }
        }
    }
    let count = rows.len() / names.len();
    let mut table = Column::of_table(names, &rows);
    for (column, (_, record)) in table[6..].iter_mut().zip(&others) {
        column.declared = declared_type(record);
    }
    if !is_colored {
        table.drain(3..6);
    }
    (count > 0).then(|| columns::points(count, &table)).transpose()
}

pub fn read(source: &mut Source) -> Result<Data> {
    let reader = E57Reader::new(Cursor::new(source.bytes)).map_err(broken)?;
    let mut scans = Vec::new();
    let mut invalid = 0;
    for scan in reader.pointclouds() {
        let points = read_scan(&scan, source)?;
        invalid += scan.records - points.as_ref().map_or(0, Points::len) as u64;
        scans.extend(points.map(Data::Points));
    }
    ensure!(!scans.is_empty(), "there are no points");
    if invalid > 0 {
        source.warnings.push(format!("Dropped {invalid} points that the file marks as invalid."));
    }
    let joined = concat(&scans.iter().collect::<Vec<_>>(), source.warnings)?;
    let text = reader.coordinate_metadata().filter(|text| text.contains('['));
    let crs = text.map(|text| [CrsRecord { id: CrsRecord::WKT, bytes: [text.as_bytes(), &[0]].concat() }].into());
    columns::cloud(columns::points_to_write(&joined)?.clone().with_crs(crs), source.warnings)
}
