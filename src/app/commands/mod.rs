//! How panels and keys ask for what they cannot do by editing the scene. It is done at the end of the frame.

mod actions;
pub mod availability;
pub mod steps;
pub mod table;

pub use table::Command;

use crate::document::chooser::Purpose;
use crate::widgets::buttons;
use availability::CommandState;
use egui::{Button, Key, Response, Ui};
use std::path::PathBuf;
use table::{BARE, CONTROL, Entry, SHIFTED};
use tetrascope_algorithms::demo::Demo;
use tetrascope_core::error::Error;
use tetrascope_scene::operations::OrNeed;
use tetrascope_scene::{LayerId, Step};

pub enum Action {
    Run(Command),
    Open(Vec<PathBuf>),
    OpenDemo(Demo),
    /// For a path, and then with those that were chosen; none if the user cancelled.
    Ask(Purpose),
    UseFiles(Purpose, Vec<PathBuf>),
    /// On the selected layers. One that takes two may be given the second.
    AddStep(Step, Option<LayerId>),
    /// One of a layer's measurements.
    ShowPlot(LayerId, usize),
    Report(Error),
}

impl From<Command> for Action {
    fn from(command: Command) -> Self {
        Self::Run(command)
    }
}

impl Action {
    /// These act on the history, so they wait until the frame's edits are in it.
    pub fn follows_edits(&self) -> bool {
        matches!(self, Self::Run(Command::Undo | Command::Redo | Command::Save) | Self::UseFiles(Purpose::Scene, _))
    }
}

#[derive(Default)]
pub struct Commands {
    /// Of every command, as of the start of the frame.
    states: Vec<CommandState>,
    queue: Vec<Action>,
    /// Given while text was being typed, and queued once that has been taken in.
    interrupting: Option<Command>,
}

impl Commands {
    pub fn push(&mut self, action: impl Into<Action>) {
        self.queue.push(action.into());
    }

    pub fn has_queue(&self) -> bool {
        !self.queue.is_empty() || self.interrupting.is_some()
    }

    pub fn take_queue(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.queue)
    }

    fn state(&self, command: Command) -> Option<&CommandState> {
        self.states.iter().find(|state| state.command == command)
    }

    pub fn availability(&self, command: Command) -> OrNeed<()> {
        self.state(command).map_or(Ok(()), |state| state.availability)
    }

    pub fn is_on(&self, command: Command) -> bool {
        self.state(command).is_some_and(|state| state.is_on)
    }

    /// Takes the commands' states, and reads the shortcuts unless a dialog or a menu has the keys.
    pub fn start_frame(&mut self, states: Vec<CommandState>, context: &egui::Context, is_blocked: bool) {
        self.states = states;
        self.queue.extend(self.interrupting.take().map(Action::Run));
        if is_blocked {
            return;
        }
        let is_typing = context.text_edit_focused();
        // A shortcut without Shift or Ctrl would match the same key with them too.
        for modifiers in [SHIFTED, CONTROL, BARE] {
            for entry in table::entries().filter(|entry| !is_typing || entry.command.interrupts_typing()) {
                if entry.keys.is_some_and(|keys| keys.modifiers == modifiers) && is_pressed(entry, context) {
                    self.take_shortcut(entry.command, is_typing, context);
                }
            }
        }
    }

    fn take_shortcut(&mut self, mut command: Command, is_typing: bool, context: &egui::Context) {
        // While a part of a layer is being selected, Delete never takes the whole.
        let is_selecting = self.is_on(Command::Use(crate::viewport::tools::Tool::Select));
        if command == Command::Remove && (is_selecting || self.availability(Command::ClearSelection).is_ok()) {
            command = Command::DeleteSelected;
        }
        if self.availability(command).is_err() {
            return;
        }
        if is_typing {
            // The field takes in what was typed when it loses the focus, which is by the next frame.
            context.memory_mut(|memory| memory.stop_text_input());
            context.request_repaint();
            self.interrupting = Some(command);
        } else {
            self.push(command);
        }
    }

    /// Any button, as the one of a command.
    pub fn button(&mut self, ui: &mut Ui, command: Command, button: Button) -> Response {
        let response = buttons::offered(ui, command.entry().name, button, self.availability(command));
        if response.clicked() {
            self.push(command);
        }
        response
    }

    /// For a bar: it shows `text`, and has its name and its keys in a tip.
    pub fn flat_button(&mut self, ui: &mut Ui, command: Command, text: impl Into<egui::RichText>) {
        let entry = command.entry();
        let is_on = self.is_on(command);
        let button = Button::new(text.into()).selected(is_on).frame_when_inactive(is_on);
        let tip = format!("{}   {}", entry.name, entry.shortcut(ui.ctx()));
        self.button(ui, command, button).on_hover_text(tip.trim());
    }

    pub fn icon_button(&mut self, ui: &mut Ui, command: Command) {
        self.flat_button(ui, command, egui::RichText::new(command.entry().icon).size(15.0));
    }

    pub fn menu_entry(&mut self, ui: &mut Ui, command: Command) {
        let entry = command.entry();
        let button = buttons::menu_entry(entry.name, self.is_on(command)).shortcut_text(entry.shortcut(ui.ctx()));
        self.button(ui, command, button);
    }
}

fn is_pressed(entry: &Entry, context: &egui::Context) -> bool {
    let Some(keys) = entry.keys else { return false };
    let is_tab = keys.logical_key == Key::Tab;
    // Shift+Tab starts a walk through the controls, and Tab then goes on with it.
    if is_tab && (context.memory(|memory| memory.focused().is_some()) || context.input(|input| input.modifiers.shift)) {
        return false;
    }
    let is_pressed = context.input_mut(|input| input.consume_shortcut(&keys));
    if is_pressed && is_tab {
        context.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    }
    is_pressed
}
