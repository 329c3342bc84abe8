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
    window.state().workspace.scene.listed().map(|layer| layer.name.as_str()).collect()
}

#[test]
fn no_two_commands_share_a_name_or_keys() {
    for (index, entry) in crate::commands::table::entries().enumerate() {
        assert!(crate::commands::table::entries().take(index).all(|other| other.name != entry.name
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
    let before = window.state().view.viewpoint.state.orbit.distance;
    window.hover_at(window.get_by_label("Move the box").rect().center());
    settle(window);
    window.event(egui::Event::Zoom(2.0));
    settle(window);
    assert!((window.state().view.viewpoint.state.orbit.distance / before - 0.5).abs() < 1e-6);
}

#[test]
fn point_pairs_bring_a_layer_near_another() {
    let folder = tempfile::tempdir().unwrap();
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z * 0.7];
    let moved = corners.map(|corner| DVec3::new(2.5 - corner.y, corner.x, corner.z));
    let files = [("a.ply", corners), ("b.ply", moved)]
        .map(|(name, points)| written(folder.path().join(name), &Data::Points(Points::from_fn(4, |n| points[n]))));
    let window = &mut open(&Device::cpu(), Start { files: files.into(), ..Start::default() }).unwrap();
    let color = |index: usize| window.state().workspace.scene.layers[index].style.as_ref().unwrap().color;
    assert_ne!(color(0), color(1));
    choose(window, "Tools", "Align by point pairs");
    for point in (0..3).flat_map(|n| [moved[n], corners[n]]) {
        click_on(window, point);
    }
    click(window, "Move the layer");
    assert!(selected(window).points().unwrap().positions().host().unwrap()[3].as_dvec3().abs_diff_eq(corners[3], 1e-5));
}

#[test]
fn splats_open_the_way_up_that_their_file_says() {
    let folder = tempfile::tempdir().unwrap();
    let splats = tetrascope_core::testing::splats_of(&tetrascope_core::testing::random_splats(50), 0);
    for (name, up) in [("a.ply", DVec3::NEG_Y), ("a.SPZ", DVec3::NEG_Y), ("a.sog", DVec3::new(0.6, 0.0, 0.8))] {
        let splats = tetrascope_core::data::Splats { up, ..splats.clone() };
        let files = vec![written(folder.path().join(name), &Data::Splats(splats))];
        let window = open(&Device::cpu(), Start { files, ..Start::default() }).unwrap();
        assert!(window.state().view.viewpoint.state.orbit.up.vector().abs_diff_eq(up, 1e-9));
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
    click(window, "Diagnostics");
    tick(window, "Freeze the cut");
    let frozen = splats_drawn(window);
    click(window, "Look through right");
    assert!(
        window.state().view.viewpoint.camera().position == DVec3::new(0.5, 0.0, -1.6) && splats_drawn(window) == frozen
    );
    tick(window, "Freeze the cut");
    choose(window, "Video", "Path through the capture cameras");
    assert!(splats_drawn(window) != frozen && window.state().workspace.scene.camera_path.keys.len() == 2);
}

#[test]
fn a_moved_file_is_asked_for_and_nothing_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    add_step(window, "Flip normals");
    click(window, "Save scene");
    answer(window, &folder.path().join("work"), "Save");
    std::fs::rename(folder.path().join("ball.ply"), folder.path().join("elsewhere.ply")).unwrap();
    let window = &mut at_home(folder.path());
    for label in ["work.tscope", "Locate the file"] {
        click(window, label);
    }
    answer(window, &folder.path().join("elsewhere.ply"), "Open path");
    assert!(
        names(window) == ["ball.ply", "Flipped"]
            && selected(window).point_count() == 20_000
            && !window.state().workspace.scene.layers[0].visible
    );
}

#[test]
fn settings_of_every_version_open_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.json");
    for version in 1..=settings::Settings::VERSION {
        let fixture = tetrascope_core::testing::fixture(format!("../{version}/settings.json"));
        settings::Settings::read(&fixture).unwrap().write(&path).unwrap();
        tetrascope_formats::json::assert_keeps(&fixture, &path);
    }
}

#[test]
fn the_layout_holds_on_a_small_screen_at_150_percent() {
    let window = &mut demo(&Device::cpu(), Demo::Flow).unwrap();
    window.set_pixels_per_point(1.5).set_size(egui::vec2(1280.0, 720.0) / 1.5);
    press(window, Key::T);
    let rect = |label| window.get_all_by_label(label).last().unwrap().rect();
    assert!(
        rect("View").size().min_elem() > 150.0
            && rect("Redo").right() < rect("Search").left()
            && window.state().messages.first_error().is_none()
    );
}

#[test]
fn tab_hides_the_side_panels_and_their_sizes_are_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    window.set_size(egui::vec2(1280.0, 720.0));
    settle(window);
    let view = |window: &Window| window.get_by_role_and_label(Role::Image, "View").rect();
    let usual = view(window);
    assert!(usual.width() >= 735.0 && usual.height() >= 600.0, "{usual:?}");
    press(window, Key::Tab);
    assert_eq!(view(window).width(), 1280.0);
    press(window, Key::Tab);
    let edge = usual.left_center() - egui::vec2(1.0, 0.0);
    drag(window, &[edge, edge + egui::vec2(20.0, 0.0), edge + egui::vec2(50.0, 0.0)]);
    let moved = view(window).left();
    assert!(moved > usual.left() + 40.0);
    assert!((view(&with_ball(folder.path(), &Device::cpu())).left() - moved).abs() < 1.5);
}

