use super::*;
use glam::{DQuat, DVec3, UVec3};
use std::sync::Arc;
use tetrascope_core::compute::kernels::{ParticleEnd, STATUS_INSIDE, STATUS_LEFT, STATUS_OUTSIDE};
use tetrascope_core::compute::{Device, Progress};
use tetrascope_core::data::{Bounds, Frame, FrameSource, Frames, Lattice, Seeds, TetFlow};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{cube_of_tets, flow_on, on_both_backends, random_vector};

const SPIN: DVec3 = DVec3::new(0.5, 1.0, 1.5);
const SADDLE: DVec3 = DVec3::new(0.7, -1.1, 0.0);

fn steady(field: impl Fn(DVec3) -> DVec3) -> TetFlow {
    flow_on(cube_of_tets(6, |_| true), &[0.0], |point, _| field(point))
}

pub(super) fn scatter(reach: f64) -> Vec<DVec3> {
    let random = &mut fastrand::Rng::with_seed(5);
    (0..300).map(|_| random_vector(random).as_dvec3() * reach).collect()
}

pub(super) fn over(duration: f64, step: f64) -> Timing {
    Timing { duration: Some(duration), step: Some(step), ..Timing::default() }
}

fn tracing<T>(
    device: &Device,
    flow: &TetFlow,
    timing: Timing,
    precision: Precision,
    regroup: Regroup,
    work: impl FnOnce(&Tracer) -> Result<T>,
) -> Result<T> {
    let locator = CellLocator::build(device, flow, precision, &Boundaries::default())?;
    work(&Tracer::new(device, flow, &locator, &timing, Grouping { regroup, block_size: None, margin: 0.1 })?)
}

fn ends_of(tracer: &Tracer, seeds: &[DVec3]) -> Result<Vec<ParticleEnd>> {
    Ok(tracer.trace(&Seeds::Points(seeds.to_vec().into()))?.0.ends.host()?.to_vec())
}

fn ends(
    device: &Device,
    flow: &TetFlow,
    seeds: &[DVec3],
    timing: Timing,
    precision: Precision,
) -> Result<Vec<ParticleEnd>> {
    tracing(device, flow, timing, precision, Regroup::Auto, |tracer| ends_of(tracer, seeds))
}

fn values_of(tracer: &Tracer, lattice: Lattice, method: Method) -> Result<Vec<f32>> {
    Ok(ftle(tracer, &Seeds::Lattice(lattice), method)?.0.ftle.unwrap().host()?.to_vec())
}

fn field(device: &Device, flow: &TetFlow, lattice: Lattice, timing: Timing, method: Method) -> Result<Vec<f32>> {
    tracing(device, flow, timing, Precision::F32, Regroup::Auto, |tracer| values_of(tracer, lattice, method))
}

/// Mixes, and leaves through every side.
pub(super) fn stirred(frames: u32) -> TetFlow {
    let times: Vec<f64> = (0..frames).map(|n| 2.0 * f64::from(n) / f64::from(frames - 1)).collect();
    let field =
        |p: DVec3, time: f64| DVec3::new((3.0 * p.y + time).sin(), (3.0 * p.z).cos(), (3.0 * p.x - time).sin()) / 2.0;
    flow_on(cube_of_tets(8, |_| true), &times, field)
}

/// Gives the frames of another flow, as files would.
struct Reloaded(Frames);

impl FrameSource for Reloaded {
    fn times(&self) -> &[f64] {
        self.0.times()
    }

    fn load(&self, index: usize, progress: &Arc<Progress>) -> Result<Frame> {
        self.0.get(index, progress)
    }
}

fn a_budget_for_frames_changes_no_byte(device: &Device) -> Result<()> {
    let whole = stirred(7);
    let lattice = Lattice::new(whole.bounds, UVec3::splat(9))?;
    let timing = Timing { duration: Some(-3.0), period: Some(2.0), ..Timing::default() };
    let expected = field(device, &whole, lattice, timing, Method::Lattice)?;
    for budget in [0, 2 * whole.frames.held()[0].bytes()] {
        let frames = Frames::scan(Reloaded(whole.frames.clone()), whole.points.len(), budget, device.progress())?;
        let found =
            field(device, &whole.clone().with_frames(frames, device.progress())?, lattice, timing, Method::Lattice)?;
        assert_eq!(bytemuck::cast_slice::<f32, u32>(&found), bytemuck::cast_slice::<f32, u32>(&expected));
    }
    Ok(())
}

