//! Guesses at the pose of one surface on another, by point pair features (Drost et al., 2010).
//!
//! Two points with normals have a length and three angles that no motion changes. All the pairs of the smaller surface,
//! the *model*, are listed under those. A point of the other, the *scene*, is paired with all round it, and each pair
//! votes for the like pairs' first point and for the turn about the normal that would match them. Normals are first turned
//! along their pair, so it does not matter which side they face. Unlike local descriptors, this needs no curved detail.

use super::distance::Target;
use crate::geometry::normals::{self, DEFAULT_NEIGHBORS, Orientation};
use crate::geometry::{PointTree, median};
use glam::{DAffine3, Quat, Vec3};
use rayon::prelude::*;
use std::collections::HashSet;
use std::f32::consts::{PI, TAU};
use tetrascope_core::compute::{Device, Progress, sample_indices};
use tetrascope_core::data::{Mesh, Points};
use tetrascope_core::error::{Result, ensure};

const SURFELS: usize = 20_000;
/// The surfaces are thinned to about this many squares of one step; the scene to no more than this.
const MODEL_SQUARES: f64 = 600.0;
const MOST_SCENE_SQUARES: f64 = 12_000.0;
/// For each model's worth of the scene.
const VOTING_POINTS: usize = 250;
const LONGEST_PAIR_STEPS: usize = 64;
/// In half a turn.
const ANGLE_BINS: usize = 14;
const TURN_BINS: usize = 32;
const MOST_GUESSES: usize = 24;

/// Points from all over a surface, with normals that face either way.
pub struct Surfels {
    pub points: Vec<Vec3>,
    normals: Vec<Vec3>,
    pub area: f64,
}

pub struct Guesses {
    /// From the source's offsets to the target's, the likeliest first.
    pub poses: Vec<DAffine3>,
    /// About how far off the right one may be.
    pub step: f32,
}

impl Surfels {
    pub fn of(device: &Device, surface: Target) -> Result<Self> {
        let surfels = match surface {
            Target::Triangles(mesh) => Self::of_mesh(mesh)?,
            Target::Points(points) => Self::of_cloud(device, points)?,
        };
        ensure!(surfels.area > 0.0, "the points have no extent to align");
        Ok(surfels)
    }

    fn of_cloud(device: &Device, cloud: &Points) -> Result<Self> {
        let mut points = device.sample(cloud.positions(), SURFELS)?;
        fastrand::Rng::with_seed(0).shuffle(&mut points);
        let positions = device.upload(&points)?;
        let tree = PointTree::build(device, &positions)?;
        let normals = normals::estimate(device, &tree, &positions, None, DEFAULT_NEIGHBORS, Orientation::AsGiven)?;
        let area = f64::from(median(tree.sample_areas(device)?.to_vec()?)) * points.len() as f64;
        Ok(Self { points, normals: normals.to_vec()?, area })
    }

    fn of_mesh(mesh: &Mesh) -> Result<Self> {
        let positions = mesh.vertices().positions().host()?;
        let triangles = mesh.triangles().host()?;
        let corners = |face: usize| triangles[face].to_array().map(|corner| positions[corner as usize]);
        let area_vector = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a) / 2.0;
        let mut area = 0.0;
        let mut areas_so_far = Vec::new();
        for face in 0..triangles.len() {
            area += f64::from(area_vector(corners(face)).length());
            areas_so_far.push(area);
        }
        let mut random = fastrand::Rng::with_seed(0);
        let mut surfels = Self { points: Vec::new(), normals: Vec::new(), area };
        for _ in 0..SURFELS {
            let wanted = random.f64() * area;
            let [a, b, c] = corners(areas_so_far.partition_point(|&sum| sum < wanted));
            surfels.points.push(a.lerp(b.lerp(c, random.f32()), random.f32().sqrt()));
            surfels.normals.push(area_vector([a, b, c]).normalize_or(Vec3::Z));
        }
        Ok(surfels)
    }

    /// The first in each cube of a grid.
    fn thinned(&self, step: f32) -> Vec<Frame> {
        let mut taken = HashSet::new();
        let all = self.points.iter().zip(&self.normals);
        let firsts =
            all.filter(|(point, normal)| normal.is_normalized() && taken.insert((*point / step).floor().as_ivec3()));
        firsts
            .map(|(&point, &normal)| Frame { point, normal, rotation: Quat::from_rotation_arc(normal, Vec3::X) })
            .collect()
    }
}

/// A surfel, and the rotation that takes its normal to +X.
struct Frame {
    point: Vec3,
    normal: Vec3,
    rotation: Quat,
}

#[derive(Clone, Copy)]
struct Pair {
    feature: u32,
    /// The first point's number.
    first: u16,
    /// Of the second point about the first's normal, in 256ths of a turn.
    turn: u8,
    /// Whether the first's normal had to be turned round.
    is_flipped: bool,
}

