//! The ways in which a layer is shown. Each has a file, and a line in `STYLES`.

pub(super) mod arrows;
pub mod clouds;
pub mod lattices;
pub(super) mod lines;
pub mod meshes;
pub(super) mod normals;
pub mod splats;
mod tiny_triangles;

use super::{Context, Item, pipeline};

use tetrascope_core::error::Result;
use tetrascope_scene::controls::Controls;
use tetrascope_scene::{Content, Style};

type Edit = fn(&mut dyn Controls, &mut Style, &Content);
type DrawOpaque = fn(&Context, &mut wgpu::RenderPass, &Item) -> Result<()>;

/// A style's controls, and what it draws in the opaque pass. Both are called for every layer, and pass over those
/// that they are not for. Clouds, solid meshes and splats have passes of their own.
const STYLES: &[(Edit, Option<DrawOpaque>)] = &[
    (clouds::controls, None),
    (normals::controls, Some(normals::draw)),
    (meshes::controls, Some(meshes::draw_marks)),
    (lattices::controls, Some(lattices::draw)),
    (lines::controls, Some(lines::draw)),
    (arrows::controls, Some(arrows::draw)),
    (splats::controls, None),
];

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    for (edit, _) in STYLES.iter() {
        edit(ui, style, content);
    }
}

/// The multisampled pass of all that is opaque. Returns whether there was anything to draw.
pub fn draw_opaque(context: &Context, items: &[Item], encoder: &mut wgpu::CommandEncoder) -> Result<bool> {
    if splats::are_alone(items, context.view) {
        return Ok(false);
    }
    let point_width = clouds::rasterize(context, items, encoder)?;
    let rasterized = tiny_triangles::rasterize(context, items, encoder)?;
    let [color, depth] = context.targets.multisampled(context.gpu);
    let pass = &mut pipeline::begin(encoder, "opaque", color, Some(&context.targets.surfaces), Some(depth));
    if let Some(up) = context.view.grid {
        crate::ground::draw(context, pass, items, up);
    }
    if let Some(width) = point_width {
        clouds::shade(context, pass, width);
    }
    if let Some(rasterized) = &rasterized {
        rasterized.draw_samples(context, pass);
    }
    // Where two layers coincide, the later one shows.
    for (index, item) in items.iter().enumerate().rev() {
        if !rasterized.as_ref().is_some_and(|rasterized| rasterized.draw_large(context, pass, index)) {
            meshes::draw_solid(context, pass, item)?;
        }
        for draw in STYLES.iter().filter_map(|(_, draw)| *draw) {
            draw(context, pass, item)?;
        }
    }
    Ok(true)
}
