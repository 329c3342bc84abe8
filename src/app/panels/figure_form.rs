//! The figure: background, annotations, camera, and the size of what is saved.

use crate::App;
use crate::commands::Command;
use crate::widgets::controls::Form;
use crate::widgets::forms::{count_field, heading, row, unit_field, wide_button};
use glam::UVec2;
use tetrascope_core::data::Camera;
use tetrascope_scene::Background;
use tetrascope_scene::controls::{Controls, menu, segments, slider};

const SIZES: [(UVec2, &str); 6] = [
    (UVec2::new(1280, 720), "HD, 1280 × 720"),
    (UVec2::new(1920, 1080), "Full HD, 1920 × 1080"),
    (UVec2::new(3840, 2160), "4K, 3840 × 2160"),
    (UVec2::new(1080, 1920), "Portrait, 1080 × 1920"),
    (UVec2::new(2048, 2048), "Square, 2048 × 2048"),
    (UVec2::new(4200, 3150), "Print, 7 in at 600 dpi"),
];

impl App {
    pub(crate) fn figure_form(&mut self, ui: &mut Form) {
        let figure = &mut self.scene.figure;
        heading(ui, "Look");
        let solid = if let Background::Solid(color) = figure.background { color } else { [255; 3] };
        let choices =
            [(Background::Studio, "Dark"), (Background::Solid(solid), "Plain"), (Background::Transparent, "Clear")];
        segments(ui, "Background", "Clear is transparent in saved images", &mut figure.background, &choices);
        if let Background::Solid(color) = &mut figure.background {
            row(ui, "Colour", "", |ui| ui.color_edit_button_srgb(color));
        }
        ui.switch("Legends", "", &mut figure.legend);
        ui.switch("Axes", "In saved images; the window always has them", &mut figure.axes);
        ui.switch("Scale bar", "True at the pivot, and everywhere in an orthographic view", &mut figure.scale_bar);
        unit_field(ui, "Length unit", "Of the data's coordinates", &mut figure.length_unit, "such as m");
        unit_field(ui, "Time unit", "Of a flow's times", &mut figure.time_unit, "such as s");

        heading(ui, "Camera");
        let mut orbit = self.view.view_state.orbit;
        if lens(ui, &mut orbit) {
            self.view.turn_to(orbit);
        }

        heading(ui, "Images and videos");
        let own = SIZES.iter().all(|(size, _)| *size != figure.size).then_some((figure.size, "Your own"));
        menu(ui, "Format", &mut figure.size, &SIZES.into_iter().chain(own).collect::<Vec<_>>());
        for (side, label) in [(0, "Width"), (1, "Height")] {
            row(ui, label, "In pixels", |ui| {
                count_field(ui, label, &mut figure.size[side], 1..=Camera::MAX_SIDE, "px")
            });
        }
        let tip = "Draw this many times as wide and high, and reduce, for smoother edges";
        segments(ui, "Supersampling", tip, &mut figure.supersampling, &[(1, "Off"), (2, "2×"), (3, "3×"), (4, "4×")]);
        for command in [Command::SaveImage, Command::CopyImage, Command::SaveVideo, Command::SaveFrames] {
            let name = command.entry().name;
            let clicked =
                ui.add_enabled_ui(self.allows(command), |ui| wide_button(ui, name, name.into())).inner.clicked();
            if clicked {
                self.commands.push(command);
            }
        }
    }
}

/// Returns whether anything changed.
fn lens(ui: &mut Form, orbit: &mut tetrascope_scene::Orbit) -> bool {
    let mut roll = orbit.roll.to_degrees();
    let changed = slider(ui, "Field of view", "From top to bottom, in degrees", &mut orbit.field_of_view, 5.0..=120.0)
        | slider(ui, "Roll", "In degrees", &mut roll, -180.0..=180.0);
    orbit.roll = roll.to_radians();
    changed
}