impl Frame {
    /// None if it is too long, or lies in a plane and so could lie anywhere in it.
    fn pair_with(&self, first: usize, other: &Self, step: f32) -> Option<Pair> {
        let offset = other.point - self.point;
        let steps = (offset.length() / step) as usize;
        let direction = offset.try_normalize().filter(|_| (1..LONGEST_PAIR_STEPS).contains(&steps))?;
        let [own_rise, other_rise] = [self.normal, other.normal].map(|normal| normal.dot(direction));
        let between = self.normal.dot(other.normal) * own_rise.signum() * other_rise.signum();
        if own_rise.abs().max(other_rise.abs()) < 0.1 && between.abs() > 0.97 {
            return None;
        }
        let mut feature = steps;
        for cosine in [own_rise.abs(), other_rise.abs(), between] {
            // Right angles, which designs are full of, lie in the middle of a bin.
            feature =
                feature * (ANGLE_BINS + 1) + (cosine.clamp(-1.0, 1.0).acos() / PI * ANGLE_BINS as f32).round() as usize;
        }
        let local = self.rotation * offset;
        let turn = (local.z.atan2(local.y) / TAU * 256.0).round() as i32 as u8;
        Some(Pair { feature: feature as u32, first: first as u16, turn, is_flipped: own_rise < 0.0 })
    }

    fn local_from_offsets(&self) -> DAffine3 {
        DAffine3::from_quat(self.rotation.as_dquat().normalize()) * DAffine3::from_translation(-self.point.as_dvec3())
    }
}

/// The model's pairs, in the order of their features.
struct Model {
    frames: Vec<Frame>,
    pairs: Vec<Pair>,
    starts: Vec<u32>,
    step: f32,
}

impl Model {
    fn new(frames: Vec<Frame>, step: f32) -> Self {
        let all = &frames;
        let pairs_of = |(first, frame): (usize, _)| {
            all.iter().filter_map(move |other| Frame::pair_with(frame, first, other, step))
        };
        let mut pairs: Vec<Pair> = frames.par_iter().enumerate().flat_map_iter(pairs_of).collect();
        pairs.par_sort_by_key(|pair| pair.feature);
        let features = (LONGEST_PAIR_STEPS * (ANGLE_BINS + 1).pow(3)) as u32;
        let starts =
            (0..=features).map(|feature| pairs.partition_point(|pair| pair.feature < feature) as u32).collect();
        Self { frames, pairs, starts, step }
    }

    /// The pose in the scene that most of the pairs of one of its points vote for, and their number.
    fn vote(&self, voter: &Frame, scene: &[Frame]) -> (u32, DAffine3) {
        let mut votes = vec![0u32; self.frames.len() * 2 * TURN_BINS];
        for seen in scene.iter().filter_map(|other| voter.pair_with(0, other, self.step)) {
            let feature = seen.feature as usize;
            for like in &self.pairs[self.starts[feature] as usize..self.starts[feature + 1] as usize] {
                let is_opposed = like.is_flipped != seen.is_flipped;
                let own_turn = if is_opposed { 128u8.wrapping_sub(like.turn) } else { like.turn };
                let bin = usize::from(seen.turn.wrapping_sub(own_turn)) * TURN_BINS / 256;
                votes[(2 * usize::from(like.first) + usize::from(is_opposed)) * TURN_BINS + bin] += 1;
            }
        }
        let best = (0..votes.len()).max_by_key(|&place| votes[place]).unwrap_or(0);
        let turn = DAffine3::from_rotation_x(((best % TURN_BINS) as f64 + 0.5) / TURN_BINS as f64 * f64::from(TAU));
        let flip = DAffine3::from_rotation_z((best / TURN_BINS % 2) as f64 * f64::from(PI));
        let local_from_model = self.frames[best / (2 * TURN_BINS)].local_from_offsets();
        (votes[best], voter.local_from_offsets().inverse() * turn * flip * local_from_model)
    }

    /// Whether two poses put all of it within a few steps.
    fn are_alike(&self, a: DAffine3, b: DAffine3) -> bool {
        let mut points = self.frames.iter().take(32).map(|frame| frame.point.as_dvec3());
        points.all(|point| a.transform_point3(point).distance(b.transform_point3(point)) < 3.0 * f64::from(self.step))
    }
}

pub fn guess_poses(source: &Surfels, target: &Surfels, progress: &Progress) -> Result<Guesses> {
    let is_source_smaller = source.area <= target.area;
    let [smaller, larger] = if is_source_smaller { [source, target] } else { [target, source] };
    let step = (smaller.area / MODEL_SQUARES).max(larger.area / MOST_SCENE_SQUARES).sqrt() as f32;
    let mut frames = smaller.thinned(step);
    // Foliage fills far more cubes than its area says.
    frames.truncate(4 * MODEL_SQUARES as usize);
    ensure!(frames.len() >= 10, "one of the shapes is too small a part of the other to be found on it");
    let model = Model::new(frames, step);
    let scene = larger.thinned(step);
    let voters = sample_indices(scene.len(), VOTING_POINTS * scene.len().div_ceil(model.frames.len()));
    let vote = |&voter: &u32| progress.check().map(|()| model.vote(&scene[voter as usize], &scene));
    let mut ballots = voters.par_iter().map(vote).collect::<Result<Vec<_>>>()?;
    ballots.sort_by_key(|(votes, _)| std::cmp::Reverse(*votes));
    let mut poses: Vec<DAffine3> = Vec::new();
    for (_, pose) in ballots {
        if poses.len() < MOST_GUESSES && !poses.iter().any(|&earlier| model.are_alike(earlier, pose)) {
            poses.push(pose);
        }
    }
    let poses = if is_source_smaller { poses } else { poses.iter().map(DAffine3::inverse).collect() };
    Ok(Guesses { poses, step })
}
