//! The window loses no work, and passes nothing unfinished off as a result.

use super::workbench::{at_home, names, with_ball};
use super::*;
use tetrascope_algorithms::geometry::Smoothing;
use tetrascope_scene::{Operation, Recipe, State};

fn save_as(window: &mut Window, path: &Path) {
    window.state_mut().commands.push(Command::SaveAs);
    answer(window, path, "Save");
}

fn state(window: &Window) -> State {
    window.state().workspace.scene.states()[&window.state().workspace.active_id().unwrap()]
}

fn smoothing(window: &mut Window) -> &mut Smoothing {
    let app = window.state_mut();
    match &mut app.workspace.scene.layer_mut(app.workspace.active_id().unwrap()).unwrap().recipe {
        Recipe::Derived(_, Operation::Smooth(smoothing)) => smoothing,
        _ => panic!("the layer is not smoothed"),
    }
}

fn step_until(window: &mut Window, is_done: impl Fn(&Window) -> bool) {
    while !is_done(window) {
        window.step();
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Types into the number beside a slider, and leaves the cursor there.
fn type_number(window: &mut Window, label: &str, text: &str) {
    window.get_by_role_and_label(Role::SpinButton, label).focus();
    settle(window);
    type_text(window, text);
}

#[test]
fn undoing_the_opening_of_a_scene_brings_back_the_other_ones_file_and_camera() {
    let folder = tempfile::tempdir().unwrap();
    let [a, b] = ["a.tscope", "b.tscope"].map(|name| folder.path().join(name));
    let window = &mut with_ball(folder.path(), &Device::cpu());
    save_as(window, &b);
    add_step(window, "Flip normals");
    press(window, Key::Num7);
    save_as(window, &a);
    let camera = window.state().view.viewpoint.camera();
    let saved_b = std::fs::read(&b).unwrap();
    type_path(window, &b);
    assert_eq!(names(window), ["ball.ply"]);
    shortcut(window, Key::Z);
    shortcut(window, Key::S);
    assert_eq!(std::fs::read(&b).unwrap(), saved_b);
    assert_eq!(
        (window.state().workspace.history.path(), window.state().view.viewpoint.camera()),
        (Some(a.as_path()), camera)
    );
}

#[test]
fn unsaved_work_is_asked_about_before_it_goes() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    add_step(window, "Flip normals");
    for key in [Key::N, Key::Q] {
        shortcut(window, key);
        click(window, "Cancel");
        assert!(names(window).len() == 2 && window.state().outcome.get().is_none());
    }
    shortcut(window, Key::N);
    click(window, "Save");
    answer(window, &folder.path().join("work"), "Save");
    assert!(names(window).is_empty() && window.state().workspace.history.path().is_none());
    type_path(window, &folder.path().join("work.tscope"));
    assert_eq!(names(window), ["ball.ply", "Flipped"]);
}

#[test]
fn a_cancelled_preview_is_neither_kept_nor_exported() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.ply");
    let window = &mut with_ball(folder.path(), &Device::cpu());
    add_step(window, "Smooth");
    let finished = selected(window);
    smoothing(window).iterations = 10_000_000;
    step_until(window, |window| state(window) == State::Preview);
    let id = window.state().workspace.active_id().unwrap();
    window.state_mut().request_output(Product::Layer(id, Default::default()), Some(path.clone()));
    window.run_steps(3);
    assert!(window.query_by_label("preview").is_some());
    press(window, Key::Escape);
    assert!(state(window) == State::Current && smoothing(window).iterations == 10 && !path.exists());
    assert!(selected(window).points().unwrap().positions().host() == finished.points().unwrap().positions().host());
    assert!(window.state().messages.passing().concat().contains("out.ply was not saved"));
}

