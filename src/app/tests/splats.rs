//! From a capture to files that others can open.

use super::*;
use glam::{DVec3, Vec3};
use tetrascope_core::data::{Splat, Splats};
use tetrascope_core::testing::{random_splats, round_splat, splats_of};

/// A lump on sloping ground, with +Y up, and one lone splat.
fn capture() -> Data {
    let on_ground = |splat: Splat| {
        let DVec3 { x, z, .. } = 3.0 * splat.position;
        round_splat(DVec3::new(x, 0.3 * x, z), 0.08, 0.9, Vec3::Y)
    };
    let lifted = |splat: Splat| Splat { position: splat.position / 2.0 + DVec3::Y, ..splat };
    let mut all: Vec<Splat> = random_splats(1500).into_iter().map(on_ground).collect();
    all.extend(random_splats(500).into_iter().map(lifted));
    all.push(round_splat(DVec3::new(-2.5, 1.4, 2.5), 0.05, 0.9, Vec3::X));
    Data::Splats(Splats { up: DVec3::Y, ..splats_of(&all, 2) })
}

fn view_up(window: &Window) -> DVec3 {
    window.state().view.viewpoint.state.orbit.up.vector()
}

#[test]
fn a_capture_is_cleaned_levelled_lightened_and_exported() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let window = &mut with_files(&Device::cpu(), vec![written(path("capture.ply"), &capture())]);
    add_step(window, "Remove floaters");
    tick(window, "Drop lone splats");
    slide(window, "Tolerance", 10.0);
    assert_eq!((selected(window).point_count(), view_up(window)), (2000, DVec3::Y));

    add_step(window, "Level the ground");
    assert_eq!(view_up(window), DVec3::NEG_Y);
    add_step(window, "Simplify splats");
    slide(window, "Refining steps", 3.0);
    assert_eq!(selected(window).point_count(), 500);

    click(window, "Export");
    pick_from(window, "Format", ".spz");
    click(window, "4");
    assert!(shows(window, "cannot say which way is up"));
    pick_from(window, "Format", "Streamed SOG");
    slide(window, "Levels", 2.0);
    click(window, "1");
    export_to(window, &path("site"));
    let shared = read(&path("site"));
    assert_eq!((shared.point_count(), shared.splats().unwrap().degree), (500, 1));
    assert!(path("site/1_0/meta.json").exists() && !path("site/2_0").exists());
}

#[test]
fn splats_are_told_their_up_merged_and_meshed() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["a.ply", "b.spz"].map(|name| written(folder.path().join(name), &capture()));
    let window = &mut with_files(&Device::cpu(), files.into());
    click(window, "Select a.ply");
    click(window, "Settings");
    pick_from(window, "Up", "+Z");
    assert_eq!(view_up(window), DVec3::Z);
    window.get_by_role_and_label(Role::Button, "Select b.spz").click_modifiers(egui::Modifiers::COMMAND);
    settle(window);
    add_step(window, "Merge with");
    assert_eq!(selected(window).point_count(), 4002);
    add_step(window, "Reconstruct surface");
    assert!(selected(window).triangles().is_some_and(|triangles| triangles.len() > 1000));
}

#[test]
fn a_view_is_exported_as_a_depth_map_or_a_panorama() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let window = &mut with_files(&Device::cpu(), vec![written(path("capture.ply"), &capture())]);
    for (choice, name) in [("Depth map", "depth.npy"), ("Colour", "round.png")] {
        shortcut(window, Key::P);
        click(window, choice);
        if choice == "Colour" {
            tick(window, "Panorama");
            assert_eq!(window.state().workspace.scene.figure.size.to_array(), [4096, 2048]);
        }
        set_number(window, "Width", 64.0);
        set_number(window, "Height", 32.0);
        export_to(window, &path(name));
    }
    let bytes = std::fs::read(path("depth.npy")).unwrap();
    let depths: Vec<f32> = bytes[128..].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    assert!(depths.len() == 64 * 32 && depths[0].is_nan() && depths[16 * 64 + 32] > 0.0);
    let (_, round) = pixels(&path("round.png"));
    assert!(round[16 * 64] == round[16 * 64 + 10] && round[16 * 64] != round[16 * 64 + 32]);
}
