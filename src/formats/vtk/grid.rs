//! Values on the nodes of a lattice, without a velocity.

use super::data_array::DataArray;
use crate::columns::fitting_scalar;
use glam::UVec3;
use rayon::prelude::*;
use tetrascope_core::data::{Field, Grid, Lattice, Warnings};
use tetrascope_core::error::Result;

/// An array `valid` masks the first field, and the points that are `hidden` have no value in any.
pub fn grid(lattice: Lattice, arrays: &[DataArray], hidden: &[bool], warnings: &mut Warnings) -> Result<Grid> {
    let (on_cells, on_points): (Vec<&DataArray>, Vec<&DataArray>) = arrays.iter().partition(|array| array.on_cells);
    if !on_cells.is_empty() {
        let names = on_cells.iter().map(|array| array.name.as_str()).collect::<Vec<_>>().join(", ");
        warnings.push(format!("A lattice has values on its points, so these on cells were left out: {names:.300}."));
    }
    let (masks, others): (Vec<&DataArray>, Vec<&DataArray>) =
        on_points.into_iter().partition(|array| array.is_mask() && arrays.len() > 1);
    // VTK runs x fastest.
    let strides = UVec3::new(1, lattice.counts.x, lattice.counts.x * lattice.counts.y);
    let mut fields = Vec::new();
    for (index, array) in others.into_iter().enumerate() {
        let value = |row: usize, component: usize| {
            let is_masked = index == 0 && masks.iter().any(|mask| mask.values[row] == 0.0);
            if is_masked || hidden.get(row) == Some(&true) { f64::NAN } else { array.row(row)[component] }
        };
        let values = (0..array.values.len()).into_par_iter().map(|n| value(n / array.width, n % array.width));
        let scalar = fitting_scalar(Some(array.scalar), values);
        fields.push(Field::from_fn(&array.name, scalar, lattice.len(), array.width, |node, component| {
            value(lattice.coords(node).dot(strides) as usize, component)
        })?);
    }
    Grid::new(lattice, fields)
}
