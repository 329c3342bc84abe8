//! What the user has put together: plain values that are cheap to clone, so that undo is keeping old ones.
//!
//! A layer says how it is to be made, and holds what was last made for it. Wherever the two disagree there is work to
//! do, which is all that sliders, undo and cancel need to know about each other.

mod content;
mod flow_operations;
mod history;
mod operation;
mod orbit;
mod seeding;
mod style;
mod surface_operations;
#[cfg(test)]
mod tests;

pub use content::Content;
pub use flow_operations::{Tracing, flow_of};
pub use history::History;
pub use operation::{Input, Job, Operation};
pub use orbit::{Orbit, Up, spline};
pub use seeding::{Seeding, Shape};
pub use style::{Background, Colormap, Paths, Shading, Style};

use crate::demo::Demo;
use crate::formats::ReadOptions;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LayerId(u64);

#[derive(Debug, Clone, PartialEq)]
pub enum Recipe {
    Files(Vec<PathBuf>, ReadOptions),
    Demo(Demo),
    Derived(Vec<LayerId>, Operation),
}

/// A recipe, with the content that each of its inputs had.
#[derive(Clone, PartialEq)]
pub struct Order {
    pub recipe: Recipe,
    pub inputs: Vec<Arc<Content>>,
}

#[derive(Clone, PartialEq)]
pub struct Made {
    pub order: Order,
    pub content: Arc<Content>,
    /// A rough result, shown while the real one is computed.
    pub preview: bool,
}

#[derive(Clone, PartialEq)]
pub struct Layer {
    pub id: LayerId,
    pub name: String,
    pub visible: bool,
    pub recipe: Recipe,
    /// Whether its inputs are hidden when its first content arrives.
    pub replaces_input: bool,
    /// Whether it is made again for the time that the clock shows.
    pub follows_time: bool,
    pub made: Option<Made>,
    /// None until the first content suggests one.
    pub style: Option<Style>,
}

