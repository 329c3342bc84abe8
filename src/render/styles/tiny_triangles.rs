//! Draws large opaque meshes by compute, and leaves only their large triangles to the hardware. See the shader.
//!
//! A mesh is taken a page at a time: a run of triangles with one image, short enough for every adapter to bind.

use super::meshes::{Faces, MeshParams, Surface};
use crate::draw::Draw;
use crate::pipeline::{Arguments, Binding, Layering, STRIP, Shader, shader};
use crate::textures::Sampled;
use crate::{Context, Item};
use glam::UVec2;
use std::ops::Range;
use std::rc::Rc;
use tetrascope_core::error::Result;
use tetrascope_scene::Shading;
use wgpu::VertexStepMode::Vertex;

const RASTERIZER: Shader = shader!("mesh", "mesh_corners", "tiny_triangles");
const LARGE_ONES: Shader = shader!("mesh", "mesh_corners", "mesh_listed", "mesh_fragment", "opaque");

/// With fewer in a frame, the passes over all samples cost more than they save.
const LEAST_TRIANGLES: usize = 1 << 20;
/// 96 MB of texture coordinates.
const TRIANGLES_PER_PAGE: u32 = 1 << 22;
/// A mesh whose images alternate more often than this is left to the hardware.
const MOST_RUNS: usize = 64;
/// A binding starts at a multiple of 256 bytes, in an array of any kind of value for each face.
const ALIGNMENT: u32 = 64;
const GROUP_SIZE: u32 = 256;
const GROUP_BYTES: u64 = 68;
/// The arguments of an indirect draw.
const LIST_HEADER_BYTES: u64 = 16;
/// A depth and a colour for each of four samples.
const PIXEL_BYTES: u64 = 32;
/// Layers are ranked in four bits.
const LAST_LAYER: usize = 15;

struct Page {
    item: usize,
    surface: Rc<Surface>,
    image: Sampled,
    /// The triangles that are bound. `params` counts from their start.
    bound: Range<u32>,
    params: MeshParams,
    groups: wgpu::Buffer,
    large: wgpu::Buffer,
}

impl Page {
    /// Those of the shaders' bindings 1 to 12 whose numbers are given.
    fn bindings<'a>(&'a self, samples: &'a wgpu::Buffer, used: &[usize]) -> Vec<Binding<'a>> {
        let Surface { positions, normals, paints, coordinates, triangles, .. } = &*self.surface;
        let part = |buffer, size: u64| {
            Binding::Part(buffer, u64::from(self.bound.start) * size..u64::from(self.bound.end) * size)
        };
        let mut all = vec![
            Binding::Unused,
            Binding::Unused,
            Binding::Buffer(positions),
            Binding::Buffer(normals),
            if self.surface.is_painted_by_face() { part(paints, 4) } else { Binding::Buffer(paints) },
            coordinates.as_ref().map_or(Binding::Buffer(positions), |coordinates| part(coordinates, 24)),
            Binding::Texture(&self.image.texture),
            Binding::Sampler(&self.image.sampler),
            part(triangles, 12),
            Binding::Buffer(&self.large),
            Binding::Buffer(&self.groups),
            Binding::Buffer(samples),
        ];
        for (number, binding) in (1..).zip(&mut all) {
            if !used.contains(&number) {
                *binding = Binding::Unused;
            }
        }
        all
    }

    fn arguments<'a>(&'a self, bindings: &'a [Binding]) -> Arguments<'a, MeshParams> {
        Arguments { draw: &self.surface.draw, params: self.params, bindings }
    }
}

/// The meshes of a frame that were rasterised by compute.
pub struct Rasterized {
    pages: Vec<Page>,
    samples: wgpu::Buffer,
}

