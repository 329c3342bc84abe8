use super::*;
use glam::DVec3;
use tetrascope_core::data::Points;
use tetrascope_formats::json::Versioned;

pub fn with_ball(folder: &Path, device: &Device) -> Window {
    let ball = written(folder.join("ball.ply"), &Data::Points(sphere(20_000)));
    open(device, Start { files: vec![ball], home: Some(folder.join("home")), ..Start::default() }).unwrap()
}

pub fn at_home(folder: &Path) -> Window {
    open(&Device::cpu(), Start { home: Some(folder.join("home")), ..Start::default() }).unwrap()
}

pub fn names(window: &Window) -> Vec<&str> {
    window.state().scene.listed().map(|layer| layer.name.as_str()).collect()
}

#[test]
fn no_two_commands_share_a_name_or_keys() {
    for (index, entry) in crate::commands::entries().enumerate() {
        assert!(crate::commands::entries().take(index).all(|other| other.name != entry.name
            && other.command != entry.command
            && (entry.keys.is_none() || other.keys != entry.keys)));
    }
}

#[test]
fn layers_are_duplicated_renamed_ordered_found_by_search_and_undone() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    choose(window, "Layer menu", "Duplicate layer");
    for (modifiers, key, text) in [(Modifiers::NONE, Key::F2, "Kugel é"), (Modifiers::COMMAND, Key::K, "UP layer")] {
        window.key_press_modifiers(modifiers, key);
        settle(window);
        window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        window.event(egui::Event::Text(text.into()));
        settle(window);
        press(window, Key::Enter);
    }
    assert_eq!(names(window), ["Kugel é", "ball.ply"]);
    for _ in 0..2 {
        click(window, "Undo");
    }
    assert_eq!(names(window), ["ball.ply", "ball.ply 2"]);
}

#[test]
fn escape_closes_a_menu_and_the_wheel_zooms_over_a_handle() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    window.get_by_role_and_label(Role::Button, "Tools").click();
    settle(window);
    press(window, Key::Escape);
    assert!(window.query_by_label("Align by point pairs").is_none());

    click(window, "Box");
    let before = window.state().view.view_state.orbit.distance;
    window.hover_at(window.get_by_label("Move the box").rect().center());
    settle(window);
    window.event(egui::Event::Zoom(2.0));
    settle(window);
    assert!((window.state().view.view_state.orbit.distance / before - 0.5).abs() < 1e-6);
}

#[test]
fn point_pairs_bring_a_layer_near_another() {
    let folder = tempfile::tempdir().unwrap();
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z * 0.7];
    let moved = corners.map(|corner| DVec3::new(2.5 - corner.y, corner.x, corner.z));
    let files = [("a.ply", corners), ("b.ply", moved)]
        .map(|(name, points)| written(folder.path().join(name), &Data::Points(Points::from_fn(4, |n| points[n]))));
    let window = &mut open(&Device::cpu(), Start { files: files.into(), ..Start::default() }).unwrap();
    let color = |index: usize| window.state().scene.layers[index].style.as_ref().unwrap().color;
    assert_ne!(color(0), color(1));
    choose(window, "Tools", "Align by point pairs");
    for point in (0..3).flat_map(|n| [moved[n], corners[n]]) {
        click_on(window, point);
    }
    click(window, "Move the layer");
    assert!(selected(window).points().unwrap().positions().host().unwrap()[3].as_dvec3().abs_diff_eq(corners[3], 1e-5));
}

#[test]
fn splats_open_with_the_up_axis_of_their_format() {
    let folder = tempfile::tempdir().unwrap();
    let splats = tetrascope_core::testing::splats_of(&tetrascope_core::testing::random_splats(50), 0);
    for (name, up) in [("a.ply", DVec3::NEG_Y), ("a.SPZ", DVec3::Y)] {
        let files = vec![written(folder.path().join(name), &Data::Splats(splats.clone()))];
        let window = open(&Device::cpu(), Start { files, ..Start::default() }).unwrap();
        assert_eq!(window.state().view.view_state.orbit.up.vector(), up);
    }
}

#[test]
fn a_capture_camera_is_looked_through_and_a_frozen_cut_stays() {
    let folder = tempfile::tempdir().unwrap();
    let camera = |name, x| {
        format!(
            r#"{{"img_name":"{name}","width":40,"height":30,"position":[{x},0,-1.6],"rotation":[[1,0,0],[0,1,0],[0,0,1]],"fx":40,"fy":40}}"#
        )
    };
    std::fs::write(folder.path().join("cameras.json"), format!("[{},{}]", camera("left", -0.5), camera("right", 0.5)))
        .unwrap();
    let scene = written(
        folder.path().join("a.spz"),
        &Data::Splats(tetrascope_core::testing::splats_of(&tetrascope_core::testing::random_splats(3000), 0)),
    );
    let window =
        &mut open(&Device::cpu(), Start { files: vec![scene, folder.path().join("cameras.json")], ..Start::default() })
            .unwrap();
    slide(window, "LOD threshold", 30.0);
    tick(window, "Freeze the cut");
    let frozen = splats_drawn(window);
    click(window, "Look through right");
    assert!(window.state().view.camera().position == DVec3::new(0.5, 0.0, -1.6) && splats_drawn(window) == frozen);
    tick(window, "Freeze the cut");
    choose(window, "Video", "Path through the capture cameras");
    assert!(splats_drawn(window) != frozen && window.state().scene.camera_path.keys.len() == 2);
}

#[test]
fn a_moved_file_is_asked_for_and_nothing_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    for label in ["Flip normals", "Save scene"] {
        click(window, label);
    }
    answer(window, &folder.path().join("work"), "Save");
    std::fs::rename(folder.path().join("ball.ply"), folder.path().join("elsewhere.ply")).unwrap();
    let window = &mut at_home(folder.path());
    for label in ["work.tscope", "Locate the file"] {
        click(window, label);
    }
    answer(window, &folder.path().join("elsewhere.ply"), "Open path");
    assert!(
        names(window) == ["ball.ply", "ball flipped"]
            && selected(window).point_count() == 20_000
            && !window.state().scene.layers[0].visible
    );
}

#[test]
fn settings_of_version_1_open_whole() {
    let folder = tempfile::tempdir().unwrap();
    settings::Settings::read(&tetrascope_core::testing::fixture("settings.json"))
        .unwrap()
        .write(&folder.path().join("settings.json"))
        .unwrap();
    tetrascope_formats::json::assert_keeps_fixture(&folder.path().join("settings.json"));
}

#[test]
fn the_layout_holds_on_a_small_screen_at_150_percent() {
    let window = &mut demo(&Device::cpu(), Demo::Flow).unwrap();
    window.set_pixels_per_point(1.5).set_size(egui::vec2(1280.0, 720.0) / 1.5);
    press(window, Key::T);
    let rect = |label| window.get_all_by_label(label).last().unwrap().rect();
    assert!(
        rect("View").size().min_elem() > 150.0
            && rect("Lasso").right() < rect("Timeline").left()
            && window.state().messages.first_error().is_none()
    );
}
