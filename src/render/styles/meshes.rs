//! Meshes and the boundaries of flows: opaque, as wires, or one translucent layer at a time.

use crate::draw::{Draw, Paint};
use crate::pipeline::{Arguments, Binding, Layering, Shader, shader};
use crate::textures::Sampled;
use crate::{Context, Item};
use bytemuck::{Pod, Zeroable};
use glam::UVec3;
use std::ops::Range;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Mesh, Texture};
use tetrascope_core::error::Result;
use tetrascope_scene::controls::{Controls, segments, slider};
use tetrascope_scene::{Content, Highlight, Shading, Style};
use wgpu::VertexFormat::{Float32, Float32x3, Uint32, Unorm8x4};
use wgpu::VertexStepMode::Vertex;

const SOLID: Shader = shader!("mesh", "mesh_indexed", "mesh_fragment", "opaque");
const PEELED: Shader = shader!("mesh", "mesh_indexed", "mesh_fragment", "peel");
const SOLID_BY_FACE: Shader = shader!("mesh", "mesh_corners", "mesh_by_face", "mesh_fragment", "opaque");
const PEELED_BY_FACE: Shader = shader!("mesh", "mesh_corners", "mesh_by_face", "mesh_fragment", "peel");

bitflags::bitflags! {
    #[derive(Clone, Copy)]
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
    pub first: u32,
    pub end: u32,
    pub layer: u32,
}

impl MeshParams {
    fn new(flags: MeshFlags) -> Self {
        Self { flags: flags.bits(), ..Self::zeroed() }
    }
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

/// Wires, and the faces that are selected.
pub fn draw_marks(context: &Context, pass: &mut wgpu::RenderPass, item @ (content, style): &Item) -> Result<()> {
    let Some(mesh) = &content.surface else { return Ok(()) };
    if let Some(Highlight::Faces(selected)) = context.highlight(content, style)? {
        draw_faces(context, pass, item, mesh, Faces::Highlighted(&selected))?;
    }
    if style.shading == Shading::Wireframe {
        draw_faces(context, pass, item, mesh, Faces::Wires)?;
    }
    Ok(())
}

/// Translucent meshes are left to the transparency buffer.
pub fn draw_solid(context: &Context, pass: &mut wgpu::RenderPass, item @ (content, style): &Item) -> Result<()> {
    match &content.surface {
        Some(mesh) if style.shading != Shading::Wireframe && style.opacity == 1.0 => {
            draw_faces(context, pass, item, mesh, Faces::Opaque)
        }
        _ => Ok(()),
    }
}

/// A mesh as the shaders take it. The positions stand in for arrays that they will not use.
pub struct Surface {
    pub draw: Draw,
    pub positions: wgpu::Buffer,
    pub normals: wgpu::Buffer,
    pub paints: wgpu::Buffer,
    pub coordinates: Option<wgpu::Buffer>,
    pub triangles: wgpu::Buffer,
    count: u32,
    flags: MeshFlags,
    texture: Option<Texture>,
}

/// The faces that have one image, or none.
pub struct Part {
    pub image: Sampled,
    pub params: MeshParams,
    pub runs: Vec<Range<u32>>,
}

impl Surface {
    pub fn new(context: &Context, (content, style): &Item, mesh: &Mesh, faces: Faces) -> Result<Self> {
        let Context { interop, buffer_cache, .. } = context;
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
        let mut flags = MeshFlags::empty();
        flags.set(MeshFlags::FLAT, style.shading == Shading::Flat);
        flags.set(MeshFlags::EDGES, style.shading == Shading::Edges);
        flags.set(MeshFlags::PAINT_BY_FACE, paint.is_on_faces());
        flags.set(MeshFlags::BEHIND_PREVIOUS, matches!(faces, Faces::Peeled { is_first: false, .. }));
        let positions = buffer_cache.get(interop, vertices.positions())?;
        Ok(Self {
            draw,
            normals: buffer_cache.get(interop, vertices.normals().unwrap_or(vertices.positions()))?,
            paints: paint.buffer(context, content)?.unwrap_or(positions.clone()),
            coordinates: texture.map(|texture| buffer_cache.get(interop, texture.coordinates())).transpose()?,
            triangles: buffer_cache.get(interop, triangles)?,
            positions,
            count: triangles.len() as u32,
            flags,
            texture: texture.cloned(),
        })
    }

