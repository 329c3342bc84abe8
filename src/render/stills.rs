//! Images for files: of any size, by tiles; supersampled; and with their annotations.

use super::annotations::Annotations;
use super::styles::splats::{are_alone, placed, splat_view};
use super::{RenderedView, Renderer, View, composite, lettering, targets};
use glam::{DVec3, U8Vec4, UVec2, UVec4};
use rayon::prelude::*;
use std::time::Instant;
use tetrascope_algorithms::splats::{LodSettings, LodStats, Pixels, Target, project};
use tetrascope_core::compute::{Timings, zeroed_vec};
use tetrascope_core::data::Camera;
use tetrascope_core::error::Result;
use tetrascope_formats::png::Image;
use tetrascope_scene::{Figure, Item};

/// At 8 bytes a pixel, a square of this side fills the largest binding that every adapter has.
const LARGEST_TILE: u32 = 4096;

#[derive(Default)]
pub struct Still {
    pub image: Option<Image>,
    pub lod_stats: LodStats,
    /// For drawing alone.
    pub ms: f64,
    pub timings: Timings,
}

/// The mean of colours with straight alpha.
fn mean(pixels: impl Iterator<Item = [u8; 4]>) -> [u8; 4] {
    let weighted = |pixel: UVec4| (pixel.truncate() * pixel.w).extend(pixel.w);
    let (sum, count) = pixels
        .fold((UVec4::ZERO, 0), |(sum, count), pixel| (sum + weighted(U8Vec4::from(pixel).as_uvec4()), count + 1));
    ((sum.truncate() + sum.w / 2) / sum.w.max(1)).extend((sum.w + count / 2) / count).as_u8vec4().into()
}

fn ms_since(moment: Instant) -> f64 {
    moment.elapsed().as_secs_f64() * 1e3
}

impl Still {
    /// Adds the time of one of its parts.
    pub(super) fn count(&mut self, part: &Self) {
        self.timings.add_all(&part.timings);
        self.ms += part.ms;
        self.lod_stats = part.lod_stats;
    }
}

/// How an image is cut into tiles. Sizes are in its own pixels.
pub(super) struct Tiling {
    counts: UVec2,
    pub tile: UVec2,
    pub margin: u32,
    samples: u32,
}

impl Tiling {
    pub fn corners(&self) -> impl Iterator<Item = UVec2> {
        (0..self.counts.element_product()).map(|n| UVec2::new(n % self.counts.x, n / self.counts.x) * self.tile)
    }

    /// All tiles have the cuts of the whole image.
    pub fn view(&self, whole: &View, corner: UVec2) -> View {
        let fine = whole.camera.resized(whole.camera.size * self.samples);
        let first = (corner.as_ivec2() - self.margin as i32) * self.samples as i32;
        let size = (self.tile + 2 * self.margin) * self.samples;
        let camera = Camera { principal_point: fine.principal_point - first.as_dvec2(), size, ..fine };
        let detail = LodSettings { frozen: whole.detail.frozen.or(Some(whole.camera)), ..whole.detail };
        View { camera, scale: whole.scale * self.samples as f32, detail, whole: fine.size, top: first.y, ..*whole }
    }

    fn reduce_into(&self, image: &mut Image, tile: &Image, corner: UVec2) {
        let drawn = tile.rgba.as_chunks::<4>().0;
        let pitch = tile.size.x as usize;
        let samples = self.samples as usize;
        let margin = self.margin as usize;
        let rows = image.rgba.as_chunks_mut::<4>().0.par_chunks_mut(image.size.x as usize);
        rows.skip(corner.y as usize).take(self.tile.y as usize).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().skip(corner.x as usize).take(self.tile.x as usize).enumerate() {
                let first = ((y + margin) * pitch + x + margin) * samples;
                *pixel = if samples == 1 {
                    drawn[first]
                } else {
                    mean((0..samples * samples).map(|n| drawn[first + n / samples * pitch + n % samples]))
                };
            }
        });
    }
}

