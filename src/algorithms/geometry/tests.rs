use super::*;
use glam::{DVec3, IVec3, UVec3, Vec3};
use tetrascope_core::compute::kernels::{BRICK_NEIGHBORS, NONE};
use tetrascope_core::compute::{Backend, Device, kernel_struct};
use tetrascope_core::data::Mesh;
use tetrascope_core::data::{Bounds, Field, Points};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{cloud, on_both_backends, random_vector, sphere};

/// Clouds that defeat grids: duplicates, a far stray, very uneven density, a line, and hardly any points.
fn awkward_clouds() -> Vec<Vec<Vec3>> {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut uniform = |count: usize, scale: f32| (0..count).map(|_| random_vector(random) * scale).collect::<Vec<_>>();
    vec![
        [uniform(500, 1.0), vec![Vec3::ZERO; 200]].concat(),
        [uniform(700, 1.0), vec![Vec3::splat(1e9)]].concat(),
        [uniform(600, 1e-3), uniform(100, 1.0)].concat(),
        uniform(300, 1.0).iter().map(|point| point * Vec3::Y).collect(),
        uniform(5, 1.0),
        uniform(1, 1.0),
    ]
}

/// A bumpy sheet of `side` x `side` vertices, with one more vertex joined to all those of its first row.
fn sheet(side: u32) -> (Vec<Vec3>, Vec<UVec3>) {
    let random = &mut fastrand::Rng::with_seed(7);
    let vertex = |n: u32| Vec3::new((n / side) as f32, (n % side) as f32, 0.0) + 0.2 * random_vector(random);
    let squares = (0..side * (side - 1)).filter(|n| n % side + 1 < side);
    let triangles = squares.flat_map(|n| [UVec3::new(n, n + side, n + 1), UVec3::new(n + 1, n + side, n + side + 1)]);
    let fan = (1..side).map(|n| UVec3::new(side * side, n - 1, n));
    ((0..=side * side).map(vertex).collect(), triangles.chain(fan).collect())
}

fn neighbors_are_exact_and_ties_go_to_the_lower_index(device: &Device) -> Result<()> {
    for (points, k) in awkward_clouds().into_iter().zip([16, 5, 128, 17, 16, 1]) {
        let table = neighbor_table(device, &points.clone().into(), None, Neighborhood { k, gabriel: None })?;
        for (own, row) in table.host()?.chunks(k as usize).enumerate() {
            let squared = |d: Vec3| d.z.mul_add(d.z, d.y.mul_add(d.y, d.x * d.x));
            let mut others: Vec<u32> = (0..points.len() as u32).filter(|&other| other as usize != own).collect();
            others.sort_by_key(|&other| squared(points[other as usize] - points[own]).to_bits());
            others.resize(k as usize, NONE);
            assert_eq!(row, others);
        }
    }
    Ok(())
}

fn the_gabriel_filter_drops_what_lies_behind_a_nearer_point(device: &Device) -> Result<()> {
    let points = vec![Vec3::ZERO, Vec3::new(1.0, 0.5, 0.0), Vec3::new(2.0, 0.0, 0.0), Vec3::NEG_X * 3.0];
    for (alpha, expected) in [(0.6, [1, 3, NONE]), (0.4, [1, 2, 3])] {
        assert_eq!(
            neighbor_table(device, &points.clone().into(), None, Neighborhood { k: 3, gabriel: Some(alpha) })?
                .host()?[..3],
            expected
        );
    }
    Ok(())
}

fn mesh_smoothing_matches_a_plain_loop_and_pins_the_boundary(device: &Device) -> Result<()> {
    let (start, triangles) = sheet(30);
    let positions = start.clone().into();
    let faces = triangles.clone().into();
    let ring = |own: u32| {
        triangles.iter().map(UVec3::to_array).filter(|t| t.contains(&own)).flatten().filter(|&n| n != own).collect()
    };
    let rings: Vec<std::collections::BTreeSet<u32>> = (0..=900).map(ring).collect();
    for (iterations, is_series) in [(3, false), (100, true), (1000, true)] {
        let options = Smoothing { iterations, ..Smoothing::FOR_MESH };
        assert_eq!(taubin_series::coefficients(&options).is_some_and(|terms| terms.len() < 90), is_series);
        let mut expected: Vec<DVec3> = start.iter().map(|point| point.as_dvec3()).collect();
        for factor in [options.lambda, options.mu].repeat(iterations as usize) {
            let mean = |n: usize| {
                rings[n].iter().map(|&other| expected[other as usize]).sum::<DVec3>() / rings[n].len() as f64
            };
            expected = (0..=900).map(|n| expected[n].lerp(mean(n), factor.into())).collect();
        }
        let found = smooth(device, &positions, Some(&faces), &options, None)?;
        let error = found.host()?.iter().zip(expected).map(|(a, b)| a.as_dvec3().distance(b)).fold(0.0, f64::max);
        assert!(error < 2e-4, "{iterations}: {error}");
        let pinned = smooth(device, &positions, Some(&faces), &Smoothing { pin_boundary: true, ..options }, None)?;
        let stayed = pinned.host()?.iter().zip(positions.host()?).filter(|(a, b)| a == b).count();
        assert_eq!(stayed, 3 * 29 + 2);
    }
    Ok(())
}

