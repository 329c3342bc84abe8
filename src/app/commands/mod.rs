//! The one table of commands, which feeds the menus, the toolbar, the shortcuts, the search and the help dialog.

pub mod actions;
pub mod presets;

use crate::App;
use crate::viewport::tools::Tool;
use crate::widgets::forms;
use crate::widgets::theme::icon;
use egui::{Key, KeyboardShortcut, Modifiers};
use glam::DVec3;
use tetrascope_scene::Up;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Command {
    New,
    Open,
    OpenFolder,
    OpenByPath,
    Reload,
    Locate,
    Save,
    SaveAs,
    Restore,
    DiscardUnsaved,
    Export,
    SaveImage,
    CopyImage,
    Screenshot,
    Quit,
    Undo,
    Redo,
    Rename,
    Duplicate,
    MoveUp,
    MoveDown,
    Remove,
    CopyScript,
    Cancel,
    UseCpu,
    Frame,
    FrameAll,
    Front,
    Right,
    Top,
    Orthographic,
    SetUp(Up),
    FlipUp,
    LightTheme,
    TypedPaths,
    Figure,
    Use(Tool),
    Play,
    StepBack,
    StepForward,
    Timeline,
    AddKey,
    RemoveKey,
    OrbitPath,
    CapturePath,
    SavePath,
    SaveVideo,
    SaveFrames,
    Search,
    Help,
}

pub struct Entry {
    pub command: Command,
    pub name: &'static str,
    pub icon: &'static str,
    pub keys: Option<KeyboardShortcut>,
}

const fn plain(command: Command, name: &'static str) -> Entry {
    Entry { command, name, icon: "", keys: None }
}

const fn keyed(command: Command, name: &'static str, icon: &'static str, modifiers: Modifiers, key: Key) -> Entry {
    Entry { command, name, icon, keys: Some(KeyboardShortcut::new(modifiers, key)) }
}

const BARE: Modifiers = Modifiers::NONE;
const CONTROL: Modifiers = Modifiers::COMMAND;
const SHIFTED: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Each menu, as groups of commands. Those of the last, which has no name, are offered only where they help.
#[rustfmt::skip]
pub const MENUS: [(&str, &[&[Entry]]); 7] = { use Command::*; [
    ("File", &[
        &[keyed(New, "New scene", "", CONTROL, Key::N),
          keyed(Open, "Open", icon::OPEN, CONTROL, Key::O),
          keyed(OpenFolder, "Open folder", "", SHIFTED, Key::O),
          keyed(OpenByPath, "Open by path", "", CONTROL, Key::L),
          keyed(Reload, "Reload layer", "", BARE, Key::F5)],
        &[keyed(Save, "Save scene", icon::SAVE, CONTROL, Key::S),
          keyed(SaveAs, "Save scene as", "", SHIFTED, Key::S),
          keyed(Export, "Export layer", icon::EXPORT, CONTROL, Key::E)],
        &[keyed(SaveImage, "Save image", icon::IMAGE, CONTROL, Key::P),
          keyed(CopyImage, "Copy image", icon::COPY, SHIFTED, Key::P),
          keyed(Screenshot, "Screenshot of the window", icon::CAMERA, BARE, Key::F12)],
        &[keyed(Quit, "Quit", "", CONTROL, Key::Q)],
    ]),
    ("Edit", &[
        &[keyed(Undo, "Undo", icon::UNDO, CONTROL, Key::Z),
          keyed(Redo, "Redo", icon::REDO, SHIFTED, Key::Z),
          keyed(Cancel, "Cancel", icon::CLOSE, BARE, Key::Escape)],
        &[keyed(Rename, "Rename layer", "", BARE, Key::F2),
          keyed(Duplicate, "Duplicate layer", icon::COPY, CONTROL, Key::D),
          keyed(MoveUp, "Move layer up", "", CONTROL, Key::ArrowUp),
          keyed(MoveDown, "Move layer down", "", CONTROL, Key::ArrowDown),
          keyed(Remove, "Remove layer", icon::REMOVE, BARE, Key::Delete),
          plain(CopyScript, "Copy as command line")],
    ]),
    ("View", &[
        &[keyed(Frame, "Frame layer", icon::FRAME, BARE, Key::F),
          keyed(FrameAll, "Frame everything", "", BARE, Key::Home),
          keyed(Front, "From the front", "", BARE, Key::Num1),
          keyed(Right, "From the right", "", BARE, Key::Num3),
          keyed(Top, "From the top", "", BARE, Key::Num7),
          keyed(Orthographic, "Orthographic", icon::PERSPECTIVE, BARE, Key::Num5)],
        &[plain(SetUp(Up::Z), "Z is up"),
          plain(SetUp(Up::Y), "Y is up"),
          plain(SetUp(Up::NegY), "−Y is up"),
          keyed(FlipUp, "Turn upside down", "", BARE, Key::U)],
        &[keyed(Figure, "Figure settings", icon::IMAGE, BARE, Key::G),
          plain(LightTheme, "Light theme"),
          plain(TypedPaths, "Type paths instead of dialogs")],
    ]),
    ("Tools", &[
        &[keyed(Use(Tool::Probe), "Probe", icon::PROBE, BARE, Key::P),
          keyed(Use(Tool::Measure), "Measure", icon::RULER, BARE, Key::M),
          keyed(Use(Tool::Lasso), "Lasso", icon::LASSO, BARE, Key::L),
          plain(Use(Tool::Pairs), "Align by point pairs"),
          plain(Use(Tool::Level), "Level by three points")],
    ]),
    ("Video", &[
        &[keyed(Play, "Play or pause", icon::PLAY, BARE, Key::Space),
          keyed(StepBack, "Previous frame", icon::BACK, BARE, Key::Comma),
          keyed(StepForward, "Next frame", icon::FORWARD, BARE, Key::Period)],
        &[keyed(Timeline, "Timeline", icon::VIDEO, BARE, Key::T),
          keyed(AddKey, "Add keyframe", icon::KEY, BARE, Key::K),
          keyed(RemoveKey, "Remove keyframe", icon::REMOVE, BARE, Key::Backspace),
          plain(OrbitPath, "Path round the view's target"),
          plain(CapturePath, "Path through the capture cameras")],
        &[plain(SavePath, "Save path"),
          plain(SaveVideo, "Save video as MP4"),
          plain(SaveFrames, "Save video as PNG frames")],
    ]),
    ("Help", &[
        &[keyed(Search, "Search commands", icon::SEARCH, CONTROL, Key::K),
          keyed(Help, "Mouse and keys", icon::HELP, BARE, Key::F1)],
    ]),
    ("", &[
        &[plain(Locate, "Locate the file"),
          plain(UseCpu, "Compute on the CPU"),
          plain(Restore, "Restore unsaved work"),
          plain(DiscardUnsaved, "Discard unsaved work")],
    ]),
]};

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    MENUS.into_iter().flat_map(|(_, groups)| groups).copied().flatten()
}

