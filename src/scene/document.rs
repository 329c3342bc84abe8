//! The `.tscope` file: a scene's recipes and styles, without the data, which it names by relative paths.

use super::{LayerId, Operation, Recipe, Scene, Style, ViewState};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use tetrascope_core::error::{InFile, Result, ensure, failure};
use tetrascope_formats::files::folder_of;
use tetrascope_formats::json::Versioned;

const MAX_LAYERS: usize = 2000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Document {
    pub scene: Scene,
    #[serde(default, rename = "outlook")]
    pub view_state: ViewState,
}

impl Versioned for Document {
    const VERSION: u32 = 2;
    const WHAT: &str = "a scene file";

    /// In version 1, a distance was always to the target's vertices.
    fn migrate(&mut self, version: u32) {
        for layer in self.scene.layers.iter_mut().filter(|_| version == 1) {
            if let Recipe::Derived(_, Operation::Distance(distance)) = &mut layer.recipe {
                distance.to_vertices = true;
            }
        }
    }
}

/// The same file, with no link and no `..` on the way to its folder, if that exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let real = dunce::canonicalize(folder_of(path)).ok().zip(path.file_name());
    Ok(real.map_or_else(|| std::path::absolute(path), |(folder, name)| Ok(folder.join(name)))?)
}

/// The way from a folder to a file. There is none to another drive or network share, so the whole path is given then.
fn relative_to(folder: &Path, file: PathBuf) -> PathBuf {
    if folder.components().next() != file.components().next() {
        return file;
    }
    pathdiff::diff_paths(&file, folder).unwrap_or(file)
}

impl Document {
    pub const EXTENSION: &str = "tscope";

    fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.scene
            .layers
            .iter_mut()
            .flat_map(|layer| if let Recipe::Files(paths, _) = &mut layer.recipe { &mut paths[..] } else { &mut [] })
    }

    /// Numbers the layers anew. Fails unless each is made from others of the scene, and none from itself.
    fn renumber(&mut self, mut next: impl FnMut() -> LayerId) -> Result<()> {
        let layers = &self.scene.layers;
        let ids: HashMap<LayerId, LayerId> = layers.iter().map(|layer| (layer.id, next())).collect();
        ensure!(ids.len() == layers.len(), "two layers have the same id");
        let is_valid = self.scene.evaluation_order().len() == layers.len();
        ensure!(is_valid, "a layer is made from itself, or from one that is not there");
        for layer in &mut self.scene.layers {
            layer.id = ids[&layer.id];
            if let Recipe::Derived(inputs, _) = &mut layer.recipe {
                for input in inputs.iter_mut() {
                    *input = ids[input];
                }
            }
        }
        Ok(())
    }

    pub fn save(mut self, path: &Path) -> Result<()> {
        // Whatever is saved must open again.
        self.check().in_file(path)?;
        let own = resolved(path).in_file(path)?;
        let mut numbers = 0..;
        for data in self.paths() {
            let relative = relative_to(folder_of(&own), resolved(data)?);
            let text =
                relative.to_str().ok_or_else(|| failure!("{} is not valid Unicode", data.display())).in_file(path)?;
            // Forward slashes are understood everywhere.
            *data = text.replace(std::path::MAIN_SEPARATOR, "/").into();
        }
        self.renumber(|| LayerId(numbers.next().unwrap_or(0)))?;
        self.write(path)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let mut document = Self::read(path)?;
        let own = resolved(path)?;
        for data in document.paths() {
            *data = folder_of(&own).join(&data);
        }
        document.check().and_then(|()| document.renumber(LayerId::fresh)).in_file(path)?;
        Ok(document)
    }

    fn check(&self) -> Result<()> {
        let Scene { layers, figure, camera_path, captures } = &self.scene;
        ensure!(layers.len() <= MAX_LAYERS, "{} layers are past the limit of {MAX_LAYERS}", layers.len());
        for layer in layers {
            let recipe = match &layer.recipe {
                Recipe::Files(paths, _) if paths.is_empty() => Err(failure!("it names no file")),
                Recipe::Derived(inputs, operation) => operation.check(inputs.len()),
                _ => Ok(()),
            };
            let style = layer.style.as_ref().map_or(Ok(()), Style::check);
            recipe.and(style).map_err(|error| error.context(&layer.name))?;
        }
        figure.check().and(camera_path.check())?;
        let views = [self.view_state.orbit.camera(figure.size), self.view_state.camera(figure.size)];
        for camera in captures.iter().map(|named| &named.camera).chain(&self.view_state.camera).chain(&views) {
            camera.check().map_err(|error| error.context("a camera"))?;
        }
        Ok(())
    }
}