impl Layer {
    pub fn content(&self) -> Option<&Arc<Content>> {
        self.made.as_ref().map(|made| &made.content)
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Scene {
    pub layers: Vec<Layer>,
    /// As the user names it.
    pub time_unit: String,
}

impl Scene {
    pub fn add(&mut self, name: impl Into<String>, recipe: Recipe) -> LayerId {
        // Unique across undo too, so that a late result cannot land on another layer.
        static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        let id = LayerId(NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
        self.layers.push(Layer {
            id,
            name: name.into(),
            visible: true,
            follows_time: matches!(recipe, Recipe::Derived(_, Operation::Ftle { .. } | Operation::Sample { .. })),
            recipe,
            replaces_input: false,
            made: None,
            style: None,
        });
        id
    }

    /// Adds a layer for each file, or one for all of those that are the frames of a flow.
    pub fn add_files(&mut self, paths: &[PathBuf], options: &ReadOptions) -> Vec<LayerId> {
        let add = |set: Vec<PathBuf>| {
            let name = set[0].file_name().unwrap_or(set[0].as_os_str()).to_string_lossy().into_owned();
            self.add(name, Recipe::Files(set, options.clone()))
        };
        crate::formats::data_sets(paths).into_iter().map(add).collect()
    }

    pub fn layer(&self, id: LayerId) -> Option<&Layer> {
        self.layers.iter().find(|layer| layer.id == id)
    }

    pub fn layer_mut(&mut self, id: LayerId) -> Option<&mut Layer> {
        self.layers.iter_mut().find(|layer| layer.id == id)
    }

    /// Results that came from the layer stay; those that were still waiting for it go too.
    pub fn remove(&mut self, id: LayerId) {
        self.layers.retain(|layer| layer.id != id);
        let waited = |layer: &&Layer| {
            layer.made.is_none() && matches!(&layer.recipe, Recipe::Derived(inputs, _) if inputs.contains(&id))
        };
        while let Some(orphan) = self.layers.iter().find(waited) {
            self.remove(orphan.id);
        }
    }

    /// What a layer should be made from now; none while an input has no content.
    pub fn order_for(&self, layer: &Layer) -> Option<Order> {
        let ids = if let Recipe::Derived(inputs, _) = &layer.recipe { &inputs[..] } else { &[] };
        let inputs = ids.iter().enumerate().map(|(place, &id)| match self.layer(id) {
            Some(input) => input.content().cloned(),
            None => layer.made.as_ref()?.order.inputs.get(place).cloned(),
        });
        Some(Order { recipe: layer.recipe.clone(), inputs: inputs.collect::<Option<_>>()? })
    }

    fn work_for(&self, layer: &Layer) -> Option<(LayerId, Order)> {
        let order = self.order_for(layer)?;
        layer.made.as_ref().is_none_or(|made| made.preview || made.order != order).then_some((layer.id, order))
    }

    /// The first layer that is out of date. Inputs come before the layers made from them.
    pub fn next_work(&self) -> Option<(LayerId, Order)> {
        self.layers.iter().find_map(|layer| self.work_for(layer))
    }

    /// The same, but looking past `last` first, so that layers which all follow a moving clock take turns.
    pub fn work_after(&self, last: LayerId) -> Option<(LayerId, Order)> {
        let mut later = self.layers.iter().skip_while(|layer| layer.id != last).skip(1);
        later.find_map(|layer| self.work_for(layer)).or_else(|| self.next_work())
    }

    /// From the first moment to the last that anything shows.
    pub fn time_span(&self) -> Option<[f64; 2]> {
        let spans = self.layers.iter().filter_map(|layer| layer.content()?.time_span());
        spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).filter(|[first, last]| first < last)
    }

    /// Moves the visible layers that follow the clock to a time.
    pub fn follow(&mut self, time: f64) {
        for layer in self.layers.iter_mut().filter(|layer| layer.visible && layer.follows_time) {
            let input = layer.made.as_ref().and_then(|made| made.order.inputs.first());
            if let (Recipe::Derived(_, operation), Some(Ok(flow))) =
                (&mut layer.recipe, input.map(|input| flow_of(&input.data)))
            {
                operation.move_to(time, flow);
            }
        }
    }

    pub fn deliver(&mut self, id: LayerId, made: Made) {
        let Some(layer) = self.layer_mut(id) else { return };
        let style = layer.style.get_or_insert_with(|| Style::suggested(&made.content));
        match (&layer.recipe, &layer.made) {
            (Recipe::Derived(_, Operation::Ftle { .. }), before) => {
                let has_both = |content: &Content| content.data.field("ftle_backward").is_some();
                if has_both(&made.content) != before.as_ref().is_some_and(|before| has_both(&before.content)) {
                    style.second_field = has_both(&made.content).then(|| "ftle_backward".into());
                }
            }
            (Recipe::Derived(_, Operation::Distance), None) => style.field = Some("distance".into()),
            (Recipe::Derived(_, Operation::Normals { .. } | Operation::FlipNormals), None) => style.normals = true,
            _ => {}
        }
        let is_first = layer.made.replace(made).is_none();
        if let (Recipe::Derived(inputs, operation), true) = (layer.recipe.clone(), is_first && layer.replaces_input) {
            // Alignment is judged against its target, so that stays in view.
            let replaced = if operation == Operation::Align { &inputs[..1] } else { &inputs };
            self.layers.iter_mut().filter(|layer| replaced.contains(&layer.id)).for_each(|input| input.visible = false);
        }
    }

    /// Gives up on a layer's pending work: it goes back to what was last made, or goes away if nothing was.
    pub fn abandon(&mut self, id: LayerId) {
        let Some(layer) = self.layer(id) else { return };
        let (Some(made), order) = (layer.made.clone(), self.order_for(layer)) else { return self.remove(id) };
        let order = Order { inputs: order.map_or(made.order.inputs, |order| order.inputs), recipe: made.order.recipe };
        if let Some(layer) = self.layer_mut(id) {
            layer.recipe = order.recipe.clone();
            layer.made = Some(Made { order, content: made.content, preview: false });
        }
    }

    /// What there is to draw.
    pub fn shown(&self) -> Vec<(Arc<Content>, Style)> {
        let visible = self.layers.iter().filter(|layer| layer.visible);
        visible.filter_map(|layer| Some((layer.content()?.clone(), layer.style.clone()?))).collect()
    }
}
