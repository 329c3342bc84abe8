//! The dialogs, of which one is open at a time.

pub mod export;
pub mod finder;
mod help;
mod manual;
mod preferences;

use crate::App;
use crate::commands::steps::Circumstances;
use crate::widgets::{buttons, icon, theme};
use egui::Ui;

pub enum Dialog {
    Finder(finder::Finder),
    Export(Box<export::ExportDialog>),
    Preferences,
    Keys,
    /// With its page.
    Manual(usize),
    About,
}

/// With a button that closes the dialog.
fn title(ui: &mut Ui, text: &str) {
    let close = |ui: &mut Ui| buttons::icon_button(ui, icon::CLOSE, "Close").clicked();
    let (_, is_closed) = egui::Sides::new().show(ui, |ui| ui.label(theme::strong(text, theme::TITLE_TEXT)), close);
    if is_closed {
        ui.close();
    }
    ui.add_space(theme::GAP);
}

/// The size that a dialog gets of what it wants.
fn room(ui: &Ui, wanted: egui::Vec2) -> egui::Vec2 {
    wanted.min(ui.ctx().content_rect().size() - egui::vec2(64.0, 120.0))
}

pub fn show(app: &mut App, context: &egui::Context, circumstances: Circumstances) {
    let view_state = app.view_state();
    let App { workspace, workers, files, panels, commands, .. } = app;
    let Some(dialog) = &mut panels.dialog else { return };
    let modal = |name| theme::modal(context, name);
    let shown = match dialog {
        Dialog::Finder(finder) => {
            finder.modal(context).show(context, |ui| finder.show(ui, workspace, circumstances, commands))
        }
        Dialog::Export(export) => {
            modal("export").show(context, |ui| export.show(ui, workspace, view_state, workers, commands))
        }
        Dialog::Preferences => {
            modal("preferences").show(context, |ui| preferences::edit(ui, &mut files.settings, commands))
        }
        Dialog::Keys => modal("keys").show(context, help::keys),
        Dialog::Manual(page) => modal("manual").show(context, |ui| manual::show(ui, page)),
        Dialog::About => modal("about").show(context, |ui| help::about(ui, &workers.description)),
    };
    if shown.should_close() {
        panels.dialog = None;
        context.request_repaint();
    }
}
