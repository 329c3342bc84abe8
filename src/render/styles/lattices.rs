//! Fields on a lattice, as a slice or as a volume.
use crate::data::{Data, Grid};
use crate::error::Result;
use crate::render::draw::{Draw, from_bytes};
use crate::render::pipeline::{Binding, Layering, STRIP, shader};
use crate::render::{Context, Item};
use crate::scene::controls::{AXES, Controls, segments, slider};
use crate::scene::{Content, Style};
use glam::Vec4;
use wgpu::VertexStepMode::Vertex;

/// The transfer function gives the opacity of a layer this share of the lattice's diagonal thick.
const UNIT_THICKNESS: f64 = 0.03;

/// What `shaders/lattice.wgsl` takes; none if no field is shown.
fn prepare(context: &Context, (content, style): &Item, grid: &Grid) -> Result<Option<(Draw, [wgpu::Buffer; 2])>> {
    let fields = style.shown_fields(content);
    let (Some((first, _)), Some((second, colormap))) = (fields.first(), fields.last()) else { return Ok(None) };
    let second_color = if fields.len() > 1 { from_bytes(colormap.at(1.0), 1.0) } else { Vec4::ZERO };
    let placed = Draw::layer(context, content, style, grid.lattice.bounds.low, grid.lattice.spacing());
    let [first, second] = [first, second].map(|field| context.mirrors.get(context.bridge, &field.values));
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

/// Draws a slice. Volumes are left to the veil.
pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, item @ (content, style): &Item) -> Result<()> {
    let Data::Grid(grid) = &content.data else { return Ok(()) };
    let Some(axis) = style.slice_across(&grid.lattice) else { return Ok(()) };
    let Some((draw, values)) = prepare(context, item, grid)? else { return Ok(()) };
    let painter = context.painter(shader!("lattice", "slice"), Layering::Opaque, STRIP, Vertex, &[]);
    let draw = Draw { mode: axis as u32, width: style.slice_position, ..draw };
    painter.select(context.gpu, pass, &draw, &values.each_ref().map(Binding::Buffer), &[]);
    pass.draw(0..4, 0..1);
    Ok(())
}

/// Adds a stretch of a volume to the veil; see `shaders/volume.wgsl` for the mode.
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
    let kernel = context.kernel(shader!("lattice", "volume"), "main");
    let width = (UNIT_THICKNESS * grid.lattice.bounds.size().length()) as f32;
    let draw = Draw { camera_from_local: draw.camera_from_local.as_dmat4().inverse().as_mat4(), width, mode, ..draw };
    let [opaque, previous, present] = [&targets.multisampled(gpu)[1], previous, present].map(Binding::Texture);
    let [first, second, veil, fronts] =
        [&first, &second, &targets.points, &targets.occluders.graphics].map(Binding::Buffer);
    kernel.run(gpu, encoder, &draw, &[first, second, opaque, previous, present, veil, fronts], (targets.size + 7) / 8);
    Ok(())
}
