//! A legend in the view is moved by a drag. A click opens its title and its classes.

use super::overlay::Overlay;
use crate::panels::inspector::coloring;
use crate::widgets::buttons;
use crate::widgets::form::Form;
use egui::{CursorIcon, Popup, PopupCloseBehavior, Sense};
use tetrascope_render::annotations::Legend;
use tetrascope_scene::{LayerId, Scene};

pub fn edit(Overlay { ui, area, .. }: &Overlay, legend: &Legend, scene: &mut Scene, id: LayerId) {
    let Scene { layers, figure, .. } = scene;
    let Some(layer) = layers.iter_mut().find(|layer| layer.id == id) else { return };
    let label = format!("Legend of {}", layer.name);
    let (Some(content), Some(style)) = (layer.content().cloned(), &mut layer.style) else { return };
    let response =
        buttons::painted(ui, legend.extent.intersect(*area), ui.scope_id().with(id), &label, Sense::click_and_drag());
    let response = response.on_hover_cursor(CursorIcon::Grab).on_hover_text("Drag to move it; click to retitle it");
    if response.drag_delta() != egui::Vec2::ZERO {
        let within_view = response.drag_delta().max(area.min - legend.extent.min).min(area.max - legend.extent.max);
        let place = (legend.foot + within_view - area.min) / area.size();
        style.legend_position = Some(glam::Vec2::new(place.x, place.y));
    }
    let popup = Popup::from_toggle_button_response(&response).align(egui::RectAlign::RIGHT_START).gap(6.0);
    popup.close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        ui.set_width(260.0);
        let form = &mut Form::new(ui, figure);
        coloring::legend(form, style);
        coloring::classes(form, style, &content);
    });
}
