//! Lines, and the particles that move along path lines.
use crate::draw::{Draw, Paint};
use crate::pipeline::{Arguments, Binding, Layering, STRIP, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, segments, slider};
use tetrascope_scene::{Content, Paths, Style};
use wgpu::VertexFormat::{Float32, Float32x3};

/// The parts of `shaders/lines.wgsl`.
const WHOLE: u32 = 0;
const TRAILS: u32 = 1;
const HEADS: u32 = 2;
/// A trail covers this fraction of the duration.
const TRAIL_FRACTION: f64 = 0.06;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LinesParams {
    pub start_count: u32,
    pub part: u32,
    pub particle_age: f32,
    pub trail_duration: f32,
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    let Data::Lines(lines) = content.data() else { return };
    if lines.particles().is_some() {
        let choices = [(Paths::Lines, "Lines"), (Paths::Particles, "Particles"), (Paths::Both, "Both")];
        segments(ui, "Show", "Particles are where the clock puts them", &mut style.paths, &choices);
    }
    slider(ui, "Width", "In pixels", &mut style.width, 1.0..=8.0);
}

pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, (content, style): &Item) -> Result<()> {
    let Context { gpu, interop, buffer_cache, .. } = context;
    let Data::Lines(lines) = content.data() else { return Ok(()) };
    let buffers: &[&[_]] = &[&[Float32x3], &[Float32x3], &[Float32], &[Float32], &[Float32], &[Float32]];
    let draw_pipeline =
        context.draw_pipeline(shader!("lines"), Layering::Opaque, STRIP, wgpu::VertexStepMode::Instance, buffers);
    let positions = buffer_cache.get(interop, lines.vertices().positions())?;
    let starts = buffer_cache.get(interop, lines.starts())?;
    let values = Paint::of(content, style).buffer(context)?.unwrap_or(positions.clone());
    let ages = content
        .field("age")
        .map(|shown| &shown.field)
        .map_or(Ok(positions.clone()), |ages| buffer_cache.get(interop, ages.floats()?))?;
    let ends = [
        positions.slice(..),
        positions.slice(12..),
        values.slice(..),
        values.slice(4..),
        ages.slice(..),
        ages.slice(4..),
    ];
    let draw = &Draw::layer(context, content, style, lines.vertices().origin(), DVec3::ONE);
    let mut params = LinesParams { start_count: lines.starts().len() as u32, ..Zeroable::zeroed() };
    let mut parts = &[WHOLE][..];
    if let (Some(run), Some(time), Paths::Particles | Paths::Both) = (lines.particles(), context.view.time, style.paths)
    {
        params.particle_age = ((time - run.start) * run.duration.signum()) as f32;
        params.trail_duration = (TRAIL_FRACTION * run.duration.abs()) as f32;
        parts = if style.paths == Paths::Both { &[WHOLE, HEADS] } else { &[TRAILS, HEADS] };
    }
    for &part in parts {
        params.part = part;
        draw_pipeline.select(gpu, pass, Arguments { draw, params, bindings: &[Binding::Buffer(&starts)] }, &ends);
        pass.draw(0..4, 0..lines.vertices().len() as u32 - 1);
    }
    Ok(())
}
