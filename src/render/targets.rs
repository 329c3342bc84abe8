//! The textures and buffers that have the image's size. Those that only some frames need are made on first use.

use super::Gpu;
use super::interop::{Interop, SharedBuffer, USAGE};
use glam::UVec2;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use tetrascope_core::error::Result;
use wgpu::{TextureFormat as Format, TextureUsages as Usage};

pub const COLOR: Format = Format::Rgba8Unorm;
pub const DEPTH: Format = Format::Depth32Float;
pub const HALVES: Format = Format::Rgba16Float;
pub const SAMPLES: u32 = 4;

pub struct Targets {
    pub size: UVec2,
    /// Pixels from one row of a buffer to the next; copies between textures and buffers need rows of whole 256 bytes.
    pub pitch: u32,
    pub image: wgpu::Texture,
    /// Everything but splats, premultiplied.
    pub surfaces: wgpu::Texture,
    /// Premultiplied halves.
    pub splats: SharedBuffer,
    pub occluders: SharedBuffer,
    /// Depth and colour of the nearest point; and once the clouds are drawn, the transparency buffer.
    pub points: wgpu::Buffer,
    /// One pixel, to bind where nothing has a depth.
    pub no_depths: wgpu::Texture,
    multisampled: OnceCell<[wgpu::Texture; 2]>,
    halves: OnceCell<wgpu::Texture>,
    peeled: OnceCell<[wgpu::Texture; 2]>,
    front_splats: OnceCell<wgpu::Buffer>,
    scratch: RefCell<HashMap<usize, wgpu::Buffer>>,
}

fn texture(gpu: &Gpu, name: &str, size: UVec2, format: Format, sample_count: u32, usage: Usage) -> wgpu::Texture {
    let size = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
    let dimension = wgpu::TextureDimension::D2;
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some(name),
        size,
        mip_level_count: 1,
        sample_count,
        dimension,
        format,
        usage,
        view_formats: &[],
    })
}

pub fn view(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&Default::default())
}

pub fn copy_to_buffer(
    encoder: &mut wgpu::CommandEncoder,
    texture: &wgpu::Texture,
    buffer: &wgpu::Buffer,
    row_bytes: u32,
) {
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes), ..Default::default() };
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
}

impl Targets {
    pub fn new(interop: &Interop, size: UVec2) -> Result<Self> {
        let gpu = &*interop.gpu;
        let pitch = size.x.next_multiple_of(32);
        let pixels = pitch as usize * size.y as usize;
        Ok(Self {
            size,
            pitch,
            image: texture(
                gpu,
                "image",
                size,
                COLOR,
                1,
                Usage::STORAGE_BINDING | Usage::TEXTURE_BINDING | Usage::COPY_SRC,
            ),
            surfaces: texture(gpu, "surfaces", size, COLOR, 1, Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING),
            splats: interop.shared_buffer("splats", 8 * pixels)?,
            occluders: interop.shared_buffer("occluders", 4 * pixels)?,
            points: gpu.buffer("points", 8 * pixels as u64, USAGE)?,
            no_depths: texture(
                gpu,
                "no depths",
                UVec2::ONE,
                DEPTH,
                SAMPLES,
                Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING,
            ),
            multisampled: OnceCell::new(),
            halves: OnceCell::new(),
            peeled: OnceCell::new(),
            front_splats: OnceCell::new(),
            scratch: RefCell::default(),
        })
    }

    /// Colour and depth.
    pub fn multisampled(&self, gpu: &Gpu) -> &[wgpu::Texture; 2] {
        let usage = Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING;
        self.multisampled.get_or_init(|| {
            [COLOR, DEPTH].map(|format| texture(gpu, "multisampled", self.size, format, SAMPLES, usage))
        })
    }

    /// What peeled layers are drawn onto.
    pub fn halves(&self, gpu: &Gpu) -> &wgpu::Texture {
        let usage = Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING;
        self.halves.get_or_init(|| texture(gpu, "halves", self.size, HALVES, 1, usage))
    }

    /// The depths of two peeled layers, which take turns.
    pub fn peeled(&self, gpu: &Gpu) -> &[wgpu::Texture; 2] {
        self.peeled.get_or_init(|| {
            [(); 2].map(|()| {
                texture(gpu, "peeled depth", self.size, DEPTH, 1, Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING)
            })
        })
    }

    /// A buffer of at least this size, which is kept under its number from frame to frame.
    pub fn scratch(&self, gpu: &Gpu, number: usize, bytes: u64) -> Result<wgpu::Buffer> {
        let mut kept = self.scratch.borrow_mut();
        if kept.get(&number).is_none_or(|buffer| buffer.size() < bytes) {
            kept.insert(number, gpu.buffer("scratch", bytes, USAGE | wgpu::BufferUsages::INDIRECT)?);
        }
        Ok(kept[&number].clone())
    }

    /// The splats in front of the transparency buffer.
    pub fn front_splats(&self, gpu: &Gpu) -> Result<&wgpu::Buffer> {
        let buffer = self
            .front_splats
            .get()
            .cloned()
            .map_or_else(|| gpu.buffer("front splats", self.points.size(), USAGE), Ok)?;
        Ok(self.front_splats.get_or_init(|| buffer))
    }
}
