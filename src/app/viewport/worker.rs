//! The thread that draws the view. The newest request replaces any that is waiting, and the last image stays up.

use crate::Wake;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use tetrascope_core::compute::Threads;
use tetrascope_core::error::{Result, catch_panic};
use tetrascope_formats::png::Image;
use tetrascope_render::{RenderedView, Renderer, View};
use tetrascope_scene::INTERNAL_ERROR;
use tetrascope_scene::Item;

type Request = (Vec<Item>, View);

pub struct Drawn {
    pub frame: RenderedView,
    /// Its pixels, for a window that is on another adapter.
    pub copy: Option<Image>,
}

fn draw(renderer: &mut Renderer, (items, view): &Request, copies: bool) -> Result<Drawn> {
    let frame = renderer.draw(items, view)?;
    let copy = if copies { Some(renderer.image(&frame)?) } else { None };
    Ok(Drawn { frame, copy })
}

pub struct Viewport {
    requests: Option<Sender<Request>>,
    frames: Receiver<Result<Drawn>>,
    thread: Option<JoinHandle<()>>,
    /// The request that is being drawn or was drawn last.
    sent: Option<Request>,
    drawing: bool,
}

impl Viewport {
    /// With `copies`, each frame is also brought to the host.
    pub fn new(mut renderer: Renderer, threads: Arc<Threads>, copies: bool, wake: Wake) -> Self {
        let (requests, inbox) = channel::<Request>();
        let (outbox, frames) = channel();
        let thread = std::thread::spawn(move || {
            for request in inbox {
                let drawn = catch_panic(INTERNAL_ERROR, || threads.run(|| draw(&mut renderer, &request, copies)));
                let _ = outbox.send(drawn);
                wake();
                if let Err(error) = renderer.prepare_next_frame() {
                    let _ = outbox.send(Err(error));
                    wake();
                }
            }
        });
        Self { requests: Some(requests), frames, thread: Some(thread), sent: None, drawing: false }
    }

    /// Asks for an image, unless it is the one already asked for and that had all its detail. Returns a frame if one has been finished.
    pub fn show(&mut self, items: Vec<Item>, view: View) -> Option<Result<Drawn>> {
        let finished = self.frames.try_recv().ok();
        self.drawing &= finished.is_none();
        self.sent.take_if(|_| matches!(&finished, Some(Ok(drawn)) if drawn.frame.lod_stats.refining));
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
