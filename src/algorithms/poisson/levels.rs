//! The octree of bricks on which the function is solved.
//!
//! The coarse levels cover the whole cube, and the finer ones only a band round the samples, so cost follows the
//! surface. Every brick has its parent on the level above.

use super::MIN_DEPTH;
use super::samples::Samples;
use glam::IVec3;
use tetrascope_core::compute::kernels::{self, BRICK_NEIGHBORS, NONE, Span};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::error::{Result, ensure};

/// Levels down to this depth cover the whole cube, which is what fills holes.
pub const DENSE_DEPTH: u32 = 6;

/// The bricks of one level; see `kernels/geometry/bricks.h`.
#[derive(Clone)]
pub struct Bricks {
    pub coords: Buffer<IVec3>,
    neighbors: Buffer<u32>,
    /// For each brick, 8 x its parent + its number as a child.
    pub slots: Buffer<u32>,
    /// The inverse: for each child of the level above, its brick here or `NONE`.
    pub from_slots: Buffer<u32>,
    pub depth: u32,
}

impl Bricks {
    pub fn root(device: &Device) -> Result<Self> {
        let mut neighbors = [NONE; BRICK_NEIGHBORS as usize];
        neighbors[neighbors.len() / 2] = 0;
        let coords = device.upload(&[IVec3::ZERO])?;
        let neighbors = device.upload(&neighbors)?;
        Ok(Self { coords, neighbors, slots: device.buffer(0)?, from_slots: device.buffer(0)?, depth: MIN_DEPTH })
    }

    pub fn count(&self) -> u32 {
        self.coords.count()
    }

    pub fn view(&self) -> kernels::Bricks<'_> {
        kernel_struct!(Bricks {
            coords: self.coords,
            neighbors: self.neighbors,
            count: self.count(),
            side: 1 << self.depth
        })
    }

    /// The next level, from eight flags a brick.
    pub fn children(&self, device: &Device, wanted: &Buffer<u8>) -> Result<Self> {
        let slots = device.compact(wanted)?;
        ensure!(slots.count() < u32::MAX / 64, "the surface fills too much of the cube at depth {}", self.depth + 1);
        let from_slots = device.invert(&slots, wanted.count())?;
        let coords = device.buffer(slots.len())?;
        let neighbors = device.buffer(slots.count() * BRICK_NEIGHBORS)?;
        launch!(
            device,
            neighbors.count(),
            link_children { parents: self.view(), slots, children: from_slots, coords, neighbors }
        )?;
        Ok(Self { coords, neighbors, slots, from_slots, depth: self.depth + 1 })
    }
}

#[derive(Clone)]
pub struct Level {
    pub bricks: Bricks,
    pub samples: Samples,
    spans: Buffer<Span>,
    pub open: bool,
}

impl Level {
    pub fn new(device: &Device, bricks: Bricks, samples: Samples, open: bool) -> Result<Self> {
        let spans = device.buffer(bricks.count())?;
        let count = samples.samples.count();
        launch!(device, bricks.count(), find_spans { coords: bricks.coords, samples: samples.samples, count, spans })?;
        Ok(Self { bricks, samples, spans, open })
    }
    pub fn view(&self) -> kernels::Level<'_> {
        let Samples { samples, colors } = &self.samples;
        let bricks = self.bricks.view();
        let samples = samples.ptr();
        let colors = tetrascope_core::compute::Argument::argument(colors);
        kernels::Level { bricks, spans: self.spans.ptr(), samples, colors, open: self.open.into() }
    }
}

pub fn depth(levels: &[Level]) -> u32 {
    MIN_DEPTH + levels.len() as u32 - 1
}

/// Adds a finer level for each set of samples.
pub fn near_samples(device: &Device, mut levels: Vec<Level>, samples: Vec<Samples>, open: bool) -> Result<Vec<Level>> {
    for samples in samples {
        let bricks = match levels.last() {
            None => Bricks::root(device)?,
            Some(above) => {
                let wanted = device.filled(8 * above.bricks.count(), 1)?;
                if above.bricks.depth >= DENSE_DEPTH {
                    launch!(device, above.bricks.count(), want_near_samples { level: above.view(), wanted })?;
                }
                above.bricks.children(device, &wanted)?
            }
        };
        levels.push(Level::new(device, bricks, samples, open)?);
    }
    Ok(levels)
}
