//! The list of layers.

use crate::App;
use crate::commands::Command;
use crate::widgets::forms;
use crate::widgets::theme::{self, icon};
use tetrascope_core::data::Data;
use tetrascope_scene::{Layer, LayerId, State};

fn kind_icon(layer: &Layer) -> &'static str {
    match layer.content().map(|content| content.data()) {
        Some(Data::Points(_) | Data::Particles(_)) => icon::POINTS,
        Some(Data::Mesh(_)) => icon::MESH,
        Some(Data::Flow(_)) => icon::FLOW,
        Some(Data::Splats(_)) => icon::SPLATS,
        Some(Data::Grid(_)) => icon::GRID,
        Some(Data::Lines(_)) => icon::LINES,
        None => "…",
    }
}

const MENU: [Command; 8] = [
    Command::Frame,
    Command::Export,
    Command::CopyScript,
    Command::Rename,
    Command::Duplicate,
    Command::MoveUp,
    Command::MoveDown,
    Command::Remove,
];

impl App {
    pub(crate) fn layer_list(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.label(theme::strong("Layers", 14.0));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                egui::Popup::menu(&forms::icon_button(ui, icon::MORE, "Layer menu")).show(|ui| self.layer_menu(ui));
                self.command_button(ui, Command::Export, false);
            });
        });
        if self.scene.layers.is_empty() {
            ui.label(theme::quiet("What you open or compute appears here."));
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing = egui::vec2(2.0, 2.0);
            let states = self.scene.states();
            for id in self.scene.listed().map(|layer| layer.id).collect::<Vec<_>>() {
                ui.push_id(id, |ui| ui.horizontal(|ui| self.layer_row(ui, id, states[&id])));
            }
        });
    }

    fn layer_menu(&mut self, ui: &mut egui::Ui) {
        for command in MENU {
            self.command_item(ui, command);
        }
    }

    fn layer_row(&mut self, ui: &mut egui::Ui, id: LayerId, state: State) -> Option<()> {
        let layer = self.scene.layer_mut(id)?;
        let (eye, verb) = if layer.visible { (icon::SHOWN, "Hide") } else { (icon::HIDDEN, "Show") };
        if forms::icon_button(ui, eye, &format!("{verb} {}", layer.name)).clicked() {
            layer.visible = !layer.visible;
            if layer.visible
                && let Some(time) = self.clock.time
            {
                layer.follow(time);
            }
        }
        if let Some((_, name)) = self.renaming.as_mut().filter(|(renamed, _)| *renamed == id) {
            let field = ui.add(egui::TextEdit::singleline(name).hint_text("Name").char_limit(200));
            if !field.lost_focus() {
                field.request_focus();
                return None;
            }
            let keeps = !name.trim().is_empty() && !ui.input(|input| input.key_pressed(egui::Key::Escape));
            layer.name = if keeps { name.trim().into() } else { layer.name.clone() };
            return self.renaming.take().map(drop);
        }
        let text = format!("{}  {}", if state.is_stalled() { icon::WARNING } else { kind_icon(layer) }, layer.name);
        let text: egui::RichText = if layer.visible { text.into() } else { theme::quiet(text) };
        let badge = if state == State::Current { "".into() } else { theme::state_label(state, ui.style()) };
        let name = egui::AtomExt::atom_shrink(text, true);
        let button = egui::Button::selectable(self.selected == Some(id), (name, egui::Atom::grow(), badge)).truncate();
        let response = forms::labelled(
            ui,
            &format!("Select {}", layer.name),
            button.min_size(egui::vec2(ui.available_width(), 26.0)),
        );
        if response.clicked() || response.secondary_clicked() {
            self.selected = Some(id);
            self.showing_figure = false;
        }
        if response.double_clicked() {
            self.commands.push(Command::Frame);
        }
        response.context_menu(|ui| self.layer_menu(ui)).map(drop)
    }
}
