//! What goes wrong on users' machines, and leaks.

use super::workbench::{at_home, names, with_ball};
use super::*;

#[test]
fn a_gpu_that_fails_is_replaced_by_the_cpu() {
    let folder = tempfile::tempdir().unwrap();
    let device = Device::cpu();
    let window = &mut with_ball(folder.path(), &device);
    device.break_down();
    add_step(window, "Flip normals");
    click(window, "Compute on the CPU");
    assert!(names(window) == ["ball.ply", "Flipped"] && selected(window).point_count() == 20_000);
}

#[test]
fn unsaved_work_is_offered_back_after_the_adapter_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = with_ball(folder.path(), &Device::cpu());
    add_step(&mut window, "Flip normals");
    assert!(at_home(folder.path()).query_by_label("Restore unsaved work").is_none());
    window.state().workers.gpu.device.destroy();
    let _ = window.state().workers.gpu.device.poll(wgpu::PollType::wait_indefinitely());
    let context = egui::Context::default();
    let mut app = window.into_state();
    context.run_ui(Default::default(), |ui| app.frame(ui, None)).textures_delta.clear();
    assert!(app.outcome.get().unwrap().clone().unwrap_err().to_string().contains("adapter was lost"));
    drop(app);
    let window = &mut at_home(folder.path());
    click(window, "Restore unsaved work");
    assert_eq!(names(window), ["ball.ply", "Flipped"]);
}

#[test]
fn a_place_that_cannot_be_written_gives_a_message() {
    let folder = tempfile::tempdir().unwrap();
    let window = &mut with_ball(folder.path(), &Device::cpu());
    click(window, "Save scene");
    answer(window, &folder.path().join("ball.ply/work.tscope"), "Save");
    assert!(
        window.state().messages.first_error().unwrap().contains("work.tscope")
            && window.state().workspace.history.path().is_none()
    );
}

fn running_out_of_memory_gives_a_message_and_the_window_goes_on(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let window = &mut with_ball(folder.path(), device);
    device.limit_memory(device.live_bytes() + (1 << 20));
    add_step(window, "Smooth");
    assert!(window.state().messages.first_error().unwrap().contains("memory"));
    device.limit_memory(0);
    click(window, "Select ball.ply");
    add_step(window, "Flip normals");
    assert_eq!(selected(window).point_count(), 20_000);
    Ok(())
}

fn cycles_of_open_compute_cancel_undo_and_close_leave_memory_flat(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let cycles = std::env::var("TETRASCOPE_TEST_CYCLES").map_or(8usize, |count| count.parse().unwrap());
    let ball = written(folder.path().join("ball.ply"), &Data::Points(sphere(2000)));
    let window = &mut open(device, Start::default())?;
    let mut used = Vec::new();
    window.state_mut().files.settings.undo_mb = 0;
    for cycle in 1..=cycles {
        window.state_mut().commands.push(Action::Open(vec![ball.clone()]));
        settle(window);
        add_step(window, "Reconstruct surface");
        start_step(window, "Smooth");
        window.run_steps(2);
        press(window, Key::Escape);
        click(window, "Undo");
        window.key_press_modifiers(Modifiers::COMMAND, Key::N);
        settle(window);
        if window.state().files.leaving.is_asking() {
            click(window, "Don't save");
        }
        let mut system = sysinfo::System::new();
        let own = sysinfo::get_current_pid().unwrap();
        system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[own]), true);
        let bytes = device.live_bytes();
        let host = system.process(own).unwrap().memory() >> 20;
        if cycle % 50 == 0 {
            println!("cycle {cycle}: {bytes} bytes on the device, {host} MB on the host");
        }
        used.push((bytes, host));
    }

    assert!(used.iter().all(|(bytes, _)| *bytes == used[0].0), "{used:?}");
    // Tests run one at a time, so the process's memory is this one's. By the middle of the run, caches have filled.
    let least_from =
        |first: usize| used[first..first + cycles.div_ceil(10)].iter().map(|(_, host)| *host).min().unwrap();
    let middle = least_from(cycles / 2);
    let end = least_from(cycles - cycles.div_ceil(10));
    assert!(end < middle + 16, "from {middle} to {end} MB");
    Ok(())
}

on_both_backends!(
    running_out_of_memory_gives_a_message_and_the_window_goes_on,
    cycles_of_open_compute_cancel_undo_and_close_leave_memory_flat,
);
