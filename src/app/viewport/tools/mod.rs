//! What clicks and drags in the view do besides navigation. A rail has the tools, and a card the active one's controls.

pub mod measure;
mod place;
pub mod select;

use super::overlay::Overlay;
use super::picker::{Aim, Hit, Picker};
use crate::commands::{Action, Command, Commands};
use crate::widgets::theme::{self, GAP};
use crate::widgets::{buttons, icon};
use crate::workspace::Workspace;
use egui::{Color32, Response, RichText, Ui, vec2};
use measure::Gauge;
use select::Selecting;
use tetrascope_core::error::Result;
use tetrascope_scene::Up;

const RAIL: [Command; 7] = [
    Command::Navigate,
    Command::Use(Tool::Select),
    Command::Use(Tool::Probe),
    Command::Use(Tool::Measure),
    Command::Use(Tool::Plot),
    Command::Clip,
    Command::Move,
];
const CARD_WIDTH: f32 = 256.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tool {
    Select,
    Probe,
    Measure,
    Plot,
    Pairs,
    Level,
}

pub struct Tools {
    active: Option<Tool>,
    /// What has been clicked so far.
    marks: Vec<Hit>,
    selecting: Selecting,
    /// What `Tool::Measure` and `Tool::Plot` make.
    measuring: Gauge,
    plotting: Gauge,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            active: None,
            marks: Vec::new(),
            selecting: Selecting::default(),
            measuring: Gauge::Distance,
            plotting: Gauge::Profile,
        }
    }
}

impl Tools {
    pub fn active(&self) -> Option<Tool> {
        self.active
    }

    pub fn put_down(&mut self) {
        self.active = None;
        self.marks.clear();
    }

    pub fn switch(&mut self, tool: Tool) {
        self.active = (self.active != Some(tool)).then_some(tool);
        self.marks.clear();
    }

    pub fn takes_drags(&self) -> bool {
        self.active == Some(Tool::Select) && self.selecting.is_drawn_in_view()
    }

    pub(super) fn follow_pointer(
        &mut self,
        overlay: &Overlay,
        view: &Response,
        workspace: &mut Workspace,
        picker: &mut Picker,
    ) {
        let Some(tool) = self.active else { return };
        if tool == Tool::Select {
            return self.selecting.follow_pointer(overlay, view, workspace, picker);
        }
        let Some(at) = view.interact_pointer_pos().filter(|_| view.clicked()) else { return };
        // A pair starts on the active layer, and ends on another.
        let on_active = match tool {
            Tool::Pairs => Some(self.marks.len().is_multiple_of(2)),
            Tool::Level => Some(true),
            _ => None,
        };
        let is_wanted = |id| on_active.is_none_or(|wanted| wanted == (Some(id) == workspace.active_id()));
        picker.ask(if tool == Tool::Plot { Aim::Inside } else { Aim::Tool }, overlay, at, workspace, is_wanted);
    }

    pub(super) fn take_pick(&mut self, found: Option<Hit>, workspace: &mut Workspace, commands: &mut Commands) {
        match self.active {
            None => {}
            Some(Tool::Select) => self.selecting.take_center(found),
            Some(Tool::Probe) => self.marks = Vec::from_iter(found),
            Some(Tool::Level) if self.marks.len() == 3 => self.marks = Vec::from_iter(found),
            Some(Tool::Level | Tool::Pairs) => self.marks.extend(found),
            Some(Tool::Measure) => {
                self.marks.extend(found);
                self.measuring.complete(&mut self.marks, workspace);
            }
            Some(Tool::Plot) => {
                self.marks.extend(found);
                if let Some((layer, index)) = self.plotting.complete(&mut self.marks, workspace) {
                    commands.push(Action::ShowPlot(layer, index));
                }
            }
        }
    }

    pub(super) fn show(
        &mut self,
        overlay: &Overlay,
        view: &Response,
        workspace: &mut Workspace,
        commands: &mut Commands,
        up: Up,
    ) {
        let context = overlay.ui.ctx();
        let floating = |name: &str, at| egui::Area::new(egui::Id::unique(name)).fixed_pos(at).fade_in(false);
        let rail = floating("tools", overlay.area.min + egui::Vec2::splat(2.0 * GAP)).show(context, |ui| {
            theme::card(ui.style()).inner_margin(GAP).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                ui.spacing_mut().button_padding = vec2(6.0, 5.0);
                for command in RAIL {
                    commands.flat_button(ui, command, RichText::new(command.entry().icon).size(17.0));
                }
            })
        });
        let Some(tool) = self.active else { return };
        if view.hovered() {
            context.set_cursor_icon(egui::CursorIcon::Crosshair);
        }
        self.paint(overlay, view, tool, workspace);
        floating("tool", rail.response.rect.right_top() + vec2(GAP, 0.0)).show(context, |ui| {
            theme::card(ui.style()).show(ui, |ui| {
                ui.set_width(CARD_WIDTH);
                if let Err(error) = self.card(ui, tool, workspace, commands, up) {
                    self.marks.clear();
                    commands.push(Action::Report(error));
                }
            })
        });
    }

    fn paint(&self, overlay: &Overlay, view: &Response, tool: Tool, workspace: &mut Workspace) {
        let marks: Vec<_> = self.marks.iter().filter_map(|hit| overlay.to_screen(hit.point)).collect();
        for joined in marks.chunks(if tool == Tool::Pairs { 2 } else { usize::MAX }) {
            overlay.outlined(joined.to_vec(), 1.5, theme::HANDLE);
        }
        for at in marks {
            overlay.painter().circle(at, 4.0, Color32::WHITE, (1.5, Color32::BLACK));
        }
        match tool {
            Tool::Select => self.selecting.paint(overlay, view),
            Tool::Plot => measure::plot_handles(overlay, workspace),
            _ => {}
        }
    }

    fn card(
        &mut self,
        ui: &mut Ui,
        tool: Tool,
        workspace: &mut Workspace,
        commands: &mut Commands,
        up: Up,
    ) -> Result<()> {
        let title = |ui: &mut Ui| ui.label(theme::strong(Command::Use(tool).entry().name, theme::TEXT));
        let (_, mut is_done) =
            egui::Sides::new().show(ui, title, |ui| buttons::icon_button(ui, icon::CLOSE, "Done").clicked());
        match tool {
            Tool::Select => self.selecting.card(ui, workspace, commands),
            Tool::Probe => measure::probe_card(ui, &mut self.marks, workspace),
            Tool::Measure => measure::card(ui, &mut self.measuring, &mut self.marks, workspace, up),
            Tool::Plot => measure::plot_card(ui, &mut self.plotting, &mut self.marks),
            Tool::Pairs => is_done |= place::pairs_card(ui, &mut self.marks, workspace)?,
            Tool::Level => is_done |= place::level_card(ui, &self.marks, workspace, up)?,
        }
        if is_done {
            self.put_down();
        }
        Ok(())
    }
}
