//! Solves the levels from coarse to fine, and spreads density and colour over them on the way.
//!
//! Each level starts from the coarser solution, interpolated, and corrects it by a few steps of conjugate gradients.
//! The correction is zero on the band's rim, so the function stays continuous where the band ends.

use super::MIN_DEPTH;
use super::levels::{DENSE_DEPTH, Level};
use bytemuck::Pod;
use tetrascope_core::compute::kernels::{BRICK_CELLS, BRICK_NODES, DENSITY_COARSER};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::error::Result;

/// Steps of conjugate gradients on a band. Eight times as many move the surface by a few percent of its error.
const BAND_STEPS: u32 = 8;

/// Fields on the nodes of each level, coarsest first.
#[derive(Clone, Default)]
pub struct Solution {
    /// About 1 inside and 0 outside.
    pub values: Vec<Buffer<f32>>,
    /// Points a squared cell of the finest level that has it.
    pub density: Vec<Buffer<f32>>,
    /// Empty for a cloud without colours.
    pub colors: Vec<Buffer<u32>>,
    /// The sources that the last level has left for the next.
    carried: Option<Buffer<f32>>,
}

pub struct Plan {
    depth: u32,
    /// Of the last level that has a density.
    density_depth: u32,
    point_weight: f32,
}

impl Plan {
    /// Density goes no deeper than `shared_depth`, down to which all tiles have the same levels.
    pub fn new(depth: u32, shared_depth: u32, point_weight: f32) -> Self {
        Self { depth, density_depth: (depth - DENSITY_COARSER).max(MIN_DEPTH + 2).min(shared_depth), point_weight }
    }
}

impl Solution {
    /// Solves the next finer level.
    pub fn add_level(&mut self, device: &Device, level: &Level, plan: &Plan) -> Result<()> {
        let depth = level.bricks.depth;
        let count = level.bricks.count();
        let view = level.view();
        let coarsest = u32::from(depth == MIN_DEPTH);
        device.stage("splat")?;
        // Sources and densities are per squared cell, and a finer cell has a quarter of the area.
        let sources = refined(device, level, self.carried.as_ref(), 0.25)?;
        let residual = per_brick(device, level, BRICK_CELLS)?;
        launch!(device, count, splat_divergence { level: view, coarsest, carried: sources, divergence: residual })?;
        self.carried = (depth < plan.depth).then_some(sources);
        if depth <= plan.density_depth {
            let density = refined(device, level, self.density.last(), 0.25)?;
            let finest = u32::from(depth == plan.density_depth);
            launch!(device, count, splat_density { level: view, coarsest, finest, density })?;
            self.density.push(density);
        }
        if level.samples.colors.is_some() {
            let colors = per_brick(device, level, BRICK_NODES)?;
            match self.colors.last() {
                Some(coarse) => launch!(device, count, refine_colors { slots: level.bricks.slots, coarse, colors })?,
                None => device.fill(&colors, 128)?,
            }
            launch!(device, count, splat_colors { level: view, colors })?;
            self.colors.push(colors);
        }

        device.stage("solve")?;
        let values = refined(device, level, self.values.last(), 1.0)?;
        correct(device, level, plan.point_weight, &residual, &values)?;
        self.values.push(values);
        Ok(())
    }
}

fn per_brick<T: Pod>(device: &Device, level: &Level, len: u32) -> Result<Buffer<T>> {
    device.buffer(level.bricks.count() as usize * len as usize)
}

/// A coarser field interpolated onto a level and scaled, or zeros.
fn refined(device: &Device, level: &Level, coarse: Option<&Buffer<f32>>, scale: f32) -> Result<Buffer<f32>> {
    let values = per_brick(device, level, BRICK_NODES)?;
    match coarse {
        Some(coarse) => {
            launch!(device, level.bricks.count(), refine_values { slots: level.bricks.slots, coarse, scale, values })?
        }
        None => device.fill(&values, 0)?,
    }
    Ok(values)
}

/// Improves `values` towards the solution for the right-hand side in `residual`. No scalar leaves the device.
fn correct(
    device: &Device,
    level: &Level,
    point_weight: f32,
    residual: &Buffer<f32>,
    values: &Buffer<f32>,
) -> Result<()> {
    let count = level.bricks.count();
    let vector = || per_brick::<f32>(device, level, BRICK_CELLS);
    let direction = vector()?;
    let product = vector()?;
    let correction = vector()?;
    let inverse_diagonal = vector()?;
    let partials = device.buffer(count)?;
    let scalars = device.filled(3, 0)?;
    let level_view = level.view();
    let system = kernel_struct!(System {
        level: level_view,
        point_weight,
        residual,
        direction,
        product,
        correction,
        inverse_diagonal,
        partials,
        scalars
    });
    // The dense levels are cheap, and they alone shape the surface far from the samples.
    let steps = match level.bricks.depth {
        ..DENSE_DEPTH => 5 * BAND_STEPS,
        DENSE_DEPTH => 2 * BAND_STEPS,
        _ => BAND_STEPS,
    };
    launch!(device, count, solve_start { system, values })?;
    launch!(device, 1, solve_scalars { system, after_multiply: 0 })?;
    for _ in 0..steps {
        launch!(device, count, solve_multiply { system })?;
        launch!(device, 1, solve_scalars { system, after_multiply: 1 })?;
        launch!(device, count, solve_residual { system })?;
        launch!(device, 1, solve_scalars { system, after_multiply: 0 })?;
        launch!(device, count, solve_advance { system })?;
    }
    launch!(device, count, solve_finish { system, values })
}
