//! A queue of work on a GPU or on the CPU's threads.

use super::cuda::Stream;
use super::stopwatch::Stopwatch;
use super::{Buffer, Kernel, Progress, Timings, host};
use crate::error::{Error, Result};
use bytemuck::Pod;
use cudarc::driver::result;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// With `TETRASCOPE_PROFILE` set, timings are by kernel instead of by stage.
static BY_KERNEL: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TETRASCOPE_PROFILE").is_some());

/// Where to compute.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Backend {
    /// CUDA where it works, else the CPU.
    Auto,
    /// An NVIDIA GPU, or else an error.
    Cuda,
    /// All the CPU's threads.
    Cpu,
}

#[derive(Default)]
struct Ledger {
    live_bytes: AtomicUsize,
    peak_bytes: AtomicUsize,
    /// Zero for none.
    limit_bytes: AtomicUsize,
    #[cfg(test)]
    broken: std::sync::atomic::AtomicBool,
}

/// Counts some bytes as in use until it is dropped.
pub struct Claim(Arc<Ledger>, usize);

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.live_bytes.fetch_sub(self.1, Relaxed);
    }
}

pub struct Device {
    /// None on the CPU.
    stream: Option<Stream>,
    pool: Arc<host::Pool>,
    ledger: Arc<Ledger>,
    progress: Arc<Progress>,
    stopwatch: Mutex<Stopwatch>,
    /// Further devices, for the work that can be shared.
    partners: Vec<Device>,
}

impl Device {
    pub fn cpu() -> Self {
        let (pool, ledger, progress, stopwatch, partners) = Default::default();
        Self { stream: None, pool, ledger, progress, stopwatch, partners }
    }

    pub fn open(backend: Backend, ordinal: usize) -> Result<Self> {
        let stream = match backend {
            Backend::Auto => Stream::open(ordinal).ok(),
            Backend::Cuda => Some(Stream::open(ordinal)?),
            Backend::Cpu => None,
        };
        Ok(Self { stream, ..Self::cpu() })
    }

    /// Adds a partner on the same back end for each of these GPUs. On the CPU, each is a partition of the work.
    pub fn with_partners(mut self, ordinals: &[usize]) -> Result<Self> {
        let backend = if self.is_cuda() { Backend::Cuda } else { Backend::Cpu };
        self.partners = ordinals.iter().map(|&ordinal| Self::open(backend, ordinal)).collect::<Result<_>>()?;
        Ok(self)
    }

    /// This device and its partners.
    pub fn team(&self) -> Vec<&Self> {
        std::iter::once(self).chain(&self.partners).collect()
    }

    /// The same queue, reporting to `progress` and with timings of its own.
    pub fn reporting_to(&self, progress: Arc<Progress>) -> Self {
        let (pool, ledger) = (self.pool.clone(), self.ledger.clone());
        let partners = self.partners.iter().map(|partner| partner.reporting_to(progress.clone())).collect();
        Self { stream: self.stream.clone(), pool, ledger, progress, stopwatch: Mutex::default(), partners }
    }

    /// A second queue that goes ahead of this one, for work that a frame waits for.
    pub fn urgent_sibling(&self) -> Result<Self> {
        let stream = self.stream.as_ref().map(Stream::urgent_sibling).transpose()?;
        Ok(Self { stream, ..self.reporting_to(Arc::default()) })
    }

    /// Another queue on the same device, for transfers that must not hold this one up.
    pub fn sibling(&self) -> Result<Self> {
        let stream = self.stream.as_ref().map(Stream::sibling).transpose()?;
        Ok(Self { stream, ..self.reporting_to(Arc::default()) })
    }

    /// The CPU, reporting to the same progress.
    pub fn host(&self) -> Self {
        Self { progress: self.progress.clone(), ..Self::cpu() }
    }

    /// This device, or the CPU if a GPU has no room for work that takes `bytes`.
    pub fn with_room_for(&self, bytes: usize) -> Result<Self> {
        Ok(if self.is_cuda() && bytes > self.free_bytes()? {
            self.host()
        } else {
            self.reporting_to(self.progress.clone())
        })
    }

    pub fn is_cuda(&self) -> bool {
        self.stream.is_some()
    }

