//! Exact nearest neighbours of a cloud.

use super::SplitTree;
use crate::compute::kernels::{self, BoxNode, POINTS_A_LEAF};
use crate::compute::{Buffer, Device, launch, record};
use crate::error::Result;
use glam::{Vec3, Vec4};

pub struct PointTree {
    points: Buffer<Vec4>,
    nodes: Buffer<BoxNode>,
    lowest: Buffer<u32>,
    /// The original index of each point in the tree's order.
    pub order: Buffer<u32>,
}

impl PointTree {
    /// There must be at least one point.
    pub fn build(device: &Device, positions: &Buffer<Vec3>) -> Result<Self> {
        let (tree, count) = (SplitTree::build(device, positions, POINTS_A_LEAF)?, positions.count());
        let (points, boxes) = (device.buffer(tree.leaves * POINTS_A_LEAF)?, device.buffer(tree.leaves)?);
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
        Ok(Self { nodes: tree.boxes(device, &boxes)?, points, lowest, order: tree.order })
    }

    pub fn view(&self) -> kernels::PointTree<'_> {
        record!(PointTree { points: self.points, nodes: self.nodes, lowest: self.lowest, count: self.order.count() })
    }

    /// The area of surface that each point stands for, in the original order.
    pub fn sample_areas(&self, device: &Device) -> Result<Buffer<f32>> {
        let areas = device.buffer(self.order.len())?;
        launch!(device, self.points.count(), sample_areas { tree: self.view(), areas })?;
        Ok(areas)
    }
}
