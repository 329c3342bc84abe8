//! The panel under the view: plots, the log of messages, or diagnostics.

mod diagnostics;
mod log;
mod plots;

use crate::commands::Commands;
use crate::viewport::ViewPanel;
use crate::widgets::messages::Messages;
use crate::widgets::{buttons, icon};
use crate::workers::Workers;
use crate::workspace::Workspace;
use egui::Ui;
use tetrascope_scene::LayerId;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DockTab {
    Plots,
    Log,
    Diagnostics,
}

#[derive(Default)]
pub struct Dock {
    /// None while it is closed.
    pub tab: Option<DockTab>,
    plots: plots::Plots,
}

impl Dock {
    pub fn show_plot(&mut self, layer: LayerId, index: usize) {
        self.tab = Some(DockTab::Plots);
        self.plots.chosen = Some((layer, index));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        view: &ViewPanel,
        workers: &mut Workers,
        messages: &mut Messages,
        commands: &mut Commands,
    ) {
        let Some(mut tab) = self.tab else { return };
        let names = [(DockTab::Plots, "Plots"), (DockTab::Log, "Log"), (DockTab::Diagnostics, "Diagnostics")];
        let close = |ui: &mut Ui| buttons::icon_button(ui, icon::CLOSE, "Close the panel").clicked();
        let (_, is_closed) = egui::Sides::new().show(ui, |ui| buttons::tabs(ui, 220.0, &mut tab, &names), close);
        self.tab = (!is_closed).then_some(tab);
        let (_, room) = ui.allocate_space(ui.available_size());
        let ui = &mut crate::widgets::form::within(ui, room, egui::Layout::top_down(egui::Align::LEFT));
        match tab {
            DockTab::Plots => self.plots.show(ui, workspace, &mut workers.runner, commands),
            DockTab::Log => log::show(ui, messages),
            DockTab::Diagnostics => diagnostics::show(ui, workspace, view, &workers.description),
        }
    }
}
