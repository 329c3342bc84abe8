//! The background threads: one that keeps a scene's layers up to date, one at a time, and one for each task.

use crate::Wake;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use tetrascope_core::compute::{Device, Progress};
use tetrascope_core::data::{NamedCamera, Warnings};
use tetrascope_core::error::{Error, Result, catch_panic};
use tetrascope_formats::png::Image;
use tetrascope_scene::{
    CameraPath, Document, EvalRequest, Evaluated, INTERNAL_ERROR, LayerId, Recipe, Scene, Seeding, Version, evaluate,
};

/// Work that takes no longer than this needs no preview, and is let finish when a newer request comes.
const QUICK: Duration = Duration::from_millis(100);
/// Jobs reuse one another's scratch memory. After this long without one it is given back, since drawing may need it.
const IDLE_BEFORE_TRIM: Duration = Duration::from_secs(2);

/// What the window must take in.
pub enum Event {
    /// A layer has got its first content.
    Appeared(LayerId),
    /// A layer's files have been read for the first time.
    Opened(Vec<PathBuf>),
    Warning(String),
    Failed(Error),
    /// With its canonical path.
    Saved(PathBuf),
    SavedScene(PathBuf, Version),
    /// With where it is to be saved again.
    Scene(Option<PathBuf>, Box<Document>),
    CameraPath(PathBuf, CameraPath),
    Cameras(PathBuf, Vec<NamedCamera>),
    /// For a step that places a layer by control points.
    Pairs(LayerId, Vec<[glam::DVec3; 2]>),
    Image(Image),

    /// A task with nothing to tell has ended.
    Done,
}

enum Message {
    Preview(Evaluated),
    Finished(Result<Evaluated>, Warnings),
    TaskEnded(Result<Event>, Warnings),
}

/// What a task does with a file.
#[derive(Clone, Copy, PartialEq)]
pub enum FileAccess {
    Read,
    /// A scene or settings, which are small, and are finished even when the window closes.
    Save,
    /// Data, an image or a video. These take time, and can be cancelled.
    Export,
}

/// Work on a thread of its own.
pub struct Task {
    pub title: String,
    pub progress: Arc<Progress>,
    pub started: Instant,
    access: Option<FileAccess>,
    thread: JoinHandle<()>,
}

struct Running {
    task: Task,
    layer: LayerId,
    request: EvalRequest,
    /// Whether it has shown anything yet.
    previewed: bool,
}

pub struct Runner {
    device: Device,
    running: Option<Running>,
    /// The layer that was started last.
    last: Option<LayerId>,
    /// All but the layer's.
    side_tasks: Vec<Task>,
    /// For each file, a channel that closes when the last task on it has ended.
    turns: HashMap<PathBuf, Receiver<()>>,
    /// Cancelled, and about to end.
    stopping: Vec<Task>,
    /// When the last job ended, unless the device has been trimmed since.
    idle_since: Option<Instant>,
    /// Each message comes with the progress of its task.
    sender: Sender<(Arc<Progress>, Message)>,
    messages: Receiver<(Arc<Progress>, Message)>,
    wake: Wake,
}

fn run_task(device: &Device, work: impl FnOnce(&Device, &mut Warnings) -> Result<Event> + Send) -> Message {
    let mut warnings = Warnings::new();
    let result = catch_panic(INTERNAL_ERROR, || device.threads().run(|| work(device, &mut warnings)));
    Message::TaskEnded(result, warnings)
}

/// Gives the memory that the last jobs used back to the system. A device that cannot do so says why at its next job.
fn trim(device: &Device) -> Result<Event> {
    let _ = device.trim();
    Ok(Event::Done)
}

impl Runner {
    pub fn new(device: Device, wake: Wake) -> Self {
        let (sender, messages) = channel();
        Self {
            device,
            running: None,
            last: None,
            side_tasks: Vec::new(),
            turns: HashMap::new(),
            stopping: Vec::new(),
            idle_since: None,
            sender,
            messages,
            wake,
        }
    }

    /// Drops something that may be large or slow to end, and gives back the memory that this frees.
    pub fn discard(&mut self, unwanted: impl Send + 'static) {
        self.spawn_task("", |device, _| {
            drop(unwanted);
            trim(device)
        });
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Stops the layer that is being made, without waiting for it. Tasks end on the device that they started on.
    pub fn switch_to(&mut self, device: Device) {
        if let Some(running) = self.running.take() {
            self.stop(running.task);
        }
        let old = std::mem::replace(&mut self.device, device);
        self.discard(old);
    }

    /// What the user is waiting for. Tasks without a title go on unseen.
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.running.iter().map(|running| &running.task).chain(&self.side_tasks).filter(|task| !task.title.is_empty())
    }

