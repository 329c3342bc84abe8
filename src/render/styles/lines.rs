//! Lines, and the particles that move along path lines.
use crate::draw::{Draw, Paint};
use crate::pipeline::{Arguments, Binding, Layering, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, Unit, segments, slider};
use tetrascope_scene::{Content, Paths, Style};

/// The parts of `shaders/lines.wgsl`.
const WHOLE: u32 = 0;
const TRAILS: u32 = 1;
const HEADS: u32 = 2;
/// A trail covers this fraction of the duration.
const TRAIL_FRACTION: f64 = 0.06;
/// Lines often lie in a slice, as its ridges do, and must be drawn in front of it.
const LIFT: f32 = 2e-3;
/// 96 MB of positions, under the 128 MB that every adapter can bind.
const POINTS_PER_PAGE: u32 = 1 << 23;
/// Every adapter can bind from a multiple of this many points.
const ALIGNMENT: u32 = 64;
/// The window shares a software adapter with the view, and stands still while that draws. So there it skips points.
const MOST_SEGMENTS_IN_SOFTWARE: u32 = 60_000;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LinesParams {
    pub start_count: u32,
    pub part: u32,
    pub particle_age: f32,
    pub trail_duration: f32,
    pub first_point: u32,
    pub every: u32,
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    let Data::Lines(lines) = content.data() else { return };
    if lines.particles().is_some() {
        segments(ui, "Show", "Particles are where the clock puts them", &mut style.paths, &Paths::ALL);
    }
    slider(ui.in_unit(Unit::Named("px")), "Width", "", &mut style.width, 1.0..=8.0);
}

pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, (content, style): &Item) -> Result<()> {
    let Context { gpu, interop, buffer_cache, .. } = context;
    let Data::Lines(lines) = content.data() else { return Ok(()) };
    let vertices = lines.vertices();
    let count = vertices.len() as u32;
    if count == 0 {
        return Ok(());
    }
    let pipeline = context.draw_pipeline(
        shader!("lines"),
        Layering::Opaque,
        Default::default(),
        wgpu::VertexStepMode::Vertex,
        &[],
    );
    let starts = buffer_cache.get(interop, lines.starts())?;
    let positions = buffer_cache.get(interop, vertices.positions())?;
    // The positions stand in for arrays that the shader will not use.
    let values = Paint::of(content, style).buffer(context, content)?.unwrap_or(positions.clone());
    let ages = match content.field("age").and_then(|shown| shown.stored()) {
        Some(ages) => buffer_cache.get(interop, ages.floats()?)?,
        None => positions.clone(),
    };
    let draw = &Draw::layer(context, content, style, vertices.origin()).lifted(LIFT);
    let every = if context.view.live && gpu.is_software() { count.div_ceil(MOST_SEGMENTS_IN_SOFTWARE) } else { 1 };
    let mut params = LinesParams { start_count: lines.starts().len() as u32, every, ..Zeroable::zeroed() };
    let mut parts = &[WHOLE][..];
    if let (Some(run), Some(time), Paths::Particles | Paths::Both) = (lines.particles(), context.view.time, style.paths)
    {
        params.particle_age = ((time - run.start) * run.duration.signum()) as f32;
        params.trail_duration = (TRAIL_FRACTION * run.duration.abs()) as f32;
        parts = if style.paths == Paths::Both { &[WHOLE, HEADS] } else { &[TRAILS, HEADS] };
    }
    let page_size = interop.device.page_size(POINTS_PER_PAGE, 1 << 8).next_multiple_of(ALIGNMENT * every);
    for first_point in (0..count).step_by(page_size as usize) {
        // A page has the first point of the next one too.
        let end = count.min(first_point + page_size + 1);
        let page = |buffer, size: u64| Binding::Part(buffer, u64::from(first_point) * size..u64::from(end) * size);
        let bindings = &[Binding::Buffer(&starts), page(&positions, 12), page(&values, 4), page(&ages, 4)];
        for &part in parts {
            pipeline.select(
                gpu,
                pass,
                Arguments { draw, params: LinesParams { part, first_point, ..params }, bindings },
                &[],
            );
            pass.draw(6 * (first_point / every)..6 * (end - 1).div_ceil(every), 0..1);
        }
    }
    Ok(())
}
