//! Answers that take too long to work out in a frame.

use crate::runner::{Event, Runner};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{Arc, Weak};
use tetrascope_core::compute::Device;
use tetrascope_core::error::{Error, Result};
use tetrascope_scene::Content;

/// An answer that a task is working out.
pub struct Pending<T>(Receiver<Result<T>>);

impl<T: Send + 'static> Pending<T> {
    pub fn start(runner: &mut Runner, work: impl FnOnce(&Device) -> Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        runner.spawn_task("", move |device, _| {
            // Nobody may be waiting any more.
            let _ = sender.send(work(device));
            Ok(Event::Done)
        });
        Self(receiver)
    }

    /// A task that has panicked counts as cancelled here, since the runner reports it.
    pub fn poll(&self) -> Option<Result<T>> {
        match self.0.try_recv() {
            Ok(answer) => Some(answer),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(Error::Cancelled)),
        }
    }
}

/// The answer to a question that keeps changing. Only one is worked on at a time, and then the newest.
pub struct Latest<Q, T> {
    answered: Option<(Q, Result<T>)>,
    asked: Option<(Q, Pending<T>)>,
}

impl<Q, T> Default for Latest<Q, T> {
    fn default() -> Self {
        Self { answered: None, asked: None }
    }
}

impl<Q: PartialEq, T: Send + 'static> Latest<Q, T> {
    /// Returns the last answer with its question, which may be an earlier one.
    pub fn ask(
        &mut self,
        runner: &mut Runner,
        question: Q,
        work: impl FnOnce(&Device) -> Result<T> + Send + 'static,
    ) -> Option<&(Q, Result<T>)> {
        if let Some(answer) = self.asked.as_ref().and_then(|(_, pending)| pending.poll()) {
            self.answered = self.asked.take().map(|(question, _)| (question, answer));
        }
        let is_answered = self.answered.as_ref().is_some_and(|(own, _)| *own == question);
        if self.asked.is_none() && !is_answered {
            self.asked = Some((question, Pending::start(runner, work)));
        }
        self.answered.as_ref()
    }
}

/// Stands for a content in a question, without keeping its data in memory.
#[derive(Clone)]
pub struct ContentKey(Weak<Content>);

impl ContentKey {
    pub fn of(content: &Arc<Content>) -> Self {
        Self(Arc::downgrade(content))
    }
}

impl PartialEq for ContentKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}
