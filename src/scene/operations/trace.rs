//! Follows particles through a flow.

use super::tracing::{Tracing, flow_of, outcome};
use super::{Group, Handles, OpContext, OpOutput, Operate, Operation, Step, tracing_controls};
use crate::controls::Controls;
use crate::{CliArgs, Content, Seeding, seed_controls};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::flow::{self, Tracer};
use tetrascope_core::data::{Data, Kind, TetFlow};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub tracing: Tracing,
    /// Whether whole paths are kept, or only their ends.
    #[serde(default)]
    pub lines: bool,
}

impl Operate for Trace {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let &Self { ref tracing, lines } = self;
        let flow = flow_of(context.data())?;
        let seeds = tracing.seeding.seeds(flow)?;
        let locator = context.inputs[0].locator(context.device, tracing.precision, &tracing.boundaries)?;
        let tracer = Tracer::new(context.device, flow, &locator, &tracing.timing, tracing.grouping)?;
        if lines {
            let (lines, trace_stats) = flow::path_lines(&tracer, &seeds)?;
            return Ok(OpOutput { data: Data::Lines(lines), stats: json!(trace_stats) });
        }
        let (particles, trace_stats) = tracer.trace(&seeds)?;
        outcome(context, particles, Vec::new(), trace_stats)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Flow,
            label: "Trace path lines",
            tip: "Follow particles from their seeds",
            synonyms: "streamlines stream tracer",
            result: "Path lines",
            start: |subject| {
                let flow = subject.flow()?;
                let tracing = Tracing::suggested(flow, Seeding::lattice(flow.bounds, 14), subject.time, 4.0);
                Ok(Self { tracing: tracing.ok_or("Needs a velocity")?, lines: true }.into())
            },
        }]
    }

    fn inputs_replaced(&self) -> usize {
        0
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let Data::Flow(flow) = input.data() else { return };
        seed_controls::edit(ui, &mut self.tracing.seeding, flow, 100, true);
        tracing_controls::edit(ui, &mut self.tracing, None, flow);
    }

    fn tuning(&mut self, ui: &mut dyn Controls, input: &Content) {
        tracing_controls::tuning(ui, &mut self.tracing.grouping, input);
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        Some(Handles::Seeds(&mut self.tracing.seeding))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("trace", self.tracing.args()?))
    }

    fn is_valid(&self) -> bool {
        self.tracing.is_valid()
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        if self.lines { Kind::Lines } else { self.tracing.result_kind() }
    }

    fn preview(&self) -> Option<Operation> {
        Some(Self { tracing: self.tracing.coarser().filter(|_| !self.lines)?, ..*self }.into())
    }

    fn seeding(&self) -> Option<&Seeding> {
        Some(&self.tracing.seeding)
    }

    fn move_to(&mut self, now: f64, flow: &TetFlow) {
        self.tracing.timing = self.tracing.timing.fitted(now, flow, false);
    }
}
