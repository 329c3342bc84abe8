//! Aligning a scan to another or to a mesh, by point-to-plane ICP.
//!
//! Each step matches points to their nearest on the target, and solves a linear problem for a small rigid motion. The
//! distance within which points match starts wide and is halved down to a few point spacings. A pose that leaves the
//! surfaces apart is an error, not a result.

use super::distance::Target;
use super::global::{self, Surfels};
use crate::geometry::normals::{self, DEFAULT_NEIGHBORS, Orientation};
use crate::geometry::transform::moved;
use crate::geometry::{PointTree, TriangleTree, median, spatial_order};
use glam::{DAffine3, DQuat, DVec3, Vec3};
use tetrascope_core::compute::kernels::{ALIGN_RUN, ALIGN_SUMS};
use tetrascope_core::compute::{Buffer, Device, launch, sample_indices};
use tetrascope_core::error::{Result, ensure};

/// The pose is fitted to this many of the source's points, and judged on all of them.
const FITTED_POINTS: usize = 20_000;
const STEPS_PER_REACH: u32 = 30;
/// Guesses are tried with fewer of both.
const TRIAL_POINTS: usize = 1000;
const TRIAL_STEPS: u32 = 8;
/// The last search reaches this many point spacings.
const LAST_REACH: f32 = 3.0;
/// Surfaces that only cross each other match few points, and spread their residuals over the whole reach.
const LEAST_OVERLAP: f64 = 0.15;
const WORST_RESIDUAL: f64 = 0.38;
/// Among all poses, some part of anything fits. So there the surfaces must share this much of the smaller.
const LEAST_GLOBAL_OVERLAP: f64 = 0.35;

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    RoughlyInPlace,
    AnyPose,
}

pub struct Alignment {
    /// In the data's own coordinates.
    pub target_from_source: DAffine3,
    pub rmse: f64,
    pub overlap: f64,
}

#[expect(clippy::large_enum_variant, reason = "an alignment has one of these")]
enum Surface {
    Triangles(TriangleTree),
    Points { tree: PointTree, positions: Buffer<Vec3>, normals: Buffer<Vec3> },
}

/// For each query, its row of `points` and `normals` or `NONE`, and its distance.
struct Matches {
    rows: Buffer<u32>,
    distances: Buffer<f32>,
    points: Buffer<Vec3>,
    normals: Buffer<Vec3>,
}

impl Surface {
    fn matches(&self, device: &Device, queries: &Buffer<Vec3>, max_distance: f32) -> Result<Matches> {
        match self {
            Self::Points { tree, positions, normals } => {
                let (rows, distances) = tree.nearest_to(device, queries, max_distance)?;
                Ok(Matches { rows, distances, points: positions.clone(), normals: normals.clone() })
            }
            Self::Triangles(tree) => {
                let count = queries.count();
                let rows = device.buffer(count)?;
                let distances = device.buffer(count)?;
                let points = device.buffer(count)?;
                let normals = device.buffer(count)?;
                launch!(
                    device,
                    count,
                    triangle_matches {
                        tree: tree.view(),
                        queries,
                        max_distance,
                        matches: rows,
                        distances,
                        points,
                        normals
                    }
                )?;
                Ok(Matches { rows, distances, points, normals })
            }
        }
    }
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

fn in_spatial_order(device: &Device, points: &Buffer<Vec3>) -> Result<Buffer<Vec3>> {
    device.gather(points, &spatial_order(device, points)?)
}

fn spacing_of(device: &Device, tree: &PointTree) -> Result<f32> {
    Ok(median(device.sample(&tree.sample_areas(device)?.into(), 4096)?).sqrt())
}

/// Its poses go from the source's offsets to the target's.
struct Fitter<'a> {
    device: &'a Device,
    surface: Surface,
    /// Of the source.
    middle: DVec3,
    size: f32,
}