fn several_devices_each_hold_a_part_and_change_no_bit(device: &Device) -> Result<()> {
    let (positions, triangles) = sheet(200);
    let backend = if device.is_cuda() { Backend::Cuda } else { Backend::Cpu };
    let faces = Some(tetrascope_core::compute::Array::from(triangles));
    let as_series = Smoothing { iterations: 60, ..Smoothing::FOR_MESH };
    for (faces, options) in [(faces.clone(), Smoothing::FOR_MESH), (faces, as_series), (None, Smoothing::FOR_CLOUD)] {
        let one = Device::open(backend, 0)?;
        let four = Device::open(backend, 0)?.with_peers(&[0; 3])?;
        let [whole, split] = [&one, &four].map(|device| {
            let table = neighbor_table(
                device,
                &positions.clone().into(),
                faces.as_ref(),
                Neighborhood { k: 9, gabriel: Some(0.7) },
            )
            .unwrap();
            let smoothed = smooth(device, &positions.clone().into(), faces.as_ref(), &options, None).unwrap();
            (table.host().unwrap().to_vec(), smoothed.host().unwrap().to_vec())
        });
        assert!(whole == split && four.devices().iter().all(|part| part.peak_bytes() < one.peak_bytes() / 2));
    }
    Ok(())
}

fn normals_point_out_of_each_ball_up_from_a_plane_and_at_a_viewpoint(device: &Device) -> Result<()> {
    let ball = sphere(1500).positions().host()?.to_vec();
    let plane = (0..2500).map(|n| Vec3::new((n / 50) as f32, (n % 50) as f32, -90.0) / 10.0);
    let positions = device
        .upload(&ball.iter().copied().chain(ball.iter().map(|point| point + 5.0)).chain(plane).collect::<Vec<_>>())?;
    let estimate = |orientation| {
        normals::estimate(device, &PointTree::build(device, &positions)?, &positions, None, 16, orientation)?.to_vec()
    };
    let truth = ball.iter().chain(&ball).chain(std::iter::repeat(&Vec3::Z));
    assert!(
        estimate(normals::Orientation::Outward { up: None })?
            .iter()
            .zip(truth)
            .all(|(found, truth)| found.dot(*truth) > 0.99)
    );
    assert!(
        estimate(normals::Orientation::Towards(DVec3::ZERO))?
            .iter()
            .zip(&ball)
            .all(|(found, truth)| found.dot(*truth) < -0.99)
    );
    Ok(())
}

