//! The whole app, driven off-screen by its labels. With `TETRASCOPE_TEST_PICTURES` set, windows are saved in that folder.

mod faults;
mod jobs;
mod operations;
mod safety;
mod sequences;
mod workbench;

use super::*;
use egui::{Key, Modifiers, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use std::path::Path;
use std::time::Duration;
use tetrascope_core::data::Data;
use tetrascope_core::testing::{on_both_backends, sphere};
use tetrascope_formats::png::{self, Image};

type Window = Harness<'static, App>;

fn open(device: &Device, start: Start) -> Result<Window> {
    let gpu = Gpu::open(device)?;
    let device = device.reporting_to(Arc::default());
    let builder = Harness::builder().with_size([1280.0, 1000.0]).wgpu_setup(window::existing(&gpu));
    let mut window = builder.build_eframe(|context| App::new(&context.egui_ctx, gpu, device, start).unwrap());
    window.state_mut().settings.typed_paths = true;
    settle(&mut window);
    Ok(window)
}

fn settle(window: &mut Window) {
    let mut idle_frames = 0;
    while idle_frames < 4 {
        window.step();
        idle_frames = if window.state().is_busy() { 0 } else { idle_frames + 1 };
        std::thread::sleep(Duration::from_millis(if idle_frames == 0 { 20 } else { 0 }));
    }
}

fn click(window: &mut Window, label: &str) {
    window.get_all_by_role_and_label(Role::Button, label).last().unwrap().click_accesskit();
    settle(window);
}

fn slide(window: &mut Window, label: &str, value: f64) {
    window.get_by_role_and_label(Role::Slider, label).set_value_accesskit(value);
    settle(window);
}

fn drag(window: &mut Window, way: &[egui::Pos2]) {
    window.hover_at(way[0]);
    window.step();
    window.drag_at(way[0]);
    for &at in way {
        window.hover_at(at);
        window.step();
    }
    window.drop_at(way[way.len() - 1]);
    settle(window);
}

fn selected(window: &Window) -> Data {
    let app = window.state();
    app.scene.layer(app.selected.unwrap()).unwrap().content().unwrap().data().clone()
}

/// The middle of the view, having checked that it shows something and that nothing went wrong.
fn look(window: &mut Window, name: &str) -> Vec<[u8; 4]> {
    assert_eq!(window.state().messages.first_error(), None);
    let image = window.render().unwrap();
    if let Some(folder) = std::env::var_os("TETRASCOPE_TEST_PICTURES") {
        let name = format!("{name}-{}.png", window.state().runner.device().backend_name());
        png::write(&Path::new(&folder).join(name), &Image { size: image.dimensions().into(), rgba: image.to_vec() })
            .unwrap();
    }
    let middle: Vec<[u8; 4]> =
        (350..650).flat_map(|y| (400..800).map(move |x| (x, y))).map(|(x, y)| image.get_pixel(x, y).0).collect();
    assert!(
        middle.iter().filter(|pixel| pixel[..3].iter().any(|&channel| channel > 90)).count() > 5000,
        "{name} is dark"
    );
    middle
}

fn demo(device: &Device, demo: Demo) -> Result<Window> {
    open(device, Start { demos: vec![demo], ..Start::default() })
}

fn type_path(window: &mut Window, path: &Path) {
    window.key_press_modifiers(Modifiers::COMMAND, Key::L);
    answer(window, path, "Open path");
}

/// Types a path into the question that is open.
fn answer(window: &mut Window, path: &Path, button: &str) {
    settle(window);
    window.key_press_modifiers(Modifiers::COMMAND, Key::A);
    window.event(egui::Event::Text(path.to_string_lossy().into()));
    settle(window);
    click(window, button);
}

fn choose(window: &mut Window, menu: &str, item: &str) {
    window.get_by_role_and_label(Role::Button, menu).click();
    settle(window);
    window.get_all_by_role_and_label(Role::Button, item).last().unwrap().click();
    settle(window);
}

fn tick(window: &mut Window, label: &str) {
    window.get_by_role_and_label(Role::CheckBox, label).click_accesskit();
    settle(window);
}

fn press(window: &mut Window, key: Key) {
    window.key_press(key);
    settle(window);
}

/// Where the view shows a point.
fn screen_position(window: &Window, point: glam::DVec3) -> egui::Pos2 {
    let area = window.get_by_role_and_label(Role::Image, "View").rect();
    let pixel = window.state().view.camera().project(point).unwrap();
    area.min + egui::vec2(pixel.x as f32, pixel.y as f32)
}

fn click_on(window: &mut Window, point: glam::DVec3) {
    let pos = screen_position(window, point);
    window.hover_at(pos);
    window.step();
    for pressed in [true, false] {
        window.event(egui::Event::PointerButton {
            pos,
            button: egui::PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }
    settle(window);
}

fn read(path: &Path) -> Data {
    tetrascope_formats::read(&[path.into()], &Default::default(), &Default::default(), &mut Vec::new()).unwrap()
}

fn written(path: PathBuf, data: &Data) -> PathBuf {
    tetrascope_formats::write(&path, data, Default::default(), &Default::default(), &mut Vec::new()).unwrap();
    path
}

fn splats_drawn(window: &Window) -> usize {
    window.state().view.frames.back().unwrap().1.splats
}
