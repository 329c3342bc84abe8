//! Leaving a scene, for another or by closing the window, and the question that comes first if work would be lost.

use crate::App;
use crate::commands::Command;
use crate::document::has_unsaved_work;
use crate::runner::FileAccess;
use crate::timeline::Timeline;
use crate::widgets::{buttons, theme};
use std::path::PathBuf;
use tetrascope_formats::files;
use tetrascope_scene::{Document, ViewState};

pub enum Departure {
    New,
    /// With where it is to be saved again. One without a path is unsaved work from an earlier window.
    Open(Option<PathBuf>, Box<Document>),
    Quit,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Requested,
    Asking,
    /// If that is not done after all, the question comes again.
    Saving,
}

#[derive(Clone, Copy)]
pub enum Answer {
    Save,
    Leave,
    Stay,
}

#[derive(Default)]
pub struct Leaving {
    pending: Option<(Departure, Stage)>,
    /// Whether the user has quit, having saved what they wanted to.
    pub has_quit: bool,
}

impl Leaving {
    pub fn request(&mut self, departure: Departure) {
        self.pending = Some((departure, Stage::Requested));
    }

    pub fn give_up(&mut self) {
        self.pending = None;
    }

    pub fn is_requested(&self) -> bool {
        matches!(self.pending, Some((_, Stage::Requested)))
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.pending, Some((_, Stage::Asking)))
    }
}

/// `unsaved` is the name of the scene, if it has unsaved work.
fn question(context: &egui::Context, unsaved: Option<String>, cuts_export: bool) -> Option<Answer> {
    let modal = theme::modal(context, "leaving").show(context, |ui| {
        ui.set_width(380.0);
        let title =
            unsaved.as_ref().map_or("Quit before it is saved?".into(), |name| format!("Save the changes to {name}?"));
        ui.label(theme::strong(title, theme::TITLE_TEXT));
        if unsaved.is_some() {
            ui.label(theme::quiet("Its layers and their settings are not in a scene file yet."));
        }
        if cuts_export {
            ui.label(theme::quiet("An export has not finished, and quitting cancels it."));
        }
        ui.add_space(2.0 * theme::GAP);
        let mut answer = None;
        ui.horizontal(|ui| {
            if unsaved.is_some() && buttons::labelled(ui, "Save", buttons::primary(ui, "Save")).clicked() {
                answer = Some(Answer::Save);
            }
            if ui.button(if unsaved.is_some() { "Don't save" } else { "Quit" }).clicked() {
                answer = Some(Answer::Leave);
            }
            if ui.button("Cancel").clicked() {
                answer = Some(Answer::Stay);
            }
        });
        answer
    });
    modal.inner.or(modal.should_close().then_some(Answer::Stay))
}

impl App {
    /// Takes a departure one stage further.
    pub(crate) fn handle_departures(&mut self, context: &egui::Context) {
        let Some((departure, stage)) = &mut self.files.leaving.pending else { return };
        let runner = &self.workers.runner;
        let is_saving = runner.has_file_task(FileAccess::Save) && !self.workspace.history.is_saved();
        let is_exporting = self.files.outputs.is_waiting() || runner.has_file_task(FileAccess::Export);
        let cuts_export = is_exporting && matches!(departure, Departure::Quit);
        let is_unsaved = has_unsaved_work(&self.workspace);
        let answer = match *stage {
            Stage::Asking if is_unsaved || cuts_export => {
                let name = self.workspace.history.path().map_or("this scene".into(), files::stem);
                question(context, is_unsaved.then_some(name), cuts_export)
            }
            _ if is_saving || self.files.chooser.is_open() => {
                *stage = Stage::Saving;
                None
            }
            _ if is_unsaved || cuts_export => {
                *stage = Stage::Asking;
                context.request_repaint();
                None
            }
            _ => Some(Answer::Leave),
        };
        if let Some(answer) = answer {
            self.take_answer(answer, context);
        }
    }

    pub(crate) fn take_answer(&mut self, answer: Answer, context: &egui::Context) {
        let Some((departure, _)) = self.files.leaving.pending.take() else { return };
        match answer {
            Answer::Save => {
                self.perform(Command::Save.into(), context);
                self.files.leaving.pending = Some((departure, Stage::Saving));
            }
            Answer::Leave => self.depart(departure, context),
            Answer::Stay => {}
        }
        context.request_repaint();
    }

    /// Another scene takes the place of the present one, which undo brings back.
    fn depart(&mut self, departure: Departure, context: &egui::Context) {
        let view_state = self.view_state();
        let (path, document, is_saved) = match departure {
            Departure::Quit => {
                self.files.leaving.has_quit = true;
                return self.close(context, Ok(()));
            }
            Departure::New => {
                (None, Document { scene: self.files.new_scene(), view_state: ViewState::default() }, true)
            }
            Departure::Open(Some(path), document) => (Some(path), *document, true),
            Departure::Open(None, document) => {
                self.files.recovery.accept_offer();
                (None, *document, false)
            }
        };
        let before = std::mem::replace(&mut self.workspace.scene, document.scene);
        self.workspace.history.record_opening(before, view_state, path, is_saved);
        self.arrive(document.view_state);
    }

    /// Sets the window up for another scene.
    pub(crate) fn arrive(&mut self, view_state: ViewState) {
        self.workspace.timeline = Timeline::of(&self.workspace.scene, view_state.time);
        self.workspace.select([]);
        self.view.tools.put_down();
        self.view.viewpoint.look(view_state);
        self.messages.forget_problems();
    }
}
