//! Opening the device on another thread. CUDA takes a third of a second to start, and longer at the first run, when
//! the driver compiles the kernels; a command reads its input meanwhile.

use super::Common;
use parking_lot::Mutex;
use std::sync::{Arc, LazyLock};
use tetrascope_core::compute::{Backend, Device, Progress};
use tetrascope_core::error::{Error, Result, failure};

type Join = Box<dyn FnOnce() -> Result<Device> + Send>;

pub struct StartingDevice {
    /// The CPU, with the device's threads and progress. It is there at once.
    pub host: Device,
    opened: LazyLock<Result<Device>, Join>,
}

#[derive(PartialEq)]
struct Choice {
    backend: Backend,
    ordinals: Vec<usize>,
    memory_limit: Option<usize>,
}

/// The GPU that `lend` used last, so that the next call need not start CUDA and load the kernels again.
static KEPT: Mutex<Option<(Choice, Device)>> = Mutex::new(None);

impl Choice {
    fn of(common: &Common) -> Self {
        Self { backend: common.backend, ordinals: common.devices.clone(), memory_limit: common.memory_limit() }
    }

    fn open(&self, modules: &[&str]) -> Result<Device> {
        let device = Device::open(self.backend, self.ordinals[0])?.with_peers(&self.ordinals[1..])?;
        for own in device.devices() {
            if let Some(bytes) = self.memory_limit {
                own.limit_memory(bytes);
            }
            own.compile(modules)?;
        }
        Ok(device)
    }
}

fn host(common: &Common) -> Device {
    Device::cpu().with_threads(common.threads.map(|count| count as usize))
}

impl StartingDevice {
    /// `modules` are the starts of the names of the kernels' modules that the command is sure to need.
    pub fn new(common: &Common, modules: &'static [&'static str]) -> Result<Self> {
        let host = host(common);
        let choice = Choice::of(common);
        let own_host = host.host();
        let start = move || {
            // There is no use in reading on if this fails.
            let opened = choice.open(modules).inspect_err(|_| own_host.progress().cancel());
            Ok(opened?.hosted_by(&own_host))
        };
        let thread = std::thread::Builder::new().spawn(start)?;
        let join = || thread.join().unwrap_or_else(|_| Err(failure!("an internal error stopped the device's start")));
        Ok(Self { host, opened: LazyLock::new(Box::new(join)) })
    }

    /// For one of many commands in a process.
    pub fn lend<T>(common: &Common, progress: &Arc<Progress>, work: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        let choice = Choice::of(common);
        let kept = KEPT.lock().take_if(|(last, _)| *last == choice);
        let device = match kept {
            Some((_, device)) => device,
            None => choice.open(&[])?,
        };
        let host = host(common).reporting_to(progress.clone());
        let hosted = device.hosted_by(&host);
        let result = work(Self { host, opened: LazyLock::new(Box::new(move || Ok(hosted))) });
        if device.is_cuda() && !matches!(result, Err(Error::OnGpu(_))) {
            *KEPT.lock() = Some((choice, device));
        }
        result
    }

    /// Waits until it is open.
    pub fn get(&self) -> Result<&Device> {
        self.opened.as_ref().map_err(Clone::clone)
    }
}

impl Drop for StartingDevice {
    /// The process must not end while a thread is in the driver.
    fn drop(&mut self) {
        LazyLock::force(&self.opened);
    }
}