fn pages_of(context: &Context, items: &[Item]) -> Result<Vec<Page>> {
    let Context { gpu, interop, targets, .. } = context;
    let mut opaque = Vec::new();
    for (index, (content, style)) in items.iter().enumerate() {
        if let Some(mesh) = &content.surface
            && style.shading != Shading::Wireframe
            && style.opacity == 1.0
        {
            opaque.push((index, mesh));
        }
    }
    let triangle_count: usize = opaque.iter().map(|(_, mesh)| mesh.triangles().len()).sum();
    let mut pages = Vec::new();
    if triangle_count < interop.device.page_size(LEAST_TRIANGLES, 1 << 9) {
        return Ok(pages);
    }
    let page_size = interop.device.page_size(TRIANGLES_PER_PAGE, 1 << 12);
    for (layer, (item, mesh)) in opaque.into_iter().enumerate() {
        let surface = Rc::new(Surface::new(context, &items[item], mesh, Faces::Opaque)?);
        let parts = surface.parts(context)?;
        let run_count: usize = parts.iter().map(|part| part.runs.len()).sum();
        if run_count > MOST_RUNS || gpu.check_binding_size(surface.positions.size().max(surface.paints.size())).is_err()
        {
            continue;
        }
        for part in parts {
            for run in &part.runs {
                for first in run.clone().step_by(page_size as usize) {
                    let bound = first / ALIGNMENT * ALIGNMENT..run.end.min(first + page_size);
                    let end = bound.end - bound.start;
                    let layer = layer.min(LAST_LAYER) as u32;
                    let group_bytes = GROUP_BYTES * u64::from(end.div_ceil(GROUP_SIZE));
                    let list_bytes = LIST_HEADER_BYTES + 4 * u64::from(end);
                    pages.push(Page {
                        item,
                        surface: surface.clone(),
                        image: part.image.clone(),
                        params: MeshParams { first: first - bound.start, end, layer, ..part.params },
                        bound,
                        groups: targets.scratch(gpu, 1 + 2 * pages.len(), group_bytes)?,
                        large: targets.scratch(gpu, 2 + 2 * pages.len(), list_bytes)?,
                    });
                }
            }
        }
    }
    Ok(pages)
}

/// Gives nothing if the frame is left to the hardware.
pub fn rasterize(context: &Context, items: &[Item], encoder: &mut wgpu::CommandEncoder) -> Result<Option<Rasterized>> {
    let Context { gpu, targets, .. } = context;
    let sample_bytes = PIXEL_BYTES * u64::from(targets.pitch) * u64::from(targets.size.y);
    if gpu.check_binding_size(sample_bytes).is_err() {
        return Ok(None);
    }
    let pages = pages_of(context, items)?;
    if pages.is_empty() {
        return Ok(None);
    }
    let samples = targets.scratch(gpu, 0, sample_bytes)?;
    encoder.clear_buffer(&samples, 0, None);
    let passes: [(_, &[usize]); 3] = [
        ("find_depths", &[3, 5, 9, 11, 12]),
        ("count_large", &[10, 11]),
        ("write_colors", &[3, 4, 5, 6, 7, 8, 9, 10, 11, 12]),
    ];
    for (entry, used) in passes {
        let pipeline = context.dispatch_pipeline(RASTERIZER, entry);
        for page in &pages {
            let groups = if entry == "count_large" { 1 } else { page.params.end.div_ceil(GROUP_SIZE) };
            pipeline.run(gpu, encoder, page.arguments(&page.bindings(&samples, used)), UVec2::new(groups, 1));
        }
    }
    Ok(Some(Rasterized { pages, samples }))
}

impl Rasterized {
    /// Brings the shaded samples into the opaque pass.
    pub fn draw_samples(&self, context: &Context, pass: &mut wgpu::RenderPass) {
        let pipeline = context.draw_pipeline(shader!("samples"), Layering::Opaque, STRIP, Vertex, &[]);
        let bindings = &[Binding::Buffer(&self.samples)];
        pipeline.select(context.gpu, pass, Arguments { draw: &Draw::screen(context), params: (), bindings }, &[]);
        pass.draw(0..4, 0..1);
    }

    /// Draws what is left of an item's mesh. Returns false if all of it is.
    pub fn draw_large(&self, context: &Context, pass: &mut wgpu::RenderPass, item: usize) -> bool {
        let mut was_rasterized = false;
        for page in self.pages.iter().filter(|page| page.item == item) {
            let pipeline = context.draw_pipeline(LARGE_ONES, Layering::Opaque, Default::default(), Vertex, &[]);
            let bindings = page.bindings(&self.samples, &[3, 4, 5, 6, 7, 8, 9, 10]);
            pipeline.select(context.gpu, pass, page.arguments(&bindings), &[]);
            pass.draw_indirect(&page.large, 0);
            was_rasterized = true;
        }
        was_rasterized
    }
}
