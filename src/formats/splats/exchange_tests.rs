//! Splats for other programs: which way is up, glTF, SOG, the options of writing, and the warnings of what is lost.

use super::placement::Placement;
use super::streamed_sog;
use crate::tests::{parse, saved};
use crate::{WriteOptions, cameras, read, write};
use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
use std::path::Path;
use tetrascope_algorithms::splats::testing::{decibels, tile_image};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Camera, Data, Splat, Splats, Warnings};
use tetrascope_core::error::Result;
use tetrascope_core::testing::{camera_at, random_splats, round_splat, splats_of};

fn opened(path: &Path) -> Result<Splats> {
    let data = read(&[path.into()], &Default::default(), &Default::default(), &mut Warnings::new())?;
    Ok(data.splats().unwrap().clone())
}

/// The scene as it comes back, and the warnings of writing it.
fn through(name: &str, splats: &Splats, options: WriteOptions) -> (Splats, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let mut warnings = Warnings::new();
    write(&path, &Data::Splats(splats.clone()), options, &Default::default(), &mut warnings).unwrap();
    (opened(&path).unwrap(), warnings.join(" "))
}

/// Of `moved` from a camera that has gone with it, against `splats`.
fn likeness(splats: &Splats, moved: &Splats, motion: DAffine3) -> f32 {
    let camera = camera_at(3.5);
    let rotation = motion.to_scale_rotation_translation().1;
    let with_it = Camera { position: motion.transform_point3(camera.position), rotation, ..camera };
    let image = |splats, camera| tile_image(&Device::cpu(), splats, 0.0, camera).unwrap().0;
    decibels(&image(splats, &camera), &image(moved, &with_it))
}

#[test]
fn every_format_keeps_the_picture_and_which_way_is_up_or_says_that_it_cannot() {
    let usual = WriteOptions::USUAL;
    let formats = [
        ("a.ply", usual, true),
        ("a.compressed.ply", usual, true),
        ("a.spz", usual, true),
        ("a.sog", usual, true),
        ("a.spz", WriteOptions { spz_version: 4, ..usual }, false),
        ("a.ply", WriteOptions { classic_ply: true, ..usual }, false),
    ];
    for (degree, up) in [(0, DVec3::Z), (3, DVec3::new(-0.6, 0.0, 0.8))] {
        let splats = Splats { up, ..splats_of(&random_splats(600), degree) };
        for (name, options, keeps_up) in formats {
            let (back, warnings) = through(name, &splats, options);
            assert_eq!((back.up.abs_diff_eq(up, 1e-12), warnings.contains("--up")), (keeps_up, !keeps_up), "{name}");
            assert!(likeness(&splats, &back, DAffine3::IDENTITY) > 33.0, "{name}");
        }
    }
}

#[test]
fn a_ply_comment_gives_up_and_antialiasing_in_any_case() {
    let plain = String::from_utf8(saved("a.ply", &Data::Splats(splats_of(&random_splats(2), 0)), true)).unwrap();
    let comments = [
        ("Vertical Axis: Z", DVec3::Z, false),
        ("vertical axis: y", DVec3::NEG_Y, false),
        ("Vertical axis: 0 2 0", DVec3::Y, false),
        ("Vertical axis: sideways", DVec3::NEG_Y, false),
        ("postshot.anti_aliasing=1", DVec3::NEG_Y, true),
        ("postshot.anti_aliasing=0", DVec3::NEG_Y, false),
    ];
    for (comment, up, antialiased) in comments {
        let data = parse("a.ply", plain.replace("element", &format!("comment {comment}\nelement"))).unwrap();
        assert_eq!(data.splats().map(|splats| (splats.up, splats.antialiased)), Some((up, antialiased)), "{comment}");
    }
}

#[test]
fn gltf_stands_splats_upright_and_keeps_them_whole_far_from_zero() {
    for (up, turn) in [
        (DVec3::NEG_Y, DQuat::from_rotation_z(std::f64::consts::PI)),
        (DVec3::Z, DQuat::from_rotation_arc(DVec3::Z, DVec3::Y)),
    ] {
        let splats = Splats { up, ..splats_of(&random_splats(600), 3) };
        let far = Splats { origin: DVec3::new(5e5, 5e6, 100.0), ..splats.clone() };
        let (back, warnings) = through("a.glb", &far, WriteOptions::USUAL);
        assert_eq!((back.up, back.degree, warnings.as_str()), (DVec3::Y, 3, ""));
        let near = Splats { origin: back.origin - turn * far.origin, ..back };
        assert!(likeness(&splats, &near, DAffine3::from_quat(turn)) > 55.0);
    }
}

