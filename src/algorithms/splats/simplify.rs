//! A lighter scene: the cut through a tree of merges that has a given number of splats, whatever the viewpoint.
//!
//! Merging what is hidden costs less, so each splat's weight is scaled by how much of it shows from a number of views.

use super::hierarchy::{build, most_at_once};
use super::{Resident, Views};
use std::ops::ControlFlow;
use tetrascope_core::compute::kernels::BLOCKS_PER_TILE;
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::Splats;
use tetrascope_core::error::{Result, ensure};

const WEIGHING_VIEWS: u32 = 40;

fn importances(device: &Device, views: &Views) -> Result<Buffer<f32>> {
    device.stage("weigh")?;
    let quiet = &device.quietly();
    let count = views.splats.leaves;
    let side = ((count as f64).sqrt() as u32).clamp(128, 1024);
    let shown = device.filled(count, 0)?;
    let view_counts = device.filled(count, 0)?;
    for number in 0..WEIGHING_VIEWS {
        let cover = device.filled(2 * count, 0)?;
        let projected = views.project(quiet, &views.any(number, side, 1.0))?;
        device.progress().set_fraction(number as f32 / WEIGHING_VIEWS as f32);
        projected.for_each_batch(quiet, |batch| {
            launch!(device, projected.tile_count() * BLOCKS_PER_TILE, add_cover { lists: batch.lists, cover })?;
            Ok(ControlFlow::Break(()))
        })?;
        launch!(device, count as u32, add_shown { cover, shown, view_counts })?;
    }
    let importances = device.buffer(count)?;
    launch!(device, count as u32, importances_of_shown { shown, view_counts, importances })?;
    Ok(importances)
}

pub struct Simplifier {
    tree: Splats,
    /// Each node's place in the order in which nodes are split. Parents come before their children.
    ranks: Buffer<u32>,
}

impl Simplifier {
    pub fn new(device: &Device, views: &Views) -> Result<Self> {
        let most = most_at_once(views.splats, usize::MAX);
        ensure!(views.splats.leaves <= most, "at most {most} splats can be simplified at once");
        let tree = build(device, views.splats, Some(&importances(device, views)?))?.tree;
        let nodes = Resident::new(device, &tree)?.nodes;
        let keys = device.buffer(tree.node_count())?;
        launch!(device, keys.count(), splitting_keys { nodes, keys })?;
        let [_, order] = device.sort(&keys, None, 32)?;
        Ok(Self { tree, ranks: device.invert(&order, order.count())? })
    }

    /// With exactly `count` splats, which must be at least one and no more than there are. No merged one has an opacity
    /// above 1.
    pub fn cut(&self, device: &Device, count: usize) -> Result<Splats> {
        let Self { tree, ranks } = self;
        let nodes = Resident::new(device, tree)?.nodes;
        let flags = device.buffer(ranks.len())?;
        launch!(device, ranks.count(), cut_by_rank { nodes, ranks, splits: count as u32 - 1, flags })?;
        let lighter = tree.select(device, &device.compact(&flags)?)?;
        launch!(device, lighter.leaves as u32, cap_opacities { gaussians: lighter.gaussians.on(device)? })?;
        Ok(lighter)
    }
}
