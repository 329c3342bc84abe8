//! The arrays of one moment, joined over its pieces, and the velocity among them.

use super::ghosts::{Hidden, is_ghost_array};
use super::velocity::{self, Choice};
use super::{DataArray, Piece, Reading};
use std::collections::BTreeSet;
use tetrascope_core::error::Result;

pub struct Arrays {
    /// The file's own, and then the vectors that were made of their components.
    pub all: Vec<DataArray>,
    pub given_count: usize,
    /// Those on cells that have a namesake on points, as many solvers write both.
    pub namesakes: Vec<DataArray>,
    pub choice: Option<Choice>,
    pub hidden: Hidden,
}

/// The arrays that every piece has, end to end.
fn join(pieces: &mut [Piece], reading: &Reading) -> Vec<DataArray> {
    for piece in pieces.iter_mut() {
        piece.arrays.retain(|array| !is_ghost_array(array));
    }
    let mut left_out: BTreeSet<String> =
        pieces.iter().flat_map(|piece| &piece.arrays).map(|array| array.name.clone()).collect();
    let mut joined = Vec::new();
    for mut array in std::mem::take(&mut pieces[0].arrays) {
        let is_alike = |other: &&DataArray| {
            other.name == array.name && other.width == array.width && other.on_cells == array.on_cells
        };
        let others: Option<Vec<&DataArray>> =
            pieces[1..].iter().map(|piece| piece.arrays.iter().find(is_alike)).collect();
        let Some(others) = others else { continue };
        for other in others {
            array.values.extend(&other.values);
        }
        if array.is_rounded() {
            reading.warn(format!("The whole numbers of `{}` that have over 53 bits were rounded.", array.name));
        }
        left_out.remove(&array.name);
        joined.push(array);
    }
    if !left_out.is_empty() {
        let names = Vec::from_iter(left_out).join(", ");
        reading.warn(format!("Left out, as they are not in every piece: {names:.300}."));
    }
    for piece in pieces {
        piece.arrays.clear();
    }
    joined
}

impl Arrays {
    /// Takes them out of the pieces.
    pub fn take(pieces: &mut [Piece], reading: &Reading) -> Result<Self> {
        let hidden = Hidden::of(pieces);
        let mut all = join(pieces, reading);
        let on_points: Vec<String> =
            all.iter().filter(|array| !array.on_cells).map(|array| array.name.clone()).collect();
        let namesakes = all.extract_if(.., |array| array.on_cells && on_points.contains(&array.name)).collect();
        let given_count = all.len();
        let wanted = reading.options.velocity.as_deref();
        // A lattice with a mask is a sample of a flow, whose velocity has holes and is not for tracing.
        if pieces[0].lattice.is_none() || wanted.is_some() || !all.iter().any(DataArray::is_mask) {
            velocity::join_components(&mut all, wanted);
        }
        let choice = velocity::choose(&all, wanted)?;
        Ok(Self { all, given_count, namesakes, choice, hidden })
    }

    /// That of its first frame.
    pub fn velocity(&self) -> Option<&DataArray> {
        self.choice.as_ref().map(|choice| &self.all[choice.members[0].0])
    }

    pub fn frame_count(&self) -> usize {
        self.choice.as_ref().map_or(0, |choice| choice.members.len())
    }
}
