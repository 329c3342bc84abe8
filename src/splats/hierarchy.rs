//! Builds the hierarchy of a flat scene, with no training.

use super::Resident;
use crate::compute::{Device, launch};
use crate::data::Splats;
use crate::error::Result;
use crate::geometry::SplitTree;

/// A binary tree whose leaves are the given splats, and whose other nodes match the moments of their children.
pub fn build_hierarchy(device: &Device, flat: &Splats) -> Result<Splats> {
    device.stage("tree")?;
    let leaves = Resident::new(device, flat)?;
    let centres = device.buffer(flat.gaussians.len())?;
    launch!(device, centres.count(), splat_centres { gaussians: leaves.gaussians, centres })?;
    let tree = SplitTree::build(device, &centres, 1)?;

    device.stage("merge")?;
    let (count, degree) = (tree.links.len(), flat.degree);
    let splats = Resident {
        gaussians: device.buffer(count)?,
        harmonics: device.buffer(count * Splats::stride(degree))?,
        degree,
    };
    let nodes = device.buffer(count)?;
    for level in tree.levels().rev() {
        let (order, links, level_start) = (&tree.order, &tree.links, level.start);
        launch!(
            device,
            level.len() as u32,
            merge_level { leaves: leaves.view(), order, links, level_start, splats: splats.view(), nodes }
        )?;
    }
    device.stage("align")?;
    for level in tree.levels().skip(1) {
        launch!(
            device,
            level.len() as u32,
            align_level { nodes, level_start: level.start, gaussians: splats.gaussians }
        )?;
    }
    let (gaussians, harmonics) = (splats.gaussians.into(), splats.harmonics.cast().into());
    Ok(Splats { gaussians, harmonics, nodes: Some(nodes.into()), ..flat.clone() })
}
