//! What a reconstruction needs, known before the memory is taken.

use super::levels::Level;
use super::{MAX_DEPTH, MIN_DEPTH, Resolution};
use tetrascope_core::compute::Device;
use tetrascope_core::compute::kernels::{BRICK_CELLS, BRICK_NODES};
use tetrascope_core::error::{Result, bail};

/// The solver's five vectors, and the function, its sources and its colours. Extraction needs less.
const BYTES_PER_BRICK: f64 = (4 * (5 * BRICK_CELLS + 3 * BRICK_NODES)) as f64;
/// The cloud itself, and its samples on every level.
const BYTES_PER_POINT: f64 = 110.0;
/// The band's bricks over those that a flat sheet of the same area would need.
const BAND_THICKNESS: f64 = 1.7;

/// Fails, naming the depth that would fit, unless the levels can be solved in the memory that is free.
pub fn check(device: &Device, levels: &[Level]) -> Result<()> {
    // Coarser levels keep only their fields.
    let needed = |finest: usize| {
        let coarser: u32 = levels[..finest].iter().map(|level| level.bricks.count()).sum();
        (f64::from(levels[finest].bricks.count()) + 0.4 * f64::from(coarser)) * BYTES_PER_BRICK / f64::from(1 << 20)
    };
    let free = device.free_bytes()? as f64 / f64::from(1 << 20);
    let finest = levels.len() - 1;
    match (0..=finest).rev().find(|&level| needed(level) <= free) {
        Some(fitting) if fitting == finest => Ok(()),
        fitting => bail!(
            "depth {} needs about {:.0} MB more memory, and {free:.0} MB are free; {}",
            levels[finest].bricks.depth,
            needed(finest),
            fitting
                .map_or("no depth would fit".into(), |level| format!("depth {} would fit", levels[level].bricks.depth))
        ),
    }
}

pub struct Estimate {
    pub depth: u32,
    pub cell_size: f64,
    pub bytes: f64,
}

/// A guess from the number of points, their spacing and their longest side, for showing before any work is done.
pub fn estimate(points: usize, spacing: f64, extent: f64, resolution: Resolution) -> Estimate {
    let depth_for = |cell: f64| ((1.1 * extent / cell).log2().ceil() as u32).clamp(MIN_DEPTH, MAX_DEPTH);
    let (wanted, cell) = match resolution {
        Resolution::Depth(depth) => (depth, 0.0),
        Resolution::CellSize(cell) => (depth_for(cell), cell),
    };
    let depth = wanted.min(depth_for(0.7 * spacing));
    let cell_size = if cell > 0.0 && depth == wanted { cell } else { 1.1 * extent / f64::from(1 << depth) };
    let bricks = BAND_THICKNESS * points as f64 * (spacing / (8.0 * cell_size)).powi(2);
    Estimate {
        depth,
        cell_size,
        bytes: 1.15 * bricks.min(8f64.powi(depth as i32 - 3)) * BYTES_PER_BRICK + points as f64 * BYTES_PER_POINT,
    }
}
