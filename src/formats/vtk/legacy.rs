//! VTK's legacy `.vtk` files up to version 5.1: lines of keywords, each followed by text or big-endian values.
use super::arrays::{cut_short, decode, parse};
use crate::columns::{index, scalar_named};
use crate::pieces::cell_list::{POLY_LINE, POLY_VERTEX, POLYGON, STRIP};
use crate::pieces::{CellList, DataArray, Piece, structured_counts, vectors};
use glam::{DMat3, DVec3};
use tetrascope_core::compute::Progress;
use tetrascope_core::data::Scalar;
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
            let scalar = scalar_named(kind)?;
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

    fn cells(&mut self, header: &Words, cells: &mut CellList) -> Result<()> {
        let count = header.count(1)?;
        let size = header.count(2)?;
        if self.comes_next("OFFSETS") {
            let kind = self.words()?;
            let offsets = self.values(count, kind.text(1)?, |offset| offset as usize)?;
            let kind = self.words()?;
            let ends = offsets.get(1..).unwrap_or_default().to_vec();
            return cells.push_untyped(self.values(size, kind.text(1)?, index)?, ends);
        }
        let sized = self.values(size, "int", index)?;
        let mut rest = &sized[..];
        for _ in 0..count {
            let len = *rest.split_off_first().ok_or_else(cut_short)?;
            cells.corners.extend_from_slice(rest.split_off(..len as usize).ok_or_else(cut_short)?);
            cells.ends.push(cells.corners.len());
        }
        Ok(())
    }
}

/// The arrays that follow `POINT_DATA` or `CELL_DATA`.
#[derive(Clone, Copy)]
struct Section {
    on_cells: bool,
    rows: usize,
}

/// What the statements so far have said.
struct Parser<'a> {
    reader: Reader<'a>,
    piece: Piece,
    cells: CellList,
    section: Option<Section>,
    origin: DVec3,
    spacing: DVec3,
    axes: [Vec<f64>; 3],
}

