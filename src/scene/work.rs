//! Which layers have work to be done, and what becomes of their results and failures.

use super::{Content, EvalRequest, Evaluated, Layer, LayerId, Recipe, Results, Scene, Style, flow_of};
use std::path::Path;
use tetrascope_core::data::Data;
use tetrascope_core::error::Error;

fn is_volume(content: &Content) -> bool {
    matches!(content.data(), Data::Grid(grid) if grid.lattice().counts.min_element() > 1)
}

impl EvalRequest {
    pub fn has_preview_input(&self) -> bool {
        self.inputs.iter().any(|input| input.is_preview)
    }
}

impl Scene {
    /// What a layer should be made from now; none while an input has no content.
    pub fn request_for(&self, layer: &Layer) -> Option<EvalRequest> {
        let inputs = layer.recipe.inputs().iter().map(|&id| self.layer(id)?.content().cloned());
        Some(EvalRequest { recipe: layer.recipe.clone(), inputs: inputs.collect::<Option<_>>()? })
    }

    /// Whether that is this request.
    pub fn wants(&self, layer: &Layer, request: &EvalRequest) -> bool {
        layer.recipe == request.recipe && self.has_inputs_of(request)
    }

    fn has_inputs_of(&self, request: &EvalRequest) -> bool {
        let mut pairs = request.recipe.inputs().iter().zip(&request.inputs);
        pairs.all(|(&id, content)| self.layer(id).and_then(Layer::content) == Some(content))
    }

    /// Whether the layer's finished result is of its recipe and of what its inputs show.
    pub fn holds_result(&self, layer: &Layer) -> bool {
        layer.results.evaluated.as_ref().is_some_and(|evaluated| self.wants(layer, &evaluated.request))
    }