/// Whether anything is left of a tet after clipping its faces by a box, or the box lies inside it.
fn overlaps(tet: [DVec3; 4], Bounds { low, high }: Bounds) -> bool {
    let clip = |polygon: Vec<DVec3>, inside: &dyn Fn(DVec3) -> f64| {
        let mut kept = Vec::new();
        for (&a, &b) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            if inside(a) >= 0.0 {
                kept.push(a);
            }
            if inside(a) * inside(b) < 0.0 {
                kept.push(a.lerp(b, inside(a) / (inside(a) - inside(b))));
            }
        }
        kept
    };
    let clipped = |face: usize| {
        (0..3).fold((1..4).map(|n| tet[(face + n) % 4]).collect(), |polygon, axis| {
            clip(clip(polygon, &|p| p[axis] - low[axis]), &|p| high[axis] - p[axis])
        })
    };
    let weights = glam::DMat3::from_cols(tet[1] - tet[0], tet[2] - tet[0], tet[3] - tet[0]).inverse() * (low - tet[0]);
    (0..4).any(|face| !clipped(face).is_empty()) || (weights.min_element() >= 0.0 && weights.element_sum() <= 1.0)
}

pub(super) fn lattice(reach: f64, counts: [u32; 3]) -> Lattice {
    Lattice::new(Bounds { low: DVec3::splat(-reach), high: DVec3::splat(reach) }, UVec3::from_array(counts)).unwrap()
}

/// Checks ends and both kinds of FTLE against those from one device that does not regroup.
fn assert_same_bytes(device: &Device, others: &[(&Device, Regroup)]) -> Result<()> {
    let flow = stirred(4);
    for (precision, integrator) in
        [(Precision::F32, Integrator::Rk4), (Precision::F64, Integrator::Rk4), (Precision::F32, Integrator::Rk45)]
    {
        let run = |device, regroup| {
            tracing(device, &flow, Timing { integrator, ..over(2.0, 0.02) }, precision, regroup, |tracer| {
                let fields = [
                    values_of(tracer, lattice(1.1, [9, 8, 7]), Method::Lattice)?,
                    values_of(tracer, lattice(1.1, [9, 8, 7]), Method::Pointwise)?,
                ];
                Ok([
                    bytemuck::cast_slice::<_, u8>(&ends_of(tracer, &scatter(1.1))?),
                    bytemuck::cast_slice(&fields.concat()),
                ]
                .concat())
            })
        };
        let plain = run(device, Regroup::Off)?;
        for &(device, regroup) in others {
            assert!(run(device, regroup)? == plain, "{precision:?} {integrator:?} {regroup:?}");
        }
    }
    Ok(())
}

fn rotation_matches_its_closed_form_in_both_precisions(device: &Device) -> Result<()> {
    for (precision, limit) in [(Precision::F32, 1e-5), (Precision::F64, 1e-9)] {
        let found = ends(device, &steady(|point| SPIN.cross(point)), &scatter(0.5), over(4.0, 1.0 / 512.0), precision)?;
        for (seed, end) in scatter(0.5).iter().zip(found) {
            assert!(end.position.distance(DQuat::from_scaled_axis(4.0 * SPIN) * seed) < limit);
            assert_eq!((end.status, end.steps, end.elapsed), (STATUS_INSIDE, 2048, 4.0));
        }
    }
    Ok(())
}

