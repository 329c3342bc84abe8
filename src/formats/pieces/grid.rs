//! Values on the nodes of a lattice, without a velocity.

use super::arrays::Arrays;
use super::{DataArray, Piece, Reading};
use crate::columns::fitting_scalar;
use glam::{DVec3, UVec3};
use rayon::prelude::*;
use tetrascope_core::compute::kernels::NONE;
use tetrascope_core::data::{Bounds, Field, Grid, Lattice};
use tetrascope_core::error::Result;

/// The lattice that the pieces are parts of, if there is one.
pub fn whole_lattice(pieces: &[Piece]) -> Option<Lattice> {
    let parts: Vec<Lattice> = pieces.iter().map(|piece| piece.lattice).collect::<Option<_>>()?;
    if let [only] = parts[..] {
        return Some(only);
    }
    let spacing = parts.iter().map(Lattice::spacing).fold(DVec3::ZERO, DVec3::max);
    let bounds = parts.iter().map(|part| part.bounds).fold(Bounds::EMPTY, Bounds::join);
    let in_steps = |length: DVec3| DVec3::select(length.cmpeq(DVec3::ZERO), length, length / spacing);
    let fits = |part: &Lattice| {
        let offset = in_steps(part.bounds.low - bounds.low);
        let is_as_fine = in_steps(part.bounds.size()).abs_diff_eq((part.counts - 1).as_dvec3(), 1e-3);
        !part.is_turned() && is_as_fine && offset.abs_diff_eq(offset.round(), 1e-3)
    };
    let counts = in_steps(bounds.size()).round() + 1.0;
    let is_filled = counts.element_product() <= 2.0 * parts.iter().map(Lattice::len).sum::<usize>() as f64;
    Lattice::new(bounds, counts.as_uvec3()).ok().filter(|_| is_filled && parts.iter().all(fits))
}

/// For each node, its row among the pieces' points, or `NONE`.
fn rows_of_nodes(lattice: &Lattice, pieces: &[Piece], is_hidden: &[bool]) -> Vec<u32> {
    let mut rows = vec![NONE; lattice.len()];
    let mut row = 0;
    for part in pieces.iter().filter_map(|piece| piece.lattice) {
        let first = lattice.nearest_node(part.bounds.low).unwrap_or_default();
        for z in 0..part.counts.z {
            for y in 0..part.counts.y {
                for x in 0..part.counts.x {
                    if !is_hidden[row] {
                        rows[lattice.index(first + UVec3::new(x, y, z))] = row as u32;
                    }
                    row += 1;
                }
            }
        }
    }
    rows
}

/// An array `valid` masks the first field, and the points that are hidden have no value in any.
pub fn grid(lattice: Lattice, pieces: &[Piece], arrays: &Arrays, reading: &Reading) -> Result<Grid> {
    let given = &arrays.all[..arrays.given_count];
    let (on_cells, on_points): (Vec<&DataArray>, Vec<&DataArray>) = given.iter().partition(|array| array.on_cells);
    if !on_cells.is_empty() {
        let names = on_cells.iter().map(|array| array.name.as_str()).collect::<Vec<_>>().join(", ");
        reading.warn(format!("A lattice has values on its points, so these on cells were left out: {names:.300}."));
    }
    let (masks, others): (Vec<&DataArray>, Vec<&DataArray>) =
        on_points.into_iter().partition(|array| array.is_mask() && given.len() > 1);
    let rows = rows_of_nodes(&lattice, pieces, &arrays.hidden.point_flags(pieces));
    let mut fields = Vec::new();
    for (index, array) in others.into_iter().enumerate() {
        let value = |node: usize, component: usize| {
            let row = rows[node] as usize;
            let is_missing = rows[node] == NONE || (index == 0 && masks.iter().any(|mask| mask.values[row] == 0.0));
            if is_missing { f64::NAN } else { array.row(row)[component] }
        };
        let values = (0..rows.len() * array.width).into_par_iter().map(|n| value(n / array.width, n % array.width));
        let scalar = fitting_scalar(Some(array.scalar), values);
        fields.push(Field::from_fn(&array.name, scalar, lattice.len(), array.width, value)?);
    }
    Grid::new(lattice, fields)
}
