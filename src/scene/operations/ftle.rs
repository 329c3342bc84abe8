//! Finite-time Lyapunov exponents of a flow.

use super::tracing::{Tracing, flow_of, middle_plane, outcome};
use super::{Group, Handles, OpContext, OpOutput, Operate, Operation, Step, tracing_controls};
use crate::controls::{Controls, segments};
use crate::{CliArgs, Content, Seeding, seed_controls};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::flow::{self, Method, Timing};
use tetrascope_core::data::{Data, Field, Kind, TetFlow};
use tetrascope_core::error::{Result, failure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ftle {
    pub tracing: Tracing,
    #[serde(default)]
    pub method: Method,
    /// Whether a second field runs as long the other way, from the same start.
    #[serde(default)]
    pub both: bool,
}

impl Ftle {
    /// In one direction, from neighbouring seeds.
    pub fn new(tracing: Tracing) -> Self {
        Self { tracing, method: Method::Lattice, both: false }
    }
}

impl Operate for Ftle {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let &Self { ref tracing, method, both } = self;
        let flow = flow_of(context.data())?;
        let seeds = tracing.seeding.seeds(flow)?;
        let locator = context.inputs[0].locator(context.device, tracing.precision, &tracing.boundaries)?;
        let tracer = |timing| tracing.tracer(context.device, flow, &locator, timing);
        let mut timing = tracing.timing;
        let mut backward = None;
        if both {
            let length = timing.duration.ok_or_else(|| failure!("both directions need a duration"))?.abs();
            backward = Some(tracer(Timing { duration: Some(-length), ..timing })?);
            timing.duration = Some(length);
        }
        let forward = tracer(timing)?;
        let ftle = if timing.duration.is_some() { flow::ftle } else { flow::ftle_of_useful_duration };
        let (mut particles, mut trace_stats) = ftle(&forward, &seeds, method)?;
        if particles.duration != forward.duration() {
            context.warnings.push(format!(
                "Most particles leave before the last frame, so the duration was shortened to {}. Give one to choose another.",
                particles.duration
            ));
        }
        let mut fields = Vec::new();
        if let Some(values) = &particles.ftle {
            fields.push(Field::new("ftle", values.clone()));
        }
        if let Some(backward) = backward {
            let (particles, more) = flow::ftle(&backward, &seeds, method)?;
            if let Some(values) = particles.ftle {
                fields.push(Field::new("ftle_backward", values));
            }
            trace_stats.steps += more.steps;
        }
        let stats = tracing.report(&forward, &mut particles, trace_stats)?;
        outcome(context, particles, fields, stats)
    }

    fn steps() -> Vec<Step> {
        vec![
            Step {
                group: Group::Flow,
                label: "Compute FTLE",
                tip: "How fast neighbouring particles part",
                synonyms: "lyapunov lcs residence",
                result: "FTLE",
                start: |subject| {
                    let flow = subject.flow()?;
                    let tracing = Tracing::suggested(flow, middle_plane(flow, subject.on_gpu), subject.time, 1.0);
                    Ok(Self::new(tracing.ok_or("Needs a velocity")?).into())
                },
            },
            Step {
                group: Group::Flow,
                label: "Run the job",
                tip: "FTLE with a job file's seeds and times",
                synonyms: "conf",
                result: "Job",
                start: |subject| {
                    let tracing =
                        Tracing::of_job(subject.flow()?, None).ok_or("Needs a flow that was opened from a .conf")?;
                    Ok(Self::new(tracing).into())
                },
            },
        ]
    }

    fn inputs_replaced(&self) -> usize {
        0
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let Data::Flow(flow) = input.data() else { return };
        let tip = "Lattice compares neighbouring seeds; pointwise carries the gradient along each path";
        segments(
            ui,
            "Method",
            tip,
            &mut self.method,
            &[(Method::Lattice, "Lattice"), (Method::Pointwise, "Pointwise")],
        );
        seed_controls::edit(ui, &mut self.tracing.seeding, flow, 1024, false);
        tracing_controls::edit(ui, &mut self.tracing, Some(&mut self.both), flow);
    }

    fn tuning(&mut self, ui: &mut dyn Controls, input: &Content) {
        tracing_controls::tuning(ui, &mut self.tracing.grouping, input);
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        Some(Handles::Seeds(&mut self.tracing.seeding))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("ftle", self.tracing.args()?.with("--method", self.method).with("--both-directions", self.both)))
    }

    fn is_valid(&self) -> bool {
        self.tracing.is_valid()
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        self.tracing.result_kind()
    }

    fn preview(&self) -> Option<Operation> {
        Some(Self { tracing: self.tracing.coarser()?, ..*self }.into())
    }

    fn seeding(&self) -> Option<&Seeding> {
        Some(&self.tracing.seeding)
    }

    fn follows_time(&self) -> bool {
        true
    }

    fn move_to(&mut self, now: f64, flow: &TetFlow) {
        self.tracing.timing = self.tracing.timing.fitted(now, flow, self.both);
    }
}