fn steps_end_on_frames_in_either_direction_and_across_periods(device: &Device) -> Result<()> {
    // The drift rises from 0 to 0.3 and falls again; RK4 is exact for it unless a step straddles a frame.
    let flow = flow_on(cube_of_tets(4, |_| true), &[10.0, 10.3, 11.0], |_, time| {
        DVec3::X * if time == 10.3 { 0.3 } else { 0.0 }
    });
    for (start, duration, period, moved) in
        [(10.0, 1.0, None, 0.15), (11.0, -0.7, None, -0.105), (10.3, 2.0, Some(1.0), 0.3), (3.0, -3.0, Some(1.5), -0.3)]
    {
        let timing = Timing { start: Some(start), period, ..over(duration, 0.22) };
        let end = ends(device, &flow, &[DVec3::ZERO], timing, Precision::F32)?[0];
        assert!(end.position.distance(DVec3::X * moved) < 1e-6, "from {start}: {end:?}");
    }
    assert!(ends(device, &flow, &[DVec3::ZERO], over(1.5, 0.1), Precision::F32).is_err());
    Ok(())
}

fn leavers_stop_on_the_opening_and_seeds_outside_stay(device: &Device) -> Result<()> {
    for (seed, end) in scatter(1.2).iter().zip(ends(
        device,
        &steady(|point| point * SADDLE),
        &scatter(1.2),
        over(1.5, 0.01),
        Precision::F32,
    )?) {
        let exit = -seed.x.abs().ln() / SADDLE.x;
        let (status, elapsed) = match exit {
            _ if seed.abs().max_element() > 1.0 => (STATUS_OUTSIDE, 0.0),
            ..1.5 => (STATUS_LEFT, exit),
            _ => (STATUS_INSIDE, 1.5),
        };
        assert_eq!(end.status, status);
        assert!((end.elapsed - elapsed).abs() < 1e-3 && end.position.distance(seed * (SADDLE * elapsed).exp()) < 1e-3);
    }
    Ok(())
}

fn long_steps_cross_no_wall(device: &Device) -> Result<()> {
    let flow = steady(|point| if point.abs().max_element() < 0.99 { DVec3::X } else { DVec3::ZERO });
    let found = ends(device, &flow, &scatter(0.5), over(4.0, 0.8), Precision::F32)?;
    assert!(found.iter().all(|end| end.status == STATUS_INSIDE && (0.6..=1.0001).contains(&end.position.x)));
    Ok(())
}

fn a_saddle_has_its_rate_everywhere_leavers_and_slices_included(device: &Device) -> Result<()> {
    for (method, counts) in
        [(Method::Lattice, [15, 13, 4]), (Method::Lattice, [15, 1, 9]), (Method::Pointwise, [15, 13, 4])]
    {
        for (duration, rate) in [(1.0, 0.7), (-1.0, 1.1)] {
            let values =
                field(device, &steady(|point| point * SADDLE), lattice(0.9, counts), over(duration, 0.01), method)?;
            assert!(values.iter().all(|value| (value - rate).abs() < 2e-3), "{method:?} {counts:?} {duration}");
        }
    }
    Ok(())
}

fn seeds_outside_are_masked_and_paint_no_ridge(device: &Device) -> Result<()> {
    let flow = flow_on(cube_of_tets(8, |center| center.x < 0.0 || center.y < 0.0), &[0.0], |_, _| DVec3::Z * 0.1);
    let nodes = lattice(0.8, [8, 8, 3]);
    for (index, value) in field(device, &flow, nodes, over(1.0, 0.1), Method::Lattice)?.into_iter().enumerate() {
        let in_notch = nodes.point(nodes.coords(index)).truncate().min_element() > 0.0;
        assert!(if in_notch { value.is_nan() } else { value.abs() < 1e-3 });
    }
    Ok(())
}

fn path_lines_run_from_each_seed_along_its_path(device: &Device) -> Result<()> {
    let flow = steady(|point| SPIN.cross(point));
    let (lines, _) = tracing(device, &flow, over(2.0, 0.001), Precision::F32, Regroup::Auto, |tracer| {
        path_lines(tracer, &Seeds::Points(scatter(0.5).into()))
    })?;
    let positions = lines.vertices().positions().host()?;
    let ages = lines.vertices().fields()[1].floats()?.host()?;
    for (seed, range) in scatter(0.5).iter().zip(lines.starts().host()?.windows(2)) {
        assert_eq!((ages[range[0] as usize], ages[range[1] as usize - 1]), (0.0, 2.0));
        let exact = |n: usize| DQuat::from_scaled_axis(SPIN * f64::from(ages[n])) * seed;
        assert!((range[0] as usize..range[1] as usize).all(|n| exact(n).distance(positions[n].as_dvec3()) < 1e-5));
    }
    Ok(())
}