    /// Why a layer's own work is not being done.
    pub fn trouble<'a>(&self, layer: &'a Layer) -> Option<&'a Error> {
        let (request, error) = layer.results.failure.as_ref()?;
        self.wants(layer, request).then_some(error)
    }

    pub fn work_for(&self, layer: &Layer) -> Option<EvalRequest> {
        // From a preview, nothing better than a preview can be had.
        let is_best_preview =
            |evaluated: &Evaluated| evaluated.request.has_preview_input() && self.wants(layer, &evaluated.request);
        let is_done = self.holds_result(layer) || layer.results.preview.as_ref().is_some_and(is_best_preview);
        if is_done || self.trouble(layer).is_some() {
            return None;
        }
        self.request_for(layer)
    }

    /// The first layer that has work to be done.
    pub fn next_work(&self) -> Option<(LayerId, EvalRequest)> {
        self.layers.iter().find_map(|layer| Some((layer.id, self.work_for(layer)?)))
    }

    /// The same, but looking past `last` first, so that layers which all follow a moving clock take turns.
    pub fn work_after(&self, last: LayerId) -> Option<(LayerId, EvalRequest)> {
        let mut later = self.layers.iter().skip_while(|layer| layer.id != last).skip(1);
        later.find_map(|layer| Some((layer.id, self.work_for(layer)?))).or_else(|| self.next_work())
    }

    /// Has the visible layers follow the clock. The hidden ones catch up when they are shown.
    pub fn follow(&mut self, time: f64) {
        for layer in self.layers.iter_mut().filter(|layer| layer.visible) {
            layer.follow(time);
        }
    }

    /// A derived layer looks like its input where it can. One that is opened gets a tint of its own.
    fn first_style(&self, layer: &Layer, content: &Content) -> Style {
        let Recipe::Derived(inputs, operation) = &layer.recipe else {
            let shown = self.listed().filter(|other| other.visible);
            let taken: Vec<_> = shown.filter_map(|other| Some(other.style.as_ref()?.color)).collect();
            return Style::suggested(content).beside(&taken);
        };
        let is_alike = |input: &&Layer| input.content().is_some_and(|own| own.data().kind() == content.data().kind());
        let inherited =
            self.layer(inputs[0]).filter(is_alike).and_then(|input| input.style.as_ref().map(Style::inherited));
        let mut style = inherited.unwrap_or_else(|| Style::suggested(content));
        operation.first_style(&mut style);
        style
    }

    /// The layer's style for a new content. It changes only where the content is of a new sort.
    fn style_for(&self, layer: &Layer, content: &Content) -> Style {
        let mut style = layer.style.clone().unwrap_or_else(|| self.first_style(layer, content));
        let became = |holds: &dyn Fn(&Content) -> bool| match layer.content() {
            Some(before) => (holds(before) != holds(content)).then(|| holds(content)),
            None => (layer.style.is_none() && holds(content)).then_some(true),
        };
        if let Some(has_both) = became(&|content| content.field("ftle_backward").is_some()) {
            style.second_field = has_both.then(|| "ftle_backward".into());
        }
        if layer.style.is_some() && became(&is_volume) == Some(true) {
            style.volume = true;
        }
        style
    }

    /// Clears the view for the first result from a flow: the flow becomes a shell unless the user has styled it, and a new
    /// lattice hides the others, which would lie in its plane.
    fn make_way_for(&mut self, id: LayerId, content: &Content) {
        let Some(&[flow]) = self.layer(id).map(|layer| layer.recipe.inputs()).filter(|_| content.flow.is_some()) else {
            return;
        };
        let is_grid = |content: &Content| matches!(content.data(), Data::Grid(_));
        for layer in self.layers.iter_mut().filter(|layer| layer.id != id) {
            let Some(own) = layer.content().cloned() else { continue };
            if layer.id == flow && layer.style.as_ref().is_some_and(|style| style.is_suggested(&own)) {
                layer.style = Some(Style::shell());
            }
            if layer.recipe.inputs() == [flow] && is_grid(&own) && is_grid(content) {
                layer.visible = false;
            }
        }
    }

    /// Takes in a result or a preview.
    pub fn deliver(&mut self, id: LayerId, evaluated: Evaluated) {
        let Some(index) = self.index_of(id) else { return };
        let content = &evaluated.content;
        let style = self.style_for(&self.layers[index], content);
        if self.layers[index].style.is_none() {
            self.make_way_for(id, content);
            if self.figure.length_unit.is_empty() {
                self.figure.length_unit = content.length_unit.unwrap_or_default().into();
            }
        }

        let layer = &mut self.layers[index];
        layer.style = Some(style);
        if evaluated.content.is_preview {
            layer.results.preview = Some(evaluated);
        } else {
            layer.is_new = false;
            layer.moved_by_clock &= evaluated.request.recipe != layer.recipe;
            layer.results = Results { evaluated: Some(evaluated), ..Results::default() };
        }
        if std::mem::take(&mut layer.replaces_input) {
            for input in layer.replaced_inputs().to_vec() {
                if let Some(input) = self.layer_mut(input) {
                    input.visible = false;
                }
            }
        }
    }

    /// Lets go of the previews and failures that no longer stand for anything, as after an undo.
    pub fn tidy_results(&mut self) {
        if self.layers.iter().all(|layer| layer.results.preview.is_none() && layer.results.failure.is_none()) {
            return;
        }
        for index in self.evaluation_order() {
            let layer = &self.layers[index];
            let is_stalled = self.trouble(layer).is_some();
            let lacks_input = self.request_for(layer).is_none();
            if is_stalled || lacks_input || self.holds_result(layer) {
                self.layers[index].results.preview = None;
            }
            if !is_stalled {
                self.layers[index].results.failure = None;
            }
        }
    }

    /// Gives up on the work of a layer, and of those that it is made from. Each goes back to its last finished result and
    /// that one's settings, or goes away if it is new. Where that would not fit its inputs or the clock, it is left out
    /// of date.
    pub fn cancel(&mut self, id: LayerId) {
        let cancelled = self.with_ancestors(&[id]);
        let in_order: Vec<LayerId> = self.evaluation_order().into_iter().map(|index| self.layers[index].id).collect();
        for id in in_order.into_iter().filter(|id| cancelled.contains(id)) {
            let Some(index) = self.index_of(id) else { continue };
            self.layers[index].results.preview = None;
            let layer = &self.layers[index];
            let Some(request) = self.work_for(layer) else { continue };
            let last = layer.results.evaluated.as_ref().map(|evaluated| &evaluated.request);
            if let Some(last) = last.filter(|last| self.has_inputs_of(last) && !layer.moved_by_clock) {
                self.layers[index].recipe = last.recipe.clone();
            } else if layer.is_new {
                self.remove_unfinished(id);
            } else {
                self.layers[index].results.failure = Some((request, Error::Cancelled));
            }
        }
        self.tidy_results();
    }

    /// The layer keeps its settings, so that they can be mended. One for a file that has never opened goes away, unless the
    /// CPU might do what the GPU could not.
    pub fn fail(&mut self, id: LayerId, request: EvalRequest, error: Error) {
        let Some(layer) = self.layer_mut(id) else { return };
        if layer.is_new && request.inputs.is_empty() && !matches!(error, Error::OnGpu(_)) {
            return self.remove_unfinished(id);
        }
        layer.results.failure = Some((request, error));
        self.tidy_results();
    }

    /// Has whatever was cancelled or failed tried again, in these layers and those that they are made from.
    pub fn resume(&mut self, ids: &[LayerId]) {
        let resumed = self.with_ancestors(ids);
        for layer in self.layers.iter_mut().filter(|layer| resumed.contains(&layer.id)) {
            layer.results.failure = None;
        }
    }

    /// Takes the results out of the layers that `is_chosen` accepts, so that each is made again.
    pub fn forget_results(&mut self, is_chosen: &dyn Fn(&Layer) -> bool) -> Vec<Results> {
        let chosen = self.layers.iter_mut().filter(|layer| is_chosen(layer));
        chosen.map(|layer| std::mem::take(&mut layer.results)).collect()
    }
}

impl Layer {
    /// Moves it to a time if it follows the clock, or shows its series' nearest member.
    pub fn follow(&mut self, time: f64) {
        let Some(shown) = self.results.preview.as_ref().or(self.results.evaluated.as_ref()) else { return };
        if let (Data::Grid(series), Some(style)) = (shown.content.data(), &mut self.style) {
            for name in [&mut style.field, &mut style.second_field].into_iter().flatten() {
                if let Some(nearest) = series.nearest_in_time(name, time) {
                    *name = nearest.into();
                }
            }
        }
        if self.follows_time
            && let Recipe::Derived(_, operation) = &mut self.recipe
            && let Some(Ok(flow)) = shown.request.inputs.first().map(|input| flow_of(input.data()))
        {
            let before = operation.clone();
            operation.move_to(time, flow);
            self.moved_by_clock |= *operation != before;
        }
    }
    /// The inputs that are hidden when it takes their place in the view.
    pub(super) fn replaced_inputs(&self) -> &[LayerId] {
        match &self.recipe {
            Recipe::Derived(inputs, operation) => &inputs[..inputs.len().min(operation.inputs_replaced())],
            _ => &[],
        }
    }

    /// `path` must be canonical.
    pub fn was_read_from(&self, path: &Path) -> bool {
        self.content().is_some_and(|content| content.files.iter().any(|file| file == path))
    }
}
