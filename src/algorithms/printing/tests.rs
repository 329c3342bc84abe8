use super::*;
use crate::inspection::distance::{Target, distances};
use glam::{DVec2, DVec3, UVec3, Vec2, Vec3};
use tetrascope_core::compute::{Backend, Device};
use tetrascope_core::data::{ImageFormat, Mesh, Points, Texture, TextureImage, pack_color};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{
    cloud, cuboid, inside_out, joined, on_both_backends, random_vector, sheet_of, soup, torus, with_triangles,
};

fn corners_of(mesh: &Mesh) -> Vec<[Vec3; 3]> {
    let positions = mesh.vertices().positions().host().unwrap();
    mesh.triangles().host().unwrap().iter().map(|triangle| triangle.to_array().map(|n| positions[n as usize])).collect()
}

/// Of a closed mesh.
fn euler_number(mesh: &Mesh) -> i64 {
    mesh.vertices().len() as i64 - mesh.triangles().len() as i64 / 2
}

fn furthest_vertex(device: &Device, from: &Mesh, to: &Mesh) -> Result<f32> {
    let found = distances(device, from.vertices(), Target::Triangles(to), false, f32::INFINITY)?;
    Ok(found.to_vec()?.into_iter().fold(0.0, f32::max))
}

fn simplified(device: &Device, mesh: &Mesh, goal: Goal) -> Result<Mesh> {
    decimate(device, mesh, goal, &mut Vec::new())
}

fn each_kind_of_fault_is_counted_and_marked(device: &Device) -> Result<()> {
    let cube = cuboid(DVec3::ZERO, DVec3::ONE);
    let sound = soundness(device, &soup(&cube))?;
    assert!(sound.topology.watertight && sound.topology.area == 6.0 && sound.self_intersections == 0);
    let count = |found: &Soundness, fault| found.faults.iter().filter(|&&own| own == fault).count();
    let open = soundness(device, &with_triangles(&cube, |all| all.truncate(11)))?;
    assert_eq!((open.topology.watertight, open.topology.holes, count(&open, Fault::AtHole)), (false, 1, 3));
    let turned = soundness(device, &with_triangles(&cube, |all| all[0] = UVec3::new(all[0].x, all[0].z, all[0].y)))?;
    assert_eq!((turned.topology.watertight, count(&turned, Fault::Misturned)), (false, 4));
    let touching =
        soundness(device, &joined(&[cube.clone(), cuboid(DVec3::new(1.0, 1.0, 0.0), DVec3::new(2.0, 2.0, 1.0))]))?;
    assert_eq!((touching.topology.non_manifold_edges, touching.self_intersections), (1, 0));
    // Its eight long triangles go through one of the cube's at each end.
    let spear = cuboid(DVec3::new(-1.0, 0.6, 0.2), DVec3::new(2.0, 0.7, 0.3));
    assert_eq!(count(&soundness(device, &joined(&[cube, spear]))?, Fault::Crossing), 10);
    Ok(())
}

fn any_mix_of_damage_is_mended(device: &Device) -> Result<()> {
    let ring = torus(30, 12, 0.3);
    let volume = topology(&ring)?.volume;
    for seed in 0..12 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let damaged = soup(&with_triangles(&ring, |all| {
            for _ in 0..6 {
                all.swap_remove(random.usize(200..600));
            }
            for triangle in all.iter_mut().filter(|_| random.bool()) {
                *triangle = UVec3::new(triangle.x, triangle.z, triangle.y);
            }
            all.extend([all[3], UVec3::new(all[5].x, all[5].x, all[5].y), UVec3::new(all[70].x, all[70].y, 200)]);
        }));
        let coordinates = damaged.vertices().coordinates()?;
        let cracks: Vec<DVec3> =
            (0..damaged.vertices().len()).map(|_| 3e-7 * random_vector(random).as_dvec3()).collect();
        let cracked = Points::from_fn(cracks.len(), |index| coordinates.get(index) + cracks[index]);
        let mended = repair(device, &damaged.with_vertices(cracked)?, 20)?;
        let found = topology(&mended.mesh)?;
        assert!(found.watertight && (found.volume / volume - 1.0).abs() < 1e-3, "{seed}: {found:?}");
        assert_eq!((euler_number(&mended.mesh), mended.triangles_dropped), (0, 3), "{seed}");
    }
    Ok(())
}

