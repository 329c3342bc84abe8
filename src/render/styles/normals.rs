//! A sample of a cloud's normals, as short lines.

use crate::draw::Draw;
use crate::pipeline::{Arguments, Layering, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::Controls;
use tetrascope_scene::{Content, Style};
use wgpu::VertexFormat::Float32x3;
use wgpu::VertexStepMode::Instance;

const MOST_SHOWN: usize = 6000;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct NormalsParams {
    pub every: u32,
    pub length: f32,
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if matches!(content.data(), Data::Points(cloud) if cloud.normals().is_some()) {
        style.offer_extra(ui, "Show normals", Style::NORMALS);
    }
}

pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, (content, style): &Item) -> Result<()> {
    let Data::Points(cloud) = content.data() else { return Ok(()) };
    let Some(normals) = cloud.normals() else { return Ok(()) };
    if !style.extras.contains(Style::NORMALS) {
        return Ok(());
    }
    let Context { gpu, interop, buffer_cache, .. } = context;
    let primitive = wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::LineList, ..Default::default() };
    let draw_pipeline =
        context.draw_pipeline(shader!("normals"), Layering::Opaque, primitive, Instance, &[&[Float32x3], &[Float32x3]]);
    let every = cloud.len().div_ceil(MOST_SHOWN) as u32;
    let length = 1.5 * content.spacing as f32 * (every as f32).sqrt();
    let draw = &Draw::layer(context, content, style, cloud.origin());
    let arguments = Arguments { draw, params: NormalsParams { every, length }, bindings: &[] };
    let positions = buffer_cache.get(interop, cloud.positions())?;
    let normals = buffer_cache.get(interop, normals)?;
    draw_pipeline.select(gpu, pass, arguments, &[positions.slice(..), normals.slice(..)]);
    pass.draw(0..2, 0..cloud.len() as u32);
    Ok(())
}
