//! How a job tells another thread how far it is, and how that thread stops it.

use crate::error::{Error, Result};
use parking_lot::{Mutex, MutexGuard};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Default)]
struct State {
    stage: &'static str,
    /// Of the whole job. It never falls.
    fraction: Option<f32>,
    /// The part of the whole job that `set_fraction` is about, if that is not all of it.
    span: Option<[f32; 2]>,
    /// The number of the part that the stage and the fraction are of, and how many parts there are.
    part: Option<[usize; 2]>,
}

#[derive(Default)]
pub struct Progress {
    cancelled: AtomicBool,
    state: Mutex<State>,
}

impl Progress {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// What is being done, and the fraction of the job that is done, where the job knows it.
    pub fn state(&self) -> (String, Option<f32>) {
        let state = self.lock();
        match state.part {
            Some([number, count]) => (format!("{} of {count}", number + 1), Some(number as f32 / count as f32)),
            None => (state.stage.into(), state.fraction),
        }
    }

    pub fn set_stage(&self, name: &'static str) {
        self.lock().stage = name;
    }

    pub fn set_fraction(&self, fraction: f32) {
        let mut state = self.lock();
        let [start, end] = state.span.unwrap_or([0.0, 1.0]);
        state.fraction = Some(state.fraction.unwrap_or(0.0).max(start + fraction * (end - start)));
    }

    /// Says that the work which follows takes the job from the one fraction to the other.
    pub fn start_span(&self, start: f32, end: f32) {
        self.lock().span = Some([start, end]);
        self.set_fraction(0.0);
    }

    /// For a job of many like parts, such as the frames of a video. Fails if the job was cancelled.
    pub fn start_part(&self, number: usize, count: usize) -> Result<()> {
        self.lock().part = Some([number, count]);
        self.check()
    }
}
