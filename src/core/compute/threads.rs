//! The CPU threads of a device. They are our own, so the program that hosts the library keeps rayon's global pool.

use crate::error::{Error, Result};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;
use std::thread::JoinHandle;

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// Whether this thread is in one of our pools.
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// The fields are dropped in this order: the pool tells its threads to end, and then they are waited for.
struct Pool {
    rayon: ThreadPool,
    _workers: Workers,
}

/// Graphics drivers clean up after each thread that has used them, and crash if the process is exiting meanwhile.
struct Workers(Vec<JoinHandle<()>>);

impl Drop for Workers {
    fn drop(&mut self) {
        for worker in self.0.drain(..) {
            let _ = worker.join();
        }
    }
}

/// Each job that is running has a pool to itself, so that a short one never queues behind a long one.
pub struct Threads {
    count: usize,
    idle: Mutex<Vec<Pool>>,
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

    /// Runs `job` so that its parallel loops use these threads. A job within another stays on that one's.
    pub fn run<T: Send>(&self, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if IS_WORKER.get() {
            return job();
        }
        let idle = self.idle.lock().pop();
        let pool = match idle {
            Some(pool) => pool,
            None => self.start_pool()?,
        };
        let result = pool.rayon.install(job);
        self.idle.lock().push(pool);
        result
    }

    fn start_pool(&self) -> Result<Pool> {
        let mut workers = Workers(Vec::new());
        let spawn = |worker: rayon::ThreadBuilder| {
            let work = || {
                IS_WORKER.set(true);
                worker.run();
            };
            workers.0.push(std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?);
            Ok(())
        };
        let built = ThreadPoolBuilder::new().num_threads(self.count).spawn_handler(spawn).build();
        let rayon = built.map_err(|cause| Error::from_display(cause).context("the threads cannot be started"))?;
        Ok(Pool { rayon, _workers: workers })
    }
}

impl Default for Threads {
    fn default() -> Self {
        Self::new(None)
    }
}