    pub fn is_painted_by_face(&self) -> bool {
        self.flags.contains(MeshFlags::PAINT_BY_FACE)
    }

    pub fn parts(&self, Context { gpu, texture_cache, .. }: &Context) -> Result<Vec<Part>> {
        let plain = |runs| Part { image: texture_cache.blank(gpu), params: MeshParams::new(self.flags), runs };
        let Some(texture) = &self.texture else {
            return Ok(vec![plain(Vec::from_iter(std::iter::once(0..self.count)))]);
        };
        let mut parts = Vec::new();
        for (number, runs) in texture_cache.runs(texture)?.iter().enumerate().filter(|(_, runs)| !runs.is_empty()) {
            let mut part = plain(runs.clone());
            if let Some(image) = texture.images().get(number) {
                part.image = texture_cache.image(gpu, image)?;
                part.params.flags |= MeshFlags::TEXTURED.bits();
            }
            parts.push(part);
        }
        Ok(parts)
    }
}

/// By the hardware's rasteriser.
pub fn draw_faces(
    context: &Context,
    pass: &mut wgpu::RenderPass,
    item: &Item,
    mesh: &Mesh,
    faces: Faces,
) -> Result<()> {
    let gpu = context.gpu;
    let has_lines = gpu.device.features().contains(wgpu::Features::POLYGON_MODE_LINE);
    let mut primitive = wgpu::PrimitiveState::default();
    if matches!(faces, Faces::Wires) && has_lines {
        primitive.polygon_mode = wgpu::PolygonMode::Line;
    }
    let mut layering = Layering::Opaque;
    let mut shaders = [SOLID, SOLID_BY_FACE];
    let mut bindings = vec![Binding::Unused, Binding::Unused];
    if let Faces::Peeled { previous, .. } = faces {
        layering = Layering::Peel;
        shaders = [PEELED, PEELED_BY_FACE];
        bindings = vec![Binding::Texture(&context.targets.multisampled(gpu)[1]), Binding::Texture(previous)];
    }
    let [indexed, by_face] = shaders;

    let surface = Surface::new(context, item, mesh, faces)?;
    let Surface { draw, positions, normals, paints, triangles, flags, .. } = &surface;
    if surface.texture.is_some() || flags.intersects(MeshFlags::EDGES | MeshFlags::PAINT_BY_FACE) {
        let coordinates = surface.coordinates.as_ref().unwrap_or(positions);
        gpu.check_binding_size(positions.size().max(paints.size()).max(coordinates.size()))?;
        bindings.extend([positions, normals, paints, coordinates].map(Binding::Buffer));
        let pipeline = context.draw_pipeline(by_face, layering, primitive, Vertex, &[&[Uint32]]);
        for Part { image, params, runs } in surface.parts(context)? {
            let bindings =
                &[&bindings[..], &[Binding::Texture(&image.texture), Binding::Sampler(&image.sampler)]].concat();
            pipeline.select(gpu, pass, Arguments { draw, params, bindings }, &[triangles.slice(..)]);
            for run in runs {
                pass.draw(3 * run.start..3 * run.end, 0..1);
            }
        }
    } else {
        let attributes: &[&[_]] = &[&[Float32x3], &[Float32x3], &[Unorm8x4], &[Float32]];
        let pipeline = context.draw_pipeline(indexed, layering, primitive, Vertex, attributes);
        let buffers = [positions, normals, paints, paints].map(|buffer| buffer.slice(..));
        pipeline.select(gpu, pass, Arguments { draw, params: MeshParams::new(*flags), bindings: &bindings }, &buffers);
        pass.set_index_buffer(triangles.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..3 * surface.count, 0, 0..1);
    }
    Ok(())
}
