//! Builds the hierarchy of a flat scene, with no training.
//!
//! The leaves are the given splats. Each other node is one splat with the moments of its two children, in a box that
//! holds theirs. Parents are stored before their children, and siblings side by side.

use super::Resident;
use super::chunks::build_in_chunks;
use super::pairing::Forest;

use tetrascope_core::compute::kernels::{EXTENT_KEY_BITS, Node};
use tetrascope_core::compute::{Array, Buffer, Device, launch};
use tetrascope_core::data::Splats;
use tetrascope_core::error::Result;

/// What pairing takes for each leaf, besides the leaf and its two nodes.
const WORKING_BYTES: usize = 260;
/// The CPU builds a tree of so many leaves in a fraction of a second. It is then the same tree on any card and in any pool.
const MOST_ON_HOST: usize = 150_000;
/// Keeps the words of all harmonics countable.
const MOST_AT_ONCE: usize = 1 << 27;
/// Quantiles of a node's extent over its box's longest side, and the most that each may be. They make tau a size in pixels
/// for the usual node, and keep a capture with many faint splats from claiming far more for its solid ones.
const RATIO_LIMITS: [(f32, f32); 2] = [(0.5, 0.94), (0.99, 6.5)];
/// No extent is more than this many times the scene's size, so a scene that is far enough away is one splat.
const CEILING: f32 = 2.0;

/// A binary tree whose leaves are the given splats, and whose other nodes match the moments of their children.
/// If building it would take more than `pool_bytes` of the device, it is built in chunks, and left on the host.
pub fn build_hierarchy(device: &Device, flat: &Splats, pool_bytes: usize) -> Result<Splats> {
    if flat.leaves <= device.page_size(MOST_ON_HOST, 0) {
        let host = &device.host();
        let tree = with_extents_in_scale(host, build(host, flat, None)?.tree)?;
        device.add_timings(&host.take_timings()?);
        return Ok(tree);
    }
    let most = most_at_once(flat, pool_bytes);
    if flat.leaves > most {
        let tree = build_in_chunks(device, flat, most)?;
        return with_extents_in_scale(&device.host(), tree);
    }
    with_extents_in_scale(device, build(device, flat, None)?.tree)
}

/// What building takes for each leaf.
pub fn bytes_per_leaf(flat: &Splats) -> usize {
    3 * flat.node_bytes() + WORKING_BYTES
}

pub(super) fn most_at_once(flat: &Splats, pool_bytes: usize) -> usize {
    (pool_bytes / bytes_per_leaf(flat)).clamp(256, MOST_AT_ONCE)
}

/// The tree must be new, since its nodes are changed in place.
fn with_extents_in_scale(device: &Device, tree: Splats) -> Result<Splats> {
    let Some(nodes) = &tree.nodes else { return Ok(tree) };
    let mut ratios = Vec::new();
    for node in device.sample(nodes, 1 << 13)? {
        if node.extent > 0.0 {
            ratios.push(node.extent / (node.bounds.high - node.bounds.low).max_element());
        }
    }
    ratios.retain(|ratio| ratio.is_normal());
    if ratios.is_empty() {
        return Ok(tree);
    }
    ratios.sort_by(f32::total_cmp);
    let factors = RATIO_LIMITS.map(|(quantile, most)| most / ratios[(quantile * ratios.len() as f32) as usize]);
    let nodes = nodes.on(device)?;
    let root = nodes.get(0)?.bounds;
    let ceiling = CEILING * (root.high - root.low).max_element().min(1e30);
    launch!(device, nodes.count(), scale_extents { factor: factors[0].min(factors[1]), ceiling, nodes })?;
    Ok(tree)
}

pub(super) struct Built {
    /// Its extents are the costs' own.
    pub tree: Splats,
    /// Starts with the node that each of the given splats has become.
    pub new_indices: Buffer<u32>,
}

/// The arguments are those of `Forest::grow`.
pub(super) fn build(device: &Device, splats: &Splats, importances: Option<&Buffer<f32>>) -> Result<Built> {
    device.stage("pair")?;
    let forest = Forest::grow(device, splats, importances)?;

    device.stage("order")?;
    let order = streaming_order(device, &forest)?;
    let count = order.count();
    let new_indices = device.invert(&order, count)?;
    let gaussians = device.buffer(count)?;
    let nodes = device.buffer::<Node>(count)?;
    launch!(device, count, store_nodes { forest: forest.view(), order, new_indices, gaussians, nodes })?;

    device.stage("merge")?;
    let of_leaves = Resident::new(device, splats)?.harmonics;
    let words = Splats::stride(splats.degree) as u32 / 4;
    let harmonics = device.buffer(order.len() * words as usize)?;
    launch!(device, of_leaves.count(), store_leaf_colors { of_leaves, words, new_indices, harmonics })?;
    for round in &forest.rounds {
        launch!(
            device,
            round.len() as u32 * words,
            merge_colors { forest: forest.view(), first: round.start, words, new_indices, harmonics }
        )?;
    }
    let nodes = Some(Array::from(nodes));
    let tree = Splats { gaussians: gaussians.into(), harmonics: harmonics.into(), nodes, ..splats.clone() };
    Ok(Built { tree, new_indices })
}

/// Orders the nodes by their parents' extent and then by place, so that the nodes of one page are needed together.
/// On the way down, each child's axes are aligned with its parent's.
fn streaming_order(device: &Device, grown: &Forest) -> Result<Buffer<u32>> {
    let forest = grown.view();
    let inner_count = forest.leaves - 1;
    let places = device.filled(inner_count, 0)?;
    for round in grown.rounds.iter().rev() {
        launch!(device, round.len() as u32, descend_round { forest, first: round.start, places })?;
    }
    let by_place = device.invert(&places, inner_count)?;
    let keys = places;
    launch!(device, inner_count, extent_keys { forest, inners: by_place, keys })?;
    let [_, inners] = device.sort(&keys, Some(&by_place), EXTENT_KEY_BITS)?;
    let order = device.buffer(2 * inner_count + 1)?;
    launch!(device, order.count(), list_children { forest, inners, order })?;
    Ok(order)
}
