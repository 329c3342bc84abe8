//! Images of a scene, the same for the window and for files.
//!
//! Opaque layers are drawn first, and then translucent meshes and volumes, into the transparency buffer. Splats stop at
//! the opaque depth. Where there is something translucent too, those in front of it are drawn once more, by themselves.

pub mod annotations;
mod buffer_cache;
mod composite;
mod depth_map;
mod draw;
mod gpu;
mod ground;
mod interop;
mod lettering;
#[cfg(test)]
mod mesh_tests;
#[cfg(not(target_os = "macos"))]
mod os_handles;
mod panorama;
mod pipeline;
#[cfg(not(target_os = "macos"))]
mod shared_memory;
mod splat_shaders;
#[cfg(test)]
mod splat_tests;
mod stills;
pub mod styles;
mod targets;
#[cfg(test)]
mod tests;
mod textures;
mod transparency;
mod video;

pub use gpu::Gpu;
pub use interop::InteropKind;
pub use stills::Still;
pub use video::Video;

use buffer_cache::BufferCache;
use composite::Parts;
use glam::UVec2;
use interop::Interop;
use pipeline::Pipelines;
use splat_shaders::SplatShaders;
use std::sync::Arc;
use std::time::Instant;
use styles::splats::{self, SplatRenderer};
use targets::Targets;
use tetrascope_algorithms::splats::{LodSettings, LodStats};
use tetrascope_core::compute::{Device, Timings};
use tetrascope_core::data::Camera;
use tetrascope_core::error::{Result, ensure};
use tetrascope_scene::{Background, Figure, Item, Up, ViewState, focus};
use textures::TextureCache;

const NEAR_FRACTION: f64 = 2e-3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct View {
    pub camera: Camera,
    /// By default a small fraction of the scene's size.
    pub near: Option<f64>,
    pub background: Background,
    pub grid: Option<Up>,
    pub ambient_occlusion: bool,
    /// Pixels to one of the styles' units of width.
    pub scale: f32,
    /// Where the particles on path lines are; without it, none are drawn.
    pub time: Option<f64>,
    pub detail: LodSettings,
    /// Whether to draw the splats that there are now, instead of waiting for the complete cuts.
    pub live: bool,
    /// The size of the image of which the camera may see only a tile, and the row at which that tile starts.
    pub whole: UVec2,
    pub top: i32,
    /// Whether the other faces of a panorama must show the same detail.
    pub is_panorama_face: bool,
}

impl View {
    /// The styles' widths are in pixels of an image this high, and grow with a higher one.
    pub const USUAL_HEIGHT: f32 = 900.0;

    pub fn new(camera: Camera, figure: &Figure, time: Option<f64>) -> Self {
        let &Figure { near, background, detail, grid, ambient_occlusion, .. } = figure;
        let scale = (camera.size.y as f32 / Self::USUAL_HEIGHT).max(1.0);
        Self {
            camera,
            near,
            background,
            grid,
            ambient_occlusion,
            scale,
            time,
            detail,
            live: false,
            whole: camera.size,
            top: 0,
            is_panorama_face: false,
        }
    }

    fn near_for(&self, items: &[Item]) -> f64 {
        let scene_size = Some(focus(items).size().length()).filter(|size| size.is_normal());
        self.near.unwrap_or(NEAR_FRACTION * scene_size.unwrap_or(1.0))
    }

    /// An orbit's near plane follows its zoom, so that coming close never cuts the data away.
    pub fn of(view_state: &ViewState, size: UVec2, figure: &Figure) -> Self {
        let near = figure.near.or(view_state.camera.is_none().then_some(NEAR_FRACTION * view_state.orbit.distance));
        Self { near, ..Self::new(view_state.camera(size), figure, view_state.time) }
    }
}

pub struct RenderedView {
    /// RGBA with straight alpha. The next frame of the same size overwrites it.
    pub texture: wgpu::Texture,
    pub lod_stats: LodStats,
    /// From setting the camera to the image being finished on the GPU.
    pub ms: f64,
    pub timings: Timings,
}

/// What the passes of one frame share.
pub struct Context<'a> {
    pipelines: &'a Pipelines,
    gpu: &'a Gpu,
    interop: &'a Interop,
    buffer_cache: &'a BufferCache,
    texture_cache: &'a TextureCache,
    targets: &'a Targets,
    view: &'a View,
    near: f64,
}

pub struct Renderer {
    gpu: Arc<Gpu>,
    interop: Interop,
    buffer_cache: BufferCache,
    texture_cache: TextureCache,
    targets: Option<Targets>,
    pipelines: Pipelines,
    splats: SplatRenderer,
}

