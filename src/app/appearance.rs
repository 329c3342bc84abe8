//! The controls of a layer's style.

use super::forms::{row, segments, slider, switch};
use crate::data::{Bounds, Data, HalfSpace};
use crate::scene::{Clip, Content, Figure, Paths, Shading, Style};
use egui::Ui;
use glam::DVec3;

pub const AXES: [(usize, &str); 3] = [(0, "X"), (1, "Y"), (2, "Z")];

pub fn edit(ui: &mut Ui, style: &mut Style, content: &Content, figure: &Figure) {
    if !matches!(content.data, Data::Splats(_)) {
        super::coloring::edit(ui, style, content, figure);
    }
    by_kind(ui, style, content);
    clipping(ui, &mut style.clip, content.focus);
}

fn by_kind(ui: &mut Ui, style: &mut Style, content: &Content) {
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
        Data::Splats(_) => {
            let tip = "Tau: groups of splats smaller than this many pixels are drawn as one. 0 draws every splat.";
            slider(ui, "Merge below", tip, &mut style.tau, 0.0..=30.0);
            switch(
                ui,
                "Show levels",
                "Colour splats by their depth in the hierarchy; leaves are blue",
                &mut style.by_height,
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

fn clipping(ui: &mut Ui, clip: &mut Option<Clip>, focus: Bounds) {
    let plane = |axis: usize| Some(Clip::Plane(HalfSpace { point: focus.centre(), normal: DVec3::AXES[axis] }));
    let mut kind = clip.map(|clip| matches!(clip, Clip::Box(_)));
    if segments(
        ui,
        "Clip",
        "Hide a part of this layer; drag the handles in the view",
        &mut kind,
        &[(None, "None"), (Some(false), "Plane"), (Some(true), "Box")],
    ) {
        *clip =
            kind.and_then(|is_box| if is_box { Some(Clip::Box(focus)) } else { plane(focus.size().max_position()) });
    }
    match clip {
        Some(Clip::Plane(HalfSpace { normal, .. })) => {
            row(ui, "Across", "", |ui| {
                for (axis, name) in AXES {
                    if ui.selectable_label(normal[axis].abs() == 1.0, name).clicked() {
                        *normal = DVec3::AXES[axis];
                    }
                }
                let flip = ui.button("Flip");
                *normal *= if flip.clicked() { -1.0 } else { 1.0 };
                ui.response()
            });
        }
        Some(Clip::Box(region)) => {
            _ = ui.push_id("clip", |ui| super::forms::bounds(ui, region, focus.size().max_element() / 200.0))
        }
        None => {}
    }
}
