//! Saving the whole window: on a key, or once all work is done.

use crate::runner::{Event, Runner};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use tetrascope_core::error::Result;
use tetrascope_formats::png::{self, Image};

/// Frames without work before the window counts as settled.
const SETTLING_FRAMES: u32 = 3;

pub struct Screenshots {
    /// Where to save before closing.
    last: Option<PathBuf>,
    idle_frames: u32,

    sender: Sender<Image>,
    taken: Receiver<Image>,
}

impl Screenshots {
    pub fn new(last: Option<PathBuf>) -> Self {
        let (sender, taken) = channel();
        Self { last, idle_frames: 0, sender, taken }
    }

    pub fn take_numbered(&self, context: &egui::Context) {
        let sender = self.sender.clone();
        let waker = context.clone();
        context.request_screenshot(move |image| {
            let size = glam::UVec2::from_array(image.resolution().map(|side| side as u32));
            let _ = sender.send(Image {
                size,
                rgba: image.pixels().iter().flat_map(|pixel| pixel.to_opaque().to_array()).collect(),
            });
            waker.request_repaint();
        });
    }
    /// Saves what has been taken. Returns the outcome once that is the last one, and the window is to close.
    pub fn update(&mut self, context: &egui::Context, runner: &mut Runner, is_busy: bool) -> Option<Result<()>> {
        if self.last.is_some() && !is_busy {
            self.idle_frames += 1;
            if self.idle_frames == SETTLING_FRAMES {
                self.take_numbered(context);
            }
            context.request_repaint();
        }
        let image = self.taken.try_recv().ok()?;
        if let Some(path) = self.last.take() {
            return Some(png::write(&path, &image));
        }
        runner.spawn_task("Saving", move |_, _| {
            let free =
                (1..).map(|number| PathBuf::from(format!("tetrascope-{number:03}.png"))).find(|path| !path.exists());
            let path = std::path::absolute(free.unwrap_or_default())?;
            png::write(&path, &image).map(|()| Event::Saved(path))
        });
        None
    }
}
