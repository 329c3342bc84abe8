//! Lines and numbers, for every format that is text.

use glam::{DVec3, Vec3};

/// A number with a decimal point or a decimal comma.
pub fn number(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).or_else(|_| fast_float2::parse(cell.replace(',', ".").replace('\u{2212}', "-"))).ok()
}

/// Lines, however they end.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A position with every digit that it has.
pub fn coordinates(origin: DVec3, offset: Vec3) -> String {
    let DVec3 { x, y, z } = origin + offset.as_dvec3();
    if origin == DVec3::ZERO { format!("{} {} {}", offset.x, offset.y, offset.z) } else { format!("{x} {y} {z}") }
}