    pub fn is_making_a_layer(&self) -> bool {
        self.running.is_some()
    }

    /// Whether any thread is at work, or has yet to be heard.
    pub fn is_busy(&self) -> bool {
        self.running.is_some()
            || !self.side_tasks.is_empty()
            || self.stopping.iter().any(|task| !task.thread.is_finished())
    }

    pub fn has_file_task(&self, access: FileAccess) -> bool {
        self.side_tasks.iter().any(|task| task.access == Some(access))
    }

    fn spawn(&self, title: &str, work: impl FnOnce(&Device, &(dyn Fn(Message) + Sync)) + Send + 'static) -> Task {
        let progress = Arc::new(Progress::default());
        let device = self.device.reporting_to(progress.clone());
        let sender = self.sender.clone();
        let wake = self.wake.clone();
        let thread = std::thread::spawn(move || {
            work(&device, &|message| {
                // Nobody listens once the window has closed.
                let _ = sender.send((device.progress().clone(), message));
                wake();
            });
        });
        Task { title: title.into(), progress, started: Instant::now(), access: None, thread }
    }

    /// Stops the first of the tasks; see `Scene::cancel` for what becomes of a layer. Returns whether it was a layer's.
    pub fn cancel(&mut self, scene: &mut Scene) -> bool {
        if let Some(running) = self.running.take() {
            scene.cancel(running.layer);
            self.stop(running.task);
            return true;
        }
        if let Some(task) = self.tasks().next() {
            task.progress.cancel();
        }
        false
    }

    fn stop(&mut self, task: Task) {
        task.progress.cancel();
        self.stopping.push(task);
    }

    pub fn spawn_task(
        &mut self,
        title: &str,
        work: impl FnOnce(&Device, &mut Warnings) -> Result<Event> + Send + 'static,
    ) {
        self.side_tasks.push(self.spawn(title, move |device, send| send(run_task(device, work))));
    }

    /// Tasks on one file take their turns in the order in which they were given.
    pub fn spawn_task_on(
        &mut self,
        path: &Path,
        access: FileAccess,
        title: &str,
        work: impl FnOnce(&Device, &mut Warnings) -> Result<Event> + Send + 'static,
    ) {
        let (turn, ended) = channel();
        let earlier = self.turns.insert(path.into(), ended);
        let task = self.spawn(title, move |device, send| {
            if let Some(earlier) = earlier {
                let _ = earlier.recv();
            }
            send(run_task(device, work));
            drop::<Sender<()>>(turn);
        });
        self.side_tasks.push(Task { access: Some(access), ..task });
    }

    /// Trims the device once it has been idle for a while. Returns how soon to call this again.
    pub fn trim_when_idle(&mut self) -> Option<Duration> {
        if self.tasks().next().is_some() {
            self.idle_since = Some(Instant::now());
        }
        let wait = IDLE_BEFORE_TRIM.checked_sub(self.idle_since?.elapsed());
        if wait.is_none() {
            self.idle_since = None;
            self.spawn_task("", |device, _| trim(device));
        }
        wait
    }

    /// Takes in finished work, and starts what the scene needs next. Never waits.
    pub fn update(&mut self, scene: &mut Scene) -> Vec<Event> {
        let mut events = Vec::new();
        self.stopping.retain(|task| !task.thread.is_finished());
        scene.tidy_results();
        while let Ok((from, message)) = self.messages.try_recv() {
            self.receive(&from, message, scene, &mut events);
        }
        if self.side_tasks.is_empty() {
            self.turns.clear();
        }
        let has_work =
            |running: &Running| scene.layer(running.layer).is_some_and(|layer| scene.work_for(layer).is_some());
        let is_wanted =
            |running: &Running| scene.layer(running.layer).is_some_and(|layer| scene.wants(layer, &running.request));
        if let Some(unwanted) = self.running.take_if(|running| !has_work(running) && !is_wanted(running)) {
            self.stop(unwanted.task);
        }
        match &self.running {
            // A dragged slider would never show anything if each new request stopped the preview of the last.
            Some(running) if running.previewed && running.task.started.elapsed() > QUICK && !is_wanted(running) => {
                running.task.progress.cancel()
            }
            Some(_) => {}
            None => {
                let work = self.last.map_or_else(|| scene.next_work(), |last| scene.work_after(last));
                self.last = work.as_ref().map(|(layer, _)| *layer);
                self.running = work.and_then(|(layer, request)| self.start(scene, layer, request));
            }
        }
        events
    }

