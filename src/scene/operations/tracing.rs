//! What the operations on a flow share.

use super::{OpContext, OpOutput};
use crate::{CliArgs, Seeding};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::flow::{self, Boundaries, Grouping, Integrator, Precision, Timing, TraceStats};
use tetrascope_core::data::{Data, Field, Grid, Kind, Particles, Seeds, TetFlow};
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
}

impl Tracing {
    pub fn new(seeding: Seeding, timing: Timing) -> Self {
        Self {
            seeding,
            timing,
            precision: Precision::F32,
            boundaries: Boundaries::default(),
            grouping: Grouping::default(),
        }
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
        Some(Self { grouping, ..Self::new(otherwise.or(lattice)?, timing) })
    }

    /// From as near to `now` as can be, for as long as the fastest fluid takes to cross the mesh `crossings` times.
    pub(super) fn suggested(flow: &TetFlow, seeding: Seeding, now: Option<f64>, crossings: f64) -> Option<Self> {
        let first = *flow.frames.times().first()?;
        let timing =
            Timing { start: Some(first), duration: Some(crossings * crossing_time(flow)), ..Timing::default() };
        Some(Self::new(seeding, timing.fitted(now.unwrap_or(first), flow, false)))
    }

    pub(super) fn coarser(&self) -> Option<Self> {
        Some(Self { seeding: self.seeding.coarser()?, ..self.clone() })
    }

    pub(super) fn result_kind(&self) -> Kind {
        if self.seeding.is_lattice() { Kind::Grid } else { Kind::Particles }
    }

    pub(super) fn is_valid(&self) -> bool {
        let sizes = [self.timing.step, self.timing.tolerance, self.timing.period, self.grouping.block_size];
        sizes.into_iter().flatten().all(|size| size > 0.0) && self.grouping.margin >= 0.0
    }

    /// As options of the command line.
    pub(super) fn args(&self) -> Option<CliArgs> {
        let Self { seeding, timing, precision, boundaries, grouping } = self;
        let mut args = seeding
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
            .with("--margin", Some(grouping.margin).filter(|&margin| margin > 0.0));
        for bounds in &boundaries.walls {
            args = args.with("--wall", bounds);
        }
        for bounds in &boundaries.openings {
            args = args.with("--outlet", bounds);
        }
        Some(args)
    }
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

/// Particles from a lattice become a grid, with their residence times after `fields`.
pub(super) fn outcome(
    context: &OpContext,
    particles: Particles,
    mut fields: Vec<Field>,
    trace_stats: TraceStats,
) -> Result<OpOutput> {
    let Seeds::Lattice(lattice) = particles.seeds else {
        return Ok(OpOutput { data: Data::Particles(particles), stats: json!(trace_stats) });
    };
    fields.push(flow::residence_times(context.device, &particles)?);
    let grid = Grid::new(lattice, fields)?.with_particles(particles);
    Ok(OpOutput { data: Data::Grid(grid), stats: json!(trace_stats) })
}
