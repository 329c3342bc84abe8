//! Simplifying, refining, framing, levelling and meshing.

use super::refine::Training;
use super::testing::{decibels, tile_image};
use super::*;
use crate::geometry::transform::Transform;
use glam::{DVec3, Quat, Vec3, Vec4, Vec4Swizzles};
use tetrascope_core::compute::kernels::Parameters;
use tetrascope_core::compute::launch;
use tetrascope_core::data::Splat;
use tetrascope_core::testing::{camera_at, on_both_backends, random_splats, round_splat, sphere, splats_of};

/// Flat splats on the unit sphere, coloured by place.
fn ball(count: usize) -> Vec<Splat> {
    let disc = |&normal: &Vec3| Splat {
        log_scale: (Vec3::new(3.0, 3.0, 0.1) / (count as f32).sqrt()).map(f32::ln),
        rotation: Vec4::from(Quat::from_rotation_arc(Vec3::Z, normal)).wxyz(),
        ..round_splat(normal.as_dvec3(), 1.0, 0.95, 0.5 + 0.4 * (5.0 * normal).map(f32::sin))
    };
    sphere(count).positions().host().unwrap().iter().map(disc).collect()
}

fn gradients_match_finite_differences(device: &Device) -> Result<()> {
    // Few and wide, so that little depends on where alpha is cut off; and far enough apart to keep their order.
    let widened = |(n, splat): (usize, &Splat)| Splat {
        position: (splat.position / 2.0).with_z(0.4 * n as f64 - 0.6),
        log_scale: splat.log_scale / 2.0 - 0.1,
        opacity: 0.4 + 0.3 * splat.opacity,
        harmonics: splat.harmonics.map(Vec3::abs),
        ..*splat
    };
    let all: Vec<Splat> = random_splats(8).iter().enumerate().map(|(n, splat)| widened((n % 4, splat))).collect();
    let view = SplatView::plain(camera_at(2.5), 0.01);
    let wanted = splats_of(&all[4..], 0);
    let target = Views::new(device, &wanted, &[])?.project(device, &view)?.image(device)?;
    let floats = |image: &Buffer<u64>| -> Result<Vec<f64>> {
        Ok(image.cast::<half::f16>().to_vec()?.into_iter().map(f64::from).collect())
    };
    for antialiased in [false, true] {
        let splats = Splats { antialiased, ..splats_of(&all[..4], 0) };
        let error_after = |index: usize, change: f32| -> Result<f64> {
            let training = Training::new(device, &splats)?;
            let mut changes = vec![Parameters::default(); 4];
            bytemuck::cast_slice_mut::<_, f32>(&mut changes)[index] = change;
            launch!(device, 4, change_trainees { changes: device.upload(&changes)?, trainees: training.trainees })?;
            let image = training.project(device, &view, 0.01)?.1.image(device)?;
            Ok(floats(&image)?.iter().zip(floats(&target)?).map(|(own, wanted)| (own - wanted).powi(2) / 2.0).sum())
        };
        let gradients =
            Training::new(device, &splats)?.gradients(device, &view, 0.01, &target)?.cast::<f32>().to_vec()?;
        for (index, &gradient) in gradients.iter().enumerate() {
            // Alpha's cut-off adds a few hundredths of the largest gradient of the same kind.
            let kind = [0..3, 3..9, 9..13].into_iter().find(|kind| kind.contains(&(index % 13))).unwrap();
            let largest = gradients[index / 13 * 13..][kind].iter().fold(0.0, |most, own| own.abs().max(most));
            let step = if index % 13 < 3 { 0.01 } else { 0.05 };
            let measured = (error_after(index, step)? - error_after(index, -step)?) / f64::from(2.0 * step);
            let error = (gradient - measured as f32).abs();
            assert!(
                error < 0.05 * largest + 0.005 / step,
                "parameter {index}: {gradient} for {measured}, of {largest}"
            );
        }
    }
    Ok(())
}

fn a_simplified_scene_has_its_count_and_refining_brings_it_nearer(device: &Device) -> Result<()> {
    // A stressed device would fit only the first few splats of each view.
    let device = &device.unstressed();
    let full = splats_of(&ball(3000), 1);
    let views = Views::new(device, &full, &[])?;
    let simplifier = Simplifier::new(device, &views)?;
    assert_eq!([1, 77, 3000].map(|count| simplifier.cut(device, count).unwrap().leaves), [1, 77, 3000]);

    let merged = simplifier.cut(device, 200)?;
    let refined = refine(device, &merged, &views, 60)?;
    let camera = camera_at(3.0).resized(glam::UVec2::splat(200));
    let mut scores = Vec::new();
    for lighter in [&merged, &refined] {
        assert!(lighter.gaussians.host()?.iter().all(|splat| splat.opacity <= 1.0));
        scores
            .push(decibels(&tile_image(device, lighter, 0.0, &camera)?.0, &tile_image(device, &full, 0.0, &camera)?.0));
    }
    assert!(scores[0] > 13.0 && scores[1] > scores[0] + 3.0, "{scores:?}");
    let again = refine(device, &merged, &views, 60)?;
    assert!(again.gaussians.host()? == refined.gaussians.host()?);
    Ok(())
}

