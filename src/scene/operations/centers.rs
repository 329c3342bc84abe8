//! The centres of splats, as a cloud.

use super::{Group, OpContext, OpOutput, Operate, Step};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::splats::edit;
use tetrascope_core::data::{Data, Kind};
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Centers {}

impl Operate for Centers {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        context.with_leaves(|device, leaves| edit::cloud(device, leaves).map(Data::Points))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Splats,
            label: "Centres as a cloud",
            tip: "To measure, or to reconstruct a surface from",
            synonyms: "points convert",
            result: "Centres",
            start: |subject| {
                subject.need_splats()?;
                Ok(Self {}.into())
            },
        }]
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        Kind::Points
    }
}
