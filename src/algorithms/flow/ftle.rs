//! FTLE fields. Particles that leave the mesh, start outside it or lie behind a wall paint no ridges.
//!
//! The exponent is the logarithm of the flow map's largest stretch, over the time taken. The map's gradient comes from
//! differences between neighbouring seeds, or is carried along each path. Positions are only ever compared at equal
//! times.

use super::advector::Keep;
use super::batches::{Gathered, Located, fractions, nodes_of, ranges};
use super::{Timing, TraceStats, Tracer};
use glam::{DVec3, UVec3};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tetrascope_core::compute::kernels::{FlowMapGradient, Nodes, ParticleEnd, STATUS_OUTSIDE, STENCILS};
use tetrascope_core::compute::{Buffer, launch};
use tetrascope_core::data::{Lattice, Particles, Seeds};
use tetrascope_core::error::{Result, bail, ensure};

/// What a node needs besides its particle: its joins, its stencil's time, its flag, its slot and its value.
const STENCIL_BYTES: usize = 30;
/// For each time at which a particle is sampled again, that time and a position.
const RETRACE_BYTES: usize = STENCILS as usize * (size_of::<f64>() + size_of::<DVec3>());

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Differences between neighbouring seeds, which catch ridges thinner than the lattice.
    #[default]
    Lattice,
    /// The gradient carried along each path, which needs no neighbours and holds up to the wall.
    Pointwise,
}

/// The particles, with one value a seed: NaN where there is none.
pub fn ftle(tracer: &Tracer, seeds: &Seeds, method: Method) -> Result<(Particles, TraceStats)> {
    match (method, seeds) {
        (Method::Pointwise, _) => pointwise(tracer, seeds),
        (Method::Lattice, Seeds::Lattice(lattice)) => by_differences(tracer, lattice),
        (Method::Lattice, Seeds::Points(_)) => bail!("the lattice method needs seeds on a lattice"),
    }
}

/// The same over the tracer's duration; but if most particles leave too soon to have a value, over about the time in which
/// half of them do.
pub fn ftle_of_useful_duration(tracer: &Tracer, seeds: &Seeds, method: Method) -> Result<(Particles, TraceStats)> {
    let count_valid = |particles: &Particles| -> Result<u64> {
        let values = particles.ftle.as_ref().expect("FTLE gives values").host()?;
        Ok(values.iter().filter(|value| value.is_finite()).count() as u64)
    };
    let (whole, trace_stats) = ftle(tracer, seeds, method)?;
    let valid = count_valid(&whole)?;
    if 2 * valid >= trace_stats.inside + trace_stats.left || trace_stats.left <= trace_stats.inside {
        return Ok((whole, trace_stats));
    }
    let in_mesh = whole.ends.host()?.iter().filter(|end| end.status != STATUS_OUTSIDE);
    let mut stays: Vec<f64> = in_mesh.map(|end| end.elapsed).collect();
    let middle = stays.len() / 2;
    let median = *stays.select_nth_unstable_by(middle, f64::total_cmp).1;
    let rounded: f64 = format!("{median:.1e}").parse().unwrap_or(median);
    if rounded == 0.0 || rounded >= whole.duration.abs() {
        return Ok((whole, trace_stats));
    }
    let timing = Timing { duration: Some(rounded.copysign(whole.duration)), ..tracer.timing };
    let shorter = ftle(&tracer.retimed(timing)?, seeds, method)?;
    Ok(if count_valid(&shorter.0)? > valid { shorter } else { (whole, trace_stats) })
}

fn pointwise(tracer: &Tracer, seeds: &Seeds) -> Result<(Particles, TraceStats)> {
    let device = tracer.device;
    let duration = tracer.schedule.duration.abs();
    let mut results = Results::new(seeds.count());
    for range in ranges(seeds.count(), tracer.batch_size(size_of::<FlowMapGradient>() + 2 * size_of::<f32>())?) {
        let gradients = device.buffer(range.len())?;
        let values = device.buffer(range.len())?;
        let located = tracer.locate(seeds, range.clone())?;
        let ends = tracer.run(&located, &Keep::Gradients(gradients.clone()), fractions(&range, seeds.count()))?;
        device.stage("ftle")?;
        launch!(device, ends.count(), ftle_pointwise { ends, gradients, duration, values })?;
        results.push(tracer, ends, values)?;
    }
    results.finish(tracer, seeds)
}

