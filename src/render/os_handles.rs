//! How Vulkan hands memory and semaphores to another API: as file descriptors, or on Windows as NT handles.
#![allow(unsafe_code)]

pub use system::*;

#[cfg(unix)]
mod system {
    use ash::khr::{external_memory_fd, external_semaphore_fd};
    use ash::{Device, Instance, prelude::VkResult, vk};
    use std::ffi::CStr;
    use std::os::fd::{FromRawFd, OwnedFd};

    pub const MEMORY_EXTENSION: &CStr = external_memory_fd::NAME;
    pub const SEMAPHORE_EXTENSION: &CStr = external_semaphore_fd::NAME;
    pub const MEMORY_TYPE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
    pub const SEMAPHORE_TYPE: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

    /// # Safety
    /// The memory must be the device's, and allocated for export as `MEMORY_TYPE`.
    pub unsafe fn export_memory(instance: &Instance, device: &Device, memory: vk::DeviceMemory) -> VkResult<OwnedFd> {
        let exporter = external_memory_fd::Device::new(instance, device);
        let request = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(MEMORY_TYPE);
        // SAFETY: each call gives a new descriptor, which the caller owns.
        unsafe { Ok(OwnedFd::from_raw_fd(exporter.get_memory_fd(&request)?)) }
    }

    /// # Safety
    /// The semaphore must be the device's, and made for export as `SEMAPHORE_TYPE`.
    pub unsafe fn export_semaphore(
        instance: &Instance,
        device: &Device,
        semaphore: vk::Semaphore,
    ) -> VkResult<OwnedFd> {
        let exporter = external_semaphore_fd::Device::new(instance, device);
        let request = vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphore).handle_type(SEMAPHORE_TYPE);
        // SAFETY: as above.
        unsafe { Ok(OwnedFd::from_raw_fd(exporter.get_semaphore_fd(&request)?)) }
    }
}

#[cfg(windows)]
mod system {
    use ash::khr::{external_memory_win32, external_semaphore_win32};
    use ash::{Device, Instance, prelude::VkResult, vk};
    use std::ffi::CStr;
    use std::os::windows::io::{FromRawHandle, OwnedHandle, RawHandle};

    pub const MEMORY_EXTENSION: &CStr = external_memory_win32::NAME;
    pub const SEMAPHORE_EXTENSION: &CStr = external_semaphore_win32::NAME;
    pub const MEMORY_TYPE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_WIN32;
    pub const SEMAPHORE_TYPE: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_WIN32;

    /// # Safety
    /// The memory must be the device's, allocated for export as `MEMORY_TYPE`, and not yet exported.
    pub unsafe fn export_memory(
        instance: &Instance,
        device: &Device,
        memory: vk::DeviceMemory,
    ) -> VkResult<OwnedHandle> {
        let exporter = external_memory_win32::Device::new(instance, device);
        let request = vk::MemoryGetWin32HandleInfoKHR::default().memory(memory).handle_type(MEMORY_TYPE);
        // SAFETY: the caller of Vulkan owns an exported NT handle.
        unsafe { Ok(OwnedHandle::from_raw_handle(exporter.get_memory_win32_handle(&request)? as RawHandle)) }
    }

    /// # Safety
    /// The semaphore must be the device's, made for export as `SEMAPHORE_TYPE`, and not yet exported.
    pub unsafe fn export_semaphore(
        instance: &Instance,
        device: &Device,
        semaphore: vk::Semaphore,
    ) -> VkResult<OwnedHandle> {
        let exporter = external_semaphore_win32::Device::new(instance, device);
        let request = vk::SemaphoreGetWin32HandleInfoKHR::default().semaphore(semaphore).handle_type(SEMAPHORE_TYPE);
        // SAFETY: as above.
        unsafe { Ok(OwnedHandle::from_raw_handle(exporter.get_semaphore_win32_handle(&request)? as RawHandle)) }
    }
}
