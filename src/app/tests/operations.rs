use super::*;

fn a_cloud_is_opened_meshed_refined_and_undone(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut window = open(device, Start::default())?;
    let path = written(folder.path().join("ball.ply"), &Data::Points(sphere(30_000)));
    type_path(&mut window, &path);
    look(&mut window, "cloud");
    add_step(&mut window, "Reconstruct surface");
    let fine = selected(&window).point_count();
    assert!(matches!(selected(&window), Data::Mesh(_)) && !window.state().workspace.scene.layers[0].visible);
    slide(&mut window, "Depth", 4.0);
    assert!(selected(&window).point_count() < fine / 30);
    click(&mut window, "Undo");
    assert_eq!(selected(&window).point_count(), fine);
    click(&mut window, "Undo");
    assert!(matches!(selected(&window), Data::Points(_)) && window.state().workspace.scene.layers[0].visible);
    Ok(())
}

fn a_scan_is_cleaned_meshed_trimmed_smoothed_and_compared(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let cap: String = sphere(20_000)
        .positions()
        .host()?
        .iter()
        .filter(|p| p.z > 0.0)
        .map(|p| format!("{} {} {}\n", p.x, p.z, p.y))
        .collect();
    std::fs::write(folder.path().join("cap.xyz"), cap + "4 4 4\n")?;
    let mut window = open(device, Start { files: vec![folder.path().join("cap.xyz")], ..Start::default() })?;
    add_step(&mut window, "Crop and clean");
    tick(&mut window, "Drop outliers");
    assert_eq!(selected(&window).point_count(), 10_000);
    for label in ["Estimate normals", "Reconstruct surface", "Trim by density", "Smooth", "Simplify", "Distance to"] {
        add_step(&mut window, label);
    }
    click(&mut window, "Cleaned");
    look(&mut window, "distance");
    assert!(selected(&window).field("distance").unwrap().floats()?.host()?.iter().all(|&distance| distance < 0.15));
    Ok(())
}

fn the_surface_demo_shows_its_mesh(device: &Device) -> Result<()> {
    let mut window = demo(device, Demo::Surface)?;
    look(&mut window, "surface");
    let Data::Mesh(mesh) = selected(&window) else { panic!("the result is selected") };
    let found = tetrascope_algorithms::printing::topology(&mesh)?;
    assert!(found.components == 1 && found.boundary_edges == 0 && mesh.vertices().colors().is_some());
    Ok(())
}

fn an_ftle_slice_follows_its_slider(device: &Device) -> Result<()> {
    let mut window = demo(device, Demo::Flow)?;
    look(&mut window, "flow");
    choose(&mut window, "Edit", "Remove layer");
    add_step(&mut window, "Compute FTLE");
    let middle = look(&mut window, "ftle");
    slide(&mut window, "Plane at", 0.2);
    assert!(look(&mut window, "ftle") != middle);
    click(&mut window, "Select Aneurysm");
    add_step(&mut window, "Trace path lines");
    assert!(matches!(selected(&window), Data::Lines(_)) && look(&mut window, "lines") != middle);
    Ok(())
}

fn the_clock_moves_a_field_and_a_handle_moves_its_seeds(device: &Device) -> Result<()> {
    let mut window = demo(device, Demo::Flow)?;
    slide(&mut window, "Resolution", 48.0);
    let run = |window: &Window| match selected(window) {
        Data::Grid(grid) => (grid.particles().unwrap().start, grid.lattice().bounds.high.x),
        _ => panic!("the field is selected"),
    };
    let before = run(&window);
    click(&mut window, "Next frame");
    assert!(run(&window).0 > before.0);
    let handle = window.get_by_label("High X side").rect().center();
    drag(&mut window, &[handle, handle - egui::vec2(30.0, 0.0), handle - egui::vec2(90.0, 0.0)]);
    assert!(run(&window).1 < before.1 - 0.1);
    Ok(())
}

fn splat_detail_follows_the_camera(device: &Device) -> Result<()> {
    let mut window = demo(device, Demo::City)?;
    look(&mut window, "city");
    let near = splats_drawn(&window);
    window.key_down_modifiers(Modifiers::SHIFT, Key::S);
    window.run_steps(30);
    window.key_up(Key::S);
    settle(&mut window);
    assert!(splats_drawn(&window) < near / 2);
    Ok(())
}

on_both_backends!(
    a_cloud_is_opened_meshed_refined_and_undone,
    a_scan_is_cleaned_meshed_trimmed_smoothed_and_compared,
    the_surface_demo_shows_its_mesh,
    an_ftle_slice_follows_its_slider,
    the_clock_moves_a_field_and_a_handle_moves_its_seeds,
    splat_detail_follows_the_camera,
);

#[test]
fn a_bad_file_gives_a_message_and_the_window_then_rests() {
    let mut window = open(&Device::cpu(), Start { files: vec!["nowhere.ply".into()], ..Start::default() }).unwrap();
    assert!(
        window.state().messages.first_error().unwrap().contains("nowhere.ply")
            && window.state().workspace.scene.layers.is_empty()
    );
    click(&mut window, "Dismiss");
    assert!(window.state().messages.passing().is_empty() && window.run_ok().is_some());
}

#[test]
fn cancel_removes_a_layer_that_had_no_result_yet() {
    let mut window = open(&Device::cpu(), Start::default()).unwrap();
    window.state_mut().commands.push(Action::OpenDemo(Demo::City));
    window.step();
    window.key_press(Key::Escape);
    settle(&mut window);
    assert!(window.state().workspace.scene.layers.is_empty() && window.state().messages.first_error().is_none());
}
