//! How a moving mesh moves against its fluid.

use super::TetFlow;
use crate::compute::{Array, Progress};
use crate::error::Result;
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

/// Frames sample a curved motion, so a point that sticks to its fluid seems to slip by up to this fraction of its own speed,
/// plus this fraction of the fastest point's.
const OWN_ALLOWANCE: f32 = 0.2;
const SHARED_ALLOWANCE: f32 = 0.01;

#[derive(Clone)]
pub struct Motion {
    /// Each point's highest speed relative to the fluid there; zero if the two move together.
    pub slip_speeds: Array<f32>,
    /// That of the fastest point.
    pub top_speed: f32,
}

/// From a point's mean velocity between two frames to the nearest that its fluid has in that time.
fn slip(own: DVec3, [from, to]: [DVec3; 2]) -> f32 {
    let change = to - from;
    let nearest = if change == DVec3::ZERO { 0.0 } else { (own - from).dot(change) / change.length_squared() };
    own.distance(from.lerp(to, nearest.clamp(0.0, 1.0))) as f32
}

impl Motion {
    /// Reads every frame. None unless the points differ between frames.
    pub(super) fn of(flow: &TetFlow, progress: &Arc<Progress>) -> Result<Option<Self>> {
        if flow.frames.moved_bounds().is_empty() {
            return Ok(None);
        }
        // For each point, its top speed and its top slip.
        let mut tops = vec![[0.0f32; 2]; flow.points.len()];
        let mut earlier = flow.frames.get(0, progress)?;
        for (index, times) in flow.frames.times().windows(2).enumerate() {
            let later = flow.frames.get(index + 1, progress)?;
            let points = [flow.points_in(&earlier).host()?, flow.points_in(&later).host()?];
            let velocities = [earlier.velocities.host()?, later.velocities.host()?];
            tops.par_iter_mut().enumerate().for_each(|(point, [top_speed, top_slip])| {
                let own = (points[1][point] - points[0][point]) / (times[1] - times[0]);
                *top_speed = top_speed.max(own.length() as f32);
                *top_slip = top_slip.max(slip(own, velocities.map(|frame| frame[point].as_dvec3())));
            });
            earlier = later;
        }
        let top_speed = tops.iter().map(|[speed, _]| *speed).fold(0.0, f32::max);
        let beyond_allowance =
            |[speed, slip]: &[f32; 2]| (slip - OWN_ALLOWANCE * speed - SHARED_ALLOWANCE * top_speed).max(0.0);
        Ok(Some(Self { slip_speeds: tops.iter().map(beyond_allowance).collect::<Vec<_>>().into(), top_speed }))
    }
}
