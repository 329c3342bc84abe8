//! What the operations on a flow share.

use super::{OpContext, OpOutput};
use crate::{CliArgs, Seeding};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tetrascope_algorithms::flow::{
    self, Boundaries, Boundary, CellLocator, Grouping, Integrator, Precision, Timing, TraceStats, Tracer,
};
use tetrascope_core::compute::Device;
use tetrascope_core::compute::kernels::NONE;
use tetrascope_core::data::{Bounds, Data, Field, Grid, Kind, Particles, Seeds, TetFlow};
use tetrascope_core::error::{Result, bail};

/// Where particles start, and how they are followed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tracing {
    pub seeding: Seeding,
    #[serde(default)]
    pub timing: Timing,
    #[serde(default)]
    pub precision: Precision,
    #[serde(default)]
    pub boundaries: Boundaries,
    #[serde(default)]
    pub grouping: Grouping,
    /// Where the particles' stay is timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub residence: Option<Bounds>,
    /// Whether to find the patch by which each particle left.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exits: bool,
    /// Whether to trace a sample of the seeds again with half the step.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimate_error: bool,
}

impl Tracing {
    pub fn new(seeding: Seeding, timing: Timing) -> Self {
        Self {
            seeding,
            timing,
            precision: Precision::F32,
            boundaries: Boundaries::default(),
            grouping: Grouping::default(),
            residence: None,
            exits: false,
            estimate_error: false,
        }
    }

    pub(super) fn tracer<'a>(
        &self,
        device: &'a Device,
        flow: &'a TetFlow,
        locator: &'a CellLocator,
        timing: Timing,
    ) -> Result<Tracer<'a>> {
        Ok(Tracer::new(device, flow, locator, &timing, self.grouping)?.with_residence(self.residence))
    }

    /// The statistics of a run. It also gives the particles their exits, if those are asked for.
    pub(super) fn report(&self, tracer: &Tracer, particles: &mut Particles, trace_stats: TraceStats) -> Result<Value> {
        let mut stats = json!(trace_stats);
        stats["duration"] = particles.duration.into();
        if self.exits {
            let exits = Boundary::exits(tracer, particles)?;
            let mut counts = vec![0u64; exits.names.len()];
            for &patch in exits.patches.host()?.iter().filter(|&&patch| patch != NONE) {
                counts[patch as usize] += 1;
            }
            let used = exits.names.iter().zip(counts).enumerate().filter(|(_, (_, count))| *count > 0);
            let rows = used.map(|(number, (name, count))| json!({ "patch": number, "name": name, "count": count }));
            stats["exits"] = rows.collect();
            particles.exits = Some(exits);
        }
        if self.estimate_error && particles.release_times.is_empty() {
            let error = flow::step_error(tracer, particles)?;
            stats["error_median"] = error.median.into();
            stats["error_p95"] = error.p95.into();
            stats["error_max"] = error.max.into();
        }
        Ok(stats)
    }

    /// What the flow's job file asks for, if it came from one; else the defaults.
    pub fn of_job(flow: &TetFlow, otherwise: Option<Seeding>) -> Option<Self> {
        let Some(job) = &flow.job else { return Some(Self::new(otherwise?, Timing::default())) };
        let lattice =
            job.lattice.map(|lattice| Seeding::Lattice { counts: lattice.counts, bounds: Some(lattice.bounds) });
        let integrator = match job.integration.as_str() {
            "FE" => Integrator::Euler,
            "RK45" => Integrator::Rk45,
            _ => Integrator::Rk4,
        };
        let timing = Timing {
            duration: Some(job.duration),
            step: job.step,
            integrator,
            period: flow.natural_period(),
            ..Timing::default()
        };
        let grouping =
            Grouping { block_size: job.block_size, margin: job.margin.unwrap_or(0.0), ..Grouping::default() };
        let precision = if job.is_double { Precision::F64 } else { Precision::F32 };
        Some(Self { grouping, precision, ..Self::new(otherwise.or(lattice)?, timing) })
    }

    /// From as near to `now` as can be, for as long as the fastest fluid takes to cross the mesh `crossings` times.
    pub(super) fn suggested(flow: &TetFlow, seeding: Seeding, now: Option<f64>, crossings: f64) -> Option<Self> {
        let first = *flow.frames.times().first()?;
        let timing =
            Timing { start: Some(first), duration: Some(crossings * crossing_time(flow)), ..Timing::default() };
        Some(Self::new(seeding, timing.fitted(now.unwrap_or(first), flow, false)))
    }

    pub(super) fn coarser(&self) -> Option<Self> {
        Some(Self { seeding: self.seeding.coarser()?, estimate_error: false, ..self.clone() })
    }

    pub(super) fn result_kind(&self) -> Kind {
        if self.seeding.is_lattice() { Kind::Grid } else { Kind::Particles }
    }

    pub(super) fn is_valid(&self) -> bool {
        let sizes = [self.timing.step, self.timing.tolerance, self.timing.period, self.grouping.block_size];
        sizes.into_iter().flatten().all(|size| size > 0.0)
            && self.grouping.margin >= 0.0
            && self.boundaries.wrap.iter().all(|&axis| axis < 3)
    }

    /// As options of the command line.
    pub(super) fn args(&self) -> Option<CliArgs> {
        let Self { seeding, timing, precision, boundaries, grouping, residence, exits, estimate_error } = self;
        let args = seeding
            .args()?
            .with("--start", timing.start)
            .with("--duration", timing.duration)
            .with("--step", timing.step)
            .with("--integrator", timing.integrator)
            .with("--tolerance", timing.tolerance)
            .with("--period", timing.period)
            .with("--precision", precision)
            .with("--regroup", grouping.regroup)
            .with("--block-size", grouping.block_size)
            .with("--margin", Some(grouping.margin).filter(|&margin| margin > 0.0))
            .with("--residence", residence)
            .with("--exits", exits)
            .with("--estimate-error", estimate_error);
        Some(with_boundaries(args, boundaries))
    }
}

