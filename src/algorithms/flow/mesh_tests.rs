//! Meshes as solvers make them: in blocks, periodic, quadratic, moving or thin; and memory that is short.

use super::tests::{lattice, over, scatter, stirred};
use super::*;
use glam::{DQuat, DVec3};
use tetrascope_core::compute::Device;
use tetrascope_core::compute::kernels::{ParticleEnd, STATUS_INSIDE};
use tetrascope_core::data::{Frame, QuadraticCells, Seeds, TetFlow};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{cube_of_tets, flow_on, on_both_backends};

fn ends(
    device: &Device,
    flow: &TetFlow,
    boundaries: &Boundaries,
    seeds: &[DVec3],
    timing: Timing,
) -> Result<Vec<ParticleEnd>> {
    let locator = CellLocator::build(device, flow, Precision::F32, boundaries)?;
    let seeds = Seeds::Points(seeds.iter().map(|seed| seed - flow.origin).collect::<Vec<_>>().into());
    let (particles, _) = Tracer::new(device, flow, &locator, &timing, Grouping::default())?.trace(&seeds)?;
    Ok(particles.ends.host()?.iter().map(|end| ParticleEnd { position: flow.origin + end.position, ..*end }).collect())
}

fn assert_arrive(ends: &[ParticleEnd], seeds: &[DVec3], map: impl Fn(DVec3) -> DVec3) {
    for (end, &seed) in ends.iter().zip(seeds) {
        assert!(
            end.status == STATUS_INSIDE && end.position.distance(map(seed)) < 5e-5,
            "{seed} got to {}",
            end.position
        );
    }
}

fn particles_cross_a_seam_between_blocks_that_do_not_match(device: &Device) -> Result<()> {
    let (mut points, mut tets) = cube_of_tets(4, |center| center.x < 0.0);
    let (more_points, more_tets) = cube_of_tets(6, |center| center.x > 0.0);
    tets.extend(more_tets.iter().map(|tet| tet.map(|corner| corner + points.len() as u32)));
    points.extend(more_points);
    let flow = flow_on((points, tets), &[0.0], |point, _| DVec3::Z.cross(point));
    let seeds = scatter(0.6);
    let found = ends(device, &flow, &Boundaries::default(), &seeds, over(4.0, 0.02))?;
    assert_arrive(&found, &seeds, |seed| DQuat::from_rotation_z(4.0) * seed);
    Ok(())
}

fn particles_get_past_tets_that_fold_over_one_another(device: &Device) -> Result<()> {
    let (mut points, tets) = cube_of_tets(6, |_| true);
    let middle = points.len() / 2;
    points[middle] += DVec3::new(0.45, 0.1, -0.05);
    let flow = flow_on((points, tets), &[0.0], |_, _| DVec3::Y);
    let seeds: Vec<DVec3> = scatter(0.4).iter().map(|seed| seed + DVec3::new(0.2, -0.55, 0.0)).collect();
    assert_arrive(&ends(device, &flow, &Boundaries::default(), &seeds, over(1.1, 0.02))?, &seeds, |seed| {
        seed + 1.1 * DVec3::Y
    });
    Ok(())
}

fn wrapped_particles_come_back_and_their_ends_are_unwrapped(device: &Device) -> Result<()> {
    let field = |point: DVec3| DVec3::new(1.0 + point.y / 2.0, 0.0, -0.7);
    let flow = flow_on(cube_of_tets(4, |_| true), &[0.0], |point, _| field(point));
    let seeds = scatter(0.95);
    let found =
        ends(device, &flow, &Boundaries { wrap: vec![0, 2], ..Boundaries::default() }, &seeds, over(5.0, 0.05))?;
    assert_arrive(&found, &seeds, |seed| seed + 5.0 * field(seed));
    Ok(())
}