    pub fn backend_name(&self) -> &'static str {
        if self.is_cuda() { "cuda" } else { "cpu" }
    }

    /// The GPU's name, or the number of CPU threads.
    pub fn description(&self) -> String {
        match &self.stream {
            Some(stream) => stream.context().name().unwrap_or_default(),
            None => format!("{} threads", rayon::current_num_threads()),
        }
    }

    pub(super) fn stream(&self) -> Option<&Stream> {
        self.stream.as_ref()
    }

    /// Whether kernels on this device can read the buffer.
    pub(super) fn reaches<T>(&self, buffer: &Buffer<T>) -> bool {
        let ordinal = |stream: &Stream| stream.context().ordinal();
        self.stream().map(ordinal) == buffer.stream().map(ordinal)
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn launch<K: Kernel>(&self, count: u32, kernel: &K) -> Result<()> {
        self.progress.check()?;
        #[cfg(test)]
        if self.ledger.broken.load(Relaxed) {
            return Err(Error::OnGpu("a kernel failed".into()));
        }
        if count == 0 {
            return Ok(());
        }
        if *BY_KERNEL {
            self.mark(K::INFO.name.to_str().ok())?;
        }
        match &self.stream {
            Some(stream) => stream.launch(count, kernel)?,
            None => host::launch(count, kernel, &self.progress)?,
        }
        if *BY_KERNEL { self.mark(Some("between kernels")) } else { Ok(()) }
    }

    pub fn synchronize(&self) -> Result<()> {
        self.stream.as_ref().map_or(Ok(()), Stream::synchronize)
    }

    /// Counts the work that follows under `name`, until the next stage.
    pub fn stage(&self, name: &'static str) -> Result<()> {
        self.progress.set_stage(name);
        if *BY_KERNEL { Ok(()) } else { self.mark(Some(name)) }
    }

    fn mark(&self, name: Option<&'static str>) -> Result<()> {
        self.stopwatch.lock().unwrap_or_else(PoisonError::into_inner).mark(name, self.stream())
    }

    /// Ends the last stage, waits for the device, and starts timing afresh.
    pub fn take_timings(&self) -> Result<Timings> {
        self.mark(None)?;
        self.synchronize()?;
        self.stopwatch.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub(super) fn claim(&self, bytes: usize) -> Result<Claim> {
        let live = self.ledger.live_bytes.fetch_add(bytes, Relaxed) + bytes;
        let claim = Claim(self.ledger.clone(), bytes);
        if (1..live).contains(&self.ledger.limit_bytes.load(Relaxed)) {
            return Err(Error::out_of_memory(self.is_cuda(), bytes));
        }
        self.ledger.peak_bytes.fetch_max(live, Relaxed);
        Ok(claim)
    }

    pub fn peak_bytes(&self) -> usize {
        self.ledger.peak_bytes.load(Relaxed)
    }

    /// Makes allocations fail once this device and its siblings hold `bytes`.
    #[cfg(test)]
    pub fn limit_memory(&self, bytes: usize) {
        self.ledger.limit_bytes.store(bytes, Relaxed);
    }

    /// Makes every launch on this device and its siblings fail, as on a GPU after a fault.
    #[cfg(test)]
    pub fn break_down(&self) {
        self.ledger.broken.store(true, Relaxed);
    }

    /// The bytes that are allocated now.
    #[cfg(test)]
    pub fn live_bytes(&self) -> usize {
        self.ledger.live_bytes.load(Relaxed)
    }

    /// About how much more could be allocated now.
    pub fn free_bytes(&self) -> Result<usize> {
        let free = match &self.stream {
            Some(stream) => stream.free_bytes()?,
            None => {
                let mut system = sysinfo::System::new();
                system.refresh_memory();
                system.available_memory() as usize
            }
        };
        Ok(match self.ledger.limit_bytes.load(Relaxed) {
            0 => free,
            limit => free.min(limit.saturating_sub(self.ledger.live_bytes.load(Relaxed))),
        })
    }

    /// Gives pooled memory that is not in use back to the system.
    pub fn trim(&self) -> Result<()> {
        self.pool.trim();
        self.stream.as_ref().map_or(Ok(()), Stream::trim)
    }

    /// A buffer with arbitrary contents.
    pub fn buffer<T: Pod>(&self, len: impl TryInto<usize>) -> Result<Buffer<T>> {
        let len = len.try_into().unwrap_or(usize::MAX);
        let bytes = len.saturating_mul(size_of::<T>()).min(isize::MAX as usize / 2);
        // SAFETY: both allocators align to 16 bytes or more, which no element exceeds, and fail on absurd sizes.
        unsafe {
            Ok(match &self.stream {
                Some(stream) => {
                    let allocation = stream.allocate(bytes)?;
                    Buffer::new(allocation.address, len, Some(stream.clone()), (allocation, self.claim(bytes)?))
                }
                None => {
                    let mut block = self.pool.allocate(bytes)?;
                    Buffer::new(block.address(), len, None, (block, self.claim(bytes)?))
                }
            })
        }
    }

    /// A buffer in which every byte is `byte`.
    pub fn filled<T: Pod>(&self, len: impl TryInto<usize>, byte: u8) -> Result<Buffer<T>> {
        let buffer = self.buffer(len)?;
        self.fill(&buffer, byte)?;
        Ok(buffer)
    }

    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, byte: u8) -> Result<()> {
        assert!(self.reaches(buffer));
        let bytes = buffer.len() * size_of::<T>();
        // SAFETY: the buffer holds that many bytes on this device.
        unsafe {
            match &self.stream {
                Some(stream) => result::memset_d8_async(buffer.address(), byte, bytes, stream.bind()?)?,
                None => std::ptr::write_bytes(buffer.address() as *mut u8, byte, bytes),
            }
        }
        Ok(())
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = self.buffer(values.len())?;
        self.write(values, &buffer)?;
        Ok(buffer)
    }

    pub fn write<T: Pod>(&self, values: &[T], to: &Buffer<T>) -> Result<()> {
        assert!(self.reaches(to) && values.len() == to.len());
        // SAFETY: the lengths agree. The driver has staged pageable memory by the time that it returns.
        unsafe {
            match &self.stream {
                Some(stream) => result::memcpy_htod_async(to.address(), values, stream.bind()?)?,
                None => std::ptr::copy(values.as_ptr(), to.address() as *mut T, values.len()),
            }
        }
        Ok(())
    }

    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
        assert!(self.reaches(from) && self.reaches(to) && from.len() == to.len());
        let bytes = from.len() * size_of::<T>();
        // SAFETY: both buffers hold that many bytes on this device.
        unsafe {
            match &self.stream {
                Some(stream) => result::memcpy_dtod_async(to.address(), from.address(), bytes, stream.bind()?)?,
                None => std::ptr::copy(from.address() as *const u8, to.address() as *mut u8, bytes),
            }
        }
        Ok(())
    }

    pub fn duplicate<T: Pod>(&self, from: &Buffer<T>) -> Result<Buffer<T>> {
        let to = self.buffer(from.len())?;
        self.copy(from, &to)?;
        Ok(to)
    }
}
