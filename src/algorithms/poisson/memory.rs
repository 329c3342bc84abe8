//! What a reconstruction needs, known before the memory is taken.

use super::levels::Level;
use super::{DEEPEST, MIN_DEPTH, Resolution};
use tetrascope_core::compute::Device;
use tetrascope_core::compute::kernels::{BRICK_CELLS, BRICK_NODES};
use tetrascope_core::error::{Error, Result};

/// The solver's five vectors, and the function, its sources and its colours. Extraction needs less.
const BYTES_PER_BRICK: f64 = (4 * (5 * BRICK_CELLS + 3 * BRICK_NODES)) as f64;
/// The cloud itself, and its samples on every level.
const BYTES_PER_POINT: f64 = 110.0;
/// The band's bricks over those that a flat sheet of the same area would need.
const BAND_THICKNESS: f64 = 1.7;

/// While their normals are estimated.
pub const PEAK_BYTES_PER_POINT: usize = 320;

/// Fails at once unless the levels can be solved in the memory that is free.
pub fn check(device: &Device, levels: &[Level]) -> Result<()> {
    let Some((finest, coarser)) = levels.split_last() else { return Ok(()) };
    // Coarser levels keep only their fields.
    let coarser: u32 = coarser.iter().map(|level| level.bricks.count()).sum();
    let needed = ((f64::from(finest.bricks.count()) + 0.4 * f64::from(coarser)) * BYTES_PER_BRICK) as usize;
    if needed <= device.free_bytes()? { Ok(()) } else { Err(Error::out_of_memory(device.is_cuda(), needed)) }
}

/// For the band round a surface of so many squared cells, on its level and those above.
pub fn band_bytes(area: f64) -> f64 {
    1.15 * BAND_THICKNESS * area / 64.0 * BYTES_PER_BRICK
}

/// For a point that stands for so many squared cells.
pub fn bytes_per_point(area: f64) -> f64 {
    (BYTES_PER_POINT + band_bytes(area)).max(PEAK_BYTES_PER_POINT as f64)
}

pub struct Estimate {
    pub depth: u32,
    pub cell_size: f64,
    pub bytes: f64,
}

/// A guess from the number of points, their spacing and their longest side, for showing before any work is done.
pub fn estimate(points: usize, spacing: f64, extent: f64, resolution: Resolution) -> Estimate {
    let depth_for = |cell: f64| ((1.1 * extent / cell).log2().ceil() as u32).clamp(MIN_DEPTH, DEEPEST);
    let (wanted, cell) = match resolution {
        Resolution::Depth(depth) => (depth, 0.0),
        Resolution::CellSize(cell) => (depth_for(cell), cell),
    };
    let depth = wanted.min(depth_for(0.7 * spacing));
    let cell_size = if cell > 0.0 && depth == wanted { cell } else { 1.1 * extent / f64::from(1 << depth) };
    let area = points as f64 * (spacing / cell_size).powi(2);
    let dense_bytes = 1.15 * 8f64.powi(depth as i32 - 3) * BYTES_PER_BRICK;
    Estimate { depth, cell_size, bytes: band_bytes(area).min(dense_bytes) + points as f64 * BYTES_PER_POINT }
}