fn cavities_face_inwards_and_a_sound_part_stays_as_it_is(device: &Device) -> Result<()> {
    let shell = |size: f64| cuboid(DVec3::splat(-size), DVec3::splat(size));
    let overlapping = cuboid(DVec3::splat(2.5), DVec3::splat(3.5));
    let sound = joined(&[shell(3.0), inside_out(&shell(2.0)), shell(1.0), overlapping]);
    assert_eq!(repair(device, &sound, 100)?.mesh.triangles().host()?, sound.triangles().host()?);
    assert_eq!(repair(device, &inside_out(&sound), 0)?.mesh.triangles().host()?, sound.triangles().host()?);
    Ok(())
}

fn a_long_concave_rim_gets_a_flat_lid_and_a_lone_sheet_none(device: &Device) -> Result<()> {
    let count = 700;
    let on_star = |index: usize| {
        let angle = (index % count) as f64 / count as f64 * std::f64::consts::TAU;
        (DVec2::from_angle(angle) * (1.0 + 0.6 * (5.0 * angle).cos())).extend((index / count) as f64)
    };
    let mut walls = Vec::new();
    for (from, to) in (0..count as u32).map(|n| (n, (n + 1) % count as u32)) {
        walls.extend([
            UVec3::new(from, to, to + count as u32),
            UVec3::new(from, to + count as u32, from + count as u32),
        ]);
    }
    let tube = Mesh::new(Points::from_fn(2 * count, on_star), walls)?;
    assert_eq!(repair(device, &tube, count - 1)?.holes_filled, 0);
    let found = topology(&repair(device, &tube, count)?.mesh)?;
    assert!(found.watertight && (found.area - topology(&tube)?.area - 2.0 * found.volume).abs() < 1e-9, "{found:?}");
    assert_eq!(repair(device, &sheet_of(3, |_| 0.0), 100)?.holes_filled, 0);
    Ok(())
}

fn decimation_keeps_the_solid_at_any_count(device: &Device) -> Result<()> {
    let ring = torus(120, 40, 0.2);
    for (most, error) in [(3000, 0.012), (500, 0.06), (101, 0.3)] {
        let fewer = simplified(device, &soup(&ring), Goal::Triangles(most))?;
        assert!((most - 2..=most).contains(&fewer.triangles().len()));
        assert!(topology(&fewer)?.watertight && euler_number(&fewer) == 0);
        assert!(furthest_vertex(device, &ring, &fewer)? < error, "{}", furthest_vertex(device, &ring, &fewer)?);
    }
    let warnings = &mut Vec::new();
    let least =
        decimate(device, &joined(&[ring, cuboid(DVec3::ZERO, DVec3::splat(0.01))]), Goal::Triangles(4), warnings)?;
    assert!(topology(&least)?.watertight && euler_number(&least) == 2 && least.triangles().len() < 80);
    assert!(warnings[0].contains("topology"));
    Ok(())
}

fn decimation_by_error_stays_within_it(device: &Device) -> Result<()> {
    let hills = sheet_of(60, |at| 0.2 * (4.0 * at.x).sin() * (3.0 * at.y).cos());
    for (error, most) in [(0.002, 4000), (0.02, 500)] {
        let fewer = simplified(device, &hills, Goal::Error(error))?;
        assert!(f64::from(furthest_vertex(device, &hills, &fewer)?) <= 1.001 * error);
        assert!(fewer.triangles().len() < most && topology(&fewer)?.holes == 1, "{}", fewer.triangles().len());
    }
    Ok(())
}

fn decimation_keeps_outlines_and_colour_edges(device: &Device) -> Result<()> {
    let holed = with_triangles(&sheet_of(40, |_| 0.0), |all| all.drain(500..506).for_each(drop));
    let red = |point: &Vec3| pack_color(Vec3::X * if point.x > 0.26 { 255.0 } else { 0.0 });
    let colors: Vec<u32> = holed.vertices().positions().host()?.iter().map(red).collect();
    let fewer =
        simplified(device, &holed.with_vertices(holed.vertices().clone().with_colors(colors)?)?, Goal::Triangles(60))?;
    let found = topology(&fewer)?;
    assert!(found.holes == 2 && (found.area - topology(&holed)?.area).abs() < 1e-5);
    for corners in
        corners_of(&fewer).iter().filter(|corners| corners.iter().any(|corner| red(corner) != red(&corners[0])))
    {
        assert!(corners.iter().all(|corner| (0.24..0.31).contains(&corner.x)), "{corners:?}");
    }
    Ok(())
}

