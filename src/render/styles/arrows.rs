//! The velocity of a flow or of a slice through it, as arrows.

use crate::draw::{Draw, from_bytes};
use crate::pipeline::{Arguments, Binding, Layering, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use tetrascope_core::data::{Data, VELOCITY_FIELDS};
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, slider};
use tetrascope_scene::{Content, Style};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ArrowsParams {
    pub scale: f32,
    pub lift: f32,
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if content.has_velocity() {
        style.offer_extra(ui, "Velocity arrows", Style::ARROWS);
        if style.extras.contains(Style::ARROWS) {
            ui.indent(true);
            slider(
                ui,
                "Arrow length",
                "Lengths follow the square root of the speed",
                &mut style.arrow_length,
                0.3..=6.0,
            );
            ui.indent(false);
        }
    }
}

pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, (content, style): &Item) -> Result<()> {
    let Context { gpu, interop, buffer_cache, view, .. } = context;
    let Some([_, top_speed]) = content.range_of(VELOCITY_FIELDS[0]).filter(|_| style.extras.contains(Style::ARROWS))
    else {
        return Ok(());
    };
    let Some(arrows) = content.arrows(style, view.time, interop.device.progress())? else { return Ok(()) };
    let mut draw = Draw::layer(context, content, style, arrows.origin);
    // Where a field colours the layer, arrows must stand out from it.
    if style.field.is_some() {
        draw = draw.in_color(from_bytes([245; 3], 1.0));
    } else {
        draw = draw.by_field();
    }
    let lies_on_a_surface = style.field.is_some() || matches!(content.data(), Data::Grid(_));
    let params = ArrowsParams {
        scale: style.arrow_length * (arrows.spacing / top_speed.max(1e-30).sqrt()) as f32,
        lift: if lies_on_a_surface { arrows.spacing as f32 } else { 0.0 },
    };
    let vectors = buffer_cache.get(interop, &arrows.vectors)?;
    let pipeline = context.draw_pipeline(
        shader!("arrows"),
        Layering::Opaque,
        Default::default(),
        wgpu::VertexStepMode::Vertex,
        &[],
    );
    pipeline.select(gpu, pass, Arguments { draw: &draw, params, bindings: &[Binding::Buffer(&vectors)] }, &[]);
    pass.draw(0..9 * arrows.vectors.len() as u32, 0..1);
    Ok(())
}
