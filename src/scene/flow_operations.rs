//! Carries out the operations on a flow, and on the lattices that come from one.
use super::Seeding;
use super::operation::{Job, Outcome};
use crate::data::{Data, Field, Grid, Particles, Seeds, TetFlow};
use crate::error::{Result, bail, failure};
use crate::flow::{self, Boundaries, CellTable, Grouping, Integrator, Method, Precision, Tally, Timing, Tracer};
use crate::geometry::marching_cubes::iso_surface;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Where particles start, and how they are followed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tracing {
    pub seeding: Seeding,
    pub timing: Timing,
    pub precision: Precision,
    pub boundaries: Boundaries,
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
}

pub fn flow_of(data: &Data) -> Result<&TetFlow> {
    let Data::Flow(flow) = data else {
        bail!("this needs a velocity in a volume or a plane, and the data is of the kind {}", data.kind())
    };
    Ok(flow)
}

/// Runs `work` on the input's table of cells, or on a new one where that does not suit.
fn with_cells<T>(
    job: &Job,
    precision: Precision,
    boundaries: &Boundaries,
    work: impl FnOnce(&TetFlow, &CellTable) -> Result<T>,
) -> Result<T> {
    let flow = flow_of(job.inputs[0].data)?;
    match job.inputs[0].cells.filter(|cells| cells.precision == precision && cells.boundaries == *boundaries) {
        Some(cells) => work(flow, cells),
        None => work(flow, &CellTable::build(job.device, flow, precision, boundaries)?),
    }
}

/// Particles from a lattice become a grid, with their residence times after `fields`.
fn outcome(job: &Job, particles: Particles, mut fields: Vec<Field>, tally: Tally) -> Result<Outcome> {
    let Seeds::Lattice(lattice) = particles.seeds else {
        return Ok(Outcome { data: Data::Particles(particles), facts: json!(tally) });
    };
    fields.push(flow::residence_times(job.device, &particles)?);
    Ok(Outcome { data: Data::Grid(Grid { lattice, fields, particles: Some(particles) }), facts: json!(tally) })
}

pub fn trace(job: &Job, tracing: &Tracing, lines: bool) -> Result<Outcome> {
    let seeds = tracing.seeding.seeds(flow_of(job.inputs[0].data)?)?;
    with_cells(job, tracing.precision, &tracing.boundaries, |flow, cells| {
        let tracer = Tracer::new(job.device, flow, cells, &tracing.timing, tracing.grouping)?;
        if lines {
            return flow::path_lines(&tracer, &seeds)
                .map(|(lines, tally)| Outcome { data: Data::Lines(lines), facts: json!(tally) });
        }
        let (particles, tally) = tracer.trace(&seeds)?;
        outcome(job, particles, Vec::new(), tally)
    })
}

/// With `both`, a second field runs as long the other way.
pub fn ftle(job: &Job, tracing: &Tracing, method: Method, both: bool) -> Result<Outcome> {
    let seeds = tracing.seeding.seeds(flow_of(job.inputs[0].data)?)?;
    with_cells(job, tracing.precision, &tracing.boundaries, |flow, cells| {
        let tracer = |timing| Tracer::new(job.device, flow, cells, &timing, tracing.grouping);
        let forward = Timing { duration: tracing.timing.duration.map(f64::abs), ..tracing.timing };
        let duration = || forward.duration.ok_or_else(|| failure!("both directions need a duration"));
        let backward = both.then(|| tracer(Timing { duration: Some(-duration()?), ..forward })).transpose()?;
        let (particles, mut tally) = flow::ftle(&tracer(if both { forward } else { tracing.timing })?, &seeds, method)?;
        let mut fields = Vec::from_iter(particles.ftle.clone().map(|values| Field::new("ftle", values)));
        if let Some(backward) = backward {
            let (particles, more) = flow::ftle(&backward, &seeds, method)?;
            fields.extend(particles.ftle.map(|values| Field::new("ftle_backward", values)));
            tally.steps += more.steps;
        }
        outcome(job, particles, fields, tally)
    })
}

pub fn sample(job: &Job, seeding: &Seeding, time: f64) -> Result<Outcome> {
    let Seeds::Lattice(lattice) = seeding.seeds(flow_of(job.inputs[0].data)?)? else {
        bail!("fields are sampled on a lattice")
    };
    let grid = with_cells(job, Precision::F32, &Boundaries::default(), |flow, cells| {
        flow::sample(job.device, flow, cells, lattice, time)
    })?;
    if grid.fields.is_empty() {
        bail!("there are no fields to sample");
    }
    Ok(Outcome { data: Data::Grid(grid), facts: json!({ "points": lattice.len() }) })
}

pub fn contour(job: &Job, name: &str, level: f32) -> Result<Outcome> {
    let data = job.inputs[0].data;
    let Data::Grid(grid) = data else {
        bail!("an iso-surface needs values on a lattice, not data of the kind {}", data.kind())
    };
    let mesh = iso_surface(job.device, &grid.lattice, &data.needed_field(name)?.values.on(job.device)?, level)?;
    super::surface_operations::counted(Data::Mesh(mesh))
}