fn hidden_splats_are_merged_first_but_the_inside_of_a_room_is_not_hidden(device: &Device) -> Result<()> {
    let device = &device.unstressed();
    let inner_wall = || ball(1500).into_iter().map(|splat| Splat { position: 0.7 * splat.position, ..splat });
    let filling = random_splats(300).into_iter().map(|splat| round_splat(0.4 * splat.position, 0.05, 0.9, Vec3::ONE));
    let left_of_outer_wall = |inside: Vec<Splat>| -> Result<usize> {
        let both = splats_of(&[inside, ball(1500)].concat(), 0);
        let lighter = Simplifier::new(device, &Views::new(device, &both, &[])?)?.cut(device, 1200)?;
        Ok(lighter.gaussians.host()?.iter().filter(|splat| splat.position.length() > 0.85).count())
    };
    let around_solid = left_of_outer_wall(inner_wall().chain(filling).collect())?;
    let around_room = left_of_outer_wall(inner_wall().collect())?;
    assert!(around_solid > 740 && around_room < around_solid - 25, "{around_solid} and {around_room}");
    Ok(())
}

fn the_visible_surface_leaves_out_what_is_inside(device: &Device) -> Result<()> {
    let inside = random_splats(500).into_iter().map(|splat| round_splat(splat.position / 3.0, 0.05, 0.9, Vec3::Z));
    let splats = splats_of(&inside.chain(ball(4000)).collect::<Vec<_>>(), 0);
    let cloud = visible_surface(device, &splats, |_| 16.0)?;
    let normals = cloud.normals().unwrap().host()?;
    assert!(cloud.len() > 50_000);
    let mut upright = 0;
    for (position, normal) in cloud.positions().host()?.iter().zip(normals) {
        assert!((position.length() - 1.0).abs() < 0.04, "{position}");
        upright += usize::from(normal.dot(*position) > 0.95);
    }
    assert!(upright > cloud.len() * 99 / 100);
    Ok(())
}

fn framing_looks_past_a_sky_but_not_past_a_second_object(device: &Device) -> Result<()> {
    for (scale, shift, expected) in [(50.0, 0.0, 2.0), (1.0, 20.0, 22.0)] {
        let others = ball(400).into_iter().map(|splat| Splat { position: scale * splat.position + shift, ..splat });
        let focus = framing::focus(device, &splats_of(&others.chain(ball(1000)).collect::<Vec<_>>(), 0))?;
        assert!((focus.size().max_element() - expected).abs() < 0.4, "{focus:?}");
    }
    Ok(())
}

fn levelling_finds_the_ground_from_either_side(device: &Device) -> Result<()> {
    let flattened = |splat: Splat| round_splat(DVec3::new(3.0, 0.004, 3.0) * splat.position, 0.05, 0.9, Vec3::ONE);
    let standing = ball(4000).into_iter().map(|splat| Splat { position: splat.position - DVec3::Y, ..splat });
    let scene = splats_of(&random_splats(2000).into_iter().map(flattened).chain(standing).collect::<Vec<_>>(), 0);
    for degrees in [DVec3::new(25.0, 70.0, -10.0), DVec3::new(165.0, 0.0, 20.0)] {
        let tilt = Transform { degrees, ..Transform::default() };
        let levelling = framing::levelling(device, &edit::placed(device, &scene, &tilt)?)?;
        let up = levelling.rotation() * tilt.rotation() * DVec3::NEG_Y;
        assert!(up.angle_between(DVec3::NEG_Y) < 0.002, "{up}");
    }
    assert!(framing::levelling(device, &splats_of(&ball(1), 0)).is_err());
    Ok(())
}

on_both_backends!(
    gradients_match_finite_differences,
    a_simplified_scene_has_its_count_and_refining_brings_it_nearer,
    hidden_splats_are_merged_first_but_the_inside_of_a_room_is_not_hidden,
    the_visible_surface_leaves_out_what_is_inside,
    framing_looks_past_a_sky_but_not_past_a_second_object,
    levelling_finds_the_ground_from_either_side,
);
