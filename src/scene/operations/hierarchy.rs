//! Gives splats a new hierarchy of levels of detail.

use super::{OpContext, OpOutput, Operate};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::splats::{self, LodSettings};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hierarchy {
    /// It is built in chunks that take at most this much of the device; by default half of what is free.
    pub pool_mb: Option<u32>,
    /// The inner nodes that no cut from these positions uses are dropped.
    pub eyes: Option<Vec<DVec3>>,
}

impl Operate for Hierarchy {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let device = context.device;
        let flat = context.splats()?.flat(&device.host())?;
        let pool_bytes = LodSettings { pool_mb: self.pool_mb, ..LodSettings::default() }.pool_bytes(device)?;
        let mut tree = splats::build_hierarchy(device, &flat, pool_bytes)?;
        if let Some(eyes) = &self.eyes {
            tree = splats::compact(device, &tree, eyes)?;
        }
        let stats = json!({ "leaves": tree.leaves, "nodes": tree.node_count() });
        Ok(OpOutput { data: Data::Splats(tree), stats })
    }

    fn is_valid(&self) -> bool {
        self.pool_mb != Some(0) && self.eyes.as_ref().is_none_or(|eyes| !eyes.is_empty())
    }
}
