//! Cuts a stretch of time into intervals that end on frame times, and intervals into equal steps.
//!
//! No step crosses a frame's time, so within a step the velocity is linear in time, and only two frames are needed.

use glam::{DMat3, DVec3};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::kernels::{Control, EULER, Interval, RK4, RK45};
use tetrascope_core::data::TetFlow;
use tetrascope_core::error::{Result, bail, ensure};

/// More steps than this for one particle are taken for a mistake.
const MAX_STEPS: f64 = 1e9;
/// A step's number must be exact in an `f32`.
const MAX_INTERVAL_STEPS: f64 = (1 << 24) as f64;
/// The default step takes particles this fraction of the way across a cell, in all but the most demanding cells.
const CELLS_PER_STEP: f64 = 0.25;

/// The default tolerance, as a fraction of the mesh's longest side.
const TOLERANCE_FRACTION: f64 = 1e-6;
/// An adaptive step this fraction of the default is taken whatever its error, so that every path ends.
const SHORTEST_FRACTION: f64 = 1e-3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Integrator {
    Euler,
    #[default]
    Rk4,
    /// Adaptive; the step is then the longest allowed.
    Rk45,
}

/// What is left out takes its default: from the first frame to the last, with a step from cell size over speed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    pub start: Option<f64>,
    /// Negative to run backward.
    pub duration: Option<f64>,
    pub step: Option<f64>,
    pub integrator: Integrator,
    /// The error allowed in an adaptive step, in the mesh's units.
    pub tolerance: Option<f64>,
    /// After this time from the first frame, the first frame comes again.
    pub period: Option<f64>,
}

impl Timing {
    /// Starts at `start`, or as near to it as keeps the run, or one to either side, within the frames.
    pub fn fitted(self, start: f64, flow: &TetFlow, both_ways: bool) -> Self {
        let (Some([first, last]), Some(duration)) =
            (flow.time_span().filter(|[first, last]| first < last), self.duration)
        else {
            return self;
        };
        if self.period.is_some() {
            return Self { start: Some(start), ..self };
        }
        let length = duration.abs().min((last - first) / if both_ways { 2.0 } else { 1.0 });
        let before = if both_ways || duration < 0.0 { length } else { 0.0 };
        let after = if both_ways || duration > 0.0 { length } else { 0.0 };
        Self {
            start: Some(start.min(last - after).max(first + before)),
            duration: Some(length.copysign(duration)),
            ..self
        }
    }
}

pub struct Schedule {
    pub start: f64,
    pub duration: f64,
    /// The longest fixed step.
    pub step: f64,
    /// Each with the frames that it blends, the earlier first.
    pub intervals: Vec<([usize; 2], Interval)>,
    /// For adaptive steps.
    pub control: Option<Control>,
}

/// The shortest time in which a velocity takes a particle across a tet, from any face to the opposite corner.
fn time_across(corners: [DVec3; 4], velocity: DVec3) -> f64 {
    let edges = DMat3::from_cols(corners[1] - corners[0], corners[2] - corners[0], corners[3] - corners[0]);
    if edges.determinant() == 0.0 {
        return 0.0;
    }
    let rates = edges.inverse() * velocity;
    1.0 / rates.abs().max_element().max(rates.element_sum().abs())
}

pub fn default_step(flow: &TetFlow) -> Result<f64> {
    let points = flow.points.host()?;
    let velocities = flow.frames.top_velocity_by_point();
    let mesh_speed = flow.motion.as_ref().map_or(0.0, |motion| f64::from(motion.top_speed));
    let crossing_time = |(tet, volume): ([u32; 4], f64)| {
        let corners = tet.map(|corner| points[corner as usize]);
        let own_velocities = tet.map(|corner| velocities[corner as usize]);
        let top_speed = own_velocities.iter().map(|velocity| velocity.length()).fold(0.0, f32::max);
        let by_size = (6.0 * volume).cbrt() / (f64::from(top_speed) + mesh_speed);
        // A thin cell takes much longer to cross than its volume suggests, if the flow runs along it.
        let by_direction = own_velocities.map(|velocity| time_across(corners, velocity.as_dvec3()));
        let along = by_direction.into_iter().fold(f64::INFINITY, f64::min) / 2.0;
        if flow.motion.is_some() { by_size } else { by_size.max(along) }
    };
    let mut times: Vec<f64> = flow.sample_volumes()?.into_iter().map(crossing_time).collect();
    times.retain(|time| time.is_normal());
    times.sort_by(f64::total_cmp);
    Ok(times.get(times.len() / 20).map_or(f64::MAX, |time| CELLS_PER_STEP * time))
}

/// The times at which the velocity changes its course. They count from the first frame, so that a late clock costs no
/// digits.
struct Timeline {
    times: Vec<f64>,
    /// The frame at each time. A periodic flow may end with the first again.
    frames: Vec<usize>,
    period: Option<f64>,
    /// Times that are closer than this count as the same.
    slack: f64,
}

/// The two frames between which a particle is about to move.
struct Span {
    frames: [usize; 2],
    /// The time until it gets to either.
    room: f64,
    /// From 0 at the earlier frame to 1 at the later.
    blend: f64,
    blend_rate: f64,
}

