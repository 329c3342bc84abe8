//! The arrays that are being drawn, as wgpu buffers. What CUDA computed gets there without touching the host.

use super::interop::{Interop, SharedBuffer, USAGE};
use bytemuck::Pod;
use std::any::Any;
use std::cell::RefCell;
use std::sync::{Arc, Weak};
use tetrascope_core::compute::Array;
use tetrascope_core::error::Result;

struct Entry<T> {
    of: Weak<dyn Any + Send + Sync>,
    made: T,
    is_used: bool,
}

/// Keeps what was made from an array for as long as every frame asks for it.
pub struct MadeFromArrays<T>(RefCell<Vec<Entry<T>>>);

impl<T> Default for MadeFromArrays<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> MadeFromArrays<T> {
    pub fn get<E: Pod + Send + Sync>(&self, array: &Array<E>, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let of = array.identity();
        if let Some(known) = self.0.borrow_mut().iter_mut().find(|entry| entry.of.ptr_eq(&of)) {
            known.is_used = true;
            return Ok(known.made.clone());
        }
        let made = make()?;
        self.0.borrow_mut().push(Entry { of, made: made.clone(), is_used: true });
        Ok(made)
    }

    /// Frees what the frame that has just ended did not draw.
    pub fn forget_unused(&mut self) {
        self.0.get_mut().retain_mut(|entry| std::mem::take(&mut entry.is_used));
    }
}

/// Each buffer, with the shared memory that it is of, if any.
#[derive(Default)]
pub struct BufferCache(MadeFromArrays<(wgpu::Buffer, Option<Arc<SharedBuffer>>)>);

impl BufferCache {
    pub fn get<T: Pod + Send + Sync>(&self, interop: &Interop, array: &Array<T>) -> Result<wgpu::Buffer> {
        let make = || match array.resident(&interop.device).filter(|_| interop.shares_memory()) {
            // Each result gets fresh memory, so CUDA never writes what a frame still reads.
            Some(resident) => {
                let shared = interop.shared_buffer("layer data", resident.bytes())?;
                interop.device.copy(&resident.cast(), &shared.compute)?;
                interop.to_graphics(&shared)?;
                Ok((shared.graphics.clone(), Some(Arc::new(shared))))
            }
            None => Ok((interop.gpu.upload("layer data", bytemuck::cast_slice(array.host()?), USAGE)?, None)),
        };
        Ok(self.0.get(array, make)?.0)
    }

    pub fn forget_unused(&mut self) {
        self.0.forget_unused();
    }
}
