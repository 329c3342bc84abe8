//! The scene that is being worked on: with its history, the layers that are selected, and the moment that is shown.

use crate::timeline::Timeline;
use std::collections::HashMap;
use std::sync::Arc;
use tetrascope_algorithms::geometry::selection::Stroke;
use tetrascope_scene::{Content, History, Layer, LayerId, Operation, Recipe, Scene, State, Style};

#[derive(Default)]
pub struct Workspace {
    pub scene: Scene,
    pub history: History,
    pub timeline: Timeline,
    /// Whether the inspector shows the figure instead of a layer.
    pub shows_figure: bool,
    /// The first is the active one, which the inspector shows and the tools work on.
    selected: Vec<LayerId>,
    /// As of the last `refresh`.
    states: HashMap<LayerId, State>,
}

impl Workspace {
    /// Catches up with whatever has happened to the scene.
    pub fn refresh(&mut self) {
        self.states = self.scene.states();
        self.selected.retain(|&id| self.scene.layer(id).is_some_and(|layer| !layer.retired));
        if self.selected.is_empty() {
            self.selected.extend(self.scene.listed().next_back().map(|layer| layer.id));
        }
    }

    pub fn state(&self, id: LayerId) -> State {
        self.states.get(&id).copied().unwrap_or(State::Working)
    }

    pub fn unfinished_count(&self) -> usize {
        self.states.values().filter(|state| matches!(state, State::Working | State::Preview)).count()
    }

    pub fn selected(&self) -> &[LayerId] {
        &self.selected
    }

    pub fn select(&mut self, ids: impl IntoIterator<Item = LayerId>) {
        self.selected = ids.into_iter().collect();
        self.shows_figure = false;
    }

    /// Adds a layer to the selected ones, or takes it out unless it is the only one.
    pub fn toggle(&mut self, id: LayerId) {
        self.shows_figure = false;
        if !self.selected.contains(&id) {
            self.selected.push(id);
        } else if self.selected.len() > 1 {
            self.selected.retain(|&other| other != id);
        }
    }

    pub fn active_id(&self) -> Option<LayerId> {
        self.selected.first().copied()
    }

    pub fn active(&self) -> Option<&Layer> {
        self.scene.layer(self.active_id()?)
    }

    pub fn active_mut(&mut self) -> Option<&mut Layer> {
        self.scene.layer_mut(self.active_id()?)
    }

    pub fn active_content(&self) -> Option<&Arc<Content>> {
        self.active()?.content()
    }

    pub fn active_style_mut(&mut self) -> Option<&mut Style> {
        self.active_mut()?.style.as_mut()
    }

    /// Those that make up the active layer's selection.
    pub fn strokes(&self) -> &[Stroke] {
        self.active().and_then(|layer| layer.style.as_ref()).map_or(&[], |style| &style.selection)
    }

    /// Adds a step on the active layer, and makes that the active one.
    pub fn derive(&mut self, operation: Operation, name: &str, replaces: bool) {
        if let Some(input) = self.active_id() {
            let id = self.scene.derive(vec![input], operation, name, replaces);
            self.select([id]);
        }
    }

    /// A layer that is shown again catches up with the clock.
    pub fn set_visible(&mut self, id: LayerId, visible: bool) {
        let Some(layer) = self.scene.layer_mut(id).filter(|layer| layer.visible != visible) else { return };
        layer.visible = visible;
        if let Some(time) = self.timeline.time.filter(|_| visible) {
            layer.follow(time);
        }
    }

    pub fn show_only(&mut self, shown: &[LayerId]) {
        let listed: Vec<LayerId> = self.scene.listed().map(|layer| layer.id).collect();
        for id in listed {
            self.set_visible(id, shown.contains(&id));
        }
    }

    /// A layer whose files could not be read; the active one if it is such.
    pub fn lost_layer(&self) -> Option<LayerId> {
        let is_lost = |layer: &&Layer| {
            matches!(layer.recipe, Recipe::Files(..))
                && self.scene.trouble(layer).is_some_and(|error| *error != tetrascope_core::error::Error::Cancelled)
        };
        self.active().into_iter().chain(&self.scene.layers).find(is_lost).map(|layer| layer.id)
    }
}
