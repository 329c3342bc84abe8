//! The shaders' splats against the kernels', on whatever adapter there is; and depth maps and panoramas.

use super::tests::{figure, item, pixels_of, sheet};
use super::*;
use glam::{DVec3, Vec3, Vec4};
use tetrascope_algorithms::splats::build_hierarchy;
use tetrascope_algorithms::splats::testing::largest_difference;
use tetrascope_core::data::{Data, HalfSpace, Splat};
use tetrascope_core::testing::{camera_at, on_both_backends, random_splats, round_splat, splats_of};
use tetrascope_scene::{Clip, Style};

/// One that draws splats by kernels, and one by shaders.
fn renderers(device: &Device) -> Result<[Renderer; 2]> {
    let gpu = Gpu::open(device)?;
    let mut by_kernels = Renderer::new(gpu.clone(), device)?;
    let mut by_shaders = Renderer::new(gpu.clone(), &device.host())?;
    by_kernels.splats.shaders = None;
    by_shaders.splats.shaders = Some(SplatShaders::new(&gpu)?);
    Ok([by_kernels, by_shaders])
}

/// Returns the size of the cut.
fn check_alike(renderers: &mut [Renderer; 2], items: &[Item], camera: Camera, detail: LodSettings) -> Result<usize> {
    let figure = Figure { detail, background: Background::Studio, ..figure() };
    let view = View::new(camera, &figure, None);
    let [a, b] = renderers.each_mut().map(|renderer| renderer.still(items, &view, &figure, Some(DVec3::ZERO)));
    let [a, b] = [a?, b?];
    let counts = [a.lod_stats.splats, b.lod_stats.splats];
    let difference = largest_difference(&pixels_of(a), &pixels_of(b));
    assert!(counts[0] == counts[1] && difference < 0.012, "{counts:?} splats differ by {difference}");
    Ok(counts[0])
}

fn shaders_draw_flat_scenes_as_kernels_do(device: &Device) -> Result<()> {
    let renderers = &mut renderers(device)?;
    let host = &device.host();
    let detail = LodSettings::default();
    let scenes = [0, 1, 2, 3].map(|degree| {
        let mut splats = splats_of(&random_splats(2500), degree);
        splats.antialiased = degree == 2;
        item(host, Data::Splats(splats))
    });
    for scene in &scenes {
        check_alike(renderers, std::slice::from_ref(scene), camera_at(3.0), detail)?;
    }
    check_alike(renderers, &scenes[..1], Camera { parallel: Some(4.0), ..camera_at(200.0) }, detail)?;
    check_alike(renderers, &scenes[..1], camera_at(-5.0), detail)?;

    let clip = Some(Clip::Plane(HalfSpace { point: DVec3::ZERO, normal: DVec3::X }));
    let clipped = (scenes[1].0.clone(), Style { clip, ..scenes[1].1.clone() });
    let sheets = [sheet(host, 0.3, [200; 3], 1.0), sheet(host, -0.4, [0, 0, 255], 0.5)];
    check_alike(renderers, &[&[clipped, scenes[3].clone()], &sheets[..]].concat(), camera_at(3.0), detail)?;

    // So many pairs take several batches.
    let haze = |splat: &Splat| round_splat(splat.position, 30.0, 0.0045, splat.position.as_vec3().abs());
    let fog: Vec<Splat> = random_splats(900).iter().map(haze).collect();
    let wide = camera_at(4.0).resized(UVec2::new(128, 128));
    check_alike(renderers, &[item(host, Data::Splats(splats_of(&fog, 0)))], wide, detail).map(drop)
}

