//! Opening data, scenes, camera paths and cameras.

use crate::runner::{Event, FileAccess, Runner};
use crate::workspace::Workspace;
use std::path::{Path, PathBuf};
use tetrascope_formats::files::Opener;
use tetrascope_formats::{ReadOptions, cameras, files, xyz};
use tetrascope_scene::{CameraPath, Document, LayerId, Operation, Recipe, Scene};

pub fn open(paths: &[PathBuf], reading: &ReadOptions, workspace: &mut Workspace, runner: &mut Runner) {
    let mut data = Vec::new();
    for path in paths.iter().cloned() {
        match files::extension(&path).as_str() {
            Document::EXTENSION => open_scene(&path, Some(path.clone()), runner),
            CameraPath::EXTENSION => runner.spawn_task_on(&path.clone(), FileAccess::Read, "Opening", move |_, _| {
                CameraPath::open(&path).map(|camera_path| Event::CameraPath(path, camera_path))
            }),
            _ if cameras::are_at(&path) => runner.spawn_task("Opening", move |device, warnings| {
                let cameras = cameras::read(&path, &Opener::new(device.progress()), warnings)?;
                Ok(Event::Cameras(path, cameras))
            }),
            _ => data.push(path),
        }
    }
    if let Some(last) = workspace.scene.add_files(&data, reading).pop() {
        workspace.select([last]);
    }
}

pub fn open_scene(path: &Path, saved_as: Option<PathBuf>, runner: &mut Runner) {
    let source = path.to_owned();
    runner.spawn_task_on(path, FileAccess::Read, "Opening", move |_, _| {
        Ok(Event::Scene(saved_as, Document::open(&source)?.into()))
    });
}

/// Tells a layer where its files are now. Other files that are missing are looked for in the same folder.
pub fn relocate(scene: &mut Scene, id: LayerId, found: Vec<PathBuf>) {
    for layer in scene.layers.iter_mut().filter(|layer| layer.results.failure.is_some()) {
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

pub fn load_pairs(id: LayerId, path: PathBuf, runner: &mut Runner) {
    runner.spawn_task("Reading the control points", move |device, warnings| {
        Ok(Event::Pairs(id, xyz::read_pairs(&path, &Opener::for_device(device), warnings)?))
    });
}

pub fn set_pairs(scene: &mut Scene, id: LayerId, pairs: Vec<[glam::DVec3; 2]>) {
    if let Some(Recipe::Derived(_, Operation::ControlPoints(own))) = scene.layer_mut(id).map(|layer| &mut layer.recipe)
    {
        own.pairs = pairs;
    }
}
