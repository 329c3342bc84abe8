//! Work that runs beside Python: without the GIL, cancelled by Ctrl+C, and failing with Python's exceptions.

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use tetrascope_core::compute::{Device, Progress};
use tetrascope_core::error::{self, Result};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pyo3::create_exception!(tetrascope, Error, PyRuntimeError, "Bad input, or work that failed.");

fn exception(cause: error::Error) -> PyErr {
    match cause {
        error::Error::Usage(text) => PyValueError::new_err(text),
        _ if cause.is_out_of_memory() => PyMemoryError::new_err(cause.to_string()),
        _ => Error::new_err(cause.to_string()),
    }
}

/// Runs Python's signal handlers until the other end of `ended` is dropped, or one of them raises.
fn watch_signals(ended: &Receiver<()>) -> PyResult<()> {
    while ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        Python::attach(|py| py.check_signals())?;
    }
    Ok(())
}

/// Its threads end with the work, so the process can be forked between calls.
pub fn interruptible<T: Send>(py: Python, work: impl FnOnce(&Arc<Progress>) -> Result<T> + Send) -> PyResult<T> {
    let progress = &Arc::new(Progress::default());
    py.detach(|| {
        std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel();
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                work(progress)
            })?;
            let signals = watch_signals(&ended).inspect_err(|_| progress.cancel());
            let result = worker.join().map_err(|_| Error::new_err("an internal error stopped the work"));
            signals?;
            result?.map_err(exception)
        })
    })
}

/// The same for work that has no threads of its own.
pub fn on_all_cores<T: Send>(py: Python, work: impl FnOnce(&Arc<Progress>) -> Result<T> + Send) -> PyResult<T> {
    interruptible(py, |progress| Device::cpu().threads().run(|| work(progress)))
}
