//! Data, with what operations on it can share.

use crate::flow_of;
use parking_lot::Mutex;
use std::sync::Arc;
use tetrascope_algorithms::flow::{Boundaries, CellLocator, Precision};
use tetrascope_core::compute::Device;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

pub struct Dataset {
    data: Data,
    /// The last one that was built for a flow. It is kept so that tracing can follow a slider.
    locator: Mutex<Option<Arc<CellLocator>>>,
}

impl Dataset {
    pub fn new(data: Data) -> Self {
        Self { data, locator: Mutex::default() }
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    /// Fails unless this is a flow.
    pub fn locator(&self, device: &Device, precision: Precision, boundaries: &Boundaries) -> Result<Arc<CellLocator>> {
        let known = self.locator.lock().clone();
        if let Some(locator) = known.filter(|locator| locator.suits(device, precision, boundaries)) {
            return Ok(locator);
        }
        let locator = Arc::new(CellLocator::build(device, flow_of(&self.data)?, precision, boundaries)?);
        // Other streams may use it as soon as it is stored.
        device.synchronize()?;
        *self.locator.lock() = Some(locator.clone());
        Ok(locator)
    }

    /// The memory that it keeps alive.
    pub fn bytes(&self) -> usize {
        self.data.bytes() + self.locator.lock().as_ref().map_or(0, |locator| locator.bytes())
    }
}
