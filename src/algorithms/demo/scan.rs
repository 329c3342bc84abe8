//! A scan of a glazed trefoil knot, twisted like a rope, with a scanner's noise.

use glam::Vec3;
use std::f32::consts::TAU;
use tetrascope_core::data::{Points, pack_color};
use tetrascope_core::error::Result;

const PLACE: Vec3 = Vec3::new(-4.3, 0.4, 1.75);

fn spine(along: f32) -> Vec3 {
    let reach = 0.95 + 0.42 * (3.0 * along).cos();
    Vec3::new(reach * (2.0 * along).sin(), 0.5 * (3.0 * along).sin(), reach * (2.0 * along).cos())
}

/// From 0 in a groove to 1 on a strand.
fn strand(along: f32, around: f32) -> f32 {
    (0.02 + (2.5 * around + 15.0 * along).sin().powi(2)).sqrt()
}

fn surface(along: f32, around: f32) -> Vec3 {
    let ahead = (spine(along + 0.01) - spine(along - 0.01)).normalize();
    let side = ahead.cross(Vec3::Y).normalize();
    spine(along) + (side * around.cos() + ahead.cross(side) * around.sin()) * (0.21 + 0.065 * strand(along, around))
}

pub fn knot(count: usize) -> Result<Points> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut positions = Vec::new();
    let mut normals = Vec::new();
    let mut colors = Vec::new();
    for _ in 0..count {
        let along = TAU * random.f32();
        let around = TAU * random.f32();
        let point = surface(along, around);
        let normal = (surface(along, around + 2e-3) - point).cross(surface(along + 1e-3, around) - point).normalize();
        positions.push(PLACE + point + normal * 0.002 * (random.f32() - 0.5));
        normals.push(normal);
        let glaze = Vec3::new(38.0, 166.0, 170.0).lerp(Vec3::new(240.0, 178.0, 84.0), 0.5 + 0.5 * along.cos());
        colors.push(pack_color(glaze * (0.6 + 0.42 * strand(along, around))));
    }
    Points::new(glam::DVec3::ZERO, positions).with_normals(normals)?.with_colors(colors)
}
