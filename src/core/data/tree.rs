//! Reading a splat hierarchy, whether it is in memory or in its file.

use super::{Bounds, Splats};
use crate::compute::kernels::{Gaussian, NONE, Node};
use crate::compute::{Device, launch};
use crate::error::Result;
use std::borrow::Cow;
use std::ops::Range;

/// A run of nodes, with their splats.
pub struct Branch<'a> {
    pub nodes: Cow<'a, [Node]>,
    pub gaussians: Cow<'a, [Gaussian]>,
    pub harmonics: Cow<'a, [u64]>,
}

pub trait NodeFile: Send + Sync {
    fn node_count(&self) -> usize;
    /// Fails unless the links of these nodes agree with those of their parents and children.
    fn read(&self, range: Range<usize>) -> Result<Branch<'static>>;
}

impl Node {
    /// Empty at a leaf.
    pub fn child_range(&self) -> Range<usize> {
        self.first_child as usize..self.first_child as usize + self.children as usize
    }
}

impl Splats {
    /// Zero for a flat scene.
    pub fn node_count(&self) -> usize {
        self.file.as_ref().map_or(self.nodes.as_ref().map_or(0, |nodes| nodes.len()), |file| file.node_count())
    }

    /// What one node of a hierarchy takes in memory.
    pub fn node_bytes(&self) -> usize {
        size_of::<Node>() + size_of::<Gaussian>() + 2 * Self::stride(self.degree)
    }

    /// A flat scene has no nodes, and gives only its splats.
    pub fn branch(&self, range: Range<usize>) -> Result<Branch<'_>> {
        if let Some(file) = &self.file {
            return file.read(range);
        }
        let nodes = self.nodes.as_ref().map(|nodes| nodes.host()).transpose()?;
        let words = Self::stride(self.degree) / 4;
        Ok(Branch {
            nodes: nodes.map_or(&[][..], |nodes| &nodes[range.clone()]).into(),
            harmonics: self.harmonics.host()?[range.start * words..range.end * words].into(),
            gaussians: self.gaussians.host()?[range].into(),
        })
    }

    /// The same scene, with these as all its nodes.
    pub fn with_tree(&self, tree: Branch) -> Self {
        let gaussians = tree.gaussians.into_owned().into();
        let harmonics = tree.harmonics.into_owned().into();
        Self { gaussians, harmonics, nodes: Some(tree.nodes.into_owned().into()), file: None, ..self.clone() }
    }

    /// With every node in memory.
    pub fn whole(&self) -> Result<Self> {
        self.file.as_ref().map_or(Ok(self.clone()), |file| Ok(self.with_tree(file.read(0..file.node_count())?)))
    }

    /// The leaves, without their hierarchy.
    pub fn flat(&self, device: &Device) -> Result<Self> {
        let whole = self.whole()?;
        let Some(nodes) = &whole.nodes else { return Ok(whole) };
        let flags = device.buffer(nodes.len())?;
        let nodes = nodes.on(device)?;
        launch!(
            device,
            flags.count(),
            cut_by_height { nodes, gaussians: whole.gaussians.on(device)?, height: 0u32, flags }
        )?;
        whole.select(device, &device.compact(&flags)?)
    }

    /// Like `fold_leaves`, but passes over all that is below a node whose box is not `wanted`.
    pub fn fold_leaves_in<T>(
        &self,
        wanted: impl Fn(Bounds) -> bool,
        mut sum: T,
        add: impl Fn(T, &Gaussian) -> T,
    ) -> Result<T> {
        if self.node_count() == 0 {
            return self.fold_leaves(sum, add);
        }
        let root = 0..1;
        let mut families = vec![root];
        while let Some(siblings) = families.pop() {
            let Branch { nodes, gaussians, .. } = self.branch(siblings)?;
            for (node, splat) in nodes.iter().zip(gaussians.iter()) {
                let corners = [node.bounds.low, node.bounds.high].map(|corner| self.origin + corner.as_dvec3());
                if node.children == 0 {
                    sum = add(sum, splat);
                } else if wanted(Bounds::of(corners)) {
                    families.push(node.child_range());
                }
            }
        }
        Ok(sum)
    }

    pub fn fold_leaves<T>(&self, mut sum: T, add: impl Fn(T, &Gaussian) -> T) -> Result<T> {
        const RUN: usize = 1 << 18;
        let count = self.node_count().max(self.leaves);
        for first in (0..count).step_by(RUN) {
            let Branch { nodes, gaussians, .. } = self.branch(first..count.min(first + RUN))?;
            let is_leaf = |&index: &usize| nodes.get(index).is_none_or(|node| node.first_child == NONE);
            sum = (0..gaussians.len()).filter(is_leaf).fold(sum, |sum, index| add(sum, &gaussians[index]));
        }
        Ok(sum)
    }
}
