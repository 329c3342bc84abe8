//! Chooses the scale and the offset by which a LAS file holds each coordinate as a 32-bit integer.

use glam::{DVec3, IVec3};
use rayon::prelude::*;
use tetrascope_core::data::{Bounds, Points, bulk_among_strays};
use tetrascope_core::error::Result;

/// The integers span this many steps, less room for rounding the offset.
const MOST_STEPS: f64 = 4.2e9;
/// A new scale is at most this fraction of the extent.
const COARSEST: f64 = 1e-6;
/// Single precision has no digits below this fraction of the extent.
const FLOAT_GRAIN: f64 = 1e-7;

#[derive(Clone, Copy)]
pub struct Quantization {
    pub scale: DVec3,
    pub offset: DVec3,
    /// Of the points, before they are rounded.
    pub bounds: Bounds,
    /// How far points move, if that is more than the new scale should allow.
    pub notable_error: Option<f64>,
}

/// In a way that gives the nearest double to 0.001.
fn power_of_ten(exponent: i32) -> f64 {
    if exponent < 0 { 1.0 / 10f64.powi(-exponent) } else { 10f64.powi(exponent) }
}

/// The coarsest power of ten that keeps every digit, or else the finest that is of use.
fn new_scale(extent: f64, are_doubles: bool, lie_on_grid: impl Fn(f64) -> bool) -> f64 {
    let coarsest = (COARSEST * extent).log10().floor() as i32;
    let finest = (extent / MOST_STEPS).log10().ceil() as i32;
    let last = if are_doubles { finest } else { ((FLOAT_GRAIN * extent).log10().floor() as i32).max(finest) };
    let exponent = (last..=coarsest).rev().find(|&exponent| lie_on_grid(power_of_ten(exponent)));
    power_of_ten(exponent.unwrap_or(last))
}

impl Quantization {
    /// That of the points' own file, on each axis where they still fit it.
    pub fn choose(points: &Points) -> Result<Self> {
        let coordinates = points.coordinates()?;
        let bounds = points.bounds()?;
        let bulk = bulk_among_strays(points.len(), |index| coordinates.get(index), bounds).unwrap_or(bounds);
        let mut chosen = Self { scale: DVec3::ONE, offset: DVec3::ZERO, bounds, notable_error: None };
        for axis in 0..3 {
            let ends = [bounds.low[axis], bounds.high[axis]];
            let extent = bounds.size()[axis];
            let lie_on_grid = |step: f64, start: f64| {
                let steps =
                    (0..points.len()).into_par_iter().map(|index| (coordinates.get(index)[axis] - start) / step);
                steps.all(|steps| (steps - steps.round()).abs() < 1e-3)
            };
            let own = points.las_header().map(|header| (header.scale[axis], header.offset[axis]));
            let fits =
                |(scale, offset): &(f64, f64)| ends.iter().all(|end| ((end - offset) / scale).abs() < 2_147_483_647.5);
            // The offset moves by whole steps, so that points on the old grid are on the new one.
            let centered = |(scale, offset): (f64, f64)| {
                (scale, offset + ((bounds.center()[axis] - offset) / scale / 1e4).round() * 1e4 * scale)
            };
            let (scale, offset) = match own.filter(fits).or(own.map(centered).filter(fits)) {
                Some(kept) => kept,
                None => {
                    let extent = extent.max(1e-3 * bulk.size().max_element()).max(1e-9 * ends[0].abs()).max(1e-30);
                    let scale = new_scale(extent, points.is_finer_than_offsets(), |step| lie_on_grid(step, 0.0));
                    if scale > COARSEST * bulk.size().max_element().max(1e-3) && !lie_on_grid(scale, 0.0) {
                        chosen.notable_error = Some(chosen.notable_error.unwrap_or(0.0).max(scale / 2.0));
                    }
                    centered((scale, 0.0))
                }
            };
            chosen.scale[axis] = scale;
            chosen.offset[axis] = offset;
        }
        Ok(chosen)
    }

    #[inline]
    pub fn steps(&self, position: DVec3) -> IVec3 {
        ((position - self.offset) / self.scale).round().as_ivec3()
    }

    /// Where a point will be read.
    pub fn rounded(&self, position: DVec3) -> DVec3 {
        self.steps(position).as_dvec3() * self.scale + self.offset
    }
}
