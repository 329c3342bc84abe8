//! The Export dialog.

use super::*;

#[test]
fn data_is_written_in_the_chosen_format_after_a_warning_of_what_it_loses() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_files(&Device::cpu(), vec![written(folder.path().join("slope.ply"), &slope())]);
    click(window, "Export");
    assert!(!shows(window, "has no place for"));
    pick_from(window, "Format", ".obj");
    assert!(shows(window, "A .obj file has no place for: classification"));
    pick_from(window, "Format", ".ply");
    click(window, "Text");
    export_to(window, &folder.path().join("out"));
    assert!(std::fs::read_to_string(folder.path().join("out.ply")).unwrap().contains("format ascii"));
}

#[test]
fn an_image_has_a_preview_and_its_size_on_paper() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figure.png");
    let window = &mut with_files(&Device::cpu(), vec![written(folder.path().join("slope.ply"), &slope())]);
    shortcut(window, Key::P);
    click(window, "Millimetres");
    for (label, value) in [("Width", 50.8), ("Height", 25.4), ("Resolution", 100.0)] {
        set_number(window, label, value);
    }
    assert!(shows(window, "Preview") && shows(window, "200 × 100"));
    export_to(window, &path);
    let reader = ::png::Decoder::new(std::io::Cursor::new(std::fs::read(&path).unwrap())).read_info().unwrap();
    assert_eq!((reader.info().size(), reader.info().pixel_dims.unwrap().xppu), ((200, 100), 3937));
}

#[test]
fn a_flow_is_filmed_from_a_still_camera_and_saved_as_a_series() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_files(&Device::cpu(), shear_frames(folder.path()));
    choose(window, "Video", "Export video");
    click(window, "Along the path");
    assert!(shows(window, "A path needs two keyframes"));
    for label in ["Still", "PNG frames"] {
        click(window, label);
    }
    for (label, value) in [("Length", 1.0), ("Rate", 3.0), ("Width", 160.0), ("Height", 90.0)] {
        set_number(window, label, value);
    }
    export_to(window, &folder.path().join("film"));
    let frames = [0, 1, 2].map(|frame| pixels(&folder.path().join(format!("film/frame_000{frame}.png"))));
    assert!(frames[0] != frames[1] && frames[1] != frames[2]);

    add_step(window, "Compute FTLE");
    slide(window, "Resolution", 12.0);
    slide(window, "Duration", 0.2);
    click(window, "Export");
    tick(window, "As a series");
    slide(window, "Members", 3.0);
    export_to(window, &folder.path().join("fields"));
    assert_eq!(std::fs::read_to_string(folder.path().join("fields.pvd")).unwrap().matches(".vti").count(), 3);
}
