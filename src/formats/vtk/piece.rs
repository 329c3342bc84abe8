//! One piece of a data set as a file holds it, whatever the encoding.
use super::data_array::DataArray;
use glam::{DMat3, DVec3, UVec3};
use tetrascope_core::data::{Bounds, Lattice, MAX_ELEMENTS};
use tetrascope_core::error::{Result, ensure};

/// VTK's numbers for the types of cell that other layouts are turned into.
pub const POLY_VERTEX: u8 = 2;
pub const POLY_LINE: u8 = 4;
pub const STRIP: u8 = 6;
pub const POLYGON: u8 = 7;
pub const PIXEL: u8 = 8;
pub const VOXEL: u8 = 11;
pub const POLYHEDRON: u8 = 42;

#[derive(Default)]
pub struct Piece {
    pub points: Vec<DVec3>,
    /// Each cell's corners. A polyhedron has its number of faces, then each face's size and corners.
    pub corners: Vec<u32>,
    pub ends: Vec<usize>,
    pub types: Vec<u8>,
    /// The points along each axis of a structured piece, x running fastest. It lists no cells.
    pub counts: Option<UVec3>,
    /// Where those points are evenly spaced along the axes.
    pub lattice: Option<Lattice>,
    pub arrays: Vec<DataArray>,
    pub time: Option<f64>,
}

pub fn vectors(values: Vec<f64>) -> Vec<DVec3> {
    values.as_chunks().0.iter().map(|&xyz| DVec3::from_array(xyz)).collect()
}

pub fn structured_counts(counts: DVec3) -> Result<UVec3> {
    ensure!(
        counts.min_element() >= 1.0 && counts.element_product() <= MAX_ELEMENTS as f64,
        "a grid of {counts} points is empty or too large"
    );
    Ok(counts.as_uvec3())
}

impl Piece {
    pub fn cell_count(&self) -> usize {
        self.counts.map_or(self.types.len(), |counts| (counts.max(UVec3::splat(2)) - 1).element_product() as usize)
    }

    /// Appends cells that end at `ends` among `corners`.
    pub fn push_cells(&mut self, corners: Vec<u32>, ends: &[usize]) -> Result<()> {
        ensure!(
            ends.is_sorted() && ends.last().is_none_or(|&end| end <= corners.len()),
            "a cell's offset is out of range"
        );
        let before = self.corners.len();
        self.ends.extend(ends.iter().map(|end| before + end));
        self.corners.extend_from_slice(&corners[..ends.last().copied().unwrap_or(0)]);
        Ok(())
    }

    /// A cell's type and corners. `spare` holds those of a structured piece.
    pub fn cell<'a>(&'a self, index: usize, spare: &'a mut [u32; 8]) -> (u8, &'a [u32]) {
        let Some(counts) = self.counts else {
            return (
                self.types[index],
                &self.corners[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]],
            );
        };
        let cells = counts.max(UVec3::splat(2)) - 1;
        let index = index as u32;
        let strides = UVec3::new(1, counts.x, counts.x * counts.y);
        spare[0] = UVec3::new(index % cells.x, index / cells.x % cells.y, index / cells.x / cells.y).dot(strides);
        let mut len = 1;
        for axis in (0..3).filter(|&axis| counts[axis] > 1) {
            for corner in 0..len {
                spare[len + corner] = spare[corner] + strides[axis];
            }
            len *= 2;
        }
        ([POLY_VERTEX, POLY_LINE, PIXEL, VOXEL][len.ilog2() as usize], &spare[..len])
    }

    /// Gives a structured piece its points. Its arrays must be there already, to vouch for their number.
    pub fn place_points(&mut self, point: impl Fn(UVec3) -> DVec3) -> Result<()> {
        let counts = self.counts.unwrap_or(UVec3::ONE);
        ensure!(!self.arrays.is_empty(), "the grid has no values");
        self.check_arrays(counts.element_product() as usize)?;
        let coords = (0..counts.element_product())
            .map(|n| UVec3::new(n % counts.x, n / counts.x % counts.y, n / counts.x / counts.y));
        self.points = coords.map(point).collect();
        Ok(())
    }

    /// `steps` has a column for each axis of the grid.
    pub fn place_evenly(&mut self, first: DVec3, steps: DMat3) -> Result<()> {
        self.place_points(|coords| first + steps * coords.as_dvec3())?;
        let counts = self.counts.unwrap_or(UVec3::ONE);
        let high = self.points[self.points.len() - 1];
        let upright = steps == DMat3::from_diagonal(steps.diagonal());
        self.lattice = Lattice::new(Bounds { low: first, high }, counts).ok().filter(|_| upright);
        Ok(())
    }

    pub fn place_on_axes(&mut self, axes: [Vec<f64>; 3]) -> Result<()> {
        let counts = self.counts.unwrap_or_default().to_array();
        ensure!(axes.iter().map(Vec::len).eq(counts.map(|count| count as usize)), "the grid's coordinates are missing");
        self.place_points(|coords| DVec3::from_array([0, 1, 2].map(|axis| axes[axis][coords[axis] as usize])))
    }

    fn check_arrays(&self, points: usize) -> Result<()> {
        for DataArray { name, width, values, on_cells, .. } in &self.arrays {
            let count = if *on_cells { self.cell_count() } else { points };
            ensure!(
                *width > 0 && count.checked_mul(*width) == Some(values.len()),
                "expected `{name}` for {count} points or cells, but found {} values",
                values.len()
            );
        }
        Ok(())
    }

    /// Fails unless its parts agree in their sizes.
    pub fn checked(self) -> Result<Self> {
        ensure!(
            self.ends.len() == self.types.len(),
            "expected the types of {} cells, but found {}",
            self.ends.len(),
            self.types.len()
        );
        ensure!(
            self.counts.is_none_or(|counts| counts.element_product() as usize == self.points.len()),
            "some of the grid's points are missing"
        );
        self.check_arrays(self.points.len())?;
        Ok(self)
    }
}
