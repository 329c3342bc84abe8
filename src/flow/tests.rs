use super::*;
use crate::compute::Device;
use crate::compute::kernels::{End, STATUS_INSIDE, STATUS_LEFT, STATUS_OUTSIDE};
use crate::data::{Bounds, Lattice, Seeds, TetFlow};
use crate::error::Result;
use crate::testing::{cube_of_tets, flow_on, on_both_backends, random_vector};
use glam::{DQuat, DVec3, UVec3};

const SPIN: DVec3 = DVec3::new(0.5, 1.0, 1.5);
const SADDLE: DVec3 = DVec3::new(0.7, -1.1, 0.0);

fn steady(field: impl Fn(DVec3) -> DVec3) -> TetFlow {
    flow_on(cube_of_tets(6, |_| true), &[0.0], |point, _| field(point))
}

fn scatter(reach: f64) -> Vec<DVec3> {
    let random = &mut fastrand::Rng::with_seed(5);
    (0..300).map(|_| random_vector(random).as_dvec3() * reach).collect()
}

fn over(duration: f64, step: f64) -> Timing {
    Timing { duration: Some(duration), step: Some(step), ..Timing::default() }
}

fn ends(device: &Device, flow: &TetFlow, seeds: &[DVec3], timing: Timing, precision: Precision) -> Result<Vec<End>> {
    let table = CellTable::build(device, flow, precision)?;
    Ok(Tracer::new(device, flow, &table, &timing)?
        .trace(&Seeds::Points(seeds.to_vec().into()))?
        .0
        .ends
        .host()?
        .to_vec())
}

fn field(device: &Device, flow: &TetFlow, lattice: Lattice, timing: Timing, method: Method) -> Result<Vec<f32>> {
    let table = CellTable::build(device, flow, Precision::F32)?;
    let (particles, _) = ftle(&Tracer::new(device, flow, &table, &timing)?, &Seeds::Lattice(lattice), method)?;
    Ok(particles.ftle.unwrap().host()?.to_vec())
}

fn lattice(reach: f64, counts: [u32; 3]) -> Lattice {
    Lattice::new(Bounds { low: DVec3::splat(-reach), high: DVec3::splat(reach) }, UVec3::from_array(counts)).unwrap()
}

