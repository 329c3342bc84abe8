//! Carries out the operations on a flow.

use super::operation::{Job, Outcome};
use crate::data::{Bounds, Data, Field, Grid, Lattice, Seeds, TetFlow};
use crate::error::{Result, bail};
use crate::flow::{self, CellTable, Method, Precision, Tally, Timing, Tracer};
use glam::{DVec3, UVec3};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seeding {
    /// Without bounds, over the whole mesh.
    Lattice {
        counts: UVec3,
        bounds: Option<Bounds>,
    },
    Points(std::sync::Arc<Vec<DVec3>>),
}

/// Where particles start, and how they are followed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tracing {
    pub seeding: Seeding,
    pub timing: Timing,
    pub precision: Precision,
}

impl Seeding {
    pub fn is_lattice(&self) -> bool {
        matches!(self, Self::Lattice { .. })
    }

    /// A lattice with a third of the seeds along each axis, if this one is fine enough to be worth a preview.
    pub fn coarser(&self) -> Option<Self> {
        let Self::Lattice { counts, bounds } = *self else { return None };
        (counts.max_element() >= 60)
            .then(|| Self::Lattice { counts: counts.map(|count| count.div_ceil(3).max(count.min(2))), bounds })
    }

    fn seeds(&self, flow: &TetFlow) -> Result<Seeds> {
        Ok(match self {
            Self::Lattice { counts, bounds } => Seeds::Lattice(Lattice::new(bounds.unwrap_or(flow.bounds), *counts)?),
            Self::Points(points) => {
                Seeds::Points(points.iter().map(|point| point - flow.origin).collect::<Vec<_>>().into())
            }
        })
    }
}

fn with_tracer(
    job: &Job,
    tracing: &Tracing,
    work: impl FnOnce(&Tracer, &Seeds) -> Result<(Data, Tally)>,
) -> Result<Outcome> {
    let input = job.inputs[0];
    let Data::Flow(flow) = input.data else {
        bail!("tracing needs a velocity in a volume, and this is of the kind {}", input.data.kind())
    };
    let seeds = tracing.seeding.seeds(flow)?;
    let cells = match input.cells.filter(|cells| cells.precision == tracing.precision) {
        Some(cells) => cells,
        None => &CellTable::build(job.device, flow, tracing.precision)?,
    };
    let (data, tally) = work(&Tracer::new(job.device, flow, cells, &tracing.timing)?, &seeds)?;
    Ok(Outcome { data, facts: serde_json::json!(tally) })
}

pub fn trace(job: &Job, tracing: &Tracing, lines: bool) -> Result<Outcome> {
    with_tracer(job, tracing, |tracer, seeds| match lines {
        true => flow::path_lines(tracer, seeds).map(|(lines, tally)| (Data::Lines(lines), tally)),
        false => tracer.trace(seeds).map(|(particles, tally)| (Data::Particles(particles), tally)),
    })
}

pub fn ftle(job: &Job, tracing: &Tracing, method: Method) -> Result<Outcome> {
    with_tracer(job, tracing, |tracer, seeds| {
        let (particles, tally) = flow::ftle(tracer, seeds, method)?;
        let data = match (seeds, particles.ftle.clone()) {
            (&Seeds::Lattice(lattice), Some(values)) => {
                Data::Grid(Grid { lattice, fields: vec![Field::new("ftle", values)], particles: Some(particles) })
            }
            _ => Data::Particles(particles),
        };
        Ok((data, tally))
    })
}
