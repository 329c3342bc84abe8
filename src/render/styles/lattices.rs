//! Fields on a lattice, as a slice or as a volume, a page at a time so that no binding passes the adapter's limit.

use crate::draw::{Draw, Page, from_bytes};
use crate::pipeline::{Binding, Layering, STRIP, shader};
use crate::{Context, Item};
use glam::{UVec3, Vec4};
use tetrascope_core::data::{Data, Grid};
use tetrascope_core::error::{Result, ensure};
use tetrascope_scene::controls::{AXES, Controls, segments, slider};
use tetrascope_scene::{Content, Style};
use wgpu::VertexStepMode::Vertex;

/// The transfer function gives the opacity of a layer this fraction of the lattice's diagonal thick.
const UNIT_THICKNESS: f64 = 0.03;

/// Every adapter can bind from a multiple of this many values.
const ALIGNMENT: u32 = 64;
/// Modes of `shaders/volume.wgsl`.
const ONLY_RISING_RAYS: u32 = 4;
const ONLY_FALLING_RAYS: u32 = 8;

/// The nodes in one layer across an axis. Those of the first axis that has several layers lie together in memory.
fn layer_size(counts: UVec3, axis: u32) -> u32 {
    counts.to_array()[axis as usize + 1..].iter().product()
}

/// Each shares its last layer with the next, so that both can interpolate up to it.
fn pages(context: &Context, counts: UVec3) -> Result<Vec<Page>> {
    let axis = (0..2).find(|&axis| counts[axis as usize] > 1).unwrap_or(2);
    let layer_size = layer_size(counts, axis);
    let limit = context.gpu.device.limits().max_storage_buffer_binding_size;
    let layers_in =
        |bytes: u64| ((bytes / 4).saturating_sub(ALIGNMENT.into()) / u64::from(layer_size)).min(1 << 31) as u32;
    ensure!(layers_in(limit) >= 2, "this graphics adapter cannot bind two layers of a lattice of {counts}");
    let page_bytes = context.interop.device.page_size(limit, 1 << 12);
    let step = layers_in(page_bytes).max(2) - 1;
    let last = counts[axis as usize] - 1;
    let page = |first_layer: u32| Page {
        axis,
        first_layer,
        last_layer: last.min(first_layer + step),
        first_value: first_layer * layer_size / ALIGNMENT * ALIGNMENT,
    };
    Ok((0..last.max(1)).step_by(step as usize).map(page).collect())
}

fn bind<'a>(values: &'a wgpu::Buffer, draw: &Draw) -> Binding<'a> {
    let end = (draw.page.last_layer + 1) * layer_size(draw.counts, draw.page.axis);
    Binding::Part(values, 4 * u64::from(draw.page.first_value)..4 * u64::from(end))
}

/// What `shaders/lattice.wgsl` takes; none if no field is shown.
fn prepare(context: &Context, (content, style): &Item, grid: &Grid) -> Result<Option<(Draw, [wgpu::Buffer; 2])>> {
    let fields = style.shown_fields(content);
    let (Some((first, _)), Some((second, colormap))) = (fields.first(), fields.last()) else { return Ok(None) };
    let second_color = if fields.len() > 1 { from_bytes(colormap.at(1.0), 1.0) } else { Vec4::ZERO };
    let placed = Draw::layer(context, content, style, grid.lattice.bounds.low, grid.lattice.spacing());
    let [first, second] = [first, second].map(|field| context.buffer_cache.get(context.interop, &field.values));
    Ok(Some((Draw { counts: grid.lattice.counts, second_color, ..placed }, [first?, second?])))
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if !matches!(&content.data, Data::Grid(grid) if grid.lattice.counts.min_element() > 1) {
        return;
    }
    segments(ui, "Show as", "", &mut style.volume, &[(false, "Slice"), (true, "Volume")]);
    if style.volume {
        let colormap = style.first_colormap(content);
        return ui.transfer_function(style, colormap);
    }
    segments(ui, "Slice across", "", &mut style.slice_axis, &AXES);
    let tip = "From the low side of the lattice to the high side";
    slider(ui, "Slice position", tip, &mut style.slice_position, 0.0..=1.0);
}

/// Draws a slice. Volumes are left to the transparency buffer.
pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, item @ (content, style): &Item) -> Result<()> {
    let Data::Grid(grid) = &content.data else { return Ok(()) };
    let Some(axis) = style.slice_across(&grid.lattice) else { return Ok(()) };
    let Some((draw, values)) = prepare(context, item, grid)? else { return Ok(()) };
    let draw_pipeline = context.draw_pipeline(shader!("lattice", "slice"), Layering::Opaque, STRIP, Vertex, &[]);
    for page in pages(context, grid.lattice.counts)? {
        let draw = Draw { mode: axis as u32, width: style.slice_position, page, ..draw };
        draw_pipeline.select(context.gpu, pass, &draw, &values.each_ref().map(|values| bind(values, &draw)), &[]);
        pass.draw(0..4, 0..1);
    }
    Ok(())
}

/// Adds a stretch of a volume to the transparency buffer; see `shaders/volume.wgsl` for the mode.
pub fn march(
    context: &Context,
    encoder: &mut wgpu::CommandEncoder,
    (item, grid): (&Item, &Grid),
    [previous, present]: [&wgpu::Texture; 2],
    mode: u32,
) -> Result<()> {
    let (Context { gpu, targets, .. }, Some((draw, [first, second]))) = (context, prepare(context, item, grid)?) else {
        return Ok(());
    };
    let dispatch_pipeline = context.dispatch_pipeline(shader!("lattice", "volume"), "main");
    let width = (UNIT_THICKNESS * grid.lattice.bounds.size().length()) as f32;
    let draw = Draw { camera_from_local: draw.camera_from_local.as_dmat4().inverse().as_mat4(), width, mode, ..draw };
    let pages = pages(context, grid.lattice.counts)?;
    let mut passes = Vec::new();
    if let [whole] = pages[..] {
        passes.push((whole, 0));
    } else {
        passes.extend(pages.iter().map(|&page| (page, ONLY_RISING_RAYS)));
        passes.extend(pages.iter().rev().map(|&page| (page, ONLY_FALLING_RAYS)));
    }
    for (page, rays) in passes {
        let draw = Draw { page, mode: mode | rays, ..draw };
        let bindings = [
            bind(&first, &draw),
            bind(&second, &draw),
            Binding::Texture(&targets.multisampled(gpu)[1]),
            Binding::Texture(previous),
            Binding::Texture(present),
            Binding::Buffer(&targets.points),
            Binding::Buffer(&targets.occluders.graphics),
        ];
        dispatch_pipeline.run(gpu, encoder, &draw, &bindings, (targets.size + 7) / 8);
    }
    Ok(())
}
