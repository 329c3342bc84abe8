//! The controls of a layer's style.

use super::forms::{menu, number, row, segments, slider, switch};
use crate::data::Data;
use crate::scene::{Colormap, Content, Paths, Shading, Style};
use egui::Ui;

pub const AXES: [(usize, &str); 3] = [(0, "X"), (1, "Y"), (2, "Z")];

pub fn edit(ui: &mut Ui, style: &mut Style, content: &Content) {
    if let Data::Splats(_) = content.data {
        let tip = "Groups of splats smaller than this many pixels are drawn as one. 0 draws every splat.";
        slider(ui, "Merge below", tip, &mut style.tau, 0.0..=30.0);
        return;
    }
    coloring(ui, style, content);
    match &content.data {
        Data::Grid(grid) if grid.lattice.counts.min_element() > 1 => {
            segments(ui, "Show as", "", &mut style.volume, &[(false, "Slice"), (true, "Volume")]);
            if style.volume {
                let colormap = style.shown_fields(content).first().map_or(style.colormap, |(_, colormap)| *colormap);
                return super::transfer::edit(ui, style, colormap);
            }
            segments(ui, "Slice across", "", &mut style.slice_axis, &AXES);
            slider(
                ui,
                "Slice position",
                "From the low side of the lattice to the high side",
                &mut style.slice_position,
                0.0..=1.0,
            );
        }
        Data::Mesh(_) | Data::Flow(_) => {
            segments(
                ui,
                "Shading",
                "",
                &mut style.shading,
                &[(Shading::Smooth, "Smooth"), (Shading::Flat, "Flat"), (Shading::Wireframe, "Wire")],
            );
            slider(ui, "Opacity", "", &mut style.opacity, 0.0..=1.0);
        }
        Data::Points(cloud) => {
            slider(ui, "Point size", "In pixels, at least", &mut style.width, 1.0..=8.0);
            if cloud.normals.is_some() {
                switch(ui, "Show normals", "", &mut style.normals);
            }
        }
        Data::Lines(lines) => {
            if lines.particles.is_some() {
                segments(
                    ui,
                    "Show",
                    "Particles are where the clock puts them",
                    &mut style.paths,
                    &[(Paths::Lines, "Lines"), (Paths::Particles, "Particles"), (Paths::Both, "Both")],
                );
            }
            slider(ui, "Width", "In pixels", &mut style.width, 1.0..=8.0);
        }
        _ => {}
    }
}

fn coloring(ui: &mut Ui, style: &mut Style, content: &Content) {
    let has_colors = content.data.points().is_some_and(|points| points.colors.is_some());
    let mut choices = Vec::new();
    choices.extend((!matches!(content.data, Data::Grid(_))).then_some(((None, false), "One colour")));
    choices.extend(has_colors.then_some(((None, true), "Its own colours")));
    choices.extend(content.data.fields().iter().map(|field| ((Some(field.name.clone()), false), field.name.as_str())));
    let field = style.coloring(content).map(|(name, _)| name.to_owned());
    let mut choice = (field.clone(), field.is_none() && has_colors && style.own_colors);
    if choices.len() > 1 && menu(ui, "Colour by", &mut choice, &choices) {
        ((style.field, style.own_colors), style.range, style.second_field) = (choice.clone(), None, None);
    }
    let Some((_, mut range)) = style.coloring(content) else {
        if !choice.1 {
            row(ui, "Colour", "", |ui| ui.color_edit_button_srgb(&mut style.color));
        }
        return;
    };
    if matches!(content.data, Data::Grid(_)) && content.data.fields().len() > 2 {
        let others = content.data.fields().iter().map(|field| (Some(field.name.clone()), field.name.as_str()));
        menu(
            ui,
            "Together with",
            &mut style.second_field,
            &[(None, "Nothing")].into_iter().chain(others).collect::<Vec<_>>(),
        );
    }
    if style.shown_fields(content).len() == 1 {
        menu(ui, "Colour map", &mut style.colormap, &Colormap::ALL);
    }
    row(ui, "Range", "The values at the ends of the colour map", |ui| {
        let speed = (range[1] - range[0]).abs().max(1e-6) / 200.0;
        let [low, high] = range
            .each_mut()
            .map(|end| ui.add(egui::DragValue::new(end).speed(speed).custom_formatter(|value, _| number(value))));
        if low.changed() || high.changed() {
            style.range = Some(range);
        }
        if ui.selectable_label(style.range.is_none(), "Auto").clicked() {
            style.range = style.range.is_none().then_some(range);
        }
        low
    });
}
