//! Joins clouds or meshes into one.

use super::{OpContext, OpOutput, Operate, Preset, Selection};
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

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let preset = Preset::new("Merge with", "One layer from two", "merged", Self {}).taking_second();
        Vec::from_iter(content.is_cloud_or_mesh().then_some(preset))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("merge", CliArgs::default()))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        1..=usize::MAX
    }

    fn result_kind(&self, inputs: &[&Data]) -> Kind {
        if inputs.iter().all(|input| input.triangles().is_some()) { Kind::Mesh } else { Kind::Points }
    }
}
