//! Rasterises clouds by compute, a page at a time so that no binding passes the adapter's limit.

use crate::draw::{Draw, Paint};
use crate::pipeline::{Arguments, Binding, Layering, STRIP, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec2};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, slider};
use tetrascope_scene::{Content, Style};

/// 96 MB of positions, under the 128 MB that every adapter can bind.
const POINTS_PER_PAGE: u64 = 1 << 23;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PointsParams {
    pub count: u32,
    pub has_normals: u32,
    pub diameter: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct EyeDomeParams {
    pub radius: f32,
}

/// A run of a cloud's points, from `first`.
struct Page {
    draw: Draw,
    params: PointsParams,
    /// Positions, normals and paints.
    buffers: [wgpu::Buffer; 3],
    first: u64,
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if let Data::Points(_) = content.data() {
        slider(ui, "Point size", "In pixels, at least", &mut style.width, 1.0..=8.0);
    }
}

/// Fills the targets' `points`. Returns the widest point's width, if there are clouds.
pub fn rasterize(context: &Context, items: &[Item], encoder: &mut wgpu::CommandEncoder) -> Result<Option<f32>> {
    let gpu = context.gpu;
    let pixels = &context.targets.points;
    let mut pages = Vec::new();
    for (content, style) in items {
        let Data::Points(cloud) = content.data() else { continue };
        let positions = context.buffer_cache.get(context.interop, cloud.positions())?;
        let normals = cloud.normals().map(|normals| context.buffer_cache.get(context.interop, normals)).transpose()?;
        let draw = Draw::layer(context, content, style, cloud.origin(), DVec3::ONE);
        let has_normals = normals.is_some().into();
        let diameter = 0.9 * style.width * content.spacing as f32;
        // The positions stand in for arrays that the shader will not read.
        let paints = Paint::of(content, style).buffer(context)?.unwrap_or(positions.clone());
        let buffers = [positions.clone(), normals.unwrap_or(positions), paints];
        let page_size = context.interop.device.page_size(POINTS_PER_PAGE, 1 << 12);
        for first in (0..cloud.len() as u64).step_by(page_size as usize) {
            let count = page_size.min(cloud.len() as u64 - first) as u32;
            let params = PointsParams { count, has_normals, diameter };
            pages.push(Page { draw, params, buffers: buffers.clone(), first });
        }
    }
    if pages.is_empty() {
        return Ok(None);
    }
    encoder.clear_buffer(pixels, 0, None);
    for (entry, bindings_used) in [("find_depths", 2), ("write_colors", 4)] {
        let pipeline = context.dispatch_pipeline(shader!("points"), entry);
        for Page { draw, params, buffers: [positions, normals, paints], first } in &pages {
            let end = first + u64::from(params.count);
            let part = |buffer, size: u64| Binding::Part(buffer, first * size..end * size);
            let bindings = [Binding::Buffer(pixels), part(positions, 12), part(normals, 12), part(paints, 4)];
            let arguments = Arguments { draw, params: *params, bindings: &bindings[..bindings_used] };
            pipeline.run(gpu, encoder, arguments, UVec2::new(params.count.div_ceil(256), 1));
        }
    }
    Ok(pages.iter().map(|page| page.draw.width).reduce(f32::max))
}

/// Brings the rasterised points into the opaque pass, with eye-dome lighting.
pub fn shade(context: &Context, pass: &mut wgpu::RenderPass, point_width: f32) {
    let draw_pipeline =
        context.draw_pipeline(shader!("eye_dome"), Layering::Opaque, STRIP, wgpu::VertexStepMode::Vertex, &[]);
    let arguments = Arguments {
        draw: &Draw::screen(context),
        params: EyeDomeParams { radius: (point_width / 2.0).ceil() },
        bindings: &[Binding::Buffer(&context.targets.points)],
    };
    draw_pipeline.select(context.gpu, pass, arguments, &[]);
    pass.draw(0..4, 0..1);
}
