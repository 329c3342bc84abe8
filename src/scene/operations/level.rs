//! Turns splats so that their ground is level.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::CliArgs;
use glam::DMat4;
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::splats::{edit, framing};
use tetrascope_core::data::{Data, Splats};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Level {}

impl Operate for Level {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let mut pose = DMat4::IDENTITY;
        let mut output = context.with_leaves(|device, leaves| {
            let levelling = framing::levelling(device, leaves)?;
            pose = levelling.pose().into();
            Ok(Data::Splats(Splats { up: Splats::USUAL_UP, ..edit::placed(device, leaves, &levelling)? }))
        })?;
        output.stats["transform"] = serde_json::json!(pose.transpose().to_cols_array_2d());
        Ok(output)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Splats,
            label: "Level the ground",
            tip: "Find the ground, and turn the scene upright on it",
            synonyms: "straighten orient upright floor",
            result: "Levelled",
            start: |subject| {
                subject.need_splats()?;
                Ok(Self {}.into())
            },
        }]
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("transform", CliArgs::default().with("--level", true)))
    }
}
