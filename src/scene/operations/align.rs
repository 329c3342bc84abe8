//! Moves the first input onto the second.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::controls::Controls;
use crate::{CliArgs, Content};
use glam::{DAffine3, DMat4};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::ops::RangeInclusive;
use tetrascope_algorithms::geometry::transform::transformed;
use tetrascope_algorithms::inspection::distance::Target;
use tetrascope_algorithms::inspection::{Start, align};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Align {
    /// Whether it may start from any pose.
    pub global: bool,
}

/// As reports give a motion.
pub(super) fn matrix_rows(pose: DAffine3) -> [[f64; 4]; 4] {
    DMat4::from(pose).transpose().to_cols_array_2d()
}

impl Operate for Align {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let source = context.points(0)?;
        let target = context.without_withheld(1)?;
        let target = Target::of(&target)?;
        let start = if self.global { Start::AnyPose } else { Start::RoughlyInPlace };
        let found = align(context.device, Target::of(context.data())?, target, start)?;
        let moved = transformed(context.device, source, found.target_from_source)?;
        let data = context.data().with_points(moved.in_system_of(target.points()))?;
        let transform = matrix_rows(found.target_from_source);
        Ok(OpOutput { data, stats: json!({ "transform": transform, "rmse": found.rmse, "overlap": found.overlap }) })
    }

    fn steps() -> Vec<Step> {
        let in_place = Step {
            group: Group::Comparing,
            label: "Align to",
            tip: "Move it onto a layer that is roughly in place",
            synonyms: "register icp fit",
            result: "Aligned",
            start: |subject| subject.need_cloud_or_mesh().map(|()| Self::default().into()),
        };
        let from_any_pose = Step {
            label: "Find its place on",
            tip: "Align it to a layer from any pose",
            synonyms: "global register coarse ransac match",
            start: |subject| subject.need_cloud_or_mesh().map(|()| Self { global: true }.into()),
            ..in_place
        };
        vec![in_place, from_any_pose]
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        ui.switch("From any pose", "First search for where the shapes match", &mut self.global);
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("align", CliArgs::default().with("--global", self.global)))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        2..=2
    }

    /// The result is judged against the target, so that stays in view.
    fn inputs_replaced(&self) -> usize {
        1
    }
}
