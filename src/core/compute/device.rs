//! A queue of work on a GPU or on the CPU's threads.

use super::cuda::Stream;
use super::memory::MemoryTracker;
use super::stopwatch::Stopwatch;
use super::{Buffer, Kernel, Progress, Threads, Timings, host};
use crate::error::Result;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// With `TETRASCOPE_PROFILE` set, timings are by kernel instead of by stage.
static BY_KERNEL: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TETRASCOPE_PROFILE").is_some());

/// A display's driver resets a GPU whose kernel runs for about two seconds. So one launch gives each multiprocessor at
/// most this many threads, whatever the size of the input and of the card.
const THREADS_PER_MULTIPROCESSOR: u32 = 1 << 17;
/// The same, for kernels whose threads each take far longer than a pass over memory.
const COSTLY_THREADS_PER_MULTIPROCESSOR: u32 = 1 << 13;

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
    pub(super) tracker: Arc<MemoryTracker>,
    /// See `break_down`.
    broken: Arc<AtomicBool>,
    /// See `stressed`.
    pub(super) is_stressed: bool,
    progress: Arc<Progress>,
    stopwatch: Mutex<Stopwatch>,
    /// Further devices, for the work that can be shared.
    peers: Vec<Device>,
    threads: Arc<Threads>,
    /// Why this is the CPU, if CUDA was tried first.
    fallback_cause: Option<Arc<str>>,
}

impl Device {
    pub fn cpu() -> Self {
        Self {
            stream: None,
            pool: Arc::default(),
            tracker: Arc::default(),
            broken: Arc::default(),
            is_stressed: false,
            progress: Arc::default(),
            stopwatch: Mutex::default(),
            peers: Vec::new(),
            threads: Arc::default(),
            fallback_cause: None,
        }
    }

    pub fn open(backend: Backend, ordinal: usize) -> Result<Self> {
        if backend == Backend::Cpu {
            return Ok(Self::cpu());
        }
        match Stream::open(ordinal) {
            Ok(stream) => Ok(Self { stream: Some(stream), ..Self::cpu() }),
            Err(cause) if backend == Backend::Auto => {
                Ok(Self { fallback_cause: Some(cause.to_string().into()), ..Self::cpu() })
            }
            Err(cause) => Err(cause),
        }
    }

    /// By default there is one thread for each core.
    pub fn with_threads(self, count: Option<usize>) -> Self {
        Self { threads: Arc::new(Threads::new(count)), ..self }
    }

    /// The same queue, with the threads and the progress of another.
    pub fn hosted_by(&self, host: &Self) -> Self {
        Self { threads: host.threads(), ..self.reporting_to(host.progress.clone()) }
    }

    /// Has the driver compile, side by side, the modules whose names start in one of these ways.
    pub fn compile(&self, starts: &[&str]) -> Result<()> {
        self.stream().map_or(Ok(()), |stream| stream.compile(starts))
    }

    /// For tests: its memory starts dirty, and small inputs are cut into pages and batches as only large ones are otherwise.
    pub fn stressed(self) -> Self {
        Self { is_stressed: true, ..self }
    }

    /// The same queue, as it is outside tests.
    pub fn unstressed(&self) -> Self {
        Self { is_stressed: false, ..self.quietly() }
    }

    /// The size of a page or a batch: `usual`, unless the device is stressed.
    pub fn page_size<T>(&self, usual: T, stressed: T) -> T {
        if self.is_stressed { stressed } else { usual }
    }

    pub fn threads(&self) -> Arc<Threads> {
        self.threads.clone()
    }

    pub fn fallback_cause(&self) -> Option<&str> {
        self.fallback_cause.as_deref()
    }

    /// Adds a peer on the same back end for each of these GPUs. On the CPU, each is a partition of the work.
    pub fn with_peers(mut self, ordinals: &[usize]) -> Result<Self> {
        let backend = if self.is_cuda() { Backend::Cuda } else { Backend::Cpu };
        for &ordinal in ordinals {
            self.peers.push(Self { is_stressed: self.is_stressed, ..Self::open(backend, ordinal)? });
        }
        Ok(self)
    }

    /// This device and its peers.
    pub fn devices(&self) -> Vec<&Self> {
        std::iter::once(self).chain(&self.peers).collect()
    }

    /// The same queue, reporting to `progress` and with timings of its own.
    pub fn reporting_to(&self, progress: Arc<Progress>) -> Self {
        let pool = self.pool.clone();
        let tracker = self.tracker.clone();
        let peers = self.peers.iter().map(|peer| peer.reporting_to(progress.clone())).collect();
        Self {
            stream: self.stream.clone(),
            pool,
            tracker,
            broken: self.broken.clone(),
            is_stressed: self.is_stressed,
            progress,
            stopwatch: Mutex::default(),
            peers,
            threads: self.threads.clone(),
            fallback_cause: self.fallback_cause.clone(),
        }
    }

