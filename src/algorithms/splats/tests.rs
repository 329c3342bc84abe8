use super::testing::{largest_difference, paint, project, tile_image};
use super::*;
use crate::geometry::transform::Transform;
use glam::{DMat2, DMat3, DQuat, DVec2, DVec3, Vec3, Vec4};
use tetrascope_core::compute::kernels::{LOG_SCALE_STEPS, NONE};
use tetrascope_core::data::{Bounds, Camera, SH_C0, Splat};
use tetrascope_core::testing::{camera_at, on_both_backends, random_splats, round_splat, splats_of};

const ROOMY: usize = 1 << 30;

fn covariance(rotation: Vec4, log_scale: Vec3) -> DMat3 {
    let [w, x, y, z] = rotation.as_dvec4().normalize().to_array();
    let scaled = DMat3::from_quat(DQuat::from_xyzw(x, y, z, w)) * DMat3::from_diagonal(log_scale.as_dvec3().exp());
    scaled * scaled.transpose()
}

/// Every splat at every pixel, in double precision, for degree 0 and a camera that looks along z.
fn plain_image(splats: &[Splat], camera: &Camera) -> Vec<Vec4> {
    let mut sorted = splats.to_vec();
    sorted.sort_by(|a, b| a.position.z.total_cmp(&b.position.z));
    let mut pixels = vec![Vec4::ZERO; camera.size.element_product() as usize];
    for splat in sorted {
        let seen = splat.position - camera.position;
        let [across, down] = [DVec3::new(1.0, 0.0, -seen.x / seen.z), DVec3::new(0.0, 1.0, -seen.y / seen.z)]
            .map(|row| row * camera.focal.x / seen.z);
        let entry = |a: DVec3, b: DVec3| a.dot(covariance(splat.rotation, splat.log_scale) * b);
        let inverse = DMat2::from_cols_array(&[
            entry(across, across) + 0.3,
            entry(across, down),
            entry(across, down),
            entry(down, down) + 0.3,
        ])
        .inverse();
        for (index, pixel) in pixels.iter_mut().enumerate() {
            let pixel_position =
                DVec2::new((index as u32 % camera.size.x).into(), (index as u32 / camera.size.x).into()) + 0.5;
            let offset = pixel_position - camera.focal * seen.truncate() / seen.z - camera.principal_point;
            let alpha = (splat.opacity * (-0.5 * offset.dot(inverse * offset)).exp() as f32).min(0.99);
            if alpha >= 1.0 / 255.0 {
                *pixel += (0.5 + SH_C0 * splat.harmonics[0]).max(Vec3::ZERO).extend(1.0) * alpha * (1.0 - pixel.w);
            }
        }
    }
    pixels
}

/// Links agree both ways, parents come first, boxes nest, and heights fall to zero at the leaves.
fn check_tree(tree: &Splats) -> Result<()> {
    let tetrascope_core::data::Branch { nodes, gaussians, .. } = tree.branch(0..tree.node_count())?;
    assert_eq!((nodes[0].parent, tree.fold_leaves(0, |count, _| count + 1)?), (NONE, tree.leaves));
    for (index, (node, own)) in nodes.iter().zip(gaussians.iter()).enumerate().skip(1) {
        let parent = nodes[node.parent as usize];
        let above = gaussians[node.parent as usize];
        assert!(parent.child_range().contains(&index) && (node.parent as usize) < index);
        assert!(node.extent <= parent.extent && (node.children > 0 || node.extent == 0.0));
        assert!(node.bounds.low.cmpge(parent.bounds.low).all() && node.bounds.high.cmple(parent.bounds.high).all());
        assert!(own.height < above.height && (own.height == 0) == (node.first_child == NONE));
    }
    Ok(())
}

/// Six clusters of small splats along x, 40 apart.
fn clusters() -> Splats {
    let apart = |(n, splat): (usize, Splat)| Splat {
        position: splat.position + DVec3::X * (n % 6 * 40) as f64,
        log_scale: splat.log_scale - 1.0,
        ..splat
    };
    splats_of(&random_splats(18_000).into_iter().enumerate().map(apart).collect::<Vec<_>>(), 3)
}

