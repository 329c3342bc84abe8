//! One piece of a data set as a file holds it, whatever the encoding.
use super::cell_list::{CellList, PIXEL, POLY_LINE, POLY_VERTEX, VOXEL, dimension};
use super::data_array::DataArray;
use glam::{DMat3, DVec3, UVec3};
use rayon::prelude::*;
use std::sync::Arc;
use tetrascope_core::data::{Bounds, Lattice, MAX_ELEMENTS, PatchKind};
use tetrascope_core::error::{Result, ensure};

/// What a file says of a part of its boundary.
#[derive(Clone)]
pub struct StatedPatch {
    pub kind: PatchKind,
    /// The name of a cyclic patch's other half.
    pub partner: String,
}

/// Pieces and moments share their points and cells where those are the same.
#[derive(Clone, Default)]
pub struct Piece {
    pub points: Arc<Vec<DVec3>>,
    pub cells: Arc<CellList>,
    /// The points along each axis of a structured piece, x running fastest. It lists no cells.
    pub counts: Option<UVec3>,
    /// Where those points are evenly spaced.
    pub lattice: Option<Lattice>,
    pub arrays: Vec<DataArray>,
    pub time: Option<f64>,
    /// A piece with a name, and with fewer dimensions than others, is a patch of their boundary.
    pub name: String,
    pub stated: Option<StatedPatch>,
}

/// From `width` values a point, of which the first three count.
pub fn vectors(values: &[f64], width: usize) -> Vec<DVec3> {
    let vector = |row: &[f64]| DVec3::from_array([0, 1, 2].map(|axis| row.get(axis).copied().unwrap_or(0.0)));
    values.par_chunks_exact(width.max(1)).with_min_len(1 << 14).map(vector).collect()
}

/// From all the x, all the y and perhaps all the z.
pub fn vectors_by_axis(axes: &[Vec<f64>]) -> Result<Vec<DVec3>> {
    let are_alike = axes.len() >= 2 && axes.iter().all(|axis| axis.len() == axes[0].len());
    ensure!(are_alike, "some of the points' coordinates are missing");
    let vector = |row: usize| DVec3::new(axes[0][row], axes[1][row], axes.get(2).map_or(0.0, |z| z[row]));
    Ok((0..axes[0].len()).map(vector).collect())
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
        self.counts.map_or(self.cells.len(), |counts| (counts.max(UVec3::splat(2)) - 1).element_product() as usize)
    }

    /// The highest of its cells'.
    pub fn dimension(&self) -> usize {
        match self.counts {
            Some(counts) => counts.cmpgt(UVec3::ONE).bitmask().count_ones() as usize,
            None => self.cells.types.chunk_by(|a, b| a == b).map(|run| dimension(run[0])).max().unwrap_or(0),
        }
    }

    /// Whether the two differ at most in where their points are, and in their arrays.
    pub fn has_cells_of(&self, other: &Self) -> bool {
        let same_cells = Arc::ptr_eq(&self.cells, &other.cells) || self.cells == other.cells;
        same_cells && self.counts == other.counts && self.points.len() == other.points.len()
    }

    pub fn has_points_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.points, &other.points) || self.points == other.points
    }

    pub fn without_arrays(&self) -> Self {
        Self {
            points: self.points.clone(),
            cells: self.cells.clone(),
            arrays: Vec::new(),
            name: self.name.clone(),
            stated: self.stated.clone(),
            ..*self
        }
    }

    /// A cell's type and corners. `spare` holds those of a structured piece.
    pub fn cell<'a>(&'a self, index: usize, spare: &'a mut [u32; 8]) -> (u8, &'a [u32]) {
        let Some(counts) = self.counts else { return self.cells.get(index) };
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
    pub fn place_points(&mut self, point: impl Fn(UVec3) -> DVec3 + Sync) -> Result<()> {
        let counts = self.counts.unwrap_or(UVec3::ONE);
        ensure!(!self.arrays.is_empty(), "the grid has no values");
        self.check_arrays(counts.element_product() as usize)?;
        let coords = |n: u32| UVec3::new(n % counts.x, n / counts.x % counts.y, n / counts.x / counts.y);
        let indices = (0..counts.element_product()).into_par_iter().with_min_len(1 << 14);
        self.points = Arc::new(indices.map(|n| point(coords(n))).collect());
        Ok(())
    }

    /// `steps` has a column for each axis of the grid.
    pub fn place_evenly(&mut self, first: DVec3, steps: DMat3) -> Result<()> {
        self.place_points(|coords| first + steps * coords.as_dvec3())?;
        let counts = self.counts.unwrap_or(UVec3::ONE);
        let spacing = DVec3::from_array([0, 1, 2].map(|axis| steps.col(axis).length()));
        let [x, y, z] = [0, 1, 2].map(|axis| steps.col(axis).try_normalize().unwrap_or(DVec3::AXES[axis]));
        let mut axes = DMat3::from_cols(x, y, z);
        if axes.abs_diff_eq(DMat3::IDENTITY, 1e-12) {
            axes = DMat3::IDENTITY;
        }
        // Only perpendicular, right-handed unit vectors span a volume of one.
        if axes.determinant() > 1.0 - 1e-5 {
            let high = first + spacing * (counts - 1).as_dvec3();
            self.lattice = Lattice::new(Bounds { low: first, high }, counts).ok().map(|own| Lattice { axes, ..own });
        }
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
        self.cells.check()?;
        ensure!(
            self.counts.is_none_or(|counts| counts.element_product() as usize == self.points.len()),
            "some of the grid's points are missing"
        );
        self.check_arrays(self.points.len())?;
        Ok(self)
    }
}