fn filters_keep_what_they_say(device: &Device) -> Result<()> {
    let positions = [sphere(3000).positions().host()?, &[Vec3::splat(3.0)]].concat();
    let heights: Vec<f32> = positions.iter().map(|point| point.z).collect();
    let points = Points::new(DVec3::splat(1e6), positions.clone()).with_fields(vec![Field::new("height", heights)])?;
    let kept = |filter| filters::passing(device, &points, &filter)?.to_vec();
    let those = |keep: fn(Vec3) -> bool| (0..=3000).filter(|&n| keep(positions[n as usize])).collect::<Vec<u32>>();
    let crop = Some(Bounds { low: DVec3::splat(1e6), high: DVec3::splat(1e6 + 2.0) });
    let none = filters::Filter::default;
    assert_eq!(kept(filters::Filter { crop, ..none() })?, those(|point| point.min_element() >= 0.0 && point.x < 2.0));
    assert_eq!(
        kept(filters::Filter { range: Some(("Height".into(), [0.5, 3.0])), ..none() })?,
        those(|point| point.z >= 0.5)
    );
    assert_eq!(kept(filters::Filter { outliers: Some(3.0), ..none() })?, those(|point| point.x < 2.0));
    let voxels = |indices: &[u32]| {
        indices
            .iter()
            .map(|&n| (positions[n as usize] * 4.0).floor().as_ivec3().to_array())
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    let thinned = kept(filters::Filter { voxel: Some(0.25), ..none() })?;
    assert!(voxels(&thinned) == thinned.len() && thinned.len() == voxels(&those(|_| true)));
    Ok(())
}

fn a_split_tree_orders_every_item_once_and_splits_at_medians(device: &Device) -> Result<()> {
    for points in awkward_clouds() {
        let tree = KdTree::build(device, &device.upload(&points)?, 1)?;
        let order = tree.order.to_vec()?;
        let links = tree.links.to_vec()?;
        let mut leaves: Vec<u32> =
            links.iter().filter(|link| link.first_child == NONE).map(|link| order[link.leaf as usize]).collect();
        leaves.sort();
        assert!(leaves.into_iter().eq(0..points.len() as u32));
        let (first, second) = order.split_at(order.len() / 2);
        let highest = first.iter().map(|&n| points[n as usize]).fold(Vec3::MIN, Vec3::max);
        let lowest = second.iter().map(|&n| points[n as usize]).fold(Vec3::MAX, Vec3::min);
        assert!(highest.cmple(lowest).any());
    }
    Ok(())
}

fn sample_areas_match_brute_force(device: &Device) -> Result<()> {
    for points in awkward_clouds() {
        let areas = PointTree::build(device, &device.upload(&points)?)?.sample_areas(device)?.to_vec()?;
        for (point, area) in points.iter().zip(areas) {
            let mut squared: Vec<f32> = points.iter().map(|other| other.distance_squared(*point)).collect();
            squared.sort_by(f32::total_cmp);
            let last = squared.len().min(16) - 1;
            let expected = std::f32::consts::PI * squared[last] / last.max(1) as f32;
            assert!((area - expected).abs() <= 1e-5 * expected, "{area} is not {expected}");
        }
    }
    Ok(())
}

fn contours_of_noise_are_closed_oriented_manifolds(device: &Device) -> Result<()> {
    let mut neighbors = [NONE; BRICK_NEIGHBORS as usize];
    neighbors[13] = 0;
    let coords = device.upload(&[IVec3::ZERO])?;
    let neighbors = device.upload(&neighbors)?;
    let random = &mut fastrand::Rng::with_seed(4);
    for _ in 0..40 {
        let on_a_face = |n: u32| [n / 81, n / 9 % 9, n % 9].iter().any(|coords| coords % 8 == 0);
        let values: Vec<f32> = (0..729).map(|n| if on_a_face(n) { 0.0 } else { random.f32() }).collect();
        let bricks = kernel_struct!(Bricks { coords, neighbors, count: 1, side: 8 });
        let (vertices, triangles) =
            marching_cubes::contour(device, bricks, &device.upload(&values)?, 0.5, [IVec3::ZERO, IVec3::splat(7)])?;
        let mut sides: Vec<[u32; 2]> =
            triangles.to_vec()?.iter().flat_map(|t| [[t.x, t.y], [t.y, t.z], [t.z, t.x]]).collect();
        sides.sort();
        assert!(sides.is_sorted_by(|a, b| a < b) && sides.iter().all(|&[a, b]| sides.binary_search(&[b, a]).is_ok()));
        let mesh = Mesh::from_kernels(cloud(vertices.to_vec()?), triangles);
        assert!(crate::printing::topology(&mesh)?.volume > 60.0);
    }
    Ok(())
}

fn small_pieces_are_dropped_and_vertices_renumbered(device: &Device) -> Result<()> {
    let triangles = device.upload(&[[0, 1, 2], [7, 5, 4], [4, 5, 6]].map(UVec3::from_array))?;
    let whole = Mesh::from_kernels(cloud(vec![Vec3::ZERO; 8]), triangles.clone());
    let kept = device.gather(&triangles, &mesh::in_large_pieces(device, &whole, |largest| largest)?)?;
    let (used, renumbered) = mesh::used_vertices(device, &kept, 8)?;
    assert_eq!(used.to_vec()?, [4, 5, 6, 7]);
    assert_eq!(renumbered.to_vec()?, [[3, 1, 0], [0, 1, 2]].map(UVec3::from_array));
    Ok(())
}

on_both_backends!(
    neighbors_are_exact_and_ties_go_to_the_lower_index,
    the_gabriel_filter_drops_what_lies_behind_a_nearer_point,
    mesh_smoothing_matches_a_plain_loop_and_pins_the_boundary,
    several_devices_each_hold_a_part_and_change_no_bit,
    normals_point_out_of_each_ball_up_from_a_plane_and_at_a_viewpoint,
    filters_keep_what_they_say,
    a_split_tree_orders_every_item_once_and_splits_at_medians,
    sample_areas_match_brute_force,
    contours_of_noise_are_closed_oriented_manifolds,
    small_pieces_are_dropped_and_vertices_renumbered,
);
