use super::*;
use crate::compute::kernels::{LOG_SCALE_STEPS, NONE};
use crate::data::{Camera, SH_C0, Splat};
use crate::testing::{camera_at, on_both_backends, random_splats, round_splat, splats_of};
use glam::{DMat2, DMat3, DQuat, DVec2, DVec3, Vec3, Vec4};

/// Premultiplied RGBA from the tile rasteriser, and the size of the cut.
pub fn tile_picture(device: &Device, splats: &Splats, tau: f32, camera: &Camera) -> Result<(Vec<Vec4>, usize)> {
    let footprints = Footprints::project(device, &[Placed { splats, tau }], camera, 0.01)?;
    let picture = device.buffer::<u64>(camera.size.element_product())?;
    rasterize(
        device,
        &footprints,
        &Target { picture: &picture, occluders: None, size: camera.size, pitch: camera.size.x },
    )?;
    let pixels =
        picture.cast::<[half::f16; 4]>().to_vec()?.iter().map(|pixel| Vec4::from_array(pixel.map(f32::from))).collect();
    Ok((pixels, footprints.in_cut))
}

fn covariance(rotation: Vec4, log_scale: Vec3) -> DMat3 {
    let [w, x, y, z] = rotation.as_dvec4().normalize().to_array();
    let scaled = DMat3::from_quat(DQuat::from_xyzw(x, y, z, w)) * DMat3::from_diagonal(log_scale.as_dvec3().exp());
    scaled * scaled.transpose()
}

/// Every splat at every pixel, in double precision, for degree 0 and a camera that looks along z.
fn plain_picture(splats: &[Splat], camera: &Camera) -> Vec<Vec4> {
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
            let place = DVec2::new((index as u32 % camera.size.x).into(), (index as u32 / camera.size.x).into()) + 0.5;
            let offset = place - camera.focal * seen.truncate() / seen.z - camera.centre;
            let alpha = (splat.opacity * (-0.5 * offset.dot(inverse * offset)).exp() as f32).min(0.99);
            if alpha >= 1.0 / 255.0 {
                *pixel += (0.5 + SH_C0 * splat.harmonics[0]).max(Vec3::ZERO).extend(1.0) * alpha * (1.0 - pixel.w);
            }
        }
    }
    pixels
}

pub fn largest_difference(a: &[Vec4], b: &[Vec4]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs().max_element()).fold(0.0, f32::max)
}

on_both_backends! {
    fn tiles_match_a_plain_renderer(device) {
        let (splats, camera) = (random_splats(1500), camera_at(3.2));
        let (picture, _) = tile_picture(device, &splats_of(&splats, 0), 0.0, &camera)?;
        assert!(largest_difference(&picture, &plain_picture(&splats, &camera)) < 0.01);
    }

    fn a_frame_with_too_many_pairs_is_drawn_in_batches(device) {
        let fog: Vec<Splat> = random_splats(1500).iter().map(|splat| round_splat(splat.position, 30.0, 0.0045, splat.position.as_vec3().abs())).collect();
        let (picture, _) = tile_picture(device, &splats_of(&fog, 0), 0.0, &camera_at(4.0))?;
        assert!(largest_difference(&picture, &plain_picture(&fog, &camera_at(4.0))) < 0.01);
    }

    fn parents_match_the_moments_of_their_children(device) {
        let tree = build_hierarchy(device, &splats_of(&random_splats(777), 1))?;
        let (nodes, gaussians) = (tree.nodes.as_ref().unwrap().host()?, tree.gaussians.host()?);
        assert_eq!((nodes.len(), tree.leaf_gaussians()?.count()), (2 * 777 - 1, 777));
        let moments = |index: usize| {
            let (splat, log_scale) = (gaussians[index], Vec3::from_array(gaussians[index].log_scale.map(f32::from)) / LOG_SCALE_STEPS as f32);
            let weight = f64::from(splat.opacity * log_scale.exp().dot(glam::Vec3Swizzles::yzx(log_scale.exp())));
            (weight, splat.position.as_dvec3(), covariance(Vec4::from_array(splat.rotation.map(f32::from)), log_scale))
        };
        for (index, node) in nodes.iter().enumerate().filter(|(_, node)| node.first_child != NONE) {
            let ((weight, mean, spread), children) = (moments(index), [0, 1].map(|n| node.first_child as usize + n));
            let mut expected = DMat3::ZERO;
            for (child, (own_weight, own_mean, own_spread)) in children.map(|child| (nodes[child], moments(child))) {
                assert!(child.parent as usize == index && child.bounds.low.cmpge(node.bounds.low).all() && child.bounds.high.cmple(node.bounds.high).all());
                let offset = own_mean - mean;
                expected += (own_spread + DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z)) * own_weight / weight;
            }
            assert!(expected.abs_diff_eq(spread, 0.01 * spread.to_cols_array().into_iter().fold(0.0, f64::max)));
            // The best of the 24 relabellings of the axes is never more than 62.8 degrees away.
            let turn = |index: usize| Vec4::from_array(gaussians[index].rotation.map(f32::from)).normalize();
            assert!(turn(index).dot(turn(children[0])).abs() > 32f32.to_radians().cos());
        }
    }

    fn the_cut_holds_every_leaf_at_tau_0_and_shrinks_to_the_root(device) {
        let flat = splats_of(&random_splats(900), 3);
        let tree = build_hierarchy(device, &flat)?;
        let (leaves, count) = tile_picture(device, &tree, 0.0, &camera_at(3.2))?;
        assert!(count == 900 && largest_difference(&leaves, &tile_picture(device, &flat, 0.0, &camera_at(3.2))?.0) < 0.006);
        let counts = [4.0, 8.0, 14.0, 500.0].map(|distance| tile_picture(device, &tree, 3.0, &camera_at(distance)).unwrap().1);
        assert!(counts.is_sorted_by(|a, b| a > b) && counts[3] == 1, "{counts:?}");
    }

    fn nothing_pops_as_the_camera_recedes(device) {
        let row = [-1.5, -0.5, 0.5, 1.5].map(|x| round_splat(DVec3::new(x, 0.0, x / 20.0), 0.25, 0.9, Vec3::new(x as f32, -x as f32, 0.5).abs() / 1.5));
        let tree = build_hierarchy(device, &splats_of(&row, 0))?;
        let film = (0..150).map(|n| tile_picture(device, &tree, 7.0, &camera_at(5.5 * 4f64.powf(f64::from(n) / 149.0)))).collect::<Result<Vec<_>>>()?;
        assert_eq!((film[0].1, film[149].1), (4, 1));
        assert!(film.windows(2).all(|pair| largest_difference(&pair[0].0, &pair[1].0) < 0.08));
    }
}
