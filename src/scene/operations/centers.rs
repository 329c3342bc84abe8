//! The centres of splats, as a cloud.

use super::{OpContext, OpOutput, Operate, Preset, Selection};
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

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let preset =
            Preset::new("Centres as a cloud", "To measure, or to reconstruct a surface from", "centres", Self {});
        Vec::from_iter(matches!(content.data(), Data::Splats(_)).then_some(preset))
    }

    fn result_kind(&self, _: &[&Data]) -> Kind {
        Kind::Points
    }
}
