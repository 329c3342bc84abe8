//! The table of `docs/flow.md`: errors against flows with a closed form, as the mesh and the step are refined.

use super::tests::{over, scatter};
use super::*;
use glam::DVec3;
use std::f64::consts::{PI, TAU};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Field, Seeds, TetFlow};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{cube_of_tets, flow_on};

const DURATION: f64 = 2.0;

/// That of Shadden, Lekien and Marsden (2005), with its 2 by 1 box stretched over the cube.
fn double_gyre(point: DVec3, time: f64) -> DVec3 {
    let x = point.x + 1.0;
    let y = (point.y + 1.0) / 2.0;
    let a = 0.25 * (TAU * time / 10.0).sin();
    let f = a * x * x + (1.0 - 2.0 * a) * x;
    let slope = 2.0 * a * x + 1.0 - 2.0 * a;
    0.1 * PI * DVec3::new(-(PI * f).sin() * (PI * y).cos(), 2.0 * (PI * f).cos() * (PI * y).sin() * slope, 0.0)
}

/// The Arnold-Beltrami-Childress flow, with one period in the cube.
fn abc(point: DVec3, _: f64) -> DVec3 {
    let [a, b, c] = [3f64.sqrt(), 2f64.sqrt(), 1.0];
    let DVec3 { x, y, z } = PI * point;
    DVec3::new(a * z.sin() + c * y.cos(), b * x.sin() + a * z.cos(), c * y.sin() + b * x.cos()) / PI
}

fn exact_end(field: fn(DVec3, f64) -> DVec3, mut point: DVec3) -> DVec3 {
    let step = DURATION / 400.0;
    for time in (0..400).map(|n| f64::from(n) * step) {
        let first = field(point, time);
        let second = field(point + step / 2.0 * first, time + step / 2.0);
        let third = field(point + step / 2.0 * second, time + step / 2.0);
        point += step / 6.0 * (first + 2.0 * second + 2.0 * third + field(point + step * third, time + step));
    }
    point
}

fn ends(flow: &TetFlow, wrap: &[usize], step: f64) -> Result<Vec<DVec3>> {
    let device = &Device::cpu();
    let locator =
        CellLocator::build(device, flow, Precision::F32, &Boundaries { wrap: wrap.to_vec(), ..Boundaries::default() })?;
    let tracer = Tracer::new(device, flow, &locator, &over(DURATION, step), Grouping::default())?;
    Ok(tracer.trace(&Seeds::Points(scatter(0.8).into()))?.0.ends.host()?.iter().map(|end| end.position).collect())
}

fn median_distance(ends: &[DVec3], others: &[DVec3]) -> f64 {
    let mut distances: Vec<f64> = ends.iter().zip(others).map(|(end, other)| end.distance(*other)).collect();
    distances.sort_by(f64::total_cmp);
    distances[distances.len() / 2]
}

/// In a channel, as a fraction of the true one.
fn wall_shear_error(cubes: u32) -> Result<f64> {
    let device = &Device::cpu();
    let flow = flow_on(cube_of_tets(cubes, |_| true), &[0.0], |point, _| DVec3::X * (1.0 - point.y * point.y));
    let locator = CellLocator::build(device, &flow, Precision::F32, &Boundaries::default())?;
    let wall = wall_shear(device, &flow, &locator, WallShear { viscosity: 1.0, time: 0.0, period: None })?;
    let stresses = Field::find(wall.vertices().fields(), "wss")?.floats()?.host()?;
    Ok(1.0 - f64::from(stresses.iter().sum::<f32>()) / stresses.len() as f64 / 2.0)
}

#[test]
fn errors_fall_as_the_mesh_and_the_step_are_refined() -> Result<()> {
    let mut rows: Vec<[f64; 4]> = Vec::new();
    for cubes in [8, 16, 32] {
        let step = 1.6 / f64::from(cubes);
        let times: Vec<f64> = (0..=cubes / 2).map(|frame| DURATION * f64::from(2 * frame) / f64::from(cubes)).collect();
        let exact = |field| scatter(0.8).into_iter().map(|seed| exact_end(field, seed)).collect::<Vec<_>>();
        let gyre_ends = ends(&flow_on(cube_of_tets(cubes, |_| true), &times, double_gyre), &[], step)?;
        let abc_flow = flow_on(cube_of_tets(cubes, |_| true), &[0.0], abc);
        let abc_ends = ends(&abc_flow, &[0, 1, 2], step)?;
        let row = [
            median_distance(&gyre_ends, &exact(double_gyre)),
            median_distance(&abc_ends, &exact(abc)),
            median_distance(&abc_ends, &ends(&abc_flow, &[0, 1, 2], step / 16.0)?),
            wall_shear_error(cubes)?,
        ];
        println!("| {cubes} | {step} | {:.1e} | {:.1e} | {:.1e} | {:.1}% |", row[0], row[1], row[2], 100.0 * row[3]);
        rows.push(row);
    }
    // Paths are of the second order, and the shear of the first.
    for pair in rows.windows(2) {
        for (column, least_gain) in [3.0, 3.0, 3.0, 1.8].into_iter().enumerate() {
            assert!(pair[0][column] > least_gain * pair[1][column], "{rows:?}");
        }
    }
    Ok(())
}
