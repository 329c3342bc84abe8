//! What the user has put together: plain values that are cheap to clone, so that undo is keeping old ones.
//!
//! A layer says how it is to be made, and holds what was last made for it. Wherever the two disagree there is work to
//! do, which is all that sliders, undo and cancel need to know about each other.

mod cached;
mod camera_path;
mod classes;
mod cli_args;
mod coloring;
mod content;
pub mod controls;
mod dataset;
mod document;
mod engine;
mod evaluate;
mod export;
pub mod facts;
mod figure;
mod history;
mod layers;
mod measurement;
pub mod numbers;
pub mod operations;
mod orbit;
mod pick;
pub mod plots;
mod results;
mod script;
mod seed_controls;
mod seeding;
mod series;
mod state;
mod style;
#[cfg(test)]
mod tests;
mod work;

pub use camera_path::{CameraPath, Keyframe};
use cli_args::CliArgs;
pub use coloring::{Coloring, Colormap};
pub use content::{Arrows, Content, FieldSource, Highlight, ShownField};
pub use dataset::Dataset;
pub use document::Document;
pub use engine::{Engine, INTERNAL_ERROR, Measured, OpOutput, RunControl};
pub use evaluate::{add_demo, complete, evaluate, with_hierarchy};
pub use export::export;
pub use figure::{Background, Figure, ViewState};
pub use history::{History, Version};
pub use measurement::{Lengths, Measurement};
pub use operations::{Handles, Operation, Step, Subject, Tracing, flow_of};
pub use orbit::{Orbit, Up};
pub use pick::{Picked, pick};
pub use results::results;
pub use seeding::{Seeding, Shape};
pub use series::{Series, SeriesTarget};
pub use state::{Readiness, State};
pub use style::{Clip, Paths, Shading, Style};

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::Arc;
use tetrascope_algorithms::demo::Demo;
use tetrascope_core::data::{Bounds, NamedCamera, Warnings};
use tetrascope_core::error::Error;
use tetrascope_formats::ReadOptions;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LayerId(u64);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recipe {
    Files(Vec<PathBuf>, ReadOptions),
    Demo(Demo),
    Derived(Vec<LayerId>, Operation),
}

impl Recipe {
    pub fn inputs(&self) -> &[LayerId] {
        if let Self::Derived(inputs, _) = self { inputs } else { &[] }
    }
}

/// A recipe, with the content that each of its inputs had.
#[derive(Clone, PartialEq)]
pub struct EvalRequest {
    pub recipe: Recipe,
    pub inputs: Vec<Arc<Content>>,
}

#[derive(Clone, PartialEq)]
pub struct Evaluated {
    pub request: EvalRequest,
    pub content: Arc<Content>,
}

/// What has been computed for a layer. None of it is saved, and changing it is no edit.
#[derive(Clone, Default, PartialEq)]
pub struct Results {
    /// The last finished one, which a preview never replaces.
    pub evaluated: Option<Evaluated>,
    /// Shown in its place until the next is finished.
    pub preview: Option<Evaluated>,
    /// A request that failed or was cancelled, and is not tried again until something changes or the user asks.
    pub failure: Option<(EvalRequest, Error)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    pub id: LayerId,
    pub name: String,
    pub visible: bool,
    /// Removed by the user, and kept out of sight because other layers are made from it.
    pub retired: bool,
    pub recipe: Recipe,
    /// Whether its inputs are hidden when its first content arrives.
    pub replaces_input: bool,
    /// Whether it is made again for the time that the clock shows.
    pub follows_time: bool,
    /// None until the first content suggests one.
    pub style: Option<Style>,
    #[serde(skip)]
    pub results: Results,
    /// Whether it was added in this window and has never been finished, so that nothing is lost if it goes.
    #[serde(skip)]
    pub is_new: bool,
    /// Whether the clock has changed its recipe since the last finished result.
    #[serde(skip)]
    pub moved_by_clock: bool,
}

impl Layer {
    /// What it shows, which may be a preview or out of date; `Scene::states` tells.
    pub fn content(&self) -> Option<&Arc<Content>> {
        let shown = self.results.preview.as_ref().or(self.results.evaluated.as_ref());
        shown.map(|evaluated| &evaluated.content)
    }

    /// All that a scene file keeps of it.
    fn stored(&self) -> impl PartialEq {
        let Self { id, name, visible, retired, recipe, replaces_input, follows_time, style, .. } = self;
        (id, name, visible, retired, recipe, replaces_input, follows_time, style)
    }

    pub fn missing_field(&self) -> Option<String> {
        let style = self.style.as_ref()?;
        let content = self.content()?;
        let name =
            [&style.field, &style.second_field].into_iter().flatten().find(|name| content.field(name).is_none())?;
        Some(format!("{} is coloured by `{name}`, but its data has no such field.", self.name))
    }

    /// What there is to draw of it.
    pub fn item(&self) -> Option<Item> {
        Some((self.content().filter(|_| self.visible)?.clone(), self.style.clone()?))
    }
}

pub type Item = (Arc<Content>, Style);

/// The box that a camera should frame to show these.
pub fn focus(items: &[Item]) -> Bounds {
    items.iter().map(|(content, _)| content.focus).fold(Bounds::EMPTY, Bounds::join)
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub layers: Vec<Layer>,
    pub figure: Figure,
    #[serde(rename = "flight")]
    pub camera_path: Arc<CameraPath>,
    /// Where the photos of a capture were taken.
    pub captures: Arc<Vec<NamedCamera>>,
}

impl Scene {
    fn index_of(&self, id: LayerId) -> Option<usize> {
        // The ids rise along the list until the user reorders it.
        let sorted = self.layers.binary_search_by_key(&id.0, |layer| layer.id.0);
        sorted.ok().or_else(|| self.layers.iter().position(|layer| layer.id == id))
    }

    pub fn layer(&self, id: LayerId) -> Option<&Layer> {
        Some(&self.layers[self.index_of(id)?])
    }

    pub fn layer_mut(&mut self, id: LayerId) -> Option<&mut Layer> {
        self.index_of(id).map(|index| &mut self.layers[index])
    }

    /// Whether the two would be saved differently.
    pub fn differs_from(&self, other: &Self) -> bool {
        let same_layers = self.layers.iter().map(Layer::stored).eq(other.layers.iter().map(Layer::stored));
        !same_layers
            || self.figure != other.figure
            || self.camera_path != other.camera_path
            || self.captures != other.captures
    }

    /// Says of each visible layer that is coloured by a field which its data does not have.
    pub fn warn_of_missing_fields(&self, warnings: &mut Warnings) {
        for layer in self.listed().filter(|layer| layer.visible) {
            warnings.extend(layer.missing_field());
        }
    }

    /// The layers that the user sees in the list.
    pub fn listed(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.layers.iter().filter(|layer| !layer.retired)
    }

    /// What there is to draw.
    pub fn shown(&self) -> Vec<Item> {
        self.layers.iter().filter_map(Layer::item).collect()
    }

    /// From the first moment to the last that anything shows.
    pub fn time_span(&self) -> Option<[f64; 2]> {
        let spans = self.layers.iter().filter_map(|layer| layer.content()?.time_span());
        spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).filter(|[first, last]| first < last)
    }
}
