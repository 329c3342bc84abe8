//! The one table of commands, which feeds the toolbar, the shortcuts and the help sheet.

use super::theme::{self, icon};
use super::{App, forms};
use egui::{Key, KeyboardShortcut, Modifiers};

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Open,
    OpenByPath,
    Export,
    Redo,
    Undo,
    Remove,
    Frame,
    Play,
    StepBack,
    StepForward,
    Screenshot,
    Cancel,
    Help,
}

const COMMAND_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// A shortcut with Shift comes before the same one without, which would match it too.
const TABLE: [(Command, &str, &str, Modifiers, Key); 13] = [
    (Command::Open, "Open", icon::OPEN, Modifiers::COMMAND, Key::O),
    (Command::OpenByPath, "Open by path", icon::OPEN, Modifiers::COMMAND, Key::L),
    (Command::Export, "Export", icon::EXPORT, Modifiers::COMMAND, Key::E),
    (Command::Redo, "Redo", icon::REDO, COMMAND_SHIFT, Key::Z),
    (Command::Undo, "Undo", icon::UNDO, Modifiers::COMMAND, Key::Z),
    (Command::Remove, "Remove layer", icon::REMOVE, Modifiers::NONE, Key::Delete),
    (Command::Frame, "Frame", icon::FRAME, Modifiers::NONE, Key::F),
    (Command::Play, "Play or pause", icon::PLAY, Modifiers::NONE, Key::Space),
    (Command::StepBack, "Previous frame", icon::BACK, Modifiers::NONE, Key::Comma),
    (Command::StepForward, "Next frame", icon::FORWARD, Modifiers::NONE, Key::Period),
    (Command::Screenshot, "Screenshot", icon::CAMERA, Modifiers::NONE, Key::F12),
    (Command::Cancel, "Cancel", icon::CLOSE, Modifiers::NONE, Key::Escape),
    (Command::Help, "Help", icon::HELP, Modifiers::NONE, Key::F1),
];

const GESTURES: [(&str, &str); 5] = [
    ("Orbit", "Left drag"),
    ("Pan", "Right, middle or Shift+left drag"),
    ("Zoom to the cursor", "Wheel or pinch"),
    ("Fly", "W A S D, and Q E for down and up"),
    ("Fly faster, slower", "Shift, Alt"),
];

impl Command {
    /// These replace the scene, and are no edits of it.
    pub fn steps_through_history(&self) -> bool {
        matches!(self, Self::Undo | Self::Redo)
    }
}

impl App {
    fn allows(&self, command: Command) -> bool {
        let content = self.selected.and_then(|id| self.scene.layer(id)?.content());
        match command {
            Command::Export => {
                content.is_some_and(|content| !crate::formats::writable_extensions(content.data.kind()).is_empty())
            }
            Command::Undo => self.history.can_undo(),
            Command::Redo => self.history.can_redo(),
            Command::Remove => self.selected.is_some(),
            Command::Frame => content.is_some(),
            Command::Play | Command::StepBack | Command::StepForward => self.clock.time.is_some(),
            Command::Cancel => self.runner.running().is_some() || self.runner.saving().is_some(),
            Command::Open | Command::OpenByPath | Command::Screenshot | Command::Help => true,
        }
    }

    pub(super) fn carry_out(&mut self, command: Command, context: &egui::Context) {
        let layer = self.selected.and_then(|id| self.scene.layer(id));
        match command {
            Command::Open => self.chooser.ask_to_open(),
            Command::OpenByPath => self.chooser.ask_for_typed_path(),
            Command::Export => {
                if let Some((layer, content)) = layer.and_then(|layer| Some((layer, layer.content()?))) {
                    self.chooser.ask_to_export(&layer.name, super::chooser::Export::Layer(content.clone()));
                }
            }
            Command::Undo => self.history.undo(&mut self.scene),
            Command::Redo => self.history.redo(&mut self.scene),
            Command::Remove => {
                self.selected.into_iter().for_each(|id| self.scene.remove(id));
                self.runner.rest();
            }
            Command::Frame => {
                layer.and_then(|layer| layer.content()).into_iter().for_each(|content| self.view.frame(content.focus))
            }
            Command::Play => self.clock.playing ^= true,
            Command::StepBack => self.step_time(-1.0),
            Command::StepForward => self.step_time(1.0),
            Command::Screenshot => self.screenshots.take_numbered(context),
            Command::Cancel => self.runner.cancel(&mut self.scene),
            Command::Help => self.showing_help = !self.showing_help,
        }
        context.request_repaint();
    }

    pub(super) fn read_shortcuts(&mut self, context: &egui::Context) {
        if context.text_edit_focused() || self.chooser.is_open() || self.showing_help || context.any_popup_open() {
            return;
        }
        for (command, _, _, modifiers, key) in TABLE {
            if context.input_mut(|input| input.consume_key(modifiers, key)) && self.allows(command) {
                self.commands.push(command);
            }
        }
    }

    pub(super) fn command_button(&mut self, ui: &mut egui::Ui, command: Command, with_name: bool) {
        let Some(&(_, name, icon, modifiers, key)) = TABLE.iter().find(|row| row.0 == command) else { return };
        let button = egui::Button::new(if with_name { format!("{icon}  {name}") } else { icon.into() })
            .frame_when_inactive(false);
        let response = ui.add_enabled_ui(self.allows(command), |ui| forms::labelled(ui, name, button)).inner;
        let keys = ui.ctx().format_shortcut(&KeyboardShortcut::new(modifiers, key));
        self.commands.extend(response.on_hover_text(format!("{name} ({keys})")).clicked().then_some(command));
    }

    pub(super) fn help_sheet(&mut self, context: &egui::Context) {
        if !self.showing_help {
            return;
        }
        let keys = TABLE.map(|(_, name, _, modifiers, key)| {
            (name, context.format_shortcut(&KeyboardShortcut::new(modifiers, key)))
        });
        let sheet = egui::Modal::new(egui::Id::unique("help"))
            .frame(theme::side().corner_radius(8).inner_margin(20))
            .show(context, |ui| {
                ui.label(theme::strong("Mouse and keys", 16.0));
                egui::Grid::new("keys").spacing([32.0, 0.0]).show(ui, |ui| {
                    for (name, how) in GESTURES.map(|(name, how)| (name, how.to_owned())).into_iter().chain(keys) {
                        ui.label(name);
                        ui.label(theme::quiet(how));
                        ui.end_row();
                    }
                });
            });
        self.showing_help = !sheet.should_close();
    }
}
