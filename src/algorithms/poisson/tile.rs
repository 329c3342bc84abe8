//! Cuts the cube into boxes of cells, each with the points in and round it.

use glam::{IVec3, Vec3};
use rayon::prelude::*;
use tetrascope_core::compute::kernels::Cube;

/// What all tiles have in common.
#[derive(Clone, Copy)]
pub struct Tiling<'a> {
    pub cube: Cube,
    pub positions: &'a [Vec3],
    /// Tiles meet at multiples of this many cells: a brick of the coarsest level that they solve by themselves.
    pub grain: i32,
}

pub struct Tile {
    pub low: IVec3,
    /// Past the last cell.
    pub high: IVec3,
    /// In order. They reach far enough out that a neighbour has the same bricks along the face between the two.
    pub points: Vec<u32>,
}

impl Tile {
    pub fn contains(&self, cell: IVec3) -> bool {
        cell.cmpge(self.low).all() && cell.cmplt(self.high).all()
    }
}

impl Tiling<'_> {
    /// As `in_cells` of `kernels/geometry/cube.h` has it.
    pub fn in_cells(&self, point: u32) -> Vec3 {
        let Cube { corner, scale, side } = self.cube;
        ((self.positions[point as usize] - corner) * scale).clamp(Vec3::ZERO, Vec3::splat(side as f32 - 1.0))
    }

    pub fn whole(&self) -> Tile {
        let points = (0..self.positions.len() as u32).into_par_iter().collect();
        Tile { low: IVec3::ZERO, high: IVec3::splat(self.cube.side), points }
    }

    /// Its two halves across the longest side of its points, the lower first; none if it is too small.
    pub fn split(&self, tile: &Tile) -> Option<[Tile; 2]> {
        let cells =
            tile.points.par_iter().map(|&point| [self.in_cells(point).as_ivec3().clamp(tile.low, tile.high); 2]);
        let [low, high] = cells.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        let axis = (high - low).max_position();
        let cut = ((low[axis] + high[axis] + self.grain) / 2) / self.grain * self.grain;
        if cut <= low[axis] || cut >= high[axis] {
            return None;
        }
        // A brick's own width, and the cells round it whose samples ask for it.
        let margin = self.grain * 3 / 2;
        let points_where = |holds: &(dyn Fn(i32) -> bool + Sync)| {
            tile.points.par_iter().copied().filter(|&point| holds(self.in_cells(point)[axis] as i32)).collect()
        };
        let mut lower = Tile { points: points_where(&|cell| cell < cut + margin), ..*tile };
        let mut upper = Tile { points: points_where(&|cell| cell >= cut - margin), ..*tile };
        lower.high[axis] = cut;
        upper.low[axis] = cut;
        Some([lower, upper])
    }

    /// Appends its parts of at most so many points, where they can be had.
    pub fn divide(&self, tile: Tile, most_points: usize, tiles: &mut Vec<Tile>) {
        let Some(halves) = (tile.points.len() > most_points).then(|| self.split(&tile)).flatten() else {
            return tiles.push(tile);
        };
        drop(tile);
        for half in halves {
            self.divide(half, most_points, tiles);
        }
    }
}
