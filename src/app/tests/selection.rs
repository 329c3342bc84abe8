//! Selecting parts of a layer.

use super::workbench::names;
use super::*;
use glam::DVec3;
use tetrascope_core::testing::{random_splats, splats_of};

/// Seen from straight above, with the tool in hand.
fn with_slope(device: &Device, folder: &Path) -> Window {
    let mut window = with_files(device, vec![written(folder.join("slope.ply"), &slope())]);
    for key in [Key::Num7, Key::Num5, Key::L] {
        press(&mut window, key);
    }
    window
}

fn drag_over(window: &mut Window, way: &[[f64; 2]]) {
    let way: Vec<_> = way.iter().map(|&[x, y]| screen_position(window, DVec3::new(x, y, x / 4.0))).collect();
    drag(window, &way);
}

fn count(window: &Window) -> usize {
    let workspace = &window.state().workspace;
    workspace.active_content().unwrap().selected_count(workspace.strokes()).unwrap()
}

fn a_box_is_highlighted_counted_changed_saved_and_deleted(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let window = &mut with_slope(device, folder.path());
    let plain = look(window, "unselected");
    click(window, "Box");
    drag_over(window, &[[0.495, 0.095], [0.6, 0.3], [0.895, 0.595]]);
    assert!(shows(window, "2,000 of 10,000 points") && look(window, "selected") != plain);
    click(window, "Subtract");
    drag_over(window, &[[0.795, 0.045], [0.85, 0.3], [0.945, 0.695]]);
    assert_eq!(count(window), 1500);
    click(window, "Invert selection");
    assert_eq!(count(window), 8500);
    click(window, "Undo");

    let path = folder.path().join("selected.tscope");
    click(window, "Save scene");
    answer(window, &path, "Save");
    let window = &mut with_files(device, vec![path]);
    assert_eq!(count(window), 1500);
    press(window, Key::Delete);
    assert!(names(window) == ["slope.ply", "Edited"] && selected(window).point_count() == 8500);
    click(window, "Undo");
    assert_eq!(count(window), 1500);
    Ok(())
}

fn a_brush_a_sphere_and_a_range_take_what_they_cover(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let window = &mut with_slope(device, folder.path());
    let is_near = |count: usize, area: f64| (count as f64 / (area * 1e4) - 1.0).abs() < 0.08;
    click(window, "Brush");
    drag_over(window, &[[0.5, 0.2], [0.6, 0.2], [0.8, 0.2]]);
    let radius = 24.0 * window.state().view.viewpoint.camera().pixel_size(DVec3::ZERO);
    assert!(is_near(count(window), 0.3 * 2.0 * radius + std::f64::consts::PI * radius * radius), "{}", count(window));

    click(window, "Clear selection");
    click(window, "Sphere");
    drag_over(window, &[[0.6, 0.4], [0.6, 0.5], [0.6, 0.6]]);
    assert!(is_near(count(window), std::f64::consts::PI * 0.2 * 0.2 * 0.97), "{}", count(window));

    click(window, "Clear selection");
    click(window, "Range");
    let bars = window.get_by_label("Select a range").rect();
    drag(window, &[bars.center(), bars.center() + egui::vec2(30.0, 0.0), bars.right_center()]);
    assert_eq!(count(window), 3000);
    click(window, "Make a layer of selected");
    assert!(selected(window).point_count() == 3000 && window.state().workspace.scene.shown().len() == 2);
    Ok(())
}

fn faces_and_splats_are_selected_too(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let splats = random_splats(3000);
    let window =
        &mut with_files(device, vec![written(folder.path().join("a.ply"), &Data::Splats(splats_of(&splats, 0)))]);
    for label in ["Select", "Range"] {
        click(window, label);
    }
    pick_from(window, "Values of", "opacity");
    set_number(window, "From, to", 0.5);
    let strong = count(window);
    assert!(strong.abs_diff(splats.iter().filter(|splat| splat.opacity >= 0.5).count()) < 15 && strong > 0);
    click(window, "Keep selected");
    assert_eq!(selected(window).point_count(), strong);

    let window = &mut with_files(device, vec![written(folder.path().join("ball.ply"), &Data::Points(sphere(3000)))]);
    add_step(window, "Reconstruct surface");
    let all = selected(window).triangles().unwrap().len();
    for key in [Key::Num1, Key::Num5, Key::L] {
        press(window, key);
    }
    click(window, "Box");
    let middle = screen_position(window, DVec3::ZERO);
    drag(window, &[middle + egui::vec2(350.0, 350.0), middle, middle - egui::vec2(0.0, 350.0)]);
    let half = count(window);
    assert!(half.abs_diff(all / 2) < all / 20, "{half} of {all}");
    click(window, "Delete selected");
    assert_eq!(selected(window).triangles().unwrap().len(), all - half);
    Ok(())
}

on_both_backends!(
    a_box_is_highlighted_counted_changed_saved_and_deleted,
    a_brush_a_sphere_and_a_range_take_what_they_cover,
    faces_and_splats_are_selected_too,
);
