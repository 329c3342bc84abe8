//! The images of meshes' textures on the card, with their mipmaps, and the faces that show each.

use crate::Gpu;
use crate::buffer_cache::MadeFromArrays;
use glam::UVec2;
use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;
use tetrascope_core::data::{Texture, TextureImage};
use tetrascope_core::error::Result;
use tetrascope_formats::images;
use tetrascope_formats::png::Image;
use wgpu::util::DeviceExt;

/// The most pixels along a side on the card: 350 MB with the mipmaps.
const LARGEST_SIDE: u32 = 8192;

#[derive(Clone)]
pub struct Sampled {
    pub texture: wgpu::Texture,
    pub sampler: wgpu::Sampler,
}

/// For each image, and last for those with none, the runs of faces that have it.
type Runs = Arc<Vec<Vec<Range<u32>>>>;

fn halved(image: &Image) -> Image {
    let size = (image.size / 2).max(UVec2::ONE);
    let pixels = image.rgba.as_chunks::<4>().0;
    let mut rgba = Vec::with_capacity(4 * size.element_product() as usize);
    for y in 0..size.y {
        for x in 0..size.x {
            let mut sums = [2u16; 4];
            for step in [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE] {
                let at = (2 * UVec2::new(x, y) + step).min(image.size - 1);
                let pixel = pixels[(at.y * image.size.x + at.x) as usize];
                sums = std::array::from_fn(|channel| sums[channel] + u16::from(pixel[channel]));
            }
            rgba.extend(sums.map(|sum| (sum / 4) as u8));
        }
    }
    Image { size, rgba }
}

fn upload(gpu: &Gpu, mut image: Image, repeats: bool) -> Sampled {
    while image.size.max_element() > LARGEST_SIDE.min(gpu.device.limits().max_texture_dimension_2d) {
        image = halved(&image);
    }
    let size = wgpu::Extent3d { width: image.size.x, height: image.size.y, depth_or_array_layers: 1 };
    let mip_level_count = size.max_mips(wgpu::TextureDimension::D2);
    let mut levels = image.rgba.clone();
    for _ in 1..mip_level_count {
        image = halved(&image);
        levels.extend(&image.rgba);
    }
    let descriptor = wgpu::TextureDescriptor {
        label: Some("mesh texture"),
        size,
        mip_level_count,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let wrapping = if repeats { wgpu::AddressMode::Repeat } else { wgpu::AddressMode::ClampToEdge };
    let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some("mesh texture"),
        address_mode_u: wrapping,
        address_mode_v: wrapping,
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: if gpu.is_software() { 1 } else { 8 },
        ..Default::default()
    });
    let order = wgpu::util::TextureDataOrder::MipMajor;
    Sampled { texture: gpu.device.create_texture_with_data(&gpu.queue, &descriptor, order, &levels), sampler }
}

#[derive(Default)]
pub struct TextureCache {
    images: MadeFromArrays<Sampled>,
    runs: MadeFromArrays<Runs>,
    blank: OnceCell<Sampled>,
}

impl TextureCache {
    pub fn image(&self, gpu: &Gpu, image: &TextureImage) -> Result<Sampled> {
        self.images.get(&image.bytes, || {
            let decoded = images::decode(image).map_err(|error| error.context("a texture is damaged"))?;
            Ok(upload(gpu, decoded, image.repeats))
        })
    }

    /// Stands in where a shader will use no image.
    pub fn blank(&self, gpu: &Gpu) -> Sampled {
        self.blank.get_or_init(|| upload(gpu, Image { size: UVec2::ONE, rgba: vec![255; 4] }, true)).clone()
    }

    pub fn runs(&self, texture: &Texture) -> Result<Runs> {
        self.runs.get(texture.face_images(), || {
            let image_count = texture.images().len();
            let mut runs = vec![Vec::new(); image_count + 1];
            let mut first = 0;
            for run in texture.face_images().host()?.chunk_by(|a, b| a == b) {
                runs[image_count.min(run[0] as usize)].push(first..first + run.len() as u32);
                first += run.len() as u32;
            }
            Ok(Arc::new(runs))
        })
    }

    /// Frees what the frame that has just ended did not draw.
    pub fn forget_unused(&mut self) {
        self.images.forget_unused();
        self.runs.forget_unused();
    }
}
