//! Sorts projected splats by depth, and lists them by tile; see `kernels/splats/tiles.cu`.

use super::SplatView;
use glam::UVec2;
use std::ops::{ControlFlow, Range};
use tetrascope_core::compute::kernels::{
    KEY_BITS, KEYS_PER_TALLY, ProjectedArrays, ProjectedSplat, SORT_DIGIT_BITS, SPLATS_PER_BLOCK, TILE_SIDE, TileLists,
};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::error::Result;

/// Splat-tile pairs in memory at once. A frame with more is drawn in batches, until every pixel is opaque.
pub fn pairs_per_batch(device: &Device) -> u32 {
    device.page_size(1 << 25, 1 << 14)
}

/// Of the blocks of splats from the front, given the scan of their pairs: as many as fit, and at least one.
pub fn blocks_in_batch(block_starts: &[u32], room: u32) -> usize {
    block_starts[1..].partition_point(|&end| end <= room).max(1)
}

/// Keys, and the splat that each belongs to.
type Sorted = [Buffer<u32>; 2];

/// Pairs in the order of their tiles.
struct Batch {
    pairs: Sorted,
    starts: Buffer<u32>,
}

/// What projecting gives for each splat.
#[derive(Clone)]
pub(super) struct Projected {
    pub splats: Buffer<ProjectedSplat>,
    pub keys: Buffer<u32>,
    boxes: Buffer<u32>,
}

impl Projected {
    pub fn new(device: &Device, count: usize) -> Result<Self> {
        Ok(Self { splats: device.buffer(count)?, keys: device.buffer(count)?, boxes: device.buffer(count)? })
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let splats = self.splats.slice(range.clone());
        Self { splats, keys: self.keys.slice(range.clone()), boxes: self.boxes.slice(range) }
    }

    pub fn view(&self) -> ProjectedArrays<'_> {
        kernel_struct!(ProjectedArrays { splats: self.splats, keys: self.keys, boxes: self.boxes })
    }
}

enum Listing {
    Whole(Batch),
    /// The splats in depth order, whose pairs are too many to keep; and their boxes.
    InBatches(Sorted, Buffer<u32>),
}

/// A batch, as the kernels that draw it take it.
pub(super) struct BatchView<'a> {
    pub lists: TileLists<'a>,
    pub pair_count: u32,
    pub is_first: bool,
    pub is_last: bool,
}

pub struct ProjectedSplats {
    screen: Screen,
    depth_keys: Option<Buffer<u32>>,
    pub(super) nearest: f32,
    /// Whether any may be blended with its parent.
    pub(super) blends: bool,
    listing: Listing,
}

struct Screen {
    projected_splats: Buffer<ProjectedSplat>,
    size: UVec2,
}

fn block_starts(device: &Device, keys: &Buffer<u32>) -> Result<Buffer<u32>> {
    let blocks = keys.count().div_ceil(SPLATS_PER_BLOCK);
    let totals = device.buffer(blocks + 1)?;
    launch!(device, blocks, count_block_pairs { keys, count: keys.count(), totals })?;
    device.scan(&totals)?;
    Ok(totals)
}

impl Screen {
    fn tile_count(&self) -> u32 {
        self.size.x.div_ceil(TILE_SIDE) * self.size.y.div_ceil(TILE_SIDE)
    }

    fn list(
        &self,
        device: &Device,
        by_depth: Sorted,
        boxes: Buffer<u32>,
        block_starts: &Buffer<u32>,
        pair_count: u32,
    ) -> Result<Batch> {
        let tile_count = self.tile_count();
        let pair_keys = device.buffer(pair_count)?;
        let pair_splats = device.buffer(pair_count)?;
        let lists = kernel_struct!(PairLists {
            projected_splats: self.projected_splats,
            boxes,
            keys: pair_keys,
            splats: pair_splats,
            width: self.size.x,
            height: self.size.y,
            spare_tile: tile_count,
        });
        let [keys, order] = &by_depth;
        let count = keys.count();
        launch!(device, count.div_ceil(SPLATS_PER_BLOCK), list_pairs { keys, order, count, block_starts, lists })?;
        drop((by_depth, boxes));

        let pairs = device.sort_owned(pair_keys, Some(pair_splats), 0..tile_count.ilog2() + 1)?;
        let starts = device.buffer(tile_count + 1)?;
        launch!(device, tile_count + 1, find_tile_starts { keys: pairs[0], pairs: pair_count, starts })?;
        Ok(Batch { pairs, starts })
    }
}

