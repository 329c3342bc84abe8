//! Joins clouds or meshes into one.

use super::{Job, Offer, Operate, Outcome, Selection};
use crate::Words;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use tetrascope_core::data::{self, Data};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Merge {}

impl Operate for Merge {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        let parts: Vec<&Data> = job.inputs.iter().map(|input| input.data).collect();
        Ok(Outcome::counted(data::merge(&parts, job.warnings)?))
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        let offer = Offer::new("Merge with", "One layer from two", "merged", Self {}).taking_second();
        Vec::from_iter(content.is_cloud_or_mesh().then_some(offer))
    }

    fn command(&self) -> Option<(&'static str, Words)> {
        Some(("merge", Words::default()))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        1..=usize::MAX
    }

    fn result_kind(&self, inputs: &[&Data]) -> &'static str {
        if inputs.iter().all(|input| input.triangles().is_some()) { "mesh" } else { "points" }
    }
}
