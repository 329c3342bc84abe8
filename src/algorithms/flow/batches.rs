//! Seeds in batches that fit the device, and results that are gathered from them.
//!
//! A seed's result does not depend on its batch. Where all fit at once, results stay on the device. Otherwise they move
//! to the host, on a thread of their own, while the next batch is computed.

use super::CellLocator;
use bytemuck::Pod;
use glam::{DVec3, UVec3};
use std::ops::Range;
use std::thread::JoinHandle;
use tetrascope_core::compute::kernels::Nodes;
use tetrascope_core::compute::{Array, Buffer, Device, launch, reserve};
use tetrascope_core::data::{Lattice, Seeds, TetFlow};
use tetrascope_core::error::{Result, ensure, failure};

/// For the small buffers of sorts and sums.
const SPARE_BYTES: usize = 64 << 10;

/// How many seeds of `bytes_each` fit on the device, beside `fixed_bytes` that are still to be allocated.
pub(super) fn batch_size(device: &Device, fixed_bytes: usize, bytes_each: usize) -> Result<usize> {
    let free = device.free_bytes()?;
    let size = (free - free / 32).saturating_sub(fixed_bytes + SPARE_BYTES) / bytes_each;
    ensure!(size > 0, "the mesh leaves no memory for seeds; it needs another {} MB", (fixed_bytes >> 20) + 1);
    // Each batch bakes the whole mesh again, so those of a stressed device grow with that.
    Ok(size.min(device.page_size(usize::MAX, (fixed_bytes / 200).max(1000))))
}

/// Equal parts of at most `size`.
pub(super) fn ranges(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let parts = count.div_ceil(size);
    (0..parts).map(move |part| count * part / parts..count * (part + 1) / parts)
}

/// The part of a job's progress that some of its `count` seeds stand for.
pub(super) fn fractions(range: &Range<usize>, count: usize) -> Range<f32> {
    range.start as f32 / count as f32..range.end as f32 / count as f32
}

pub(super) fn nodes_of(flow: &TetFlow, lattice: &Lattice) -> Nodes {
    Nodes {
        corner: lattice.point(UVec3::ZERO) - flow.origin,
        spacing: lattice.spacing(),
        axes: [0, 1, 2].map(|axis| lattice.axes.col(axis)),
        counts: lattice.counts,
        ..Nodes::default()
    }
}

/// Some seeds on a device, and the cell of each.
pub(super) struct Located {
    pub points: Buffer<DVec3>,
    pub cells: Buffer<u32>,
}

impl Located {
    pub fn points(device: &Device, locator: &CellLocator, points: Buffer<DVec3>) -> Result<Self> {
        Ok(Self { cells: locator.locate(device, &points)?, points })
    }

    pub fn nodes(device: &Device, locator: &CellLocator, nodes: Nodes, range: Range<usize>) -> Result<Self> {
        let seeds = device.buffer(range.len())?;
        launch!(device, seeds.count(), lattice_seeds { nodes, skipped: range.start as u32, seeds })?;
        Self::points(device, locator, seeds)
    }

    pub fn seeds(
        device: &Device,
        flow: &TetFlow,
        locator: &CellLocator,
        seeds: &Seeds,
        range: Range<usize>,
    ) -> Result<Self> {
        match seeds {
            Seeds::Lattice(lattice) => Self::nodes(device, locator, nodes_of(flow, lattice), range),
            Seeds::Points(points) => Self::points(device, locator, device.upload(&points.host()?[range])?),
        }
    }

    pub fn select(&self, device: &Device, indices: &Buffer<u32>) -> Result<Self> {
        Ok(Self { points: device.gather(&self.points, indices)?, cells: device.gather(&self.cells, indices)? })
    }
}

/// One result of all the batches, in their order.
pub(super) struct Gathered<T> {
    count: usize,
    whole: Option<Buffer<T>>,
    /// Gives all the batches so far, once the last has arrived.
    download: Option<JoinHandle<Result<Vec<T>>>>,
}

impl<T: Pod + Send + Sync> Gathered<T> {
    pub fn new(count: usize) -> Self {
        Self { count, whole: None, download: None }
    }

    fn arrived(&mut self) -> Result<Vec<T>> {
        let Some(download) = self.download.take() else { return Ok(Vec::new()) };
        download.join().map_err(|_| failure!("a result could not be copied from the device"))?
    }

    /// The batch's memory may stay in use until the next is pushed.
    pub fn push(&mut self, device: &Device, batch: Buffer<T>) -> Result<()> {
        if batch.len() == self.count {
            self.whole = Some(batch);
            return Ok(());
        }
        let mut all = self.arrived()?;
        let missing = self.count - all.len();
        reserve(&mut all, missing)?;
        let read = device.read_later(batch)?;
        self.download = Some(std::thread::spawn(move || {
            all.extend(read()?);
            Ok(all)
        }));
        Ok(())
    }

    pub fn finish(mut self) -> Result<Array<T>> {
        match self.whole.take() {
            Some(whole) => Ok(whole.into()),
            None => self.arrived().map(Array::from),
        }
    }
}