impl ProjectedSplats {
    pub(super) fn sort(
        device: &Device,
        Projected { splats: projected_splats, keys, boxes }: Projected,
        view: &SplatView,
        nearest: f32,
    ) -> Result<Self> {
        device.stage("depth sort")?;
        let count = keys.count();
        let totals = device.filled::<u64>(2, 0)?;
        launch!(device, count.div_ceil(KEYS_PER_TALLY), tally_keys { keys, count, totals })?;
        // The first pass needs no totals, so the device makes it while they travel.
        let read_totals = device.read_later(totals)?;
        let started = device.sort_present_by_digit(&keys)?;
        let depth_keys = view.needs_depths.then_some(keys);
        let totals = read_totals()?;
        let [keys, order] = started.map(|all| all.slice(0..totals[0] as usize));
        let by_depth = device.sort_owned(keys, Some(order), SORT_DIGIT_BITS..KEY_BITS)?;

        device.stage("tile sort")?;
        let screen = Screen { projected_splats, size: view.camera.size };
        let listing = if totals[1] <= pairs_per_batch(device).into() {
            let block_starts = block_starts(device, &by_depth[0])?;
            Listing::Whole(screen.list(device, by_depth, boxes, &block_starts, totals[1] as u32)?)
        } else {
            Listing::InBatches(by_depth, boxes)
        };
        Ok(Self { screen, depth_keys, nearest, blends: false, listing })
    }

    pub fn size(&self) -> UVec2 {
        self.screen.size
    }

    pub(super) fn tile_count(&self) -> u32 {
        self.screen.tile_count()
    }

    fn view<'a>(&'a self, batch: &'a Batch, is_first: bool, is_last: bool) -> BatchView<'a> {
        let [keys, splats] = &batch.pairs;
        let lists = TileLists {
            projected_splats: self.screen.projected_splats.ptr(),
            depth_keys: tetrascope_core::compute::Argument::argument(&self.depth_keys),
            keys: keys.ptr(),
            splats: splats.ptr(),
            starts: batch.starts.ptr(),
            width: self.screen.size.x,
            height: self.screen.size.y,
            nearest: self.nearest,
            blends: self.blends.into(),
        };
        BatchView { lists, pair_count: keys.count(), is_first, is_last }
    }

    /// From the front, until `draw` has seen enough.
    pub(super) fn for_each_batch(
        &self,
        device: &Device,
        mut draw: impl FnMut(BatchView) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (mut rest, boxes) = match &self.listing {
            Listing::Whole(batch) => return draw(self.view(batch, true, true)).map(drop),
            Listing::InBatches(by_depth, boxes) => (by_depth.clone(), boxes),
        };
        let mut is_first = true;
        while !rest[0].is_empty() {
            device.stage("tile sort")?;
            let block_starts = block_starts(device, &rest[0])?;
            let starts = block_starts.to_vec()?;
            let blocks = blocks_in_batch(&starts, pairs_per_batch(device));
            let count = rest[0].len().min(blocks * SPLATS_PER_BLOCK as usize);
            let front = rest.each_ref().map(|all| all.slice(0..count));
            rest = rest.map(|all| all.slice(count..all.len()));
            let batch = self.screen.list(device, front, boxes.clone(), &block_starts, starts[blocks])?;
            if draw(self.view(&batch, is_first, rest[0].is_empty()))?.is_break() {
                break;
            }
            is_first = false;
        }
        Ok(())
    }
}
