//! The panel on the right: the active layer in three tabs, or the figure.

pub mod coloring;
mod columns;
pub mod figure;
mod info;
pub mod look;
mod reading;
mod settings;

use crate::commands::Commands;
use crate::runner::Runner;
use crate::viewport::ViewPanel;
use crate::widgets::form::Form;
use crate::widgets::{buttons, theme};
use crate::workspace::Workspace;
use egui::{RichText, Ui};

#[derive(Debug, Clone, Copy, PartialEq, Hash)]
pub enum Tab {
    Settings,
    Look,
    Info,
}

#[derive(Default)]
pub struct Inspector {
    /// Until the user chooses one, a step shows its settings and a file its look.
    pub tab: Option<Tab>,
    field_ranges: info::FieldRanges,
    first_rows: columns::FirstRows,
}

fn header(ui: &mut Ui, title: &str, note: RichText) {
    let sides = egui::Sides::new().shrink_left().truncate();
    sides.show(ui, |ui| ui.label(theme::strong(title, theme::TITLE_TEXT)), |ui| ui.label(note.small()));
}

fn scrolled(ui: &mut Ui, name: impl std::hash::Hash + std::fmt::Debug, contents: impl FnOnce(&mut Ui)) {
    egui::ScrollArea::vertical().id_salt(name).auto_shrink(false).show(ui, |ui| {
        ui.add_space(theme::GAP);
        contents(ui);
    });
}

impl Inspector {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        view: &mut ViewPanel,
        runner: &mut Runner,
        commands: &mut Commands,
    ) {
        if workspace.shows_figure {
            header(ui, "Figure", RichText::default());
            return scrolled(ui, "figure", |ui| {
                let figure = &mut workspace.scene.figure;
                figure::edit(&mut Form::new(ui, figure), figure, &mut view.viewpoint, commands);
            });
        }
        let Some(layer) = workspace.active() else { return };
        let id = layer.id;
        let state = workspace.state(id);
        let others = workspace.selected().len() - 1;
        let title = if others > 0 { format!("{} and {others} more", layer.name) } else { layer.name.clone() };
        header(ui, &title, RichText::new(state.name()).color(theme::state_color(state, ui.style())));

        let is_step = !layer.recipe.inputs().is_empty();
        let mut tab = self.tab.unwrap_or(if is_step || state.is_stalled() { Tab::Settings } else { Tab::Look });
        if buttons::tabs(
            ui,
            ui.available_width(),
            &mut tab,
            &[(Tab::Settings, "Settings"), (Tab::Look, "Look"), (Tab::Info, "Info")],
        ) {
            self.tab = Some(tab);
        }
        scrolled(ui, (id, tab), |ui| {
            if state.is_stalled() {
                settings::trouble(ui, workspace, id, commands);
            }
            let form = &mut Form::new(ui, &workspace.scene.figure);
            match tab {
                Tab::Settings => settings::edit(form, workspace, id, &mut self.first_rows, runner, commands),
                Tab::Look => look::edit(form, workspace, view),
                Tab::Info => info::show(form, workspace, view.viewpoint.state.orbit.up, &mut self.field_ranges, runner),
            }
        });
    }
}
