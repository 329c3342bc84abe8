//! The background thread that keeps a scene's layers up to date, one at a time.

use super::Wake;
use super::make::make;
use crate::compute::{Device, Progress};
use crate::data::Warnings;
use crate::error::{Error, Result, failure};
use crate::scene::{Content, LayerId, Made, Order, Scene};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

/// What the user should be told.
pub enum Event {
    /// A layer has got its first content.
    Appeared(LayerId),
    Warning(String),
    Failed(String),
    Saved(PathBuf),
}

enum Message {
    Preview(Made),
    Finished(Result<Made>, Warnings),
    Written(Result<PathBuf>, Warnings),
}

struct Running {
    layer: LayerId,
    order: Order,
    progress: Arc<Progress>,
    /// Whether it has shown anything yet.
    previewed: bool,
    thread: JoinHandle<()>,
}

pub struct Runner {
    device: Device,
    running: Option<Running>,
    writers: Vec<JoinHandle<()>>,
    sender: Sender<Message>,
    messages: Receiver<Message>,
    wake: Wake,
}

/// A bug in one job must not take the user's scene with it.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(failure!("an internal error stopped the work")))
}

impl Runner {
    pub fn new(device: Device, wake: Wake) -> Self {
        let (sender, messages) = channel();
        Self { device, running: None, writers: Vec::new(), sender, messages, wake }
    }

    /// Gives the memory that the last jobs used back to the system.
    pub fn rest(&self) {
        let device = self.device.reporting_to(Arc::default());
        std::thread::spawn(move || device.trim());
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The layer that is being made, and how far it is.
    pub fn running(&self) -> Option<(LayerId, &Progress)> {
        self.running.as_ref().map(|running| (running.layer, &*running.progress))
    }

    pub fn is_saving(&self) -> bool {
        !self.writers.is_empty()
    }

    fn messenger(&self) -> impl Fn(Message) + Send + use<> {
        let (sender, wake) = (self.sender.clone(), self.wake.clone());
        move |message| {
            // Nobody listens once the window has closed.
            let _ = sender.send(message);
            wake();
        }
    }

    /// Stops the running job, and puts its layer back as it was.
    pub fn cancel(&self, scene: &mut Scene) {
        if let Some(running) = &self.running {
            running.progress.cancel();
            scene.abandon(running.layer);
        }
    }

    /// Runs `write` on a thread of its own; it returns the path that it wrote.
    pub fn save(&mut self, write: impl FnOnce(&mut Warnings) -> Result<PathBuf> + Send + 'static) {
        let send = self.messenger();
        self.writers.push(std::thread::spawn(move || {
            let mut warnings = Warnings::new();
            send(Message::Written(guarded(|| write(&mut warnings)), warnings));
        }));
    }

    pub fn export(&mut self, content: Arc<Content>, path: PathBuf) {
        self.save(move |warnings| {
            crate::formats::write(&path, &content.data, Default::default(), warnings).map(|()| path)
        });
    }

    /// Takes in finished work, and starts what the scene needs next. Never waits.
    pub fn update(&mut self, scene: &mut Scene) -> Vec<Event> {
        let mut events = Vec::new();
        self.writers.retain(|writer| !writer.is_finished());
        while let Ok(message) = self.messages.try_recv() {
            self.receive(message, scene, &mut events);
        }
        match &self.running {
            Some(running) => {
                let wanted = scene.layer(running.layer).and_then(|layer| scene.order_for(layer));
                // A dragged slider would never show anything if each new request stopped the preview of the last.
                if wanted.is_none() || (running.previewed && wanted.as_ref() != Some(&running.order)) {
                    running.progress.cancel();
                }
            }
            None => self.running = scene.next_work().map(|(layer, order)| self.start(layer, order)),
        }
        events
    }

    fn receive(&mut self, message: Message, scene: &mut Scene, events: &mut Vec<Event>) {
        let (result, warnings, running) = match message {
            Message::Written(result, warnings) => {
                events.extend(warnings.into_iter().map(Event::Warning));
                return events.push(result.map_or_else(|error| Event::Failed(error.to_string()), Event::Saved));
            }
            Message::Preview(made) => {
                let running = self.running.as_mut().map(|running| {
                    running.previewed = true;
                    (running.layer, running.order.clone(), running.progress.check())
                });
                (Ok(made), Warnings::new(), running)
            }
            Message::Finished(result, warnings) => (
                result,
                warnings,
                self.running.take().map(|running| (running.layer, running.order, running.progress.check())),
            ),
        };
        let Some((id, order, Ok(()))) = running else { return };
        let Some(layer) = scene.layer(id) else { return };
        let wanted = scene.order_for(layer);
        // After an undo the layer may already hold what it should.
        let up_to_date = layer.made.as_ref().is_some_and(|made| !made.preview && Some(&made.order) == wanted.as_ref());
        match result {
            Ok(made) if !up_to_date => {
                events.extend(layer.made.is_none().then_some(Event::Appeared(id)));
                events.extend(warnings.into_iter().map(Event::Warning));
                scene.deliver(id, made);
            }
            Err(error) if error != Error::Cancelled && wanted.as_ref() == Some(&order) => {
                let named = if order.inputs.is_empty() { error } else { error.about(&layer.name) };
                events.push(Event::Failed(named.to_string()));
                scene.abandon(id);
            }
            _ => {}
        }
    }

    fn start(&self, layer: LayerId, order: Order) -> Running {
        let (progress, send, job) = (Arc::new(Progress::default()), self.messenger(), order.clone());
        let previewed =
            matches!(&order.recipe, crate::scene::Recipe::Derived(_, operation) if operation.preview().is_none());
        let device = self.device.reporting_to(progress.clone());
        let thread = std::thread::spawn(move || {
            let mut warnings = Warnings::new();
            let result =
                guarded(|| make(&device, &job, true, Some(&|made| send(Message::Preview(made))), &mut warnings));
            send(Message::Finished(result, warnings));
        });
        Running { layer, order, progress, previewed, thread }
    }
}

impl Drop for Runner {
    /// Files that are being written are finished, and no kernel is left running.
    fn drop(&mut self) {
        let running = self.running.take().inspect(|running| running.progress.cancel());
        for thread in self.writers.drain(..).chain(running.map(|running| running.thread)) {
            let _ = thread.join();
        }
    }
}
