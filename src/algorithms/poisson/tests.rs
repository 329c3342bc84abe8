use super::*;
use crate::printing::topology;
use glam::Vec3;
use tetrascope_core::data::pack_color;
use tetrascope_core::error::Result;
use tetrascope_core::testing::{on_both_backends, sphere};

fn surface(device: &Device, cloud: &Points, depth: u32, open: bool) -> Result<Mesh> {
    Ok(reconstruct(
        device,
        cloud,
        &Options { resolution: Resolution::Depth(depth), open, ..Options::default() },
        &mut Vec::new(),
    )?
    .mesh)
}

fn radial_error(mesh: &Mesh) -> f32 {
    mesh.vertices().positions().host().unwrap().iter().map(|vertex| (vertex.length() - 1.0).abs()).fold(0.0, f32::max)
}

fn part_of_sphere(count: usize, keep: impl Fn(usize, Vec3) -> bool) -> Points {
    let kept: Vec<Vec3> = sphere(count)
        .positions()
        .host()
        .unwrap()
        .iter()
        .enumerate()
        .filter(|(n, p)| keep(*n, **p))
        .map(|(_, p)| *p)
        .collect();
    tetrascope_core::testing::cloud(kept.clone()).with_normals(kept).unwrap()
}

fn bad_normals_are_repaired_with_a_warning(device: &Device) -> Result<()> {
    let faults: [fn(usize, Vec3) -> Vec3; 4] = [
        |_, _| Vec3::ZERO,
        |_, n| -n,
        |at, n| if at % 2 == 0 { -n } else { n },
        |at, n| if at % 90 == 0 { Vec3::NAN } else { n },
    ];
    let mut clouds = vec![sphere(4000).without_normals()];
    for fault in faults {
        let cloud = sphere(4000);
        let normals: Vec<Vec3> =
            cloud.positions().host()?.iter().enumerate().map(|(at, normal)| fault(at, *normal)).collect();
        clouds.push(cloud.with_normals(normals)?);
    }
    for cloud in clouds {
        let mut warnings = Vec::new();
        let mesh = reconstruct(device, &cloud, &Options::default(), &mut warnings)?.mesh;
        assert!(warnings[0].contains("normals") && radial_error(&mesh) < 0.02 && topology(&mesh)?.volume > 4.0);
    }
    Ok(())
}

fn trimming_leaves_only_what_was_scanned(device: &Device) -> Result<()> {
    let trimmed = trim(device, &surface(device, &part_of_sphere(20_000, |_, point| point.z > 0.0), 6, false)?, 0.3)?;
    assert!((-0.12..0.0).contains(&trimmed.vertices().bounds()?.low.z) && topology(&trimmed)?.components == 1);
    Ok(())
}

fn a_job_too_large_for_the_device_is_done_in_tiles_that_close(device: &Device) -> Result<()> {
    device.limit_memory(30 << 20);
    let ball = sphere(120_000).without_normals();
    let colors: Vec<u32> = ball.positions().host()?.iter().map(|point| pack_color(127.0 + 100.0 * point)).collect();
    let mesh = surface(device, &ball.with_colors(colors)?, 8, false)?;
    let found = topology(&mesh)?;
    assert!(found.watertight && found.components == 1 && found.volume > 4.18, "{found:?}");
    assert_eq!(2 * mesh.vertices().len() - mesh.triangles().len(), 4);
    assert!(radial_error(&mesh) < 2e-3 && device.peak_bytes() <= 30 << 20);
    for (vertex, color) in mesh.vertices().positions().host()?.iter().zip(mesh.vertices().colors().unwrap().host()?) {
        assert!((f32::from(color.to_le_bytes()[0]) - 127.0 - 100.0 * vertex.x).abs() < 3.0);
    }
    Ok(())
}

fn a_road_past_depth_12_faces_up_and_takes_memory_by_its_area(device: &Device) -> Result<()> {
    let random = &mut fastrand::Rng::with_seed(3);
    let height = |x: f32| 2.0 * (x / 90.0).sin();
    let along = |_| 2000.0 * random.f32();
    let places: Vec<f32> = (0..60_000).map(along).collect();
    let mut points: Vec<Vec3> = places.iter().map(|&x| Vec3::new(x, 2.0 * random.f32(), height(x))).collect();
    points.push(Vec3::splat(-5e6));
    let cloud = tetrascope_core::testing::cloud(points).with_up(Some(glam::DVec3::Z));
    let options = Options { resolution: Resolution::CellSize(0.4), open: true, trim: Some(0.2), ..Options::default() };
    let warnings = &mut Vec::new();
    let Reconstruction { mesh, depth } = reconstruct(device, &cloud, &options, warnings)?;
    assert!(
        depth == 13 && warnings[0].contains("1 stray") && device.peak_bytes() < 120 << 20,
        "{}",
        device.peak_bytes()
    );
    let vertices = mesh.vertices().positions().host()?;
    let middle = vertices.iter().filter(|vertex| (0.5..1.5).contains(&vertex.y) && (5.0..1995.0).contains(&vertex.x));
    assert!(middle.clone().count() > 10_000 && middle.clone().all(|vertex| (vertex.z - height(vertex.x)).abs() < 0.05));
    let [a, b, c] = mesh.triangles().host()?[1000].to_array().map(|corner| vertices[corner as usize]);
    assert!((b - a).cross(c - a).z > 0.0 && topology(&mesh)?.components == 1);
    Ok(())
}

