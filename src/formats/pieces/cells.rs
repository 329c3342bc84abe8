//! The pieces of one moment as one mesh: their points welded, and their cells cut into simplices.

use super::split::Split;
use super::{DataArray, Piece, Reading};
use glam::DVec3;
use rayon::prelude::*;
use tetrascope_core::data::{Bounds, Scalar, weld};
use tetrascope_core::error::Result;

/// Points that differ by much less than this fraction of the mesh's size are one.
const WELD_FRACTION: f64 = 1e-10;

#[derive(Clone, Copy, PartialEq)]
pub enum Welding {
    None,
    /// One point is kept of those at a place.
    Merge,
    /// All are kept, so that values can jump between cells.
    Twins,
}

/// Rounds places so that those which differ only in their last bits become equal.
#[derive(Clone, Copy)]
pub struct Rounding {
    low: DVec3,
    step: DVec3,
}

impl Rounding {
    pub fn within(bounds: Bounds) -> Self {
        Self { low: bounds.low, step: (WELD_FRACTION * bounds.size()).max(DVec3::splat(f64::MIN_POSITIVE)) }
    }

    pub fn apply(&self, place: DVec3) -> DVec3 {
        // The odd offset keeps round coordinates away from where the rounding changes.
        ((place - self.low) / self.step + std::f64::consts::FRAC_1_PI).floor()
    }
}

pub struct Cells {
    pub points: Vec<DVec3>,
    pub split: Split,
    /// For each of the first points, its place among those of the pieces; None if that is its own.
    kept: Option<Vec<u32>>,
    /// For each of the pieces' points, its place in `points`.
    pub numbers: Vec<u32>,
    /// The last points are new. Each is the mean of some of the others.
    pub means: Vec<Vec<u32>>,
    /// See `TetFlow::twins`.
    pub twins: Option<Vec<u32>>,
    pub rounding: Rounding,
}

pub fn given_points(pieces: &[Piece]) -> Vec<DVec3> {
    pieces.iter().map(|piece| piece.points.as_slice()).collect::<Vec<_>>().concat()
}

/// Puts the points of each place side by side, so that two cells agree on which corner of their common face is the lowest.
/// `numbers` come as those of the places, and leave as those of the points. Returns the order, and the twins.
fn group_by_place(numbers: &mut [u32]) -> (Vec<u32>, Vec<u32>) {
    let mut order: Vec<u32> = (0..numbers.len() as u32).collect();
    order.par_sort_by_key(|&index| numbers[index as usize]);
    let mut twins = Vec::new();
    for run in order.chunk_by(|&a, &b| numbers[a as usize] == numbers[b as usize]) {
        twins.resize(twins.len() + run.len(), twins.len() as u32);
    }
    for (number, &index) in order.iter().enumerate() {
        numbers[index as usize] = number as u32;
    }
    (order, twins)
}

impl Cells {
    /// Leaves out the cells that are `dropped`.
    pub fn new(pieces: &[Piece], dropped: &[bool], welding: Welding) -> Result<Self> {
        let mut points = given_points(pieces);
        let rounding = Rounding::within(Bounds::of(points.iter().copied()));
        let mut numbers: Vec<u32> = (0..points.len() as u32).collect();
        let mut kept = None;
        let mut twins = None;
        if welding != Welding::None {
            let (firsts, places) = weld(points.len(), |index| rounding.apply(points[index]));
            numbers = places;
            kept = (firsts.len() < points.len()).then_some(firsts);
        }
        if welding == Welding::Twins && kept.is_some() {
            let (order, own_twins) = group_by_place(&mut numbers);
            kept = Some(order);
            twins = Some(own_twins);
        }
        if let Some(kept) = &kept {
            points = kept.par_iter().map(|&index| points[index as usize]).collect();
        }

        let mut split = Split::default();
        let mut first_point = 0;
        let mut first_cell = 0;
        for piece in pieces {
            let numbers = &numbers[first_point..][..piece.points.len()];
            split.add_piece(piece, numbers, &points, first_cell, |cell| !dropped[cell])?;
            first_point += piece.points.len();
            first_cell += piece.cell_count();
        }
        let means = split.split_polyhedra(points.len());
        for corners in &means {
            points.push(corners.iter().map(|&corner| points[corner as usize]).sum::<DVec3>() / corners.len() as f64);
        }
        if let Some(twins) = &mut twins {
            twins.extend(twins.len() as u32..points.len() as u32);
        }
        Ok(Self { points, split, kept, numbers, means, twins, rounding })
    }

    /// Those that the pieces gave.
    pub fn given_count(&self) -> usize {
        self.points.len() - self.means.len()
    }

    /// Brings the arrays on points from the pieces' order into this one.
    pub fn rearrange(&self, arrays: &mut [DataArray]) {
        for array in arrays.iter_mut().filter(|array| !array.on_cells) {
            array.rearrange(self.kept.as_deref(), &self.means);
        }
    }

    /// Its points, if the pieces' were these.
    pub fn moved(&self, given: &[DVec3]) -> Vec<DVec3> {
        let mut array = DataArray::on_points("", 3, bytemuck::cast_slice(given).to_vec(), Scalar::F64);
        array.rearrange(self.kept.as_deref(), &self.means);
        bytemuck::cast_slice(&array.values).to_vec()
    }

    pub fn warn_of_lost_volume(&self, reading: &Reading) {
        let Split { skipped, straightened, .. } = self.split;
        if skipped > 0 {
            reading.warn(format!(
                "Skipped {skipped} surface, line, vertex, collapsed or unknown cells, which have no volume."
            ));
        }
        if straightened > 0 {
            reading.warn(format!("Only the corners of {straightened} cells of higher order are used."));
        }
    }
}
