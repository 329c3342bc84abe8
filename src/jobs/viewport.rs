//! The thread that draws the view. The newest request replaces any that is waiting, and the last picture stays up.

use super::Wake;
use crate::error::{Error, Result};
use crate::render::{Frame, Renderer, View};
use crate::scene::Item;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

type Request = (Vec<Item>, View);

pub struct Viewport {
    requests: Option<Sender<Request>>,
    frames: Receiver<Result<Frame>>,
    thread: Option<JoinHandle<()>>,
    /// The request that is being drawn or was drawn last.
    sent: Option<Request>,
    drawing: bool,
}

impl Viewport {
    pub fn new(mut renderer: Renderer, wake: Wake) -> Result<Self> {
        let ((requests, inbox), (outbox, frames)) = (channel::<Request>(), channel());
        // Its own threads keep the CPU's share of a frame from queueing behind a long job.
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads())
            .build()
            .map_err(Error::from_display)?;
        let thread = std::thread::spawn(move || {
            for (items, view) in inbox {
                let _ = outbox.send(super::runner::guarded(|| threads.install(|| renderer.draw(&items, &view))));
                wake();
            }
        });
        Ok(Self { requests: Some(requests), frames, thread: Some(thread), sent: None, drawing: false })
    }

    /// Asks for a picture, unless it is the one already asked for and that had all its detail. Returns a frame if one has been finished.
    pub fn show(&mut self, items: Vec<Item>, view: View) -> Option<Result<Frame>> {
        let finished = self.frames.try_recv().ok();
        self.drawing &= finished.is_none();
        self.sent.take_if(|_| matches!(&finished, Some(Ok(frame)) if frame.coverage.refining));
        let request = (items, view);
        if !self.drawing && self.sent.as_ref() != Some(&request) {
            self.drawing = self.requests.as_ref().is_some_and(|requests| requests.send(request.clone()).is_ok());
            self.sent = Some(request);
        }
        finished
    }

    pub fn is_busy(&self) -> bool {
        self.drawing
    }
}

impl Drop for Viewport {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
