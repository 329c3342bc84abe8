//! What is measured in a flow, against closed forms.

use super::tests::{lattice, over, scatter};
use super::*;
use crate::geometry::ridges::{Ridges, ridges};
use glam::{DVec3, UVec3};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Bounds, Data, Field, Lattice, Seeds, TetFlow};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{cube_of_tets, flow_on, on_both_backends};

fn with_locator(device: &Device, times: &[f64], field: impl Fn(DVec3, f64) -> DVec3) -> Result<(TetFlow, CellLocator)> {
    let flow = flow_on(cube_of_tets(4, |_| true), times, field);
    let locator = CellLocator::build(device, &flow, Precision::F32, &Boundaries::default())?;
    Ok((flow, locator))
}

fn assert_all(fields: &[Field], name: &str, expected: f32) -> Result<()> {
    for value in Field::find(fields, name)?.floats()?.host()? {
        assert!((value - expected).abs() < 1e-3, "{name} is {value}, and not {expected}");
    }
    Ok(())
}

fn derived_fields_of_a_linear_flow_are_exact_on_an_oblique_slice(device: &Device) -> Result<()> {
    let (flow, locator) = with_locator(device, &[0.0], |point, _| DVec3::new(-2.0 * point.y, 2.0 * point.x, 0.5))?;
    let slice =
        Lattice::slice([DVec3::splat(-0.3), DVec3::splat(0.3), DVec3::new(-0.6, 0.0, -0.3)], UVec3::new(5, 4, 1))?;
    let fields = Sampler::new(device, &flow, &locator, 0.0)?
        .fields(&Seeds::Lattice(slice), &Quantity::ALL.map(|(_, own)| own))?;
    for (name, value) in [
        ("vorticity_z", 4.0),
        ("q", 4.0),
        ("lambda2", -4.0),
        ("divergence", 0.0),
        ("helicity", 2.0),
        ("strain_rate", 0.0),
    ] {
        assert_all(&fields, name, value)?;
    }
    Ok(())
}

fn wall_shear_that_reverses_has_its_mean_and_its_index(device: &Device) -> Result<()> {
    let (flow, locator) =
        with_locator(device, &[0.0, 1.0], |point, time| DVec3::X * (point.y + 1.0) * (3.0 - 4.0 * time))?;
    let wall = wall_shear(device, &flow, &locator, WallShear { viscosity: 2.0, time: 1.0, period: None })?;
    assert_eq!(wall.triangles().len(), 32);
    for (name, value) in [("wss", 2.0), ("wss_x", -2.0), ("tawss", 2.5), ("osi", 0.1)] {
        for found in Field::find(wall.vertices().fields(), name)?.floats()?.host()? {
            assert!((found - value).abs() < 0.02, "{name} is {found}");
        }
    }
    Ok(())
}

fn what_enters_leaves_and_passes_a_slice(device: &Device) -> Result<()> {
    let (flow, locator) = with_locator(device, &[0.0, 1.0], |_, time| DVec3::X * (1.0 + time))?;
    let mut rates: Vec<f64> =
        flow_rates_through_patches(device, &flow, &locator)?.iter().map(|(_, rates)| rates[1]).collect();
    rates.sort_by(f64::total_cmp);
    assert!(
        rates.iter().zip([-8.0, 0.0, 0.0, 0.0, 0.0, 8.0]).all(|(found, expected)| (found - expected).abs() < 1e-4),
        "{rates:?}"
    );
    let through = flow_rates_through_slice(device, &flow, &locator, &lattice(1.0, [1, 9, 9]))?;
    assert!((through[0] - 4.0).abs() < 1e-4 && (through[1] - 8.0).abs() < 1e-4);
    Ok(())
}

fn leavers_name_their_patch_and_residence_counts_a_box(device: &Device) -> Result<()> {
    let (flow, locator) = with_locator(device, &[0.0], |_, _| DVec3::X / 2.0)?;
    let region = Bounds { low: DVec3::new(0.5, -2.0, -2.0), high: DVec3::new(0.8, 2.0, 2.0) };
    let tracer =
        Tracer::new(device, &flow, &locator, &over(9.0, 0.07), Grouping::default())?.with_residence(Some(region));
    let (particles, _) = tracer.trace(&Seeds::Points(scatter(0.4).into()))?;
    assert_all(&[residence_times(device, &particles)?], "residence", 0.6)?;
    let patches = Boundary::of(device, &flow, &locator)?.patches(device, &flow, &locator)?;
    for &patch in Boundary::exits(&tracer, &particles)?.patches.host()? {
        assert!(patches[patch as usize].center.distance(DVec3::X) < 1e-6);
    }
    Ok(())
}

