//! Chooses the cube and the depth, and merges the points into one sample a cell on each level.

use super::{DEEPEST, MIN_DEPTH, Resolution};
use crate::geometry::morton_order;
use glam::Vec3;
use tetrascope_core::compute::kernels::{Cube, Sample};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::Warnings;
use tetrascope_core::error::{Result, ensure};

/// The cube's side over the points' longest.
const CUBE_SCALE: f32 = 1.1;
/// A point stands for at most this many times the area of the 99th percentile.
const STRAY_AREA: f32 = 4.0;

#[derive(Clone)]
pub struct Samples {
    pub samples: Buffer<Sample>,
    pub colors: Option<Buffer<Vec3>>,
}

/// Oriented points, each with the area that it stands for.
pub struct Weighted {
    pub positions: Buffer<Vec3>,
    pub normals: Buffer<Vec3>,
    pub colors: Option<Buffer<u32>>,
    pub areas: Buffer<f32>,
}

/// Some of the points' areas that are above zero, in order.
pub struct Spacing(Vec<f32>);

impl Spacing {
    /// `areas` are those of this `fraction` of the cloud, taken by itself.
    pub fn of(device: &Device, areas: &Buffer<f32>, fraction: f32) -> Result<Self> {
        let mut some: Vec<f32> =
            device.sample(&areas.clone().into(), 4096)?.iter().map(|area| area * fraction).collect();
        some.retain(|&area| area > 0.0);
        some.sort_by(f32::total_cmp);
        Ok(Self(some))
    }

    pub fn area_quantile(&self, fraction: f32) -> f32 {
        self.0.get((self.0.len() as f32 * fraction) as usize).copied().unwrap_or(f32::MAX)
    }

    pub fn fit_cube(&self, [low, high]: [Vec3; 2], resolution: Resolution, warnings: &mut Warnings) -> Result<Cube> {
        ensure!(low != high, "the points have no extent, so there is no surface to find");
        let extent = (high - low).max_element();
        // Shallow cubes are widened, to keep more than a cell between the points and the faces.
        let side_at = |depth: u32| extent * CUBE_SCALE.max(1.0 / (1.0 - 2.5 / (1 << depth) as f32));
        let depth_for = |cell: f32| (MIN_DEPTH..=DEEPEST).find(|&depth| side_at(depth) <= cell * (1 << depth) as f32);
        let usable = depth_for(self.area_quantile(0.02).sqrt()).unwrap_or(DEEPEST);
        let (wanted, cell) = match resolution {
            Resolution::Depth(depth) => (depth, None),
            Resolution::CellSize(cell) => (depth_for(cell as f32).unwrap_or(DEEPEST + 1), Some(cell as f32)),
        };
        let depth = wanted.min(usable);
        if depth < wanted {
            let cell = side_at(depth) / (1 << depth) as f32;
            let limit = if depth == DEEPEST { "deepest level" } else { "points' spacing" };
            warnings.push(format!("The {limit} limits the depth to {depth}, with cells of {cell:.3e}."));
        }
        let side = cell.filter(|_| depth == wanted).map_or(side_at(depth), |cell| cell * (1 << depth) as f32);
        Ok(Cube { corner: (low + high - side) / 2.0, scale: (1 << depth) as f32 / side, side: 1 << depth })
    }
}

impl Weighted {
    /// The samples of each level from the depth `coarsest` on.
    pub fn merge(self, device: &Device, &cube: &Cube, spacing: &Spacing, coarsest: u32) -> Result<Vec<Samples>> {
        let count = self.positions.count();
        let depth = cube.side.ilog2();
        let positions = &self.positions;
        let order = morton_order(device, positions, cube)?;
        let samples = device.buffer(count)?;
        let colors = self.colors.as_ref().map(|_| device.buffer(count)).transpose()?;
        let normals = &self.normals;
        let areas = &self.areas;
        let largest_area = STRAY_AREA * spacing.area_quantile(0.99);
        launch!(
            device,
            count,
            point_samples {
                cube,
                order,
                positions,
                normals,
                areas,
                packed_colors: self.colors,
                largest_area,
                samples,
                colors
            }
        )?;

        Samples { samples, colors }.merged(device, 1.0)?.with_coarser(device, depth - coarsest)
    }
}

impl Samples {
    /// These and those of so many levels above, coarsest first.
    pub fn with_coarser(self, device: &Device, count: u32) -> Result<Vec<Self>> {
        let mut levels = vec![self];
        for _ in 0..count {
            levels.insert(0, levels[0].merged(device, 0.5)?);
        }
        Ok(levels)
    }

    fn merged(&self, device: &Device, shrink: f32) -> Result<Self> {
        let finer = &self.samples;
        let finer_count = self.samples.count();
        let flags = device.buffer(finer_count)?;
        launch!(device, finer_count, cell_starts { samples: finer, shrink, starts: flags })?;
        let starts = device.compact(&flags)?;
        let count = starts.count();
        let samples = device.buffer(count)?;
        let colors = self.colors.as_ref().map(|_| device.buffer(count)).transpose()?;
        launch!(
            device,
            count,
            merge_samples { finer, finer_colors: self.colors, finer_count, starts, count, shrink, samples, colors }
        )?;
        Ok(Self { samples, colors })
    }
}
