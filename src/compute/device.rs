//! A queue of work on a GPU or on the CPU's threads.

use super::cuda::Stream;
use super::memory::Ledger;
use super::stopwatch::Stopwatch;
use super::{Buffer, Kernel, Progress, Timings, host};
use crate::error::Result;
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

pub struct Device {
    /// None on the CPU.
    stream: Option<Stream>,
    pub(super) pool: Arc<host::Pool>,
    pub(super) ledger: Arc<Ledger>,
    #[cfg(test)]
    broken: Arc<std::sync::atomic::AtomicBool>,
    progress: Arc<Progress>,
    stopwatch: Mutex<Stopwatch>,
    /// Further devices, for the work that can be shared.
    partners: Vec<Device>,
}

impl Device {
    pub fn cpu() -> Self {
        let (pool, ledger, progress, stopwatch, partners) = Default::default();
        Self {
            stream: None,
            pool,
            ledger,
            #[cfg(test)]
            broken: Arc::default(),
            progress,
            stopwatch,
            partners,
        }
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
        Self {
            stream: self.stream.clone(),
            pool,
            ledger,
            #[cfg(test)]
            broken: self.broken.clone(),
            progress,
            stopwatch: Mutex::default(),
            partners,
        }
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
        if self.broken.load(std::sync::atomic::Ordering::Relaxed) {
            return Err(crate::error::Error::OnGpu("a kernel failed".into()));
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

    /// Makes every launch on this device and its siblings fail, as on a GPU after a fault.
    #[cfg(test)]
    pub fn break_down(&self) {
        self.broken.store(true, std::sync::atomic::Ordering::Relaxed);
    }
}
