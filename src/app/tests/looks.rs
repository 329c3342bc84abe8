//! Colours, legends, gizmos and the timeline.

use super::workbench::with_ball;
use super::*;
use glam::DVec3;
use tetrascope_scene::{Clip, Operation, Recipe};

#[test]
fn a_class_is_hidden_by_its_checkbox_and_a_legend_is_moved_and_retitled() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_files(&Device::cpu(), vec![written(folder.path().join("slope.ply"), &slope())]);
    pick_from(window, "Colour by", "classification");
    let [red, green, _] = [226f32, 96.0, 72.0];
    let is_building =
        |pixel: &[u8; 4]| pixel[0] > 120 && (f32::from(pixel[1]) / f32::from(pixel[0]) - green / red).abs() < 0.04;
    let buildings = |window: &mut Window| look(window, "classes").iter().filter(|pixel| is_building(pixel)).count();
    assert!(buildings(window) > 1000);
    tick(window, "6  Building");
    assert_eq!(buildings(window), 0);

    let legend = |window: &Window| window.get_by_label("Legend of slope.ply").rect().left_bottom();
    let start = legend(window) + egui::vec2(10.0, -10.0);
    drag(window, &[start, start + egui::vec2(40.0, -40.0), start + egui::vec2(300.0, -200.0)]);
    assert!((legend(window) - start - egui::vec2(290.0, -190.0)).length() < 2.0);
    click(window, "Legend of slope.ply");
    window.get_all_by_role_and_label(Role::TextInput, "Legend title").last().unwrap().focus();
    settle(window);
    type_text(window, "Land cover");
    click(window, "Put it back");
    assert!(style(window).legend_title == "Land cover" && style(window).legend_position.is_none());
}

#[test]
fn each_option_of_the_look_and_the_figure_changes_the_view() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_files(&Device::cpu(), shear_frames(folder.path()));
    assert_eq!(style(window).field.as_deref(), Some("speed"));
    let changes: [&dyn Fn(&mut Window); 9] = [
        &|window| tick(window, "Logarithmic"),
        &|window| tick(window, "Reversed"),
        &|window| pick_from(window, "Map in view", "Turbo"),
        &|window| click(window, "Next frame"),
        &|window| pick_from(window, "Field in view", "z"),
        &|window| pick_from(window, "Style in view", "Edges"),
        &|window| tick(window, "Velocity arrows"),
        &|window| click(window, "Clip"),
        &|window| {
            click(window, "Figure");
            tick(window, "Ambient occlusion");
        },
    ];
    let mut before = look(window, "look");
    for (number, change) in changes.into_iter().enumerate() {
        change(window);
        let after = look(window, &format!("look-{number}"));
        assert!(after != before, "change {number}");
        before = after;
    }
}

#[test]
fn arrows_move_and_rings_turn() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    for key in [Key::Num1, Key::Num5, Key::R] {
        press(window, key);
    }
    let transform = |window: &Window| match window.state().workspace.active().unwrap().recipe {
        Recipe::Derived(_, Operation::Transform(transform)) => transform,
        _ => panic!("the layer is not being moved"),
    };
    let center = screen_position(window, transform(window).pivot);
    drag(window, &[0.5f32, 0.7, 0.9, 1.1].map(|angle| center + 60.0 * egui::vec2(angle.cos(), -angle.sin())));
    assert!(transform(window).degrees.abs_diff_eq(DVec3::Z * 0.6f64.to_degrees(), 0.5), "{:?}", transform(window));
    let tip = window.get_by_label("Drag along X").rect().center();
    drag(window, &[tip, tip + egui::vec2(20.0, 10.0), tip + egui::vec2(50.0, 30.0)]);
    let pixel = window.state().view.viewpoint.camera().pixel_size(DVec3::ZERO);
    assert!(transform(window).shift.abs_diff_eq(DVec3::X * 50.0 * pixel, 1e-3));

    click(window, "Clip");
    set_number(window, "Through", 0.25);
    assert!(matches!(style(window).clip, Some(Clip::Plane(plane)) if plane.point.x == 0.25));
}

#[test]
fn one_timeline_sets_the_time_and_plays_the_camera_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_files(&Device::cpu(), shear_frames(folder.path()));
    let time = |window: &Window| window.state().workspace.timeline.time.unwrap();
    let strip = window.get_by_label("Timeline").rect();
    drag(window, &[strip.left_center() + egui::vec2(30.0, 0.0), strip.center()]);
    assert!((time(window) - 1.0).abs() < 0.01);
    for key in [Key::Num1, Key::K, Key::Num3, Key::K] {
        press(window, key);
    }
    assert_eq!(window.query_all_by_label("Play or pause").count(), 1);
    click(window, "Keyframe 1");
    let first = window.state().view.viewpoint.camera().position;
    click(window, "Play or pause");
    while window.state().workspace.timeline.playing {
        window.step();
    }
    assert!(time(window) == 2.0 && window.state().view.viewpoint.camera().position.distance(first) > 1.0);
}

#[test]
fn a_volume_of_ftle_is_shown_as_one_and_diagnostics_has_its_tuning() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_files(&Device::cpu(), shear_frames(folder.path()));
    add_step(window, "Compute FTLE");
    slide(window, "Resolution", 12.0);
    click(window, "Volume");
    assert!(style(window).volume && !shows(window, "Regrouping"));
    click(window, "Diagnostics");
    assert!(shows(window, "Regrouping") && shows(window, "a frame") && shows(window, "Computing"));
}
