//! Every message since the window opened, the latest first.

use crate::widgets::messages::Messages;
use crate::widgets::theme;
use egui::Ui;

pub fn show(ui: &mut Ui, messages: &mut Messages) {
    messages.unread = 0;
    if messages.log.is_empty() {
        return theme::hint(ui, "Warnings, errors and saved files are listed here.");
    }
    ui.horizontal(|ui| {
        if ui.button("Copy the log").clicked() {
            ui.ctx().copy_text(messages.log.iter().map(|entry| format!("{}\n", entry.text)).collect());
        }
        if ui.button("Clear the log").clicked() {
            messages.log.clear();
        }
    });
    egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(theme::ROW).show(ui, |ui| {
        for entry in messages.log.iter().rev() {
            ui.horizontal_top(|ui| {
                ui.spacing_mut().interact_size.y = 0.0;
                ui.label(entry.tone.icon(ui.style()).size(14.0));
                ui.add(egui::Label::new(&entry.text).wrap().selectable(true));
            });
        }
    });
}
