//! Aligning one scan to another by point-to-plane ICP, and measuring the distance between two.
//!
//! Each step matches points to their nearest in the target, and solves a linear problem for a small rigid motion. The
//! distance within which points match starts wide and is halved down to a few point spacings. A pose that leaves the
//! surfaces apart is an error, not a result.

use super::morton::spatial_order;
use super::normals::{self, DEFAULT_NEIGHBORS, Orientation};
use super::{PointTree, median};
use glam::{DAffine3, DQuat, DVec3, Vec3};
use tetrascope_core::compute::kernels::{ALIGN_RUN, ALIGN_SUMS};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::Points;
use tetrascope_core::error::{Result, ensure};

/// The pose is fitted to this many of the source's points, and judged on all of them.
const FITTED_POINTS: usize = 20_000;
const STEPS_PER_REACH: u32 = 30;
/// The last search reaches this many of the target's point spacings.
const LAST_REACH: f32 = 3.0;
/// Surfaces that only cross each other match few points, and spread their residuals over the whole reach.
const LEAST_OVERLAP: f64 = 0.15;
const WORST_RESIDUAL: f64 = 0.38;

pub struct Alignment {
    /// In the data's own coordinates.
    pub target_from_source: DAffine3,
    pub rmse: f64,
    pub overlap: f64,
}

fn moved(device: &Device, points: &Buffer<Vec3>, pose: DAffine3) -> Result<Buffer<Vec3>> {
    let moved = device.buffer(points.len())?;
    let [x, y, z, shift] = pose.to_cols_array_2d().map(DVec3::from_array);
    launch!(device, points.count(), move_points { points, columns: [x, y, z], shift, moved })?;
    Ok(moved)
}

/// The points after a rigid motion, with their normals turned too. Offsets are taken from `origin`.
pub fn transformed(device: &Device, points: &Points, pose: DAffine3, origin: DVec3) -> Result<Points> {
    let local = DAffine3::from_translation(-origin) * pose * DAffine3::from_translation(points.origin());
    let result = points.moved_to(origin, moved(device, &points.positions().on(device)?, local)?)?;
    let Some(normals) = points.normals() else { return Ok(result) };
    let rotation = DAffine3::from_mat3(pose.matrix3 / pose.matrix3.x_axis.length());
    result.with_normals(moved(device, &normals.on(device)?, rotation)?)
}

fn in_spatial_order(device: &Device, points: &Buffer<Vec3>) -> Result<Buffer<Vec3>> {
    device.gather(points, &spatial_order(device, points)?)
}

/// From each of the points to the nearest of the target's.
pub fn distances(device: &Device, points: &Points, target: &Points) -> Result<Buffer<f32>> {
    device.stage("distances")?;
    let shifted =
        moved(device, &points.positions().on(device)?, DAffine3::from_translation(points.origin() - target.origin()))?;
    let tree = PointTree::build(device, &target.positions().on(device)?)?;
    let order = spatial_order(device, &shifted)?;
    let (_, distances) = tree.nearest_to(device, &device.gather(&shifted, &order)?, f32::INFINITY)?;
    device.gather(&distances, &device.invert(&order, order.count())?)
}

/// Solves the normal equations whose packed lower triangle, followed by the right-hand side, starts `sums`.
/// A little damping keeps the directions in which a flat scene could slide at rest.
fn solve(sums: &[f64]) -> [f64; 6] {
    let entry = |row: usize, column: usize| sums[row.max(column) * (row.max(column) + 1) / 2 + row.min(column)];
    let damping = 1e-6 * (0..6).map(|n| entry(n, n)).sum::<f64>() + f64::MIN_POSITIVE;
    let mut rows: [[f64; 7]; 6] = std::array::from_fn(|row| {
        std::array::from_fn(|column| entry(row, column) + if row == column { damping } else { 0.0 })
    });
    for pivot in 0..6 {
        let scaled = rows[pivot].map(|value| value / rows[pivot][pivot]);
        rows = rows.map(|row| std::array::from_fn(|column| row[column] - row[pivot] * scaled[column]));
        rows[pivot] = scaled;
    }
    rows.map(|row| row[6])
}