    /// The same queue, for steps whose stages are neither reported nor timed apart. Cancelling is left to this device's
    /// own launches in between.
    pub fn quietly(&self) -> Self {
        self.reporting_to(Arc::default())
    }

    /// A second queue that goes ahead of this one, for work that a frame waits for.
    pub fn new_urgent_stream(&self) -> Result<Self> {
        let stream = self.stream.as_ref().map(Stream::new_urgent_stream).transpose()?;
        Ok(Self { stream, ..self.reporting_to(Arc::default()) })
    }

    /// Another queue on the same device, for transfers that must not hold this one up.
    pub fn new_stream(&self) -> Result<Self> {
        let stream = self.stream.as_ref().map(Stream::new_stream).transpose()?;
        Ok(Self { stream, ..self.reporting_to(Arc::default()) })
    }

    /// The CPU, reporting to the same progress.
    pub fn host(&self) -> Self {
        Self {
            progress: self.progress.clone(),
            threads: self.threads.clone(),
            is_stressed: self.is_stressed,
            ..Self::cpu()
        }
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
            None if self.threads.count() == 1 => "1 thread".into(),
            None => format!("{} threads", self.threads.count()),
        }
    }

    pub(super) fn stream(&self) -> Option<&Stream> {
        self.stream.as_ref()
    }

    /// Whether kernels on this device can read the buffer.
    pub fn reaches<T>(&self, buffer: &Buffer<T>) -> bool {
        let ordinal = |stream: &Stream| stream.context().ordinal();
        self.stream().map(ordinal) == buffer.stream().map(ordinal)
    }

    pub fn progress(&self) -> &Arc<Progress> {
        &self.progress
    }

    /// Runs a kernel for the indices `0..count`.
    pub fn launch<K: Kernel>(&self, count: u32, kernel: &K) -> Result<()> {
        self.launch_in_ranges(count, kernel, THREADS_PER_MULTIPROCESSOR)
    }

    /// The same in smaller ranges, for wide searches and for many steps in double precision.
    pub fn launch_costly<K: Kernel>(&self, count: u32, kernel: &K) -> Result<()> {
        self.launch_in_ranges(count, kernel, COSTLY_THREADS_PER_MULTIPROCESSOR)
    }

    pub(super) fn launch_in_ranges<K: Kernel>(&self, count: u32, kernel: &K, per_multiprocessor: u32) -> Result<()> {
        self.progress.check()?;
        if self.broken.load(Relaxed) {
            return Err(crate::error::Error::OnGpu("a kernel failed".into()));
        }
        if count == 0 {
            return Ok(());
        }
        if *BY_KERNEL {
            self.mark(K::INFO.name.to_str().ok())?;
        }
        match &self.stream {
            Some(stream) => {
                let blocks = per_multiprocessor.div_ceil(K::INFO.threads) * stream.multiprocessors();
                let indices = if K::INFO.per_block { blocks } else { blocks * K::INFO.threads };
                for first in (0..count).step_by(indices as usize) {
                    if first > 0 {
                        // What is already queued could not be cancelled.
                        stream.synchronize()?;
                        self.progress.check()?;
                    }
                    stream.launch(first..count.min(first.saturating_add(indices)), kernel)?;
                }
            }
            None => host::launch(count, kernel, &self.progress)?,
        }
        if *BY_KERNEL { self.mark(Some("between kernels")) } else { Ok(()) }
    }

    pub fn synchronize(&self) -> Result<()> {
        self.stream.as_ref().map_or(Ok(()), Stream::synchronize)
    }

    /// The value, once the work that fills it has ended.
    pub fn finished<T>(&self, value: T) -> Result<T> {
        self.synchronize()?;
        Ok(value)
    }

    /// Counts the work that follows under `name`, until the next stage.
    pub fn stage(&self, name: &'static str) -> Result<()> {
        self.progress.set_stage(name);
        if *BY_KERNEL { Ok(()) } else { self.mark(Some(name)) }
    }

    /// The work that follows counts under no name.
    pub fn end_stage(&self) -> Result<()> {
        self.mark(None)
    }

    fn mark(&self, name: Option<&'static str>) -> Result<()> {
        self.stopwatch.lock().mark(name, self.stream())
    }

    /// Ends the last stage, waits for the device, and starts timing afresh.
    pub fn take_timings(&self) -> Result<Timings> {
        self.end_stage()?;
        self.synchronize()?;
        self.stopwatch.lock().take()
    }

    /// Counts stages that were timed elsewhere.
    pub fn add_timings(&self, timings: &Timings) {
        self.stopwatch.lock().add(timings);
    }

    /// Makes every launch on all streams of this device fail, as on a GPU after a fault.
    pub fn break_down(&self) {
        self.broken.store(true, Relaxed);
    }
}
