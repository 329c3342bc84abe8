//! The CPU threads of a device. They are our own, so the program that hosts the library keeps rayon's global pool.

use crate::error::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Mutex, PoisonError};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Each job that is running has a pool to itself, so that a short one never queues behind a long one.
pub struct Threads {
    count: usize,
    idle: Mutex<Vec<ThreadPool>>,
}

impl Threads {
    /// By default, one for each core.
    pub fn new(count: Option<usize>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { count: count.unwrap_or(cores), idle: Mutex::default() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Runs `job` so that its parallel loops use these threads.
    pub fn run<T: Send>(&self, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let pool = match idle {
            Some(pool) => pool,
            None => self.start_pool()?,
        };
        let result = pool.install(job);
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(pool);
        result
    }

    fn start_pool(&self) -> Result<ThreadPool> {
        let builder = ThreadPoolBuilder::new().num_threads(self.count).stack_size(STACK_BYTES);
        builder.build().map_err(|cause| Error::from_display(cause).about("the threads cannot be started"))
    }
}

impl Default for Threads {
    fn default() -> Self {
        Self::new(None)
    }
}
