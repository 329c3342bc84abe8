//! Which layers are out of date, and what becomes of their results and failures.

use super::{Content, Layer, LayerId, Made, Order, Recipe, Scene, Style, flow_of};
use crate::error::Error;

impl Scene {
    /// What a layer should be made from now; none while an input has no content.
    pub fn order_for(&self, layer: &Layer) -> Option<Order> {
        let inputs = layer.recipe.inputs().iter().map(|&id| self.layer(id)?.content().cloned());
        Some(Order { recipe: layer.recipe.clone(), inputs: inputs.collect::<Option<_>>()? })
    }

    /// Why a layer is not what its recipe says, if that is for the user to mend.
    pub fn trouble<'a>(&self, layer: &'a Layer) -> Option<&'a Error> {
        layer
            .stalled
            .as_ref()
            .filter(|(order, _)| Some(order) == self.order_for(layer).as_ref())
            .map(|(_, error)| error)
    }

    fn work_for(&self, layer: &Layer) -> Option<(LayerId, Order)> {
        let order = self.order_for(layer).filter(|_| self.trouble(layer).is_none())?;
        layer.made.as_ref().is_none_or(|made| made.preview || made.order != order).then_some((layer.id, order))
    }

    /// The first layer that is out of date.
    pub fn next_work(&self) -> Option<(LayerId, Order)> {
        self.layers.iter().find_map(|layer| self.work_for(layer))
    }

    /// The same, but looking past `last` first, so that layers which all follow a moving clock take turns.
    pub fn work_after(&self, last: LayerId) -> Option<(LayerId, Order)> {
        let mut later = self.layers.iter().skip_while(|layer| layer.id != last).skip(1);
        later.find_map(|layer| self.work_for(layer)).or_else(|| self.next_work())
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
        let input = self.layer(id).and_then(|layer| self.layer(*layer.recipe.inputs().first()?));
        let alike = input
            .filter(|input| input.content().is_some_and(|content| content.data.kind() == made.content.data.kind()));
        let inherited = alike.and_then(|input| input.style.clone());
        let taken: Vec<_> =
            self.listed().filter(|layer| layer.visible).filter_map(|layer| Some(layer.style.as_ref()?.color)).collect();
        let Some(layer) = self.layer_mut(id) else { return };
        let is_first = layer.style.is_none();
        let taken = if layer.recipe.inputs().is_empty() { &taken[..] } else { &[] };
        let style = layer
            .style
            .get_or_insert_with(|| inherited.unwrap_or_else(|| Style::suggested(&made.content).beside(taken)));
        let has_both = |content: &Content| content.data.field("ftle_backward").is_some();
        let had_both = layer.made.as_ref().map(|before| has_both(&before.content)).or(is_first.then_some(false));
        if had_both == Some(!has_both(&made.content)) {
            style.second_field = has_both(&made.content).then(|| "ftle_backward".into());
        }
        if let (true, Recipe::Derived(_, operation)) = (is_first, &layer.recipe) {
            style.extras.clear();
            operation.first_style(style);
        }
        (layer.made, layer.stalled) = (Some(made), None);
        if let (true, Recipe::Derived(inputs, operation)) =
            (std::mem::take(&mut layer.replaces_input), layer.recipe.clone())
        {
            let replaced = &inputs[..inputs.len().min(operation.inputs_replaced())];
            self.layers.iter_mut().filter(|layer| replaced.contains(&layer.id)).for_each(|input| input.visible = false);
        }
    }

    /// Gives up on a layer's pending work. It goes back to what was last made, or goes away if it is new. It waits for
    /// the user instead if that would lose a saved layer, or if the CPU might do what the GPU could not.
    pub fn abandon(&mut self, id: LayerId, error: Error) {
        let Some(layer) = self.layer(id) else { return };
        let (order, on_gpu, is_new) = (self.order_for(layer), matches!(error, Error::OnGpu(_)), layer.style.is_none());
        let Some(layer) = self.layer_mut(id) else { return };
        match (&mut layer.made, order) {
            (None, _) if is_new && !on_gpu => self.remove(id),
            (Some(made), Some(order)) if !on_gpu => {
                layer.recipe = made.order.recipe.clone();
                (made.order.inputs, made.preview) = (order.inputs, false);
            }
            (_, order) => layer.stalled = order.map(|order| (order, error)),
        }
    }

    /// Lets go of every result, so that each is made again.
    pub fn forget_results(&mut self) {
        self.layers.iter_mut().for_each(|layer| (layer.made, layer.stalled) = (None, None));
    }
}