fn a_quadratic_cell_carries_a_parabola_exactly(device: &Device) -> Result<()> {
    let mut points =
        vec![DVec3::splat(-1.0), DVec3::new(7.0, -1.0, -1.0), DVec3::new(-1.0, 7.0, -1.0), DVec3::new(-1.0, -1.0, 7.0)];
    for [a, b] in [[0, 1], [1, 2], [0, 2], [0, 3], [1, 3], [2, 3]] {
        points.push(points[a].midpoint(points[b]));
    }
    let tets = vec![
        [0, 4, 6, 7],
        [4, 1, 5, 8],
        [6, 5, 2, 9],
        [7, 8, 9, 3],
        [6, 8, 4, 5],
        [6, 8, 5, 9],
        [6, 8, 9, 7],
        [6, 8, 7, 4],
    ];
    let field = |point: DVec3| DVec3::X * (2.0 - point.y * point.y);
    let cells = QuadraticCells { nodes: vec![std::array::from_fn(|n| n as u32)].into(), parents: vec![0; 8].into() };
    let flow = TetFlow { quadratic_cells: Some(cells), ..flow_on((points, tets), &[0.0], |point, _| field(point)) };
    let seeds = scatter(0.9);
    assert_arrive(&ends(device, &flow, &Boundaries::default(), &seeds, over(1.0, 0.1))?, &seeds, |seed| {
        seed + field(seed)
    });
    Ok(())
}

fn particles_follow_their_fluid_through_a_mesh_that_moves(device: &Device) -> Result<()> {
    let (points, tets) = cube_of_tets(4, |_| true);
    let field = |point: DVec3| DVec3::new(1.5, 0.0, 0.0) + DVec3::X.cross(point);
    let mut frames = Vec::new();
    for time in [0.0, 1.0, 2.0] {
        let moved: Vec<DVec3> = points.iter().map(|point| point * (1.0 + 0.1 * time) + 1.4 * time * DVec3::X).collect();
        let frame = Frame::new(&moved.iter().copied().map(field).collect::<Vec<_>>())?;
        frames.push((time, Frame { points: Some(moved.into()), ..frame }));
    }
    let flow = TetFlow::new(points, tets)?.with_frames_in_memory(frames)?;
    let seeds = scatter(0.6);
    let found = ends(device, &flow, &Boundaries::default(), &seeds, over(2.0, 0.02))?;
    assert_arrive(&found, &seeds, |seed| DQuat::from_rotation_x(2.0) * seed + 3.0 * DVec3::X);
    Ok(())
}

fn a_limit_on_memory_changes_no_byte(device: &Device) -> Result<()> {
    let flow = stirred(3);
    let locator = CellLocator::build(device, &flow, Precision::F32, &Boundaries::default())?;
    let seeds = Seeds::Lattice(lattice(1.05, [7, 21, 23]));
    for (integrator, method) in
        [(Integrator::Rk4, Method::Lattice), (Integrator::Rk45, Method::Lattice), (Integrator::Rk4, Method::Pointwise)]
    {
        let run = || -> Result<Vec<u8>> {
            let tracer =
                Tracer::new(device, &flow, &locator, &Timing { integrator, ..over(0.6, 0.1) }, Grouping::default())?;
            let (particles, _) = ftle(&tracer, &seeds, method)?;
            Ok([
                bytemuck::cast_slice(particles.ends.host()?),
                bytemuck::cast_slice::<_, u8>(particles.ftle.unwrap().host()?),
            ]
            .concat())
        };
        let whole = run()?;
        device.limit_memory(device.live_bytes() + 900_000);
        let limited = run();
        device.limit_memory(0);
        assert!(limited? == whole, "{integrator:?}, {method:?}");
    }
    Ok(())
}

on_both_backends!(
    particles_cross_a_seam_between_blocks_that_do_not_match,
    wrapped_particles_come_back_and_their_ends_are_unwrapped,
    a_quadratic_cell_carries_a_parabola_exactly,
    particles_follow_their_fluid_through_a_mesh_that_moves,
    a_limit_on_memory_changes_no_byte,
    particles_get_past_tets_that_fold_over_one_another,
);
