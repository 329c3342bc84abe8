//! A sample of a cloud's normals, as short lines.

use crate::draw::Draw;
use crate::pipeline::{Layering, shader};
use crate::{Context, Item};
use glam::{DVec3, UVec3};
use tetrascope_core::data::{Data, Points};
use tetrascope_core::error::Result;
use tetrascope_scene::controls::Controls;
use tetrascope_scene::{Content, Style};
use wgpu::VertexFormat::Float32x3;
use wgpu::VertexStepMode::Instance;

const MOST_SHOWN: usize = 6000;

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if let Data::Points(Points { normals: Some(_), .. }) = content.data {
        style.offer_extra(ui, "Show normals", Style::NORMALS);
    }
}

pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, (content, style): &Item) -> Result<()> {
    let (Data::Points(cloud @ Points { normals: Some(normals), .. }), true) =
        (&content.data, style.extras.contains(Style::NORMALS))
    else {
        return Ok(());
    };
    let Context { gpu, interop, buffer_cache, .. } = context;
    let primitive = wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::LineList, ..Default::default() };
    let draw_pipeline =
        context.draw_pipeline(shader!("normals"), Layering::Opaque, primitive, Instance, &[&[Float32x3], &[Float32x3]]);
    let every = cloud.len().div_ceil(MOST_SHOWN) as u32;
    let counts = UVec3::new(0, every, 0);
    let width = 1.5 * content.spacing as f32 * (every as f32).sqrt();
    let draw = Draw { counts, width, ..Draw::layer(context, content, style, cloud.origin, DVec3::ONE) };
    draw_pipeline.select(
        gpu,
        pass,
        &draw,
        &[],
        &[buffer_cache.get(interop, &cloud.positions)?.slice(..), buffer_cache.get(interop, normals)?.slice(..)],
    );
    pass.draw(0..2, 0..cloud.len() as u32);
    Ok(())
}
