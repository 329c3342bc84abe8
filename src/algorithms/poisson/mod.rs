//! Screened Poisson surface reconstruction (Kazhdan and Hoppe, 2013) on sparse levels of bricks.
//!
//! The function is solved once from coarse to fine. Each level starts from the one above, which also fixes it on the
//! rim of its band, so that the whole is continuous and can be contoured at a single level without cracks. What does
//! not fit the device is solved in tiles.

mod levels;
mod memory;
mod samples;
mod seams;
mod solver;
mod surface;
#[cfg(test)]
mod tests;
mod tile;
mod tiled;
mod trim;

pub use memory::estimate;
pub use trim::trim;

use crate::geometry::{PointTree, normals, without_far_strays};
use samples::{Spacing, Weighted};
use serde::{Deserialize, Serialize};
use solver::{Plan, Solution};
use surface::Extraction;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Mesh, Points, Warnings};
use tetrascope_core::error::{Error, Result};

/// One brick.
pub const MIN_DEPTH: u32 = 3;
/// The most that can be asked for as a depth.
pub const MAX_DEPTH: u32 = 12;
/// The most that a cell size leads to. Past it, single precision cannot place a vertex within its cell.
pub const DEEPEST: u32 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// The cube around the points has 2^depth cells a side.
    Depth(u32),
    /// In the data's units.
    CellSize(f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub resolution: Resolution,
    /// How hard the surface is pulled to the points.
    pub point_weight: f32,
    /// Lets the surface run out through the cube's faces, as terrain does, instead of closing it.
    pub open: bool,
    /// See `trim`. Done here, it spares the work on the surface that it removes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trim: Option<f32>,
}

impl Default for Options {
    fn default() -> Self {
        Self { resolution: Resolution::Depth(8), point_weight: 4.0, open: false, trim: None }
    }
}

pub struct Reconstruction {
    pub mesh: Mesh,
    pub depth: u32,
}

/// Normals that are missing or disagree are estimated anew.
pub fn reconstruct(
    device: &Device,
    cloud: &Points,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Reconstruction> {
    reconstruct_cloud(device, cloud, false, options, warnings)
}

/// For normals that face where each point was seen from, and so are right on average however noisy they are.
pub fn reconstruct_seen(
    device: &Device,
    cloud: &Points,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Reconstruction> {
    reconstruct_cloud(device, cloud, true, options, warnings)
}

fn reconstruct_cloud(
    device: &Device,
    cloud: &Points,
    trusts_normals: bool,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Reconstruction> {
    let cloud = &without_far_strays(device, cloud, warnings)?;
    if cloud.len() * memory::PEAK_BYTES_PER_POINT <= device.free_bytes()? {
        let mut own_warnings = Warnings::new();
        let result = reconstruct_whole(device, cloud, trusts_normals, options, &mut own_warnings);
        if !result.as_ref().is_err_and(Error::is_out_of_memory) {
            warnings.append(&mut own_warnings);
            return result;
        }
    }
    tiled::reconstruct(device, cloud, trusts_normals, options, warnings)
}

fn reconstruct_whole(
    device: &Device,
    cloud: &Points,
    trusts_normals: bool,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Reconstruction> {
    let positions = cloud.positions().on(device)?;
    let bounds = device.bounds(&positions)?;
    device.stage("neighbors")?;
    let tree = PointTree::build(device, &positions)?;
    let areas = tree.sample_areas(device)?;
    let spacing = Spacing::of(device, &areas, 1.0)?;
    let mut cube_warnings = Warnings::new();
    let cube = spacing.fit_cube(bounds, options.resolution, &mut cube_warnings)?;
    let normals = match cloud.normals().map(|given| given.on(device)).transpose()? {
        Some(trusted) if trusts_normals => trusted,
        given => normals::repaired(device, &tree, &positions, given, &areas, cloud.up(), warnings)?,
    };
    warnings.append(&mut cube_warnings);
    drop(tree);

    device.stage("samples")?;
    let colors = cloud.colors().map(|colors| colors.on(device)).transpose()?;
    let samples = Weighted { positions, normals, colors, areas }.merge(device, &cube, &spacing, MIN_DEPTH)?;
    device.stage("levels")?;
    let levels = levels::near_samples(device, Vec::new(), samples, options.open)?;
    memory::check(device, &levels)?;
    let depth = levels::depth(&levels);
    let plan = Plan::new(depth, depth, options.point_weight);
    let mut solution = Solution::default();
    let all_bricks: u32 = levels.iter().map(|level| level.bricks.count()).sum();
    let mut done_bricks = 0;
    for level in &levels {
        solution.add_level(device, level, &plan)?;
        done_bricks += level.bricks.count();
        device.progress().set_fraction(0.1 + 0.7 * done_bricks as f32 / all_bricks as f32);
    }

    let extraction = Extraction::new(device, &levels, &solution, cube, &spacing, options)?;
    let surface =
        surface::without_specks(device, &extraction.contour(device, &levels, &solution, extraction.all_cells())?)?;
    let mut mesh = extraction.placed(device, &extraction.with_values(device, &levels, &solution, &surface)?, cloud)?;
    if let Some(fraction) = options.trim {
        mesh = trim(device, &mesh, fraction)?;
    }
    Ok(Reconstruction { mesh, depth })
}
