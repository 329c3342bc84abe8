//! Opening and saving: data, scenes, paths, pictures and films. The reading and writing are errands.

use super::chooser::Purpose;
use super::messages::Tone;
use super::{App, recovery};
use crate::formats::json::Versioned;
use crate::formats::reel::Reel;
use crate::formats::{self, ReadOptions, cameras, files, png};
use crate::jobs::{Event, Film, complete};
use crate::render::{Renderer, View};
use crate::scene::{Document, Flight, LayerId, Outlook, Recipe};
use std::path::PathBuf;

#[derive(Default)]
pub struct Saving {
    pub path: Option<PathBuf>,
    /// How many edits there have been, and had been when the scene was last opened or saved.
    pub edits: u64,
    pub saved_edits: u64,
    title: String,
}

impl App {
    fn snapshot(&self) -> Document {
        Document { scene: self.scene.clone(), outlook: Outlook { time: self.clock.time, ..self.view.outlook } }
    }

    /// None if the scene is as it was saved, or is only files that were looked at.
    pub(super) fn unsaved_work(&self) -> Option<Document> {
        let changed = |layer: &crate::scene::Layer| {
            !layer.recipe.inputs().is_empty()
                || layer
                    .content()
                    .zip(layer.style.as_ref())
                    .is_some_and(|(content, style)| !style.is_suggested(content))
        };
        let is_work =
            self.document.path.is_some() || !self.scene.flight.keys.is_empty() || self.scene.layers.iter().any(changed);
        (self.document.edits != self.document.saved_edits && is_work).then(|| self.snapshot())
    }

    /// Keeps the settings, the unsaved work and the window's title up to date.
    pub(super) fn keep_up_files(&mut self, context: &egui::Context) {
        if let Err(error) = self.settings.write_changes() {
            self.messages.push(Tone::Warning, error.to_string());
        }
        if let Some(path) = self.recovery.due(self.document.edits + self.document.saved_edits, context) {
            let work = self.unsaved_work();
            self.runner.errand("", move |_, _| {
                recovery::keep(&path, work);
                Ok(Event::Done)
            });
        }
        let mark = if self.document.edits == self.document.saved_edits { "" } else { "*" };
        let title = self
            .document
            .path
            .as_ref()
            .map_or("Tetrascope".into(), |path| format!("{}{mark} – Tetrascope", files::stem(path)));
        if title != self.document.title {
            context.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.document.title = title;
        }
    }

    pub(super) fn open(&mut self, paths: &[PathBuf]) {
        self.settings.note_opened(paths);
        let mut data = Vec::new();
        for path in paths.iter().cloned() {
            match files::extension(&path).as_str() {
                Document::EXTENSION => self.runner.errand("Opening", |_, _| {
                    Document::open(&path).map(|document| Event::Scene(Some(path), document.into()))
                }),
                Flight::EXTENSION => self.runner.errand("Opening", move |_, _| Flight::open(&path).map(Event::Flight)),
                _ if cameras::are_at(&path) => {
                    self.runner.errand("Opening", move |_, _| cameras::read(&path).map(Event::Cameras))
                }
                _ => data.push(path),
            }
        }
        self.selected = self.scene.add_files(&data, &ReadOptions::default()).pop().or(self.selected);
    }

    pub(super) fn restore(&mut self) {
        if let Some(path) = self.recovery.offer().map(PathBuf::from) {
            self.runner.errand("Opening", move |_, _| {
                Document::open(&path).map(|document| Event::Scene(None, document.into()))
            });
        }
    }

    /// Puts a scene in the place of the present one, which undo brings back. One without a path is unsaved work.
    pub(super) fn adopt(&mut self, path: Option<PathBuf>, Document { scene, outlook }: Document) {
        if path.is_none() {
            self.recovery.accept_offer();
        }
        (self.timeline.shown, self.clock.time) = (!scene.flight.keys.is_empty(), outlook.time);
        (self.scene, self.document.path) = (scene, path);
        self.view.look(outlook);
    }

    pub(super) fn save_scene(&mut self, path: PathBuf) {
        let (document, edits) = (self.snapshot(), self.document.edits);
        self.runner.errand("Saving", move |_, _| document.save(&path).map(|()| Event::SavedScene(path, edits)));
    }