fn a_streakline_runs_from_the_oldest_particle_to_its_seed(device: &Device) -> Result<()> {
    let (flow, locator) = with_locator(device, &[0.0, 1.0], |_, time| DVec3::X * time)?;
    let tracer = Tracer::new(device, &flow, &locator, &over(1.0, 0.05), Grouping::default())?;
    let (particles, _) = streak_particles(&tracer, &Seeds::Points(vec![DVec3::ZERO].into()), 0.25)?;
    let line = streaklines(&particles)?;
    assert_eq!(line.vertices().len(), 5);
    for (position, start) in line.vertices().positions().host()?.iter().zip([0.0, 0.25, 0.5, 0.75, 1.0]) {
        assert!((position.x - (1.0 - start * start) / 2.0).abs() < 1e-5);
    }
    Ok(())
}

fn halving_the_step_shows_half_of_eulers_error(device: &Device) -> Result<()> {
    let (flow, locator) = with_locator(device, &[0.0], |point, _| DVec3::Z.cross(point))?;
    let timing = Timing { integrator: Integrator::Euler, ..over(1.0, 0.01) };
    let tracer = Tracer::new(device, &flow, &locator, &timing, Grouping::default())?;
    let (particles, _) = tracer.trace(&Seeds::Points(vec![DVec3::X / 2.0].into()))?;
    let error = particles.ends.host()?[0].position.distance(DVec3::new(1f64.cos(), 1f64.sin(), 0.0) / 2.0);
    assert!((step_error(&tracer, &particles)?.max / error - 0.5).abs() < 0.02);
    Ok(())
}

fn the_default_duration_is_shortened_where_most_particles_leave_at_once(device: &Device) -> Result<()> {
    let (flow, locator) = with_locator(device, &[0.0, 1000.0], |_, _| DVec3::X)?;
    let tracer = Tracer::new(device, &flow, &locator, &Timing::default(), Grouping::default())?;
    let (particles, _) = ftle_of_useful_duration(&tracer, &Seeds::Lattice(lattice(0.9, [7, 5, 5])), Method::Lattice)?;
    assert!((0.9..1.1).contains(&particles.duration));
    Ok(())
}

fn the_ridge_of_a_shell_is_its_middle(device: &Device) -> Result<()> {
    for counts in [[25, 27, 23], [41, 1, 37]] {
        let nodes = lattice(1.0, counts);
        let height = |index: usize| (-((nodes.point(nodes.coords(index)).length() - 0.6) / 0.2).powi(2)).exp() as f32;
        let field = Field::new("ftle", (0..nodes.len()).map(height).collect::<Vec<_>>());
        let found = ridges(device, &nodes, &field, Ridges { lowest: 0.3, smoothing: 0 })?;
        let points = found.points().unwrap();
        for position in points.positions().host()? {
            assert!(((points.origin() + position.as_dvec3()).length() - 0.6).abs() < 0.02);
        }
        match &found {
            Data::Mesh(mesh) => assert_eq!(crate::printing::topology(mesh)?.boundary_edges, 0),
            Data::Lines(lines) => assert_eq!(lines.starts().len(), 2),
            _ => panic!("ridges are surfaces or lines"),
        }
    }
    Ok(())
}

on_both_backends!(
    derived_fields_of_a_linear_flow_are_exact_on_an_oblique_slice,
    wall_shear_that_reverses_has_its_mean_and_its_index,
    what_enters_leaves_and_passes_a_slice,
    leavers_name_their_patch_and_residence_counts_a_box,
    a_streakline_runs_from_the_oldest_particle_to_its_seed,
    halving_the_step_shows_half_of_eulers_error,
    the_default_duration_is_shortened_where_most_particles_leave_at_once,
    the_ridge_of_a_shell_is_its_middle,
);
