//! The background thread that keeps a scene's layers up to date, one at a time.

use super::Wake;
use super::make::make;
use crate::compute::{Device, Progress};
use crate::data::Warnings;
use crate::error::{Error, Result, failure};
use crate::scene::{Content, LayerId, Made, Order, Recipe, Scene, Seeding};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Work that takes no longer than this needs no preview, and is let finish when a newer request comes.
const QUICK: Duration = Duration::from_millis(100);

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
    started: Instant,
    thread: JoinHandle<()>,
}

pub struct Runner {
    device: Device,
    running: Option<Running>,
    /// The layer that was started last.
    last: Option<LayerId>,
    writers: Vec<(JoinHandle<()>, Arc<Progress>)>,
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
        Self { device, running: None, last: None, writers: Vec::new(), sender, messages, wake }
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

    /// How far the oldest unfinished save is.
    pub fn saving(&self) -> Option<&Progress> {
        self.writers.first().map(|(_, progress)| &**progress)
    }

    fn messenger(&self) -> impl Fn(Message) + Send + use<> {
        let (sender, wake) = (self.sender.clone(), self.wake.clone());
        move |message| {
            // Nobody listens once the window has closed.
            let _ = sender.send(message);
            wake();
        }
    }

    /// Stops the running job, and puts its layer back as it was; or with none, stops computing a series.
    pub fn cancel(&self, scene: &mut Scene) {
        if let Some(running) = &self.running {
            running.progress.cancel();
            scene.abandon(running.layer);
        } else {
            self.writers.iter().for_each(|(_, progress)| progress.cancel());
        }
    }

    /// Runs `write` on a thread of its own; it returns the path that it wrote.
    pub fn save(&mut self, write: impl FnOnce(&Device, &mut Warnings) -> Result<PathBuf> + Send + 'static) {
        let (send, progress) = (self.messenger(), Arc::new(Progress::default()));
        let device = self.device.reporting_to(progress.clone());
        let thread = std::thread::spawn(move || {
            let mut warnings = Warnings::new();
            send(Message::Written(guarded(|| write(&device, &mut warnings)), warnings));
        });
        self.writers.push((thread, progress));
    }

    pub fn export(&mut self, content: Arc<Content>, path: PathBuf) {
        self.save(move |_, warnings| {
            crate::formats::write(&path, &content.data, Default::default(), warnings).map(|()| path)
        });
    }

    /// Takes in finished work, and starts what the scene needs next. Never waits.
    pub fn update(&mut self, scene: &mut Scene) -> Vec<Event> {
        let mut events = Vec::new();
        self.writers.retain(|(writer, _)| !writer.is_finished());
        while let Ok(message) = self.messages.try_recv() {
            self.receive(message, scene, &mut events);
        }
        match &self.running {
            Some(running) => {
                let wanted = scene.layer(running.layer).and_then(|layer| scene.order_for(layer));
                // A dragged slider would never show anything if each new request stopped the preview of the last.
                if wanted.is_none()
                    || (running.previewed
                        && running.started.elapsed() > QUICK
                        && wanted.as_ref() != Some(&running.order))
                {
                    running.progress.cancel();
                }
            }
            None => {
                let work = self.last.map_or_else(|| scene.next_work(), |last| scene.work_after(last));
                self.last = work.as_ref().map(|(layer, _)| *layer);
                self.running = work.map(|(layer, order)| {
                    self.start(layer, order, scene.layer(layer).and_then(|layer| layer.made.as_ref()))
                });
            }
        }
        events
    }

    fn receive(&mut self, message: Message, scene: &mut Scene, events: &mut Vec<Event>) {
        let (result, warnings, running) = match message {
            Message::Written(Err(Error::Cancelled), _) => return,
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

    fn start(&self, layer: LayerId, order: Order, before: Option<&Made>) -> Running {
        let (progress, send, job) = (Arc::new(Progress::default()), self.messenger(), order.clone());
        let size = |recipe: &Recipe| match recipe {
            Recipe::Derived(_, operation) => operation.seeding().map(Seeding::count),
            _ => None,
        };
        let quick = before.is_some_and(|made| {
            !made.preview
                && made.content.took < QUICK
                && size(&order.recipe).is_some_and(|now| Some(now) <= size(&made.order.recipe))
        });
        let previewed =
            quick || matches!(&order.recipe, Recipe::Derived(_, operation) if operation.preview().is_none());
        let device = self.device.reporting_to(progress.clone());
        let thread = std::thread::spawn(move || {
            let mut warnings = Warnings::new();
            let show = |made| send(Message::Preview(made));
            let result = guarded(|| make(&device, &job, true, (!quick).then_some(&show), &mut warnings));
            send(Message::Finished(result, warnings));
        });
        Running { layer, order, progress, previewed, started: Instant::now(), thread }
    }
}

impl Drop for Runner {
    /// Files that are being written are finished, and no kernel is left running.
    fn drop(&mut self) {
        let running = self.running.take().inspect(|running| running.progress.cancel());
        let writers = self.writers.drain(..).map(|(thread, progress)| {
            progress.cancel();
            thread
        });
        for thread in writers.chain(running.map(|running| running.thread)) {
            let _ = thread.join();
        }
    }
}
