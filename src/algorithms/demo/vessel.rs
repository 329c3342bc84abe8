//! Pulsing flow through a vessel with a bulge, in which vortex rings travel. The field comes from a Stokes stream
//! function, so it has no divergence and rests on the wall.

use glam::{DVec2, DVec3, UVec3};
use rayon::prelude::*;
use std::f64::consts::TAU;
use tetrascope_core::data::{Frame, TetFlow};
use tetrascope_core::error::Result;

const PLACE: DVec3 = DVec3::new(0.0, 0.0, 3.0);
const HALF_LENGTH: f64 = 2.2;
const CUBES: UVec3 = UVec3::new(80, 18, 18);
const BEATS: u32 = 3;
const FRAMES_PER_BEAT: u32 = 12;

fn bulge(x: f64) -> f64 {
    (-(x / 1.15).powi(2)).exp()
}

fn radius(x: f64) -> f64 {
    0.36 + 0.6 * bulge(x)
}

/// `squared` is the square of the distance from the axis.
fn stream(x: f64, squared: f64, time: f64) -> f64 {
    let fraction = squared / radius(x).powi(2);
    let through = 0.016 * (1.0 + 0.6 * (TAU * time).sin()) * (2.0 - fraction) * fraction;
    let wave = (4.4 * x).sin().mul_add(0.7, (4.4 * x - TAU * time).sin());
    let rings = 0.75 * bulge(x).powi(2) * wave * fraction * (1.0 - fraction).powi(2);
    through + rings
}

fn velocity(point: DVec3, time: f64) -> DVec3 {
    let x = point.x;
    let squared = (point.y * point.y + point.z * point.z).max(1e-9);
    let gap = 1e-6;
    if squared >= 0.999 * radius(x).powi(2) {
        return DVec3::ZERO;
    }
    let along = (stream(x, squared + gap, time) - stream(x, squared - gap, time)) / gap;
    let outward = (stream(x - gap, squared, time) - stream(x + gap, squared, time)) / (2.0 * gap * squared);
    DVec3::new(along, outward * point.y, outward * point.z)
}

/// `fineness` multiplies the number of cells along each axis.
pub fn aneurysm(fineness: f64) -> Result<TetFlow> {
    let cubes = (CUBES.as_dvec3() * fineness / 2.0).round().as_uvec3().max(UVec3::ONE) * 2;
    let counts = cubes + 1;
    let strides = [counts.y * counts.z, counts.z, 1];
    let coords = |node: u32| UVec3::new(node / strides[0], node / strides[1] % counts.y, node % counts.z);
    let points: Vec<DVec3> = (0..counts.element_product())
        .map(|node| {
            // A square section bent into a disc.
            let [x, u, v] = (coords(node).as_dvec3() / cubes.as_dvec3() * 2.0 - 1.0).to_array();
            let disc =
                DVec2::new(u * (1.0 - v * v / 2.0).sqrt(), v * (1.0 - u * u / 2.0).sqrt()) * radius(x * HALF_LENGTH);
            DVec3::new(x * HALF_LENGTH, disc.x, disc.y)
        })
        .collect();
    let firsts = (0..counts.element_product()).filter(|&node| coords(node).cmplt(cubes).all());
    let six_tets = |first: u32| {
        // Diagonals point away from the axis, so that every tet has a corner off the wall.
        let flipped = [false, coords(first).y < cubes.y / 2, coords(first).z < cubes.z / 2];
        let start = first + (0..3).filter(|&axis| flipped[axis]).map(|axis| strides[axis]).sum::<u32>();
        let step =
            move |node: u32, axis: usize| if flipped[axis] { node - strides[axis] } else { node + strides[axis] };
        [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]
            .map(|[a, b, c]| [start, step(start, a), step(step(start, a), b), step(step(step(start, a), b), c)])
    };
    let mut frames = Vec::new();
    for frame in 0..=BEATS * FRAMES_PER_BEAT {
        let time = f64::from(frame) / f64::from(FRAMES_PER_BEAT);
        let velocities: Vec<DVec3> =
            points.par_iter().map(|&point| velocity(point, time).as_vec3().as_dvec3()).collect();
        frames.push((time, Frame::new(&velocities)?));
    }
    let placed = points.iter().map(|point| point + PLACE).collect();
    let flow = TetFlow::new(placed, firsts.flat_map(six_tets).collect())?.with_frames_in_memory(frames)?;
    Ok(TetFlow { velocity_name: Some("velocity".into()), array_names: vec!["velocity".into()], ..flow })
}