    pub(super) fn scene_saved(&mut self, path: PathBuf, edits: u64) {
        self.messages.push(Tone::Note, format!("Saved {}", path.display()));
        self.settings.note_opened(std::slice::from_ref(&path));
        (self.document.path, self.document.saved_edits) = (Some(path), edits);
    }

    /// A layer whose files could not be read; the selected one if it is such.
    pub(super) fn lost_layer(&self) -> Option<LayerId> {
        let mut layers = self.selected_layer().into_iter().chain(&self.scene.layers);
        layers
            .find(|layer| matches!(layer.recipe, Recipe::Files(..)) && self.scene.trouble(layer).is_some())
            .map(|layer| layer.id)
    }

    /// Other files that are missing are looked for in the same folder.
    fn relocate(&mut self, id: LayerId, found: Vec<PathBuf>) {
        for layer in self.scene.layers.iter_mut().filter(|layer| layer.stalled.is_some()) {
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

    /// Without a path, the picture goes to the clipboard.
    pub(super) fn save_picture(&mut self, path: Option<PathBuf>) {
        let (Document { mut scene, outlook }, gpu) = (self.snapshot(), self.gpu.clone());
        self.runner.errand("Drawing", move |device, warnings| {
            complete(device, &mut scene, true, warnings)?;
            let view = View::of(&outlook, scene.figure.size, &scene.figure);
            let still =
                Renderer::new(gpu, device)?.still(&scene.shown(), &view, &scene.figure, Some(outlook.orbit.target))?;
            device.progress().check()?;
            match (still.picture, path) {
                (Some(picture), Some(path)) => png::write(&path, &picture).map(|()| Event::Saved(path)),
                (picture, _) => Ok(picture.map_or(Event::Done, Event::Picture)),
            }
        });
    }

    fn save_film(&mut self, path: PathBuf) {
        let (Document { mut scene, outlook }, gpu) = (self.snapshot(), self.gpu.clone());
        self.runner.errand("Frame", move |device, warnings| {
            scene.figure.near = View::of(&outlook, scene.figure.size, &scene.figure).near;
            let reel = Reel::start(&path, scene.figure.size, scene.flight.frame_count(), scene.flight.rate)?;
            let film = Film::along(&scene.flight, scene.flight.frame_count(), &scene, outlook.time)?;
            film.shoot(device, &mut Renderer::new(gpu, device)?, scene, Some(reel), warnings)
                .map(|_| Event::Saved(path))
        });
    }

    pub(super) fn ask(&mut self, purpose: Purpose) {
        let scene =
            self.document.path.as_deref().filter(|_| !matches!(purpose, Purpose::Layer(_) | Purpose::Series(..)));
        let name = scene
            .map(files::stem)
            .or(self.selected_layer().map(|layer| files::stem(layer.name.as_ref())))
            .unwrap_or_default();
        self.chooser.ask(purpose, name, self.settings.typed_paths);
    }

    pub(super) fn take_in_files(&mut self, context: &egui::Context) {
        self.open(
            &context
                .input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect::<Vec<_>>()),
        );
        let Some((purpose, paths)) = self.chooser.show(context).filter(|(_, paths)| !paths.is_empty()) else { return };
        let path = paths[0].clone();
        match purpose {
            Purpose::Open | Purpose::OpenFolder => self.open(&paths),
            Purpose::Locate(id) => self.relocate(id, paths),
            Purpose::Scene => self.save_scene(path),
            Purpose::Picture => self.save_picture(Some(path)),
            Purpose::Film | Purpose::Frames => self.save_film(path),
            Purpose::Path => {
                let flight = self.scene.flight.clone();
                self.runner.errand("Saving", move |_, _| flight.write(&path).map(|()| Event::Saved(path)));
            }
            Purpose::Layer(content) => self.runner.errand("Saving", move |_, warnings| {
                formats::write(&path, &content.data, Default::default(), warnings).map(|()| Event::Saved(path))
            }),
            Purpose::Series(flow, first, series) => self.runner.errand("Member", move |device, warnings| {
                series.write(device, &flow.data, &first, &path, warnings).map(|_| Event::Saved(path))
            }),
        }
    }
}
