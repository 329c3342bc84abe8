//! The bar along the top.

use super::App;
use super::commands::Command;
use super::theme::{self, icon};
use crate::demo::Demo;
use crate::scene::Up;

impl App {
    pub(super) fn toolbar(&mut self, ui: &mut egui::Ui) {
        egui::MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding.x = 8.0;
            logo(ui);
            ui.label(theme::strong("Tetrascope", 15.0));
            ui.add_space(14.0);
            self.command_button(ui, Command::Open, true);
            ui.menu_button(format!("{}  Demos", icon::DEMO), |ui| self.demo_buttons(ui));
            self.command_button(ui, Command::Export, true);
            ui.separator();
            self.command_button(ui, Command::Undo, false);
            self.command_button(ui, Command::Redo, false);
            ui.separator();
            self.command_button(ui, Command::Frame, true);
            let current = Up::ALL.iter().find(|(up, _)| *up == self.view.up()).map_or("", |(_, name)| name);
            ui.menu_button(current, |ui| {
                for (up, name) in Up::ALL {
                    if ui.selectable_label(up == self.view.up(), name).clicked() {
                        self.view.set_up(up);
                    }
                }
            });
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                self.command_button(ui, Command::Help, false);
                self.command_button(ui, Command::Screenshot, false);
            });
        });
    }

    pub(super) fn demo_buttons(&mut self, ui: &mut egui::Ui) {
        for demo in Demo::ALL {
            if ui.button(demo.title()).clicked() {
                self.open_demo(demo);
            }
        }
    }
}

/// A tetrahedron.
fn logo(ui: &mut egui::Ui) {
    let (rect, _) = ui.allocate_exact_size(egui::Vec2::splat(20.0), egui::Sense::hover());
    let [top, left, front, right] =
        [(0.5, 0.02), (0.02, 0.78), (0.62, 0.98), (0.98, 0.64)].map(|at| rect.lerp_inside(egui::Vec2::from(at)));
    for (side, color) in [(left, theme::ACCENT), (right, theme::ACCENT.gamma_multiply(0.55))] {
        ui.painter().add(egui::Shape::convex_polygon(vec![top, side, front], color, egui::Stroke::NONE));
    }
}
