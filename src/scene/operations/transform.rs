//! Moves, turns and scales a cloud, a mesh or splats.

use super::{Group, Handles, OpContext, OpOutput, Operate, Step, need};
use crate::controls::{Controls, vector};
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
        context.data().with_points(moved).map(OpOutput::counted)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Editing,
            label: "Transform",
            tip: "Move, turn and scale, by handles or numbers",
            synonyms: "translate rotate",
            result: "Transformed",
            start: |subject| {
                need(subject.content.can_select(), "Needs a cloud, a mesh or splats")?;
                Ok(Self::new(subject.content.focus.center(), DQuat::IDENTITY, DVec3::ZERO).into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        vector(ui, "Move", &mut self.shift, input.extent() / 400.0);
        ui.numbers("Turn (°)", self.degrees.as_mut(), 0.5);
        ui.positive_number("Scale", &mut self.scale);
    }

    fn handles(&mut self) -> Option<Handles<'_>> {
        Some(Handles::Pose(self))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = CliArgs::default().with("--pivot", self.pivot).with("--rotate", self.degrees);
        Some(("transform", args.with("--scale", self.scale).with("--translate", self.shift)))
    }
}
