use super::distance::{Target, distances, statistics};
use super::*;
use crate::geometry::transform::{Transform, transformed};
use glam::{DAffine3, DQuat, DVec2, DVec3, UVec3, Vec3};
use tetrascope_core::compute::{Device, Progress};
use tetrascope_core::data::{HalfSpace, Mesh, Points};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{
    cloud, cuboid, inside_out, joined, on_both_backends, random_vector, sheet_of, soup, sphere, torus,
};

const MAP: DVec3 = DVec3::new(512_000.0, 5_405_000.0, 300.0);

fn dune_height(at: DVec2) -> f64 {
    0.2 * (4.0 * at.x).sin() * (3.0 * at.y).cos() + 0.1 * (7.0 * at.y + 2.0 * at.x * at.x).sin()
}

fn scattered(seed: u64, count: usize, place: impl Fn(DVec2) -> DVec3) -> Points {
    let random = &mut fastrand::Rng::with_seed(seed);
    let points: Vec<DVec3> = (0..count).map(|_| place(random_vector(random).truncate().as_dvec2())).collect();
    Points::from_fn(count, |index| points[index])
}

fn dunes(seed: u64, shift: f64) -> Points {
    scattered(seed, 8000, |at| (at + DVec2::X * shift).extend(dune_height(at + DVec2::X * shift)))
}

fn hollow_box() -> Mesh {
    let cavity = cuboid(DVec3::new(1.0, 1.0, 0.5), DVec3::new(3.0, 2.0, 1.5));
    joined(&[cuboid(DVec3::ZERO, DVec3::new(4.0, 3.0, 2.0)), inside_out(&cavity)])
}

fn box_distance(point: DVec3, low: DVec3, high: DVec3) -> f64 {
    let beyond = (low - point).max(point - high);
    beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
}

fn signed_distances_to_a_hollow_box_are_its_closed_form(device: &Device) -> Result<()> {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut points: Vec<Vec3> = (0..3000).map(|_| 1.5 + 3.0 * random_vector(random)).collect();
    // In the planes of faces, and off edges and corners.
    points.extend((0..1000).map(|_| (3.0 + 6.0 * random_vector(random)).round() / 2.0));
    let design = soup(&hollow_box());
    let found = distances(device, &cloud(points.clone()), Target::Triangles(&design), true, f32::INFINITY)?.to_vec()?;
    for (point, found) in points.iter().map(|point| point.as_dvec3()).zip(found) {
        let cavity = box_distance(point, DVec3::new(1.0, 1.0, 0.5), DVec3::new(3.0, 2.0, 1.5));
        let expected = box_distance(point, DVec3::ZERO, DVec3::new(4.0, 3.0, 2.0)).max(-cavity);
        assert!((f64::from(found) - expected).abs() < 1e-5, "{found} is not {expected} at {point}");
    }
    Ok(())
}

fn distances_to_random_triangles_are_those_of_dense_samples(device: &Device) -> Result<()> {
    let random = &mut fastrand::Rng::with_seed(2);
    let mut corners = Vec::new();
    for face in 0..60 {
        let first = random_vector(random);
        let second = first + 0.2 * random_vector(random);
        let width = [0.2, 1e-5, 0.0][face % 3];
        corners.extend([first, second, first.midpoint(second) + width * random_vector(random)]);
    }
    let mesh = Mesh::new(cloud(corners.clone()), (0..60).map(|face| UVec3::new(0, 1, 2) + 3 * face).collect())?;
    let weights = (0..41 * 41).map(|n| [n / 41, n % 41].map(|step| step as f32 / 40.0));
    let samples: Vec<Vec3> =
        corners.chunks(3).flat_map(|c| weights.clone().map(|[u, v]| c[2].lerp(c[0].lerp(c[1], u), v))).collect();
    let queries = cloud((0..500).map(|_| random_vector(random)).collect());
    let exact = distances(device, &queries, Target::Triangles(&mesh), false, f32::INFINITY)?.to_vec()?;
    let sampled = distances(device, &queries, Target::Points(&cloud(samples)), false, f32::INFINITY)?.to_vec()?;
    assert!(exact.iter().zip(sampled).all(|(exact, sampled)| (-1e-6..4e-3).contains(&(sampled - exact))));
    Ok(())
}

fn statistics_leave_out_what_is_too_far_and_a_cloud_signs_by_its_normals(device: &Device) -> Result<()> {
    let heights = [-0.3, -0.1, 0.0, 0.2, 0.4, 5.0];
    let points = Points::from_fn(6, |index| MAP + DVec3::Z * heights[index]);
    let floor = Points::new(MAP, vec![Vec3::ZERO, Vec3::X * 10.0]);
    assert!(distances(device, &points, Target::Points(&floor), true, 1.0).is_err());
    let floor = floor.with_normals(vec![Vec3::Z; 2])?;
    let found = statistics(device, &distances(device, &points, Target::Points(&floor), true, 1.0)?, Some(0.25))?;
    let expected = [0.04, 0.06f64.sqrt(), 0.0, -0.3, 0.4, 0.38, 0.5];
    let figures = [found.mean, found.rms, found.median, found.min, found.max, found.p95, found.within.unwrap()];
    assert!(found.measured == 5 && figures.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?}");
    Ok(())
}