fn shaders_keep_to_tau_a_budget_and_a_pool_as_kernels_do(device: &Device) -> Result<()> {
    let renderers = &mut renderers(device)?;
    let host = &device.host();
    let tree = build_hierarchy(host, &splats_of(&random_splats(9000), 3), usize::MAX)?;
    let (content, style) = item(host, Data::Splats(tree));
    let mut count = |tau, distance, detail| {
        let style = Style { tau, by_height: tau == 2.0, ..style.clone() };
        check_alike(renderers, &[(content.clone(), style)], camera_at(distance), detail)
    };
    let free = LodSettings::default();
    let pooled = LodSettings { pool_mb: Some(2), ..free };
    assert_eq!(count(0.0, 3.0, free)?, 9000);
    assert!((200..8000).contains(&count(2.0, 6.0, free)?));
    assert!((450..=500).contains(&count(0.0, 1.2, LodSettings { budget: Some(500), ..free })?));
    assert_eq!(count(4.0, 8.0, pooled)?, count(4.0, 8.0, free)?);
    assert!((450..=500).contains(&count(0.0, 3.0, LodSettings { budget: Some(500), ..pooled })?));
    Ok(())
}

fn a_depth_map_has_the_nearer_of_splats_and_surfaces(device: &Device) -> Result<()> {
    let pair =
        [round_splat(DVec3::X * -1.0, 0.3, 0.9, Vec3::X), round_splat(DVec3::new(1.0, 0.0, 2.0), 0.3, 0.9, Vec3::X)];
    let splats = item(device, Data::Splats(splats_of(&pair, 0)));
    // It is wide enough for several tiles.
    let camera =
        Camera::centered(DVec3::Z * -5.0, glam::DQuat::IDENTITY, glam::DVec2::splat(70.0), UVec2::new(301, 49));
    let view = View::new(camera, &figure(), None);
    let mut renderer = Renderer::new(Gpu::open(device)?, device)?;
    let at = |depths: &[f32]| [136, 160, 175].map(|column| depths[24 * 301 + column]);
    let alone = at(&renderer.depth_map(std::slice::from_ref(&splats), &view)?);
    let both = at(&renderer.depth_map(&[splats, sheet(device, 1.0, [255; 3], 1.0)], &view)?);
    assert!((alone[0] - 5.0).abs() < 1e-3 && (alone[1] - 7.0).abs() < 1e-3 && alone[2].is_nan(), "{alone:?}");
    assert!(Vec3::from(both).abs_diff_eq(Vec3::new(5.0, 6.0, 6.0), 1e-3), "{both:?}");
    Ok(())
}

fn a_panorama_has_each_direction_in_its_place(device: &Device) -> Result<()> {
    let directions = [DVec3::new(1.0, 0.0, 1.0), DVec3::new(-1.0, -1.0, 0.0), DVec3::NEG_Z].map(DVec3::normalize);
    let dots: Vec<Splat> = (0..3).map(|n| round_splat(4.0 * directions[n], 0.25, 0.9, Vec3::AXES[n])).collect();
    let figure = Figure { panorama: true, ..figure() };
    let view = View::new(camera_at(0.0).resized(UVec2::new(360, 180)), &figure, None);
    let items = [item(device, Data::Splats(splats_of(&dots, 0)))];
    let pixels =
        pixels_of(Renderer::new(Gpu::open(device)?, device)?.still(&items, &view, &figure, Some(DVec3::ZERO))?);
    let mut expected = Vec::new();
    for index in 0..360 * 180 {
        let right = (f64::from(index % 360) - 179.5).to_radians();
        let down = (f64::from(index / 360) - 89.5).to_radians();
        let direction = DVec3::new(down.cos() * right.sin(), down.sin(), down.cos() * right.cos());
        let sigmas = DVec3::from(directions.map(|own| own.angle_between(direction) * 16.0));
        expected.push(Vec4::from(((0.9 * (-0.5 * sigmas * sigmas).exp()).as_vec3(), 1.0)));
    }
    assert!(largest_difference(&pixels, &expected) < 0.07);
    Ok(())
}

on_both_backends!(
    shaders_draw_flat_scenes_as_kernels_do,
    shaders_keep_to_tau_a_budget_and_a_pool_as_kernels_do,
    a_depth_map_has_the_nearer_of_splats_and_surfaces,
    a_panorama_has_each_direction_in_its_place,
);