/// Those of all the batches.
struct Results {
    ends: Gathered<ParticleEnd>,
    values: Gathered<f32>,
    trace_stats: TraceStats,
}

impl Results {
    fn new(count: usize) -> Self {
        Self { ends: Gathered::new(count), values: Gathered::new(count), trace_stats: TraceStats::default() }
    }

    fn push(&mut self, tracer: &Tracer, ends: Buffer<ParticleEnd>, values: Buffer<f32>) -> Result<()> {
        self.trace_stats += tracer.trace_stats(&ends)?;
        self.ends.push(tracer.device, ends)?;
        self.values.push(tracer.device, values)
    }

    fn finish(self, tracer: &Tracer, seeds: &Seeds) -> Result<(Particles, TraceStats)> {
        let particles = tracer.particles(seeds, self.ends.finish()?);
        Ok((Particles { ftle: Some(self.values.finish()?), ..particles }, self.trace_stats))
    }
}

/// Adds a plane to either side wherever the lattice has only one, as far away as its finest spacing.
/// A flat flow needs none across its own plane.
fn with_helper_planes(tracer: &Tracer, lattice: &Lattice) -> Nodes {
    let nodes = nodes_of(tracer.flow, lattice);
    let single = lattice.counts.cmpeq(UVec3::ONE);
    let finest = DVec3::select(single, DVec3::INFINITY, nodes.spacing).min_element();
    let gap = if finest.is_finite() { finest } else { tracer.flow.bounds.size().max_element() / 1000.0 };
    let own_normal = lattice.axes.transpose() * tracer.flow.normal();
    let helpers = UVec3::from(single & own_normal.abs().cmplt(DVec3::splat(0.999)));
    let corner = nodes.corner - lattice.axes * (helpers.as_dvec3() * gap);
    let spacing = DVec3::select(single, DVec3::splat(gap), nodes.spacing);
    Nodes { corner, spacing, counts: nodes.counts + 2 * helpers, helpers, ..nodes }
}

/// Some of a lattice's planes across one axis, and a rim of further planes whose particles only serve those.
struct Slab {
    nodes: Nodes,
    /// The nodes that get values.
    inner_low: UVec3,
    inner_counts: UVec3,
}

impl Slab {
    fn new(whole: Nodes, axis: usize, planes: Range<u32>, rim: u32) -> Self {
        let mut slab = Self { nodes: whole, inner_low: whole.helpers, inner_counts: whole.counts - 2 * whole.helpers };
        if planes.len() < slab.inner_counts[axis] as usize {
            let first = planes.start.saturating_sub(rim);
            slab.nodes.first[axis] = first;
            slab.nodes.counts[axis] = whole.counts[axis].min(planes.end + rim) - first;
            slab.inner_low[axis] = planes.start - first;
            slab.inner_counts[axis] = planes.len() as u32;
        }
        slab
    }
}

/// The lattice is taken a slab at a time, across the axis along which its values run slowest.
fn by_differences(tracer: &Tracer, lattice: &Lattice) -> Result<(Particles, TraceStats)> {
    let whole = with_helper_planes(tracer, lattice);
    let axis = (0..2).find(|&axis| lattice.counts[axis] > 1).unwrap_or(2);
    let count = lattice.counts[axis];
    // An adaptive particle's steps end on its samples, which the stencils of its neighbours' neighbours decide.
    let rim = if tracer.schedule.control.is_some() { 3 } else { 1 };
    let plane_size = (whole.counts.element_product() / whole.counts[axis]) as usize;
    let fitting = (tracer.batch_size(STENCIL_BYTES)? / plane_size).min(u32::MAX as usize) as u32;
    let mut most_planes = if fitting >= count { count } else { fitting.saturating_sub(2 * rim).max(1) };

    let mut results = Results::new(lattice.len());
    let mut steps = 0;
    let mut first = 0;
    while first < count {
        let remaining = count - first;
        let planes = first..first + remaining.div_ceil(remaining.div_ceil(most_planes));
        let progress = fractions(&(planes.start as usize..planes.end as usize), count as usize);
        let Some(traced) = trace_slab(tracer, &Slab::new(whole, axis, planes.clone(), rim), progress)? else {
            ensure!(planes.len() > 1, "there is too little memory for {} planes of this lattice", 2 * rim + 1);
            most_planes = planes.len() as u32 / 2;
            continue;
        };
        results.push(tracer, traced.ends, traced.values)?;
        steps += traced.steps;
        first = planes.end;
    }
    results.trace_stats.steps = steps;
    results.finish(tracer, &Seeds::Lattice(*lattice))
}

