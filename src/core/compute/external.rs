//! CUDA's side of memory and semaphores that a Vulkan device has exported.

use super::cuda::Stream;
use super::{Buffer, Device};
use crate::error::{Result, failure};
use cudarc::driver::{result, sys};
use std::os::fd::{IntoRawFd, OwnedFd};

struct ImportedMemory {
    handle: usize,
    address: u64,
    stream: Stream,
}

impl Drop for ImportedMemory {
    fn drop(&mut self) {
        if self.stream.synchronize().is_ok() {
            // SAFETY: the stream is idle, and a mapping must be freed before its memory object.
            unsafe {
                let _ = result::memory_free(self.address);
                let _ = result::external_memory::destroy_external_memory(self.handle as sys::CUexternalMemory);
            }
        }
    }
}

/// A timeline semaphore, as one stream signals it and waits for it.
pub struct Semaphore {
    handle: usize,
    stream: Stream,
}

impl Semaphore {
    pub fn signal(&self, value: u64) -> Result<()> {
        let handle = self.handle as sys::CUexternalSemaphore;
        // SAFETY: the parameters are plain data whose unused fields must be zero.
        unsafe {
            let mut parameters: sys::CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = std::mem::zeroed();
            parameters.params.fence.value = value;
            Ok(sys::cuSignalExternalSemaphoresAsync(&handle, &parameters, 1, self.stream.bind()?).result()?)
        }
    }

    pub fn wait(&self, value: u64) -> Result<()> {
        let handle = self.handle as sys::CUexternalSemaphore;
        // SAFETY: as in `signal`.
        unsafe {
            let mut parameters: sys::CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = std::mem::zeroed();
            parameters.params.fence.value = value;
            Ok(sys::cuWaitExternalSemaphoresAsync(&handle, &parameters, 1, self.stream.bind()?).result()?)
        }
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        if self.stream.synchronize().is_ok() {
            // SAFETY: no signal or wait is outstanding.
            let _ = unsafe { sys::cuDestroyExternalSemaphore(self.handle as sys::CUexternalSemaphore) };
        }
    }
}

impl Device {
    fn cuda_stream(&self) -> Result<Stream> {
        let stream = self.stream().ok_or_else(|| failure!("only a CUDA device can share memory"))?;
        stream.bind()?;
        Ok(stream.clone())
    }

    /// What Vulkan calls the device UUID; none on the CPU.
    pub fn uuid(&self) -> Option<[u8; 16]> {
        Some(self.stream()?.context().uuid().ok()?.bytes.map(|byte| byte as u8))
    }

    /// Maps a whole Vulkan allocation of `bytes`.
    pub fn import_memory(&self, exported: OwnedFd, bytes: usize) -> Result<Buffer<u8>> {
        let stream = self.cuda_stream()?;
        let reserve = self.reserve(bytes)?;
        // SAFETY: the driver takes over the descriptor, and checks the size against the allocation.
        unsafe {
            let handle =
                result::external_memory::import_external_memory_opaque_fd(exported.into_raw_fd(), bytes as u64)?;
            let mut memory = ImportedMemory { handle: handle as usize, address: 0, stream: stream.clone() };
            memory.address = result::external_memory::get_mapped_buffer(handle, 0, bytes as u64)?;
            Ok(Buffer::new(memory.address, bytes, Some(stream), (memory, reserve)))
        }
    }

    pub fn import_semaphore(&self, exported: OwnedFd) -> Result<Semaphore> {
        let stream = self.cuda_stream()?;
        let mut handle = std::ptr::null_mut();
        let description = sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC {
            type_: sys::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
            handle: sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1 { fd: exported.into_raw_fd() },
            flags: 0,
            reserved: [0; 16],
        };
        // SAFETY: the driver takes over the descriptor.
        unsafe { sys::cuImportExternalSemaphore(&mut handle, &description) }.result()?;
        Ok(Semaphore { handle: handle as usize, stream })
    }
}
