//! Vulkan's side of sharing with CUDA: exportable buffers, and timeline semaphores that order the two.
#![allow(unsafe_code)]

use super::{Gpu, os_handles};
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tetrascope_core::compute::external::Semaphore;
use tetrascope_core::compute::{Buffer, Device};
use tetrascope_core::error::{Error, Result, failure};
use wgpu::hal::{api::Vulkan, vulkan};

fn failed(error: vk::Result) -> Error {
    failure!("Vulkan failed: {error}")
}

fn not_vulkan() -> Error {
    failure!("only Vulkan can share memory with CUDA")
}

pub fn is_same_gpu(adapter: &wgpu::Adapter, compute: &Device) -> bool {
    // SAFETY: the handles are only queried.
    unsafe {
        let Some(hal) = adapter.as_hal::<Vulkan>() else { return false };
        let mut identity = vk::PhysicalDeviceIDProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut identity);
        let instance = hal.shared_instance().raw_instance();
        instance.get_physical_device_properties2(hal.raw_physical_device(), &mut properties);
        compute.uuid() == Some(identity.device_uuid)
    }
}

/// Opens the adapter with the extensions for sharing.
pub fn open(adapter: &wgpu::Adapter, descriptor: &wgpu::DeviceDescriptor) -> Result<(wgpu::Device, wgpu::Queue)> {
    // SAFETY: the device is made from this adapter, with the descriptor's features.
    unsafe {
        let hal = adapter.as_hal::<Vulkan>().ok_or_else(not_vulkan)?;
        // wgpu enables the extension for memory by itself.
        let needed = [os_handles::MEMORY_EXTENSION, os_handles::SEMAPHORE_EXTENSION];
        if let Some(name) = needed.iter().find(|name| !hal.physical_device_capabilities().supports_extension(name)) {
            return Err(failure!("the Vulkan driver lacks {}", name.to_string_lossy()));
        }
        let add_semaphores =
            Box::new(|arguments: vulkan::CreateDeviceCallbackArgs| arguments.extensions.push(needed[1]));
        let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } = descriptor;
        let opened = hal.open_with_callback(*required_features, required_limits, memory_hints, Some(add_semaphores));
        adapter.create_device_from_hal(opened.map_err(Error::from_display)?, descriptor).map_err(Error::from_display)
    }
}

/// One allocation, as CUDA and as wgpu see it.
pub fn buffer(
    gpu: &Gpu,
    compute: &Device,
    name: &str,
    size: u64,
    usage: wgpu::BufferUsages,
) -> Result<(Buffer<u8>, wgpu::Buffer)> {
    use vk::BufferUsageFlags as Use;
    let handle_type = os_handles::MEMORY_TYPE;
    // SAFETY: the buffer and its memory pass to wgpu, which frees them; the exported handle passes to CUDA.
    unsafe {
        let hal = gpu.device.as_hal::<Vulkan>().ok_or_else(not_vulkan)?;
        let instance = hal.shared_instance().raw_instance();
        let device = hal.raw_device();
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle_type);
        let uses = Use::STORAGE_BUFFER | Use::VERTEX_BUFFER | Use::INDEX_BUFFER | Use::TRANSFER_SRC | Use::TRANSFER_DST;
        let raw = device
            .create_buffer(&vk::BufferCreateInfo::default().size(size).usage(uses).push_next(&mut external), None)
            .map_err(failed)?;
        let needs = device.get_buffer_memory_requirements(raw);
        let kinds = instance.get_physical_device_memory_properties(hal.raw_physical_device());
        let kind = (0..kinds.memory_type_count).find(|&kind| {
            needs.memory_type_bits >> kind & 1 == 1
                && kinds.memory_types[kind as usize].property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
        });
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle_type);
        let request = vk::MemoryAllocateInfo::default().allocation_size(needs.size).push_next(&mut export);
        let memory = kind
            .ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)
            .and_then(|kind| device.allocate_memory(&request.memory_type_index(kind), None));
        let memory = memory.inspect_err(|_| device.destroy_buffer(raw, None)).map_err(failed)?;
        let bound = device.bind_buffer_memory(raw, memory, 0);
        let descriptor = wgpu::BufferDescriptor { label: Some(name), size, usage, mapped_at_creation: false };
        let graphics = gpu.device.create_buffer_from_hal::<Vulkan>(
            vulkan::Buffer::from_raw_managed(raw, memory, 0, needs.size),
            &descriptor,
        );
        bound.map_err(failed)?;
        let exported = os_handles::export_memory(instance, device, memory).map_err(failed)?;
        Ok((compute.import_memory(exported, needs.size as usize)?.slice(0..size as usize), graphics))
    }
}

/// A timeline semaphore that both sides hold. Each one is signalled from one side only, so its values rise.
pub struct Timeline {
    cuda: Semaphore,
    vulkan: vk::Semaphore,
    value: AtomicU64,
    gpu: Arc<Gpu>,
}

impl Timeline {
    pub fn new(gpu: Arc<Gpu>, compute: &Device) -> Result<Self> {
        let handle_type = os_handles::SEMAPHORE_TYPE;
        // SAFETY: the semaphore is destroyed in `drop`, and the exported handle passes to CUDA.
        let (vulkan, exported) = unsafe {
            let hal = gpu.device.as_hal::<Vulkan>().ok_or_else(not_vulkan)?;
            let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(handle_type);
            let request = vk::SemaphoreCreateInfo::default().push_next(&mut timeline).push_next(&mut export);
            let semaphore = hal.raw_device().create_semaphore(&request, None).map_err(failed)?;
            let instance = hal.shared_instance().raw_instance();
            (semaphore, os_handles::export_semaphore(instance, hal.raw_device(), semaphore).map_err(failed)?)
        };
        Ok(Self { cuda: compute.import_semaphore(exported)?, vulkan, value: AtomicU64::new(0), gpu })
    }

    /// Orders wgpu's next submission after CUDA's work so far. The window draws on the same queue, and must never be
    /// held up, so the wait is queued only once that work has ended.
    pub fn graphics_after_compute(&self, compute: &Device) -> Result<()> {
        let value = self.value.fetch_add(1, Relaxed) + 1;
        self.cuda.signal(value)?;
        compute.synchronize()?;
        // SAFETY: the semaphore outlives the submission, which `drop` waits for.
        let queue = unsafe { self.gpu.queue.as_hal::<Vulkan>() }.ok_or_else(not_vulkan)?;
        queue.add_wait_semaphore(self.vulkan, Some(value), vk::PipelineStageFlags::ALL_COMMANDS);
        Ok(())
    }

    /// Orders CUDA's next work after what wgpu has submitted so far.
    pub fn compute_after_graphics(&self) -> Result<()> {
        let value = self.value.fetch_add(1, Relaxed) + 1;
        // SAFETY: as above.
        unsafe { self.gpu.queue.as_hal::<Vulkan>() }
            .ok_or_else(not_vulkan)?
            .add_signal_semaphore(self.vulkan, Some(value));
        self.gpu.submit(self.gpu.encoder());
        self.cuda.wait(value)
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: the empty submission takes any wait that is still pending, and has ended before the semaphore goes.
        unsafe {
            if let (Ok(()), Some(hal)) = (self.gpu.finish(self.gpu.encoder()), self.gpu.device.as_hal::<Vulkan>()) {
                hal.raw_device().destroy_semaphore(self.vulkan, None);
            }
        }
    }
}
