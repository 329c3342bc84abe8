//! The incremental cut of one tree; see `kernels/splats/switching.cu`.

use super::Resident;
use super::pool::Demand;
use tetrascope_core::compute::kernels::Viewpoint;
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::error::Result;

pub struct Front {
    active: Buffer<u32>,
    /// One flag for each active node.
    drawn: Buffer<u8>,
    split: Buffer<u8>,
    /// The nodes that are drawn, until a step changes them.
    cut: Option<Buffer<u32>>,
}

impl Front {
    /// Starts at the root.
    pub fn new(device: &Device, tree: &Resident) -> Result<Self> {
        let split = device.filled(tree.gaussians.len(), 0)?;
        Ok(Self { active: device.filled(1, 0)?, drawn: device.filled(1, 1)?, split, cut: None })
    }

    pub fn active_count(&self) -> usize {
        self.active.len()
    }

    /// Adds to a histogram by size what splitting each active node gains.
    pub fn count_gains(
        &self,
        device: &Device,
        tree: &Resident,
        viewpoint: Viewpoint,
        gains: &Buffer<u32>,
    ) -> Result<()> {
        launch!(device, self.active.count(), count_gains { tree: tree.tree(), active: self.active, viewpoint, gains })
    }

    /// Goes one level down and any number up. Returns whether anything changed.
    pub fn step(
        &mut self,
        device: &Device,
        tree: &Resident,
        viewpoint: Viewpoint,
        demand: Option<&Demand>,
    ) -> Result<bool> {
        let Self { active, split, .. } = &*self;
        let tree = tree.tree();
        let needs = demand.map(|demand| &demand.needs);
        let used = demand.map(|demand| &demand.used);
        let starts = device.buffer(active.len() + 1)?;
        let changed = device.filled(1, 0)?;
        let wanted_from = demand.map_or(0.0, |demand| demand.wanted_from);
        launch!(
            device,
            active.count(),
            plan_step { tree, active, split, viewpoint, wanted_from, counts: starts, needs }
        )?;
        let count = device.scan_total(&starts)?;
        let next = device.buffer(count)?;
        let drawn = device.buffer(count)?;
        launch!(
            device,
            active.count(),
            take_step { tree, active, starts, viewpoint, split, next, drawn, used, changed }
        )?;
        let changed = changed.get(0)? != 0;
        self.active = next;
        self.drawn = drawn;
        self.cut = self.cut.take().filter(|_| !changed);
        Ok(changed)
    }

    pub fn cut(&mut self, device: &Device) -> Result<Buffer<u32>> {
        let cut = self.cut.take().map_or_else(|| device.gather(&self.active, &device.compact(&self.drawn)?), Ok)?;
        Ok(self.cut.insert(cut).clone())
    }
}
