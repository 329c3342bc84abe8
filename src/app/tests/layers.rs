//! The tree of layers, and the list of steps.

use super::workbench::{names, with_ball};
use super::*;
use glam::DVec3;
use tetrascope_core::data::Points;

/// Three balls in a row along x.
fn with_balls(folder: &Path) -> Window {
    let ball = sphere(4000);
    let offsets = ball.positions().host().unwrap();
    let files = ["a", "b", "c"].into_iter().zip([-3.0, 0.0, 3.0]).map(|(name, x)| {
        let moved = Points::from_fn(offsets.len(), |index| offsets[index].as_dvec3() + DVec3::X * x);
        written(folder.join(format!("{name}.ply")), &Data::Points(moved))
    });
    with_files(&Device::cpu(), files.collect())
}

fn selected_names(window: &Window) -> Vec<&str> {
    let workspace = &window.state().workspace;
    workspace.selected().iter().map(|&id| workspace.scene.layer(id).unwrap().name.as_str()).collect()
}

fn click_holding(window: &mut Window, label: &str, modifiers: Modifiers) {
    window.get_by_role_and_label(Role::Button, label).click_modifiers(modifiers);
    settle(window);
}

#[test]
fn layers_are_selected_together_and_by_a_click_in_the_view() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_balls(folder.path());
    click_on(window, DVec3::X * -3.0);
    assert_eq!(selected_names(window), ["a.ply"]);
    click_holding(window, "Select c.ply", Modifiers::SHIFT);
    assert_eq!(selected_names(window), ["a.ply", "b.ply", "c.ply"]);
    click_holding(window, "Select b.ply", Modifiers::COMMAND);
    add_step(window, "Merge with");
    assert_eq!(selected(window).point_count(), 8000);

    click(window, "Select a.ply");
    click_holding(window, "Select b.ply", Modifiers::COMMAND);
    add_step(window, "Smooth");
    assert_eq!(selected_names(window), ["Smoothed", "Smoothed 2"]);
    press(window, Key::Delete);
    assert_eq!(names(window), ["a.ply", "b.ply", "c.ply", "Merged"]);
}

#[test]
fn a_result_stands_under_its_input_and_rows_are_dragged_and_shown_alone() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_balls(folder.path());
    click(window, "Select a.ply");
    add_step(window, "Smooth");
    let row = |window: &Window, name: &str| window.get_by_label(&format!("Select {name}")).rect().center();
    assert!(["a.ply", "Smoothed", "b.ply"].map(|name| row(window, name).y).is_sorted());
    let way = ["c.ply", "b.ply", "a.ply", "a.ply"].map(|name| row(window, name));
    drag(window, &way);
    assert!(["c.ply", "a.ply", "Smoothed", "b.ply"].map(|name| row(window, name).y).is_sorted());
    click_holding(window, "Hide b.ply", Modifiers::COMMAND);
    assert_eq!(window.state().workspace.scene.shown().len(), 1);
    assert!(shows(window, "Hide b.ply"));
}

#[test]
fn steps_are_found_by_other_programs_words_and_say_what_they_lack() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    click(window, "Add step");
    assert!(shows(window, "Needs a flow") && shows(window, "Needs a second cloud or mesh"));
    type_text(window, "subsample");
    assert!(!shows(window, "Reconstruct surface"));
    press(window, Key::Enter);
    assert_eq!(names(window), ["ball.ply", "Cleaned"]);

    choose(window, "Compute", "Surfaces");
    click(window, "Estimate normals");
    assert_eq!(names(window), ["ball.ply", "Cleaned", "Normals"]);
    click(window, "Go to Cleaned");
    assert_eq!(selected_names(window), ["Cleaned"]);
}
