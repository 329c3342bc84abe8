//! The one table of commands, which feeds the menus, the bars, the shortcuts, the search and the help dialog.

use crate::panels::dock::DockTab;
use crate::viewport::tools::Tool;
use crate::widgets::icon;
use egui::{Key, KeyboardShortcut, Modifiers};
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
    ExportImage,
    ExportVideo,
    CopyImage,
    Screenshot,
    Preferences,
    Quit,

    Undo,
    Redo,
    Cancel,
    Rename,
    Duplicate,
    MoveUp,
    MoveDown,
    Hide,
    Solo,
    Remove,
    CopyScript,
    AddStep,
    UseCpu,

    Frame,
    FrameAll,
    Front,
    Right,
    Top,
    Orthographic,
    SetUp(Up),
    FlipUp,
    Figure,
    Panels,
    Dock(DockTab),
    LightTheme,

    Navigate,
    Use(Tool),
    Clip,
    Move,
    DeleteSelected,
    KeepSelected,
    SelectedToLayer,
    InvertSelection,
    ClearSelection,

    Play,
    StepBack,
    StepForward,
    Keyframes,
    AddKey,
    RemoveKey,
    OrbitPath,
    CapturePath,
    SavePath,

    Search,
    Keys,
    Manual,
    About,
}

pub struct Entry {
    pub command: Command,
    pub name: &'static str,
    pub icon: &'static str,
    pub keys: Option<KeyboardShortcut>,
}

pub struct Menu {
    pub title: &'static str,
    pub groups: &'static [&'static [Entry]],
}

const fn plain(command: Command, name: &'static str) -> Entry {
    Entry { command, name, icon: "", keys: None }
}

const fn keyed(command: Command, name: &'static str, icon: &'static str, modifiers: Modifiers, key: Key) -> Entry {
    Entry { command, name, icon, keys: Some(KeyboardShortcut::new(modifiers, key)) }
}

pub const BARE: Modifiers = Modifiers::NONE;
pub const CONTROL: Modifiers = Modifiers::COMMAND;
pub const SHIFTED: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

