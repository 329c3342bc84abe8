//! CUDA's side of memory and semaphores that a Vulkan device has exported.

use super::cuda::Stream;
use super::{Buffer, Device};
use crate::error::{Result, failure};
use cudarc::driver::{result, sys};
use system::Exported;

/// The driver takes over a file descriptor that it imports.
#[cfg(unix)]
mod system {
    use cudarc::driver::{DriverError, result::external_memory, sys};
    use std::os::fd::IntoRawFd;
    pub use std::os::fd::OwnedFd as Exported;

    pub fn import_memory(exported: Exported, bytes: u64) -> Result<sys::CUexternalMemory, DriverError> {
        // SAFETY: the descriptor is open, and the driver checks the size against the allocation.
        unsafe { external_memory::import_external_memory_opaque_fd(exported.into_raw_fd(), bytes) }
    }

    pub fn import_semaphore(exported: Exported) -> Result<sys::CUexternalSemaphore, DriverError> {
        let kind = sys::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
        super::import_semaphore(kind, super::SemaphoreHandle { fd: exported.into_raw_fd() })
    }
}

/// The driver takes a reference of its own to what an NT handle names, so the handle is closed after the import.
#[cfg(windows)]
mod system {
    use cudarc::driver::{DriverError, result::external_memory, sys};
    use std::os::windows::io::AsRawHandle;
    pub use std::os::windows::io::OwnedHandle as Exported;
    use sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1__bindgen_ty_1 as Win32Handle;

    pub fn import_memory(exported: Exported, bytes: u64) -> Result<sys::CUexternalMemory, DriverError> {
        // SAFETY: the handle is open, and the driver checks the size against the allocation.
        unsafe { external_memory::import_external_memory_opaque_win32(exported.as_raw_handle(), bytes) }
    }

    pub fn import_semaphore(exported: Exported) -> Result<sys::CUexternalSemaphore, DriverError> {
        let kind = sys::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32;
        let win32 = Win32Handle { handle: exported.as_raw_handle(), name: std::ptr::null() };
        super::import_semaphore(kind, super::SemaphoreHandle { win32 })
    }
}

type SemaphoreHandle = sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1;

fn import_semaphore(
    kind: sys::CUexternalSemaphoreHandleType,
    handle: SemaphoreHandle,
) -> std::result::Result<sys::CUexternalSemaphore, result::DriverError> {
    let description = sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC { type_: kind, handle, flags: 0, reserved: [0; 16] };
    let mut semaphore = std::ptr::null_mut();
    // SAFETY: the handle is open, and of that kind.
    unsafe { sys::cuImportExternalSemaphore(&mut semaphore, &description) }.result()?;
    Ok(semaphore)
}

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
    pub fn import_memory(&self, exported: Exported, bytes: usize) -> Result<Buffer<u8>> {
        let stream = self.cuda_stream()?;
        let reserve = self.reserve(bytes)?;
        let handle = system::import_memory(exported, bytes as u64)?;
        let mut memory = ImportedMemory { handle: handle as usize, address: 0, stream: stream.clone() };
        // SAFETY: the mapping is of the whole allocation, and the buffer keeps it.
        unsafe {
            memory.address = result::external_memory::get_mapped_buffer(handle, 0, bytes as u64)?;
            Ok(Buffer::new(memory.address, bytes, Some(stream), (memory, reserve)))
        }
    }

    pub fn import_semaphore(&self, exported: Exported) -> Result<Semaphore> {
        let stream = self.cuda_stream()?;
        let handle = system::import_semaphore(exported)?;
        Ok(Semaphore { handle: handle as usize, stream })
    }
}
