//! VTK's legacy `.vtk` files up to version 5.1: lines of keywords, each followed by text or big-endian values.
use super::arrays::{cut_short, decode, parse};
use super::data_array::DataArray;
use super::piece::{POLY_LINE, POLY_VERTEX, POLYGON, Piece, STRIP, structured_counts, vectors};
use crate::columns::{Scalar, index};
use glam::{DMat3, DVec3};
use tetrascope_core::compute::Progress;
use tetrascope_core::error::{Result, bail, ensure, failure};

pub fn is_legacy(bytes: &[u8]) -> bool {
    memchr::memmem::find(&bytes[..bytes.len().min(64)].to_ascii_lowercase(), b"# vtk datafile").is_some()
}

struct Words(Vec<String>);

impl Words {
    fn text(&self, index: usize) -> Result<&str> {
        self.0.get(index).map(String::as_str).ok_or_else(|| failure!("the line `{}` is cut short", self.0.join(" ")))
    }

    fn count(&self, index: usize) -> Result<usize> {
        self.text(index)?.parse().map_err(|_| failure!("expected a count in `{}`", self.0.join(" ")))
    }

    fn vector(&self) -> Result<DVec3> {
        let [x, y, z] = [1, 2, 3].map(|index| parse(self.text(index)?.as_bytes()));
        Ok(DVec3::new(x?, y?, z?))
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    binary: bool,
}

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(cut_short)
    }

    fn line(&mut self) -> Result<&'a [u8]> {
        ensure!(!self.rest.is_empty(), "the data is cut short");
        self.take(memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |end| end + 1))
    }

    fn comes_next(&self, keyword: &str) -> bool {
        self.rest
            .trim_ascii_start()
            .get(..keyword.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(keyword.as_bytes()))
    }

    /// Skips blank lines, and blocks of metadata, which end with one.
    fn is_at_end(&mut self) -> bool {
        while self.comes_next("METADATA") {
            self.rest = self.rest.trim_ascii_start();
            while self.line().is_ok_and(|line| !line.trim_ascii().is_empty()) {}
        }
        self.rest = self.rest.trim_ascii_start();
        self.rest.is_empty()
    }

    fn words(&mut self) -> Result<Words> {
        ensure!(!self.is_at_end(), "the data is cut short");
        let line = self.line()?;
        let words = line[..line.len().min(1024)].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        Ok(Words(words.map(|word| percent_encoding::percent_decode(word).decode_utf8_lossy().into()).collect()))
    }

    fn values<T: Send>(&mut self, count: usize, kind: &str, convert: impl Fn(f64) -> T + Sync) -> Result<Vec<T>> {
        if self.binary {
            let scalar = Scalar::named(kind)?;
            return Ok(decode(self.take(count.saturating_mul(scalar.size()))?, scalar, true, convert));
        }
        let mut next = || {
            self.rest = self.rest.trim_ascii_start();
            ensure!(!self.rest.is_empty(), "the data is cut short");
            parse(self.take(self.rest.iter().position(u8::is_ascii_whitespace).unwrap_or(self.rest.len()))?)
        };
        (0..count).map(|_| next().map(&convert)).collect()
    }

    /// None for strings and bits, which are passed over.
    fn numbers(&mut self, count: usize, kind: &str) -> Result<Option<Vec<f64>>> {
        match (kind.to_ascii_lowercase().as_str(), self.binary) {
            ("bit", true) => _ = self.take(count.div_ceil(8))?,
            ("string" | "utf8_string", false) => {
                for _ in 0..count {
                    self.line()?;
                }
            }
            ("string" | "utf8_string", true) => {
                for _ in 0..count {
                    // The top two bits say how many bytes the length has.
                    let first = self.take(1)?[0];
                    let more = self.take((8 >> (first >> 6)) - 1)?;
                    self.take(more.iter().fold(usize::from(first & 63), |len, &byte| len << 8 | usize::from(byte)))?;
                }
            }
            _ => return self.values(count, kind, f64::from).map(Some),
        }
        Ok(None)
    }

    fn cells(&mut self, header: &Words, piece: &mut Piece) -> Result<()> {
        let count = header.count(1)?;
        let size = header.count(2)?;
        if self.comes_next("OFFSETS") {
            let kind = self.words()?;
            let offsets = self.values(count, kind.text(1)?, |offset| offset as usize)?;
            let kind = self.words()?;
            return piece.push_cells(self.values(size, kind.text(1)?, index)?, offsets.get(1..).unwrap_or_default());
        }
        let sized = self.values(size, "int", index)?;
        let mut rest = &sized[..];
        for _ in 0..count {
            let len = *rest.split_off_first().ok_or_else(cut_short)?;
            piece.corners.extend_from_slice(rest.split_off(..len as usize).ok_or_else(cut_short)?);
            piece.ends.push(piece.corners.len());
        }
        Ok(())
    }
}

