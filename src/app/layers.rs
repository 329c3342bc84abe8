//! The list of layers.

use super::commands::Command;
use super::theme::{self, icon};
use super::{App, forms};
use crate::data::Data;
use crate::scene::Layer;

fn kind_icon(layer: &Layer) -> &'static str {
    match layer.content().map(|content| &content.data) {
        Some(Data::Points(_) | Data::Particles(_)) => icon::POINTS,
        Some(Data::Mesh(_)) => icon::MESH,
        Some(Data::Flow(_)) => icon::FLOW,
        Some(Data::Splats(_)) => icon::SPLATS,
        Some(Data::Grid(_)) => icon::GRID,
        Some(Data::Lines(_)) => icon::LINES,
        None => "…",
    }
}

impl App {
    pub(super) fn layer_list(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.label(theme::strong("Layers", 14.0));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                self.command_button(ui, Command::Remove, false)
            });
        });
        if self.scene.layers.is_empty() {
            ui.label(theme::quiet("What you open or compute appears here."));
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing = egui::vec2(2.0, 2.0);
            for layer in &mut self.scene.layers {
                ui.horizontal(|ui| {
                    let (eye, verb) = if layer.visible { (icon::SHOWN, "Hide") } else { (icon::HIDDEN, "Show") };
                    layer.visible ^= forms::icon_button(ui, eye, &format!("{verb} {}", layer.name)).clicked();
                    let text = format!("{}  {}", kind_icon(layer), layer.name);
                    let text = if layer.visible { text.into() } else { theme::quiet(text) };
                    let button = egui::Button::selectable(self.selected == Some(layer.id), (text, egui::Atom::grow()))
                        .truncate();
                    let response = forms::labelled(
                        ui,
                        &format!("Select {}", layer.name),
                        button.min_size(egui::vec2(ui.available_width(), 26.0)),
                    );
                    if response.clicked() {
                        self.selected = Some(layer.id);
                    }
                    self.commands.extend(response.double_clicked().then_some(Command::Frame));
                });
            }
        });
    }
}
