//! Exact nearest neighbours of a cloud.
//!
//! A search walks a k-d tree, and skips every box that lies further off than the worst candidate so far. Ties go to the
//! lower index, so the answer does not depend on the order of the walk.

use super::KdTree;
use glam::{Vec3, Vec4};
use tetrascope_core::compute::kernels::{self, BoxNode, FEW_NEIGHBORS, MAX_NEIGHBORS, POINTS_PER_LEAF};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::error::{Result, ensure};

pub struct PointTree {
    points: Buffer<Vec4>,
    nodes: Buffer<BoxNode>,
    lowest: Buffer<u32>,
    tree: KdTree,
}

impl PointTree {
    /// There must be at least one point.
    pub fn build(device: &Device, positions: &Buffer<Vec3>) -> Result<Self> {
        let tree = KdTree::build(device, positions, POINTS_PER_LEAF)?;
        let count = positions.count();
        let points = device.buffer(tree.leaves * POINTS_PER_LEAF)?;
        let boxes = device.buffer(tree.leaves)?;
        launch!(device, points.count(), tree_points { positions, order: tree.order, count, points })?;
        launch!(device, tree.leaves, tree_leaf_boxes { points, count, boxes })?;
        let lowest = device.buffer(tree.links.len())?;
        for level in tree.levels().rev() {
            launch!(
                device,
                level.len() as u32,
                tree_lowest { links: tree.links, points, level_start: level.start, lowest }
            )?;
        }
        Ok(Self { nodes: tree.boxes(device, &boxes)?, points, lowest, tree })
    }

    /// The original index of each point in the tree's order.
    pub fn order(&self) -> &Buffer<u32> {
        &self.tree.order
    }

    /// Each point's `k` nearest others, nearest first, with ties going to the lower index and `NONE` for padding.
    pub fn nearest(&self, device: &Device, k: u32) -> Result<Buffer<u32>> {
        ensure!((1..=MAX_NEIGHBORS).contains(&k), "the number of neighbours must be from 1 to {MAX_NEIGHBORS}");
        let tree = self.view();
        let table = device.buffer(self.order().len() * k as usize)?;
        match k {
            ..=FEW_NEIGHBORS => launch!(device, self.points.count(), nearest_few { tree, k, table })?,
            _ => device.launch_costly(self.points.count(), &kernel_struct!(nearest_many { tree, k, table }))?,
        }
        Ok(table)
    }

    /// For each query the nearest point within `max_distance`, or `NONE`, and its distance. Spatial order makes it quick.
    pub fn nearest_to(
        &self,
        device: &Device,
        queries: &Buffer<Vec3>,
        max_distance: f32,
    ) -> Result<(Buffer<u32>, Buffer<f32>)> {
        let count = queries.count();
        let matches = device.buffer(queries.len())?;
        let distances = device.buffer(queries.len())?;
        launch!(
            device,
            count.next_multiple_of(32),
            nearest_one { tree: self.view(), queries, count, max_distance, matches, distances }
        )?;
        Ok((matches, distances))
    }

    /// A tree of boxes that hold every point's `k` nearest, given the positions that this tree was built from.
    pub fn reaches(&self, device: &Device, positions: &Buffer<Vec3>, k: u32) -> Result<Buffer<BoxNode>> {
        let table = self.nearest(device, k)?;
        let boxes = device.buffer(self.tree.leaves)?;
        launch!(device, boxes.count(), reach_boxes { tree: self.view(), positions, table, k, boxes })?;
        self.tree.boxes(device, &boxes)
    }

    pub fn view(&self) -> kernels::PointTree<'_> {
        kernel_struct!(PointTree {
            points: self.points,
            nodes: self.nodes,
            lowest: self.lowest,
            count: self.order().count()
        })
    }

    /// The area of surface that each point stands for, in the original order.
    pub fn sample_areas(&self, device: &Device) -> Result<Buffer<f32>> {
        let areas = device.buffer(self.order().len())?;
        launch!(device, self.points.count(), sample_areas { tree: self.view(), areas })?;
        Ok(areas)
    }
}