#[rustfmt::skip]
pub const MENUS: [Menu; 7] = { use Command::*; [
    Menu { title: "File", groups: &[
        &[keyed(New, "New scene", "", CONTROL, Key::N),
          keyed(Open, "Open", icon::OPEN, CONTROL, Key::O),
          keyed(OpenFolder, "Open folder", "", SHIFTED, Key::O),
          keyed(OpenByPath, "Open by path", "", CONTROL, Key::L),
          keyed(Reload, "Reload layer", "", BARE, Key::F5)],
        &[keyed(Save, "Save scene", icon::SAVE, CONTROL, Key::S),
          keyed(SaveAs, "Save scene as", "", SHIFTED, Key::S)],
        &[keyed(Export, "Export", icon::EXPORT, CONTROL, Key::E),
          keyed(ExportImage, "Export image", icon::IMAGE, CONTROL, Key::P),
          keyed(CopyImage, "Copy image", icon::COPY, SHIFTED, Key::P),
          keyed(Screenshot, "Screenshot of the window", "", BARE, Key::F12)],
        &[keyed(Preferences, "Preferences", "", CONTROL, Key::Comma),
          keyed(Quit, "Quit", "", CONTROL, Key::Q)],
    ]},
    Menu { title: "Edit", groups: &[
        &[keyed(Undo, "Undo", icon::UNDO, CONTROL, Key::Z),
          keyed(Redo, "Redo", icon::REDO, SHIFTED, Key::Z),
          keyed(Cancel, "Cancel", icon::CLOSE, BARE, Key::Escape)],
        &[keyed(Rename, "Rename layer", "", BARE, Key::F2),
          keyed(Duplicate, "Duplicate layer", "", CONTROL, Key::D),
          keyed(MoveUp, "Move layer up", "", CONTROL, Key::ArrowUp),
          keyed(MoveDown, "Move layer down", "", CONTROL, Key::ArrowDown),
          keyed(Hide, "Hide or show layer", "", BARE, Key::H),
          keyed(Solo, "Show only this", "", BARE, Key::O),
          keyed(Remove, "Remove layer", icon::REMOVE, BARE, Key::Delete),
          plain(CopyScript, "Copy as command line")],
    ]},
    Menu { title: "View", groups: &[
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
          keyed(Panels, "Side panels", "", BARE, Key::Tab),
          plain(Dock(DockTab::Plots), "Plots"),
          plain(Dock(DockTab::Log), "Message log"),
          plain(Dock(DockTab::Diagnostics), "Diagnostics"),
          plain(LightTheme, "Light theme")],
    ]},
    Menu { title: "Compute", groups: &[
        &[keyed(AddStep, "Add step", icon::ADD, BARE, Key::N)],
    ]},
    Menu { title: "Tools", groups: &[
        &[keyed(Navigate, "Navigate", icon::POINTER, BARE, Key::V),
          keyed(Use(Tool::Select), "Select", icon::SELECT, BARE, Key::L),
          keyed(Use(Tool::Probe), "Probe", icon::PROBE, BARE, Key::P),
          keyed(Use(Tool::Measure), "Measure", icon::RULER, BARE, Key::M),
          keyed(Use(Tool::Plot), "Plot", icon::PLOT, BARE, Key::J),
          keyed(Clip, "Clip", icon::CLIP, BARE, Key::C),
          keyed(Move, "Move", icon::MOVE, BARE, Key::R)],
        &[plain(DeleteSelected, "Delete selected"),
          plain(KeepSelected, "Keep selected"),
          plain(SelectedToLayer, "Make a layer of selected"),
          keyed(InvertSelection, "Invert selection", "", CONTROL, Key::I),
          keyed(ClearSelection, "Clear selection", "", SHIFTED, Key::A)],
        &[plain(Use(Tool::Pairs), "Align by point pairs"),
          plain(Use(Tool::Level), "Level by three points")],
    ]},
    Menu { title: "Video", groups: &[
        &[keyed(Play, "Play or pause", icon::PLAY, BARE, Key::Space),
          keyed(StepBack, "Previous frame", icon::BACK, BARE, Key::Comma),
          keyed(StepForward, "Next frame", icon::FORWARD, BARE, Key::Period)],
        &[keyed(Keyframes, "Camera keyframes", icon::VIDEO, BARE, Key::T),
          keyed(AddKey, "Add keyframe", icon::KEY, BARE, Key::K),
          keyed(RemoveKey, "Remove keyframe", icon::REMOVE, BARE, Key::Backspace),
          plain(OrbitPath, "Path round the view's target"),
          plain(CapturePath, "Path through the capture cameras")],
        &[plain(SavePath, "Save path"),
          plain(ExportVideo, "Export video")],
    ]},
    Menu { title: "Help", groups: &[
        &[keyed(Search, "Search", icon::SEARCH, CONTROL, Key::K),
          keyed(Keys, "Mouse and keys", "", BARE, Key::F1),
          plain(Manual, "Manual"),
          plain(About, "About Tetrascope")],
    ]},
]};

/// These are in no menu, and are offered where they help.
const REMEDIES: [Entry; 4] = [
    plain(Command::Locate, "Locate the file"),
    plain(Command::UseCpu, "Compute on the CPU"),
    plain(Command::Restore, "Restore unsaved work"),
    plain(Command::DiscardUnsaved, "Discard unsaved work"),
];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    MENUS.into_iter().flat_map(|menu| menu.groups).copied().flatten().chain(&REMEDIES)
}

impl Command {
    pub fn entry(self) -> &'static Entry {
        entries().find(|entry| entry.command == self).expect("every command is in the table")
    }

    /// Whether its keys also work while text is typed. Other keys may mean something to the field.
    pub fn interrupts_typing(self) -> bool {
        use Command::*;
        matches!(self, New | Open | OpenFolder | OpenByPath | Save | SaveAs | Export | ExportImage | CopyImage | Quit)
    }
}

impl Entry {
    pub fn shortcut(&self, context: &egui::Context) -> String {
        self.keys.map(|keys| context.format_shortcut(&keys)).unwrap_or_default()
    }
}
