//! ASTM E57: every scan of the file, each placed by its pose. Points flagged invalid are left out.

use super::Source;
use super::columns::{self, Column};
use e57::{CartesianCoordinate, E57Reader};
use tetrascope_core::data::{Data, MAX_ELEMENTS};
use tetrascope_core::error::{Result, ensure, failure};

pub fn read(source: &mut Source) -> Result<Data> {
    let broken = |error: e57::Error| failure!("the file is not E57, or is damaged or cut short: {error}");
    let mut reader = E57Reader::new(std::io::Cursor::new(source.bytes)).map_err(broken)?;
    let mut rows = Vec::<[f64; 7]>::new();
    let mut colored = false;
    let mut has_intensity = false;
    let mut invalid = 0;
    for scan in reader.pointclouds() {
        ensure!(
            scan.records <= MAX_ELEMENTS.min(64 * source.bytes.len()) as u64,
            "a scan claims {} points, which is too many",
            scan.records
        );
        let mut points = reader.pointcloud_simple(&scan).map_err(broken)?;
        points.intensity_to_color(false);
        points.normalize_intensity(false);
        for point in points {
            source.opener.progress.check()?;
            let point = point.map_err(broken)?;
            let CartesianCoordinate::Valid { x, y, z } = point.cartesian else {
                invalid += 1;
                continue;
            };
            colored = colored || point.color.is_some();
            has_intensity = has_intensity || point.intensity.is_some();
            let [red, green, blue] =
                point.color.map_or([0.7; 3], |color| [color.red, color.green, color.blue].map(f64::from));
            rows.push([x, y, z, point.intensity.unwrap_or(f32::NAN).into(), red, green, blue]);
        }
    }
    if invalid > 0 {
        source.warnings.push(format!("Dropped {invalid} points that the file marks as invalid."));
    }
    let mut all = Column::of_table(["x", "y", "z", "intensity", "red", "green", "blue"], rows.as_flattened());
    all.truncate(if colored { 7 } else { 4 });
    all.retain(|column| has_intensity || column.name != "intensity");
    columns::cloud(columns::points(rows.len(), &all)?, source.warnings)
}
