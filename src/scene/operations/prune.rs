//! Removes floaters from splats.

use super::{Group, Handles, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, bounds, log_slider, optional, slider};
use crate::{CliArgs, Content};
use tetrascope_algorithms::splats::edit::{Pruning, passing};
use tetrascope_core::error::Result;

impl Operate for Pruning {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        context.keep_leaves(|device, leaves| passing(device, leaves, self))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Splats,
            label: "Remove floaters",
            tip: "By box, size, opacity and isolation",
            synonyms: "prune clean crop threshold",
            result: "Pruned",
            start: |subject| {
                subject.need_splats()?;
                let content = subject.content;
                Ok(Self { crop: Some(content.focus.padded(0.05 * content.extent())), ..Self::default() }.into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        optional(ui, "Crop", "Drag the box's handles in the view", &mut self.crop, input.focus, |ui, crop| {
            bounds(ui, crop, input.extent() / 200.0)
        });
        let extent = input.extent() as f32;
        optional(ui, "Limit size", "Drop splats that are larger", &mut self.largest, extent / 50.0, |ui, size| {
            log_slider(ui, "Largest", "A standard deviation, in the data's units", size, extent / 5000.0..=extent);
        });
        slider(ui, "Least opacity", "Drop splats that are fainter", &mut self.faintest, 0.0..=1.0);
        optional(ui, "Drop lone splats", "Those whose neighbours are far", &mut self.outliers, 3.0, |ui, sigmas| {
            slider(ui, "Tolerance", "In standard deviations of that distance", sigmas, 0.5..=10.0);
        });
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        self.crop.as_mut().map(Handles::Box)
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = CliArgs::default().with("--crop", self.crop).with("--outliers", self.outliers);
        Some(("prune", args.with("--largest", self.largest).with("--faintest", self.faintest)))
    }
}
