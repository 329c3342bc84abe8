//! Rasterises clouds by compute, a page at a time so that no binding passes the adapter's limit.

use crate::draw::{Draw, Paint};
use crate::pipeline::{Binding, Layering, STRIP, shader};
use crate::{Context, Item};
use glam::{DVec3, UVec2, UVec3};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, slider};
use tetrascope_scene::{Content, Style};

/// 96 MB of positions, under the 128 MB that every adapter can bind.
const POINTS_PER_PAGE: u64 = 1 << 23;

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if let Data::Points(_) = content.data {
        slider(ui, "Point size", "In pixels, at least", &mut style.width, 1.0..=8.0);
    }
}

/// Fills the targets' `points`. Returns the widest point's width, if there are clouds.
pub fn rasterize(context: &Context, items: &[Item], encoder: &mut wgpu::CommandEncoder) -> Result<Option<f32>> {
    let gpu = context.gpu;
    let pixels = &context.targets.points;
    let mut pages = Vec::new();
    for (content, style) in items {
        let Data::Points(cloud) = &content.data else { continue };
        let positions = context.buffer_cache.get(context.interop, &cloud.positions)?;
        let normals =
            cloud.normals.as_ref().map(|normals| context.buffer_cache.get(context.interop, normals)).transpose()?;
        let draw = Draw {
            mode: normals.is_some().into(),
            second_color: glam::Vec4::splat(0.9 * style.width * content.spacing as f32),
            ..Draw::layer(context, content, style, cloud.origin, DVec3::ONE)
        };
        // The positions stand in for arrays that the shader will not read.
        let paints = Paint::of(content, style).buffer(context)?.unwrap_or(positions.clone());
        let buffers = [positions.clone(), normals.unwrap_or(positions), paints];
        let page_size = context.interop.device.page_size(POINTS_PER_PAGE, 1 << 12);
        for first in (0..cloud.len() as u64).step_by(page_size as usize) {
            let count = page_size.min(cloud.len() as u64 - first) as u32;
            pages.push((Draw { counts: UVec3::new(0, count, 0), ..draw }, buffers.clone(), first));
        }
    }
    if pages.is_empty() {
        return Ok(None);
    }
    encoder.clear_buffer(pixels, 0, None);
    let dispatch_pipelines =
        ["find_depths", "write_colors"].map(|entry| context.dispatch_pipeline(shader!("points"), entry));
    for (dispatch_pipeline, used) in dispatch_pipelines.iter().zip([2, 4]) {
        for (draw, [positions, normals, paints], first) in &pages {
            let part =
                |buffer, size: u64| Binding::Part(buffer, first * size..(first + u64::from(draw.counts.y)) * size);
            let bindings = [Binding::Buffer(pixels), part(positions, 12), part(normals, 12), part(paints, 4)];
            dispatch_pipeline.run(gpu, encoder, draw, &bindings[..used], UVec2::new(draw.counts.y.div_ceil(256), 1));
        }
    }
    Ok(pages.iter().map(|(draw, ..)| draw.width).reduce(f32::max))
}

/// Brings the rasterised points into the opaque pass, with eye-dome lighting.
pub fn shade(context: &Context, pass: &mut wgpu::RenderPass, point_width: f32) {
    let draw_pipeline =
        context.draw_pipeline(shader!("eye_dome"), Layering::Opaque, STRIP, wgpu::VertexStepMode::Vertex, &[]);
    let draw = Draw { width: (point_width / 2.0).ceil(), ..Draw::screen(context) };
    draw_pipeline.select(context.gpu, pass, &draw, &[Binding::Buffer(&context.targets.points)], &[]);
    pass.draw(0..4, 0..1);
}
