//! Undo and redo over whole scenes.

use super::{Content, Layer, Scene};
use std::collections::HashSet;
use std::sync::Arc;

const MAX_STEPS: usize = 500;

#[derive(Default)]
pub struct History {
    past: Vec<Scene>,
    future: Vec<Scene>,
    /// Whether the last step may still take in more edits.
    open: bool,
}

impl History {
    /// Notes an edit, given the scene before it. Edits until `close` form one step, as those of a drag should.
    pub fn record(&mut self, before: Scene) {
        if !std::mem::replace(&mut self.open, true) {
            self.past.drain(..(self.past.len() + 1).saturating_sub(MAX_STEPS));
            self.past.push(before);
        }
        self.future.clear();
    }

    pub fn close(&mut self) {
        self.open = false;
    }

    /// Keeps the results that only other steps hold, the nearest steps first, within `budget` bytes. The others stay
    /// undoable, and are made again then. Returns what was let go, since freeing it takes time.
    pub fn trim(&mut self, present: &Scene, budget: usize) -> Vec<Layer> {
        fn contents(layer: &Layer) -> impl Iterator<Item = &Arc<Content>> {
            let failed = layer.stalled.iter().flat_map(|(order, _)| &order.inputs);
            layer.made.iter().flat_map(|made| made.order.inputs.iter().chain([&made.content])).chain(failed)
        }
        let mut kept: HashSet<_> = present.layers.iter().flat_map(contents).map(Arc::as_ptr).collect();
        let (mut left, mut dropped) = (budget, Vec::new());
        for layer in self.future.iter_mut().rev().chain(self.past.iter_mut().rev()).flat_map(|scene| &mut scene.layers)
        {
            let more = contents(layer)
                .filter(|content| !kept.contains(&Arc::as_ptr(content)))
                .map(|content| content.bytes())
                .sum();
            if let Some(rest) = left.checked_sub(more) {
                left = rest;
                kept.extend(contents(layer).map(Arc::as_ptr));
            } else {
                dropped.push(layer.clone());
                (layer.made, layer.stalled) = (None, None);
            }
        }
        dropped
    }

    pub fn forget_results(&mut self) {
        self.past.iter_mut().chain(&mut self.future).for_each(Scene::forget_results);
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self, scene: &mut Scene) {
        self.close();
        self.future.extend(self.past.pop().map(|earlier| std::mem::replace(scene, earlier)));
    }

    pub fn redo(&mut self, scene: &mut Scene) {
        self.close();
        self.past.extend(self.future.pop().map(|later| std::mem::replace(scene, later)));
    }
}
