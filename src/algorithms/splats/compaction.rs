//! Drops the inner nodes that a set of viewpoints has no use for.

use glam::DVec3;
use tetrascope_core::compute::kernels::{MAX_CHILDREN, NONE, Node};
use tetrascope_core::compute::{Array, Device, launch};
use tetrascope_core::data::Splats;
use tetrascope_core::error::{Result, failure};

/// Keeps each launch short.
const EYES_PER_LAUNCH: usize = 16;

/// For each of a series of limits, keeps the lowest nodes that draw from any of the eyes; and the root and the leaves.
/// The tree must be one that `build_hierarchy` made, in which parents come before their children.
pub fn compact(device: &Device, tree: &Splats, eyes: &[DVec3]) -> Result<Splats> {
    device.stage("compact")?;
    let host = device.host();
    let device = &device.with_room_for(tree.node_count() * (size_of::<Node>() + 4))?;
    let nodes = tree.nodes.as_ref().ok_or_else(|| failure!("there is no hierarchy"))?;
    let resident = nodes.on(device)?;
    let marks = device.filled(nodes.len(), 0)?;
    for some in eyes.chunks(EYES_PER_LAUNCH) {
        let eyes = device.upload(&some.iter().map(|eye| (eye - tree.origin).as_vec3()).collect::<Vec<_>>())?;
        launch!(device, marks.count(), mark_seen { nodes: resident, eyes, eye_count: eyes.count(), marks })?;
    }
    let nodes = nodes.host()?;

    let kept = choose(nodes, &marks.to_vec()?);

    // Breadth first, so that siblings stay adjacent.
    let mut order = vec![0];
    let mut new_nodes = vec![nodes[0]];

    let mut parent = 0;
    let mut pending = Vec::new();
    while parent < order.len() {
        let children = |index: u32| nodes[index as usize].child_range().rev().map(|child| child as u32);
        let first = order.len();
        pending.extend(children(order[parent]));
        while let Some(index) = pending.pop() {
            if kept[index as usize] { order.push(index) } else { pending.extend(children(index)) }
        }
        for &index in &order[first..] {
            new_nodes[parent].first_child = first as u32;
            new_nodes[parent].children = (order.len() - first) as u32;
            new_nodes.push(Node { parent: parent as u32, ..nodes[index as usize] });
        }
        parent += 1;
    }
    let splats = tree.select(&host, &Array::from(order).on(&host)?)?;
    Ok(Splats { nodes: Some(new_nodes.into()), leaves: tree.leaves, ..splats })
}

fn choose(nodes: &[Node], marks: &[u32]) -> Vec<bool> {
    let mut marks_below = vec![0; nodes.len()];
    let mut children = vec![0; nodes.len()];
    let mut kept = vec![true; nodes.len()];
    for (index, node) in nodes.iter().enumerate().skip(1).rev() {
        // A node also stays if its parent could otherwise get too many children.
        kept[index] =
            node.first_child == NONE || marks[index] & !marks_below[index] != 0 || children[index] > MAX_CHILDREN / 2;
        marks_below[node.parent as usize] |= marks[index] | marks_below[index];
        children[node.parent as usize] += if kept[index] { 1 } else { children[index] };
    }
    kept
}
