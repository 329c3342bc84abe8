//! The one dialog for all that leaves the program: a layer's data, an image or a video. It shows what will be written,
//! and what would be lost, before it asks for a path.

mod data;
mod pictures;

use crate::commands::{Action, Command, Commands};
use crate::document::chooser::Purpose;
use crate::widgets::buttons;
use crate::widgets::form::{Form, within};
use crate::widgets::messages::Tone;
use crate::widgets::theme::{self, GAP};
use crate::workers::Workers;
use crate::workspace::Workspace;
use egui::{Align, Button, Layout, Ui, vec2};
use tetrascope_core::data::Warnings;
use tetrascope_scene::ViewState;
use tetrascope_scene::operations::OrNeed;

const FORM_WIDTH: f32 = 300.0;

#[derive(Clone, Copy, PartialEq)]
pub enum ExportTab {
    Data,
    Image,
    Video,
}

pub struct ExportDialog {
    tab: ExportTab,
    data: data::DataOptions,
    is_depth_map: bool,
    video: pictures::VideoOptions,
    preview: pictures::Preview,
}

/// What a tab's options come to.
struct Plan {
    purpose: OrNeed<Purpose>,
    warnings: Warnings,
}

fn warning(ui: &mut Ui, text: &str) {
    ui.horizontal_top(|ui| {
        ui.label(Tone::Warning.icon(ui.style()));
        ui.add(egui::Label::new(egui::RichText::new(text).size(12.0)).wrap());
    });
}

impl ExportDialog {
    pub fn new(tab: ExportTab) -> Self {
        Self {
            tab,
            data: Default::default(),
            is_depth_map: false,
            video: Default::default(),
            preview: Default::default(),
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        view_state: ViewState,
        workers: &mut Workers,
        commands: &mut Commands,
    ) {
        let room = super::room(ui, vec2(760.0, 440.0));
        ui.set_width(room.x);
        super::title(ui, "Export");
        buttons::tabs(
            ui,
            240.0,
            &mut self.tab,
            &[(ExportTab::Data, "Data"), (ExportTab::Image, "Image"), (ExportTab::Video, "Video")],
        );
        ui.add_space(2.0 * GAP);
        let (_, body) = ui.allocate_space(vec2(room.x, room.y - 90.0));
        let (left, right) = body.split_left_right_at_x(body.right() - FORM_WIDTH);

        let left = &mut within(ui, left.with_max_x(left.right() - 6.0 * GAP), Layout::top_down(Align::LEFT));
        match self.tab {
            ExportTab::Data => data::summary(left, workspace),
            ExportTab::Image | ExportTab::Video => self.preview.show(left, workspace, view_state, workers),
        }
        let options = egui::ScrollArea::vertical().auto_shrink(false);
        let purpose = options.show(&mut within(ui, right, Layout::top_down(Align::LEFT)), |ui| {
            let form = &mut Form::new(ui, &workspace.scene.figure);
            let plan = match self.tab {
                ExportTab::Data => self.data.edit(form, workspace, &mut workers.runner),
                ExportTab::Image => pictures::edit_image(form, &mut workspace.scene.figure, &mut self.is_depth_map),
                ExportTab::Video => self.video.edit(form, &mut workspace.scene, &mut workers.runner),
            };
            form.add_space(2.0 * GAP);
            for text in plan.warnings {
                warning(form, &text);
            }
            if let Err(lack) = &plan.purpose {
                warning(form, &format!("{lack}."));
            }
            plan.purpose
        });
        ui.add_space(2.0 * GAP);
        egui::Sides::new().show(ui, |_| {}, |ui| self.footer(ui, purpose.inner, commands));
    }

    fn footer(&self, ui: &mut Ui, purpose: OrNeed<Purpose>, commands: &mut Commands) {
        let button = buttons::primary(ui, "Export…").min_size(vec2(100.0, theme::ROW));
        let is_accepted =
            buttons::offered(ui, "Export", button, purpose.as_ref().map(drop).map_err(|lack| *lack)).clicked();
        if is_accepted && let Ok(purpose) = purpose {
            commands.push(Action::Ask(purpose));
        }
        let is_copied =
            self.tab == ExportTab::Image && commands.button(ui, Command::CopyImage, Button::new("Copy")).clicked();
        if ui.button("Cancel").clicked() || is_accepted || is_copied {
            ui.close();
        }
    }
}
