//! The tile rasteriser. The splats are already in depth order, so a stable sort by tile alone orders every tile.

use super::ProjectedSplats;
use glam::UVec2;
use tetrascope_core::compute::kernels::TILE_SIDE;
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::error::Result;

/// Splat-tile pairs in memory at once. A frame with more is drawn in batches, until every pixel is opaque.
const PAIRS_PER_BATCH: u32 = 1 << 25;

pub struct Target<'a> {
    /// Premultiplied RGBA as halves.
    pub image: &'a Buffer<u64>,
    /// The depth at which each pixel meets an opaque surface.
    pub occluders: Option<&'a Buffer<f32>>,
    pub size: UVec2,
    /// Pixels from one row to the next.
    pub pitch: u32,
}

pub fn rasterize(device: &Device, splats: &ProjectedSplats, target: &Target) -> Result<()> {
    let ProjectedSplats { projected_splats, depths, tile_counts, .. } = splats;
    let &Target { image, occluders, pitch, .. } = target;
    let [width, height] = target.size.to_array();
    let tile_count = width.div_ceil(TILE_SIDE) * height.div_ceil(TILE_SIDE);
    let starts = device.buffer(tile_count + 1)?;
    let fitted = device.buffer(2)?;
    let unfinished = device.buffer(1)?;
    let mut order = splats.order.clone();
    let mut progress = None;
    if order.is_empty() {
        return device.fill(image, 0);
    }
    loop {
        device.stage("tile sort")?;
        let first_pairs = device.buffer(order.len() + 1)?;
        launch!(device, order.count(), gather_counts { tile_counts, order, counts: first_pairs })?;
        device.scan(&first_pairs)?;
        let room = device.page_size(PAIRS_PER_BATCH, 1 << 14);
        launch!(device, 1, fit_batch { first_pairs, count: order.count(), room, splats_and_pairs: fitted })?;
        let [taken, pairs] = fitted.cast::<[u32; 2]>().get(0)?;
        let tiles = device.buffer(pairs)?;
        let listed = device.buffer(pairs)?;
        launch!(
            device,
            taken,
            list_pairs {
                projected_splats,
                order,
                first_pairs,
                width,
                height,
                spare_tile: tile_count,
                tiles,
                splats: listed
            }
        )?;
        let [tiles, listed] = device.sort(&tiles, Some(&listed), tile_count.ilog2() + 1)?;
        launch!(device, tile_count + 1, find_tile_starts { tiles, pairs, starts })?;

        device.stage("blend")?;
        order = order.slice(taken as usize..order.len());
        let resumed = u32::from(progress.is_some());
        if !order.is_empty() {
            progress = Some(progress.map_or_else(|| device.buffer(pitch * height), Ok)?);
            device.fill(&unfinished, 0)?;
        }
        let canvas = kernel_struct!(Canvas { image, occluders, progress, unfinished, width, height, pitch, resumed });
        launch!(device, tile_count, blend_tiles { canvas, projected_splats, depths, splats: listed, starts })?;
        if order.is_empty() || unfinished.get(0)? == 0 {
            return Ok(());
        }
    }
}
