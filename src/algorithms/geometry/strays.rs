//! Where the bulk of some points is.

use super::median;
use glam::{DVec3, Vec3};
use tetrascope_core::compute::{Device, launch};
use tetrascope_core::data::{Bounds, Points, Warnings, bulk_among_strays};
use tetrascope_core::error::Result;

/// The part of the points at each end of an axis that says nothing of the bulk.
const TAIL: f64 = 0.03;

/// Each coordinate's median.
pub fn median_point(points: impl Iterator<Item = Vec3> + Clone) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| median(points.clone().map(|point| point[axis]).collect())))
}

/// The box of the points that lie near the bulk of them.
pub fn without_strays(origin: DVec3, points: &[Vec3]) -> Bounds {
    let mut low = Vec3::ZERO;
    let mut high = Vec3::ZERO;
    for axis in 0..3 {
        let mut values: Vec<f32> = points.iter().map(|point| point[axis]).filter(|value| value.is_finite()).collect();
        let skipped = (values.len() as f64 * TAIL) as usize;
        if let Some(last) = values.len().checked_sub(skipped + 1) {
            low[axis] = *values.select_nth_unstable_by(skipped, f32::total_cmp).1;
            high[axis] = *values.select_nth_unstable_by(last, f32::total_cmp).1;
        }
    }
    let margin = (high - low).max_element() / 3.0;
    let near = points.iter().filter(|point| point.cmpge(low - margin).all() && point.cmple(high + margin).all());
    Bounds::of(near.map(|point| origin + point.as_dvec3()))
}

/// Without the few points that lie so far off that a surface through all would have no detail left for the rest.
pub fn without_far_strays(device: &Device, points: &Points, warnings: &mut Warnings) -> Result<Points> {
    /// In sizes of the bulk.
    const MARGIN: f64 = 8.0;
    let host = device.host();
    let device = if points.positions().resident(device).is_some() { device } else { &host };
    let positions = points.positions().on(device)?;
    let [low, high] = device.bounds(&positions)?.map(|offset| points.origin() + offset.as_dvec3());
    let sample = device.sample(points.positions(), 4096)?;
    // Rounding may have moved a point that was at 0,0,0.
    let at_zero = (-points.origin()).as_vec3();
    let place =
        |index: usize| if sample[index] == at_zero { DVec3::ZERO } else { points.origin() + sample[index].as_dvec3() };
    let Some(bulk) = bulk_among_strays(sample.len(), place, Bounds { low, high }) else { return Ok(points.clone()) };
    let near = bulk.padded(MARGIN * bulk.size().max_element());
    let [low, high] = [near.low, near.high].map(|corner| (corner - points.origin()).as_vec3());
    let flags = device.filled(points.len(), 1)?;
    launch!(device, flags.count(), keep_in_box { positions, low, high, flags })?;
    let kept = device.compact(&flags)?;
    warnings.push(format!("Left out {} stray points that lie far from all the others.", points.len() - kept.len()));
    points.select(device, &kept)
}