#[test]
fn a_placement_may_stretch_shear_and_mirror() {
    let covariance = |splat: &Splat| {
        let [w, x, y, z] = splat.rotation.as_dvec4().normalize().to_array();
        let axes =
            DMat3::from_quat(DQuat::from_xyzw(x, y, z, w)) * DMat3::from_diagonal(splat.log_scale.as_dvec3().exp());
        axes * axes.transpose()
    };
    let linear = DMat3::from_cols_array(&[-2.0, 0.3, 0.0, 0.5, 1.0, 0.2, 0.0, -0.4, 3.0]);
    let skewing = Placement::new(DAffine3::from_mat3(linear), 1).unwrap();
    let mirroring = Placement::new(DAffine3::from_scale(DVec3::new(-1.0, 1.0, 1.0)), 1).unwrap();
    for splat in random_splats(50) {
        assert!(covariance(&skewing.apply(splat)).abs_diff_eq(linear * covariance(&splat) * linear.transpose(), 1e-6));
        // The first band's coefficients go with y, z and x.
        let [_, y, z, x, ..] = mirroring.apply(splat).harmonics;
        assert!(y.abs_diff_eq(splat.harmonics[1], 1e-3) && z.abs_diff_eq(splat.harmonics[2], 1e-3));
        assert!(x.abs_diff_eq(-splat.harmonics[3], 1e-3));
    }
    assert!(Placement::new(DAffine3::from_scale(DVec3::X), 0).is_err());
}

#[test]
fn a_palette_that_is_shorter_than_the_scene_keeps_its_kinds_of_colour() {
    let kinds = random_splats(40);
    let of_a_kind = |(n, splat): (usize, Splat)| Splat { harmonics: kinds[n % 40].harmonics, ..splat };
    let splats = splats_of(&random_splats(9000).into_iter().enumerate().map(of_a_kind).collect::<Vec<_>>(), 2);
    assert!(likeness(&splats, &through("a.sog", &splats, WriteOptions::USUAL).0, DAffine3::IDENTITY) > 38.0);
}

#[test]
fn warnings_count_what_is_clamped_and_bands_can_be_dropped() {
    let mut all = vec![round_splat(DVec3::ZERO, 0.1, 0.5, Vec3::splat(0.5)); 9];
    let usual = WriteOptions::USUAL;
    assert_eq!(through("a.spz", &splats_of(&all, 1), usual).1, "");
    all[0].log_scale = Vec3::splat(-12.0);
    for splat in &mut all[..3] {
        splat.harmonics[2].x = 2.0;
    }
    let splats = splats_of(&all, 1);
    let warnings = through("a.spz", &splats, usual).1;
    assert!(warnings.contains("1 splats were clamped") && warnings.contains("colours of 3 splats"), "{warnings}");
    assert_eq!(through("a.compressed.ply", &splats, usual).1, "");
    let (back, warnings) = through("a.spz", &splats, WriteOptions { sh_degree: 0, ..usual });
    assert!(back.degree == 0 && !warnings.contains("colours"));
}

#[test]
fn a_streamed_sog_replaces_only_its_own_kind_and_opens_as_its_finest_level() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let site = folder.path().join("site");
    let path = site.join(streamed_sog::META);
    let levels = [40_000, 20_000, 300].map(|count| splats_of(&random_splats(count), 0));
    let save = |levels| streamed_sog::write(&path, levels, &Default::default(), &mut Warnings::new());
    save(&levels)?;
    assert!(likeness(&levels[0], &opened(&site)?, DAffine3::IDENTITY) > 33.0 && opened(&path)?.leaves == 40_000);

    std::fs::write(site.join("1_0/notes.txt"), "mine")?;
    assert!(save(&levels[2..]).is_err_and(|error| error.to_string().contains("notes.txt")));
    assert_eq!(opened(&site)?.leaves, 40_000);
    std::fs::rename(site.join("1_0/notes.txt"), site.join("notes.txt"))?;
    save(&levels[2..])?;
    assert!(opened(&site)?.leaves == 300 && !site.join("1_0").exists() && site.join("notes.txt").exists());

    std::fs::write(&path, std::fs::read_to_string(&path)?.replace("\"offset\":0", "\"offset\":7"))?;
    assert!(opened(&site).is_err_and(|error| error.to_string().contains("more splats than the 300")));
    Ok(())
}

#[test]
fn nerfstudios_cameras_look_along_minus_z_and_may_share_their_lens() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("transforms.json");
    let pose = "[[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]";
    let frames = format!(
        r#"[{{"file_path": "images/a.png", "transform_matrix": {pose}}}, {{"fl_x": 50, "transform_matrix": {pose}}}]"#
    );
    std::fs::write(
        &path,
        format!(r#"{{"w": 200, "h": 100.0, "fl_x": 100, "cx": 90, "k1": 0.1, "frames": {frames}}}"#),
    )?;
    let mut warnings = Warnings::new();
    let read = cameras::read(&path, &Default::default(), &mut warnings)?;
    let seen = |index: usize| read[index].camera.project(DVec3::new(2.0, 3.0, -7.0)).unwrap().round().to_array();
    assert_eq!((read[0].name.as_str(), seen(0), seen(1), warnings.len()), ("a.png", [100.0, 40.0], [95.0, 45.0], 1));

    std::fs::write(&path, format!(r#"{{"camera_angle_x": 0.7, "frames": {frames}}}"#))?;
    assert!(
        cameras::read(&path, &Default::default(), &mut warnings).is_err_and(|error| error.to_string().contains("`w`"))
    );
    Ok(())
}
