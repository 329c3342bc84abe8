//! The system, the unit and the precision of a file's coordinates.

use tetrascope_core::compute::sample_indices;
use tetrascope_core::data::{CrsRecord, Points};
use tetrascope_core::error::Result;

/// GeoTIFF's `GeographicTypeGeoKey`, `ProjectedCSTypeGeoKey` and `ProjLinearUnitsGeoKey`.
const GEOGRAPHIC_SYSTEM: u16 = 2048;
const PROJECTED_SYSTEM: u16 = 3072;
const LINEAR_UNITS: u16 = 3076;
/// The code of what the EPSG has no code for.
const USER_DEFINED: u16 = 32767;

/// After a header, each key is its id, where its value is, a count, and the value: here a code of the EPSG.
fn geo_key(record: &CrsRecord, id: u16) -> Option<u16> {
    let words: Vec<u16> = record.bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
    words.as_chunks::<4>().0.iter().skip(1).find(|key| key[0] == id).map(|key| key[3])
}

fn unit_of_record(record: &CrsRecord) -> Option<&'static str> {
    if record.id == CrsRecord::GEO_KEYS {
        let code = geo_key(record, LINEAR_UNITS)?;
        return [(9001, "m"), (9002, "ft"), (9003, "ft")]
            .into_iter()
            .find(|(known, _)| *known == code)
            .map(|(_, unit)| unit);
    }
    let text = String::from_utf8_lossy(&record.bytes).to_lowercase();
    // The unit of the map is the last that a projected system names before any vertical one.
    let projected = text.split_once("projc").filter(|_| record.id == CrsRecord::WKT)?.1.split("vert").next()?;
    let name = projected.rsplit_once("unit[\"")?.1.split('"').next()?;
    [("met", "m"), ("foot", "ft"), ("feet", "ft")]
        .into_iter()
        .find(|(part, _)| name.contains(part))
        .map(|(_, unit)| unit)
}

pub fn length_unit(points: &Points) -> Option<&'static str> {
    points.crs()?.iter().find_map(unit_of_record)
}

pub fn coordinate_system(points: &Points) -> Option<String> {
    let record = |id| points.crs()?.iter().find(|record| record.id == id);
    if let Some(name) = record(CrsRecord::WKT).and_then(|text| text.bytes.split(|&byte| byte == b'"').nth(1)) {
        return Some(String::from_utf8_lossy(name).into());
    }
    let keys = record(CrsRecord::GEO_KEYS)?;
    let code = geo_key(keys, PROJECTED_SYSTEM).or(geo_key(keys, GEOGRAPHIC_SYSTEM))?;
    Some(if code == USER_DEFINED { "User-defined".into() } else { format!("EPSG:{code}") })
}

/// The decimals to which a file's coordinates were rounded, if they were rounded at all.
pub fn decimals(points: &Points) -> Result<Option<usize>> {
    let coordinates = points.coordinates()?;
    let indices = sample_indices(points.len(), 200);
    let are_rounded_to = |decimals: &usize| {
        let mut scaled = indices.iter().map(|&index| coordinates.get(index as usize) * 10f64.powi(*decimals as i32));
        scaled.all(|steps| (steps - steps.round()).abs().max_element() < 1e-4)
    };
    // A few points of a design are round by intent, and say nothing of how fine it is.
    Ok((1..=4).find(are_rounded_to).filter(|_| points.len() >= 200))
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DVec3;

    #[test]
    fn a_survey_says_its_unit_and_its_step() -> Result<()> {
        let points = Points::from_fn(500, |index| DVec3::new(637_000.0, 849_000.0, 400.0) + 0.01 * index as f64);
        assert_eq!([decimals(&points)?, decimals(&tetrascope_core::testing::sphere(500))?], [Some(2), None]);
        let unit = |id, bytes: &[u8]| {
            length_unit(&points.clone().with_crs(Some([CrsRecord { id, bytes: bytes.into() }].into())))
        };
        assert_eq!(
            unit(CrsRecord::GEO_KEYS, [1, 1, 0, 1, LINEAR_UNITS, 0, 1, 9002].map(u16::to_le_bytes).as_flattened()),
            Some("ft")
        );
        let text = br#"COMPD_CS["a",PROJCS["b",GEOGCS["c",UNIT["degree",0.01]],UNIT["metre",1]],VERT_CS["d",UNIT["foot",0.3]]]"#;
        assert_eq!(
            [unit(CrsRecord::WKT, text), unit(CrsRecord::WKT, br#"GEOGCS["c",UNIT["degree",0.01]]"#)],
            [Some("m"), None]
        );
        let system = |id, bytes: &[u8]| {
            coordinate_system(&points.clone().with_crs(Some([CrsRecord { id, bytes: bytes.into() }].into())))
        };
        let keys = [1, 1, 0, 1, PROJECTED_SYSTEM, 0, 1, 32610].map(u16::to_le_bytes);
        assert_eq!(
            [system(CrsRecord::WKT, text), system(CrsRecord::GEO_KEYS, keys.as_flattened())],
            [Some("a".into()), Some("EPSG:32610".into())]
        );
        Ok(())
    }
}
