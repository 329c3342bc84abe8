//! The whole app, driven off-screen by its labels. With `TETRASCOPE_TEST_PICTURES` set, windows are saved in that folder.

mod export;
mod faults;
mod inspection;
mod jobs;
mod layers;
mod looks;
mod numbers;
mod operations;
mod safety;
mod selection;
mod sequences;
mod splats;
mod workbench;

use super::*;
use crate::document::outputs::Product;
use egui::{Key, Modifiers, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use std::path::Path;
use std::time::Duration;
use tetrascope_core::data::Data;
use tetrascope_core::testing::{on_both_backends, sphere};
use tetrascope_formats::png::{self, Image};
use tetrascope_scene::{LayerId, Style};

type Window = Harness<'static, App>;

fn open(device: &Device, start: Start) -> Result<Window> {
    let gpu = Gpu::open(device)?;
    let device = device.reporting_to(Arc::default());
    let builder = Harness::builder().with_size([1280.0, 1000.0]).wgpu_setup(window::existing(&gpu));
    let mut window = builder.build_eframe(|context| App::new(&context.egui_ctx, gpu, device, start).unwrap());
    window.state_mut().files.settings.typed_paths = true;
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

/// By the list that *Add step* opens.
fn add_step(window: &mut Window, label: &str) {
    click(window, "Add step");
    click(window, label);
}

/// The same, without waiting for it.
fn start_step(window: &mut Window, label: &str) {
    click(window, "Add step");
    window.get_by_role_and_label(Role::Button, label).click_accesskit();
}

/// In the dialog, which must be open.
fn export_to(window: &mut Window, path: &Path) {
    click(window, "Export");
    answer(window, path, "Save");
}

fn export_layer(window: &mut Window, path: &Path) {
    click(window, "Export");
    export_to(window, path);
}

fn set_number(window: &mut Window, label: &str, value: f64) {
    window.get_all_by_role_and_label(Role::SpinButton, label).next().unwrap().set_value_accesskit(value);
    settle(window);
}

/// From a menu that drops down.
fn pick_from(window: &mut Window, label: &str, entry: &str) {
    window.get_by_role_and_label(Role::ComboBox, label).click();
    settle(window);
    window.get_all_by_role_and_label(Role::Button, entry).last().unwrap().click();
    settle(window);
}

fn type_text(window: &mut Window, text: &str) {
    window.key_press_modifiers(Modifiers::COMMAND, Key::A);
    window.event(egui::Event::Text(text.into()));
    settle(window);
}

fn shortcut(window: &mut Window, key: Key) {
    window.key_press_modifiers(Modifiers::COMMAND, key);
    settle(window);
}

fn shows(window: &Window, text: &str) -> bool {
    window.query_all_by_label_contains(text).next().is_some()
}

fn style(window: &Window) -> &Style {
    window.state().workspace.active().unwrap().style.as_ref().unwrap()
}

fn with_files(device: &Device, files: Vec<PathBuf>) -> Window {
    open(device, Start { files, ..Start::default() }).unwrap()
}

/// A slope of 100 by 100 points, 0.01 apart, whose left third is of class 6 and the rest of class 2.
fn slope() -> Data {
    use tetrascope_core::data::{Field, Points};
    let place =
        |index: usize| glam::DVec3::new((index % 100) as f64, (index / 100) as f64, (index % 100) as f64 / 4.0) / 100.0;
    let classes: Vec<f32> = (0..10_000).map(|index| if index % 100 < 30 { 6.0 } else { 2.0 }).collect();
    Data::Points(Points::from_fn(10_000, place).with_field(Field::new("classification", classes)).unwrap())
}

/// Three frames of a flow in the cube from -1 to 1, whose velocity is (1 + x)(1 + t) along y.
fn shear_frames(folder: &Path) -> Vec<PathBuf> {
    use tetrascope_core::testing::{cube_of_tets, flow_on};
    let frame = |step: u8| {
        let velocity = |point: glam::DVec3, _| glam::DVec3::Y * (1.0 + point.x) * (1.0 + f64::from(step));
        written(
            folder.join(format!("shear_{step}.vtu")),
            &Data::Flow(flow_on(cube_of_tets(4, |_| true), &[0.0], velocity)),
        )
    };
    (0..3).map(frame).collect()
}

fn pixels(path: &Path) -> (glam::UVec2, Vec<[u8; 4]>) {
    let mut reader = ::png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    (glam::UVec2::new(frame.width, frame.height), bytes.as_chunks().0.to_vec())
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
    window.state().workspace.active_content().unwrap().data().clone()
}

/// The middle of the view, having checked that it shows something and that nothing went wrong.
fn look(window: &mut Window, name: &str) -> Vec<[u8; 4]> {
    assert_eq!(window.state().messages.first_error(), None);
    let image = window.render().unwrap();
    if let Some(folder) = std::env::var_os("TETRASCOPE_TEST_PICTURES") {
        let name = format!("{name}-{}.png", window.state().workers.runner.device().backend_name());
        png::write(&Path::new(&folder).join(name), &Image { size: image.dimensions().into(), rgba: image.to_vec() })
            .unwrap();
    }
    let middle: Vec<[u8; 4]> =
        (350..650).flat_map(|y| (400..800).map(move |x| (x, y))).map(|(x, y)| image.get_pixel(x, y).0).collect();
    let is_background =
        |(index, pixel): &(usize, &[u8; 4])| **pixel == image.get_pixel(250, 350 + *index as u32 / 400).0;
    assert!(middle.iter().enumerate().filter(|pixel| !is_background(pixel)).count() > 5000, "{name} is empty");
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
    type_text(window, &path.to_string_lossy());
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
    let pixel = window.state().view.viewpoint.camera().project(point).unwrap();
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
    window.state().view.picture.frames.back().unwrap().1.splats
}