#[test]
fn an_export_during_a_job_waits_for_its_result() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.ply");
    let window = &mut with_ball(folder.path(), &Device::cpu());
    start_step(window, "Reconstruct surface");
    window.run_steps(2);
    let id = window.state().workspace.active_id().unwrap();
    assert_ne!(state(window), State::Current);
    window.state_mut().request_output(Product::Layer(id, Default::default()), Some(path.clone()));
    settle(window);
    assert!(state(window) == State::Current && read(&path).point_count() == selected(window).point_count());

    click(window, "Export");
    click(window, "Export");
    answer(window, &folder.path().join("ball.ply"), "Replace");
    assert!(window.state().messages.first_error().unwrap().contains("a layer is read from this file"));
    assert!(read(&folder.path().join("ball.ply")).triangles().is_none());
}

#[test]
fn delete_takes_what_the_lasso_holds_and_removing_the_result_shows_the_input_again() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    click(window, "Select");
    press(window, Key::Delete);
    let middle = screen_position(window, glam::DVec3::ZERO);
    drag(window, &[[-50.0, -50.0], [50.0, -50.0], [0.0, 50.0]].map(|offset| middle + egui::Vec2::from(offset)));
    press(window, Key::Delete);
    assert_eq!(names(window), ["ball.ply", "Edited"]);
    assert!((15_000..20_000).contains(&selected(window).point_count()));
    press(window, Key::Escape);
    press(window, Key::Delete);
    assert!(names(window) == ["ball.ply"] && window.state().workspace.scene.layers[0].visible);
}

#[test]
fn a_typed_number_is_taken_and_saved_or_its_limit_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("work.tscope");
    let ball = written(folder.path().join("ball.ply"), &Data::Points(sphere(300)));
    let window = &mut open(&Device::cpu(), Start { files: vec![ball], ..Start::default() }).unwrap();
    add_step(window, "Smooth");
    save_as(window, &path);
    type_number(window, "Iterations", "3000");
    shortcut(window, Key::S);
    assert!(
        std::fs::read_to_string(&path).unwrap().contains("\"iterations\": 3000")
            && window.state().workspace.history.is_saved()
    );

    smoothing(window).iterations = 1;
    type_number(window, "Neighbours", "999");
    press(window, Key::Enter);
    assert_eq!(smoothing(window).k, Some(128));
    assert!(window.state().messages.passing().contains(&"Neighbours cannot be 999, so it is 128."));
}

#[test]
fn a_bad_file_gives_one_passing_message_and_is_not_recent() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut at_home(folder.path());
    for name in ["a.ply", "b.tscope"] {
        std::fs::write(folder.path().join(name), "nonsense").unwrap();
        type_path(window, &folder.path().join(name));
    }
    assert_eq!(window.state().messages.passing().len(), 2);
    assert!(window.state().files.settings.recent.is_empty() && names(window).is_empty());
    shortcut(window, Key::N);
    assert!(window.state().messages.passing().is_empty());
}

#[test]
fn a_window_on_another_adapter_shows_the_same_view() {
    let folder = tempfile::tempdir().unwrap();
    let ball = written(folder.path().join("ball.ply"), &Data::Points(sphere(20_000)));
    let [direct, copied] = [None, Some("another".into())].map(|presenter| {
        look(
            &mut open(&Device::cpu(), Start { files: vec![ball.clone()], presenter, ..Start::default() }).unwrap(),
            "ball",
        )
    });
    assert!(direct == copied);
}

#[test]
fn a_layer_that_was_hidden_while_the_clock_moved_shows_the_present_time() {
    let window = &mut demo(&Device::cpu(), Demo::Flow).unwrap();
    slide(window, "Resolution", 24.0);
    let start = |window: &Window| match selected(window) {
        Data::Grid(grid) => grid.particles().unwrap().start,
        _ => panic!("the field is selected"),
    };
    click(window, "Hide FTLE");
    click(window, "Next frame");
    assert_eq!(start(window), 0.0);
    click(window, "Show FTLE");
    assert_eq!(Some(start(window)), window.state().workspace.timeline.time);
}