impl Renderer {
    /// The frame's pixels, and how many there are from one row to the next.
    fn read(&self, frame: &RenderedView) -> Result<(Vec<u8>, usize)> {
        let row_bytes = (4 * frame.texture.width()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let bytes =
            self.gpu.read_back(u64::from(row_bytes) * u64::from(frame.texture.height()), |encoder, staging| {
                targets::copy_to_buffer(encoder, &frame.texture, staging, row_bytes);
            })?;
        Ok((bytes, row_bytes as usize / 4))
    }

    /// A frame's pixels as they are.
    pub fn image(&self, frame: &RenderedView) -> Result<Image> {
        let size = UVec2::new(frame.texture.width(), frame.texture.height());
        let (padded, pitch) = self.read(frame)?;
        let rows: Vec<&[u8]> = padded.chunks(4 * pitch).map(|row| &row[..4 * size.x as usize]).collect();
        Ok(Image { size, rgba: rows.concat() })
    }

    /// Kernels finish an image of splats alone by themselves, which spares the hand-over to the adapter and back.
    fn draw_splats_alone(&mut self, items: &[Item], view: &View, reads: bool) -> Result<Still> {
        let started = Instant::now();
        let device = &self.interop.device;
        let size = view.camera.size;
        let selector = &mut self.splats.selector;
        let (projected, lod_stats) = project(device, selector, &placed(items), &splat_view(items, view))?;
        let rgba = device.buffer(size.element_product())?;
        let pixels = Pixels::Finished(&rgba, composite::background(view));
        projected.blend(device, &Target { pixels, occluders: None, pitch: size.x })?;
        device.end_stage()?;
        device.synchronize()?;

        let mut still = Still { image: None, lod_stats, ms: ms_since(started), timings: device.take_timings()? };
        if reads {
            let started = Instant::now();
            still.image = Some(Image { size, rgba: rgba.cast().to_vec()? });
            still.timings.add("download", ms_since(started));
        }
        Ok(still)
    }

    /// One frame, and with `reads` its pixels.
    fn draw_tile(&mut self, items: &[Item], view: &View, reads: bool) -> Result<Still> {
        if are_alone(items, view) && !self.splats.uses_shaders(&placed(items)) {
            return self.draw_splats_alone(items, view, reads);
        }
        let frame = self.draw(items, view)?;
        let started = Instant::now();
        let image = if reads { Some(self.image(&frame)?) } else { None };
        let mut still = Still { image, lod_stats: frame.lod_stats, ms: frame.ms, timings: frame.timings };
        if reads {
            still.timings.add("download", ms_since(started));
        }
        Ok(still)
    }

    /// Draws the view by tiles, at `samples` times its size, and with `reads` reads it back.
    pub(super) fn draw_tiles(&mut self, items: &[Item], view: &View, samples: u32, reads: bool) -> Result<Still> {
        let size = view.camera.size;
        let tiling = self.tiling(view, samples);
        let mut still = Still::default();
        if reads {
            still.image = Some(Image { size, rgba: zeroed_vec(4 * size.as_usizevec2().element_product())? });
        }
        for corner in tiling.corners() {
            let tile = self.draw_tile(items, &tiling.view(view, corner), reads)?;
            still.count(&tile);
            if let (Some(image), Some(drawn)) = (&mut still.image, &tile.image) {
                tiling.reduce_into(image, drawn, corner);
            }
        }
        Ok(still)
    }

    pub(super) fn tiling(&self, view: &View, samples: u32) -> Tiling {
        let size = view.camera.size;
        let largest_tile = self.interop.device.page_size(LARGEST_TILE, 128);
        let room = largest_tile.min(self.gpu.device.limits().max_texture_dimension_2d) / samples;
        // Tiles overlap, because the lighting of a cloud looks at the pixels around, and ambient occlusion further.
        let reach = if view.ambient_occlusion { composite::OCCLUSION_RADIUS + 1.0 } else { 4.0 };
        let margin = if size.max_element() <= room { 0 } else { ((reach * view.scale) as u32).min(room / 4) };
        let counts = size.map(|side| side.div_ceil(room - 2 * margin));
        Tiling { counts, tile: (size + counts - 1) / counts, margin, samples }
    }

    /// Draws the view. With `pivot`, which is where the scale bar holds, the image is read back and annotated too.
    pub fn still(&mut self, items: &[Item], view: &View, figure: &Figure, pivot: Option<DVec3>) -> Result<Still> {
        if figure.panorama {
            return self.panorama(items, view, figure.supersampling, pivot.is_some());
        }
        let mut still = self.draw_tiles(items, view, figure.supersampling, pivot.is_some())?;
        if let (Some(image), Some(pivot)) = (&mut still.image, pivot) {
            let annotations = Annotations { items, figure, camera: &view.camera, pivot, time: view.time };
            lettering::annotate(image, &annotations, view.scale);
        }
        Ok(still)
    }
}
