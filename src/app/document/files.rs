//! Opening data, scenes and paths, and saving scenes and paths. The reading and writing are tasks.

use crate::App;
use crate::Event;
use crate::FileAccess;
use crate::document::chooser::Purpose;
use crate::document::leaving::Departure;
use crate::document::outputs::Product;
use crate::document::recovery;
use crate::widgets::messages::Tone;
use std::path::{Path, PathBuf};
use tetrascope_core::error::InFile;
use tetrascope_formats::files::Opener;
use tetrascope_formats::json::Versioned;
use tetrascope_formats::{ReadOptions, cameras, files};
use tetrascope_scene::{CameraPath, Document, Figure, Layer, LayerId, Recipe, State, Version, ViewState};

/// Whether a layer is more than a file that was looked at.
fn is_work(layer: &Layer) -> bool {
    match (&layer.recipe, layer.content(), &layer.style) {
        (Recipe::Derived(..), ..) => true,
        (Recipe::Files(_, options), ..) if *options != ReadOptions::default() => true,
        (_, Some(content), Some(style)) => !style.is_suggested(content),
        _ => false,
    }
}

impl App {
    pub(crate) fn view_state(&self) -> ViewState {
        ViewState { time: self.clock.time, ..self.view.view_state }
    }

    fn snapshot(&self) -> Document {
        Document { scene: self.scene.clone(), view_state: self.view_state() }
    }

    pub(crate) fn has_unsaved_work(&self) -> bool {
        let scene = &self.scene;
        let has_work = self.history.path().is_some()
            || !scene.camera_path.keys.is_empty()
            || (scene.figure != Figure::default() && !scene.layers.is_empty())
            || scene.layers.iter().any(is_work);
        has_work && !self.history.is_saved()
    }

    pub(crate) fn unsaved_work(&self) -> Option<Document> {
        self.has_unsaved_work().then(|| self.snapshot())
    }