impl Timeline {
    /// Fails unless the frames cover the run.
    fn new(flow: &TetFlow, start: f64, duration: f64, period: Option<f64>) -> Result<Self> {
        let first = flow.frames.times()[0];
        let last = flow.frames.times()[flow.frames.len() - 1];
        let span = last - first;
        let slack = 1e-9 * span + 4.0 * f64::EPSILON * last.abs();
        let mut times: Vec<f64> = flow.frames.times().iter().map(|time| time - first).collect();
        let mut frames: Vec<usize> = (0..times.len()).collect();
        match period {
            _ if times.len() == 1 => {}
            Some(period) => {
                ensure!(period >= span - slack, "the period {period} is shorter than the frames' span of {span}");
                ensure!(duration.abs() / period * times.len() as f64 <= 1e6, "the duration spans too many periods");
                if period > span + slack {
                    times.push(period);
                    frames.push(0);
                }
            }
            None => {
                let now = start - first;
                ensure!(
                    [now, now + duration].iter().all(|time| (-slack..=span + slack).contains(time)),
                    "the time from {start} to {} leaves the frames' span, {first} to {last}, and the flow is not periodic",
                    start + duration
                );
            }
        }
        Ok(Self { times, frames, period, slack })
    }

    /// Also brings `now` into the first period. `direction` is 1 or -1.
    fn span_from(&self, now: &mut f64, direction: f64) -> Span {
        let Self { times, frames, period, slack } = self;
        if times.len() == 1 {
            return Span { frames: [0, 0], room: f64::MAX, blend: 0.0, blend_rate: 0.0 };
        }
        let nudge = slack * direction;
        if let Some(period) = *period {
            *now -= (*now + nudge).div_euclid(period) * period;
        }
        let later = times.partition_point(|&time| time <= *now + nudge).clamp(1, times.len() - 1);
        let from = times[later - 1];
        let to = times[later];
        let room = if direction > 0.0 { to - *now } else { *now - from };
        Span {
            frames: [frames[later - 1], frames[later]],
            room: if room > slack / 2.0 { room } else { f64::MAX },
            blend: (*now - from) / (to - from),
            blend_rate: 1.0 / (to - from),
        }
    }

    fn intervals(&self, mut now: f64, duration: f64, longest_step: f64, method: u32) -> Vec<([usize; 2], Interval)> {
        let direction = duration.signum();
        let total = duration.abs();
        let mut intervals = Vec::new();
        let mut elapsed = 0.0;
        let mut steps_before = 0;
        while intervals.is_empty() || elapsed < total - self.slack {
            let span = self.span_from(&mut now, direction);
            let remaining = total - elapsed;
            let length = if span.room < remaining - self.slack { span.room } else { remaining };
            let length = length.min(MAX_INTERVAL_STEPS * longest_step);
            let steps = (length / longest_step * (1.0 - 1e-7)).ceil().max(1.0) as u32;
            let step = length / f64::from(steps) * direction;
            let until = if length == remaining { total } else { elapsed + length };
            let interval = Interval {
                elapsed,
                until,
                step,
                blend: span.blend,
                blend_step: step * span.blend_rate,
                first: 0,
                end: steps,
                steps_before,
                method,
                last: 0,
                steps,
            };
            intervals.push((span.frames, interval));
            elapsed = until;
            now += length * direction;
            steps_before += steps;
        }
        if let Some((_, interval)) = intervals.last_mut() {
            interval.last = 1;
            interval.until = total;
        }
        intervals
    }
}

impl Schedule {
    pub fn new(flow: &TetFlow, timing: &Timing) -> Result<Self> {
        if flow.frames.is_empty() {
            ensure!(
                flow.vector_names.is_empty(),
                "choose the velocity to trace among: {:.300}",
                flow.vector_names.join(", ")
            );
            bail!("there is no velocity to trace");
        }
        let first = flow.frames.times()[0];
        let start = timing.start.unwrap_or(first);
        let duration = match (timing.duration, flow.frames.times()) {
            (Some(duration), _) => duration,
            (None, [_, .., last]) => last - start,
            (None, _) => bail!("a steady flow has no last frame, so it needs a duration"),
        };
        ensure!(duration != 0.0, "the duration is zero: the start time is the last frame's");

        let adaptive = timing.integrator == Integrator::Rk45;
        let longest = timing.step.unwrap_or(f64::MAX).min(duration.abs());
        let step = if adaptive || timing.step.is_none() { default_step(flow)?.min(longest) } else { longest };
        let tolerance = timing.tolerance.unwrap_or(TOLERANCE_FRACTION * flow.bounds.size().max_element());
        let control =
            adaptive.then_some(Control { tolerance, shortest: SHORTEST_FRACTION * step, careful: step, longest });
        ensure!(
            duration.abs() / step <= MAX_STEPS,
            "the step is too small: it takes over {MAX_STEPS:e} to cover the duration"
        );

        let method = match timing.integrator {
            Integrator::Euler => EULER,
            Integrator::Rk4 => RK4,
            Integrator::Rk45 => RK45,
        };
        let timeline = Timeline::new(flow, start, duration, timing.period)?;
        Ok(Self {
            start,
            duration,
            step,
            intervals: timeline.intervals(start - first, duration, step, method),
            control,
        })
    }

    pub fn steps(&self) -> u32 {
        self.intervals.last().map_or(0, |(_, interval)| interval.steps_before + interval.end)
    }
}
