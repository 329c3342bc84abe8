//! Lines and numbers, for every format that is text.

use crate::bytes::item;
use tetrascope_core::data::{Coordinates, Numbers, Scalar};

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

/// Appends numbers to a line, each with the fewest digits that give it back, and with a separator after it.
pub struct Row<'a> {
    bytes: &'a mut Vec<u8>,
    separator: u8,
}

impl<'a> Row<'a> {
    pub fn new(bytes: &'a mut Vec<u8>, separator: u8) -> Self {
        Self { bytes, separator }
    }

    #[inline]
    pub fn word(&mut self, word: &str) -> &mut Self {
        self.bytes.extend_from_slice(word.as_bytes());
        self.bytes.push(self.separator);
        self
    }

    #[inline]
    pub fn floats<F: zmij::Float>(&mut self, values: impl IntoIterator<Item = F>) -> &mut Self {
        for value in values {
            let mut buffer = zmij::Buffer::new();
            let text = buffer.format(value);
            self.word(if text == "NaN" { "nan" } else { text.strip_suffix(".0").unwrap_or(text) });
        }
        self
    }

    #[inline]
    pub fn integers<I: itoa::Integer>(&mut self, values: impl IntoIterator<Item = I>) -> &mut Self {
        for value in values {
            self.word(itoa::Buffer::new().format(value));
        }
        self
    }

    /// With every digit that it has.
    #[inline]
    pub fn position(&mut self, coordinates: &Coordinates, index: usize) -> &mut Self {
        let point = coordinates.get(index);
        if coordinates.are_f32() { self.floats(point.as_vec3().to_array()) } else { self.floats(point.to_array()) }
    }

    /// All the components of one row of a field.
    pub fn values(&mut self, numbers: &Numbers, row: usize) -> &mut Self {
        for component in 0..numbers.components {
            let value = numbers.get(row, component);
            match numbers.scalar {
                Scalar::F32 => self.floats([value as f32]),
                Scalar::F64 => self.floats([value]),
                Scalar::U64 => self.integers([item::<u64>(numbers.cell(row, component), 0)]),
                Scalar::I64 => self.integers([item::<i64>(numbers.cell(row, component), 0)]),
                _ => self.integers([value as i64]),
            };
        }
        self
    }

    /// Ends the line, in place of the last separator.
    pub fn end(&mut self) -> std::io::Result<()> {
        self.bytes.pop();
        self.bytes.push(b'\n');
        Ok(())
    }
}

/// A name as one word of a header, whatever the user called the field.
pub fn one_word(name: &str) -> String {
    if name.is_empty() { "field".into() } else { name.replace(|c: char| c.is_whitespace() || c.is_control(), "_") }
}

/// A cell of a CSV file that stays text: it is quoted, and a spreadsheet does not take it for a formula.
pub fn csv_text(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
