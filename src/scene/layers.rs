//! Adding, copying, ordering and removing layers.

use super::{Layer, LayerId, Operation, Recipe, Results, Scene};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tetrascope_formats::{self as formats, ReadOptions};

impl LayerId {
    /// Unique across undo too, so that a late result cannot land on another layer.
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

impl Scene {
    pub fn add(&mut self, name: impl Into<String>, recipe: Recipe) -> LayerId {
        let follows_time = matches!(&recipe, Recipe::Derived(_, operation) if operation.follows_time());
        let id = LayerId::fresh();
        let name = self.free_name(name.into());
        self.layers.push(Layer {
            id,
            name,
            visible: true,
            retired: false,
            recipe,
            replaces_input: false,
            follows_time,
            style: None,
            results: Results::default(),
            is_new: true,
            moved_by_clock: false,
        });
        id
    }

    fn free_name(&self, wanted: String) -> String {
        let is_free = |name: &String| self.listed().all(|layer| layer.name != *name);
        let numbered = (2..).map(|number| format!("{wanted} {number}"));
        std::iter::once(wanted.clone()).chain(numbered).find(is_free).unwrap_or_default()
    }

    /// Adds a layer for each file, or one for all of those that are the frames of a flow.
    pub fn add_files(&mut self, paths: &[PathBuf], options: &ReadOptions) -> Vec<LayerId> {
        let add = |set: Vec<PathBuf>| {
            let name = set[0].file_name().unwrap_or(set[0].as_os_str()).to_string_lossy().into_owned();
            self.add(name, Recipe::Files(set, options.clone()))
        };
        formats::data_sets(paths).into_iter().map(add).collect()
    }

    /// Adds the result of an operation. With `replaces`, it takes its inputs' place in the view, if it is of a kind that does.
    pub fn derive(&mut self, inputs: Vec<LayerId>, operation: Operation, name: &str, replaces: bool) -> LayerId {
        let id = self.add(name, Recipe::Derived(inputs, operation));
        if let Some(layer) = self.layer_mut(id) {
            layer.replaces_input = replaces;
        }
        id
    }

    pub fn duplicate(&mut self, id: LayerId) -> Option<LayerId> {
        let index = self.layers.iter().position(|layer| layer.id == id)?;
        let original = self.layers[index].clone();
        self.layers
            .insert(index + 1, Layer { id: LayerId::fresh(), name: self.free_name(original.name.clone()), ..original });
        Some(self.layers[index + 1].id)
    }

    /// The layer under which it is listed: the nearest listed one along its first inputs.
    pub fn parent_of<'a>(&'a self, mut layer: &'a Layer) -> Option<LayerId> {
        loop {
            layer = self.layer(*layer.recipe.inputs().first()?)?;
            if !layer.retired {
                return Some(layer.id);
            }
        }
    }

    /// The listed layers, each after its parent and with its depth.
    pub fn tree(&self) -> Vec<(LayerId, usize)> {
        let mut children: HashMap<Option<LayerId>, Vec<LayerId>> = HashMap::new();
        for layer in self.listed() {
            children.entry(self.parent_of(layer)).or_default().push(layer.id);
        }
        let mut rows = Vec::new();
        let mut pending: Vec<_> =
            children.remove(&None).unwrap_or_default().into_iter().rev().map(|id| (id, 0)).collect();
        while let Some((id, depth)) = pending.pop() {
            rows.push((id, depth));
            pending.extend(
                children.remove(&Some(id)).unwrap_or_default().into_iter().rev().map(|child| (child, depth + 1)),
            );
        }
        rows
    }

    /// The layers that share its parent, itself among them.
    pub fn siblings(&self, id: LayerId) -> Vec<LayerId> {
        let parent = self.layer(id).and_then(|layer| self.parent_of(layer));
        self.listed().filter(|other| self.parent_of(other) == parent).map(|other| other.id).collect()
    }

    /// Puts a layer where one of its siblings is.
    pub fn move_to(&mut self, id: LayerId, sibling: LayerId) {
        if let (Some(from), Some(to)) = (self.index_of(id), self.index_of(sibling))
            && self.siblings(id).contains(&sibling)
        {
            let layer = self.layers.remove(from);
            self.layers.insert(to, layer);
        }
    }

    /// The layer at the far end of its first inputs.
    pub fn root_of<'a>(&'a self, mut layer: &'a Layer) -> &'a Layer {
        while let Some(input) = layer.recipe.inputs().first().and_then(|&input| self.layer(input)) {
            layer = input;
        }
        layer
    }

    /// Its own name after that of the file which it comes from, for a file that is made of it.
    pub fn file_name_for(&self, layer: &Layer) -> String {
        let root = self.root_of(layer);
        let stem = formats::files::stem(root.name.as_ref());
        if root.id == layer.id { stem } else { format!("{stem} {}", layer.name.to_lowercase()) }
    }

    /// Removes a new layer with all that is made from it, none of which can have been finished.
    pub(super) fn remove_unfinished(&mut self, id: LayerId) {
        let users = self.layers.iter().filter(|layer| layer.recipe.inputs().contains(&id));
        for user in users.map(|layer| layer.id).collect::<Vec<_>>() {
            self.remove_unfinished(user);
        }
        self.remove(id);
    }

    /// Results that came from the layer stay; those that were still waiting for it go too. Inputs whose place it took in the
    /// view are shown again.
    pub fn remove(&mut self, id: LayerId) {
        let waiting = self.layers.iter().filter(|layer| layer.style.is_none() && layer.recipe.inputs().contains(&id));
        for orphan in waiting.map(|layer| layer.id).collect::<Vec<_>>() {
            self.remove(orphan);
        }
        let Some(layer) = self.layer_mut(id) else { return };
        let was_visible = std::mem::replace(&mut layer.visible, false);
        layer.retired = true;
        for input in layer.replaced_inputs().to_vec() {
            let is_stood_for = self.listed().any(|other| other.visible && other.replaced_inputs().contains(&input));
            if let Some(input) = self.layer_mut(input).filter(|input| was_visible && !is_stood_for && !input.retired) {
                input.visible = true;
            }
        }
        let is_needed = |layers: &[Layer], id| layers.iter().any(|layer| layer.recipe.inputs().contains(&id));
        while let Some(index) = self.layers.iter().position(|layer| layer.retired && !is_needed(&self.layers, layer.id))
        {
            self.layers.remove(index);
        }
    }
}
