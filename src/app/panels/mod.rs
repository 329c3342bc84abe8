//! The panels, bars and dialogs around the view, and where each stands.

pub mod dialogs;
pub mod dock;
pub mod inspector;
pub mod layers;
mod menu_bar;
mod start;
mod status;
mod timeline;
mod view_bar;

use crate::App;
use crate::commands::steps::Circumstances;
use crate::widgets::messages::Tone;
use crate::widgets::{fields, theme};
use eframe::egui_wgpu::RenderState;
use egui::{CentralPanel, Panel, Rect, Ui};

#[derive(Default)]
pub struct Panels {
    /// Those at the sides.
    pub are_hidden: bool,
    pub layers: layers::LayerTree,
    pub inspector: inspector::Inspector,
    pub dock: dock::Dock,
    pub dialog: Option<dialogs::Dialog>,
    job: status::Job,
    start_page: start::StartPage,
}

/// A panel that the user resizes, and whose size is a setting. A small window holds it to `most` without changing that.
fn sized(
    ui: &mut Ui,
    panel: Panel,
    size: &mut f32,
    [least, most]: [f32; 2],
    measure: fn(&Rect) -> f32,
    contents: impl FnOnce(&mut Ui),
) {
    let most = most.max(least);
    let panel = panel.frame(theme::side(ui.style())).resizable(true).default_size(*size).size_range(least..=most);
    let now = measure(&panel.show(ui, contents).response.rect).round();
    if now < most.floor() || *size < most {
        *size = now;
    }
}

pub fn show(app: &mut App, ui: &mut Ui, graphics: Option<&RenderState>) {
    let App { workspace, workers, files, view, panels, commands, messages, .. } = app;
    let bar = theme::bar(ui.style());
    let room = ui.available_size();
    let is_empty = workspace.scene.layers.is_empty();
    let circumstances = Circumstances::new(workspace, view, workers.runner.device());

    Panel::top("menus")
        .frame(bar)
        .show(ui, |ui| menu_bar::show(ui, workspace, &files.settings, circumstances, commands));
    panels.job.follow(workspace, &workers.runner);
    Panel::bottom("status").frame(bar).show(ui, |ui| {
        status::cursor_and_job(ui, &panels.job, workspace, view, &workers.runner, messages.unread, commands);
    });
    if !is_empty && timeline::is_needed(workspace) {
        Panel::bottom("timeline")
            .frame(bar)
            .show(ui, |ui| timeline::show(ui, workspace, &mut view.viewpoint, commands));
    }
    let sizes = &mut files.settings.panel_sizes;
    if !is_empty && !panels.are_hidden {
        sized(ui, Panel::left("layers"), &mut sizes.layers, [160.0, 0.25 * room.x], Rect::width, |ui| {
            panels.layers.show(ui, workspace, commands);
        });
        sized(ui, Panel::right("inspector"), &mut sizes.inspector, [284.0, 0.35 * room.x], Rect::width, |ui| {
            panels.inspector.show(ui, workspace, view, &mut workers.runner, commands);
        });
    }
    if panels.dock.tab.is_some() {
        sized(ui, Panel::bottom("dock"), &mut sizes.dock, [130.0, 0.5 * room.y], Rect::height, |ui| {
            panels.dock.show(ui, workspace, view, workers, messages, commands);
        });
    }
    if !is_empty {
        Panel::top("view bar").frame(bar).show(ui, |ui| view_bar::show(ui, workspace, commands));
    }

    let center = CentralPanel::no_frame().show(ui, |ui| {
        if is_empty {
            view.clear(workers);
            panels.start_page.show(ui, &files.settings, commands);
        } else {
            view.show(ui, workspace, workers, commands, graphics);
        }
    });
    let area = center.response.rect;
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        ui.painter().rect_stroke(
            area.shrink(6.0),
            8.0,
            (2.0, theme::palette(ui.style()).accent),
            egui::StrokeKind::Inside,
        );
    }
    if let Some(remedy) = messages.show(ui.ctx(), area) {
        commands.push(remedy);
    }
    dialogs::show(app, ui.ctx(), circumstances);
    if let Some(note) = fields::take_note(ui.ctx()) {
        app.messages.push(Tone::Warning, note);
    }
}
