//! Buffers that both kernels and wgpu use: one allocation where the two can share memory, else two and a copy.

use super::Gpu;
#[cfg(not(target_os = "macos"))]
use super::shared_memory::{self, Timeline};
use std::sync::Arc;
use tetrascope_core::compute::{Buffer, Device};
use tetrascope_core::error::{Error, Result, ensure};
use wgpu::BufferUsages;

pub const USAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::VERTEX)
    .union(BufferUsages::INDEX)
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

/// How results get from the compute device to the graphics adapter.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InteropKind {
    Shared,
    /// Through the host.
    Copy,
    /// Nothing is computed on a GPU.
    None,
}

/// CUDA's view comes first, so that it is dropped before the memory is.
pub struct SharedBuffer {
    pub compute: Buffer<u8>,
    pub graphics: wgpu::Buffer,
}

pub struct Interop {
    /// Signalled by CUDA, and by Vulkan.
    #[cfg(not(target_os = "macos"))]
    timelines: Option<[Timeline; 2]>,
    /// Why a CUDA device's memory is copied.
    pub copy_cause: Option<Error>,
    pub gpu: Arc<Gpu>,
    pub device: Device,
}

impl Interop {
    /// It copies wherever sharing cannot be set up.
    pub fn new(gpu: Arc<Gpu>, device: Device) -> Self {
        let mut interop = Self {
            #[cfg(not(target_os = "macos"))]
            timelines: None,
            copy_cause: None,
            gpu,
            device,
        };
        if interop.device.is_cuda() {
            interop.copy_cause = interop.start_sharing().err();
        }
        interop
    }

    fn start_sharing(&mut self) -> Result<()> {
        self.gpu.sharing.clone()?;
        #[cfg(not(target_os = "macos"))]
        {
            // A driver may have the extensions and still refuse to import either kind of handle.
            shared_memory::buffer(&self.gpu, &self.device, "trial", 16, USAGE)?;
            let timeline = || Timeline::new(self.gpu.clone(), &self.device);
            self.timelines = Some([timeline()?, timeline()?]);
        }
        Ok(())
    }

    pub fn shares_memory(&self) -> bool {
        self.device.is_cuda() && self.copy_cause.is_none()
    }

    pub fn kind(&self) -> InteropKind {
        if self.shares_memory() {
            InteropKind::Shared
        } else if self.device.is_cuda() {
            InteropKind::Copy
        } else {
            InteropKind::None
        }
    }

    pub fn shared_buffer(&self, name: &str, bytes: usize) -> Result<SharedBuffer> {
        #[cfg(not(target_os = "macos"))]
        if self.shares_memory() {
            self.gpu.check_buffer_size(bytes as u64)?;
            let (compute, graphics) =
                shared_memory::buffer(&self.gpu, &self.device, name, bytes.max(16) as u64, USAGE)?;
            return Ok(SharedBuffer { compute: compute.slice(0..bytes), graphics });
        }
        Ok(SharedBuffer { compute: self.device.buffer(bytes)?, graphics: self.gpu.buffer(name, bytes as u64, USAGE)? })
    }

    /// Lets wgpu's next submission see what kernels wrote.
    pub fn to_graphics(&self, shared_buffer: &SharedBuffer) -> Result<()> {
        #[cfg(not(target_os = "macos"))]
        if let Some([timeline, _]) = &self.timelines {
            return timeline.graphics_after_compute(&self.device);
        }
        self.gpu.queue.write_buffer(&shared_buffer.graphics, 0, &shared_buffer.compute.to_vec()?);
        Ok(())
    }

    /// Lets the next kernels see what wgpu's submissions wrote.
    pub fn to_compute(&self, shared_buffer: &SharedBuffer) -> Result<()> {
        #[cfg(not(target_os = "macos"))]
        if let Some([_, timeline]) = &self.timelines {
            return timeline.compute_after_graphics();
        }
        self.device.write(&self.read(shared_buffer)?, &shared_buffer.compute)
    }

    /// What wgpu's submissions wrote.
    pub fn read(&self, shared_buffer: &SharedBuffer) -> Result<Vec<u8>> {
        let size = shared_buffer.compute.len() as u64;
        self.gpu.read_back(size, |encoder, staging| {
            encoder.copy_buffer_to_buffer(&shared_buffer.graphics, 0, staging, 0, size)
        })
    }

    /// Sends numbers across in each direction, and fails unless they arrive.
    pub fn check(&self) -> Result<()> {
        const COUNT: u32 = 1 << 16;
        let shared_buffer = self.shared_buffer("check", 4 * COUNT as usize)?;
        let device = &self.device;
        tetrascope_core::compute::launch!(device, COUNT, count_up { indices: shared_buffer.compute.cast() })?;
        self.to_graphics(&shared_buffer)?;
        let seen: Vec<u32> = bytemuck::pod_collect_to_vec(&self.read(&shared_buffer)?);
        ensure!(seen.into_iter().eq(0..COUNT), "wgpu did not see what a kernel wrote");

        let mut encoder = self.gpu.encoder();
        encoder.clear_buffer(&shared_buffer.graphics, 0, None);
        self.gpu.submit(encoder);
        self.to_compute(&shared_buffer)?;
        ensure!(
            shared_buffer.compute.to_vec()?.iter().all(|&byte| byte == 0),
            "the compute device did not see what wgpu wrote"
        );
        Ok(())
    }
}
