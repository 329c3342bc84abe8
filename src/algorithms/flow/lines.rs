//! Path lines: the positions of particles along their way.
//!
//! All particles are sampled at one list of times, and each line is then cut where its particle ended.

use super::advector::Keep;
use super::{TraceStats, Tracer};
use tetrascope_core::compute::launch;
use tetrascope_core::data::{Field, Lines, MAX_ELEMENTS, Points, Seeds};
use tetrascope_core::error::{Result, ensure};

/// Lines are thinned to about this many vertices, and further if there are very many of them.
const VERTICES_PER_LINE: u32 = 500;
const VERTICES_IN_ALL: u32 = 20_000_000;

/// One line a seed, with the fields `speed` and `age`. A seed outside the mesh gives a single point.
pub fn path_lines(tracer: &Tracer, given: &Seeds) -> Result<(Lines, TraceStats)> {
    let device = tracer.device;
    let located = tracer.locate(given, 0..given.count())?;
    let seeds = &located.points;
    let every = tracer.schedule.steps().div_ceil((VERTICES_IN_ALL / seeds.count()).clamp(2, VERTICES_PER_LINE));
    let step_starts = tracer.schedule.intervals.iter().flat_map(|(_, interval)| {
        let first = interval.steps_before.next_multiple_of(every) - interval.steps_before;
        (first..interval.end)
            .step_by(every as usize)
            .map(|step| interval.elapsed + f64::from(step) * interval.step.abs())
    });
    // The last time is never reached, so that no particle stops early.
    let times = device.upload(&step_starts.chain([f64::MAX]).collect::<Vec<_>>())?;
    let count = seeds.count();
    let per_seed = times.count();
    ensure!(seeds.len() * times.len() <= MAX_ELEMENTS, "{count} path lines are too many to keep");
    let sampled = device.buffer(count * per_seed)?;
    let starts = device.buffer(count + 1)?;
    let ends = tracer.run(
        &located,
        &Keep::PathSamples { times: times.clone(), positions: sampled.clone(), per_seed, stride: 0 },
        0.0..1.0,
    )?;

    device.stage("lines")?;
    launch!(device, count, line_lengths { ends, times, per_seed, lengths: starts })?;
    let total = device.scan_total(&starts)?;
    let positions = device.buffer(total)?;
    let ages = device.buffer(total)?;
    let speeds = device.buffer(total)?;
    launch!(device, count, line_vertices { ends, times, sampled, per_seed, starts, positions, ages, speeds })?;
    let fields = vec![Field::new("speed", speeds), Field::new("age", ages)];
    let vertices = Points::new(tracer.flow.origin, positions).with_fields(fields)?;
    let trace_stats = tracer.trace_stats(&ends)?;
    Ok((Lines::of_particles(vertices, starts, tracer.particles(given, ends.into())), trace_stats))
}
