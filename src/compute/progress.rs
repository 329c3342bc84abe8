//! How a job tells another thread how far it is, and how that thread stops it.

use crate::error::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

#[derive(Default)]
pub struct Progress {
    cancelled: AtomicBool,
    /// The stage's name, and the share of the job that is done, where the job knows it.
    state: Mutex<(&'static str, Option<f32>)>,
}

impl Progress {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn state(&self) -> (&'static str, Option<f32>) {
        *self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_stage(&self, name: &'static str) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).0 = name;
    }

    pub fn set_share(&self, share: f32) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).1 = Some(share);
    }
}