fn steps_from_the_root_reach_the_cut_that_the_nodes_choose_alone(device: &Device) -> Result<()> {
    let binary = build_hierarchy(device, &splats_of(&random_splats(3000), 1), ROOMY)?;
    let compacted = compact(device, &binary, &[DVec3::X * 9.0, DVec3::Y * 20.0])?;
    check_tree(&binary).and(check_tree(&compacted))?;
    assert!(compacted.node_count() < binary.node_count() * 9 / 10);
    for (tree, tau) in [&binary, &compacted].into_iter().flat_map(|tree| [0.0, 2.0, 5.0, 400.0].map(|tau| (tree, tau)))
    {
        let [direct, stepped] = [false, true]
            .map(|incremental| cut(device, tree, Rule::Size { camera: camera_at(6.0), tau, incremental }).unwrap());
        assert!(
            direct.splats.gaussians.host()? == stepped.splats.gaussians.host()?
                && direct.mean_blend == stepped.mean_blend
        );
        assert_eq!(tile_image(device, tree, tau, &camera_at(6.0))?.1, direct.splats.leaves);
    }
    let height = u32::from(binary.gaussians.host()?[0].height);
    let counts = [0, height - 1, height].map(|depth| cut(device, &binary, Rule::Depth(depth)).unwrap().splats.leaves);
    assert_eq!(counts, [3000, 2, 1]);
    Ok(())
}

fn a_scene_built_in_chunks_keeps_to_its_memory_and_has_every_leaf(device: &Device) -> Result<()> {
    for count in [257, 2049, 5000] {
        let flat = splats_of(&random_splats(count), 2);
        let tree = build_hierarchy(device, &flat, 200_000)?;
        check_tree(&tree)?;
        assert!(count > 257 || device.peak_bytes() < 200_000);
        let [ours, all] = [&tree, &flat].map(|splats| tile_image(device, splats, 0.0, &camera_at(3.2)).unwrap());
        assert!(ours.1 == count && largest_difference(&ours.0, &all.0) < 0.02);
    }
    Ok(())
}

fn the_budget_is_held_and_used_and_tau_comes_back_down(device: &Device) -> Result<()> {
    let tree = build_hierarchy(device, &splats_of(&random_splats(9000), 0), ROOMY)?;
    let selector = &mut LodSelector::default();
    let mut lod_stats = |distance, wait| {
        project(
            device,
            selector,
            &tree,
            1.0,
            &camera_at(distance),
            LodSettings { budget: Some(900), ..LodSettings::default() },
            wait,
        )
        .unwrap()
        .lod_stats
    };
    assert!((0..30).all(|frame| lod_stats(3.0 + f64::from(frame % 7), false).splats <= 900));
    let near = lod_stats(3.0, true);
    let far = lod_stats(80.0, true);
    assert!((700..=900).contains(&near.splats) && near.tau > 2.0 && !near.refining);
    assert!(far.splats == tile_image(device, &tree, 1.0, &camera_at(80.0))?.1 && (far.tau - 1.0).abs() < 1e-3);
    Ok(())
}

fn a_budget_is_spent_on_what_is_in_view(device: &Device) -> Result<()> {
    let seen = random_splats(3000);
    let behind = seen.iter().map(|splat| Splat { position: splat.position - 6.0 * DVec3::Z, ..*splat });
    let both: Vec<Splat> = behind.chain(seen.iter().copied()).collect();
    let camera = camera_at(3.0);
    let tau_under = |splats: &[Splat], budget| -> Result<f32> {
        let tree = build_hierarchy(device, &splats_of(splats, 0), ROOMY)?;
        let detail = LodSettings { budget: Some(budget), ..LodSettings::default() };
        Ok(project(device, &mut LodSelector::default(), &tree, 0.0, &camera, detail, true)?.lod_stats.tau)
    };
    assert!(tau_under(&both, 1000)? < tau_under(&seen, 800)?);
    Ok(())
}

fn splats_pair_with_those_of_their_own_colour_before_nearer_ones(device: &Device) -> Result<()> {
    let row = [0, 1, 2, 3].map(|n| round_splat(DVec3::X * 0.1 * n as f64, 0.3, 0.8, Vec3::AXES[n % 2]));
    let tree = build_hierarchy(device, &splats_of(&row, 0), ROOMY)?;
    let pairs = cut(device, &tree, Rule::Depth(1))?.splats;
    assert_eq!(pairs.leaves, 2);
    for index in 0..2 {
        assert!(pairs.unpacker()?(index).base_color().max_element() > 0.99);
    }
    Ok(())
}

