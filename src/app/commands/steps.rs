//! Adding steps to the selected layers.

use crate::viewport::ViewPanel;
use crate::workspace::Workspace;
use tetrascope_core::compute::Device;
use tetrascope_core::data::Camera;
use tetrascope_scene::operations::{OrNeed, need};
use tetrascope_scene::{Layer, LayerId, Operation, Step, Subject};

/// What a step's first values depend on, besides its layer.
#[derive(Clone, Copy)]
pub struct Circumstances {
    camera: Camera,
    /// Of the splats that were drawn last.
    tau: Option<f32>,
    on_gpu: bool,
}

/// A step as it is listed for the active layer.
pub struct Offer {
    pub step: Step,
    pub availability: OrNeed<()>,
    pub takes_second: bool,
}

fn takes_second(operation: &Operation) -> bool {
    *operation.input_count().end() > 1
}

/// The layers that can be the second input of a step on the active one.
pub fn partners(workspace: &Workspace) -> impl Iterator<Item = &Layer> {
    let others = workspace.scene.listed().filter(|layer| Some(layer.id) != workspace.active_id());
    let has_splats = |layer: &Layer| layer.content().is_some_and(|content| content.data().splats().is_some());
    let wants_splats = workspace.active().is_some_and(has_splats);
    others.filter(move |layer| {
        if wants_splats { has_splats(layer) } else { layer.content().is_some_and(|content| content.is_cloud_or_mesh()) }
    })
}

impl Circumstances {
    pub fn new(workspace: &Workspace, view: &ViewPanel, device: &Device) -> Self {
        Self {
            camera: workspace.scene.figure.detail.frozen.unwrap_or(view.viewpoint.camera()),
            tau: view.picture.frames.back().map(|(_, lod_stats)| lod_stats.tau),
            on_gpu: device.is_cuda(),
        }
    }

    fn operation(self, workspace: &Workspace, step: &Step, id: Option<LayerId>) -> OrNeed<Operation> {
        let layer = id.and_then(|id| workspace.scene.layer(id)).ok_or("Needs a layer")?;
        let (content, style) = layer.content().zip(layer.style.as_ref()).ok_or("The layer has no data yet")?;
        let Self { camera, tau, on_gpu } = self;
        let captures = &workspace.scene.captures;
        let subject =
            Subject { content, camera, captures, tau: tau.unwrap_or(style.tau), time: workspace.timeline.time, on_gpu };
        let operation = (step.start)(&subject)?;
        let lack =
            if content.is_cloud_or_mesh() { "Needs a second cloud or mesh" } else { "Needs a second splat scene" };
        need(!takes_second(&operation) || partners(workspace).next().is_some(), lack)?;
        Ok(operation)
    }

    pub fn offers(self, workspace: &Workspace) -> Vec<Offer> {
        let offer = |step| {
            let operation = self.operation(workspace, &step, workspace.active_id());
            Offer { step, takes_second: operation.as_ref().is_ok_and(takes_second), availability: operation.map(drop) }
        };
        Operation::steps().into_iter().map(offer).collect()
    }

    /// A step of one input is added to each selected layer that it suits. One of several takes `second`, or else the
    /// selected layers. Returns false if it has neither.
    pub fn add(self, workspace: &mut Workspace, step: &Step, second: Option<LayerId>) -> bool {
        let mut added = Vec::new();
        for id in workspace.selected().to_vec() {
            let Ok(operation) = self.operation(workspace, step, Some(id)) else { continue };
            if !takes_second(&operation) {
                added.push(workspace.scene.derive(vec![id], operation, step.result, true));
                continue;
            }
            let is_partner = |id: &LayerId| partners(workspace).any(|layer| layer.id == *id);
            let mut inputs = vec![id];
            match second {
                Some(second) => inputs.push(second),
                None => inputs.extend(workspace.selected().iter().copied().filter(is_partner)),
            }
            if inputs.len() < 2 || !operation.input_count().contains(&inputs.len()) {
                return false;
            }
            added.push(workspace.scene.derive(inputs, operation, step.result, true));
            break;
        }
        if !added.is_empty() {
            workspace.select(added);
        }
        true
    }
}
