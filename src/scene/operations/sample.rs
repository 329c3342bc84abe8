//! A flow's own fields, and what is derived from its velocity, on a lattice or at any points, at one time.

use super::tracing::{flow_of, middle_plane};
use super::{Group, Handles, OpContext, OpOutput, Operate, Operation, Step, need};
use crate::controls::Controls;
use crate::{CliArgs, Content, Seeding, seed_controls};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::flow::{Boundaries, Precision, Quantity, Sampler};
use tetrascope_core::data::{Data, Grid, Kind, Points, Seeds, TetFlow};
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub seeding: Seeding,
    pub time: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub derive: Vec<Quantity>,
}

impl Operate for Sample {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let flow = flow_of(context.data())?;
        let seeds = self.seeding.seeds(flow)?;
        let locator = context.inputs[0].locator(context.device, Precision::F32, &Boundaries::default())?;
        let fields = Sampler::new(context.device, flow, &locator, self.time)?.fields(&seeds, &self.derive)?;
        ensure!(!fields.is_empty(), "there are no fields to sample");
        let data = match (&seeds, &self.seeding) {
            (Seeds::Lattice(lattice), _) => Data::Grid(Grid::new(*lattice, fields)?),
            (_, Seeding::Points(given)) => {
                Data::Points(Points::from_fn(given.len(), |index| given[index]).with_fields(fields)?)
            }
            (Seeds::Points(offsets), _) => {
                let offsets = offsets.host()?;
                Data::Points(Points::from_fn(offsets.len(), |index| flow.origin + offsets[index]).with_fields(fields)?)
            }
        };
        Ok(OpOutput { data, stats: json!({ "points": seeds.count() }) })
    }

    fn steps() -> Vec<Step> {
        vec![
            Step {
                group: Group::Flow,
                label: "Slice fields",
                tip: "Any field on a plane or in a volume",
                synonyms: "sample resample cut section",
                result: "Slice",
                start: |subject| {
                    let flow = subject.flow()?;
                    need(!flow.sampled_names().is_empty(), "Needs a field")?;
                    Ok(Self {
                        seeding: middle_plane(flow, subject.on_gpu),
                        time: subject.now(flow),
                        derive: Vec::new(),
                    }
                    .into())
                },
            },
            Step {
                group: Group::Flow,
                label: "Vorticity and Q",
                tip: "What follows from the velocity's gradient, on a plane or in a volume",
                synonyms: "vortex lambda2 divergence helicity strain rate curl gradient",
                result: "Vorticity",
                start: |subject| {
                    let flow = subject.flow()?;
                    need(!flow.frames.is_empty(), "Needs a velocity")?;
                    let derive = vec![Quantity::Vorticity, Quantity::Q, Quantity::Lambda2];
                    Ok(Self { seeding: middle_plane(flow, subject.on_gpu), time: subject.now(flow), derive }.into())
                },
            },
        ]
    }

    fn inputs_replaced(&self) -> usize {
        0
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let Data::Flow(flow) = input.data() else { return };
        seed_controls::edit(ui, &mut self.seeding, flow, 1024, false);
        if flow.frames.is_empty() {
            return;
        }
        ui.folded("Derived fields", &mut |ui| {
            let labels = ["Vorticity", "Q", "Lambda2", "Divergence", "Helicity", "Strain rate"];
            for (label, (_, quantity)) in labels.into_iter().zip(Quantity::ALL) {
                let mut is_wanted = self.derive.contains(&quantity);
                if ui.switch(label, "", &mut is_wanted) {
                    self.derive.retain(|&own| own != quantity);
                    self.derive.extend(is_wanted.then_some(quantity));
                }
            }
        });
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        Some(Handles::Seeds(&mut self.seeding))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let derive = Some(&self.derive).filter(|derive| !derive.is_empty());
        Some(("sample", self.seeding.args()?.with("--time", self.time).with("--derive", derive)))
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        if self.seeding.is_lattice() { Kind::Grid } else { Kind::Points }
    }

    fn preview(&self) -> Option<Operation> {
        Some(Self { seeding: self.seeding.coarser()?, ..self.clone() }.into())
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