impl Renderer {
    /// The renderer computes on its own urgent stream of `device`, so that a long job does not stall the camera.
    pub fn new(gpu: Arc<Gpu>, device: &Device) -> Result<Self> {
        // A software adapter would run the shaders far more slowly than the CPU runs the kernels.
        let shaders = if device.is_cuda() || gpu.is_software() { None } else { Some(SplatShaders::new(&gpu)?) };
        Ok(Self {
            interop: Interop::new(gpu.clone(), device.new_urgent_stream()?),
            buffer_cache: BufferCache::default(),
            texture_cache: TextureCache::default(),
            targets: None,
            pipelines: Pipelines::default(),
            splats: SplatRenderer { shaders, ..SplatRenderer::default() },
            gpu,
        })
    }

    pub fn interop(&self) -> InteropKind {
        self.interop.kind()
    }

    /// Why it is `InteropKind::Copy`.
    pub fn copy_cause(&self) -> Option<String> {
        self.interop.copy_cause.as_ref().map(ToString::to_string)
    }

    /// Has a kernel write a buffer and wgpu read it back.
    pub fn check_interop(&self) -> Result<()> {
        self.gpu.checked(|| self.interop.check()).flatten()
    }

    /// Returns once the image is finished.
    pub fn draw(&mut self, items: &[Item], view: &View) -> Result<RenderedView> {
        let gpu = self.gpu.clone();
        gpu.check_present()?;
        let frame = gpu.checked(|| self.draw_passes(items, view)).flatten();
        if frame.is_err() {
            // Whatever was made for this frame may be broken, and the memory of finished jobs may be what it lacked.
            self.buffer_cache = BufferCache::default();
            self.texture_cache = TextureCache::default();
            self.targets = None;
            self.pipelines = Pipelines::default();
            self.splats.forget();
            let _ = self.interop.device.trim();
        }
        frame
    }

    /// Starts loading the splats that the last frame lacked. It belongs after that frame has been handed on, where it delays
    /// nothing. If it is not called, the next frame does it first.
    pub fn prepare_next_frame(&mut self) -> Result<()> {
        let Self { gpu, splats, interop, .. } = self;
        splats.selector.serve_pools(&interop.device)?;
        splats.shaders.as_mut().map_or(Ok(()), |shaders| gpu.checked(|| shaders.serve_pools()).flatten())
    }

    fn begin_frame<'a>(&'a mut self, items: &[Item], view: &'a View) -> Result<(Context<'a>, &'a mut SplatRenderer)> {
        let size = view.camera.size;
        let gpu = &*self.gpu;
        let limit = gpu.device.limits().max_texture_dimension_2d;
        ensure!(size.max_element() <= limit, "this graphics adapter draws at most {limit} pixels a side");
        let targets = match self.targets.take().filter(|targets| targets.size == size) {
            Some(targets) => self.targets.insert(targets),
            None => self.targets.insert(Targets::new(&self.interop, size)?),
        };
        let near = view.near_for(items);
        let context = Context {
            gpu,
            pipelines: &self.pipelines,
            interop: &self.interop,
            buffer_cache: &self.buffer_cache,
            texture_cache: &self.texture_cache,
            targets,
            view,
            near,
        };

        Ok((context, &mut self.splats))
    }

    fn draw_passes(&mut self, items: &[Item], view: &View) -> Result<RenderedView> {
        let started = Instant::now();
        let (context, splat_renderer) = self.begin_frame(items, view)?;
        let Context { gpu, targets, .. } = context;
        let mut encoder = gpu.encoder();
        let has_surfaces = styles::draw_opaque(&context, items, &mut encoder)?;
        let splats = splat_renderer.project(&context, items)?;
        let has_transparency = transparency::draw(&context, items, splats.is_some(), &mut encoder)?;
        let mut front_splats = &targets.splats.graphics;
        if let Some((projected_splats, _)) = &splats {
            if has_transparency {
                splat_renderer.draw(&context, projected_splats, true, &mut encoder)?;
                front_splats = targets.front_splats(gpu)?;
                encoder.copy_buffer_to_buffer(&targets.splats.graphics, 0, front_splats, 0, front_splats.size());
            }
            if has_surfaces {
                splats::find_occluders(&context, &mut encoder, None);
            }
            splat_renderer.draw(&context, projected_splats, has_surfaces, &mut encoder)?;
        }

        let mut parts = Parts::empty();
        parts.set(Parts::SURFACES, has_surfaces);
        parts.set(Parts::AMBIENT_OCCLUSION, has_surfaces && view.ambient_occlusion);
        parts.set(Parts::SPLATS, splats.is_some());
        parts.set(Parts::TRANSPARENCY, has_transparency);
        parts.set(Parts::FRONT_SPLATS, has_transparency && splats.is_some());
        composite::draw(&context, &mut encoder, parts, front_splats);
        gpu.finish(encoder)?;

        let ms = started.elapsed().as_secs_f64() * 1e3;
        let texture = targets.image.clone();
        self.buffer_cache.forget_unused();
        self.texture_cache.forget_unused();
        Ok(RenderedView {
            texture,
            lod_stats: splats.map(|(_, lod_stats)| lod_stats).unwrap_or_default(),
            ms,
            timings: self.interop.device.take_timings()?,
        })
    }
}
