//! Screened Poisson surface reconstruction (Kazhdan and Hoppe, 2013) on sparse levels of bricks.
//!
//! The function is solved once from coarse to fine. Each level starts from the one above, which also fixes it on the
//! rim of its band, so that the whole is continuous and can be contoured at a single level without cracks.

mod levels;
mod memory;
mod samples;
mod solver;
mod surface;
#[cfg(test)]
mod tests;
mod trim;

pub use memory::estimate;
pub use trim::trim;

use crate::geometry::{PointTree, normals};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Mesh, Points, Warnings};
use tetrascope_core::error::{Result, ensure};

/// One brick.
pub const MIN_DEPTH: u32 = 3;
pub const MAX_DEPTH: u32 = 12;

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
}

impl Default for Options {
    fn default() -> Self {
        Self { resolution: Resolution::Depth(8), point_weight: 4.0, open: false }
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
    let positions = cloud.positions().on(device)?;
    let bounds = device.bounds(&positions)?;
    ensure!(bounds[0] != bounds[1], "the points have no extent, so there is no surface to find");

    device.stage("neighbors")?;
    let tree = PointTree::build(device, &positions)?;
    let areas = tree.sample_areas(device)?;
    let given = cloud.normals().map(|given| given.on(device)).transpose()?;
    let normals = match given {
        Some(trusted) if trusts_normals => trusted,
        given => normals::repaired(device, &tree, &positions, given, &areas, warnings)?,
    };
    drop(tree);
    let points = samples::Weighted::new(device, cloud, normals, areas)?;
    let cube = points.fit_cube(bounds, options.resolution, warnings)?;

    device.stage("samples")?;
    let samples = points.merge(device, &cube)?;
    device.stage("levels")?;
    let levels = levels::near_samples(device, samples, options.open)?;
    memory::check(device, &levels)?;
    let solution = solver::solve(device, &levels, options.point_weight)?;
    let mesh = surface::extract(device, &levels, &solution, &cube, cloud)?;
    Ok(Reconstruction { mesh, depth: levels::depth(&levels) })
}
