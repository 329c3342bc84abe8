//! Rasterises clouds by compute, a page at a time so that no binding passes the adapter's limit.

use crate::draw::{Draw, Paint};
use crate::pipeline::{Arguments, Binding, Layering, STRIP, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use tetrascope_core::data::{Data, Points};
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, Unit, slider};
use tetrascope_scene::{Content, Highlight, Style};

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
        slider(
            ui.in_unit(Unit::Named("px")),
            "Point size",
            "At least; points grow to close the gaps between them",
            &mut style.width,
            1.0..=8.0,
        );
    }
}

fn add_pages(context: &Context, pages: &mut Vec<Page>, whole: Page) {
    let count = u64::from(whole.params.count);
    let page_size = context.interop.device.page_size(POINTS_PER_PAGE, 1 << 12);
    for first in (0..count).step_by(page_size as usize) {
        let params = PointsParams { count: page_size.min(count - first) as u32, ..whole.params };
        pages.push(Page { params, buffers: whole.buffers.clone(), first, ..whole });
    }
}

fn diameter(content: &Content, style: &Style) -> f32 {
    0.9 * style.width * content.spacing as f32
}

fn whole_cloud(context: &Context, (content, style): &Item, cloud: &Points) -> Result<Page> {
    let Context { interop, buffer_cache, .. } = context;
    let positions = buffer_cache.get(interop, cloud.positions())?;
    // The positions stand in for arrays that the shader will not read.
    let normals = buffer_cache.get(interop, cloud.normals().unwrap_or(cloud.positions()))?;
    let paints = Paint::of(content, style).buffer(context, content)?.unwrap_or(positions.clone());
    let has_normals = cloud.normals().is_some().into();
    Ok(Page {
        draw: Draw::layer(context, content, style, cloud.origin()),
        params: PointsParams { count: cloud.len() as u32, has_normals, diameter: diameter(content, style) },
        buffers: [positions, normals, paints],
        first: 0,
    })
}

/// The selected points, or the centres of the selected splats.
fn selected_points(context: &Context, (content, style): &Item) -> Result<Option<Page>> {
    let Some(Highlight::Points(origin, points)) = context.highlight(content, style)? else { return Ok(None) };
    let positions = context.buffer_cache.get(context.interop, &points)?;
    Ok(Some(Page {
        draw: Draw::layer(context, content, style, origin).highlighted(),
        params: PointsParams { count: points.len() as u32, has_normals: 0, diameter: diameter(content, style) },
        buffers: [positions.clone(), positions.clone(), positions],
        first: 0,
    }))
}

/// Fills the targets' `points`. Returns the widest point's width, if there are any.
pub fn rasterize(context: &Context, items: &[Item], encoder: &mut wgpu::CommandEncoder) -> Result<Option<f32>> {
    let gpu = context.gpu;
    let pixels = &context.targets.points;
    let mut pages = Vec::new();
    for item @ (content, _) in items {
        if let Data::Points(cloud) = content.data() {
            add_pages(context, &mut pages, whole_cloud(context, item, cloud)?);
        }
        if let Some(selected) = selected_points(context, item)? {
            add_pages(context, &mut pages, selected);
        }
    }
    if pages.is_empty() {
        return Ok(None);
    }
    encoder.clear_buffer(pixels, 0, None);
    for (entry, uses_normals) in [("find_depths", false), ("write_colors", true)] {
        let pipeline = context.dispatch_pipeline(shader!("points"), entry);
        for Page { draw, params, buffers: [positions, normals, paints], first } in &pages {
            let end = first + u64::from(params.count);
            let part = |buffer, size: u64| Binding::Part(buffer, first * size..end * size);
            let normals = if uses_normals { part(normals, 12) } else { Binding::Unused };
            let bindings = &[Binding::Buffer(pixels), part(positions, 12), normals, part(paints, 4)];
            let arguments = Arguments { draw, params: *params, bindings };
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
