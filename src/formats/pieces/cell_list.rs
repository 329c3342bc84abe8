//! Cells by their types and corners. Types have the numbers of VTK's `vtkCellType.h`, and corners have VTK's order.

use tetrascope_core::error::{Result, ensure};

pub const POLY_VERTEX: u8 = 2;
pub const POLY_LINE: u8 = 4;
pub const TRIANGLE: u8 = 5;
pub const STRIP: u8 = 6;
pub const POLYGON: u8 = 7;
pub const PIXEL: u8 = 8;
pub const QUAD: u8 = 9;
pub const TET: u8 = 10;
pub const VOXEL: u8 = 11;
pub const HEXAHEDRON: u8 = 12;
pub const WEDGE: u8 = 13;
pub const PYRAMID: u8 = 14;
pub const QUADRATIC_LINE: u8 = 21;
pub const QUADRATIC_TRIANGLE: u8 = 22;
pub const QUADRATIC_QUAD: u8 = 23;
pub const QUADRATIC_TET: u8 = 24;
pub const QUADRATIC_HEXAHEDRON: u8 = 25;
pub const QUADRATIC_WEDGE: u8 = 26;
pub const QUADRATIC_PYRAMID: u8 = 27;
pub const POLYHEDRON: u8 = 42;
/// Not VTK's: a tet, pyramid, wedge or hexahedron that is given by its faces, as a polyhedron is.
pub const SIMPLE_POLYHEDRON: u8 = 142;

/// The corners at the ends of a quadratic tet's edges, in the order of the nodes on them. A triangle has the first three.
pub const EDGES: [[usize; 2]; 6] = [[0, 1], [1, 2], [0, 2], [0, 3], [1, 3], [2, 3]];

pub fn dimension(kind: u8) -> usize {
    match kind {
        10..=16 | 24..=27 | 29 | 31..=33 | 37 | POLYHEDRON | 71..=74 | 78..=81 | SIMPLE_POLYHEDRON => 3,
        5..=9 | 22 | 23 | 28 | 30 | 34 | 69 | 70 | 76 | 77 => 2,
        3 | POLY_LINE | QUADRATIC_LINE => 1,
        _ => 0,
    }
}

/// The type of a cell of a linear type's shape that has this many nodes.
pub fn with_nodes(linear: u8, nodes: usize) -> u8 {
    match (linear, nodes) {
        (TRIANGLE, 6..=7) => QUADRATIC_TRIANGLE,
        (QUAD, 8..) => QUADRATIC_QUAD,
        (TET, 10..=15) => QUADRATIC_TET,
        (HEXAHEDRON, 20..) => QUADRATIC_HEXAHEDRON,
        (WEDGE, 15..) => QUADRATIC_WEDGE,
        (PYRAMID, 13..) => QUADRATIC_PYRAMID,
        _ => linear,
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct CellList {
    /// A polyhedron has its number of faces, then each face's size and corners.
    pub corners: Vec<u32>,
    pub ends: Vec<usize>,
    pub types: Vec<u8>,
}

impl CellList {
    pub fn len(&self) -> usize {
        self.types.len()
    }

    pub fn get(&self, index: usize) -> (u8, &[u32]) {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        (self.types[index], &self.corners[start..self.ends[index]])
    }

    pub fn push(&mut self, kind: u8, corners: &[u32]) {
        self.corners.extend_from_slice(corners);
        self.ends.push(self.corners.len());
        self.types.push(kind);
    }

    /// Cells of a linear type's shape, with `size` nodes each.
    pub fn push_alike(&mut self, linear: u8, size: usize, corners: &[u32]) -> Result<()> {
        ensure!(size > 0 && corners.len().is_multiple_of(size), "expected {size} points for each cell");
        for cell in corners.chunks(size) {
            self.push(with_nodes(linear, size), cell);
        }
        Ok(())
    }

    /// Appends cells that end at `ends` among `corners`, still without their types.
    pub fn push_untyped(&mut self, mut corners: Vec<u32>, ends: Vec<usize>) -> Result<()> {
        let used = ends.last().copied().unwrap_or(0);
        ensure!(ends.is_sorted() && used <= corners.len(), "a cell's offset is out of range");
        corners.truncate(used);
        if self.ends.is_empty() {
            self.corners = corners;
            self.ends = ends;
            return Ok(());
        }
        let before = self.corners.len();
        self.ends.extend(ends.iter().map(|end| before + end));
        self.corners.extend(corners);
        Ok(())
    }

    pub fn push_polyhedron(&mut self, faces: &[&[u32]]) {
        let with_size = |size: usize| faces.iter().filter(|face| face.len() == size).count();
        let is_simple =
            matches!((faces.len(), with_size(3), with_size(4)), (4, 4, 0) | (5, 4, 1) | (5, 2, 3) | (6, 0, 6));
        self.corners.push(faces.len() as u32);
        for face in faces {
            self.corners.push(face.len() as u32);
            self.corners.extend_from_slice(face);
        }
        self.ends.push(self.corners.len());
        self.types.push(if is_simple { SIMPLE_POLYHEDRON } else { POLYHEDRON });
    }

    pub fn check(&self) -> Result<()> {
        let count = self.ends.len();
        ensure!(self.len() == count, "expected the types of {count} cells, but found {}", self.len());
        Ok(())
    }
}