    /// Keeps the settings, the unsaved work and the window's title up to date.
    pub(crate) fn keep_up_files(&mut self, context: &egui::Context) {
        if let Some((path, settings)) = self.settings.take_changes() {
            self.runner.spawn_task_on(&path.clone(), FileAccess::Save, "", move |_, _| {
                Ok(settings.save(&path).map_or_else(|error| Event::Warning(error.to_string()), |()| Event::Done))
            });
        }
        if let Some(path) = self.recovery.due((self.history.version(), self.history.is_saved()), context) {
            let work = self.unsaved_work();
            self.runner.spawn_task_on(&path.clone(), FileAccess::Save, "", move |_, _| {
                recovery::keep(&path, work);
                Ok(Event::Done)
            });
        }
        let mark = if self.history.is_saved() { "" } else { "*" };
        let title = match self.history.path() {
            Some(path) => format!("{}{mark} – Tetrascope", files::stem(path)),
            None => "Tetrascope".into(),
        };
        if title != self.title {
            context.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    pub(crate) fn open(&mut self, paths: &[PathBuf]) {
        let mut data = Vec::new();
        for path in paths.iter().cloned() {
            match files::extension(&path).as_str() {
                Document::EXTENSION => self.open_scene(&path, Some(path.clone())),
                CameraPath::EXTENSION => {
                    self.runner.spawn_task_on(&path.clone(), FileAccess::Read, "Opening", move |_, _| {
                        CameraPath::open(&path).map(|camera_path| Event::CameraPath(path, camera_path))
                    })
                }
                _ if cameras::are_at(&path) => self.runner.spawn_task("Opening", move |device, warnings| {
                    let cameras = cameras::read(&path, &Opener::new(device.progress()), warnings)?;
                    Ok(Event::Cameras(path, cameras))
                }),
                _ => data.push(path),
            }
        }
        self.selected = self.scene.add_files(&data, &ReadOptions::default()).pop().or(self.selected);
    }

    fn open_scene(&mut self, path: &Path, saved_as: Option<PathBuf>) {
        let source = path.to_owned();
        self.runner.spawn_task_on(path, FileAccess::Read, "Opening", move |_, _| {
            Ok(Event::Scene(saved_as, Document::open(&source)?.into()))
        });
    }

    pub(crate) fn restore(&mut self) {
        if let Some(path) = self.recovery.offer().map(PathBuf::from) {
            self.open_scene(&path, None);
        }
    }

    pub(crate) fn scene_opened(&mut self, path: Option<PathBuf>, document: Box<Document>) {
        self.settings.note_opened(path.as_slice());
        self.departure = Some(Departure::Open(path, document));
    }

    /// Sets the window up for another scene.
    pub(crate) fn arrive(&mut self, view_state: ViewState) {
        self.timeline = Default::default();
        self.timeline.shown = !self.scene.camera_path.keys.is_empty();
        self.clock = Default::default();
        self.clock.time = view_state.time;
        self.tools = Default::default();
        self.view.look(view_state);
        self.messages.forget_problems();
    }

    pub(crate) fn save_scene(&mut self, path: PathBuf) {
        let document = self.snapshot();
        let version = self.history.version();
        self.runner.spawn_task_on(&path.clone(), FileAccess::Save, "Saving", move |_, _| {
            document.save(&path).map(|()| Event::SavedScene(path, version))
        });
    }

    pub(crate) fn scene_saved(&mut self, path: PathBuf, version: Version) {
        self.messages.push(Tone::Note, format!("Saved {}", path.display()));
        self.settings.note_opened(std::slice::from_ref(&path));
        self.history.mark_saved(version, path);
    }

    /// Has these layers made again, now and wherever undo leads.
    pub(crate) fn forget_results(&mut self, is_chosen: &dyn Fn(&Layer) -> bool) {
        let mut forgotten = self.scene.forget_results(is_chosen);
        forgotten.extend(self.history.forget_results(is_chosen));
        if !forgotten.is_empty() {
            self.runner.discard(forgotten);
        }
    }

    /// A layer whose files could not be read; the selected one if it is such.
    pub(crate) fn lost_layer(&self) -> Option<LayerId> {
        let states = self.scene.states();
        let is_lost = |layer: &&Layer| matches!(layer.recipe, Recipe::Files(..)) && states[&layer.id] == State::Failed;
        self.selected_layer().into_iter().chain(&self.scene.layers).find(is_lost).map(|layer| layer.id)
    }

    /// Other files that are missing are looked for in the same folder.
    fn relocate(&mut self, id: LayerId, found: Vec<PathBuf>) {
        for layer in self.scene.layers.iter_mut().filter(|layer| layer.results.failure.is_some()) {
            let Recipe::Files(paths, _) = &mut layer.recipe else { continue };
            let moved: Vec<PathBuf> =
                paths.iter().map(|path| found[0].with_file_name(path.file_name().unwrap_or_default())).collect();
            if layer.id == id && (paths.len() == 1 || found.len() > 1) {
                paths.clone_from(&found);
            } else if moved.iter().all(|path| path.exists()) {
                *paths = moved;
            }
        }
    }

    pub(crate) fn ask(&mut self, purpose: Purpose) {
        let scene = self.history.path().filter(|_| !matches!(purpose, Purpose::Layer(..) | Purpose::Series(..)));
        let of_layer = self.selected_layer().map(|layer| files::stem(layer.name.as_ref()));
        let name = scene.map(files::stem).or(of_layer).unwrap_or_default();
        self.chooser.ask(purpose, name, self.settings.typed_paths);
    }

    pub(crate) fn take_in_files(&mut self, context: &egui::Context) {
        let dropped: Vec<PathBuf> =
            context.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        self.open(&dropped);
        let Some((purpose, paths)) = self.chooser.show(context, &mut self.messages) else { return };
        let Some(path) = paths.first().cloned() else {
            self.after_saving = None;
            return;
        };
        match purpose {
            Purpose::Open | Purpose::OpenFolder => self.open(&paths),
            Purpose::Locate(id) => self.relocate(id, paths),
            Purpose::Scene => self.save_scene(path),
            Purpose::Path => {
                let camera_path = self.scene.camera_path.clone();
                self.runner.spawn_task_on(&path.clone(), FileAccess::Save, "Saving", move |_, _| {
                    camera_path.write(&path)?;
                    path.canonicalize().map(Event::Saved).in_file(&path)
                });
            }
            Purpose::Image => self.request_output(Product::Image, Some(path)),
            Purpose::Video | Purpose::Frames => self.request_output(Product::Video, Some(path)),
            Purpose::Layer(id, _) => self.request_output(Product::Layer(id), Some(path)),
            Purpose::Series(flow, first, series) => {
                self.request_output(Product::Series(flow, first, series), Some(path))
            }
        }
    }
}