fn heaps_chains_and_strays_give_shallow_trees(device: &Device) -> Result<()> {
    let places: [fn(usize) -> DVec3; 3] = [
        |_| DVec3::ZERO,
        |n| DVec3::X * 1.01f64.powi(n as i32),
        |n| if n == 0 { DVec3::splat(1e12) } else { DVec3::new((n % 50) as f64, (n / 50) as f64, 0.0) },
    ];
    for place in places {
        let splats: Vec<Splat> = (0..2000).map(|n| round_splat(place(n), 0.2, 0.5, Vec3::ONE)).collect();
        let tree = build_hierarchy(device, &splats_of(&splats, 0), ROOMY)?;
        check_tree(&tree)?;
        assert!(tree.gaussians.host()?[0].height < 200, "{}", tree.gaussians.host()?[0].height);
    }
    Ok(())
}

fn the_cut_follows_the_camera_as_a_budget_comes_and_goes(device: &Device) -> Result<()> {
    let tree = build_hierarchy(device, &splats_of(&random_splats(9000), 0), ROOMY)?;
    let selector = &mut LodSelector::default();
    for (distance, budget) in [(3.0, None), (9.0, None), (4.0, Some(9000)), (20.0, Some(9000)), (5.0, None)] {
        let frame = project(
            device,
            selector,
            &tree,
            1.0,
            &camera_at(distance),
            LodSettings { budget, ..LodSettings::default() },
            true,
        )?;
        assert_eq!(
            frame.lod_stats.splats,
            cut(device, &tree, Rule::Size { camera: camera_at(distance), tau: 1.0, incremental: true })?.splats.leaves
        );
    }
    Ok(())
}

fn a_small_pool_streams_in_what_the_camera_rests_on(device: &Device) -> Result<()> {
    let tree = build_hierarchy(device, &clusters(), 2 << 20)?;
    let selector = &mut LodSelector::default();
    for cluster in [0.0, 3.0, 5.0, 0.0] {
        let camera = Camera { position: DVec3::new(40.0 * cluster, 0.0, -3.0), ..camera_at(3.0) };
        let live = loop {
            let frame = project(
                device,
                selector,
                &tree,
                0.5,
                &camera,
                LodSettings { pool_mb: Some(3), ..LodSettings::default() },
                false,
            )?;
            assert!(frame.lod_stats.splats > 0 && frame.lod_stats.pool.is_some());
            if !frame.lod_stats.refining {
                break paint(device, &frame, &camera)?;
            }
        };
        let whole = tile_image(device, &tree, 0.5, &camera)?;
        assert!(live.1 == whole.1 && live.1 > 2500 && largest_difference(&live.0, &whole.0) < 0.002);
    }
    Ok(())
}

fn the_first_live_frame_of_a_resident_scene_has_its_full_cut(device: &Device) -> Result<()> {
    let tree = build_hierarchy(device, &splats_of(&random_splats(40_000), 0), ROOMY)?;
    let frame =
        project(device, &mut LodSelector::default(), &tree, 0.0, &camera_at(3.0), LodSettings::default(), false)?;
    assert_eq!((frame.lod_stats.splats, frame.lod_stats.refining), (40_000, false));
    Ok(())
}

fn a_full_pool_coarsens_the_cut_and_leaves_no_holes(device: &Device) -> Result<()> {
    let tree = build_hierarchy(device, &clusters(), 2 << 20)?;
    let camera = camera_at(60.0);
    let frame = project(
        device,
        &mut LodSelector::default(),
        &tree,
        0.0,
        &camera,
        LodSettings { pool_mb: Some(1), ..LodSettings::default() },
        true,
    )?;
    let LodStats { splats, tau, refining, .. } = frame.lod_stats;
    assert!((500..6000).contains(&splats) && !refining, "{splats}");
    let limit = (2.0 * tau + 1.0) / camera.focal.x as f32;
    let same = Camera { focal: DVec2::splat(3.0 / f64::from(limit)), ..camera };
    assert!(tau == 0.0 || tile_image(device, &tree, 1.0, &same)?.1.abs_diff(splats) <= 2);
    Ok(())
}

fn a_moved_scene_looks_the_same_from_a_camera_that_moved_with_it(device: &Device) -> Result<()> {
    let flat = splats_of(&random_splats(400), 3);
    let camera = camera_at(3.5);
    let transform = Transform {
        pivot: DVec3::X,
        degrees: DVec3::new(70.0, -25.0, 140.0),
        scale: 3.0,
        shift: DVec3::new(5e5, 5e6, 9.0),
    };
    let moved = Camera {
        position: transform.pose().transform_point3(camera.position),
        rotation: transform.rotation(),
        ..camera
    };
    let after = tile_image(device, &edit::placed(device, &flat, &transform)?, 0.0, &moved)?.0;
    assert!(largest_difference(&after, &tile_image(device, &flat, 0.0, &camera)?.0) < 0.012);
    Ok(())
}