fn a_sphere_comes_out_closed_round_and_the_same_every_time(device: &Device) -> Result<()> {
    let mesh = surface(device, &sphere(60_000), 7, false)?;
    let found = topology(&mesh)?;
    assert_eq!((found.boundary_edges, found.non_manifold_edges, found.components), (0, 0, 1));
    assert!((found.volume - 4.0 / 3.0 * std::f64::consts::PI).abs() < 0.01 && radial_error(&mesh) < 3e-3);
    let again = surface(device, &sphere(60_000), 7, false)?;
    assert!(
        again.vertices().positions().host()? == mesh.vertices().positions().host()?
            && again.triangles().host()? == mesh.triangles().host()?
    );
    Ok(())
}

fn uneven_sampling_and_holes_leave_no_cracks(device: &Device) -> Result<()> {
    let cloud = part_of_sphere(300_000, |n, point| point.z > 0.7 || (n % 100 == 0 && point.z > -0.95));
    let mesh = surface(device, &cloud, 8, false)?;
    let found = topology(&mesh)?;
    assert_eq!((found.boundary_edges, found.non_manifold_edges, found.components), (0, 0, 1));
    // Nothing says what lies in the hole; a flat lid is already 0.05 inside the sphere.
    let limit = |vertex: &Vec3| if vertex.z > -0.85 { 0.015 } else { 0.12 };
    assert!(mesh.vertices().positions().host()?.iter().all(|vertex| (vertex.length() - 1.0).abs() < limit(vertex)));
    Ok(())
}

fn density_counts_points_an_area_and_colors_follow_the_points(device: &Device) -> Result<()> {
    let cloud = sphere(20_000);
    let paint = |point: Vec3| 127.5 + 120.0 * point;
    let colors: Vec<u32> = cloud.positions().host()?.iter().map(|&point| pack_color(paint(point))).collect();
    let vertices = surface(device, &cloud.with_colors(colors).unwrap(), 7, false)?.vertices().clone();
    let expected = 20_000.0 / (4.0 * std::f32::consts::PI);
    assert!(vertices.fields()[0].floats()?.host()?.iter().all(|density| (density / expected - 1.0).abs() < 0.3));
    for (position, color) in vertices.positions().host()?.iter().zip(vertices.colors().unwrap().host()?) {
        assert!(Vec3::from_slice(&color.to_le_bytes().map(f32::from)).abs_diff_eq(paint(*position), 6.0));
    }
    Ok(())
}

fn an_open_boundary_lets_a_cap_run_out_and_a_closed_one_seals_it(device: &Device) -> Result<()> {
    let cap = part_of_sphere(20_000, |_, point| point.z > 0.5);
    assert!(topology(&surface(device, &cap, 6, true)?)?.boundary_edges > 0);
    assert_eq!(topology(&surface(device, &cap, 6, false)?)?.boundary_edges, 0);
    Ok(())
}

on_both_backends!(
    bad_normals_are_repaired_with_a_warning,
    trimming_leaves_only_what_was_scanned,
    a_job_too_large_for_the_device_is_done_in_tiles_that_close,
    a_road_past_depth_12_faces_up_and_takes_memory_by_its_area,
    a_sphere_comes_out_closed_round_and_the_same_every_time,
    uneven_sampling_and_holes_leave_no_cracks,
    density_counts_points_an_area_and_colors_follow_the_points,
    an_open_boundary_lets_a_cap_run_out_and_a_closed_one_seals_it,
);

#[test]
fn sparse_points_limit_the_depth_with_a_warning() {
    let options = Options { resolution: Resolution::Depth(12), ..Options::default() };
    let mut warnings = Vec::new();
    assert_eq!(reconstruct(&Device::cpu(), &sphere(1000), &options, &mut warnings).unwrap().depth, 5);
    assert!(warnings[0].contains("depth to 5"));
}

#[test]
#[ignore = "needs CUDA"]
fn cuda_and_the_cpu_find_the_same_surface() {
    let devices = [Device::cpu(), Device::open(tetrascope_core::compute::Backend::Cuda, 0).unwrap()];
    let [cpu, cuda] = devices
        .map(|device| {
            surface(&device, &crate::demo::generate(crate::demo::Demo::Surface)?.points().unwrap().clone(), 8, false)
        })
        .map(Result::unwrap);
    assert!(cpu.triangles().len().abs_diff(cuda.triangles().len()) < cpu.triangles().len() / 1000);
    assert!((topology(&cpu).unwrap().volume / topology(&cuda).unwrap().volume - 1.0).abs() < 1e-4);
}

#[test]
fn the_estimate_is_near_the_memory_really_used() {
    let device = Device::cpu();
    surface(&device, &sphere(150_000), 8, false).unwrap();
    let guess = estimate(150_000, (4.0 * std::f64::consts::PI / 150_000.0).sqrt(), 2.0, Resolution::Depth(8));
    assert!(
        (0.7..1.5).contains(&(guess.bytes / device.peak_bytes() as f64)),
        "{} for {}",
        guess.bytes,
        device.peak_bytes()
    );
}
