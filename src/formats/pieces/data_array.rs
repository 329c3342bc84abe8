//! An array of a piece, on its points or its cells.

use crate::columns::fitting_scalar;
use glam::DVec3;
use rayon::prelude::*;
use tetrascope_core::data::{Field, Grid, Scalar};
use tetrascope_core::error::Result;

#[derive(Clone)]
pub struct DataArray {
    pub name: String,
    pub width: usize,
    pub values: Vec<f64>,
    /// The type that the file gives them.
    pub scalar: Scalar,
    pub on_cells: bool,
}

impl DataArray {
    pub fn on_points(name: impl Into<String>, width: usize, values: Vec<f64>, scalar: Scalar) -> Self {
        Self { name: name.into(), width, values, scalar, on_cells: false }
    }

    /// From all the values of one component, then all of the next.
    pub fn from_components(name: impl Into<String>, components: &[&[f64]], scalar: Scalar) -> Self {
        let rows = components.iter().map(|component| component.len()).min().unwrap_or(0);
        let width = components.len();
        let values = (0..rows * width).into_par_iter().with_min_len(1 << 14).map(|n| components[n % width][n / width]);
        Self::on_points(name, width, values.collect(), scalar)
    }
    /// VTK takes three or four bytes for a colour, whatever the array's name.
    pub fn is_color(&self) -> bool {
        self.scalar == Scalar::U8 && (3..=4).contains(&self.width)
    }

    pub fn is_normals(&self) -> bool {
        self.width == 3 && self.name.eq_ignore_ascii_case("normals")
    }

    /// Whether the way through a double may have rounded it.
    pub fn is_rounded(&self) -> bool {
        matches!(self.scalar, Scalar::I64 | Scalar::U64)
            && self.values.iter().any(|value| value.abs() >= Scalar::LARGEST_EXACT_WHOLE)
    }

    /// Whether it could be a velocity.
    pub fn is_vector(&self) -> bool {
        (2..=3).contains(&self.width) && !self.is_color()
    }

    /// Whether it says where the other arrays of a lattice have a value.
    pub fn is_mask(&self) -> bool {
        self.name == Grid::MASK && self.width == 1 && self.values.iter().all(|&value| value == 0.0 || value == 1.0)
    }

    pub fn is_finite(&self, index: usize) -> bool {
        self.row(index).iter().all(|value| value.is_finite())
    }
    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    pub fn vector(&self, index: usize) -> DVec3 {
        DVec3::from_array([0, 1, 2].map(|axis| self.row(index).get(axis).copied().unwrap_or(0.0)))
    }

    /// Its rows, `copies` times over.
    pub fn field(&self, name: &str, copies: usize) -> Result<Field> {
        let scalar = fitting_scalar(Some(self.scalar), self.values.par_iter().copied());
        Field::from_fn(name, scalar, copies * self.len(), self.width, |row, component| {
            self.row(row % self.len())[component]
        })
    }

    /// Keeps the rows `kept`, and appends the mean of each list of those.
    pub fn rearrange(&mut self, kept: Option<&[u32]>, means: &[Vec<u32>]) {
        if let Some(kept) = kept {
            let value = |n: usize| self.row(kept[n / self.width] as usize)[n % self.width];
            self.values = (0..kept.len() * self.width).into_par_iter().with_min_len(1 << 14).map(value).collect();
        }
        for rows in means {
            for column in 0..self.width {
                let sum: f64 = rows.iter().map(|&row| self.row(row as usize)[column]).sum();
                self.values.push(sum / rows.len() as f64);
            }
        }
    }
}
