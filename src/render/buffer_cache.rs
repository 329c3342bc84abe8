//! The arrays that are being drawn, as wgpu buffers. What CUDA computed gets there without touching the host.

use super::interop::{Interop, SharedBuffer, USAGE};
use bytemuck::Pod;
use std::any::Any;
use std::cell::RefCell;
use std::sync::Weak;
use tetrascope_core::compute::Array;
use tetrascope_core::error::Result;

struct CachedBuffer {
    of: Weak<dyn Any + Send + Sync>,
    _shared: Option<SharedBuffer>,
    buffer: wgpu::Buffer,
    used: bool,
}

#[derive(Default)]
pub struct BufferCache(RefCell<Vec<CachedBuffer>>);

impl BufferCache {
    pub fn get<T: Pod + Send + Sync>(&self, interop: &Interop, array: &Array<T>) -> Result<wgpu::Buffer> {
        let mut buffers = self.0.borrow_mut();
        let of = array.identity();
        if let Some(known) = buffers.iter_mut().find(|cached| cached.of.ptr_eq(&of)) {
            known.used = true;
            return Ok(known.buffer.clone());
        }
        let bytes = array.len() * size_of::<T>();
        let (buffer, shared) = match array.resident(&interop.device).filter(|_| interop.shares_memory()) {
            // Each result gets fresh memory, so CUDA never writes what a frame still reads.
            Some(resident) => {
                let shared_buffer = interop.shared_buffer("layer data", bytes)?;
                interop.device.copy(&resident.cast(), &shared_buffer.compute)?;
                interop.to_graphics(&shared_buffer)?;
                (shared_buffer.graphics.clone(), Some(shared_buffer))
            }
            None => (interop.gpu.upload("layer data", bytemuck::cast_slice(array.host()?), USAGE)?, None),
        };
        buffers.push(CachedBuffer { of, _shared: shared, buffer: buffer.clone(), used: true });
        Ok(buffer)
    }

    /// Frees what the frame that has just ended did not draw.
    pub fn forget_unused(&mut self) {
        self.0.get_mut().retain_mut(|cached| std::mem::take(&mut cached.used));
    }
}