on_both_backends! {
    fn rotation_matches_its_closed_form_in_both_precisions(device) {
        for (precision, limit) in [(Precision::F32, 1e-5), (Precision::F64, 1e-9)] {
            let found = ends(device, &steady(|point| SPIN.cross(point)), &scatter(0.5), over(4.0, 1.0 / 512.0), precision)?;
            for (seed, end) in scatter(0.5).iter().zip(found) {
                assert!(end.position.distance(DQuat::from_scaled_axis(4.0 * SPIN) * seed) < limit);
                assert_eq!((end.status, end.steps, end.elapsed), (STATUS_INSIDE, 2048, 4.0));
            }
        }
    }

    fn steps_end_on_frames_in_either_direction_and_across_periods(device) {
        // The drift rises from 0 to 0.3 and falls again; RK4 is exact for it unless a step straddles a frame.
        let flow = flow_on(cube_of_tets(4, |_| true), &[10.0, 10.3, 11.0], |_, time| DVec3::X * if time == 10.3 { 0.3 } else { 0.0 });
        for (start, duration, period, moved) in [(10.0, 1.0, None, 0.15), (11.0, -0.7, None, -0.105), (10.3, 2.0, Some(1.0), 0.3), (3.0, -3.0, Some(1.5), -0.3)] {
            let timing = Timing { start: Some(start), period, ..over(duration, 0.22) };
            let end = ends(device, &flow, &[DVec3::ZERO], timing, Precision::F32)?[0];
            assert!(end.position.distance(DVec3::X * moved) < 1e-6, "from {start}: {end:?}");
        }
        assert!(ends(device, &flow, &[DVec3::ZERO], over(1.5, 0.1), Precision::F32).is_err());
    }

    fn leavers_stop_on_the_opening_and_seeds_outside_stay(device) {
        for (seed, end) in scatter(1.2).iter().zip(ends(device, &steady(|point| point * SADDLE), &scatter(1.2), over(1.5, 0.01), Precision::F32)?) {
            let exit = -seed.x.abs().ln() / SADDLE.x;
            let (status, elapsed) = match exit {
                _ if seed.abs().max_element() > 1.0 => (STATUS_OUTSIDE, 0.0),
                ..1.5 => (STATUS_LEFT, exit),
                _ => (STATUS_INSIDE, 1.5),
            };
            assert_eq!(end.status, status);
            assert!((end.elapsed - elapsed).abs() < 1e-3 && end.position.distance(seed * (SADDLE * elapsed).exp()) < 1e-3);
        }
    }

    fn long_steps_cross_no_wall(device) {
        let flow = steady(|point| if point.abs().max_element() < 0.99 { DVec3::X } else { DVec3::ZERO });
        let found = ends(device, &flow, &scatter(0.5), over(4.0, 0.8), Precision::F32)?;
        assert!(found.iter().all(|end| end.status == STATUS_INSIDE && (0.6..=1.0001).contains(&end.position.x)));
    }

    fn a_saddle_has_its_rate_everywhere_leavers_and_slices_included(device) {
        for (method, counts) in [(Method::Lattice, [15, 13, 4]), (Method::Lattice, [15, 1, 9]), (Method::Pointwise, [15, 13, 4])] {
            for (duration, rate) in [(1.0, 0.7), (-1.0, 1.1)] {
                let values = field(device, &steady(|point| point * SADDLE), lattice(0.9, counts), over(duration, 0.01), method)?;
                assert!(values.iter().all(|value| (value - rate).abs() < 2e-3), "{method:?} {counts:?} {duration}");
            }
        }
    }

    fn seeds_outside_are_masked_and_paint_no_ridge(device) {
        let flow = flow_on(cube_of_tets(8, |centre| centre.x < 0.0 || centre.y < 0.0), &[0.0], |_, _| DVec3::Z * 0.1);
        let nodes = lattice(0.8, [8, 8, 3]);
        for (index, value) in field(device, &flow, nodes, over(1.0, 0.1), Method::Lattice)?.into_iter().enumerate() {
            let in_notch = nodes.point(nodes.place(index)).truncate().min_element() > 0.0;
            assert!(if in_notch { value.is_nan() } else { value.abs() < 1e-3 });
        }
    }

    fn path_lines_run_from_each_seed_along_its_path(device) {
        let flow = steady(|point| SPIN.cross(point));
        let table = CellTable::build(device, &flow, Precision::F32)?;
        let (lines, _) = path_lines(&Tracer::new(device, &flow, &table, &over(2.0, 0.001))?, &Seeds::Points(scatter(0.5).into()))?;
        let (positions, ages) = (lines.vertices.positions.host()?, lines.vertices.fields[1].values.host()?);
        for (seed, range) in scatter(0.5).iter().zip(lines.starts.host()?.windows(2)) {
            assert_eq!((ages[range[0] as usize], ages[range[1] as usize - 1]), (0.0, 2.0));
            let exact = |n: usize| DQuat::from_scaled_axis(SPIN * f64::from(ages[n])) * seed;
            assert!((range[0] as usize..range[1] as usize).all(|n| exact(n).distance(positions[n].as_dvec3()) < 1e-5));
        }
    }

    fn the_boundary_is_closed_and_faces_outwards(device) {
        let flow = steady(|point| point);
        let found = crate::geometry::topology::topology(&CellTable::build(device, &flow, Precision::F32)?.boundary(device, &flow)?)?;
        assert!(found.boundary_edges == 0 && (found.volume - 8.0).abs() < 1e-5);
    }
}
