//! The parts of an EnSight Gold geometry file, unstructured or structured.

use super::stream::Stream;
use crate::pieces::cell_list::*;
use crate::pieces::{DataArray, Piece, structured_counts, vectors_by_axis};
use glam::DVec3;
use std::ops::Range;
use tetrascope_core::data::Scalar;
use tetrascope_core::error::{Result, bail, ensure, failure};

/// Each name ends in its number of nodes.
const SHAPES: [(&str, u8); 7] = [
    ("bar", POLY_LINE),
    ("tria", TRIANGLE),
    ("quad", QUAD),
    ("tetra", TET),
    ("pyramid", PYRAMID),
    ("penta", WEDGE),
    ("hexa", HEXAHEDRON),
];

#[derive(Clone)]
pub struct Part {
    pub number: usize,
    pub piece: Piece,
    /// The cells of each type, by its name.
    pub sections: Vec<(String, Range<usize>)>,
}

pub struct Geometry {
    pub is_binary: bool,
    pub parts: Vec<Part>,
}

struct Reader<'a> {
    stream: Stream<'a>,
    has_node_ids: bool,
    has_element_ids: bool,
}

fn flags(name: &str, values: Vec<f64>, on_cells: bool) -> DataArray {
    DataArray { name: name.into(), width: 1, values, scalar: Scalar::I32, on_cells }
}

impl Reader<'_> {
    fn axes(&mut self, counts: [usize; 3]) -> Result<Vec<Vec<f64>>> {
        counts.into_iter().map(|count| self.stream.floats(count)).collect()
    }

    fn coordinates(&mut self) -> Result<Vec<DVec3>> {
        let count = self.stream.count()?;
        self.stream.whole_numbers(if self.has_node_ids { count } else { 0 })?;
        vectors_by_axis(&self.axes([count; 3])?)
    }

    fn block(&mut self, words: &[String], piece: &mut Piece) -> Result<()> {
        let has = |word: &str| words.iter().any(|own| own == word);
        let mut counts = DVec3::from_slice(&self.stream.whole_numbers(3)?);
        if has("range") {
            let range = self.stream.whole_numbers(6)?;
            counts = DVec3::from_array([0, 2, 4].map(|axis| range[axis + 1] - range[axis] + 1.0));
        }
        let counts = structured_counts(counts)?;
        let sizes = counts.to_array().map(|count| count as usize);
        let total = counts.element_product() as usize;
        piece.counts = Some(counts);
        if has("uniform") {
            let values = self.stream.floats(6)?;
            let axis = |n: usize| (0..sizes[n]).map(|step| values[n] + step as f64 * values[3 + n]).collect();
            piece.points = crossed([0, 1, 2].map(axis).to_vec())?.into();
        } else if has("rectilinear") {
            piece.points = crossed(self.axes(sizes)?)?.into();
        } else {
            piece.points = vectors_by_axis(&self.axes([total; 3])?)?.into();
        }
        if has("iblanked") {
            piece.arrays.push(flags("iblank", self.stream.whole_numbers(total)?, false));
        }
        Ok(())
    }

    fn cells(&mut self, kind: &str, cells: &mut CellList) -> Result<()> {
        let stream = &mut self.stream;
        let count = stream.count()?;
        stream.whole_numbers(if self.has_element_ids { count } else { 0 })?;
        if kind == "nsided" || kind == "nfaced" {
            let face_counts = if kind == "nfaced" { stream.counts(count)? } else { Vec::new() };
            let sizes = stream.counts(if kind == "nfaced" { face_counts.iter().sum() } else { count })?;
            let corners = stream.indices(sizes.iter().sum())?;
            let mut rest = &corners[..];
            let mut faces = sizes.iter().filter_map(|&size| rest.split_off(..size));
            for &face_count in &face_counts {
                cells.push_polyhedron(&faces.by_ref().take(face_count).collect::<Vec<_>>());
            }
            for face in faces {
                cells.push(POLYGON, face);
            }
            return Ok(());
        }
        let shape = |&(name, linear): &(&str, u8)| Some((linear, kind.strip_prefix(name)?.parse::<u8>().ok()?));
        let found = if kind == "point" { Some((POLY_VERTEX, 1)) } else { SHAPES.iter().find_map(shape) };
        let (linear, size) =
            found.ok_or_else(|| failure!("expected a type of element, but found `{}`", kind.escape_debug()))?;
        cells.push_alike(linear, size.into(), &stream.indices(count * usize::from(size))?)
    }

    /// The word `part` has been read. Also returns whether another follows.
    fn part(&mut self) -> Result<(Part, bool)> {
        let number = self.stream.part_number()?;
        let name = self.stream.line()?;
        let mut piece =
            Piece { name: if name.is_empty() { format!("part {number}") } else { name }, ..Piece::default() };
        let mut cells = CellList::default();
        let mut sections = Vec::new();
        let mut ghosts = Vec::new();
        let mut has_next = false;
        while !has_next && !self.stream.is_at_end() {
            let words = self.stream.keywords()?;
            match words[0].as_str() {
                "part" => has_next = true,
                "coordinates" => piece.points = self.coordinates()?.into(),
                "block" => self.block(&words, &mut piece)?,
                "ghost_flags" => ghosts = self.stream.whole_numbers(piece.cell_count())?,
                "node_ids" => _ = self.stream.whole_numbers(piece.points.len())?,
                "element_ids" => _ = self.stream.whole_numbers(piece.cell_count())?,
                kind => {
                    let first = cells.len();
                    self.cells(kind.trim_start_matches("g_"), &mut cells)?;
                    ghosts.resize(cells.len(), f64::from(kind.starts_with("g_")));
                    sections.push((kind.into(), first..cells.len()));
                }
            }
        }
        if ghosts.iter().any(|&flag| flag != 0.0) {
            piece.arrays.push(flags("vtkGhostLevels", ghosts, true));
        }
        Ok((Part { number, piece: Piece { cells: cells.into(), ..piece }, sections }, has_next))
    }
}

/// All the points of a grid on these axes, x running fastest.
fn crossed(axes: Vec<Vec<f64>>) -> Result<Vec<DVec3>> {
    let mut points = Vec::new();
    tetrascope_core::compute::reserve(&mut points, axes.iter().map(Vec::len).product())?;
    for &z in &axes[2] {
        for &y in &axes[1] {
            points.extend(axes[0].iter().map(|&x| DVec3::new(x, y, z)));
        }
    }
    Ok(points)
}

pub fn read(bytes: &[u8]) -> Result<Geometry> {
    let start = bytes[..bytes.len().min(80)].to_ascii_lowercase();
    if memchr::memmem::find(&start, b"fortran binary").is_some() {
        bail!("Fortran binary files cannot be read; write the case as C binary or as text");
    }
    let is_binary = start.starts_with(b"c binary");
    let mut stream = Stream::new(bytes, is_binary);
    for _ in 0..if is_binary { 3 } else { 2 } {
        stream.line()?;
    }
    let mut has_ids =
        || stream.keywords().map(|words| words.last().is_some_and(|word| word == "given" || word == "ignore"));
    let mut reader = Reader { has_node_ids: has_ids()?, has_element_ids: has_ids()?, stream };
    let mut words = reader.stream.keywords()?;
    if words[0] == "extents" {
        reader.stream.floats(6)?;
        words = reader.stream.keywords()?;
    }
    ensure!(words[0] == "part", "expected `part`, but found `{}`", words[0].escape_debug());
    let mut parts = Vec::new();
    loop {
        let (part, has_next) = reader.part()?;
        parts.push(part);
        if !has_next {
            return Ok(Geometry { is_binary, parts });
        }
    }
}