#[test]
fn the_start_page_opens_demos_and_recent_files() {
    let folder = tempfile::tempdir().unwrap();
    drop(with_ball(folder.path(), &Device::cpu()));
    let window = &mut at_home(folder.path());
    assert!(shows(window, "just now") && !shows(window, "Add step"));
    click(window, "ball.ply");
    assert_eq!(names(window), ["ball.ply"]);
    shortcut(window, Key::N);
    window.get_by_role_and_label(Role::Button, "Splat city").click_accesskit();
    window.run_steps(2);
    assert_eq!(names(window), ["Splat city"]);
}

#[test]
fn preferences_switch_the_theme_and_the_view_follows() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    choose(window, "File", "Preferences");
    click(window, "Light");
    set_number(window, "Undo memory", 64.0);
    click(window, "Close");
    assert_eq!(window.state().workspace.scene.figure.background, tetrascope_scene::Background::LightStudio);
    assert!(!document::has_unsaved_work(&window.state().workspace));
    let later = at_home(folder.path());
    assert!(later.state().files.settings.light && later.state().files.settings.undo_mb == 64);
}

#[test]
fn help_has_the_keys_the_manual_and_the_version() {
    let window = &mut open(&Device::cpu(), Start::default()).unwrap();
    for (entry, text) in [
        ("Mouse and keys", "Zoom to the cursor"),
        ("Manual", "Navigation"),
        ("About Tetrascope", env!("CARGO_PKG_VERSION")),
    ] {
        choose(window, "Help", entry);
        assert!(shows(window, text), "{entry}");
        click(window, "Close");
    }
}

#[test]
fn the_log_keeps_a_message_that_has_been_dismissed() {
    let window = &mut with_files(&Device::cpu(), vec!["nowhere.ply".into()]);
    click(window, "Dismiss");
    assert!(!shows(window, "nowhere.ply") && window.state().messages.unread == 1);
    click(window, "Message log");
    assert!(shows(window, "nowhere.ply") && window.state().messages.unread == 0);
    click(window, "Clear the log");
    assert!(!shows(window, "nowhere.ply"));
}

#[test]
fn a_disabled_control_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    window.hover_at(window.get_by_role_and_label(Role::Button, "Redo").rect().center());
    window.run_steps(8);
    assert!(shows(window, "Redo: nothing has been undone"));
}

#[test]
fn one_bar_shows_the_whole_job_and_never_falls() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    for _ in 0..3 {
        let smoothing = tetrascope_algorithms::geometry::Smoothing {
            iterations: 200,
            ..tetrascope_algorithms::geometry::Smoothing::FOR_CLOUD
        };
        window.state_mut().workspace.derive(smoothing.into(), "Smoothed", true);
    }
    let mut seen = Vec::new();
    while window.state().has_work() {
        window.step();
        let bar = window.query_by_role(Role::ProgressIndicator);
        seen.extend(bar.and_then(|bar| egui_kittest::kittest::NodeT::accesskit_node(&bar).numeric_value()));
    }
    assert!(seen.is_sorted() && seen.last() >= Some(&66.0), "{seen:?}");
}
