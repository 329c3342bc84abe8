//! What the window tells in numbers: under the cursor, measured, plotted, and about a layer.

use super::*;
use glam::DVec3;

fn on_slope(x: f64, y: f64) -> DVec3 {
    DVec3::new(x, y, x / 4.0)
}

/// A column of a CSV file; NaN for its empty cells.
fn column(path: &Path, name: &str) -> Vec<f64> {
    let text = std::fs::read_to_string(path).unwrap();
    let mut lines = text.lines();
    let index = lines.next().unwrap().split(',').position(|own| own.trim_matches('"') == name).unwrap();
    lines.map(|line| line.split(',').nth(index).unwrap().parse().unwrap_or(f64::NAN)).collect()
}

#[test]
fn the_cursor_and_measurements_have_the_files_precision_and_stay() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_files(&Device::cpu(), vec![written(folder.path().join("slope.ply"), &slope())]);
    window.state_mut().workspace.scene.figure.length_unit = "ft".into();
    for key in [Key::Num7, Key::Num5] {
        press(window, key);
    }
    pick_from(window, "Field in view", "classification");
    window.hover_at(screen_position(window, on_slope(0.6, 0.4)));
    settle(window);
    assert!(shows(window, "0.6000, 0.4000, 0.1500 ft     classification 2  Ground"));

    press(window, Key::M);
    let corners = [on_slope(0.48, 0.1), on_slope(0.88, 0.1), on_slope(0.88, 0.4)];
    for (gauge, clicks) in [("Distance", 2), ("Angle", 3), ("Area", 3)] {
        click(window, gauge);
        for &corner in &corners[..clicks] {
            click_on(window, corner);
        }
    }
    click(window, "Close the outline");
    for label in ["Done", "Info"] {
        click(window, label);
    }
    for text in ["0.4123 ft", "90.0°", "0.06 ft²", "10,000", "2 to 6"] {
        assert!(shows(window, text), "{text}");
    }
    click(window, "Remove angle 2");
    assert_eq!(style(window).measurements.len(), 2);
}

#[test]
fn a_steps_results_are_a_table_that_can_be_copied() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_files(&Device::cpu(), vec![written(folder.path().join("slope.ply"), &slope())]);
    add_step(window, "Crop and clean");
    tick(window, "Keep a range");
    set_number(window, "Values", 5.0);
    window.get_by_label("Copy results").click_accesskit();
    window.step();
    let [egui::OutputCommand::CopyText(text)] = &window.output().platform_output.commands[..] else {
        panic!("nothing was copied")
    };
    assert!(text.starts_with("Points\t3,000\nPoints removed\t7,000\n"), "{text}");
}

fn a_flow_is_plotted_along_a_line_and_over_time(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let window = &mut with_files(device, shear_frames(folder.path()));
    for key in [Key::Num7, Key::Num5, Key::J] {
        press(window, key);
    }
    for x in [-0.3, 0.7] {
        click_on(window, DVec3::new(x, -0.2, 0.0));
    }
    assert!(shows(window, "Plot of speed"));
    click(window, "Next frame");
    let path = folder.path().join("profile.csv");
    click(window, "Save as CSV…");
    answer(window, &path, "Save");
    for ((speed, x), z) in column(&path, "speed").into_iter().zip(column(&path, "x")).zip(column(&path, "z")) {
        assert!((speed - 2.0 * (1.0 + x)).abs() < 1e-4 && z.abs() < 1e-6, "{speed} at {x}, {z}");
    }

    click(window, "Over time");
    click_on(window, DVec3::new(0.5, -0.6, 0.0));
    set_number(window, "At", 0.5);
    let path = folder.path().join("history.csv");
    click(window, "Save as CSV…");
    answer(window, &path, "Save");
    assert_eq!(column(&path, "time"), [0.0, 1.0, 2.0]);
    assert!(DVec3::from_slice(&column(&path, "speed")).abs_diff_eq(DVec3::new(1.5, 3.0, 4.5), 1e-4));
    click(window, "Remove plot");
    assert_eq!(style(window).measurements.len(), 1);
    Ok(())
}

on_both_backends!(a_flow_is_plotted_along_a_line_and_over_time,);
