//! What is opened, saved, exported and recovered. The reading and writing are tasks.

pub mod chooser;
pub mod leaving;
pub mod opening;
pub mod outputs;
pub mod recovery;

use crate::Wake;
use crate::runner::{Event, FileAccess, Runner};
use crate::settings::Stored;
use crate::widgets::messages::Messages;
use crate::widgets::theme;
use crate::workspace::Workspace;
use chooser::{Chooser, Purpose};
use leaving::Leaving;
use outputs::Outputs;
use recovery::Recovery;
use std::path::{Path, PathBuf};
use tetrascope_core::error::InFile;
use tetrascope_formats::json::Versioned;
use tetrascope_formats::{ReadOptions, files};
use tetrascope_scene::{Background, Document, Figure, Layer, Recipe, Scene, ViewState};

pub struct Files {
    pub settings: Stored,
    pub chooser: Chooser,
    pub outputs: Outputs,
    pub leaving: Leaving,
    pub recovery: Recovery,
    /// Of the window.
    title: String,
}

/// Whether a layer is more than a file that was looked at.
fn is_work(layer: &Layer) -> bool {
    match (&layer.recipe, layer.content(), &layer.style) {
        (Recipe::Derived(..), ..) => true,
        (Recipe::Files(_, options), ..) if *options != ReadOptions::default() => true,
        (_, Some(content), Some(style)) => !style.is_suggested(content),
        _ => false,
    }
}

/// Whether the figure has more than what the theme and the files have put there.
fn has_own_figure(scene: &Scene) -> bool {
    let mut figure = scene.figure.clone();
    if figure.background == Background::LightStudio {
        figure.background = Background::Studio;
    }
    if scene
        .layers
        .iter()
        .any(|layer| layer.content().and_then(|content| content.length_unit) == Some(&figure.length_unit))
    {
        figure.length_unit.clear();
    }
    figure != Figure::default() && !scene.layers.is_empty()
}

pub fn has_unsaved_work(Workspace { scene, history, .. }: &Workspace) -> bool {
    let has_work = || {
        history.path().is_some()
            || !scene.camera_path.keys.is_empty()
            || has_own_figure(scene)
            || scene.layers.iter().any(is_work)
    };
    !history.is_saved() && has_work()
}

pub fn unsaved_work(workspace: &Workspace, view_state: ViewState) -> Option<Document> {
    has_unsaved_work(workspace).then(|| Document { scene: workspace.scene.clone(), view_state })
}

/// The scene's file, with a star if that is behind.
pub fn scene_name(workspace: &Workspace) -> Option<String> {
    let mark = if workspace.history.is_saved() { "" } else { "*" };
    Some(format!("{}{mark}", files::stem(workspace.history.path()?)))
}

pub fn save_scene(path: PathBuf, workspace: &Workspace, view_state: ViewState, runner: &mut Runner) {
    let document = Document { scene: workspace.scene.clone(), view_state };
    let version = workspace.history.version();
    runner.spawn_task_on(&path.clone(), FileAccess::Save, "Saving", move |_, _| {
        document.save(&path).map(|()| Event::SavedScene(path, version))
    });
}

pub fn save_camera_path(path: PathBuf, scene: &Scene, runner: &mut Runner) {
    let camera_path = scene.camera_path.clone();
    runner.spawn_task_on(&path.clone(), FileAccess::Save, "Saving", move |_, _| {
        camera_path.write(&path)?;
        path.canonicalize().map(Event::Saved).in_file(&path)
    });
}

impl Files {
    pub fn new(home: Option<&Path>, wake: Wake, messages: &mut Messages) -> Self {
        Self {
            settings: Stored::open(home, messages),
            chooser: Chooser::new(wake),
            outputs: Outputs::default(),
            leaving: Leaving::default(),
            recovery: Recovery::open(home, messages),
            title: String::new(),
        }
    }

    pub fn new_scene(&self) -> Scene {
        Scene {
            figure: Figure { background: theme::backdrop(self.settings.light), ..Figure::default() },
            ..Scene::default()
        }
    }

    pub fn has_requests(&self) -> bool {
        self.outputs.is_waiting() || self.leaving.is_requested()
    }

    /// Whether a question waits for the user's answer.
    pub fn is_asking(&self) -> bool {
        self.chooser.is_open() || self.leaving.is_asking()
    }

    pub fn ask(&mut self, purpose: Purpose, workspace: &Workspace) {
        let is_data = matches!(purpose, Purpose::Data { .. } | Purpose::Site(_));
        let of_scene = workspace.history.path().filter(|_| !is_data).map(files::stem);
        let of_layer = workspace.active().map(|layer| workspace.scene.file_name_for(layer));
        self.chooser.ask(purpose, of_scene.or(of_layer).unwrap_or_default(), self.settings.typed_paths);
    }

    /// Keeps the settings, the unsaved work and the window's title up to date.
    pub fn keep_up(
        &mut self,
        workspace: &Workspace,
        view_state: ViewState,
        runner: &mut Runner,
        context: &egui::Context,
    ) {
        let is_dragging = context.input(|input| input.pointer.any_down());
        if !is_dragging && let Some((path, settings)) = self.settings.take_changes() {
            runner.spawn_task_on(&path.clone(), FileAccess::Save, "", move |_, _| {
                Ok(settings.save(&path).map_or_else(|error| Event::Warning(error.to_string()), |()| Event::Done))
            });
        }
        if let Some(path) = self.recovery.due((workspace.history.version(), workspace.history.is_saved()), context) {
            let work = unsaved_work(workspace, view_state);
            runner.spawn_task_on(&path.clone(), FileAccess::Save, "", move |_, _| {
                recovery::keep(&path, work);
                Ok(Event::Done)
            });
        }
        let title = scene_name(workspace).map_or("Tetrascope".into(), |name| format!("{name} – Tetrascope"));
        if title != self.title {
            context.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}
