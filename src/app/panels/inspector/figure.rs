//! The figure: background, annotations, units and camera.

use crate::commands::{Command, Commands};
use crate::viewport::Viewpoint;
use crate::widgets::form::Form;
use crate::widgets::theme;
use tetrascope_scene::controls::{Controls, Unit, menu, slider};
use tetrascope_scene::{Background, Figure};

pub fn background(form: &mut Form, background: &mut Background) {
    let solid = if let Background::Solid(color) = *background { color } else { [255; 3] };
    let choices = [
        (Background::DarkStudio, "Dark"),
        (Background::Studio, "Grey"),
        (Background::LightStudio, "Light"),
        (Background::Solid(solid), "One colour"),
        (Background::Transparent, "Transparent"),
    ];
    menu(form, "Background", background, &choices);
    if let Background::Solid(color) = background {
        form.indent(true);
        form.color("Colour", color);
        form.indent(false);
    }
}

fn lens(form: &mut Form, viewpoint: &mut Viewpoint) {
    let mut orbit = viewpoint.state.orbit;
    let mut roll = orbit.roll.to_degrees();
    let degrees = Unit::Named("°");
    if slider(form.in_unit(degrees), "Field of view", "From top to bottom", &mut orbit.field_of_view, 5.0..=120.0)
        | slider(form.in_unit(degrees), "Roll", "", &mut roll, -180.0..=180.0)
    {
        orbit.roll = roll.to_radians();
        viewpoint.turn_to(orbit);
    }
}

pub fn edit(form: &mut Form, figure: &mut Figure, viewpoint: &mut Viewpoint, commands: &mut Commands) {
    background(form, &mut figure.background);
    let mut has_grid = figure.grid.is_some();
    if form.switch("Ground grid", "Under the data, with round steps", &mut has_grid) {
        figure.grid = has_grid.then_some(viewpoint.state.orbit.up);
    }
    form.switch("Ambient occlusion", "Darken creases and corners", &mut figure.ambient_occlusion);

    theme::heading(form, "Annotations");
    form.switch("Legends", "", &mut figure.legend);
    form.switch("Time label", "Where the data changes over time", &mut figure.time_label);
    form.switch("Axes", "In saved images; the window always has them", &mut figure.axes);
    form.switch("Scale bar", "True at the pivot, and everywhere in an orthographic view", &mut figure.scale_bar);

    theme::heading(form, "Units");
    form.text("Length unit", "Of the data's coordinates", &mut figure.length_unit, "such as m");
    form.text("Time unit", "Of a flow's times", &mut figure.time_unit, "such as s");

    theme::heading(form, "Camera");
    lens(form, viewpoint);

    form.add_space(3.0 * theme::GAP);
    form.horizontal(|ui| {
        for (command, text) in [(Command::ExportImage, "Export image…"), (Command::CopyImage, "Copy image")] {
            commands.button(ui, command, egui::Button::new(text));
        }
    });
}
