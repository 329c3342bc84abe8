//! Chooses the cube and the depth, and merges the points into one sample a cell on each level.

use super::{MAX_DEPTH, MIN_DEPTH, Resolution};
use crate::geometry::morton_order;
use glam::Vec3;
use tetrascope_core::compute::kernels::{Cube, Sample};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Points, Warnings};
use tetrascope_core::error::Result;

/// The cube's side over the points' longest.
const CUBE_SCALE: f32 = 1.1;
/// A point stands for at most this many times the area of the 99th percentile.
const STRAY_AREA: f32 = 4.0;

pub struct Samples {
    pub samples: Buffer<Sample>,
    pub colors: Option<Buffer<Vec3>>,
}

/// Oriented points, each with the area that it stands for.
pub struct Weighted {
    positions: Buffer<Vec3>,
    normals: Buffer<Vec3>,
    colors: Option<Buffer<u32>>,
    areas: Buffer<f32>,
    /// Some of the areas above zero, in order.
    typical_areas: Vec<f32>,
}

impl Weighted {
    pub fn new(device: &Device, cloud: &Points, normals: Buffer<Vec3>, areas: Buffer<f32>) -> Result<Self> {
        let mut typical_areas = device.sample(&areas.clone().into(), 4096)?;
        typical_areas.retain(|&area| area > 0.0);
        typical_areas.sort_by(f32::total_cmp);
        let colors = cloud.colors().map(|colors| colors.on(device)).transpose()?;
        Ok(Self { positions: cloud.positions().on(device)?, normals, colors, areas, typical_areas })
    }

    fn area_quantile(&self, fraction: f32) -> f32 {
        self.typical_areas.get((self.typical_areas.len() as f32 * fraction) as usize).copied().unwrap_or(f32::MAX)
    }

    pub fn fit_cube(&self, [low, high]: [Vec3; 2], resolution: Resolution, warnings: &mut Warnings) -> Result<Cube> {
        let extent = (high - low).max_element();
        // Shallow cubes are widened, to keep more than a cell between the points and the faces.
        let side_at = |depth: u32| extent * CUBE_SCALE.max(1.0 / (1.0 - 2.5 / (1 << depth) as f32));
        let depth_for = |cell: f32| (MIN_DEPTH..=MAX_DEPTH).find(|&depth| side_at(depth) <= cell * (1 << depth) as f32);
        let usable = depth_for(self.area_quantile(0.02).sqrt()).unwrap_or(MAX_DEPTH);
        let (wanted, cell) = match resolution {
            Resolution::Depth(depth) => (depth, None),
            Resolution::CellSize(cell) => (depth_for(cell as f32).unwrap_or(MAX_DEPTH + 1), Some(cell as f32)),
        };
        let depth = wanted.min(usable);
        if depth < wanted {
            let cell = side_at(depth) / (1 << depth) as f32;
            let limit = if depth == MAX_DEPTH { "deepest level" } else { "points' spacing" };
            warnings.push(format!("The {limit} limits the depth to {depth}, with cells of {cell:.3e}."));
        }
        let side = cell.filter(|_| depth == wanted).map_or(side_at(depth), |cell| cell * (1 << depth) as f32);
        Ok(Cube { corner: (low + high - side) / 2.0, scale: (1 << depth) as f32 / side, side: 1 << depth })
    }

    /// The samples of each level, coarsest first.
    pub fn merge(self, device: &Device, &cube: &Cube) -> Result<Vec<Samples>> {
        let count = self.positions.count();
        let depth = cube.side.ilog2();
        let positions = &self.positions;
        let order = morton_order(device, positions, cube)?;
        let samples = device.buffer(count)?;
        let colors = self.colors.as_ref().map(|_| device.buffer(count)).transpose()?;
        let normals = &self.normals;
        let areas = &self.areas;
        let largest_area = STRAY_AREA * self.area_quantile(0.99);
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

        let mut levels = vec![Samples { samples, colors }.merged(device, 1.0)?];
        for _ in MIN_DEPTH..depth {
            levels.insert(0, levels[0].merged(device, 0.5)?);
        }
        Ok(levels)
    }
}

impl Samples {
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