pub(super) fn with_boundaries(mut args: CliArgs, boundaries: &Boundaries) -> CliArgs {
    for bounds in &boundaries.walls {
        args = args.with("--wall", bounds);
    }
    for bounds in &boundaries.openings {
        args = args.with("--outlet", bounds);
    }
    for &axis in &boundaries.wrap {
        args = args.with("--wrap", ["x", "y", "z"].get(axis));
    }
    args
}

pub fn flow_of(data: &Data) -> Result<&TetFlow> {
    let Data::Flow(flow) = data else {
        bail!("this needs a velocity in a volume or a plane, and the data is of the kind {}", data.kind())
    };
    Ok(flow)
}

/// The time that the fastest fluid takes to cross the mesh.
pub(super) fn crossing_time(flow: &TetFlow) -> f64 {
    flow.bounds.size().max_element() / f64::from(flow.top_speed()).max(1e-30)
}

/// A plane through the middle of the mesh, as fine as can follow a slider.
pub(super) fn middle_plane(flow: &TetFlow, on_gpu: bool) -> Seeding {
    let mut section = flow.bounds;
    let axis = flow.bounds.size().min_position();
    section.low[axis] = flow.bounds.center()[axis];
    section.high[axis] = flow.bounds.center()[axis];
    Seeding::lattice(section, if on_gpu { 512 } else { 256 })
}

/// Particles from a lattice become a grid, with their residence times and any exits after `fields`.
pub(super) fn outcome(
    context: &OpContext,
    particles: Particles,
    mut fields: Vec<Field>,
    stats: Value,
) -> Result<OpOutput> {
    let Seeds::Lattice(lattice) = particles.seeds else {
        return Ok(OpOutput { data: Data::Particles(particles), stats });
    };
    fields.push(flow::residence_times(context.device, &particles)?);
    if let Some(exits) = &particles.exits {
        let numbers = exits.patches.host()?.iter().map(|&patch| if patch == NONE { f32::NAN } else { patch as f32 });
        fields.push(Field::new("patch", numbers.collect::<Vec<_>>()));
    }
    Ok(OpOutput { data: Data::Grid(Grid::new(lattice, fields)?.with_particles(particles)), stats })
}
