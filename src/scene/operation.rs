//! The computations, as values. The window and the command line build the same ones.

use crate::compute::Device;
use crate::data::{Bounds, Data, Field, Grid, Lattice, Seeds, TetFlow, Warnings};
use crate::error::{Result, bail};
use crate::flow::{self, CellTable, Method, Precision, Timing, Tracer};
use crate::poisson::{self, Resolution};
use glam::{DVec3, UVec3};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Reconstruct(poisson::Options),
    /// Without `lines`, only the ends of the paths are kept.
    Trace {
        seeding: Seeding,
        timing: Timing,
        precision: Precision,
        lines: bool,
    },
    Ftle {
        seeding: Seeding,
        timing: Timing,
        precision: Precision,
        method: Method,
    },
}

/// Data, and what is already known about it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub data: &'a Data,
    pub cells: Option<&'a CellTable>,
}

pub struct Outcome {
    pub data: Data,
    /// Counts and measures, under the names that the command line reports.
    pub facts: Value,
}

impl Seeding {
    fn seeds(&self, flow: &TetFlow) -> Result<Seeds> {
        Ok(match self {
            Self::Lattice { counts, bounds } => Seeds::Lattice(Lattice::new(bounds.unwrap_or(flow.bounds), *counts)?),
            Self::Points(points) => {
                Seeds::Points(points.iter().map(|point| point - flow.origin).collect::<Vec<_>>().into())
            }
        })
    }
}

impl Operation {
    /// The kind of data that it gives.
    pub fn result_kind(&self, _input: &Data) -> &'static str {
        match self {
            Self::Reconstruct(_) => "mesh",
            Self::Trace { lines: true, .. } => "lines",
            Self::Ftle { seeding: Seeding::Lattice { .. }, .. } => "grid",
            Self::Trace { .. } | Self::Ftle { .. } => "particles",
        }
    }

    /// A much quicker operation with a similar result, if there is one.
    pub fn preview(&self) -> Option<Self> {
        let mut rough = self.clone();
        match &mut rough {
            Self::Reconstruct(poisson::Options { resolution: Resolution::Depth(depth @ 8..), .. }) => *depth = 6,
            Self::Ftle { seeding: Seeding::Lattice { counts, .. }, .. } if counts.max_element() >= 60 => {
                *counts = counts.map(|count| count.div_ceil(3).max(count.min(2)));
            }
            _ => return None,
        }
        Some(rough)
    }

    pub fn run(&self, device: &Device, inputs: &[Input], warnings: &mut Warnings) -> Result<Outcome> {
        match self {
            Self::Reconstruct(options) => {
                let Some(cloud) = inputs[0].data.points() else {
                    bail!("a surface needs points, not {}", inputs[0].data.kind())
                };
                let poisson::Reconstruction { mesh, depth } = poisson::reconstruct(device, cloud, options, warnings)?;
                let facts =
                    json!({ "depth": depth, "vertices": mesh.vertices.len(), "triangles": mesh.triangles.len() });
                Ok(Outcome { data: Data::Mesh(mesh), facts })
            }
            Self::Trace { seeding, timing, precision, lines } => {
                with_tracer(device, inputs[0], seeding, timing, *precision, |tracer, seeds| {
                    let (data, tally) = if *lines {
                        flow::path_lines(tracer, seeds).map(|(lines, tally)| (Data::Lines(lines), tally))?
                    } else {
                        tracer.trace(seeds).map(|(particles, tally)| (Data::Particles(particles), tally))?
                    };
                    Ok(Outcome { data, facts: json!(tally) })
                })
            }
            Self::Ftle { seeding, timing, precision, method } => {
                with_tracer(device, inputs[0], seeding, timing, *precision, |tracer, seeds| {
                    let (particles, tally) = flow::ftle(tracer, seeds, *method)?;
                    let data = match (seeds, particles.ftle.clone()) {
                        (&Seeds::Lattice(lattice), Some(values)) => Data::Grid(Grid {
                            lattice,
                            fields: vec![Field::new("ftle", values)],
                            particles: Some(particles),
                        }),
                        _ => Data::Particles(particles),
                    };
                    Ok(Outcome { data, facts: json!(tally) })
                })
            }
        }
    }
}

fn with_tracer(
    device: &Device,
    input: Input,
    seeding: &Seeding,
    timing: &Timing,
    precision: Precision,
    work: impl FnOnce(&Tracer, &Seeds) -> Result<Outcome>,
) -> Result<Outcome> {
    let Data::Flow(flow) = input.data else {
        bail!("tracing needs a velocity in a volume, and this holds {}", input.data.kind())
    };
    let seeds = seeding.seeds(flow)?;
    let cells = match input.cells.filter(|cells| cells.precision == precision) {
        Some(cells) => cells,
        None => &CellTable::build(device, flow, precision)?,
    };
    work(&Tracer::new(device, flow, cells, timing)?, &seeds)
}
