//! Turns a layer's request into content.

use crate::operations::ftle::Ftle;
use crate::{
    Content, EvalRequest, Evaluated, Input, LayerId, OpContext, Operation, Recipe, Scene, Seeding, Tracing, Up,
};
use glam::UVec3;
use std::sync::Arc;
use std::time::Instant;
use tetrascope_algorithms::demo::Demo;
use tetrascope_algorithms::flow::Timing;
use tetrascope_algorithms::splats::{LodSettings, build_hierarchy};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Warnings};
use tetrascope_core::error::Result;
use tetrascope_formats::files::Opener;

/// Makes the content. Without `detail`, flat splats stay flat. With `preview`, a rough or flat version is handed to it first, where there is one.
pub fn evaluate(
    device: &Device,
    request: &EvalRequest,
    detail: Option<LodSettings>,
    preview: Option<&dyn Fn(Evaluated)>,
    warnings: &mut Warnings,
) -> Result<Evaluated> {
    let begun = Instant::now();
    let opener = Opener::new(device.progress());
    let finish = |data: Data, note: String, recipe: &Recipe, is_rough: bool| -> Result<Evaluated> {
        let mut content = Content { note, took: begun.elapsed(), ..Content::new(device, data)? };
        content.is_preview = is_rough || request.has_preview_input();
        content.files = opener.opened().iter().filter_map(|path| path.canonicalize().ok()).collect();
        content.up = match (&request.recipe, request.inputs.first()) {
            (Recipe::Demo(_), _) => Up::Z,

            (_, input) => input.map_or(content.up, |input| input.up),
        };
        if let (Recipe::Derived(_, operation), [input]) = (recipe, &request.inputs[..])
            && operation.keeps_ranges()
        {
            content.ranges = input.ranges.clone();
        }
        Ok(Evaluated { request: EvalRequest { recipe: recipe.clone(), ..request.clone() }, content: Arc::new(content) })
    };
    device.stage("read")?;
    let mut note = String::new();
    let data = match &request.recipe {
        Recipe::Files(paths, options) => tetrascope_formats::read(paths, options, &opener, warnings)?,
        Recipe::Demo(demo) => tetrascope_algorithms::demo::generate(*demo)?,
        Recipe::Derived(ids, operation) => {
            let inputs: Vec<Input> =
                request.inputs.iter().map(|input| Input { data: &input.data, cells: input.cells.as_ref() }).collect();
            let show = |data: Data, recipe: &Recipe| -> Result<()> {
                let evaluated = finish(data, "Preview".into(), recipe, true)?;
                if let Some(show) = preview {
                    show(evaluated);
                }
                Ok(())
            };
            if let Some(rough) = operation.preview().filter(|_| preview.is_some()) {
                // The real result may well exist where a rough one does not.
                match rough.run(&mut OpContext { device, inputs: &inputs, warnings: &mut Warnings::new(), watch: None })
                {
                    Ok(outcome) => show(outcome.data, &Recipe::Derived(ids.clone(), rough))?,
                    Err(_) => device.progress().check()?,
                }
            }
            let started = Instant::now();
            let watch = |data| show(data, &request.recipe);
            let outcome = operation.run(&mut OpContext {
                device,
                inputs: &inputs,
                warnings,
                watch: preview.map(|_| &watch as _),
            })?;
            device.synchronize()?;
            note = format!("Computed in {:.0} ms", started.elapsed().as_secs_f64() * 1e3);
            if let (Some(overlap), Some(rmse)) = (outcome.stats["overlap"].as_f64(), outcome.stats["rmse"].as_f64()) {
                note += &format!(". {:.0}% overlap, RMS distance {rmse:.2e}", 100.0 * overlap);
            }
            outcome.data
        }
    };
    let Some(detail) = detail else { return finish(data, note, &request.recipe, false) };
    if let (Data::Splats(flat), Some(show)) = (&data, preview)
        && flat.node_count() == 0
        && flat.leaves * flat.node_bytes() < detail.pool_bytes(device)?
    {
        show(finish(data.clone(), "Building the hierarchy".into(), &request.recipe, true)?);
    }
    let data = with_hierarchy(device, data, detail)?;
    finish(data, note, &request.recipe, false)
}

/// Gives flat splats a hierarchy, and leaves anything else as it is.
pub fn with_hierarchy(device: &Device, data: Data, detail: LodSettings) -> Result<Data> {
    match data {
        Data::Splats(flat) if flat.node_count() == 0 => {
            build_hierarchy(device, &flat, detail.pool_bytes(device)?).map(Data::Splats)
        }
        other => Ok(other),
    }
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
                scene.add("Knot surface", Recipe::Derived(vec![source], Operation::Reconstruct(Default::default())));
            if let Some(layer) = scene.layer_mut(surface) {
                layer.replaces_input = true;
            }
            surface
        }
        Demo::Flow => {
            let seeding = Seeding::Lattice { counts: UVec3::new(440, 1, 192), bounds: None };
            let timing = Timing { start: Some(0.0), duration: Some(1.5), ..Timing::default() };
            let operation = Ftle::new(Tracing::new(seeding, timing)).into();
            scene.add("Aneurysm FTLE", Recipe::Derived(vec![source], operation))
        }
        _ => source,
    }
}
