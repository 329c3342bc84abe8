//! Meshes and the boundaries of flows: opaque, as wires, or one translucent layer at a time.

use crate::draw::{Draw, Paint};
use crate::pipeline::{Arguments, Binding, Layering, Shader, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use tetrascope_core::data::Mesh;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, segments, slider};
use tetrascope_scene::{Content, Shading, Style};
use wgpu::VertexFormat::{Float32, Float32x3, Unorm8x4};
use wgpu::VertexStepMode::Vertex;

const SOLID: Shader = shader!("mesh", "opaque");
const PEELED: Shader = shader!("mesh", "peel");

bitflags::bitflags! {
    struct MeshFlags: u32 {
        const FLAT = 1;
        const BEHIND_PREVIOUS = 2;
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct MeshParams {
    pub flags: u32,
}

#[derive(Clone, Copy)]
pub enum Faces<'a> {
    Opaque,
    Edges,
    /// The next translucent layer; the texture has the depths of the previous one, unless this is the first.
    Peeled {
        previous: &'a wgpu::Texture,
        is_first: bool,
    },
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if content.surface.is_some() {
        let shadings = [(Shading::Smooth, "Smooth"), (Shading::Flat, "Flat"), (Shading::Wireframe, "Wire")];
        segments(ui, "Shading", "", &mut style.shading, &shadings);
        slider(ui, "Opacity", "", &mut style.opacity, 0.0..=1.0);
    }
}

/// Translucent meshes are left to the transparency buffer.
pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, item @ (content, style): &Item) -> Result<()> {
    match &content.surface {
        Some(mesh) if style.shading == Shading::Wireframe => draw_faces(context, pass, item, mesh, Faces::Edges),
        Some(mesh) if style.opacity == 1.0 => draw_faces(context, pass, item, mesh, Faces::Opaque),
        _ => Ok(()),
    }
}

pub fn draw_faces(
    context: &Context,
    pass: &mut wgpu::RenderPass,
    (content, style): &Item,
    mesh: &Mesh,
    faces: Faces,
) -> Result<()> {
    let Context { gpu, interop, buffer_cache, .. } = context;
    let has_lines = gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE);
    let (shader, layering, polygon_mode) = match faces {
        Faces::Edges if has_lines => (SOLID, Layering::Opaque, wgpu::PolygonMode::Line),
        Faces::Opaque | Faces::Edges => (SOLID, Layering::Opaque, wgpu::PolygonMode::Fill),
        Faces::Peeled { .. } => (PEELED, Layering::Peel, wgpu::PolygonMode::Fill),
    };
    let primitive = wgpu::PrimitiveState { polygon_mode, ..Default::default() };
    let draw_pipeline = context.draw_pipeline(
        shader,
        layering,
        primitive,
        Vertex,
        &[&[Float32x3], &[Float32x3], &[Unorm8x4], &[Float32]],
    );
    let positions = buffer_cache.get(interop, &mesh.vertices.positions)?;
    let normals = buffer_cache.get(interop, mesh.vertices.normals.as_ref().unwrap_or(&mesh.vertices.positions))?;
    let paints = Paint::of(content, style).buffer(context)?.unwrap_or(positions.clone());
    let draw = &Draw::layer(context, content, style, mesh.vertices.origin, DVec3::ONE);
    let mut flags = MeshFlags::empty();
    flags.set(MeshFlags::FLAT, style.shading == Shading::Flat);
    let mut depths = Vec::new();
    if let Faces::Peeled { previous, is_first } = faces {
        flags.set(MeshFlags::BEHIND_PREVIOUS, !is_first);
        depths.extend([&context.targets.multisampled(gpu)[1], previous].map(Binding::Texture));
    }
    let arguments = Arguments { draw, params: MeshParams { flags: flags.bits() }, bindings: &depths };
    let vertices = [&positions, &normals, &paints, &paints].map(|buffer| buffer.slice(..));
    draw_pipeline.select(gpu, pass, arguments, &vertices);
    pass.set_index_buffer(buffer_cache.get(interop, &mesh.triangles)?.slice(..), wgpu::IndexFormat::Uint32);
    pass.draw_indexed(0..3 * mesh.triangles.len() as u32, 0, 0..1);
    Ok(())
}
