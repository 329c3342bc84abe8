use super::*;
use crate::compute::kernels::{BRICK_NEIGHBORS, NONE};
use crate::compute::record;
use crate::data::Mesh;
use crate::testing::{cloud, on_both_backends, random_vector};
use glam::{IVec3, UVec3, Vec3};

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

on_both_backends! {
    fn a_split_tree_orders_every_item_once_and_splits_at_medians(device) {
        for points in awkward_clouds() {
            let tree = SplitTree::build(device, &device.upload(&points)?, 1)?;
            let (order, links) = (tree.order.to_vec()?, tree.links.to_vec()?);
            let mut leaves: Vec<u32> = links.iter().filter(|link| link.first_child == NONE).map(|link| order[link.leaf as usize]).collect();
            leaves.sort();
            assert!(leaves.into_iter().eq(0..points.len() as u32));
            let (first, second) = order.split_at(order.len() / 2);
            let highest = first.iter().map(|&n| points[n as usize]).fold(Vec3::MIN, Vec3::max);
            let lowest = second.iter().map(|&n| points[n as usize]).fold(Vec3::MAX, Vec3::min);
            assert!(highest.cmple(lowest).any());
        }
    }

    fn sample_areas_match_brute_force(device) {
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
    }

    fn contours_of_noise_are_closed_oriented_manifolds(device) {
        let mut neighbors = [NONE; BRICK_NEIGHBORS as usize];
        neighbors[13] = 0;
        let (places, neighbors) = (device.upload(&[IVec3::ZERO])?, device.upload(&neighbors)?);
        let random = &mut fastrand::Rng::with_seed(4);
        for _ in 0..40 {
            let on_a_face = |n: u32| [n / 81, n / 9 % 9, n % 9].iter().any(|place| place % 8 == 0);
            let values: Vec<f32> = (0..729).map(|n| if on_a_face(n) { 0.0 } else { random.f32() }).collect();
            let bricks = record!(Bricks { places, neighbors, count: 1, side: 8 });
            let (vertices, triangles) = marching_cubes::contour(device, bricks, &device.upload(&values)?, 0.5, IVec3::splat(7))?;
            let mut sides: Vec<[u32; 2]> = triangles.to_vec()?.iter().flat_map(|t| [[t.x, t.y], [t.y, t.z], [t.z, t.x]]).collect();
            sides.sort();
            assert!(sides.is_sorted_by(|a, b| a < b) && sides.iter().all(|&[a, b]| sides.binary_search(&[b, a]).is_ok()));
            let mesh = Mesh { vertices: cloud(vertices.to_vec()?), triangles: triangles.into() };
            assert!(topology::topology(&mesh)?.volume > 100.0);
        }
    }

    fn small_pieces_are_dropped_and_vertices_renumbered(device) {
        let triangles = device.upload(&[[0, 1, 2], [7, 5, 4], [4, 5, 6]].map(UVec3::from_array))?;
        let kept = mesh::large_pieces(device, &triangles, 8, |largest| largest)?;
        let (used, renumbered) = mesh::used_vertices(device, &kept, 8)?;
        assert_eq!(used.to_vec()?, [4, 5, 6, 7]);
        assert_eq!(renumbered.to_vec()?, [[3, 1, 0], [0, 1, 2]].map(UVec3::from_array));
    }
}

#[test]
fn topology_counts_edges_and_pieces_after_welding() {
    let positions = vec![Vec3::ZERO, 2.0 * Vec3::X, 3.0 * Vec3::Y, 4.0 * Vec3::Z, -Vec3::ZERO, Vec3::NEG_ONE];
    let faces = [[0, 2, 1], [4, 1, 3], [0, 3, 2], [1, 2, 3], [0, 1, 5]].map(UVec3::from_array);
    let measure = |count: usize| {
        topology::topology(&Mesh { vertices: cloud(positions.clone()), triangles: faces[..count].to_vec().into() })
            .unwrap()
    };
    assert_eq!((measure(4).boundary_edges, measure(4).components, measure(4).volume), (0, 1, 4.0));
    assert_eq!((measure(5).boundary_edges, measure(5).non_manifold_edges), (2, 1));
}