fn floaters_go_by_box_size_and_opacity(device: &Device) -> Result<()> {
    let splat = |x: f64, size, opacity| round_splat(DVec3::X * x, size, opacity, Vec3::X);
    let flat = splats_of(&[splat(9.0, 0.1, 0.9), splat(0.0, 2.0, 0.9), splat(0.5, 0.1, 0.9), splat(0.0, 0.1, 0.1)], 0);
    let crop = Some(Bounds::of([DVec3::ZERO]).padded(1.0));
    let pruning = edit::Pruning { crop, largest: Some(1.0), faintest: 0.2, outliers: None };
    let cloud = edit::cloud(device, &flat.select(device, &edit::passing(device, &flat, &pruning)?)?)?;
    assert!(cloud.positions().host()? == [Vec3::X / 2.0] && cloud.colors().unwrap().host()? == [0xFF00_00FF]);

    let crowd = [&[splat(4.0, 0.01, 0.9)], &random_splats(500)[..]].concat();
    let lone = edit::Pruning { outliers: Some(6.0), ..edit::Pruning::default() };
    assert!(edit::passing(device, &splats_of(&crowd, 0), &lone)?.to_vec()?.into_iter().eq(1..501));
    Ok(())
}

fn tiles_match_a_plain_renderer(device: &Device) -> Result<()> {
    let splats = random_splats(1500);
    let camera = camera_at(3.2);
    let (image, _) = tile_image(device, &splats_of(&splats, 0), 0.0, &camera)?;
    assert!(largest_difference(&image, &plain_image(&splats, &camera)) < 0.01);
    Ok(())
}

fn long_lists_are_blended_in_segments_and_large_splats_listed_whole(device: &Device) -> Result<()> {
    let faint = |splat: &Splat| Splat { position: splat.position / 4.0, opacity: 0.02, ..*splat };
    let crowd: Vec<Splat> = random_splats(6000).iter().map(faint).collect();
    let wide = [round_splat(DVec3::ZERO, 0.45, 0.9, Vec3::X), round_splat(DVec3::Z, 0.1, 0.9, Vec3::Y)];
    for (splats, camera) in [(&crowd[..], camera_at(3.0)), (&wide, camera_at(3.0).resized(glam::UVec2::new(400, 330)))]
    {
        let (image, _) = tile_image(device, &splats_of(splats, 0), 0.0, &camera)?;
        assert!(largest_difference(&image, &plain_image(splats, &camera)) < 0.01);
    }
    Ok(())
}

fn a_depth_map_holds_where_half_the_light_is_gone(device: &Device) -> Result<()> {
    let row =
        [(-1.0, 0.3), (0.5, 0.4), (2.0, 0.9)].map(|(z, opacity)| round_splat(DVec3::Z * z, 0.2, opacity, Vec3::X));
    let selector = &mut LodSelector::default();
    let frame = project(device, selector, &splats_of(&row, 0), 0.0, &camera_at(5.0), LodSettings::default(), true)?;
    let depths = frame.splats.depth_map(device)?.to_vec()?;
    assert!((depths[24 * 65 + 32] - 5.5).abs() < 1e-4 && (depths[24 * 65 + 34] - 7.0).abs() < 1e-4);
    assert!(depths[0].is_nan());
    Ok(())
}

fn a_frame_with_too_many_pairs_is_drawn_in_batches(device: &Device) -> Result<()> {
    let fog: Vec<Splat> = random_splats(1500)
        .iter()
        .map(|splat| round_splat(splat.position, 30.0, 0.0045, splat.position.as_vec3().abs()))
        .collect();
    let (image, _) = tile_image(device, &splats_of(&fog, 0), 0.0, &camera_at(4.0))?;
    assert!(largest_difference(&image, &plain_image(&fog, &camera_at(4.0))) < 0.01);
    Ok(())
}

