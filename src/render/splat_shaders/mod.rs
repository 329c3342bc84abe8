//! Splats on a card without CUDA: the cut, projection, sort and blending of `kernels/splats`, in `shaders/splats`.
//!
//! The scenes stay on the card, and only counts come back. No shader assumes a subgroup size, and no workgroup waits for
//! another.

mod cutter;
mod recorder;
mod sort;

use crate::pipeline::{Shader, shader};
use crate::{Context, Gpu};
use bytemuck::{Pod, Zeroable};
use cutter::Store;
use glam::UVec2;
use recorder::Recorder;
use sort::Sorted;
use std::sync::Arc;
use tetrascope_algorithms::splats::cutter::Cutter;
use tetrascope_algorithms::splats::{LodSelector, LodStats, Placed, SplatView, blocks_in_batch, pairs_per_batch};
use tetrascope_core::compute::kernels::{KEY_BITS, ProjectedSplat, Projection, SPLATS_PER_BLOCK, TILE_SIDE};
use tetrascope_core::error::Result;

const PROJECT: Shader = shader!("splats/groups", "splats/tree", "splats/ellipse", "splats/project");
const TILES: Shader = shader!("splats/groups", "splats/ellipse", "splats/tiles");
const BLEND: Shader = shader!("splats/groups", "splats/ellipse", "splats/blend");
/// Of the shader that binds the most.
const STORAGE_BUFFERS: u32 = 10;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ProjectParams {
    projection: Projection,
    first: u32,
    count: u32,
    degree: u32,
    /// 0 for a flat scene, 1 for a whole tree and 2 for a pool.
    storage: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TilesParams {
    size: UVec2,
    /// Of the splats in depth order.
    first: u32,
    count: u32,
    pair_count: u32,
    tile_count: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BlendParams {
    size: UVec2,
    pitch: u32,
    nearest: f32,
    is_occluded: u32,
    is_first: u32,
    is_last: u32,
    padding: u32,
}

pub struct SplatShaders {
    recorder: Recorder,
    selector: LodSelector<Store>,
}

/// Projected splats, with those that are seen in depth order.
pub struct ShaderFrame {
    projected_splats: wgpu::Buffer,
    depth_keys: wgpu::Buffer,
    by_depth: Sorted,
    seen: u32,
    /// Saturates.
    pair_count: u32,
    nearest: f32,
}

impl SplatShaders {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        Ok(Self { recorder: Recorder::new(gpu.clone())?, selector: LodSelector::default() })
    }

    pub fn forget(&mut self) {
        self.selector = LodSelector::default();
        self.recorder.forget();
    }

    pub fn serve_pools(&mut self) -> Result<()> {
        self.selector.serve_pools(&self.recorder)
    }

    /// Whether the adapter's limits allow it.
    pub fn can_draw(&self, scenes: &[Placed]) -> bool {
        let mut most_drawn = 0;
        for Placed { splats, .. } in scenes {
            let room = self.recorder.most_nodes(splats);
            if splats.node_count() == 0 && splats.leaves > room {
                return false;
            }
            most_drawn += splats.leaves.min(room);
        }
        most_drawn * size_of::<ProjectedSplat>() <= self.recorder.largest_binding()
            && self.recorder.gpu.device.limits().max_storage_buffers_per_shader_stage >= STORAGE_BUFFERS
    }

    pub fn project(
        &mut self,
        context: &Context,
        scenes: &[Placed],
        view: &SplatView,
    ) -> Result<(ShaderFrame, LodStats)> {
        let Context { interop, buffer_cache, .. } = context;
        let recorder = &self.recorder;
        interop.device.stage("cut")?;
        let (selections, lod_stats) = self.selector.select(recorder, scenes, view)?;

        interop.device.stage("project")?;
        let nearest = view.nearest(scenes);
        let projected_splats = recorder.scratch("projected splats", lod_stats.splats * size_of::<ProjectedSplat>())?;
        let depth_keys = recorder.scratch("depth keys", 4 * lod_stats.splats)?;
        let totals = recorder.scratch("totals", 12)?;
        recorder.clear(&totals);
        let mut first = 0;
        for (scene, selection) in scenes.iter().zip(&selections) {
            let splats = scene.splats;
            let count = selection.as_ref().map_or(splats.leaves, |selection| selection.len) as u32;
            let [gaussians, harmonics, nodes, pages, cut] = match selection {
                Some(selection) => selection.store.buffers(),
                None => {
                    let gaussians = buffer_cache.get(interop, &splats.gaussians)?;
                    let harmonics = buffer_cache.get(interop, &splats.harmonics)?;
                    let unused = recorder.scratch("unused", 64)?;
                    [gaussians, harmonics, unused.clone(), unused.clone(), unused]
                }
            };
            let projection = view.projection(scene, selection.as_ref(), nearest);
            let storage = selection.as_ref().map_or(0, |selection| 1 + u32::from(selection.store.is_pool()));
            let params = ProjectParams { projection, first, count, degree: splats.degree, storage };
            let buffers = [&nodes, &pages, &gaussians, &harmonics, &cut, &projected_splats, &depth_keys, &totals];
            recorder.run_per_item(PROJECT, "main", params, &buffers.map(Some), count);
            first += count;
        }
        let totals = recorder.read(&totals, 0..3)?;

        interop.device.stage("sort and blend")?;
        let seen = totals[0];
        let pair_count = if totals[2] == 0 { totals[1] } else { u32::MAX };
        let spare = recorder.sort_buffers(["keys by depth", "splats by depth", "spare keys", "spare splats"], seen)?;
        let by_depth = recorder.sort_present(&depth_keys, first, seen, KEY_BITS, spare)?;
        Ok((ShaderFrame { projected_splats, depth_keys, by_depth, seen, pair_count, nearest }, lod_stats))
    }

    /// Fills the targets' `splats`, and submits.
    pub fn blend(&self, context: &Context, frame: &ShaderFrame, occluded: bool) -> Result<()> {
        let recorder = &self.recorder;
        let targets = context.targets;
        let size = targets.size;
        let tiles = (size + TILE_SIDE - 1) / TILE_SIDE;
        let room = pairs_per_batch(&context.interop.device);
        let is_whole = frame.pair_count <= room;
        let pixel_count = if is_whole { 1 } else { (targets.pitch * size.y) as usize };
        let progress = recorder.scratch("progress", 16 * pixel_count)?;
        let unfinished = recorder.scratch("unfinished", 4)?;

        let tile_count = tiles.element_product();
        let mut batch = TilesParams { size, first: 0, count: frame.seen, pair_count: frame.pair_count, tile_count };
        loop {
            let blocks = batch.count.div_ceil(SPLATS_PER_BLOCK);
            let block_starts = recorder.scratch("block starts", 4 * (blocks as usize + 1))?;
            let buffers = [Some(&frame.by_depth[0]), Some(&block_starts)];
            recorder.run_per_item(TILES, "count_block_pairs", batch, &buffers, batch.count);
            recorder.scan_rows(&block_starts, 1, blocks);
            if !is_whole {
                let starts = recorder.read(&block_starts, 0..blocks as usize + 1)?;
                let taken = blocks_in_batch(&starts, room);
                batch.count = batch.count.min(taken as u32 * SPLATS_PER_BLOCK);
                batch.pair_count = starts[taken];
            }
            let ([keys, splats], starts) = self.list_by_tile(frame, batch, &block_starts)?;

            let end = batch.first + batch.count;
            let params = BlendParams {
                size,
                pitch: targets.pitch,
                nearest: frame.nearest,
                is_occluded: occluded.into(),
                is_first: (batch.first == 0).into(),
                is_last: (end == frame.seen).into(),
                padding: 0,
            };
            let buffers = [
                &frame.projected_splats,
                &frame.depth_keys,
                &keys,
                &splats,
                &starts,
                &targets.occluders.graphics,
                &targets.splats.graphics,
                &progress,
                &unfinished,
            ];
            recorder.clear(&unfinished);
            recorder.run(BLEND, "main", params, &buffers.map(Some), tiles);
            if end == frame.seen || recorder.read(&unfinished, 0..1)? == [0] {
                recorder.submit();
                return Ok(());
            }
            batch = TilesParams { first: end, count: frame.seen - end, ..batch };
        }
    }

    /// The batch's pairs in the order of their tiles, and where each tile's start.
    fn list_by_tile(
        &self,
        frame: &ShaderFrame,
        batch: TilesParams,
        block_starts: &wgpu::Buffer,
    ) -> Result<(Sorted, wgpu::Buffer)> {
        let recorder = &self.recorder;
        let names = ["pair keys", "pair splats", "spare pair keys", "spare pair splats"];
        let pairs = recorder.sort_buffers(names, batch.pair_count)?;
        let [keys, order] = &frame.by_depth;
        let buffers = [keys, block_starts, order, &frame.projected_splats, &pairs[0][0], &pairs[0][1]];
        recorder.run_per_item(TILES, "list_pairs", batch, &buffers.map(Some), batch.count);
        let sorted = recorder.sort(pairs, batch.pair_count, 0..batch.tile_count.ilog2() + 1)?;
        let starts = recorder.scratch("tile starts", 4 * (batch.tile_count as usize + 1))?;
        recorder.run_per_item(
            TILES,
            "find_tile_starts",
            batch,
            &[Some(&sorted[0]), Some(&starts)],
            batch.tile_count + 1,
        );
        Ok((sorted, starts))
    }
}