fn alignment_undoes_a_motion_and_refuses_shapes_that_do_not_fit(device: &Device) -> Result<()> {
    let mesh = sheet_of(60, dune_height);
    let cloud = dunes(1, 0.0);
    let near = DQuat::from_scaled_axis(DVec3::new(0.1, -0.1, 0.15));
    let far = DQuat::from_scaled_axis(DVec3::new(2.0, -1.5, 0.7));
    for target in [Target::Points(&cloud), Target::Triangles(&mesh)] {
        for (start, turn, shift) in [(Start::RoughlyInPlace, near, 0.08), (Start::AnyPose, far, 40.0)] {
            let away = DAffine3::from_rotation_translation(turn, DVec3::splat(shift));
            let found = align(device, Target::Points(&transformed(device, &dunes(2, 0.3), away)?), target, start)?;
            assert!((found.target_from_source * away).abs_diff_eq(DAffine3::IDENTITY, 4e-3));
            assert!((0.8..0.95).contains(&found.overlap));
            let refusal = align(device, Target::Points(&sphere(3000)), target, start).err().unwrap();
            assert!(refusal.to_string().contains("no alignment"));
        }
    }
    Ok(())
}

fn volumes_are_exact_over_a_base_and_between_surfaces(device: &Device) -> Result<()> {
    let figures = |found: volume::Volumes| DVec3::new(found.above, found.below, found.area);
    let slope = sheet_of(3, |at| at.x + 0.5);
    for (mesh, base, expected) in [
        (slope.clone(), 0.0, [2.25, 0.25, 4.0]),
        (inside_out(&slope), 0.0, [2.25, 0.25, 4.0]),
        (hollow_box(), 0.75, [13.5, 8.5, 14.0]),
    ] {
        assert!(figures(volume::over_base(device, &mesh, false, base)?).abs_diff_eq(expected.into(), 1e-5));
    }
    // The earlier survey covers only x from 0 to 1.
    let places = [(0.0, -3.0), (5.0, -3.0), (0.0, 3.0), (5.0, 3.0), (0.7, 0.1)];
    let earlier = volume::triangulate_in_plan(&Points::from_fn(5, |index| DVec2::from(places[index]).extend(1.0)))?;
    assert!(figures(volume::over_surface(device, &slope, &earlier)?).abs_diff_eq(DVec3::new(0.25, 0.25, 2.0), 1e-5));
    let elsewhere = volume::top_of(device, &cuboid(DVec3::splat(5.0), DVec3::splat(6.0)))?;
    assert!(elsewhere.triangles().len() == 2 && volume::over_surface(device, &slope, &elsewhere).is_err());
    Ok(())
}

on_both_backends!(
    signed_distances_to_a_hollow_box_are_its_closed_form,
    distances_to_random_triangles_are_those_of_dense_samples,
    statistics_leave_out_what_is_too_far_and_a_cloud_signs_by_its_normals,
    alignment_undoes_a_motion_and_refuses_shapes_that_do_not_fit,
    volumes_are_exact_over_a_base_and_between_surfaces,
);

#[test]
fn sections_are_joined_and_cavities_count_against_their_area() -> Result<()> {
    let cut =
        |mesh: &Mesh, point, normal, every| sections(mesh, HalfSpace { point, normal }, every, &Progress::default());
    let found = cut(&soup(&hollow_box()), DVec3::Z, DVec3::Z * 5.0, None)?;
    assert_eq!((found.count, found.length, found.area, found.lines.starts().len()), (1, 20.0, 10.0, 3));
    // Through vertices and along edges.
    let found = cut(&cuboid(DVec3::ZERO, DVec3::ONE), DVec3::X, DVec3::ONE, None)?;
    assert!((found.length - 18f64.sqrt()).abs() < 1e-9 && (found.area - 0.75f64.sqrt()).abs() < 1e-9);
    assert_eq!(cut(&hollow_box(), DVec3::Z * 9.0, DVec3::Z, None)?.count, 0);
    assert!(cut(&hollow_box(), DVec3::ZERO, DVec3::Z, Some(1e-9)).is_err());
    // Slices of any slant add up to the volume.
    let random = &mut fastrand::Rng::with_seed(3);
    let ring = torus(60, 30, 0.3);
    let volume = crate::printing::topology(&ring)?.volume;
    for _ in 0..5 {
        let found = cut(&ring, random_vector(random).as_dvec3(), random_vector(random).as_dvec3(), Some(0.01))?;
        assert!((0.01 * found.area / volume - 1.0).abs() < 2e-3);
    }
    Ok(())
}

#[test]
fn control_points_give_their_motion_and_scale_and_never_a_mirror() -> Result<()> {
    let random = &mut fastrand::Rng::with_seed(4);
    let marks: Vec<DVec3> = (0..6).map(|_| 20.0 * random_vector(random).as_dvec3()).collect();
    let motion = DAffine3::from_scale_rotation_translation(DVec3::splat(3.7), DQuat::from_rotation_z(2.5), MAP);
    let pairs: Vec<_> = marks.iter().map(|&mark| [mark, motion.transform_point3(mark)]).collect();
    assert!(Transform::matching(&pairs, true)?.pose().abs_diff_eq(motion, 1e-6));
    let mirrored: Vec<_> = marks.iter().map(|&mark| [mark, mark.with_z(-mark.z)]).collect();
    assert!(Transform::matching(&mirrored, false)?.pose().matrix3.determinant() > 0.99);
    Ok(())
}

#[test]
fn a_move_keeps_the_digits_of_a_wide_survey() -> Result<()> {
    let points = Points::from_fn(100, |index| MAP + DVec3::new(900.001, 0.003, 0.007) * index as f64);
    let moved = transformed(&Device::cpu(), &points, DAffine3::from_translation(DVec3::Z))?;
    assert!((0..100).all(|index| {
        let step = moved.coordinates().unwrap().get(index) - points.coordinates().unwrap().get(index);
        step.abs_diff_eq(DVec3::Z, 1e-9)
    }));
    Ok(())
}
