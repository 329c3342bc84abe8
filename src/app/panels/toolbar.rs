//! The bar along the top.

use crate::App;
use crate::commands::{Command, MENUS};
use crate::viewport::tools::Tool;
use crate::widgets::theme;
use tetrascope_algorithms::demo::Demo;

const QUICK: [&[Command]; 4] = [
    &[Command::Open, Command::Save],
    &[Command::Undo, Command::Redo],
    &[Command::Frame, Command::Orthographic],
    &[Command::Use(Tool::Probe), Command::Use(Tool::Measure), Command::Use(Tool::Lasso)],
];

impl App {
    pub(crate) fn toolbar(&mut self, ui: &mut egui::Ui, narrow: bool) {
        egui::MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding.x = if narrow { 4.0 } else { 8.0 };
            ui.spacing_mut().item_spacing.x = 3.0;
            logo(ui);
            ui.add_space(6.0);
            for (title, groups) in MENUS.into_iter().filter(|(title, _)| !title.is_empty()) {
                ui.menu_button(title, |ui| {
                    ui.spacing_mut().item_spacing.y = 2.0;
                    for (index, group) in groups.iter().enumerate() {
                        if index > 0 {
                            ui.separator();
                        }
                        for entry in group.iter() {
                            self.command_item(ui, entry.command);
                        }
                        if group[0].command == Command::New {
                            ui.add_enabled_ui(!self.settings.recent.is_empty(), |ui| {
                                ui.menu_button("Recent", |ui| self.recent_buttons(ui))
                            });
                            ui.menu_button("Demos", |ui| self.demo_buttons(ui));
                        }
                    }
                });
            }
            for group in QUICK {
                ui.separator();
                for &command in group.iter() {
                    self.command_button(ui, command, !narrow && matches!(command, Command::Use(_)));
                }
            }
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                self.command_button(ui, Command::Search, false);
                self.command_button(ui, Command::Timeline, !narrow);
            });
        });
    }

    pub(crate) fn demo_buttons(&mut self, ui: &mut egui::Ui) {
        for demo in Demo::ALL {
            if ui.button(demo.title()).clicked() {
                self.open_demo(demo);
            }
        }
    }

    pub(crate) fn recent_buttons(&mut self, ui: &mut egui::Ui) {
        for paths in self.settings.recent.clone() {
            let Some(first) = paths.first() else { continue };
            let more = if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { String::new() };
            let button =
                egui::Button::new(format!("{}{more}", first.file_name().unwrap_or_default().display())).truncate();
            if ui.add(button).on_hover_text(first.display().to_string()).clicked() {
                self.open(&paths);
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
