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
use tetrascope_core::error::{Result, bail};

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

/// A block of a lattice, and a rim of further nodes whose particles only serve that.
#[derive(Clone, Copy)]
struct Slab {
    nodes: Nodes,
    /// The nodes that get values.
    inner_low: UVec3,
    inner_counts: UVec3,
}

impl Slab {
    /// Some of its inner planes across an axis.
    fn cut(mut self, axis: usize, planes: Range<u32>, rim: u32) -> Self {
        let low = self.inner_low[axis] + planes.start;
        let first = low.saturating_sub(rim);
        self.nodes.first[axis] += first;
        self.nodes.counts[axis] = self.nodes.counts[axis].min(low + planes.len() as u32 + rim) - first;
        self.inner_low[axis] = low - first;
        self.inner_counts[axis] = planes.len() as u32;
        self
    }
}

/// Takes a lattice in parts that fit, and that follow one another in the order of its values.
struct Slicer<'a> {
    tracer: &'a Tracer<'a>,
    rim: u32,
    most_nodes: usize,
    results: Results,
    steps: u64,
}

impl Slicer<'_> {
    /// A slab that is too large is cut across the axis along which its values run slowest.
    fn add(&mut self, slab: Slab, progress: Range<f32>) -> Result<()> {
        let size = slab.nodes.counts.element_product() as usize;
        if size <= self.most_nodes {
            if let Some(traced) = trace_slab(self.tracer, &slab, progress.clone())? {
                self.steps += traced.steps;
                return self.results.push(self.tracer, traced.ends, traced.values);
            }
            self.most_nodes = size / 2;
        }
        let Some(axis) = (0..3).find(|&axis| slab.inner_counts[axis] > 1) else {
            bail!("there is too little memory for a seed and its neighbours")
        };
        let count = slab.inner_counts[axis];
        let plane_size = size / slab.nodes.counts[axis] as usize;

        let mut first = 0;
        while first < count {
            let most_planes = ((self.most_nodes / plane_size) as u32).saturating_sub(2 * self.rim).max(1);
            let remaining = count - first;
            let end = first + remaining.div_ceil(remaining.div_ceil(most_planes));
            let part = slab.cut(axis, first..end, self.rim);
            let [from, to] = [first, end]
                .map(|plane| progress.start + (progress.end - progress.start) * plane as f32 / count as f32);
            self.add(part, from..to)?;
            first = end;
        }
        Ok(())
    }
}

fn by_differences(tracer: &Tracer, lattice: &Lattice) -> Result<(Particles, TraceStats)> {
    let nodes = with_helper_planes(tracer, lattice);
    // An adaptive particle's steps end on its samples, which the stencils of its neighbours' neighbours decide.
    let rim = if tracer.schedule.control.is_some() { 3 } else { 1 };
    let most_nodes = tracer.batch_size(STENCIL_BYTES)?;
    let mut slicer = Slicer { tracer, rim, most_nodes, results: Results::new(lattice.len()), steps: 0 };
    slicer.add(Slab { nodes, inner_low: nodes.helpers, inner_counts: lattice.counts }, 0.0..1.0)?;
    slicer.results.trace_stats.steps = slicer.steps;
    slicer.results.finish(tracer, &Seeds::Lattice(*lattice))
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
