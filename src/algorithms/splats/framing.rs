//! Where a capture's subject is, without its floaters and its sky; and where its ground is.

use crate::geometry::transform::Transform;
use crate::geometry::{median_point, without_strays};
use glam::{DMat3, DQuat, DVec3, Vec3};
use rayon::prelude::*;
use std::collections::HashSet;
use tetrascope_core::compute::Device;
use tetrascope_core::compute::kernels::Gaussian;
use tetrascope_core::data::{Bounds, Splats};
use tetrascope_core::error::{Result, failure};

/// Enough for all the splats of most single objects, which are then framed alike in whatever order they are stored.
const SAMPLE_SIZE: usize = 150_000;
/// A sky starts at least this many times as far from the middle as the subject ends.
const SKY_GAP: f32 = 3.0;
const PLANES_TRIED: usize = 4000;
/// Of the subject's size: how far from a plane the splats on it may be.
const PLANE_TOLERANCE: f64 = 0.004;

/// Drops what lies beyond a wide gap, if that surrounds the rest. A second object lies to one side, and stays.
fn without_sky(mut splats: Vec<Gaussian>) -> Vec<Gaussian> {
    let middle = median_point(splats.iter().map(|splat| splat.position));
    let distance = |splat: &Gaussian| splat.position.distance(middle);
    let mut distances: Vec<f32> = splats.iter().step_by(splats.len() / 4096 + 1).map(distance).collect();
    distances.sort_by(f32::total_cmp);
    // So many floaters may lie in the gap.
    let stragglers = 1 + distances.len() / 100;
    let mut stretches = distances[distances.len() / 3..].windows(stragglers + 1);
    let Some(gap) = stretches.find(|stretch| stretch[stragglers] > SKY_GAP * stretch[0]) else { return splats };
    let reach = 0.5 * SKY_GAP * gap[0];
    let beyond = || splats.iter().filter(|splat| distance(splat) > reach);
    let count = beyond().count();
    let directions: Vec3 = beyond().map(|splat| (splat.position - middle).normalize_or_zero()).sum();
    if count >= 8 && directions.length() < 0.8 * count as f32 {
        splats.retain(|splat| distance(splat) <= reach);
    }
    splats
}

/// A sample of the solid splats of the subject.
pub(super) fn subject(device: &Device, splats: &Splats) -> Result<Vec<Gaussian>> {
    // Half of a hierarchy's nodes are leaves.
    let mut some = device.sample(&splats.gaussians, SAMPLE_SIZE * if splats.node_count() > 0 { 2 } else { 1 })?;
    let lowest = some.iter().map(|splat| splat.height).min();
    some.retain(|splat| splats.node_count() == 0 || Some(splat.height) == lowest);
    let strongest = some.iter().map(|splat| splat.opacity.min(1.0)).fold(0.0, f32::max);
    some.retain(|splat| splat.opacity >= 0.2 * strongest);
    let mut some = without_sky(some);
    let bounds =
        with_attached(without_strays(DVec3::ZERO, &some.iter().map(|splat| splat.position).collect::<Vec<_>>()), &some);
    some.retain(|splat| bounds.contains(splat.position.as_dvec3()));
    Ok(some)
}

/// A plain part of a subject has few splats, but wide ones, which reach from each to the next. The box grows along such
/// splats, by up to its own size.
fn with_attached(mut bounds: Bounds, splats: &[Gaussian]) -> Bounds {
    let limit = bounds.padded(bounds.size().max_element());
    let outside: Vec<&Gaussian> = splats.iter().filter(|splat| !bounds.contains(splat.position.as_dvec3())).collect();
    for _ in 0..8 {
        let before = bounds;
        for splat in &outside {
            let center = splat.position.as_dvec3();
            if limit.contains(center) && before.padded(splat.width().into()).contains(center) {
                bounds = bounds.join(Bounds::of([center]));
            }
        }
    }
    bounds
}

/// What a camera should frame.
pub fn focus(device: &Device, splats: &Splats) -> Result<Bounds> {
    let subject = subject(device, splats)?;
    let center = |splat: &Gaussian| splats.origin + splat.position.as_dvec3();
    let widest = 0.04 * Bounds::of(subject.iter().map(center)).size().max_element();
    let own_box = |splat: &Gaussian| Bounds::of([center(splat)]).padded(widest.min(splat.width().into()));
    Ok(subject.iter().map(own_box).fold(Bounds::EMPTY, Bounds::join))
}

#[derive(Clone, Copy)]
struct Plane {
    point: DVec3,
    normal: DVec3,
}

impl Plane {
    fn height_of(&self, point: &DVec3) -> f64 {
        self.normal.dot(point - self.point)
    }

    /// By least squares, of the heights of the points that are near.
    fn refitted(self, points: &[DVec3], tolerance: f64) -> Self {
        let (across, along) = self.normal.any_orthonormal_pair();
        let mut products = DMat3::ZERO;
        let mut moments = DVec3::ZERO;
        for point in points.iter().filter(|point| self.height_of(point).abs() < tolerance) {
            let offset = (point - self.point) / tolerance;
            let terms = DVec3::new(offset.dot(across), offset.dot(along), 1.0);
            products += DMat3::from_cols(terms * terms.x, terms * terms.y, terms);
            moments += terms * offset.dot(self.normal);
        }
        let fit = products.inverse() * moments;
        if !fit.is_finite() {
            return self;
        }
        let normal = (self.normal - across * fit.x - along * fit.y).normalize();
        Self { point: self.point + self.normal * fit.z * tolerance, normal }
    }
}

/// The turn that points the ground's normal along -Y. The ground is the largest plane within 45 degrees of level, found
/// by random sample consensus (Fischler and Bolles, 1981), and most other splats lie above it.
pub fn levelling(device: &Device, splats: &Splats) -> Result<Transform> {
    let all: Vec<DVec3> = subject(device, splats)?.iter().map(|splat| splat.position.as_dvec3()).collect();
    let tolerance = PLANE_TOLERANCE * Bounds::of(all.iter().copied()).size().length();
    // With one splat a cell, a plane's count is its area, however finely it is modelled.
    let mut cells = HashSet::new();
    let mut points = all.clone();
    points.retain(|point| cells.insert((point / (2.0 * tolerance)).floor().as_i64vec3()));

    let mut random = fastrand::Rng::with_seed(1);
    let mut planes = Vec::new();
    for _ in 0..PLANES_TRIED {
        let [a, b, c] = [(); 3].map(|()| points[random.usize(..points.len())]);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        if normal.dot(splats.up).abs() > std::f64::consts::FRAC_1_SQRT_2 {
            planes.push(Plane { point: a, normal });
        }
    }
    let support = |plane: &&Plane| points.iter().filter(|point| plane.height_of(point).abs() < tolerance).count();
    let mut ground = *planes.par_iter().max_by_key(support).ok_or_else(|| failure!("no ground was found to level"))?;
    for _ in 0..10 {
        ground = ground.refitted(&points, tolerance);
    }

    let above = all.iter().filter(|point| ground.height_of(point) > 3.0 * tolerance).count();
    let below = all.iter().filter(|point| ground.height_of(point) < -3.0 * tolerance).count();
    let is_upward = if above == below { ground.normal.dot(splats.up) > 0.0 } else { above > below };
    let normal = if is_upward { ground.normal } else { -ground.normal };
    let pivot = splats.origin + all.iter().sum::<DVec3>() / all.len() as f64;
    Ok(Transform::new(pivot, DQuat::from_rotation_arc(normal, DVec3::NEG_Y), DVec3::ZERO))
}
