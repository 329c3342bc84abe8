//! Pictures of a scene, the same for the window and for files.
//!
//! Opaque layers are drawn first, then volumes between the back and front faces of translucent meshes.
//! Splats stop at the opaque depth, and are laid over the rest.

mod bridge;
mod clouds;
mod draw;
mod gpu;
mod lattices;
mod lines;
mod mirrors;
mod pipeline;
#[cfg(unix)]
mod shared_memory;
mod splats;
mod surfaces;
mod targets;
#[cfg(test)]
mod tests;

pub use gpu::Gpu;

use crate::compute::{Device, Timings};
use crate::data::{Bounds, Camera};
use crate::error::{Result, ensure};
use crate::formats::png::Picture;
use crate::scene::{Background, Content, Style};
use bridge::Bridge;
use draw::Draw;
use glam::Vec4;
use mirrors::Mirrors;
use pipeline::{Binding, Kernel};
use std::sync::Arc;
use std::time::Instant;
use targets::Targets;

pub type Item = (Arc<Content>, Style);

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct View {
    pub camera: Camera,
    /// By default a small share of the scene's size.
    pub near: Option<f64>,
    pub background: Background,
    /// Pixels to one of the styles' units of width.
    pub scale: f32,
    /// Where the particles on path lines are; without it, none are drawn.
    pub time: Option<f64>,
}

impl View {
    pub fn new(camera: Camera) -> Self {
        Self { camera, near: None, background: Background::Studio, scale: 1.0, time: None }
    }
}

pub struct Frame {
    /// RGBA with straight alpha. The next frame of the same size overwrites it.
    pub texture: wgpu::Texture,
    /// In the cuts, before culling.
    pub splats: usize,
    /// From setting the camera to the picture being finished on the GPU.
    pub ms: f64,
    pub timings: Timings,
}

/// What the passes of one frame share.
struct Context<'a> {
    gpu: &'a Gpu,
    bridge: &'a Bridge,
    mirrors: &'a Mirrors,
    targets: &'a Targets,
    view: &'a View,
    near: f64,
}

pub struct Renderer {
    gpu: Arc<Gpu>,
    bridge: Bridge,
    mirrors: Mirrors,
    targets: Option<Targets>,
    surfaces: surfaces::Surfaces,
    clouds: clouds::Clouds,
    splats: splats::SplatPass,
    composite: Kernel,
}

/// The box that a camera should frame to show these.
pub fn focus(items: &[Item]) -> Bounds {
    items.iter().map(|(content, _)| content.focus).fold(Bounds::EMPTY, Bounds::join)
}

impl Renderer {
    /// The renderer computes on its own urgent stream of `device`, so that a long job does not stall the camera.
    pub fn new(gpu: Arc<Gpu>, device: &Device) -> Result<Self> {
        Ok(Self {
            bridge: Bridge::new(gpu.clone(), device.urgent_sibling()?)?,
            mirrors: Mirrors::default(),
            targets: None,
            surfaces: surfaces::Surfaces::default(),
            clouds: clouds::Clouds::default(),
            splats: splats::SplatPass::default(),
            composite: Kernel::new(&gpu, pipeline::COMPOSITE, "main"),
            gpu,
        })
    }

    /// `shared`, `copy`, or `none` where nothing is computed on a GPU.
    pub fn interop(&self) -> &'static str {
        self.bridge.kind()
    }

    /// Has a kernel write a buffer and wgpu read it back.
    pub fn check_interop(&self) -> Result<()> {
        self.bridge.check()
    }

    /// Returns once the picture is finished.
    pub fn draw(&mut self, items: &[Item], view: &View) -> Result<Frame> {
        let (started, size, gpu) = (Instant::now(), view.camera.size, &*self.gpu);
        let limit = gpu.device.limits().max_texture_dimension_2d;
        ensure!(size.max_element() <= limit, "this graphics adapter draws at most {limit} pixels a side");
        let targets = match self.targets.take().filter(|targets| targets.size == size) {
            Some(targets) => self.targets.insert(targets),
            None => self.targets.insert(Targets::new(&self.bridge, size)?),
        };
        let scene_size = Some(focus(items).size().length()).filter(|size| size.is_normal());
        let near = view.near.unwrap_or(2e-3 * scene_size.unwrap_or(1.0));
        let context = Context { gpu, bridge: &self.bridge, mirrors: &self.mirrors, targets, view, near };

        let mut encoder = gpu.encoder();
        let clouds = self.clouds.rasterize(&context, items, &mut encoder)?;
        let has_surfaces = self.surfaces.draw(&context, items, clouds, &mut encoder)?;
        let splats = self.splats.draw(&context, items, has_surfaces, &mut encoder)?;

        let opaque = |color| draw::from_bytes(color, 1.0);
        let (color, second_color) = match view.background {
            Background::Studio => (opaque([44, 49, 60]), opaque([17, 19, 24])),
            Background::Solid(color) => (opaque(color), opaque(color)),
            Background::Transparent => (Vec4::ZERO, Vec4::ZERO),
        };
        let mode = u32::from(has_surfaces) | u32::from(splats.is_some()) << 1;
        let draw = Draw { color, second_color, mode, ..Draw::screen(&context) };
        let bindings = [
            Binding::Texture(&targets.surfaces),
            Binding::Buffer(&targets.splats.graphics),
            Binding::Texture(&targets.picture),
        ];
        self.composite.run(gpu, &mut encoder, &draw, &bindings, (size + 15) / 16);
        gpu.finish(encoder)?;

        let ms = started.elapsed().as_secs_f64() * 1e3;
        self.mirrors.forget_unused();
        Ok(Frame {
            texture: targets.picture.clone(),
            splats: splats.unwrap_or(0),
            ms,
            timings: self.bridge.device.take_timings()?,
        })
    }

    pub fn read(&self, frame: &Frame) -> Result<Picture> {
        let size = glam::UVec2::new(frame.texture.width(), frame.texture.height());
        let row_bytes = (4 * size.x).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let padded = self.gpu.read_back(u64::from(row_bytes) * u64::from(size.y), |encoder, staging| {
            targets::copy_to_buffer(encoder, &frame.texture, staging, row_bytes);
        })?;
        let rows: Vec<&[u8]> = padded.chunks(row_bytes as usize).map(|row| &row[..4 * size.x as usize]).collect();
        Ok(Picture { size, rgba: rows.concat() })
    }
}
