//! Undo and redo over whole scenes. Each step belongs to a document, which has its own file and its own camera, so that
//! undoing past the opening of a scene can never save one scene under the name of another.

use super::{Content, Layer, Results, Scene, ViewState};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_STEPS: usize = 500;

/// One state of one document.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Version {
    document: usize,
    revision: u64,
}

struct Step {
    scene: Scene,
    version: Version,
}

/// A scene that was opened or started anew.
#[derive(Default)]
struct Opened {
    path: Option<PathBuf>,
    /// The revision that needs no saving.
    saved: Option<u64>,
    /// As it was when another document took its place.
    view_state: ViewState,
}

pub struct History {
    past: Vec<Step>,
    future: Vec<Step>,
    /// Whether the last step may still take in more edits.
    open: bool,
    present: Version,
    last_revision: u64,
    documents: Vec<Opened>,
}

impl Default for History {
    fn default() -> Self {
        Self {
            past: Vec::new(),
            future: Vec::new(),
            open: false,
            present: Version::default(),
            last_revision: 0,
            documents: vec![Opened { saved: Some(0), ..Opened::default() }],
        }
    }
}

fn contents(results: &Results) -> impl Iterator<Item = &Arc<Content>> {
    let evaluated = results.evaluated.iter().chain(&results.preview);
    let of_failure = results.failure.iter().flat_map(|(request, _)| &request.inputs);
    evaluated.flat_map(|evaluated| evaluated.request.inputs.iter().chain([&evaluated.content])).chain(of_failure)
}

impl History {
    /// Notes an edit, given the scene before it. Edits until `close` form one step, as those of a drag should.
    pub fn record(&mut self, before: Scene) {
        if !std::mem::replace(&mut self.open, true) {
            self.past.drain(..(self.past.len() + 1).saturating_sub(MAX_STEPS));
            self.past.push(Step { scene: before, version: self.present });
        }
        self.future.clear();
        self.last_revision += 1;
        self.present.revision = self.last_revision;
    }

    pub fn close(&mut self) {
        self.open = false;
    }

    /// Notes that another document has taken the place of `before`, which was seen as `view_state`.
    pub fn record_opening(&mut self, before: Scene, view_state: ViewState, path: Option<PathBuf>, is_saved: bool) {
        self.documents[self.present.document].view_state = view_state;
        self.close();
        self.record(before);
        self.close();
        self.present.document = self.documents.len();
        self.documents.push(Opened { path, saved: is_saved.then_some(self.present.revision), view_state });
    }

    pub fn version(&self) -> Version {
        self.present
    }

    /// Where the present document is saved.
    pub fn path(&self) -> Option<&Path> {
        self.documents[self.present.document].path.as_deref()
    }

    pub fn is_saved(&self) -> bool {
        self.documents[self.present.document].saved == Some(self.present.revision)
    }

    /// The version need not be the present one any more.
    pub fn mark_saved(&mut self, version: Version, path: PathBuf) {
        for replaced in self.documents.iter_mut().filter(|document| document.path.as_ref() == Some(&path)) {
            replaced.saved = None;
        }
        let document = &mut self.documents[version.document];
        document.path = Some(path);
        document.saved = Some(version.revision);
    }

    /// Keeps the results that only other steps hold, the nearest steps first, within `budget` bytes. The others stay
    /// undoable, and are made again then. Returns what was let go, since freeing it takes time.
    pub fn trim(&mut self, present: &Scene, budget: usize) -> Vec<Results> {
        let mut kept: HashSet<_> =
            present.layers.iter().flat_map(|layer| contents(&layer.results)).map(Arc::as_ptr).collect();
        let mut left = budget;
        let mut dropped = Vec::new();
        let nearest_first = self.future.iter_mut().rev().chain(self.past.iter_mut().rev());
        for layer in nearest_first.flat_map(|step| &mut step.scene.layers) {
            let unseen = contents(&layer.results).filter(|content| !kept.contains(&Arc::as_ptr(content)));
            if let Some(rest) = left.checked_sub(unseen.map(|content| content.bytes()).sum()) {
                left = rest;
                kept.extend(contents(&layer.results).map(Arc::as_ptr));
            } else {
                dropped.push(std::mem::take(&mut layer.results));
            }
        }
        dropped
    }

    /// See `Scene::forget_results`.
    pub fn forget_results(&mut self, is_chosen: &dyn Fn(&Layer) -> bool) -> Vec<Results> {
        self.past.iter_mut().chain(&mut self.future).flat_map(|step| step.scene.forget_results(is_chosen)).collect()
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    /// `view_state` is the present one. Returns another if the step leads to another document.
    pub fn undo(&mut self, scene: &mut Scene, view_state: ViewState) -> Option<ViewState> {
        let earlier = self.past.pop()?;
        self.future.push(Step { scene: std::mem::replace(scene, earlier.scene), version: self.present });
        self.arrive_at(earlier.version, view_state)
    }

    /// As `undo`.
    pub fn redo(&mut self, scene: &mut Scene, view_state: ViewState) -> Option<ViewState> {
        let later = self.future.pop()?;
        self.past.push(Step { scene: std::mem::replace(scene, later.scene), version: self.present });
        self.arrive_at(later.version, view_state)
    }

    fn arrive_at(&mut self, version: Version, view_state: ViewState) -> Option<ViewState> {
        self.close();
        let left = std::mem::replace(&mut self.present, version);
        self.documents[left.document].view_state = view_state;
        (left.document != version.document).then(|| self.documents[version.document].view_state)
    }
}
