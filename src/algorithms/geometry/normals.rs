//! Estimating, orienting and repairing the normals of a cloud.
//!
//! A plane through each point's neighbours gives its normal's line. Signs spread along a minimum spanning tree, whose
//! lightest edges join the most nearly parallel normals, and each connected piece is then turned outwards as a whole.

use super::PointTree;
use super::graph::Graph;
use glam::{DVec3, Vec3};
use tetrascope_core::compute::kernels::{Neighborhoods, SURVEY_SUMS, TREE_RUN, TREE_SUMS};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::Warnings;
use tetrascope_core::error::Result;

pub const DEFAULT_NEIGHBORS: u32 = 16;
/// Normals are inconsistent if more than this fraction of them oppose their nearest neighbour's.
const OPPOSED_FRACTION: f64 = 0.05;

#[derive(Clone, Copy)]
pub enum Orientation<'a> {
    /// Consistent within each piece, and outwards. Open ground faces `up`, if that is known.
    Outward { up: Option<DVec3> },
    /// Consistent within each piece, and like most of these, which are zero at the points that have none.
    Guided(&'a Buffer<Vec3>),
    /// Relative to the cloud's origin.
    Towards(DVec3),
    /// Like the given normals nearby, or arbitrary.
    AsGiven,
}

/// Unit normals from planes through `k` neighbours. Usable ones among `given` keep their lines.
pub fn estimate(
    device: &Device,
    tree: &PointTree,
    positions: &Buffer<Vec3>,
    given: Option<&Buffer<Vec3>>,
    k: u32,
    orientation: Orientation,
) -> Result<Buffer<Vec3>> {
    let Graph { order, new_indices, starts, targets, .. } =
        Graph::from_table(device, &tree.nearest(device, k)?, k, tree.order())?;
    device.stage("normals")?;
    let positions = device.gather(positions, &order)?;
    let given = given.map(|given| device.gather(given, &order)).transpose()?;
    let cloud = kernel_struct!(Neighborhoods { positions, starts, targets });
    let normals = device.buffer(order.len())?;
    launch!(device, order.count(), fit_normals { cloud, given, normals })?;
    device.stage("orient")?;
    match orientation {
        Orientation::Outward { up } => orient_pieces(device, cloud, &positions, &normals, up, None)?,
        Orientation::Guided(guides) => {
            orient_pieces(device, cloud, &positions, &normals, None, Some(device.gather(guides, &order)?))?
        }
        Orientation::Towards(viewpoint) => {
            launch!(device, order.count(), face_viewpoint { positions, viewpoint, normals })?
        }
        Orientation::AsGiven => {}
    }
    device.gather(&normals, &new_indices)
}

fn orient_pieces(
    device: &Device,
    cloud: Neighborhoods,
    positions: &Buffer<Vec3>,
    normals: &Buffer<Vec3>,
    up: Option<DVec3>,
    guides: Option<Buffer<Vec3>>,
) -> Result<()> {
    let count = normals.count();
    let mut links = device.buffer(count)?;
    let mut hooked = device.buffer(count)?;
    let lightest = device.buffer(count)?;
    launch!(device, count, forest_start { links })?;
    // Each round at least halves the number of trees that can still grow.
    loop {
        let any = device.filled(1, 0)?;
        device.fill(&lightest, 0xFF)?;
        launch!(device, count, forest_offer { cloud, normals, links, lightest, any })?;
        if any.get(0)? == 0 {
            break;
        }
        launch!(device, count, forest_hook { cloud, normals, links, lightest, hooked })?;
        launch!(device, count, forest_flatten { links: hooked })?;
        std::mem::swap(&mut links, &mut hooked);
    }
    let flags = device.buffer(count)?;
    launch!(device, count, flag_roots { links, flags })?;
    let roots = device.compact(&flags)?;
    let [low, high] = device.bounds(positions)?;
    let trees = device.invert(&roots, count)?;
    let sums = device.filled(roots.len() * TREE_SUMS as usize, 0)?;
    let scale = 1.0 / low.distance(high).max(1e-30);
    launch!(
        device,
        count.div_ceil(TREE_RUN),
        forest_sums { positions, normals, guides, links, trees, count, scale, sums }
    )?;
    launch!(device, count, forest_orient { links, trees, sums, up: up.unwrap_or_default().as_vec3(), normals })
}

pub fn flipped(device: &Device, vectors: &Buffer<Vec3>) -> Result<Buffer<Vec3>> {
    let negated = device.buffer(vectors.len())?;
    launch!(device, vectors.count(), negate_vectors { vectors, negated })?;
    Ok(negated)
}

/// Normals that a surface can be found from: the given ones if they are sound, and else mended, with a warning.
pub fn repaired(
    device: &Device,
    tree: &PointTree,
    positions: &Buffer<Vec3>,
    given: Option<Buffer<Vec3>>,
    areas: &Buffer<f32>,
    up: Option<DVec3>,
    warnings: &mut Warnings,
) -> Result<Buffer<Vec3>> {
    let mend = |given, orientation| estimate(device, tree, positions, given, DEFAULT_NEIGHBORS, orientation);
    let Some(given) = given else {
        warnings.push("The points have no normals, so they were estimated.".into());
        return mend(None, Orientation::Outward { up });
    };
    let count = positions.count();
    let [low, high] = device.bounds(positions)?;
    let rows = device.buffer(count.div_ceil(32) * SURVEY_SUMS)?;
    launch!(
        device,
        count.div_ceil(32),
        survey_normals {
            positions,
            normals: given,
            areas,
            order: tree.order(),
            count,
            center: low.midpoint(high),
            rows
        }
    )?;
    let sums: [f64; SURVEY_SUMS as usize] = device.sum(&rows)?;
    let [unusable, opposed, area, .., flux, radius] = sums;
    let [direction, center] = [3, 6].map(|first| DVec3::from_slice(&sums[first..]) / area);

    if opposed > OPPOSED_FRACTION * f64::from(count) || 2.0 * unusable > f64::from(count) {
        warnings.push("The normals are largely missing or inconsistent, so they were oriented afresh.".into());
        return mend(Some(&given), Orientation::Outward { up });
    }
    let normals = if unusable > 0.0 {
        warnings.push(format!("{unusable} normals were zero or not finite, and were estimated."));
        mend(Some(&given), Orientation::AsGiven)?
    } else {
        given
    };
    // Only a shape that is scanned from all round has an inside that normals can point into.
    let faces_inwards = direction.length() < 0.3 && flux - area * direction.dot(center) < -0.02 * radius;
    if faces_inwards {
        warnings.push("The normals point inwards, so they were turned.".into());
        return flipped(device, &normals);
    }
    Ok(normals)
}
