//! Merges splats down to a number, and may then fit them to images of the input.

use super::{Group, OpContext, OpOutput, Operate, Operation, Step};
use crate::controls::{Controls, log_slider, open_slider};
use crate::{CliArgs, Content};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::splats::{Simplifier, Views, bytes_per_leaf, refine};
use tetrascope_core::data::{Camera, Data};
use tetrascope_core::error::Result;

/// What a GPU does in a second or two.
const USUAL_STEPS: u32 = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lighten {
    /// The most to leave.
    pub splats: usize,
    /// The number of steps.
    #[serde(default)]
    pub refine: u32,
    /// From where the scene will be seen. Without any, from all round.
    #[serde(default)]
    pub cameras: Vec<Camera>,
}

impl Operate for Lighten {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let given = context.splats()?;
        let device = &context.device.with_room_for(given.leaves * bytes_per_leaf(given))?;
        let full = given.flat(device)?;
        if full.leaves <= self.splats {
            return Ok(OpOutput::counted(Data::Splats(full)));
        }
        let views = Views::new(device, &full, &self.cameras)?;
        let mut lighter = Simplifier::new(device, &views)?.cut(device, self.splats)?;
        if self.refine > 0 {
            lighter = refine(device, &lighter, &views, self.refine)?;
        }
        context.device.add_timings(&device.take_timings()?);
        Ok(OpOutput::counted(Data::Splats(lighter)))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Splats,
            label: "Simplify splats",
            tip: "Fewer splats for nearly the same picture",
            synonyms: "lighten decimate reduce refine compress",
            result: "Lighter",
            start: |subject| {
                subject.need_splats()?;
                let splats = subject.content.data().point_count().div_ceil(4);
                let refine = if subject.on_gpu { USUAL_STEPS } else { 0 };
                Ok(Self { splats, refine, cameras: subject.captures.iter().map(|named| named.camera).collect() }.into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        log_slider(ui, "Splats", "At most", &mut self.splats, 1..=input.data().point_count().max(2));
        let tip = "Fit the merged splats to images of the input. 500 steps gain most of what can be gained.";
        open_slider(ui, "Refining steps", tip, &mut self.refine, 0..=4 * USUAL_STEPS);
        let seen_from =
            if self.cameras.is_empty() { "all round".into() } else { format!("{} cameras", self.cameras.len()) };
        ui.fact("Seen from", &seen_from);
    }

    /// The cameras are in no file that a command could name.
    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = CliArgs::default().with("--splats", self.splats).with("--refine", self.refine);
        self.cameras.is_empty().then_some(("simplify", args))
    }

    fn is_valid(&self) -> bool {
        self.splats > 0 && self.cameras.iter().all(|camera| camera.check().is_ok())
    }

    fn preview(&self) -> Option<Operation> {
        (self.refine > 0).then(|| Self { refine: 0, ..self.clone() }.into())
    }
}