fn adaptive_steps_follow_their_tolerance(device: &Device) -> Result<()> {
    let run = |tolerance: f64| -> Result<(f64, u32)> {
        let timing = Timing { integrator: Integrator::Rk45, tolerance: Some(tolerance), step: None, ..over(4.0, 0.0) };
        let found = ends(device, &steady(|point| SPIN.cross(point)), &scatter(0.5), timing, Precision::F64)?;
        let errors = scatter(0.5)
            .into_iter()
            .zip(&found)
            .map(|(seed, end)| end.position.distance(DQuat::from_scaled_axis(4.0 * SPIN) * seed));
        Ok((errors.fold(0.0, f64::max), found[0].steps))
    };
    let rough = run(1e-5)?;
    let fine = run(1e-10)?;
    assert!(rough.0 < 1e-3 && fine.0 < 1e-8 && fine.1 > 4 * rough.1, "{rough:?} {fine:?}");
    Ok(())
}

fn regrouping_changes_no_byte(device: &Device) -> Result<()> {
    assert_same_bytes(device, &[(device, Regroup::Cell), (device, Regroup::Blocks)])?;
    Ok(())
}

fn peers_change_no_byte(device: &Device) -> Result<()> {
    let devices = device.reporting_to(Default::default()).with_peers(&[0, 0])?;
    assert_same_bytes(device, &[(&devices, Regroup::Auto)])?;
    Ok(())
}

fn blocks_list_the_cells_that_clipping_finds(device: &Device) -> Result<()> {
    let flow = steady(|point| point);
    let locator = CellLocator::build(device, &flow, Precision::F32, &Boundaries::default())?;
    let points = flow.points.host()?;
    let tets = locator.tets.to_vec()?;
    for (size, margin) in [(0.47, 0.0), (0.13, 0.21)] {
        let blocks = blocks::Blocks::build(device, &flow, &locator, Some(size), margin)?;
        let grid = Lattice { bounds: flow.bounds, counts: blocks.grid.counts, axes: glam::DMat3::IDENTITY };
        let members = blocks.members.to_vec()?;
        for (block, range) in blocks.starts.to_vec()?.windows(2).enumerate().step_by(7) {
            let low = (grid.coords(block).as_dvec3() - margin) * size - 1.0;
            let cube = Bounds { low, high: low + size * (1.0 + 2.0 * margin) };
            let expected = (0..tets.len() as u32)
                .filter(|&cell| overlaps(tets[cell as usize].corners.map(|n| points[n as usize]), cube));
            assert_eq!(members[range[0] as usize..range[1] as usize], expected.collect::<Vec<_>>());
        }
    }
    Ok(())
}

fn a_series_that_does_not_fit_streams_to_the_same_ends(device: &Device) -> Result<()> {
    let whole = ends(device, &stirred(400), &scatter(0.9), over(2.0, 0.004), Precision::F32)?;
    device.limit_memory(2 << 20);
    let flow = stirred(400);
    assert_eq!(frames_fit(device, &flow)?, !device.is_cuda());
    assert!(
        bytemuck::cast_slice::<_, u8>(&ends(device, &flow, &scatter(0.9), over(2.0, 0.004), Precision::F32)?)
            == bytemuck::cast_slice::<_, u8>(&whole)
    );
    Ok(())
}

