//! The three jobs of the guides, from the file to what is exported.

use super::*;
use glam::{DVec3, UVec2, Vec3};
use tetrascope_core::data::Points;
use tetrascope_core::testing::{cube_of_tets, flow_on, random_splats, round_splat, splats_of};
use tetrascope_formats::json::Versioned;
use tetrascope_scene::{CameraPath, Document};

fn set_size(window: &mut Window, [width, height]: [f64; 2]) {
    set_number(window, "Width", width);
    set_number(window, "Height", height);
}

fn a_surveyor_turns_a_scan_into_a_mesh(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let site = DVec3::new(512_400.0, 5_405_500.0, 340.0);
    let ground = |x: f64, y: f64| site + DVec3::new(x, y, 2.0 * (x / 8.0).sin());
    let mut scan: Vec<DVec3> =
        (0..14_400).map(|n| ground(f64::from(n % 120) / 2.0, f64::from(n / 120) / 2.0)).collect();
    scan.push(site + DVec3::new(30.0, 30.0, 25.0));
    let cloud = Points::from_fn(scan.len(), |n| scan[n]).with_colors(vec![0xFF40_C0E0; scan.len()]).unwrap();
    let window = &mut open(
        device,
        Start { files: vec![written(folder.path().join("site.laz"), &Data::Points(cloud))], ..Start::default() },
    )?;

    click(window, "Select");
    let stray = screen_position(window, scan[14_400]);
    drag(
        window,
        &[[-15.0, -15.0], [15.0, -15.0], [15.0, 15.0], [-15.0, 15.0]].map(|offset| stray + egui::Vec2::from(offset)),
    );
    click(window, "Delete selected");
    assert_eq!(selected(window).point_count(), 14_400);
    for label in ["Reconstruct surface", "Trim by density", "Smooth"] {
        add_step(window, label);
    }
    click(window, "Undo");
    add_step(window, "Distance to");
    click(window, "Edited");
    click(window, "Measure");
    for y in [10.0, 50.0] {
        click_on(window, ground(25.0, y));
    }
    let ends = style(window).measurements[0].points();
    assert!(
        (ends[0].distance(ends[1]) - 40.0).abs() < 0.5 && shows(window, "Horizontal") && shows(window, "RMS distance")
    );
    look(window, "surveyor");

    export_layer(window, &folder.path().join("site mesh"));
    let Data::Mesh(mesh) = read(&folder.path().join("site mesh.ply")) else { panic!("a mesh was exported") };
    let errors = mesh
        .vertices()
        .positions()
        .host()?
        .iter()
        .map(|offset| mesh.vertices().origin() + offset.as_dvec3())
        .map(|at| (at.z - ground(at.x - site.x, 0.0).z).abs() as f32);
    assert!(
        tetrascope_algorithms::geometry::median(errors.collect()) < 0.02
            && mesh.vertices().colors().is_some()
            && mesh.vertices().fields().iter().any(|field| field.name == "distance")
    );
    Ok(())
}

fn a_researcher_makes_an_ftle_figure_and_redoes_it_without_a_window(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let saddle =
        Data::Flow(flow_on(cube_of_tets(4, |_| true), &[0.0], |point, _| DVec3::new(0.0, point.y, -point.z) / 2.0));
    let files = (0..3).map(|step| written(folder.path().join(format!("step_{step}.vtu")), &saddle)).collect();
    let window = &mut open(device, Start { files, ..Start::default() })?;
    add_step(window, "Slice fields");
    click(window, "Next frame");
    click(window, "Select step_0.vtu");
    add_step(window, "Compute FTLE");
    assert!(shows(window, "Show Slice"), "two fields lie in one plane");
    slide(window, "Resolution", 41.0);
    slide(window, "Duration", 0.5);
    click(window, "Look");
    for label in ["Lock range", "Mark no data"] {
        tick(window, label);
    }
    click(window, "Probe");
    click_on(window, DVec3::ZERO);
    assert!(window.query_all_by_label("0.5").next().is_some());
    export_layer(window, &folder.path().join("field.vti"));
    assert!(
        (read(&folder.path().join("field.vti")).field("ftle").unwrap().floats()?.host()?[41 * 20 + 20] - 0.5).abs()
            < 1e-3
    );

    click(window, "Done");
    click(window, "Figure");
    pick_from(window, "Background", "One colour");
    look(window, "researcher");
    click(window, "Export image");
    set_size(window, [330.0, 250.0]);
    export_to(window, &folder.path().join("figure.png"));
    click(window, "Save scene");
    answer(window, &folder.path().join("figure.tscope"), "Save");
    let Document { mut scene, view_state } = Document::open(&folder.path().join("figure.tscope"))?;
    let (size, saved) = pixels(&folder.path().join("figure.png"));
    tetrascope_scene::complete(device, &mut scene, true, &mut Vec::new())?;
    let view = tetrascope_render::View::of(&view_state, scene.figure.size, &scene.figure);
    let again = tetrascope_render::Renderer::new(Gpu::open(device)?, device)?.still(
        &scene.shown(),
        &view,
        &scene.figure,
        Some(view_state.orbit.target),
    )?;
    assert!(size == UVec2::new(330, 250) && saved[0] == [255; 4] && again.image.unwrap().rgba == saved.as_flattened());
    Ok(())
}

fn a_splat_creator_records_a_flythrough(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut splats = random_splats(6000);
    splats.push(round_splat(DVec3::X * 40.0, 3.0, 0.9, Vec3::X));
    let window = &mut open(
        device,
        Start {
            files: vec![written(folder.path().join("capture.ply"), &Data::Splats(splats_of(&splats, 1)))],
            ..Start::default()
        },
    )?;
    add_step(window, "Remove floaters");
    assert_eq!(selected(window).point_count(), 6000);
    click(window, "Look");
    tick(window, "Set a budget");
    slide(window, "Budget", 2000.0);
    assert!((1500..=2000).contains(&splats_drawn(window)));
    press(window, Key::T);
    for side in [Key::Num1, Key::Num3] {
        press(window, side);
        click(window, "Add keyframe");
    }
    click(window, "Play or pause");
    while window.state().workspace.timeline.playing {
        window.step();
    }
    look(window, "creator");
    choose(window, "Video", "Export video");
    set_number(window, "Rate", 2.0);
    set_size(window, [60.0, 100.0]);
    click(window, "PNG frames");
    export_to(window, &folder.path().join("film"));
    choose(window, "Video", "Save path");
    answer(window, &folder.path().join("flight"), "Save");

    let frames: Vec<_> =
        (0..5).map(|frame| pixels(&folder.path().join(format!("film/frame_000{frame}.png")))).collect();
    assert!(
        frames[0].0 == UVec2::new(60, 100)
            && frames.windows(2).all(|pair| pair[0] != pair[1])
            && std::fs::read_dir(folder.path().join("film"))?.count() == 5
    );
    assert_eq!(CameraPath::read(&folder.path().join("flight.tpath"))?, *window.state().workspace.scene.camera_path);
    let drawn = splats_drawn(window);
    add_step(window, "Export this detail");
    export_layer(window, &folder.path().join("light.spz"));
    assert!(read(&folder.path().join("light.spz")).point_count().abs_diff(drawn) < 10);
    Ok(())
}

on_both_backends!(
    a_surveyor_turns_a_scan_into_a_mesh,
    a_researcher_makes_an_ftle_figure_and_redoes_it_without_a_window,
    a_splat_creator_records_a_flythrough,
);
