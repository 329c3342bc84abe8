//! The arrays that are being drawn, as wgpu buffers. What CUDA computed gets there without touching the host.

use super::bridge::{Bridge, Crossing, USAGE};
use bytemuck::Pod;
use std::any::Any;
use std::cell::RefCell;
use std::sync::Weak;
use tetrascope_core::compute::Array;
use tetrascope_core::error::Result;

struct Mirror {
    of: Weak<dyn Any + Send + Sync>,
    _shared: Option<Crossing>,
    buffer: wgpu::Buffer,
    used: bool,
}

#[derive(Default)]
pub struct Mirrors(RefCell<Vec<Mirror>>);

impl Mirrors {
    pub fn get<T: Pod + Send + Sync>(&self, bridge: &Bridge, array: &Array<T>) -> Result<wgpu::Buffer> {
        let (mut mirrors, of) = (self.0.borrow_mut(), array.identity());
        if let Some(known) = mirrors.iter_mut().find(|mirror| mirror.of.ptr_eq(&of)) {
            known.used = true;
            return Ok(known.buffer.clone());
        }
        let bytes = array.len() * size_of::<T>();
        let (buffer, shared) = match array.resident(&bridge.device).filter(|_| bridge.shares()) {
            // Each result gets fresh memory, so CUDA never writes what a frame still reads.
            Some(resident) => {
                let crossing = bridge.crossing(bytes)?;
                bridge.device.copy(&resident.cast(), &crossing.compute)?;
                bridge.to_graphics(&crossing)?;
                (crossing.graphics.clone(), Some(crossing))
            }
            None => {
                let buffer = bridge.gpu.buffer(bytes as u64, USAGE)?;
                bridge.gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(array.host()?));
                (buffer, None)
            }
        };
        mirrors.push(Mirror { of, _shared: shared, buffer: buffer.clone(), used: true });
        Ok(buffer)
    }

    /// Frees what the frame that has just ended did not draw.
    pub fn forget_unused(&mut self) {
        self.0.get_mut().retain_mut(|mirror| std::mem::take(&mut mirror.used));
    }
}
