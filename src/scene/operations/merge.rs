//! Joins clouds, meshes or splats into one.

use super::{Group, OpContext, OpOutput, Operate, Step, need};
use crate::CliArgs;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use tetrascope_core::data::{self, Data, Kind};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Merge {}

impl Operate for Merge {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let parts: Vec<&Data> = context.inputs.iter().map(|input| input.data()).collect();
        Ok(OpOutput::counted(data::concat(&parts, context.warnings)?))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Comparing,
            label: "Merge with",
            tip: "One layer from two",
            synonyms: "join append combine",
            result: "Merged",
            start: |subject| {
                need(subject.content.can_select(), "Needs a cloud, a mesh or splats")?;
                Ok(Self {}.into())
            },
        }]
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("merge", CliArgs::default()))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        1..=usize::MAX
    }

    fn result_kind(&self, inputs: &[&Data]) -> Kind {
        if inputs[0].splats().is_some() {
            return Kind::Splats;
        }
        if inputs.iter().all(|input| input.triangles().is_some()) { Kind::Mesh } else { Kind::Points }
    }
}
