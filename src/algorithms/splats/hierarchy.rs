//! Builds the hierarchy of a flat scene, with no training.
//!
//! The leaves are the given splats, paired by a k-d tree. Each other node is one splat with the moments of its
//! children, in a box that holds theirs. Parents are stored before their children, and siblings side by side.

use super::Resident;
use crate::geometry::KdTree;
use rayon::prelude::*;
use std::ops::Range;
use tetrascope_core::compute::kernels::{NONE, Node, SIZE_KEY_BITS};
use tetrascope_core::compute::{Array, Device, launch};
use tetrascope_core::data::{Branch, Splats};
use tetrascope_core::error::Result;

/// What the k-d tree takes for each leaf while it is built.
const SPLIT_BYTES: usize = 80;

/// A binary tree whose leaves are the given splats, and whose other nodes match the moments of their children.
/// If building it would take more than `pool_bytes` of the device, it is built in chunks, and left on the host.
pub fn build_hierarchy(device: &Device, flat: &Splats, pool_bytes: usize) -> Result<Splats> {
    let most = (pool_bytes / (5 * flat.node_bytes() + SPLIT_BYTES)).max(256);
    if flat.leaves <= most { for_streaming(device, &build(device, flat)?) } else { build_in_chunks(device, flat, most) }
}

/// If the splats come with nodes, they are the roots of other trees.
fn build(device: &Device, splats: &Splats) -> Result<Splats> {
    device.stage("tree")?;
    let leaves = Resident::new(device, splats)?;
    let tree = KdTree::build(device, &super::edit::centers(device, splats)?, 1)?;

    device.stage("merge")?;
    let count = tree.links.len();
    let degree = splats.degree;
    let gaussians = device.buffer(count)?;
    let harmonics = device.buffer(count * Splats::stride(degree) / 4)?;
    let merged = Resident { gaussians, harmonics, degree, nodes: None, pages: None };
    let nodes = device.buffer(count)?;
    for level in tree.levels().rev() {
        let order = &tree.order;
        let links = &tree.links;
        let level_start = level.start;
        launch!(
            device,
            level.len() as u32,
            merge_level {
                leaves: leaves.view(),
                roots: leaves.nodes,
                order,
                links,
                level_start,
                splats: merged.view(),
                nodes
            }
        )?;
    }

    device.stage("align")?;
    for level in tree.levels().skip(1) {
        launch!(
            device,
            level.len() as u32,
            align_level { nodes, level_start: level.start, gaussians: merged.gaussians }
        )?;
    }
    let gaussians = merged.gaussians.into();
    let harmonics = merged.harmonics.into();
    Ok(Splats { gaussians, harmonics, nodes: Some(nodes.into()), ..splats.clone() })
}

/// Orders the nodes by their parents' size and then by place, so that the nodes of one page are needed together.
/// Parents still come before their children.
fn for_streaming(device: &Device, tree: &Splats) -> Result<Splats> {
    device.stage("order")?;
    let Some(nodes) = Resident::new(device, tree)?.nodes else { return Ok(tree.clone()) };
    let count = nodes.count();
    let levels = nodes.count().ilog2();
    let keys = device.buffer(nodes.len())?;
    let order = device.buffer(nodes.len())?;
    launch!(device, count, place_keys { levels, keys })?;
    let [_, by_place] = device.sort(&keys, None, levels)?;
    launch!(device, count, size_keys { nodes, order: by_place, keys })?;
    let [_, parents] = device.sort(&keys, Some(&by_place), SIZE_KEY_BITS)?;
    launch!(device, count, list_children { nodes, parents, order })?;
    let nodes = device.gather(&nodes, &order)?;
    let new_indices = device.invert(&order, count)?;
    launch!(device, count, relink_nodes { new_indices, nodes })?;
    Ok(Splats { nodes: Some(nodes.into()), leaves: tree.leaves, ..tree.select(device, &order)? })
}

/// Runs of 2, 4, 8... of a chunk's nodes, after its root. None parts two siblings.
fn runs(nodes: usize) -> impl Iterator<Item = Range<usize>> {
    (1..=nodes.ilog2()).map(move |run| (1 << run) - 1..nodes.min((2 << run) - 1))
}

/// The tree over the chunks' roots comes first, then the first run of every chunk, then the second, and so on.
fn build_in_chunks(device: &Device, flat: &Splats, most: usize) -> Result<Splats> {
    device.stage("chunks")?;
    let host = device.host();
    let words = Splats::stride(flat.degree) / 4;
    let count = 2 * flat.leaves - 1;
    let grain = flat.leaves.div_ceil(flat.leaves.div_ceil(most).next_power_of_two());
    let order = flat.grouped(grain)?;
    let chunks = flat.leaves.div_ceil(grain);
    let mut nodes = bytemuck::zeroed_vec::<Node>(count);
    let mut gaussians = bytemuck::zeroed_vec(count);
    let mut harmonics = vec![0; count * words];
    let mut starts = [2 * chunks - 1; 32];
    for (run, range) in order.chunks(grain).flat_map(|members| runs(2 * members.len() - 1).enumerate()) {
        for later in starts[run + 1..].iter_mut() {
            *later += range.len();
        }
    }
    let mut copy_branch = |branch: &Branch, at: usize, relink: &(dyn Fn(Node) -> Node + Sync)| {
        nodes[at..].par_iter_mut().zip(&*branch.nodes).for_each(|(to, from)| *to = relink(*from));
        gaussians[at..].par_iter_mut().zip(&*branch.gaussians).for_each(|(to, from)| *to = *from);
        harmonics[at * words..].par_iter_mut().zip(&*branch.harmonics).for_each(|(to, from)| *to = *from);
    };
    let mut roots = Branch { nodes: Vec::new().into(), gaussians: Vec::new().into(), harmonics: Vec::new().into() };
    for (number, members) in order.chunks(grain).enumerate() {
        device.progress().set_fraction(number as f32 / chunks as f32);
        let chunk =
            for_streaming(device, &build(device, &flat.select(&host, &Array::from(members.to_vec()).on(&host)?)?)?)?;
        device.stage("chunks")?;
        let own_starts = starts;
        let shift = |link: u32| match link.wrapping_add(1).checked_ilog2() {
            Some(run @ 1..) => own_starts[run as usize - 1] as u32 + link + 1 - (1 << run),
            _ => NONE,
        };
        let relink = |node: Node| Node { parent: shift(node.parent), first_child: shift(node.first_child), ..node };
        for (start, range) in starts.iter_mut().zip(runs(chunk.node_count())) {
            copy_branch(&chunk.branch(range.clone())?, *start, &relink);
            *start += range.len();
        }
        let root = chunk.branch(0..1)?;
        roots.nodes.to_mut().push(relink(root.nodes[0]));
        roots.gaussians.to_mut().push(root.gaussians[0]);
        roots.harmonics.to_mut().extend_from_slice(&root.harmonics);
    }
    copy_branch(&build(device, &flat.with_tree(roots))?.branch(0..2 * chunks - 1)?, 0, &|node| node);
    for parent in 0..2 * chunks - 1 {
        let first = nodes[parent].first_child as usize;
        for child in nodes.iter_mut().skip(first).take(2) {
            child.parent = parent as u32;
        }
    }
    Ok(flat.with_tree(Branch { nodes: nodes.into(), gaussians: gaussians.into(), harmonics: harmonics.into() }))
}
