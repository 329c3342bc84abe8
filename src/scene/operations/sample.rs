//! A flow's own fields on a lattice, at one time.

use super::tracing::{flow_of, middle_plane};
use super::{Group, Handles, OpContext, OpOutput, Operate, Operation, Step, need};
use crate::controls::Controls;
use crate::{CliArgs, Content, Seeding, seed_controls};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::flow::{self, Boundaries, Precision};
use tetrascope_core::data::{Data, Kind, Seeds, TetFlow};
use tetrascope_core::error::{Result, bail};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub seeding: Seeding,
    pub time: f64,
}

impl Operate for Sample {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let flow = flow_of(context.data())?;
        let Seeds::Lattice(lattice) = self.seeding.seeds(flow)? else { bail!("fields are sampled on a lattice") };
        let locator = context.inputs[0].locator(context.device, Precision::F32, &Boundaries::default())?;
        let grid = flow::sample(context.device, flow, &locator, lattice, self.time)?;
        if grid.fields().is_empty() {
            bail!("there are no fields to sample");
        }
        Ok(OpOutput { data: Data::Grid(grid), stats: json!({ "points": lattice.len() }) })
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Flow,
            label: "Slice fields",
            tip: "Any field on a plane or in a volume",
            synonyms: "sample resample cut section",
            result: "Slice",
            start: |subject| {
                let flow = subject.flow()?;
                need(!flow.sampled_names().is_empty(), "Needs a field")?;
                let time = subject.time.or(flow.time_span().map(|[first, _]| first)).unwrap_or(0.0);
                Ok(Self { seeding: middle_plane(flow, subject.on_gpu), time }.into())
            },
        }]
    }

    fn inputs_replaced(&self) -> usize {
        0
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let Data::Flow(flow) = input.data() else { return };
        seed_controls::edit(ui, &mut self.seeding, flow, 1024, false);
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        Some(Handles::Seeds(&mut self.seeding))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("sample", self.seeding.args()?.with("--time", self.time)))
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        Kind::Grid
    }

    fn preview(&self) -> Option<Operation> {
        Some(Self { seeding: self.seeding.coarser()?, ..*self }.into())
    }

    /// So that colours mean the same while the clock runs.
    fn keeps_ranges(&self) -> bool {
        true
    }

    fn seeding(&self) -> Option<&Seeding> {
        Some(&self.seeding)
    }

    fn follows_time(&self) -> bool {
        true
    }

    fn move_to(&mut self, now: f64, flow: &TetFlow) {
        if flow.frames.len() > 1 {
            self.time = now;
        }
    }
}
