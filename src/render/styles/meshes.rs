//! Meshes and the boundaries of flows: opaque, as wires, or one translucent layer at a time.

use crate::draw::{Draw, Paint};
use crate::pipeline::{Arguments, Binding, Layering, Shader, shader};
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use glam::UVec3;
use tetrascope_core::compute::Array;
use tetrascope_core::data::Mesh;
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, segments, slider};
use tetrascope_scene::{Content, Highlight, Shading, Style};
use wgpu::VertexFormat::{Float32, Float32x3, Uint32, Unorm8x4};
use wgpu::VertexStepMode::Vertex;

const SOLID: Shader = shader!("mesh", "mesh_indexed", "opaque");
const PEELED: Shader = shader!("mesh", "mesh_indexed", "peel");
const SOLID_BY_FACE: Shader = shader!("mesh", "mesh_by_face", "opaque");
const PEELED_BY_FACE: Shader = shader!("mesh", "mesh_by_face", "peel");

bitflags::bitflags! {
    struct MeshFlags: u32 {
        const FLAT = 1;
        const BEHIND_PREVIOUS = 2;
        const EDGES = 4;
        const PAINT_BY_FACE = 8;
        const TEXTURED = 16;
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
    Wires,
    /// Only these, as selected.
    Highlighted(&'a Array<UVec3>),
    /// The next translucent layer; the texture has the depths of the previous one, unless this is the first.
    Peeled {
        previous: &'a wgpu::Texture,
        is_first: bool,
    },
}

pub fn controls(ui: &mut dyn Controls, style: &mut Style, content: &Content) {
    if content.surface.is_some() {
        segments(ui, "Shading", "", &mut style.shading, &Shading::ALL);
        slider(ui, "Opacity", "", &mut style.opacity, 0.0..=1.0);
    }
}

/// Translucent meshes are left to the transparency buffer.
pub fn draw(context: &Context, pass: &mut wgpu::RenderPass, item @ (content, style): &Item) -> Result<()> {
    let Some(mesh) = &content.surface else { return Ok(()) };
    if let Some(Highlight::Faces(selected)) = context.highlight(content, style)? {
        draw_faces(context, pass, item, mesh, Faces::Highlighted(&selected))?;
    }
    if style.shading == Shading::Wireframe {
        draw_faces(context, pass, item, mesh, Faces::Wires)?;
    } else if style.opacity == 1.0 {
        draw_faces(context, pass, item, mesh, Faces::Opaque)?;
    }
    Ok(())
}

pub fn draw_faces(
    context: &Context,
    pass: &mut wgpu::RenderPass,
    (content, style): &Item,
    mesh: &Mesh,
    faces: Faces,
) -> Result<()> {
    let Context { gpu, interop, buffer_cache, texture_cache, .. } = context;
    let has_lines = gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE);
    let mut primitive = wgpu::PrimitiveState::default();
    if matches!(faces, Faces::Wires) && has_lines {
        primitive.polygon_mode = wgpu::PolygonMode::Line;
    }
    let mut flags = MeshFlags::empty();
    flags.set(MeshFlags::FLAT, style.shading == Shading::Flat);
    let mut layering = Layering::Opaque;
    let mut shaders = [SOLID, SOLID_BY_FACE];
    let mut bindings = vec![Binding::Unused, Binding::Unused];
    if let Faces::Peeled { previous, is_first } = faces {
        flags.set(MeshFlags::BEHIND_PREVIOUS, !is_first);
        layering = Layering::Peel;
        shaders = [PEELED, PEELED_BY_FACE];
        bindings = vec![Binding::Texture(&context.targets.multisampled(gpu)[1]), Binding::Texture(previous)];
    }
    let [indexed, by_face] = shaders;

    let moved = content.moved_surface(&interop.device, context.view.time)?;
    let vertices = moved.as_ref().unwrap_or(mesh).vertices();
    let mut paint = Paint::of(content, style);
    let mut draw = Draw::layer(context, content, style, vertices.origin());
    let mut triangles = mesh.triangles();
    let mut texture = mesh.texture().filter(|_| style.own_colors && !matches!(paint, Paint::Field(_)));
    if let Faces::Highlighted(selected) = faces {
        paint = Paint::Solid;
        draw = draw.highlighted();
        triangles = selected;
        texture = None;
    }
    flags.set(MeshFlags::EDGES, style.shading == Shading::Edges);
    flags.set(MeshFlags::PAINT_BY_FACE, paint.is_on_faces());
    let positions = buffer_cache.get(interop, vertices.positions())?;
    // The positions stand in for arrays that the shader will not use.
    let normals = buffer_cache.get(interop, vertices.normals().unwrap_or(vertices.positions()))?;
    let paints = paint.buffer(context, content)?.unwrap_or(positions.clone());
    let count = triangles.len() as u32;
    let triangles = buffer_cache.get(interop, triangles)?;
    let draw = &draw;
    let params = MeshParams { flags: flags.bits() };
    if texture.is_some() || flags.intersects(MeshFlags::EDGES | MeshFlags::PAINT_BY_FACE) {
        let coordinates = texture.map(|texture| buffer_cache.get(interop, texture.coordinates())).transpose()?;
        let coordinates = coordinates.unwrap_or(positions.clone());
        gpu.check_binding_size(positions.size().max(paints.size()).max(coordinates.size()))?;
        bindings.extend([&positions, &normals, &paints, &coordinates].map(Binding::Buffer));
        let pipeline = context.draw_pipeline(by_face, layering, primitive, Vertex, &[&[Uint32]]);
        let all_faces = || Ok(vec![Vec::from_iter(std::iter::once(0..count))].into());
        let runs_by_image = texture.map_or_else(all_faces, |texture| texture_cache.runs(texture))?;
        for (number, runs) in runs_by_image.iter().enumerate().filter(|(_, runs)| !runs.is_empty()) {
            let image = texture.and_then(|texture| texture.images().get(number));
            flags.set(MeshFlags::TEXTURED, image.is_some());
            let sampled =
                image.map_or_else(|| Ok(texture_cache.blank(gpu)), |image| texture_cache.image(gpu, image))?;
            let bindings =
                &[&bindings[..], &[Binding::Texture(&sampled.texture), Binding::Sampler(&sampled.sampler)]].concat();
            let params = MeshParams { flags: flags.bits() };
            pipeline.select(gpu, pass, Arguments { draw, params, bindings }, &[triangles.slice(..)]);
            for run in runs {
                pass.draw(3 * run.start..3 * run.end, 0..1);
            }
        }
    } else {
        let attributes: &[&[_]] = &[&[Float32x3], &[Float32x3], &[Unorm8x4], &[Float32]];
        let pipeline = context.draw_pipeline(indexed, layering, primitive, Vertex, attributes);
        let buffers = [&positions, &normals, &paints, &paints].map(|buffer| buffer.slice(..));
        pipeline.select(gpu, pass, Arguments { draw, params, bindings: &bindings }, &buffers);
        pass.set_index_buffer(triangles.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..3 * count, 0, 0..1);
    }
    Ok(())
}
