//! Turns a layer's request into content.

use crate::operations::ftle::Ftle;
use crate::operations::hierarchy::Hierarchy;
use crate::{
    Content, Dataset, Engine, EvalRequest, Evaluated, LayerId, Measured, OpOutput, Operation, Recipe, RunControl,
    Scene, Seeding, Tracing, Up,
};
use glam::UVec3;
use std::sync::Arc;
use std::time::Instant;
use tetrascope_algorithms::demo::Demo;
use tetrascope_algorithms::flow::Timing;
use tetrascope_algorithms::splats::LodSettings;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Warnings};
use tetrascope_core::error::Result;
use tetrascope_formats::files::Opener;

/// About how much of a job its rough preview takes.
const PREVIEW_FRACTION: f32 = 0.04;

/// Is handed a rough, unfinished or flat version of the content before the real one.
pub type ShowPreview<'a> = &'a (dyn Fn(Evaluated) + Sync);

struct Evaluation<'a> {
    device: &'a Device,
    request: &'a EvalRequest,
    preview: Option<ShowPreview<'a>>,
    opener: Opener,
    begun: Instant,
}

impl Evaluation<'_> {
    /// `recipe` is what the data really comes from, which for a rough preview is not the request's.
    fn wrap(&self, data: Data, recipe: &Recipe, is_rough: bool) -> Result<Content> {
        let request = self.request;
        let mut content = Content::new(self.device, data)?;
        content.took = self.begun.elapsed();
        content.is_preview = is_rough || request.has_preview_input();
        content.files = self.opener.opened().iter().filter_map(|path| path.canonicalize().ok()).collect();
        match recipe {
            Recipe::Files(..) => content.find_decimals()?,
            Recipe::Demo(_) => content.up = Up::Z,
            Recipe::Derived(_, operation) => {
                let input = &request.inputs[0];
                if content.data().splats().is_none() {
                    content.up = input.up;
                }
                content.decimals = input.decimals;
                content.flow = matches!(input.data(), Data::Flow(_)).then(|| input.clone());
                if operation.keeps_ranges() {
                    for shown in &mut content.fields {
                        shown.range = input.range_of(&shown.name).unwrap_or(shown.range);
                    }
                }
            }
        }
        Ok(content)
    }

    fn show(&self, data: Data, recipe: &Recipe) -> Result<()> {
        if let Some(show) = self.preview {
            let request = EvalRequest { recipe: recipe.clone(), ..self.request.clone() };
            show(Evaluated { request, content: Arc::new(self.wrap(data, recipe, true)?) });
        }
        Ok(())
    }

    fn run(&self, ids: &[LayerId], operation: &Operation) -> Result<Measured<OpOutput>> {
        let engine = Engine::new(self.device);
        let inputs: Vec<&Dataset> = self.request.inputs.iter().map(|input| &input.dataset).collect();
        let mut control = RunControl::within(self.device);
        if self.preview.is_none() {
            return engine.run(operation, &inputs, &control);
        }
        if let Some(rough) = operation.preview() {
            control.progress.start_span(0.0, PREVIEW_FRACTION);
            match engine.run(&rough, &inputs, &control) {
                Ok(run) => self.show(run.result.data, &Recipe::Derived(ids.to_vec(), rough))?,
                // The real result may well exist where a rough one does not.
                Err(_) => control.progress.check()?,
            }
            control.progress.start_span(PREVIEW_FRACTION, 1.0);
        }
        let show = |data| self.show(data, &self.request.recipe);
        control.on_preview = Some(&show);
        engine.run(operation, &inputs, &control)
    }
}

/// Makes the content. Without `detail`, flat splats stay flat.
pub fn evaluate(
    device: &Device,
    request: &EvalRequest,
    detail: Option<LodSettings>,
    preview: Option<ShowPreview>,
    warnings: &mut Warnings,
) -> Result<Evaluated> {
    let evaluation = Evaluation { device, request, preview, opener: Opener::for_device(device), begun: Instant::now() };
    device.stage("read")?;
    let mut stats = serde_json::Value::Null;
    let mut compute_ms = 0.0;
    let mut data = match &request.recipe {
        Recipe::Files(paths, options) => tetrascope_formats::read(paths, options, &evaluation.opener, warnings)?,
        Recipe::Demo(demo) => tetrascope_algorithms::demo::generate(*demo)?,
        Recipe::Derived(ids, operation) => {
            let run = evaluation.run(ids, operation)?;
            stats = run.result.stats;
            compute_ms = run.timings.get("compute");
            warnings.extend(run.warnings);
            run.result.data
        }
    };
    if let (Data::Splats(flat), Some(detail)) = (&data, detail)
        && flat.node_count() == 0
    {
        if flat.leaves * flat.node_bytes() < detail.pool_bytes(device)? {
            evaluation.show(data.clone(), &request.recipe)?;
        }
        data = with_hierarchy(device, data, detail)?;
    }
    let mut content = evaluation.wrap(data, &request.recipe, false)?;
    content.stats = stats;
    content.computed_in = std::time::Duration::from_secs_f64(compute_ms / 1e3);
    Ok(Evaluated { request: request.clone(), content: Arc::new(content) })
}

pub fn with_hierarchy(device: &Device, splats: Data, detail: LodSettings) -> Result<Data> {
    let operation = Hierarchy { pool_mb: detail.pool_mb, eyes: None }.into();
    let run = Engine::new(device).run(&operation, &[&Dataset::new(splats)], &RunControl::within(device))?;
    Ok(run.result.data)
}

/// Does all of a scene's work on this thread. Without `hierarchies`, flat splats stay flat.
pub fn complete(device: &Device, scene: &mut Scene, hierarchies: bool, warnings: &mut Warnings) -> Result<()> {
    let detail = hierarchies.then_some(scene.figure.detail);
    for index in scene.evaluation_order() {
        let layer = &scene.layers[index];
        if let Some(request) = scene.work_for(layer) {
            scene.deliver(layer.id, evaluate(device, &request, detail, None, warnings)?);
        }
    }
    Ok(())
}

/// Adds generated data, and its computation. Returns the last layer.
pub fn add_demo(scene: &mut Scene, demo: Demo) -> LayerId {
    let source = scene.add(demo.title(), Recipe::Demo(demo));
    match demo {
        Demo::Surface => {
            let surface =
                scene.add("Surface", Recipe::Derived(vec![source], Operation::Reconstruct(Default::default())));
            if let Some(layer) = scene.layer_mut(surface) {
                layer.replaces_input = true;
            }
            surface
        }
        Demo::Flow => {
            let seeding = Seeding::Lattice { counts: UVec3::new(440, 1, 192), bounds: None };
            let timing = Timing { start: Some(0.0), duration: Some(1.5), ..Timing::default() };
            let operation = Ftle::new(Tracing::new(seeding, timing)).into();
            scene.add("FTLE", Recipe::Derived(vec![source], operation))
        }
        _ => source,
    }
}
