//! Spatial blocks and the cells that touch each; see `kernels/flow/blocks.cu`.
use super::CellLocator;
use glam::DVec3;
use tetrascope_core::compute::kernels::{Advance, BlockGrid};
use tetrascope_core::compute::{Buffer, Device, Ptr, kernel_struct, launch};
use tetrascope_core::data::{MAX_ELEMENTS, TetFlow};
use tetrascope_core::error::{Result, ensure};

/// By default a block has the volume of this many cells. With those that reach into it, they about fill the stage.
const CELLS_PER_BLOCK: f64 = 80.0;
const MAX_BLOCKS: f64 = (1 << 25) as f64;

pub struct Blocks {
    pub(super) grid: BlockGrid,
    /// Each block's first member, and then the number of members.
    pub(super) starts: Buffer<u32>,
    pub(super) members: Buffer<u32>,
    links: Buffer<u32>,
}

/// Live particles, sorted by block and shared among batches.
pub struct Batches {
    pub order: Buffer<u32>,
    first_particles: Buffer<u32>,
    first_batches: Buffer<u32>,
    count: u32,
}

fn starts_of(device: &Device, sorted: &Buffer<u32>, blocks: u32) -> Result<Buffer<u32>> {
    let starts = device.buffer(blocks + 1)?;
    launch!(device, blocks + 1, block_starts { sorted, count: sorted.count(), starts })?;
    Ok(starts)
}

impl Blocks {
    pub fn build(
        device: &Device,
        flow: &TetFlow,
        locator: &CellLocator,
        size: Option<f64>,
        margin: f64,
    ) -> Result<Self> {
        device.stage("blocks")?;
        let extent = flow.bounds.size();
        let cells = locator.tets.count();
        let volumes = flow.sample_volumes()?;
        let mean_volume = volumes.iter().map(|(_, volume)| volume).sum::<f64>() / volumes.len() as f64;
        let size = size.unwrap_or((CELLS_PER_BLOCK * mean_volume).cbrt().max(extent.max_element() / 300.0));
        let counts = (extent / size).ceil().max(DVec3::ONE);
        let least_pairs = counts.element_product().max(cells.into()) * (1.0 + 2.0 * margin).powi(3);
        ensure!(
            counts.element_product() <= MAX_BLOCKS && least_pairs <= MAX_ELEMENTS as f64,
            "blocks of size {size} with a margin of {margin} are too many for this mesh"
        );
        let counts = counts.as_uvec3();
        let grid =
            BlockGrid { corner: flow.bounds.low - flow.origin, size, margin, counts, count: counts.element_product() };
        let points = flow.points.on(device)?;
        let tets = &locator.tets;
        let firsts = device.buffer(cells + 1)?;
        launch!(device, cells, block_pairs { grid, points, tets, firsts, blocks: Ptr::NULL, cells: Ptr::NULL })?;
        let pairs = device.scan_total(&firsts)?;
        ensure!(pairs as usize <= MAX_ELEMENTS, "blocks of size {size} repeat the cells too often");
        let blocks = device.buffer(pairs)?;
        let members = device.buffer(pairs)?;
        launch!(device, cells, block_pairs { grid, points, tets, firsts, blocks, cells: members })?;
        let [blocks, members] = device.sort(&blocks, Some(&members), grid.count.ilog2() + 1)?;
        let starts = starts_of(device, &blocks, grid.count)?;
        let links = device.buffer(4 * members.len())?;
        launch!(device, pairs, block_links { blocks, starts, members, locator: locator.view(), links })?;
        Ok(Self { grid, starts, members, links })
    }

    /// `cells` says which of the particles are still live.
    pub fn regroup(
        &self,
        device: &Device,
        particles: &Buffer<u8>,
        cells: &Buffer<u32>,
        is_f64: u32,
    ) -> Result<Batches> {
        let grid = self.grid;
        let keys = device.buffer(cells.len())?;
        launch!(device, cells.count(), block_keys { grid, particles, cells, is_f64, keys })?;
        let [sorted, order] = device.sort(&keys, None, grid.count.ilog2() + 1)?;
        let first_particles = starts_of(device, &sorted, grid.count)?;
        let first_batches = device.buffer(grid.count + 1)?;
        launch!(device, grid.count, block_batches { first_particles, batches: first_batches })?;
        Ok(Batches { count: device.scan_total(&first_batches)?, order, first_particles, first_batches })
    }

    /// `plain` says that only positions in single precision are wanted, which has a leaner kernel.
    pub fn advance(&self, device: &Device, batches: &Batches, job: Advance, plain: bool) -> Result<()> {
        let Self { starts, members, links, .. } = self;
        let Batches { first_particles, first_batches, .. } = batches;
        let blocks =
            kernel_struct!(Blocks { starts, members, links, first_particles, first_batches, count: self.grid.count });
        match plain {
            true => launch!(device, batches.count, advance_staged_positions { job, blocks }),
            false => launch!(device, batches.count, advance_staged { job, blocks }),
        }
    }
}
