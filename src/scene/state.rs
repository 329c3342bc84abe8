//! How far each layer is from what its recipe says, and scenes in which that is never in doubt.

use super::{Layer, LayerId, Scene};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};
use tetrascope_core::data::Kind;
use tetrascope_core::error::Error;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    /// It holds the result of its recipe, as do all the layers that it is made from. Only this is exported.
    Current,
    /// It is being computed, or waits its turn. It shows its last result, if it has one.
    Working,
    /// The same, and it shows a rough or unfinished result, or one computed from such.
    Preview,
    /// Its work was cancelled, or that of a layer which it is made from was cancelled or failed.
    OutOfDate,
    Failed,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Working => "working",
            Self::Preview => "preview",
            Self::OutOfDate => "out of date",
            Self::Failed => "failed",
        }
    }

    /// Whether it stays as it is until the user does something about it.
    pub fn is_stalled(self) -> bool {
        matches!(self, Self::OutOfDate | Self::Failed)
    }
}

/// What `Scene::catch_up` found.
#[derive(Debug, PartialEq)]
pub enum Readiness {
    /// The live scene is computing what is still needed.
    Waiting,
    /// Nothing more will come from the live scene. What is still needed, if anything, must be computed apart.
    OnItsOwn,
    Stalled(Error),
}

impl Scene {
    /// The indices of the layers, each after its inputs and otherwise as listed. A layer that is made from itself, or from
    /// one that is not there, is left out.
    pub fn evaluation_order(&self) -> Vec<usize> {
        let mut users: HashMap<LayerId, Vec<usize>> = HashMap::new();
        let mut missing_inputs = Vec::new();
        let mut ready = BinaryHeap::new();
        for (index, layer) in self.layers.iter().enumerate() {
            for &input in layer.recipe.inputs() {
                users.entry(input).or_default().push(index);
            }
            missing_inputs.push(layer.recipe.inputs().len());
            if layer.recipe.inputs().is_empty() {
                ready.push(Reverse(index));
            }
        }
        let mut order = Vec::new();
        while let Some(Reverse(index)) = ready.pop() {
            order.push(index);
            for user in users.remove(&self.layers[index].id).unwrap_or_default() {
                missing_inputs[user] -= 1;
                if missing_inputs[user] == 0 {
                    ready.push(Reverse(user));
                }
            }
        }
        order
    }

    /// These layers, and all that they are made from.
    pub fn with_ancestors(&self, ids: &[LayerId]) -> HashSet<LayerId> {
        let mut found = HashSet::new();
        let mut pending = ids.to_vec();
        while let Some(id) = pending.pop() {
            if let Some(layer) = self.layer(id).filter(|_| found.insert(id)) {
                pending.extend(layer.recipe.inputs());
            }
        }
        found
    }

    /// The kind of data that a layer holds or will hold, where that is known yet.
    pub fn kind_of(&self, layer: &Layer) -> Option<Kind> {
        if let (super::Recipe::Derived(_, operation), Some(request)) = (&layer.recipe, self.request_for(layer))
            && !self.holds_result(layer)
        {
            return Some(operation.result_kind(&request.inputs.iter().map(|input| input.data()).collect::<Vec<_>>()));
        }
        layer.content().map(|content| content.data().kind())
    }

    pub fn states(&self) -> HashMap<LayerId, State> {
        let mut states = HashMap::new();
        for index in self.evaluation_order() {
            let layer = &self.layers[index];
            let inputs: Vec<State> = layer.recipe.inputs().iter().map(|input| states[input]).collect();
            states.insert(layer.id, self.state_given(layer, &inputs));
        }
        states
    }

    fn state_given(&self, layer: &Layer, inputs: &[State]) -> State {
        let unfinished = if layer.results.preview.is_some() { State::Preview } else { State::Working };
        if inputs.iter().any(|input| input.is_stalled()) {
            return State::OutOfDate;
        }
        if inputs.iter().any(|&input| input != State::Current) {
            return unfinished;
        }
        match self.trouble(layer) {
            Some(Error::Cancelled) => State::OutOfDate,
            Some(_) => State::Failed,
            None if self.holds_result(layer) && layer.results.preview.is_none() => State::Current,
            None => unfinished,
        }
    }

    /// A copy from which to export or draw `wanted`. It has no previews, gives up on nothing, and lacks the other layers
    /// that are not current; so once its work is done, all that it holds is current.
    pub fn for_output(&self, wanted: &[LayerId]) -> Self {
        let needed = self.with_ancestors(wanted);
        let states = self.states();
        let mut copy = self.clone();
        copy.layers.retain(|layer| needed.contains(&layer.id) || states.get(&layer.id) == Some(&State::Current));
        for layer in &mut copy.layers {
            layer.results.preview = None;
            layer.results.failure = None;
        }
        copy
    }

    /// Gives a scene from `for_output` the results that `live` has finished for the same orders since.
    pub fn catch_up(&mut self, live: &Self) -> Readiness {
        for index in self.evaluation_order() {
            let id = self.layers[index].id;
            let Some(request) = self.work_for(&self.layers[index]) else { continue };
            let Some(twin) = live.layer(id) else { return Readiness::OnItsOwn };
            if let Some(evaluated) = twin.results.evaluated.as_ref().filter(|evaluated| evaluated.request == request) {
                self.deliver(id, evaluated.clone());
            } else if !live.wants(twin, &request) {
                return Readiness::OnItsOwn;
            } else {
                return live.trouble(twin).cloned().map_or(Readiness::Waiting, Readiness::Stalled);
            }
        }
        Readiness::OnItsOwn
    }
}
