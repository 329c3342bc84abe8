//! A balanced tree of median splits: the spatial order behind nearest neighbours and cell location.
//! Unlike a grid or a space-filling curve, it is not thrown by strays, duplicates or uneven density.

use super::morton::spatial_order;
use glam::Vec3;
use std::ops::Range;
use tetrascope_core::compute::kernels::{Aabb, BoxNode, Link, Split, TreeShape};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::error::Result;

#[derive(Clone)]
pub struct KdTree {
    /// The items in spatial order. Leaf `n` holds those from `n * grain`.
    pub order: Buffer<u32>,
    /// One for each node; see `kernels/geometry/tree.h`.
    pub links: Buffer<Link>,
    pub leaves: u32,
}

impl KdTree {
    /// There must be at least one point.
    pub fn build(device: &Device, points: &Buffer<Vec3>, grain: u32) -> Result<Self> {
        // Each level looks up a mark for every item. Numbered roughly by place, those lookups stay in the cache.
        let rough = spatial_order(device, points)?;
        let items = points.count();
        let len = points.len();
        let points = device.gather(points, &rough)?;
        let leaves = items.div_ceil(grain);
        let full_levels = leaves.ilog2() + 1;
        let bottom = (1 << (full_levels - 1)) - 1;
        let starts = device.filled(2 * bottom + 1, 0)?;
        let tree = TreeShape { starts: starts.ptr(), leaves, bottom, grain, items };

        let mut lists = device.buffer::<u32>(3 * len)?;
        let mut parted = device.buffer(3 * len)?;
        for axis in 0..3 {
            let keys = parted.slice(0..len);
            launch!(device, items, split_keys { points, axis: axis as u32, keys })?;
            let [_, order] = device.sort(&keys, None, 32)?;
            device.copy(&order, &lists.slice(axis * len..(axis + 1) * len))?;
        }

        let entries = lists.count();
        let word_count = lists.count().div_ceil(32);
        let owners = device.filled(len, 0)?;
        let in_second = device.buffer(len)?;
        let words = device.buffer(word_count)?;
        let counts = device.buffer(word_count + 1)?;
        let splits = device.buffer::<Split>(bottom + 1)?;
        for level in 0..full_levels {
            launch!(
                device,
                1 << level,
                split_choose { tree, points, lists, level_start: (1 << level) - 1, starts, splits }
            )?;
            launch!(device, items, split_mark { splits, owners, lists, items, in_second })?;
            launch!(device, 32 * word_count, split_pack { lists, in_second, entries, words, counts })?;
            device.scan(&counts)?;
            launch!(device, items, split_partition { splits, owners, lists, words, counts, items, parted })?;
            std::mem::swap(&mut lists, &mut parted);
        }

        let links = device.buffer(2 * leaves - 1)?;
        launch!(device, 2 * bottom + 1, split_links { tree, links })?;
        Ok(Self { order: device.gather(&rough, &lists.slice(0..len))?, links, leaves })
    }

    /// The nodes of each level, from the root down.
    pub fn levels(&self) -> impl DoubleEndedIterator<Item = Range<u32>> + use<> {
        let nodes = self.links.count();
        (0..=nodes.ilog2()).map(move |level| (1 << level) - 1..nodes.min((2 << level) - 1))
    }

    /// The tree as a hierarchy of boxes, given one box a leaf.
    pub fn boxes(&self, device: &Device, leaf_boxes: &Buffer<Aabb>) -> Result<Buffer<BoxNode>> {
        let nodes = device.buffer(self.links.len())?;
        for level in self.levels().rev() {
            launch!(
                device,
                level.len() as u32,
                split_boxes { links: self.links, leaf_boxes, level_start: level.start, nodes }
            )?;
        }
        Ok(nodes)
    }
}
