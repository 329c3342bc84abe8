//! Moves, turns and scales a cloud, a mesh or splats.

use super::{Handles, OpContext, OpOutput, Operate, Preset, Selection};
use crate::controls::{Controls, slider, vector};
use crate::{CliArgs, Content};
use glam::{DQuat, DVec3};
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_algorithms::splats::edit;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

impl Operate for Transform {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        if context.splats().is_ok() {
            return context.with_leaves(|device, leaves| edit::placed(device, leaves, self).map(Data::Splats));
        }
        let moved = self.apply(context.device, context.points(0)?)?;
        context.with_points(moved).map(OpOutput::counted)
    }

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let unmoved = Self::new(content.focus.center(), DQuat::IDENTITY, DVec3::ZERO);
        let preset = Preset::new("Transform", "By handles in the view, or by numbers", "moved", unmoved);
        Vec::from_iter((content.is_cloud_or_mesh() || matches!(content.data(), Data::Splats(_))).then_some(preset))
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        vector(ui, "Move along", &mut self.shift, input.extent() / 400.0);
        for (axis, label) in ["Turn about X", "Turn about Y", "Turn about Z"].into_iter().enumerate() {
            slider(ui, label, "In degrees", &mut self.degrees[axis], -180.0..=180.0);
        }
        ui.positive_number("Scale", &mut self.scale);
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        Some(Handles::Shift(self))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = CliArgs::default().with("--pivot", self.pivot).with("--rotate", self.degrees);
        Some(("transform", args.with("--scale", self.scale).with("--translate", self.shift)))
    }
}