/// Of a slab's inner nodes; but the steps are those of all its particles.
struct TracedSlab {
    ends: Buffer<ParticleEnd>,
    values: Buffer<f32>,
    steps: u64,
}

/// None if so many particles leave that there is no room to trace their neighbours again.
fn trace_slab(tracer: &Tracer, slab: &Slab, progress: Range<f32>) -> Result<Option<TracedSlab>> {
    let device = tracer.device;
    let nodes = slab.nodes;
    let count = nodes.counts.element_product();
    let located = Located::nodes(device, &tracer.locator_at_start, nodes, 0..count as usize)?;
    let turning_point = progress.start + 0.7 * (progress.end - progress.start);
    let ends = tracer.run(&located, &Keep::Ends, progress.start..turning_point)?;

    device.stage("ftle")?;
    let duration = tracer.schedule.duration.abs();
    let joins = device.buffer(count)?;
    let times = device.buffer(count)?;
    let flags = device.buffer(count)?;
    let locator = tracer.locator_at_start.view();
    launch!(device, count, lattice_joins { nodes, locator, seeds: located.points, cells: located.cells, joins })?;
    launch!(device, count, stencil_times { nodes, joins, ends, duration, times })?;

    // Positions of different times must not be compared, so the neighbours of a leaver are traced again, once,
    // to sample where they were when it left.
    launch!(device, count, retrace_flags { nodes, joins, ends, times, flags })?;
    let retraced = device.compact(&flags)?;
    let retraced_seeds = located.select(device, &retraced)?;
    drop(located);
    let still_needed = retraced.len() * (RETRACE_BYTES + tracer.bytes_per_seed()) + ends.bytes() / 4;
    if !retraced.is_empty() && still_needed + tracer.fixed_bytes()? > device.free_bytes()? {
        return Ok(None);
    }
    let sample_count = retraced.len() * STENCILS as usize;
    let samples = device.buffer(sample_count)?;
    let sampled = device.buffer(sample_count)?;
    launch!(device, retraced.count(), retrace_times { nodes, joins, ends, times, retraced, samples })?;
    let mut steps = tracer.trace_stats(&ends)?.steps;
    if !retraced.is_empty() {
        let keep = Keep::PathSamples {
            times: samples.clone(),
            positions: sampled.clone(),
            per_seed: STENCILS,
            stride: STENCILS,
        };
        let again = tracer.run(&retraced_seeds, &keep, turning_point..progress.end)?;
        device.stage("ftle")?;
        steps += tracer.trace_stats(&again)?.steps;
    }

    let middle = device.buffer(slab.inner_counts.element_product())?;
    let values = device.buffer(middle.len())?;
    let slots = device.invert(&retraced, count)?;
    let normal = tracer.flow.normal();
    launch!(
        device,
        middle.count(),
        lattice_middle { nodes, low: slab.inner_low, counts: slab.inner_counts, indices: middle }
    )?;
    launch!(
        device,
        middle.count(),
        ftle_lattice { nodes, middle, joins, ends, times, slots, samples, sampled, normal, values }
    )?;
    drop((samples, sampled));
    let ends = if middle.len() == ends.len() { ends } else { device.gather(&ends, &middle)? };
    Ok(Some(TracedSlab { ends, values, steps }))
}