impl Fitter<'_> {
    /// See `align_sums`.
    fn sums(&self, points: &Buffer<Vec3>, pose: DAffine3, max_distance: f32) -> Result<[f64; ALIGN_SUMS as usize]> {
        let Self { device, size, .. } = *self;
        let moved = moved(device, points, pose)?;
        let count = points.count();
        let center = pose.transform_point3(self.middle).as_vec3();
        let Matches { rows: matches, distances, points: targets, normals } =
            self.surface.matches(device, &moved, max_distance)?;
        let runs = count.div_ceil(ALIGN_RUN);
        let rows = device.buffer(runs * ALIGN_SUMS)?;
        launch!(
            device,
            runs,
            align_sums { moved, matches, distances, count, targets, normals, center, size, max_distance, rows }
        )?;
        device.sum(&rows)
    }

    /// Steps at each reach, from `first_reach` or a little more down to `last_reach`.
    fn settle(
        &self,
        points: &Buffer<Vec3>,
        mut pose: DAffine3,
        [first_reach, last_reach]: [f32; 2],
        steps: u32,
    ) -> Result<DAffine3> {
        let halvings = (first_reach / last_reach).log2().ceil().max(0.0) as i32;
        for stage in (0..=halvings).rev() {
            let max_distance = last_reach * 2f32.powi(stage);
            for _ in 0..steps {
                let step = solve(&self.sums(points, pose, max_distance)?);
                let center = pose.transform_point3(self.middle);
                let turn = DVec3::from_slice(&step);
                let shift = DVec3::from_slice(&step[3..]);
                let moved_center = center + shift * f64::from(self.size);
                let motion = DAffine3::from_rotation_translation(DQuat::from_scaled_axis(turn), moved_center);
                pose = motion * DAffine3::from_translation(-center) * pose;
                let tolerance = if stage > 0 { 2e-3 } else { 1e-4 };
                if turn.length() + shift.length() < tolerance * f64::from(max_distance / self.size) {
                    break;
                }
            }
        }
        Ok(pose)
    }

    /// The guess that brings most points close to the target, once it has settled a little.
    fn best_of(&self, guesses: &global::Guesses, points: &[Vec3], least_reach: f32) -> Result<DAffine3> {
        let few: Vec<Vec3> =
            sample_indices(points.len(), TRIAL_POINTS).iter().map(|&index| points[index as usize]).collect();
        let few = in_spatial_order(self.device, &self.device.upload(&few)?)?;
        let last_reach = (guesses.step / 2.0).max(least_reach);
        let mut best = (f64::MIN, DAffine3::IDENTITY);
        for (number, &guess) in guesses.poses.iter().enumerate() {
            let pose = self.settle(&few, guess, [2.0 * guesses.step, last_reach], TRIAL_STEPS)?;
            let [.., matched, _, residuals] = self.sums(&few, pose, last_reach)?;
            // A point counts fully on the surface, and for nothing at half the reach from it.
            let score = matched - residuals * f64::from(2.0 * self.size / last_reach).powi(2);
            if score > best.0 {
                best = (score, pose);
            }
            self.device.progress().set_fraction(0.4 + 0.4 * number as f32 / guesses.poses.len() as f32);
        }
        Ok(best.1)
    }
}

pub fn align(device: &Device, source: Target, target: Target, start: Start) -> Result<Alignment> {
    device.stage("neighbors")?;
    let points = source.points();
    let some = device.sample(points.positions(), FITTED_POINTS)?;
    let fitted = in_spatial_order(device, &device.upload(&some)?)?;
    let positions = target.points().positions().on(device)?;
    let tree = PointTree::build(device, &positions)?;
    let mut spacing = spacing_of(device, &tree)?;
    let surface = match target {
        Target::Triangles(mesh) => {
            // A design's few vertices say nothing of how closely it is met.
            let of_source = spacing_of(device, &PointTree::build(device, &fitted)?)?;
            spacing = if spacing > 0.0 { spacing.min(of_source) } else { of_source };
            Surface::Triangles(TriangleTree::of_mesh(device, mesh)?)
        }
        Target::Points(_) => {
            let normals = normals::estimate(device, &tree, &positions, None, DEFAULT_NEIGHBORS, Orientation::AsGiven)?;
            Surface::Points { tree, positions, normals }
        }
    };
    let middle = crate::geometry::median_point(some.iter().copied());
    let size = median(some.iter().map(|point| point.distance(middle)).collect());
    ensure!(size > 0.0 && spacing > 0.0, "the points have no extent to align");
    let fitter = Fitter { device, surface, middle: middle.as_dvec3(), size };
    let last_reach = LAST_REACH * spacing;

    let mut pose = DAffine3::from_translation(points.origin() - target.points().origin());
    let mut least_overlap = LEAST_OVERLAP;
    let first_reach = if start == Start::AnyPose {
        let [own, other] = [Surfels::of(device, source)?, Surfels::of(device, target)?];
        device.stage("search")?;
        let guesses = global::guess_poses(&own, &other, device.progress())?;
        pose = fitter.best_of(&guesses, &own.points, last_reach)?;
        least_overlap = LEAST_GLOBAL_OVERLAP * (other.area / own.area).min(1.0);
        guesses.step
    } else {
        let gaps = fitter.surface.matches(device, &moved(device, &fitted, pose)?, f32::INFINITY)?.distances;
        (0.4 * size).max(2.0 * median(gaps.to_vec()?))
    };
    device.stage("align")?;
    pose = fitter.settle(&fitted, pose, [first_reach, last_reach], STEPS_PER_REACH)?;

    let all = in_spatial_order(device, &points.positions().on(device)?)?;
    let [.., matched, distances, residuals] = fitter.sums(&all, pose, last_reach)?;
    let overlap = matched / points.len() as f64;
    let residual = (residuals / matched).sqrt() * f64::from(size / last_reach);
    let advice = match start {
        Start::AnyPose => "the shapes do not match, or differ in scale",
        Start::RoughlyInPlace => "the scans must overlap and be roughly in place, unless the search is global",
    };
    ensure!(
        overlap >= least_overlap && residual <= WORST_RESIDUAL,
        "no alignment was found: {:.0}% of the points come near the target, and the surfaces do not agree there; {advice}",
        100.0 * overlap
    );
    let target_from_source =
        DAffine3::from_translation(target.points().origin()) * pose * DAffine3::from_translation(-points.origin());
    Ok(Alignment { target_from_source, rmse: (distances / matched).sqrt(), overlap })
}