pub fn read(bytes: &[u8], progress: &Progress) -> Result<Piece> {
    let mut reader = Reader { rest: bytes, binary: false };
    let mut piece = Piece::default();
    // The version, and a title that may be blank.
    for _ in 0..2 {
        reader.line().map(drop)?;
    }
    reader.binary = reader.words()?.text(0)?.eq_ignore_ascii_case("BINARY");
    let mut origin = DVec3::ZERO;
    let mut spacing = DVec3::ONE;
    let mut axes = [const { Vec::new() }; 3];
    // Whether the arrays that follow are on cells, and how many rows they have.
    let mut section: Option<(bool, usize)> = None;
    while !reader.is_at_end() {
        progress.check()?;
        let words = reader.words()?;
        let keyword = words.text(0)?.to_ascii_uppercase();
        let (on_cells, rows) = section.unwrap_or_default();
        let bytes_kind = if reader.binary { "unsigned_char" } else { "float" };
        let mut array = |reader: &mut Reader, name: &str, width: usize, rows: usize, kind: &str| -> Result<()> {
            match reader.numbers(rows.saturating_mul(width), kind)? {
                Some(mut values) if section.is_some() => {
                    // Text gives colours from 0 to 1.
                    if keyword == "COLOR_SCALARS" && !reader.binary {
                        values = values.iter().map(|fraction| (255.0 * fraction).round()).collect();
                    }
                    let is_bytes = keyword == "COLOR_SCALARS" || kind.eq_ignore_ascii_case("unsigned_char");
                    piece.arrays.push(DataArray { name: name.into(), width, values, is_bytes, on_cells })
                }
                Some(values) if ["TimeValue", "TIME"].contains(&name) => piece.time = values.first().copied(),
                _ => {}
            }
            Ok(())
        };
        match keyword.as_str() {
            "SCALARS" => {
                if reader.comes_next("LOOKUP_TABLE") {
                    reader.words()?;
                }
                array(&mut reader, words.text(1)?, words.count(3).unwrap_or(1), rows, words.text(2)?)?;
            }
            "VECTORS" | "NORMALS" => array(&mut reader, words.text(1)?, 3, rows, words.text(2)?)?,
            "TENSORS" => array(&mut reader, words.text(1)?, 9, rows, words.text(2)?)?,
            "TENSORS6" => array(&mut reader, words.text(1)?, 6, rows, words.text(2)?)?,
            "GLOBAL_IDS" | "PEDIGREE_IDS" | "EDGE_FLAGS" => {
                array(&mut reader, words.text(1)?, 1, rows, words.text(2)?)?
            }
            "TEXTURE_COORDINATES" => _ = reader.numbers(rows.saturating_mul(words.count(2)?), words.text(3)?)?,
            "COLOR_SCALARS" => array(&mut reader, words.text(1)?, words.count(2)?, rows, bytes_kind)?,
            "LOOKUP_TABLE" => _ = reader.numbers(words.count(2)?.saturating_mul(4), bytes_kind)?,
            "FIELD" => {
                for _ in 0..words.count(2)? {
                    let member = reader.words()?;
                    if member.text(0)? != "NULL_ARRAY" {
                        array(&mut reader, member.text(0)?, member.count(1)?, member.count(2)?, member.text(3)?)?;
                    }
                }
            }
            "POINT_DATA" | "CELL_DATA" => section = Some((keyword == "CELL_DATA", words.count(1)?)),
            "POINTS" => {
                piece.points = vectors(reader.values(words.count(1)?.saturating_mul(3), words.text(2)?, f64::from)?)
            }
            "CELLS" => reader.cells(&words, &mut piece)?,
            "CELL_TYPES" => piece.types = reader.values(words.count(1)?, "int", |kind| kind as u8)?,
            "VERTICES" | "LINES" | "POLYGONS" | "TRIANGLE_STRIPS" => {
                reader.cells(&words, &mut piece)?;
                let kind = match keyword.as_str() {
                    "VERTICES" => POLY_VERTEX,
                    "LINES" => POLY_LINE,
                    "POLYGONS" => POLYGON,
                    _ => STRIP,
                };
                piece.types.resize(piece.ends.len(), kind);
            }
            "DIMENSIONS" => piece.counts = Some(structured_counts(words.vector()?)?),
            "ORIGIN" => origin = words.vector()?,
            "SPACING" | "ASPECT_RATIO" => spacing = words.vector()?,
            "X_COORDINATES" | "Y_COORDINATES" | "Z_COORDINATES" => {
                axes[usize::from(keyword.as_bytes()[0] - b'X')] =
                    reader.values(words.count(1)?, words.text(2)?, f64::from)?;
            }
            "DATASET" => {}
            _ => bail!(
                "expected a VTK keyword, but found `{}`",
                keyword.chars().take(40).collect::<String>().escape_debug()
            ),
        }
    }
    match piece.counts {
        Some(_) if !axes[0].is_empty() => piece.place_on_axes(axes)?,
        Some(_) if piece.points.is_empty() => piece.place_evenly(origin, DMat3::from_diagonal(spacing))?,
        _ => {}
    }
    piece.checked()
}
