//! From the tiles' lists to an image or a depth map; see `kernels/splats/blend.cu`.

use super::ProjectedSplats;
use glam::Vec4;
use std::ops::ControlFlow;
use tetrascope_core::compute::kernels::{BLOCKS_PER_TILE, SEGMENT_PAIRS, TILE_SIDE};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::error::Result;

#[derive(Clone, Copy)]
pub enum Pixels<'a> {
    /// Premultiplied RGBA as halves, to be laid over something else.
    Layer(&'a Buffer<u64>),
    /// RGBA bytes with straight alpha, over a background that runs from the first premultiplied colour down to the second.
    Finished(&'a Buffer<u32>, [Vec4; 2]),
}

pub struct Target<'a> {
    pub pixels: Pixels<'a>,
    /// The depth at which each pixel meets an opaque surface. The view must have asked for depths.
    pub occluders: Option<&'a Buffer<f32>>,
    /// Pixels from one row to the next.
    pub pitch: u32,
}

impl ProjectedSplats {
    pub fn blend(&self, device: &Device, &Target { pixels, occluders, pitch }: &Target) -> Result<()> {
        let (image, finished, [top_color, bottom_color]) = match pixels {
            Pixels::Layer(image) => (Some(image), None, [Vec4::ZERO; 2]),
            Pixels::Finished(finished, background) => (None, Some(finished), background),
        };
        let tile_count = self.tile_count();
        let progress = device.buffer(pitch * self.size().y)?;
        self.for_each_batch(device, |batch| {
            device.stage("blend")?;
            let lists = batch.lists;
            let segments = batch.pair_count.div_ceil(SEGMENT_PAIRS);
            let partials = device.buffer(segments * TILE_SIDE * TILE_SIDE)?;
            let unfinished = if batch.is_last { None } else { Some(device.filled(1, 0)?) };
            let resumed = u32::from(!batch.is_first);
            let canvas = kernel_struct!(Canvas {
                top_color,
                bottom_color,
                image,
                finished,
                occluders,
                progress,
                partials,
                unfinished,
                pitch,
                resumed,
            });
            launch!(device, tile_count * BLOCKS_PER_TILE, blend_fronts { lists, canvas })?;
            launch!(device, segments * BLOCKS_PER_TILE, blend_segments { lists, canvas, tile_count })?;
            launch!(device, tile_count * BLOCKS_PER_TILE, join_segments { lists, canvas })?;
            let goes_on = unfinished.map_or(Ok(0), |flag| flag.get(0))? != 0;
            Ok(if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })
    }

    /// For each pixel the splat at which half its light is gone, or `NONE`: its depth key if the view asked for depths, and
    /// else its index.
    pub(super) fn medians(&self, device: &Device) -> Result<Buffer<u32>> {
        let light = device.buffer(self.size().element_product())?;
        let medians = device.filled(light.len(), 0xFF)?;
        self.for_each_batch(device, |batch| {
            let resumed = u32::from(!batch.is_first);
            let blocks = self.tile_count() * BLOCKS_PER_TILE;
            launch!(device, blocks, find_medians { lists: batch.lists, resumed, light, medians })?;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(medians)
    }

    /// The depths of those splats, or NaN. The view must have asked for depths.
    pub fn depth_map(&self, device: &Device) -> Result<Buffer<f32>> {
        let keys = self.medians(device)?;
        let depths = device.buffer(keys.len())?;
        launch!(device, keys.count(), depths_of_keys { keys, nearest: self.nearest, depths })?;
        Ok(depths)
    }
}