fn decimation_keeps_a_texture_and_its_seam(device: &Device) -> Result<()> {
    let wall = sheet_of(20, |_| 0.0);
    let image_of = |corners: &[Vec3; 3]| u32::from(corners.iter().sum::<Vec3>().x > 0.0);
    let place =
        |corners: &[Vec3; 3]| corners.map(|corner| 0.4 * corner.truncate() + Vec2::splat(image_of(corners) as f32));
    let image = TextureImage { format: ImageFormat::Png, bytes: vec![0].into(), repeats: true };
    let corners = corners_of(&wall);
    let texture = Texture::new(
        [image.clone(), image].into(),
        corners.iter().map(place).collect(),
        corners.iter().map(image_of).collect(),
    )?;
    let fewer = simplified(device, &wall.with_texture(Some(texture))?, Goal::Triangles(8))?;
    let corners = corners_of(&fewer);
    let texture = fewer.texture().unwrap();
    assert!(corners.len() <= 8 && texture.face_images().host()?.iter().copied().eq(corners.iter().map(image_of)));
    assert!(texture.coordinates().host()?.iter().copied().eq(corners.iter().map(place)));
    Ok(())
}

fn a_finely_cut_cone_is_decimated_and_stays_closed(device: &Device) -> Result<()> {
    let sides = 20_000;
    let on_rim = |n: u32| Vec2::from_angle(n as f32 / sides as f32 * std::f32::consts::TAU).extend(0.0);
    let positions: Vec<Vec3> = (0..sides).map(on_rim).chain([Vec3::ZERO, Vec3::Z]).collect();
    let mut triangles = Vec::new();
    for n in 0..sides {
        let next = (n + 1) % sides;
        triangles.extend([UVec3::new(sides, next, n), UVec3::new(sides + 1, n, next)]);
    }
    fastrand::Rng::with_seed(1).shuffle(&mut triangles);
    let cone = Mesh::new(cloud(positions), triangles)?;
    for most in [30_000, 200] {
        let fewer = simplified(device, &cone, Goal::Triangles(most))?;
        let found = topology(&fewer)?;
        assert_eq!(fewer.triangles().len(), most);
        assert!(found.watertight && (found.volume / std::f64::consts::FRAC_PI_3 - 1.0).abs() < 0.01, "{found:?}");
    }
    Ok(())
}

fn decimation_gives_the_same_bytes_every_time(device: &Device) -> Result<()> {
    let ring = torus(300, 100, 0.3);
    let [first, second] =
        [(); 2].map(|()| simplified(device, &ring, Goal::Triangles(2000)).map(|mesh| corners_of(&mesh)));
    assert!(first? == second?);
    Ok(())
}

on_both_backends!(
    each_kind_of_fault_is_counted_and_marked,
    any_mix_of_damage_is_mended,
    cavities_face_inwards_and_a_sound_part_stays_as_it_is,
    a_long_concave_rim_gets_a_flat_lid_and_a_lone_sheet_none,
    decimation_keeps_the_solid_at_any_count,
    decimation_by_error_stays_within_it,
    decimation_keeps_outlines_and_colour_edges,
    decimation_keeps_a_texture_and_its_seam,
    a_finely_cut_cone_is_decimated_and_stays_closed,
    decimation_gives_the_same_bytes_every_time,
);

#[test]
#[ignore = "needs CUDA"]
fn cuda_decimates_as_well_as_the_cpu() -> Result<()> {
    let ring = torus(300, 100, 0.3);
    let [cpu, cuda] = [Device::cpu(), Device::open(Backend::Cuda, 0)?]
        .map(|device| topology(&simplified(&device, &ring, Goal::Triangles(4000))?).map(|found| found.volume));
    assert!((cpu? / cuda? - 1.0).abs() < 2e-3);
    Ok(())
}