fn boxes_turn_openings_into_walls_and_back(device: &Device) -> Result<()> {
    let flow = steady(|_| DVec3::X);
    let upper = Bounds { low: DVec3::new(1.0, 0.0, -1.0), high: DVec3::ONE };
    let locator = CellLocator::build(
        device,
        &flow,
        Precision::F32,
        &Boundaries { walls: vec![Bounds::EVERYWHERE], openings: vec![upper], wrap: Vec::new() },
    )?;
    let found = ends_of(
        &Tracer::new(device, &flow, &locator, &over(3.0, 0.05), Grouping::default())?,
        &[DVec3::splat(0.3), DVec3::splat(-0.3)],
    )?;
    assert_eq!([found[0].status, found[1].status], [STATUS_LEFT, STATUS_INSIDE]);
    assert!((found[0].elapsed - 0.7).abs() < 1e-5 && (0.99..=1.0001).contains(&found[1].position.x));
    Ok(())
}

fn particles_pass_through_cells_without_volume(device: &Device) -> Result<()> {
    // Two pyramids cut their common square along different diagonals, and a flat tet joins them.
    let points = [[0, -1, -1], [0, 1, -1], [0, 1, 1], [0, -1, 1], [-4, 0, 0], [4, 0, 0]]
        .map(|p| DVec3::from_array(p.map(f64::from)));
    let flow = flow_on(
        (points.to_vec(), vec![[0, 1, 2, 4], [0, 2, 3, 4], [0, 1, 2, 3], [0, 1, 3, 5], [1, 2, 3, 5]]),
        &[0.0],
        |_, _| DVec3::X,
    );
    let seeds: Vec<DVec3> = scatter(0.4).iter().map(|seed| seed - DVec3::X / 2.0).collect();
    for (seed, end) in seeds.iter().zip(ends(device, &flow, &seeds, over(1.0, 0.07), Precision::F32)?) {
        assert!(end.status == STATUS_INSIDE && end.position.distance(seed + DVec3::X) < 1e-5);
    }
    Ok(())
}

fn sampling_blends_frames_and_gives_nothing_outside(device: &Device) -> Result<()> {
    let flow = flow_on(cube_of_tets(5, |_| true), &[1.0, 3.0], |point, time| point * time);
    let locator = CellLocator::build(device, &flow, Precision::F32, &Boundaries::default())?;
    let nodes = lattice(1.2, [7, 7, 7]);
    let fields = Sampler::new(device, &flow, &locator, 1.5)?.fields(&Seeds::Lattice(nodes), &[])?;
    for (index, &speed) in fields[0].floats()?.host()?.iter().enumerate() {
        let point = nodes.point(nodes.coords(index));
        assert!(if point.abs().max_element() > 1.0 {
            speed.is_nan()
        } else {
            (f64::from(speed) - 1.5 * point.length()).abs() < 1e-5
        });
    }
    Ok(())
}

fn the_boundary_is_closed_and_faces_outwards(device: &Device) -> Result<()> {
    let flow = steady(|point| point);
    let locator = CellLocator::build(device, &flow, Precision::F32, &Boundaries::default())?;
    let found = crate::printing::topology(&Boundary::of(device, &flow, &locator)?.mesh)?;
    assert!(found.boundary_edges == 0 && (found.volume - 8.0).abs() < 1e-5);
    Ok(())
}

on_both_backends!(
    a_budget_for_frames_changes_no_byte,
    rotation_matches_its_closed_form_in_both_precisions,
    steps_end_on_frames_in_either_direction_and_across_periods,
    leavers_stop_on_the_opening_and_seeds_outside_stay,
    long_steps_cross_no_wall,
    a_saddle_has_its_rate_everywhere_leavers_and_slices_included,
    seeds_outside_are_masked_and_paint_no_ridge,
    path_lines_run_from_each_seed_along_its_path,
    adaptive_steps_follow_their_tolerance,
    regrouping_changes_no_byte,
    peers_change_no_byte,
    blocks_list_the_cells_that_clipping_finds,
    a_series_that_does_not_fit_streams_to_the_same_ends,
    boxes_turn_openings_into_walls_and_back,
    particles_pass_through_cells_without_volume,
    sampling_blends_frames_and_gives_nothing_outside,
    the_boundary_is_closed_and_faces_outwards,
);