    fn receive(&mut self, from: &Arc<Progress>, message: Message, scene: &mut Scene, events: &mut Vec<Event>) {
        let (result, warnings, is_last) = match message {
            Message::TaskEnded(result, warnings) => {
                self.side_tasks.retain(|task| !Arc::ptr_eq(&task.progress, from));
                events.extend(warnings.into_iter().map(Event::Warning));
                return events.push(match result {
                    Ok(event) => event,
                    Err(Error::Cancelled) => Event::Done,
                    Err(error) => Event::Failed(error),
                });
            }
            Message::Preview(evaluated) => (Ok(evaluated), Warnings::new(), false),
            Message::Finished(result, warnings) => (result, warnings, true),
        };
        let Some(running) = self.running.as_mut().filter(|running| Arc::ptr_eq(&running.task.progress, from)) else {
            return self.discard(result);
        };
        running.previewed = true;
        let id = running.layer;
        let request = running.request.clone();
        if is_last {
            self.running = None;
        }
        // After an undo the layer may already hold what it should.
        let Some(layer) = scene.layer(id).filter(|layer| from.check().is_ok() && !scene.holds_result(layer)) else {
            return;
        };
        match result {
            Ok(evaluated) => take_result(scene, id, evaluated, warnings, events),
            Err(error) if scene.wants(layer, &request) => {
                // What fails on a preview may well succeed on the real input.
                if request.inputs.is_empty() {
                    events.push(Event::Failed(error.clone()));
                } else if !request.has_preview_input() {
                    events.push(Event::Failed(error.clone().context(&layer.name)));
                }
                scene.fail(id, request, error);
            }
            Err(_) => {}
        }
    }

    fn start(&self, scene: &Scene, id: LayerId, request: EvalRequest) -> Option<Running> {
        let layer = scene.layer(id)?;
        let seed_count = |recipe: &Recipe| match recipe {
            Recipe::Derived(_, operation) => operation.seeding().map(Seeding::count),
            _ => None,
        };
        let is_quick = layer.results.evaluated.as_ref().is_some_and(|evaluated| {
            evaluated.content.took < QUICK
                && seed_count(&request.recipe).is_some_and(|now| Some(now) <= seed_count(&evaluated.request.recipe))
        });
        let previewed =
            is_quick || matches!(&request.recipe, Recipe::Derived(_, operation) if operation.preview().is_none());
        let shows_previews = !is_quick && !request.has_preview_input();
        let job = request.clone();
        let detail = scene.figure.detail;
        let task = self.spawn(&layer.name, move |device, send| {
            let mut warnings = Warnings::new();
            let show = |evaluated| send(Message::Preview(evaluated));
            let work = || evaluate(device, &job, Some(detail), shows_previews.then_some(&show), &mut warnings);
            let result = catch_panic(INTERNAL_ERROR, || device.threads().run(work));
            send(Message::Finished(result, warnings));
        });
        Some(Running { task, layer: id, request, previewed })
    }
}

fn take_result(scene: &mut Scene, id: LayerId, evaluated: Evaluated, warnings: Warnings, events: &mut Vec<Event>) {
    let Some(layer) = scene.layer(id) else { return };
    let is_finished = !evaluated.content.is_preview;
    if layer.style.is_none() {
        events.push(Event::Appeared(id));
    }
    if let Recipe::Files(paths, _) = &layer.recipe
        && layer.is_new
        && is_finished
    {
        events.push(Event::Opened(paths.clone()));
    }
    let was_empty = layer.results.evaluated.is_none();
    scene.deliver(id, evaluated);
    if is_finished {
        let missing_field = scene.layer(id).filter(|_| was_empty).and_then(|layer| layer.missing_field());
        events.extend(warnings.into_iter().chain(missing_field).map(Event::Warning));
    }
}

impl Drop for Runner {
    /// Scenes that are being saved are finished, and no kernel is left running.
    fn drop(&mut self) {
        let mut tasks: Vec<Task> = self.side_tasks.drain(..).chain(self.stopping.drain(..)).collect();
        tasks.extend(self.running.take().map(|running| running.task));
        for task in tasks.iter().filter(|task| task.access != Some(FileAccess::Save)) {
            task.progress.cancel();
        }
        for task in tasks {
            let _ = task.thread.join();
        }
    }
}
