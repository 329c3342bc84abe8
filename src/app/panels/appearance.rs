//! The controls of a layer's style.

use crate::widgets::controls::Form;
use crate::widgets::forms::row;
use glam::DVec3;
use tetrascope_core::data::{Bounds, Data, HalfSpace};
use tetrascope_scene::controls::{AXES, bounds, segments};
use tetrascope_scene::{Clip, Content, Figure, Style};

pub fn edit(ui: &mut Form, style: &mut Style, content: &Content, figure: &Figure) {
    if !matches!(content.data(), Data::Splats(_)) {
        crate::panels::coloring::edit(ui, style, content, figure);
    }
    tetrascope_render::styles::controls(ui, style, content);
    clipping(ui, &mut style.clip, content.focus);
}

fn clipping(ui: &mut Form, clip: &mut Option<Clip>, focus: Bounds) {
    let plane = |axis: usize| Some(Clip::Plane(HalfSpace { point: focus.center(), normal: DVec3::AXES[axis] }));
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
            _ = ui.push_id("clip", |ui| bounds(&mut Form(ui), region, focus.size().max_element() / 200.0))
        }
        None => {}
    }
}
