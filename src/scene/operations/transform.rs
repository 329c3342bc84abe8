//! Moves, turns and scales a cloud, a mesh or splats.

use super::{Handles, Job, Offer, Operate, Outcome, Selection};
use crate::controls::{Controls, slider, vector};
use crate::{Content, Words};
use glam::{DQuat, DVec3};
use tetrascope_algorithms::geometry::placement::Placement;
use tetrascope_algorithms::splats::edit;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

impl Operate for Placement {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        if job.splats().is_ok() {
            return job.with_leaves(|device, leaves| edit::placed(device, leaves, self).map(Data::Splats));
        }
        Ok(Outcome::counted(job.with_points(self.apply(job.device, job.points(0)?)?)))
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        let unmoved = Self::new(content.focus.centre(), DQuat::IDENTITY, DVec3::ZERO);
        let offer = Offer::new("Move, turn and scale", "By handles in the view, or by numbers", "moved", unmoved);
        Vec::from_iter((content.is_cloud_or_mesh() || matches!(content.data, Data::Splats(_))).then_some(offer))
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

    fn command(&self) -> Option<(&'static str, Words)> {
        let words = Words::default().with("--pivot", self.pivot).with("--rotate", self.degrees);
        Some(("transform", words.with("--scale", self.scale).with("--translate", self.shift)))
    }
}
