//! Saving the whole window: on a key, or once all work is done.

use crate::App;
use crate::Event;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use tetrascope_core::error::failure;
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
}

impl App {
    pub(crate) fn take_screenshots(&mut self, context: &egui::Context) {
        let busy = self.is_busy();
        let shots = &mut self.screenshots;
        if shots.last.is_some() && !busy {
            shots.idle_frames += 1;
            if shots.idle_frames == SETTLING_FRAMES {
                shots.take_numbered(context);
            }
            context.request_repaint();
        }
        let Ok(image) = shots.taken.try_recv() else { return };
        if let Some(path) = shots.last.take() {
            let shown = self.messages.first_error().map_or(Ok(()), |error| Err(failure!("{error}")));
            return self.close(context, png::write(&path, &image).and(shown));
        }
        self.runner.spawn_task("Saving", move |_, _| {
            let free =
                (1..).map(|number| PathBuf::from(format!("tetrascope-{number:03}.png"))).find(|path| !path.exists());
            let path = std::path::absolute(free.unwrap_or_default())?;
            png::write(&path, &image).map(|()| Event::Saved(path))
        });
    }
}
