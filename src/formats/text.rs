//! Lines and numbers, for every format that is text.

use glam::{DVec3, Vec3};
use tetrascope_core::data::Coordinates;

/// The minus sign of typesetting, which some spreadsheets write.
pub const MINUS: char = '\u{2212}';

/// A number with a decimal point or a decimal comma, or as Windows and Fortran print one.
#[inline]
pub fn number(word: &str) -> Option<f64> {
    fast_float2::parse(word).ok().or_else(|| unusual_number(word))
}

fn unusual_number(word: &str) -> Option<f64> {
    let plain = word.to_ascii_lowercase().replace(',', ".").replace(MINUS, "-");
    let sign = if plain.starts_with('-') { -1.0 } else { 1.0 };
    let unsigned = plain.trim_start_matches(['-', '+']);
    if unsigned.starts_with("1.#inf") {
        return Some(sign * f64::INFINITY);
    }
    if ["nan(", "1.#qnan", "1.#snan", "1.#ind"].iter().any(|start| unsigned.starts_with(start)) {
        return Some(f64::NAN);
    }
    fast_float2::parse(plain.replace("d+", "e+").replace("d-", "e-")).ok()
}

/// The number of the line, from 1, on which a part of the text starts.
pub fn line_number(text: &str, part: &str) -> usize {
    let before = &text[..part.as_ptr() as usize - text.as_ptr() as usize];
    1 + before.matches('\n').count().max(before.matches('\r').count())
}

/// Whether the bytes after a file's data are only what writers pad with.
pub fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte.is_ascii_whitespace() || byte == 0 || byte == 0x1A)
}

/// Lines, however they end.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A position with every digit that it has.
pub fn position(coordinates: &Coordinates, index: usize) -> String {
    let point @ DVec3 { x, y, z } = coordinates.get(index);
    if coordinates.are_f32() { vector(point.as_vec3()) } else { format!("{x} {y} {z}") }
}

pub fn vector(Vec3 { x, y, z }: Vec3) -> String {
    format!("{x} {y} {z}")
}

/// A cell of a CSV file that stays text: it is quoted, and a spreadsheet does not take it for a formula.
pub fn csv_text(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
