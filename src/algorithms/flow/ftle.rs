//! FTLE fields. Particles that leave the mesh, start outside it or lie behind a wall paint no ridges.
//!
//! The exponent is the logarithm of the flow map's largest stretch, over the time taken. The map's gradient comes from
//! differences between neighbouring seeds, or is carried along each path. Positions are only ever compared at equal
//! times.

use super::advector::Keep;
use super::tracer::{locate_nodes, nodes_of};
use super::{TraceStats, Tracer};
use glam::{DVec3, UVec3};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::kernels::{Nodes, STENCILS};
use tetrascope_core::compute::launch;
use tetrascope_core::data::{Lattice, Particles, Seeds};
use tetrascope_core::error::{Result, bail};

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

fn pointwise(tracer: &Tracer, given: &Seeds) -> Result<(Particles, TraceStats)> {
    let device = tracer.device;
    let (seeds, cells) = tracer.locate(given)?;
    let gradients = device.buffer(seeds.len())?;
    let values = device.buffer(seeds.len())?;
    let ends = tracer.run(&seeds, &cells, &Keep::Gradients(gradients.clone()), 0.0..1.0)?;
    device.stage("ftle")?;
    launch!(
        device,
        seeds.count(),
        ftle_pointwise { ends, gradients, duration: tracer.schedule.duration.abs(), values }
    )?;
    let (particles, trace_stats) = tracer.finish(given, &ends)?;
    Ok((Particles { ftle: Some(values.into()), ..particles }, trace_stats))
}

/// Adds a plane to either side wherever the lattice has only one, as far away as its finest spacing.
/// A flat flow needs none across its own plane.
fn with_helper_planes(tracer: &Tracer, lattice: &Lattice) -> Nodes {
    let nodes = nodes_of(tracer.flow, lattice);
    let single = lattice.counts.cmpeq(UVec3::ONE);
    let finest = DVec3::select(single, DVec3::INFINITY, nodes.spacing).min_element();
    let gap = if finest.is_finite() { finest } else { tracer.flow.bounds.size().max_element() / 1000.0 };
    let helpers = UVec3::from(single & tracer.flow.normal().abs().cmplt(DVec3::splat(0.999)));
    let corner = nodes.corner - helpers.as_dvec3() * gap;
    let spacing = DVec3::select(single, DVec3::splat(gap), nodes.spacing);
    Nodes { corner, spacing, counts: nodes.counts + 2 * helpers, helpers }
}

fn by_differences(tracer: &Tracer, lattice: &Lattice) -> Result<(Particles, TraceStats)> {
    let device = tracer.device;
    let nodes = with_helper_planes(tracer, lattice);
    let (seeds, cells) = locate_nodes(device, tracer.locator, nodes)?;
    let ends = tracer.run(&seeds, &cells, &Keep::Ends, 0.0..0.7)?;

    device.stage("ftle")?;
    let count = seeds.count();
    let duration = tracer.schedule.duration.abs();
    let joins = device.buffer(count)?;
    let times = device.buffer(count)?;
    let flags = device.buffer(count)?;
    launch!(device, count, lattice_joins { nodes, locator: tracer.locator.view(), seeds, cells, joins })?;
    launch!(device, count, stencil_times { nodes, joins, ends, duration, times })?;

    // Positions of different times must not be compared, so the neighbours of a leaver are traced again, once,
    // to sample where they were when it left.
    launch!(device, count, retrace_flags { nodes, joins, ends, times, flags })?;
    let retraced = device.compact(&flags)?;
    let sample_count = retraced.len() * STENCILS as usize;
    let samples = device.buffer(sample_count)?;
    let sampled = device.buffer(sample_count)?;
    launch!(device, retraced.count(), retrace_times { nodes, joins, ends, times, retraced, samples })?;
    let mut steps = tracer.trace_stats(&ends)?.steps;
    if !retraced.is_empty() {
        let keep = &Keep::PathSamples {
            times: samples.clone(),
            positions: sampled.clone(),
            per_seed: STENCILS,
            stride: STENCILS,
        };
        let again =
            tracer.run(&device.gather(&seeds, &retraced)?, &device.gather(&cells, &retraced)?, keep, 0.7..1.0)?;
        device.stage("ftle")?;
        steps += tracer.trace_stats(&again)?.steps;
    }

    let middle = device.buffer(lattice.len())?;
    let values = device.buffer(lattice.len())?;
    let slots = device.invert(&retraced, count)?;
    launch!(device, middle.count(), lattice_middle { nodes, indices: middle })?;
    launch!(
        device,
        middle.count(),
        ftle_lattice {
            nodes,
            middle,
            joins,
            ends,
            times,
            slots,
            samples,
            sampled,
            normal: tracer.flow.normal(),
            values
        }
    )?;
    let ends = if middle.len() == ends.len() { ends } else { device.gather(&ends, &middle)? };
    let (particles, trace_stats) = tracer.finish(&Seeds::Lattice(*lattice), &ends)?;
    Ok((Particles { ftle: Some(values.into()), ..particles }, TraceStats { steps, ..trace_stats }))
}