impl Command {
    pub fn entry(self) -> &'static Entry {
        entries().find(|entry| entry.command == self).expect("every command is in the table")
    }

    /// These act on the history, so they wait until the frame's edits are in it.
    pub fn follows_edits(&self) -> bool {
        matches!(self, Self::Undo | Self::Redo | Self::Save)
    }

    /// Whether its keys also work while text is typed. Other keys may mean something to the field.
    fn interrupts_typing(self) -> bool {
        use Command::*;
        matches!(self, New | Open | OpenFolder | OpenByPath | Save | SaveAs | Export | SaveImage | CopyImage | Quit)
    }

    /// The side from which it shows the scene.
    pub fn direction(self, up: Up) -> DVec3 {
        up.frame()
            * match self {
                Self::Right => DVec3::X,
                Self::Top => DVec3::Z,
                _ => DVec3::NEG_Y,
            }
    }
}

impl Entry {
    pub fn shortcut(&self, context: &egui::Context) -> String {
        self.keys.map(|keys| context.format_shortcut(&keys)).unwrap_or_default()
    }
}

impl App {
    pub(crate) fn read_shortcuts(&mut self, context: &egui::Context) {
        self.commands.extend(self.interrupting.take());
        if self.chooser.is_open() || self.dialog.is_some() || egui::Popup::is_any_open(context) {
            return;
        }
        let is_typing = context.text_edit_focused();
        // A shortcut without Shift or Ctrl would match the same key with them too.
        for modifiers in [SHIFTED, CONTROL, BARE] {
            for entry in entries().filter(|entry| !is_typing || entry.command.interrupts_typing()) {
                let keys = entry.keys.filter(|keys| keys.modifiers == modifiers);
                let pressed = keys.is_some_and(|keys| context.input_mut(|input| input.consume_shortcut(&keys)));
                if !pressed || !self.allows(entry.command) {
                    continue;
                }
                if is_typing {
                    // The field takes in what was typed when it loses the focus, which is by the next frame.
                    context.memory_mut(|memory| memory.stop_text_input());
                    context.request_repaint();
                    self.interrupting = Some(entry.command);
                } else if entry.command == Command::Remove && self.tools.active == Some(Tool::Lasso) {
                    self.apply_lasso(false);
                } else {
                    self.commands.push(entry.command);
                }
            }
        }
    }

    fn command_widget(&mut self, ui: &mut egui::Ui, command: Command, button: egui::Button) -> egui::Response {
        let button = button.selected(self.is_on(command));
        let response =
            ui.add_enabled_ui(self.allows(command), |ui| forms::labelled(ui, command.entry().name, button)).inner;
        if response.clicked() {
            self.commands.push(command);
        }
        response
    }

    /// For a bar.
    pub(crate) fn command_button(&mut self, ui: &mut egui::Ui, command: Command, with_name: bool) {
        let entry @ Entry { name, icon, .. } = command.entry();
        let text = if with_name { format!("{icon}  {name}").trim().into() } else { icon.to_string() };
        let button = egui::Button::new(text).frame_when_inactive(self.is_on(command));
        self.command_widget(ui, command, button).on_hover_text(format!("{name}   {}", entry.shortcut(ui.ctx())).trim());
    }

    /// For a menu or a panel.
    pub(crate) fn command_item(&mut self, ui: &mut egui::Ui, command: Command) {
        let entry = command.entry();
        let button = egui::Button::new(entry.name).shortcut_text(entry.shortcut(ui.ctx()));
        self.command_widget(ui, command, button);
    }
}
