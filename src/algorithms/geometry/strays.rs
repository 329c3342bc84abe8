//! Where the bulk of some points is.

use super::median;
use glam::{DVec3, Vec3};
use tetrascope_core::data::Bounds;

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
