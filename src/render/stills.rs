//! Images for files: of any size, by tiles; supersampled; and with their annotations.

use super::annotations::Annotations;
use super::{RenderedView, Renderer, View, lettering, targets};
use glam::{DVec3, U8Vec4, UVec2, UVec4};
use rayon::prelude::*;
use std::time::Instant;
use tetrascope_algorithms::splats::{LodSettings, LodStats};
use tetrascope_core::compute::Timings;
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

    /// Draws the view. With `pivot`, which is where the scale bar holds, the image is read back and annotated too.
    pub fn still(&mut self, items: &[Item], view: &View, figure: &Figure, pivot: Option<DVec3>) -> Result<Still> {
        let size = view.camera.size;
        let samples = figure.supersampling;
        let mut still = Still::default();
        let bytes = if pivot.is_some() { 4 * size.as_usizevec2().element_product() } else { 0 };
        let mut rgba: Vec<u8> = tetrascope_core::compute::zeroed_vec(bytes)?;
        let largest_tile = self.interop.device.page_size(LARGEST_TILE, 128);
        let room = largest_tile.min(self.gpu.device.limits().max_texture_dimension_2d) / samples;
        // Tiles overlap, because the lighting of a cloud looks at the pixels around, and ambient occlusion further.
        let reach = if view.ambient_occlusion { crate::composite::OCCLUSION_RADIUS + 1.0 } else { 4.0 };
        let margin = if size.max_element() <= room { 0 } else { ((reach * view.scale) as u32).min(room / 4) };
        let counts = size.map(|side| side.div_ceil(room - 2 * margin));
        let tile = (size + counts - 1) / counts;
        let fine = view.camera.resized(size * samples);
        let detail = LodSettings { frozen: view.detail.frozen.or(Some(view.camera)), ..view.detail };
        for corner in (0..counts.element_product()).map(|n| UVec2::new(n % counts.x, n / counts.x) * tile) {
            let first = (corner.as_ivec2() - margin as i32) * samples as i32;
            let camera = Camera {
                principal_point: fine.principal_point - first.as_dvec2(),
                size: (tile + 2 * margin) * samples,
                ..fine
            };
            let frame = self.draw(
                items,
                &View { camera, scale: view.scale * samples as f32, detail, whole: fine.size, top: first.y, ..*view },
            )?;
            still.timings.add_all(&frame.timings);
            still.ms += frame.ms;
            still.lod_stats = frame.lod_stats;
            if pivot.is_none() {
                continue;
            }
            let started = Instant::now();
            let (drawn, pitch) = self.read(&frame)?;
            let drawn = drawn.as_chunks::<4>().0;
            let samples = samples as usize;
            let margin = margin as usize;
            let rows = rgba
                .as_chunks_mut::<4>()
                .0
                .par_chunks_mut(size.x as usize)
                .skip(corner.y as usize)
                .take(tile.y as usize);
            rows.enumerate().for_each(|(y, row)| {
                for (x, pixel) in row.iter_mut().skip(corner.x as usize).take(tile.x as usize).enumerate() {
                    let first = ((y + margin) * pitch + x + margin) * samples;
                    *pixel = if samples == 1 {
                        drawn[first]
                    } else {
                        mean((0..samples * samples).map(|n| drawn[first + n / samples * pitch + n % samples]))
                    };
                }
            });
            still.timings.add("download", started.elapsed().as_secs_f64() * 1e3);
        }
        still.image = pivot.map(|pivot| {
            let mut image = Image { size, rgba };
            lettering::annotate(
                &mut image,
                &Annotations { items, figure, camera: &view.camera, pivot, time: view.time },
                view.scale,
            );
            image
        });
        Ok(still)
    }
}
