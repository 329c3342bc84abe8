//! Cleaning a cloud: cropping, keeping a field's range, downsampling, and dropping outliers, in that order.
//!
//! Every stage chooses among the given points and moves none, so what is left keeps its exact coordinates and its fields.
//! A voxel is stood for by one of its own points.

use super::PointTree;
use glam::Vec3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::{Bounds, Field, Points};
use tetrascope_core::error::{Result, ensure};

/// An outlier is judged by its mean distance to this many neighbours.
const OUTLIER_NEIGHBORS: u32 = 16;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    pub crop: Option<Bounds>,
    /// A field, and the lowest and highest values to keep.
    pub range: Option<(String, [f64; 2])>,
    pub voxel: Option<f64>,
    /// In standard deviations above the mean.
    pub outliers: Option<f32>,
}

/// For each row of a field, 1 if it lies in the range. An `f32` field is compared with the ends as it would hold them.
pub fn flags_in_range(device: &Device, field: &Field, [low, high]: [f64; 2]) -> Result<Buffer<u8>> {
    if let Some(floats) = field.as_floats() {
        let values = floats.on(device)?;
        let flags = device.filled(field.len(), 1)?;
        launch!(device, flags.count(), keep_in_range { values, low: low as f32, high: high as f32, flags })?;
        return Ok(flags);
    }
    let numbers = field.numbers()?;
    let in_range = |row: usize| u8::from((low..=high).contains(&numbers.value(row)));
    device.upload(&(0..field.len()).into_par_iter().map(in_range).collect::<Vec<u8>>())
}

/// The indices of the points that pass, in order.
pub fn passing(device: &Device, points: &Points, filter: &Filter) -> Result<Buffer<u32>> {
    device.stage("filter")?;
    let positions = points.positions().on(device)?;
    let flags = match &filter.range {
        Some((name, range)) => flags_in_range(device, Field::find(points.fields(), name)?, *range)?,
        None => device.filled(points.len(), 1)?,
    };
    if let Some(crop) = filter.crop {
        let [low, high] = [crop.low, crop.high].map(|corner| (corner - points.origin()).as_vec3());
        launch!(device, flags.count(), keep_in_box { positions, low, high, flags })?;
    }
    let mut kept = device.compact(&flags)?;
    ensure!(!kept.is_empty(), "no point passes the filter");
    if let Some(size) = filter.voxel {
        kept = device.gather(&kept, &downsample(device, &device.gather(&positions, &kept)?, points, size)?)?;
    }
    if let Some(sigmas) = filter.outliers {
        kept = device.gather(&kept, &inliers(device, &device.gather(&positions, &kept)?, sigmas)?)?;
    }
    Ok(kept)
}

/// Voxels start at multiples of their size, so tiles that are thinned apart agree.
fn downsample(device: &Device, positions: &Buffer<Vec3>, cloud: &Points, size: f64) -> Result<Buffer<u32>> {
    let count = positions.count();
    let [low, high] = device.bounds(positions)?.map(|corner| corner.as_dvec3());
    let corner = (((cloud.origin() + low) / size).floor() - 1.0) * size - cloud.origin();
    let spans = (high - corner) / size + 1.0;
    ensure!(spans.max_element() < 4e9, "voxels of {size} are too small: there would be over 4e9 along a side");
    let voxels = kernel_struct!(Voxels { positions, corner, size });
    let keys = device.buffer(count)?;
    let mut order = device.count_up(count)?;
    for axis in 0..3 {
        launch!(device, count, voxel_keys { voxels, order, axis, keys })?;
        [_, order] = device.sort(&keys, Some(&order), (spans[axis as usize] as u32).max(1).ilog2() + 1)?;
    }
    let numbers = device.buffer(count + 1)?;
    let flags = device.filled(count, 0)?;
    launch!(device, count, voxel_starts { voxels, order, starts: numbers })?;
    let elected = device.filled(device.scan_total(&numbers)?, 0xFF)?;
    launch!(device, count, voxel_elect { voxels, order, numbers, elected })?;
    launch!(device, elected.count(), voxel_mark { elected, flags })?;
    device.compact(&flags)
}

/// The indices of the points whose neighbours are no more than `sigmas` further off than usual.
pub fn inliers(device: &Device, positions: &Buffer<Vec3>, sigmas: f32) -> Result<Buffer<u32>> {
    let count = positions.count();
    let k = OUTLIER_NEIGHBORS;
    let table = PointTree::build(device, positions)?.nearest(device, k)?;
    let means = device.buffer(count)?;
    let moments = device.buffer(2 * positions.len())?;
    let flags = device.filled(count, 1)?;
    launch!(device, count, mean_distances { positions, table, k, means, moments })?;
    let [mean, square] = device.sum(&moments)?.map(|sum| sum / f64::from(count));
    let high = ((mean + f64::from(sigmas) * (square - mean * mean).max(0.0).sqrt()) as f32).next_up();
    launch!(device, count, keep_in_range { values: means, low: 0.0, high, flags })?;
    device.compact(&flags)
}