fn parents_match_the_moments_of_their_children(device: &Device) -> Result<()> {
    let tree = build_hierarchy(device, &splats_of(&random_splats(777), 1), ROOMY)?;
    let nodes = tree.nodes.as_ref().unwrap().host()?;
    let gaussians = tree.gaussians.host()?;
    assert_eq!((nodes.len(), tree.fold_leaves(0, |count, _| count + 1)?), (2 * 777 - 1, 777));
    let moments = |index: usize| {
        let splat = gaussians[index];
        let log_scale = Vec3::from_array(gaussians[index].log_scale.map(f32::from)) / LOG_SCALE_STEPS as f32;
        let weight = f64::from(splat.opacity * log_scale.exp().dot(glam::Vec3Swizzles::yzx(log_scale.exp())));
        (weight, splat.position.as_dvec3(), covariance(Vec4::from_array(splat.rotation.map(f32::from)), log_scale))
    };
    for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.first_child != NONE) {
        let (weight, mean, spread) = moments(index);
        let children = [0, 1].map(|n| node.first_child as usize + n);
        let mut expected = DMat3::ZERO;
        for (child, (own_weight, own_mean, own_spread)) in children.map(|child| (nodes[child], moments(child))) {
            assert!(
                child.parent as usize == index
                    && child.bounds.low.cmpge(node.bounds.low).all()
                    && child.bounds.high.cmple(node.bounds.high).all()
            );
            let offset = own_mean - mean;
            expected += (own_spread + DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z))
                * own_weight
                / weight;
        }
        assert!(expected.abs_diff_eq(spread, 0.01 * spread.to_cols_array().into_iter().fold(0.0, f64::max)));
        // The best of the 24 relabellings of the axes is never more than 62.8 degrees away.
        let turn = |index: usize| Vec4::from_array(gaussians[index].rotation.map(f32::from)).normalize();
        assert!(turn(index).dot(turn(children[0])).abs() > 32f32.to_radians().cos());
    }
    Ok(())
}

fn the_cut_holds_every_leaf_at_tau_0_and_shrinks_to_the_root(device: &Device) -> Result<()> {
    let flat = splats_of(&random_splats(900), 3);
    let tree = build_hierarchy(device, &flat, ROOMY)?;
    let (leaves, count) = tile_image(device, &tree, 0.0, &camera_at(3.2))?;
    assert!(count == 900 && largest_difference(&leaves, &tile_image(device, &flat, 0.0, &camera_at(3.2))?.0) < 0.006);
    let counts =
        [4.0, 8.0, 14.0, 500.0].map(|distance| tile_image(device, &tree, 3.0, &camera_at(distance)).unwrap().1);
    assert!(counts.is_sorted_by(|a, b| a > b) && counts[3] == 1, "{counts:?}");
    Ok(())
}

fn nothing_pops_as_the_camera_recedes(device: &Device) -> Result<()> {
    let row = [-1.5, -0.5, 0.5, 1.5].map(|x| {
        round_splat(DVec3::new(x, 0.0, x / 20.0), 0.25, 0.9, Vec3::new(1.5 + x as f32, 1.5 - x as f32, 1.0) / 3.0)
    });
    let tree = build_hierarchy(device, &splats_of(&row, 0), ROOMY)?;
    let video = (0..150)
        .map(|n| tile_image(device, &tree, 7.0, &camera_at(5.5 * 4f64.powf(f64::from(n) / 149.0))))
        .collect::<Result<Vec<_>>>()?;
    assert_eq!((video[0].1, video[149].1), (4, 1));
    assert!(video.windows(2).all(|pair| largest_difference(&pair[0].0, &pair[1].0) < 0.08));
    Ok(())
}

on_both_backends!(
    steps_from_the_root_reach_the_cut_that_the_nodes_choose_alone,
    a_scene_built_in_chunks_keeps_to_its_memory_and_has_every_leaf,
    the_budget_is_held_and_used_and_tau_comes_back_down,
    a_budget_is_spent_on_what_is_in_view,
    splats_pair_with_those_of_their_own_colour_before_nearer_ones,
    heaps_chains_and_strays_give_shallow_trees,
    the_cut_follows_the_camera_as_a_budget_comes_and_goes,
    a_small_pool_streams_in_what_the_camera_rests_on,
    the_first_live_frame_of_a_resident_scene_has_its_full_cut,
    a_full_pool_coarsens_the_cut_and_leaves_no_holes,
    a_moved_scene_looks_the_same_from_a_camera_that_moved_with_it,
    floaters_go_by_box_size_and_opacity,
    tiles_match_a_plain_renderer,
    long_lists_are_blended_in_segments_and_large_splats_listed_whole,
    a_depth_map_holds_where_half_the_light_is_gone,
    a_frame_with_too_many_pairs_is_drawn_in_batches,
    parents_match_the_moments_of_their_children,
    the_cut_holds_every_leaf_at_tau_0_and_shrinks_to_the_root,
    nothing_pops_as_the_camera_recedes,
);
