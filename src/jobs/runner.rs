//! The background threads: one that keeps a scene's layers up to date, one at a time, and one for each errand.

use super::Wake;
use super::make::make;
use crate::compute::{Device, Progress};
use crate::data::{NamedCamera, Warnings};
use crate::error::{Error, Result, failure};
use crate::formats::png::Picture;
use crate::scene::{Document, Flight, LayerId, Made, Order, Picked, Recipe, Scene, Seeding};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Work that takes no longer than this needs no preview, and is let finish when a newer request comes.
const QUICK: Duration = Duration::from_millis(100);

/// What the window must take in.
pub enum Event {
    /// A layer has got its first content.
    Appeared(LayerId),
    Warning(String),
    Failed(Error),
    Saved(PathBuf),
    /// With the number of edits that it had had.
    SavedScene(PathBuf, u64),
    /// With where it is to be saved again.
    Scene(Option<PathBuf>, Box<Document>),
    Flight(Flight),
    Cameras(Vec<NamedCamera>),
    Picture(Picture),
    Picked(Option<(LayerId, Picked)>),
    /// An errand with nothing to tell has ended.
    Done,
}

enum Message {
    Preview(Made),
    Finished(Result<Made>, Warnings),
    Errand(Result<Event>, Warnings),
}

/// Work on a thread of its own.
pub struct Task {
    pub title: String,
    pub progress: Arc<Progress>,
    pub started: Instant,
    thread: JoinHandle<()>,
}

struct Running {
    task: Task,
    layer: LayerId,
    order: Order,
    /// Whether it has shown anything yet.
    previewed: bool,
}

pub struct Runner {
    device: Device,
    running: Option<Running>,
    /// The layer that was started last.
    last: Option<LayerId>,
    errands: Vec<Task>,
    /// Cancelled, but perhaps in the middle of reading a file.
    stopping: Vec<Task>,
    /// Each message comes with the progress of its task.
    sender: Sender<(Arc<Progress>, Message)>,
    messages: Receiver<(Arc<Progress>, Message)>,
    wake: Wake,
}

/// A bug in one job must not take the user's scene with it.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(failure!("an internal error stopped the work")))
}

impl Runner {
    pub fn new(device: Device, wake: Wake) -> Self {
        let (sender, messages) = channel();
        Self { device, running: None, last: None, errands: Vec::new(), stopping: Vec::new(), sender, messages, wake }
    }

    /// Drops something that may be large, and gives the memory that the last jobs used back to the system.
    pub fn discard(&mut self, unwanted: impl Send + 'static) {
        self.errand("", |device, _| {
            drop(unwanted);
            let _ = device.trim();
            Ok(Event::Done)
        });
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What the user is waiting for. Errands without a title go on unseen.
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.running.iter().map(|running| &running.task).chain(&self.errands).filter(|task| !task.title.is_empty())
    }

    /// Whether any thread is at work, or has yet to be heard.
    pub fn is_busy(&self) -> bool {
        self.running.is_some()
            || !self.errands.is_empty()
            || self.stopping.iter().any(|task| !task.thread.is_finished())
    }

    fn spawn(&self, title: &str, work: impl FnOnce(&Device, &dyn Fn(Message)) + Send + 'static) -> Task {
        let (sender, wake, progress) = (self.sender.clone(), self.wake.clone(), Arc::new(Progress::default()));
        let (device, own) = (self.device.reporting_to(progress.clone()), progress.clone());
        let thread = std::thread::spawn(move || {
            work(&device, &|message| {
                // Nobody listens once the window has closed.
                let _ = sender.send((own.clone(), message));
                wake();
            });
        });
        Task { title: title.into(), progress, started: Instant::now(), thread }
    }

    /// Stops the first of the tasks. A layer goes back to what it was.
    pub fn cancel(&mut self, scene: &mut Scene) {
        match self.running.take() {
            Some(running) => {
                scene.abandon(running.layer, Error::Cancelled);
                self.stop(running.task);
            }
            None => self.tasks().take(1).for_each(|task| task.progress.cancel()),
        }
    }

    fn stop(&mut self, task: Task) {
        task.progress.cancel();
        self.stopping.push(task);
    }

    pub fn errand(&mut self, title: &str, work: impl FnOnce(&Device, &mut Warnings) -> Result<Event> + Send + 'static) {
        self.errands.push(self.spawn(title, move |device, send| {
            let mut warnings = Warnings::new();
            send(Message::Errand(guarded(|| work(device, &mut warnings)), warnings));
        }));
    }