impl Parser<'_> {
    fn rows(&self) -> usize {
        self.section.map_or(0, |section| section.rows)
    }

    /// Before any section, an array describes the whole data set.
    fn array(&mut self, name: &str, width: usize, rows: usize, kind: &str) -> Result<()> {
        let Some(values) = self.reader.numbers(rows.saturating_mul(width), kind)? else { return Ok(()) };
        if let Some(Section { on_cells, .. }) = self.section {
            let scalar = scalar_named(kind).unwrap_or(Scalar::F64);
            self.piece.arrays.push(DataArray { name: name.into(), width, values, scalar, on_cells });
        } else if ["TimeValue", "TIME"].contains(&name) {
            self.piece.time = values.first().copied();
        }
        Ok(())
    }

    /// One whose line gives its name and its type.
    fn attribute(&mut self, words: &Words, width: usize) -> Result<()> {
        self.array(words.text(1)?, width, self.rows(), words.text(2)?)
    }

    /// Channels from 0 to 255. Text gives them from 0 to 1.
    fn channels(&mut self, count: usize) -> Result<Vec<f64>> {
        let full = if self.reader.binary { 1.0 } else { 255.0 };
        self.reader.values(count, "unsigned_char", |channel| (full * channel).round())
    }

    /// Returns whether the keyword is that of an array.
    fn data_statement(&mut self, keyword: &str, words: &Words) -> Result<bool> {
        match keyword {
            "POINT_DATA" | "CELL_DATA" => {
                self.section = Some(Section { on_cells: keyword == "CELL_DATA", rows: words.count(1)? })
            }
            "SCALARS" => {
                if self.reader.comes_next("LOOKUP_TABLE") {
                    self.reader.words()?;
                }
                self.attribute(words, words.count(3).unwrap_or(1))?;
            }
            "VECTORS" | "NORMALS" => self.attribute(words, 3)?,
            "TENSORS" => self.attribute(words, 9)?,
            "TENSORS6" => self.attribute(words, 6)?,
            "GLOBAL_IDS" | "PEDIGREE_IDS" | "EDGE_FLAGS" => self.attribute(words, 1)?,
            "TEXTURE_COORDINATES" => {
                _ = self.reader.numbers(self.rows().saturating_mul(words.count(2)?), words.text(3)?)?
            }
            "COLOR_SCALARS" => {
                let width = words.count(2)?;
                let values = self.channels(self.rows().saturating_mul(width))?;
                if let Some(Section { on_cells, .. }) = self.section {
                    self.piece.arrays.push(DataArray {
                        name: words.text(1)?.into(),
                        width,
                        values,
                        scalar: Scalar::U8,
                        on_cells,
                    });
                }
            }
            "LOOKUP_TABLE" => _ = self.channels(words.count(2)?.saturating_mul(4))?,
            "FIELD" => {
                for _ in 0..words.count(2)? {
                    let member = self.reader.words()?;
                    if member.text(0)? != "NULL_ARRAY" {
                        self.array(member.text(0)?, member.count(1)?, member.count(2)?, member.text(3)?)?;
                    }
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn cells_of_type(&mut self, words: &Words, kind: u8) -> Result<()> {
        self.reader.cells(words, &mut self.cells)?;
        self.cells.types.resize(self.cells.ends.len(), kind);
        Ok(())
    }

    fn geometry_statement(&mut self, keyword: &str, words: &Words) -> Result<()> {
        let Self { reader, piece, cells, .. } = self;
        match keyword {
            "POINTS" => {
                let values = reader.values(words.count(1)?.saturating_mul(3), words.text(2)?, f64::from)?;
                piece.points = vectors(&values, 3).into();
            }
            "CELLS" => reader.cells(words, cells)?,
            "CELL_TYPES" => cells.types = reader.values(words.count(1)?, "int", |kind| kind as u8)?,
            "VERTICES" => self.cells_of_type(words, POLY_VERTEX)?,
            "LINES" => self.cells_of_type(words, POLY_LINE)?,
            "POLYGONS" => self.cells_of_type(words, POLYGON)?,
            "TRIANGLE_STRIPS" => self.cells_of_type(words, STRIP)?,
            "DIMENSIONS" => piece.counts = Some(structured_counts(words.vector()?)?),
            "ORIGIN" => self.origin = words.vector()?,
            "SPACING" | "ASPECT_RATIO" => self.spacing = words.vector()?,
            "X_COORDINATES" | "Y_COORDINATES" | "Z_COORDINATES" => {
                let axis = usize::from(keyword.as_bytes()[0] - b'X');
                self.axes[axis] = reader.values(words.count(1)?, words.text(2)?, f64::from)?;
            }
            "DATASET" => {}
            _ => bail!("expected a VTK keyword, but found `{}`", format!("{keyword:.40}").escape_debug()),
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Piece> {
        if self.piece.counts.is_some() && !self.axes[0].is_empty() {
            self.piece.place_on_axes(self.axes)?;
        } else if self.piece.counts.is_some() && self.piece.points.is_empty() {
            self.piece.place_evenly(self.origin, DMat3::from_diagonal(self.spacing))?;
        }
        Ok(Piece { cells: self.cells.into(), ..self.piece })
    }
}

pub fn read(bytes: &[u8], progress: &Progress) -> Result<Piece> {
    let mut reader = Reader { rest: bytes, binary: false };
    // The version, and a title that may be blank.
    reader.line()?;
    reader.line()?;
    reader.binary = reader.words()?.text(0)?.eq_ignore_ascii_case("BINARY");
    let mut parser = Parser {
        reader,
        piece: Piece::default(),
        cells: CellList::default(),
        section: None,
        origin: DVec3::ZERO,
        spacing: DVec3::ONE,
        axes: Default::default(),
    };
    while !parser.reader.is_at_end() {
        progress.check()?;
        let words = parser.reader.words()?;
        let keyword = words.text(0)?.to_ascii_uppercase();
        if !parser.data_statement(&keyword, &words)? {
            parser.geometry_statement(&keyword, &words)?;
        }
    }
    parser.finish()
}