pub fn align(device: &Device, source: &Points, target: &Points) -> Result<Alignment> {
    device.stage("neighbors")?;
    let targets = target.positions().on(device)?;
    let tree = PointTree::build(device, &targets)?;
    let normals = normals::estimate(device, &tree, &targets, None, DEFAULT_NEIGHBORS, Orientation::AsGiven)?;
    let spacing = median(device.sample(&tree.sample_areas(device)?.into(), 4096)?).sqrt();

    device.stage("align")?;
    let some = device.sample(source.positions(), FITTED_POINTS)?;
    let middle = some.iter().map(|point| point.as_dvec3()).sum::<DVec3>() / some.len() as f64;
    let size = median(some.iter().map(|point| point.distance(middle.as_vec3())).collect());
    ensure!(size > 0.0 && spacing > 0.0, "the points have no extent to align");
    let fitted = in_spatial_order(device, &device.upload(&some)?)?;
    let sums = |points: &Buffer<Vec3>, pose: DAffine3, max_distance: f32| {
        let moved = moved(device, points, pose)?;
        let count = points.count();
        let center = pose.transform_point3(middle).as_vec3();
        let (matches, distances) = tree.nearest_to(device, &moved, max_distance)?;
        let rows = device.buffer(count.div_ceil(ALIGN_RUN) * ALIGN_SUMS)?;
        launch!(
            device,
            count.div_ceil(ALIGN_RUN),
            align_sums { moved, matches, distances, count, targets, normals, center, size, max_distance, rows }
        )?;
        device.sum::<{ ALIGN_SUMS as usize }>(&rows)
    };

    // From the source's offsets to the target's.
    let mut pose = DAffine3::from_translation(source.origin() - target.origin());
    let gap = median(tree.nearest_to(device, &moved(device, &fitted, pose)?, f32::INFINITY)?.1.to_vec()?);
    let halvings = ((0.4 * size).max(2.0 * gap) / (LAST_REACH * spacing)).log2().ceil().max(0.0) as i32;
    for stage in 0..=halvings {
        let max_distance = LAST_REACH * spacing * 2f32.powi(halvings - stage);
        for _ in 0..STEPS_PER_REACH {
            let step = solve(&sums(&fitted, pose, max_distance)?);
            let center = pose.transform_point3(middle);
            let turn = DVec3::from_slice(&step);
            let shift = DVec3::from_slice(&step[3..]);
            let motion =
                DAffine3::from_rotation_translation(DQuat::from_scaled_axis(turn), center + shift * f64::from(size));
            pose = motion * DAffine3::from_translation(-center) * pose;
            let tolerance = if stage < halvings { 2e-3 } else { 1e-4 };
            if turn.length() + shift.length() < tolerance * f64::from(max_distance / size) {
                break;
            }
        }
        device.progress().set_fraction((stage + 1) as f32 / (halvings + 1) as f32);
    }

    let max_distance = LAST_REACH * spacing;
    let [.., matched, distances, residuals] =
        sums(&in_spatial_order(device, &source.positions().on(device)?)?, pose, max_distance)?;
    let overlap = matched / source.len() as f64;
    let residual = (residuals / matched).sqrt() * f64::from(size / max_distance);
    ensure!(
        overlap >= LEAST_OVERLAP && residual <= WORST_RESIDUAL,
        "no alignment was found: {:.0}% of the points come near the target, and the surfaces do not agree there; the scans must overlap and be roughly in place",
        100.0 * overlap
    );
    let target_from_source =
        DAffine3::from_translation(target.origin()) * pose * DAffine3::from_translation(-source.origin());
    Ok(Alignment { target_from_source, rmse: (distances / matched).sqrt(), overlap })
}