    /// Takes in finished work, and starts what the scene needs next. Never waits.
    pub fn update(&mut self, scene: &mut Scene) -> Vec<Event> {
        let mut events = Vec::new();
        self.stopping.retain(|task| !task.thread.is_finished());
        while let Ok((from, message)) = self.messages.try_recv() {
            self.receive(&from, message, scene, &mut events);
        }
        let wanted = |running: &Running| scene.layer(running.layer).and_then(|layer| scene.order_for(layer));
        if let Some(unwanted) = self.running.take_if(|running| wanted(running).is_none()) {
            self.stop(unwanted.task);
        }
        match &self.running {
            // A dragged slider would never show anything if each new request stopped the preview of the last.
            Some(running @ Running { task, previewed: true, .. })
                if task.started.elapsed() > QUICK && wanted(running).as_ref() != Some(&running.order) =>
            {
                task.progress.cancel()
            }
            Some(_) => {}
            None => {
                let work = self.last.map_or_else(|| scene.next_work(), |last| scene.work_after(last));
                self.last = work.as_ref().map(|(layer, _)| *layer);
                self.running = work.and_then(|(layer, order)| self.start(scene, layer, order));
            }
        }
        events
    }

    fn receive(&mut self, from: &Arc<Progress>, message: Message, scene: &mut Scene, events: &mut Vec<Event>) {
        let (result, warnings, is_last) = match message {
            Message::Errand(result, warnings) => {
                self.errands.retain(|task| !Arc::ptr_eq(&task.progress, from));
                events.extend(warnings.into_iter().map(Event::Warning));
                return events.push(result.unwrap_or_else(|error| {
                    if error == Error::Cancelled { Event::Done } else { Event::Failed(error) }
                }));
            }
            Message::Preview(made) => (Ok(made), Warnings::new(), false),
            Message::Finished(result, warnings) => (result, warnings, true),
        };
        let Some(running) = self.running.as_mut().filter(|running| Arc::ptr_eq(&running.task.progress, from)) else {
            return self.discard(result);
        };
        running.previewed = true;
        let (id, order) = (running.layer, running.order.clone());
        self.running.take_if(|_| is_last);
        let (Some(layer), Ok(())) = (scene.layer(id), from.check()) else { return };
        let wanted = scene.order_for(layer);
        // After an undo the layer may already hold what it should.
        let up_to_date = layer.made.as_ref().is_some_and(|made| !made.preview && Some(&made.order) == wanted.as_ref());
        match result {
            Ok(made) if !up_to_date => {
                events.extend(layer.style.is_none().then_some(Event::Appeared(id)));
                events.extend(warnings.into_iter().map(Event::Warning));
                scene.deliver(id, made);
            }
            Err(error) if wanted.as_ref() == Some(&order) => {
                events.push(Event::Failed(if order.inputs.is_empty() {
                    error.clone()
                } else {
                    error.clone().about(&layer.name)
                }));
                scene.abandon(id, error);
            }
            _ => {}
        }
    }

    fn start(&self, scene: &Scene, id: LayerId, order: Order) -> Option<Running> {
        let (layer, job, detail) = (scene.layer(id)?, order.clone(), scene.figure.detail);
        let size = |recipe: &Recipe| match recipe {
            Recipe::Derived(_, operation) => operation.seeding().map(Seeding::count),
            _ => None,
        };
        let quick = layer.made.as_ref().is_some_and(|made| {
            !made.preview
                && made.content.took < QUICK
                && size(&order.recipe).is_some_and(|now| Some(now) <= size(&made.order.recipe))
        });
        let previewed =
            quick || matches!(&order.recipe, Recipe::Derived(_, operation) if operation.preview().is_none());
        let task = self.spawn(&format!("{}:", layer.name), move |device, send| {
            let (mut warnings, show) = (Warnings::new(), |made| send(Message::Preview(made)));
            let result = guarded(|| make(device, &job, Some(detail), (!quick).then_some(&show), &mut warnings));
            send(Message::Finished(result, warnings));
        });
        Some(Running { task, layer: id, order, previewed })
    }
}

impl Drop for Runner {
    /// Files that are being written are finished, and no kernel is left running.
    fn drop(&mut self) {
        let tasks: Vec<Task> = self
            .running
            .take()
            .map(|running| running.task)
            .into_iter()
            .chain(self.errands.drain(..))
            .chain(self.stopping.drain(..))
            .collect();
        tasks.iter().for_each(|task| task.progress.cancel());
        tasks.into_iter().for_each(|task| _ = task.thread.join());
    }
}
