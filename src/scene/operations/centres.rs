//! The centres of splats, as a cloud.

use super::{Job, Offer, Operate, Outcome, Selection};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::splats::edit;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Centres {}

impl Operate for Centres {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        job.with_leaves(|device, leaves| edit::cloud(device, leaves).map(Data::Points))
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        let offer =
            Offer::new("Centres as a cloud", "To measure, or to reconstruct a surface from", "centres", Self {});
        Vec::from_iter(matches!(content.data, Data::Splats(_)).then_some(offer))
    }

    fn result_kind(&self, _: &[&Data]) -> &'static str {
        "points"
    }
}
