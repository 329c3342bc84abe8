//! Translucent meshes and volumes, from front to back: the meshes by depth peeling (Everitt, 2001), and the volumes
//! between their layers.

use super::draw::Draw;
use super::interop::USAGE;
use super::pipeline::{self, Arguments, Binding, shader};
use super::styles::lattices::VolumeFlags;
use super::styles::meshes::{Faces, draw_faces};
use super::styles::{lattices, splats};
use super::{Context, Item};
use tetrascope_core::data::{Data, Grid};
use tetrascope_core::error::Result;
use tetrascope_scene::Shading;

/// Peeling ends sooner once no pixel has another layer that would show.
const MOST_LAYERS: usize = 32;

/// Fills the targets' `points`, and returns whether there was anything to draw. With splats, the targets'
/// `occluders` get the distance at which the transparency buffer begins. May submit the encoder's work so far.
pub fn draw(context: &Context, items: &[Item], with_splats: bool, encoder: &mut wgpu::CommandEncoder) -> Result<bool> {
    let Context { gpu, targets, view, .. } = context;
    let mut meshes = Vec::new();
    let mut volumes = Vec::new();
    for item @ (content, style) in items {
        match (content.data(), &content.surface) {
            (_, Some(mesh)) if style.opacity < 1.0 && style.shading != Shading::Wireframe => meshes.push((item, mesh)),
            (Data::Grid(grid), _) if style.slice_across(grid.lattice()).is_none() => volumes.push((item, grid)),
            _ => {}
        }
    }
    if meshes.is_empty() && volumes.is_empty() {
        return Ok(false);
    }
    let distance = |grid: &Grid| grid.lattice().bounds.center().distance(view.camera.position);
    volumes.sort_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
    let dispatch_pipeline = context.dispatch_pipeline(shader!("transparency"), "main");
    let found = gpu.buffer("layer found", 4, USAGE)?;
    encoder.clear_buffer(&targets.points, 0, None);

    for layer in 0..MOST_LAYERS {
        let [previous, present] = [layer + 1, layer].map(|turn| &targets.peeled(gpu)[turn % 2]);
        let is_first = layer == 0;
        let mut pass = pipeline::begin(encoder, "peel", targets.halves(gpu), None, Some(present));
        for (item, mesh) in meshes.iter() {
            draw_faces(context, &mut pass, item, mesh, Faces::Peeled { previous, is_first })?;
        }
        drop(pass);
        let fronts = with_splats && is_first;
        if fronts {
            splats::find_occluders(context, encoder, Some(present));
        }
        let mut flags = VolumeFlags::empty();
        flags.set(VolumeFlags::STARTS_AT_PREVIOUS, !is_first);
        flags.set(VolumeFlags::FINDS_FRONTS, fronts);
        for &volume in volumes.iter() {
            lattices::march(context, encoder, volume, [previous, present], flags)?;
        }
        if meshes.is_empty() {
            break;
        }
        let bindings = &[
            Binding::Texture(targets.halves(gpu)),
            Binding::Texture(present),
            Binding::Buffer(&targets.points),
            Binding::Buffer(&found),
        ];
        encoder.clear_buffer(&found, 0, None);
        let arguments = Arguments { draw: &Draw::screen(context), params: (), bindings };
        dispatch_pipeline.run(gpu, encoder, arguments, (targets.size + 15) / 16);
        gpu.flush(encoder);
        if gpu.read_back(4, |encoder, staging| encoder.copy_buffer_to_buffer(&found, 0, staging, 0, 4))? == [0; 4] {
            break;
        }
    }
    Ok(true)
}
