//! One cut through a hierarchy, as a flat scene.
//!
//! A cut has exactly one node on the way from the root to each leaf, so every splat is stood for once.

use super::cutter::{Cutter, Store};
use super::{Resident, viewpoint};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::{Device, launch};
use tetrascope_core::data::{Camera, Splats};
use tetrascope_core::error::{Result, failure};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// The highest nodes that are at most this far above their leaves.
    Depth(u32),
    /// The highest nodes that look smaller than `tau` pixels. `incremental` gets there in steps from the root.
    Size { camera: Camera, tau: f32, incremental: bool },
}

pub struct Cut {
    pub splats: Splats,
    /// Of the nodes' blend weights, where 1 is a node itself and 0 its parent.
    pub mean_blend: f64,
    pub steps: u32,
}

pub fn cut(device: &Device, tree: &Splats, rule: Rule) -> Result<Cut> {
    device.stage("cut")?;
    let device = &device.with_room_for(2 * tree.node_count() * tree.node_bytes())?;
    let tree = tree.whole()?;
    let resident = Resident::new(device, &tree)?;
    let nodes = resident.nodes.as_ref().ok_or_else(|| failure!("there is no hierarchy to cut"))?;
    let mut steps = 1;
    let (viewpoint, incremental) = match rule {
        Rule::Size { camera, tau, incremental } => (viewpoint(&tree, &camera, tau), incremental),
        Rule::Depth(height) => {
            let flags = device.buffer(nodes.len())?;
            launch!(device, flags.count(), cut_by_height { nodes, gaussians: resident.gaussians, height, flags })?;
            return Ok(Cut { splats: tree.select(device, &device.compact(&flags)?)?, mean_blend: 1.0, steps });
        }
    };
    let mut store = Store::new(device, resident.clone(), incremental)?;
    while device.step(&mut store, viewpoint, 0.0)? {
        steps += 1;
    }
    device.list_cut(&mut store)?;
    let cut = store.cut;
    let weights = device.buffer(cut.len())?;
    launch!(device, cut.count(), weigh_cut { nodes, cut, viewpoint, weights })?;
    let [total] = device.sum(&weights)?;
    Ok(Cut { splats: tree.select(device, &cut)?, mean_blend: total / cut.len() as f64, steps })
}
