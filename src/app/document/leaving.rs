//! Leaving a scene, for another or by closing the window, and the question that comes first if work would be lost.

use crate::App;
use crate::FileAccess;
use crate::commands::Command;
use crate::panels::dialogs::Dialog;
use crate::widgets::theme;
use std::path::PathBuf;
use tetrascope_formats::files;
use tetrascope_scene::{Document, Scene};

pub enum Departure {
    New,
    /// With where it is to be saved again. One without a path is unsaved work from an earlier window.
    Open(Option<PathBuf>, Box<Document>),
    Quit,
}

pub enum Answer {
    Save,
    Leave,
    Stay,
}

impl App {
    /// Asks first, if there is unsaved work or an export that would be cut off.
    pub(crate) fn request_departure(&mut self, departure: Departure, context: &egui::Context) {
        if self.runner.has_file_task(FileAccess::Save) && !self.history.is_saved() {
            self.after_saving = Some(departure);
        } else if self.has_unsaved_work() || (matches!(departure, Departure::Quit) && self.is_exporting()) {
            self.dialog = Some(Dialog::Leaving(departure));
            context.request_repaint();
        } else {
            self.depart(departure, context);
        }
    }

    /// Goes on with a departure that waited for the scene to be saved. If that was not done, the question comes again.
    pub(crate) fn resume_departure(&mut self, context: &egui::Context) {
        if !self.chooser.is_open()
            && !self.runner.has_file_task(FileAccess::Save)
            && let Some(departure) = self.after_saving.take()
        {
            self.request_departure(departure, context);
            context.request_repaint();
        }
    }

    /// Another scene takes the place of the present one, which undo brings back.
    fn depart(&mut self, departure: Departure, context: &egui::Context) {
        let view_state = self.view_state();
        let (path, document, is_saved) = match departure {
            Departure::Quit => {
                self.is_abandoned = true;
                return self.close(context, Ok(()));
            }
            Departure::New => (None, Document { scene: Scene::default(), view_state: Default::default() }, true),
            Departure::Open(Some(path), document) => (Some(path), *document, true),
            Departure::Open(None, document) => {
                self.recovery.accept_offer();
                (None, *document, false)
            }
        };
        let before = std::mem::replace(&mut self.scene, document.scene);
        self.history.record_opening(before, view_state, path, is_saved);
        self.arrive(document.view_state);
        context.request_repaint();
    }

    pub(crate) fn take_answer(&mut self, answer: Answer, departure: Departure, context: &egui::Context) {
        match answer {
            Answer::Save => {
                self.execute(Command::Save, context);
                self.after_saving = Some(departure);
            }
            Answer::Leave => self.depart(departure, context),
            Answer::Stay => {}
        }
    }

    pub(crate) fn leaving_question(&self, ui: &mut egui::Ui, departure: &Departure) -> Option<Answer> {
        ui.set_width(380.0);
        let is_unsaved = self.has_unsaved_work();
        let name = self.history.path().map_or("this scene".into(), files::stem);
        let title = if is_unsaved { format!("Save the changes to {name}?") } else { "Quit before it is saved?".into() };
        ui.label(theme::strong(title, 15.0));
        if is_unsaved {
            ui.label(theme::quiet("Its layers and their settings are not in a scene file yet."));
        }
        if matches!(departure, Departure::Quit) && self.is_exporting() {
            ui.label(theme::quiet("An export has not finished, and quitting cancels it."));
        }
        ui.add_space(6.0);
        let mut answer = None;
        ui.horizontal(|ui| {
            if is_unsaved && ui.add(egui::Button::new("Save").selected(true)).clicked() {
                answer = Some(Answer::Save);
            }
            if ui.button(if is_unsaved { "Don't save" } else { "Quit" }).clicked() {
                answer = Some(Answer::Leave);
            }
            if ui.button("Cancel").clicked() {
                answer = Some(Answer::Stay);
            }
        });
        answer
    }
}
