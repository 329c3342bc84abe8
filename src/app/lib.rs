//! The window. Its thread only ever edits the scene and shows images; the `workers` do everything that takes time.
//!
//! A frame takes in finished work, lets the panels edit the `Workspace` and queue commands, carries those out, and notes
//! for undo whether the scene has changed. Each panel is a function that borrows the parts of `App` which it needs.

mod background;
mod commands;
mod document;
mod panels;
mod responsiveness;
mod runner;
mod screenshot;
mod settings;
#[cfg(test)]
mod tests;
mod timeline;
mod viewport;
mod widgets;
mod window;
mod workers;
mod workspace;

pub use responsiveness::responsiveness;
pub use runner::{Event, Runner};
pub use window::run;
#[cfg(windows)]
pub use window::tell_without_console;

use commands::{Action, Command, Commands};
use document::Files;
use document::leaving::Departure;
use eframe::egui_wgpu::RenderState;
use panels::Panels;
use screenshot::Screenshots;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use tetrascope_algorithms::demo::Demo;
use tetrascope_core::compute::Device;
use tetrascope_core::error::{Error, Result, failure};
use tetrascope_render::Gpu;
use tetrascope_scene::{Layer, Scene, ViewState, add_demo};
use viewport::ViewPanel;
use widgets::messages::{Messages, Tone};
use widgets::theme;
use workers::Workers;
use workspace::Workspace;

/// Tells the UI thread that there is something new.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// What the window opens with.
#[derive(Default)]
pub struct Start {
    pub files: Vec<PathBuf>,
    /// How those are read.
    pub reading: tetrascope_formats::ReadOptions,
    pub demos: Vec<Demo>,
    /// The folder for settings and unsaved work; without one, neither is kept.
    pub home: Option<PathBuf>,
    /// Where to save the window once no work is pending, before closing it.
    pub screenshot: Option<PathBuf>,
    /// The name of the adapter that shows the window, if that is not the one that draws.
    pub presenter: Option<String>,
}

struct App {
    workspace: Workspace,
    /// Dropped before `files`, so that no thread writes the file of unsaved work after those have.
    workers: Workers,
    files: Files,
    view: ViewPanel,
    panels: Panels,
    commands: Commands,
    messages: Messages,
    screenshots: Screenshots,
    /// What the program ends with, if the window closes itself.
    outcome: Arc<OnceLock<Result<()>>>,
}

impl App {
    fn new(context: &egui::Context, gpu: Arc<Gpu>, device: Device, start: Start) -> Result<Self> {
        theme::apply(context);
        let waker = context.clone();
        let wake: Wake = Arc::new(move || waker.request_repaint());
        let mut messages = Messages::default();
        let mut workers = Workers::new(gpu, device, start.presenter, wake.clone())?;
        let files = Files::new(start.home.as_deref(), wake, &mut messages);
        let mut workspace = Workspace::default();
        workspace.scene = files.new_scene();
        document::opening::open(&start.files, &start.reading, &mut workspace, &mut workers.runner);
        for demo in start.demos {
            let id = add_demo(&mut workspace.scene, demo);
            workspace.select([id]);
        }
        Ok(Self {
            workspace,
            workers,
            files,
            view: ViewPanel::default(),
            panels: Panels::default(),
            commands: Commands::default(),
            messages,
            screenshots: Screenshots::new(start.screenshot),
            outcome: Arc::default(),
        })
    }

    fn is_busy(&self) -> bool {
        self.has_work() || self.workers.viewport.is_busy()
    }

    fn has_work(&self) -> bool {
        let has_requests = self.files.has_requests() || self.commands.has_queue();
        has_requests || self.workers.runner.is_busy() || self.workspace.scene.next_work().is_some()
    }

    fn view_state(&self) -> ViewState {
        ViewState { time: self.workspace.timeline.time, ..self.view.viewpoint.state }
    }

    fn frame(&mut self, ui: &mut egui::Ui, graphics: Option<&RenderState>) {
        let context = &ui.ctx().clone();
        if let Err(loss) = self.workers.gpu.check_present() {
            return self.close(context, Err(failure!("{loss} Unsaved work is offered back at the next start.")));
        }
        context.set_theme(if self.files.settings.light { egui::Theme::Light } else { egui::Theme::Dark });

        // Results are no edits, so they are taken in before the scene is noted for undo.
        let events = self.workers.runner.update(&mut self.workspace.scene);
        let has_news = !events.is_empty() || self.workers.runner.is_busy();
        let before = self.workspace.scene.clone();
        self.workspace.refresh();
        for event in events {
            self.take_in(event, context);
        }
        self.read_input(context);
        panels::show(self, ui, graphics);

        let (last, first): (Vec<_>, Vec<_>) = self.commands.take_queue().into_iter().partition(Action::follows_edits);
        for action in first {
            self.perform(action, context);
        }
        let is_edited = self.record_edits(before, context);
        for action in last {
            self.perform(action, context);
        }
        self.handle_departures(context);
        self.keep_house(is_edited || has_news, context);
    }

    fn take_in(&mut self, event: Event, context: &egui::Context) {
        let Self { workspace, files, view, messages, .. } = self;
        match event {
            Event::Appeared(id) => view.viewpoint.notice(&workspace.scene, id),
            Event::Warning(text) => messages.push(Tone::Warning, text),
            Event::Failed(error) => self.report(error),
            Event::Opened(paths) => files.settings.note_opened(&paths),
            Event::Saved(path) => {
                messages.push(Tone::Note, format!("Saved {}", path.display()));
                self.forget_results(&|layer| layer.was_read_from(&path));
            }
            Event::SavedScene(path, version) => {
                messages.push(Tone::Note, format!("Saved {}", path.display()));
                files.settings.note_opened(std::slice::from_ref(&path));
                workspace.history.mark_saved(version, path);
            }
            Event::Scene(path, document) => {
                files.settings.note_opened(path.as_slice());
                files.leaving.request(Departure::Open(path, document));
            }
            Event::CameraPath(path, camera_path) => {
                files.settings.note_opened(&[path]);
                workspace.timeline.set_path(&mut workspace.scene, camera_path);
            }
            Event::Cameras(path, cameras) => {
                files.settings.note_opened(&[path]);
                view.set_captures(&mut workspace.scene, cameras);
            }
            Event::Pairs(id, pairs) => document::opening::set_pairs(&mut workspace.scene, id, pairs),
            Event::Image(image) => {
                let size = image.size.as_usizevec2().into();
                context.copy_image(egui::ColorImage::from_rgba_unmultiplied(size, &image.rgba));
                messages.push(Tone::Note, "The image is on the clipboard.".into());
            }
            Event::Done => {}
        }
    }

    /// All that does not come through a panel: keys, files, the close button, and the passing of time.
    fn read_input(&mut self, context: &egui::Context) {
        let Self { workspace, workers, files, view, commands, messages, .. } = self;
        if context.input(|input| input.viewport().close_requested()) && self.outcome.get().is_none() {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            files.leaving.request(Departure::Quit);
        }
        let dropped: Vec<PathBuf> =
            context.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        if !dropped.is_empty() {
            commands.push(Action::Open(dropped));
        }
        if let Some((purpose, paths)) = files.chooser.show(context, messages) {
            commands.push(Action::UseFiles(purpose, paths));
        }
        files.outputs.advance(&workspace.scene, workers, messages);

        let seconds = context.input(|input| input.stable_dt).min(0.25);
        workspace.timeline.advance(&mut workspace.scene, &mut view.viewpoint, seconds.into());
        if workspace.timeline.playing {
            context.request_repaint();
        }
        let states = commands::availability::of_all(self);
        let is_blocked = self.files.is_asking() || self.panels.dialog.is_some() || egui::Popup::is_any_open(context);
        self.commands.start_frame(states, context, is_blocked);
    }

    /// Returns whether the scene was edited since `before`.
    fn record_edits(&mut self, before: Scene, context: &egui::Context) -> bool {
        let Workspace { scene, history, timeline, .. } = &mut self.workspace;
        let is_edited = scene.differs_from(&before);
        if is_edited {
            history.record(before);
            context.request_repaint();
        }
        if !timeline.playing && !context.input(|input| input.pointer.any_down()) && !context.text_edit_focused() {
            history.close();
        }
        is_edited
    }

    /// Frees what undo has no room for, and keeps the files, the title and the screenshots up to date.
    fn keep_house(&mut self, has_changed: bool, context: &egui::Context) {
        let view_state = self.view_state();
        let Self { workspace, workers: Workers { runner, .. }, files, .. } = self;
        if has_changed {
            let unwanted = workspace.history.trim(&workspace.scene, (files.settings.undo_mb as usize) << 20);
            if !unwanted.is_empty() {
                runner.discard(unwanted);
            }
        }
        if let Some(wait) = runner.trim_when_idle() {
            context.request_repaint_after(wait);
        }
        files.keep_up(workspace, view_state, runner, context);
        let is_busy = self.is_busy();
        if let Some(saved) = self.screenshots.update(context, &mut self.workers.runner, is_busy) {
            let shown = self.messages.first_error().map_or(Ok(()), |error| Err(failure!("{error}")));
            self.close(context, saved.and(shown));
        }
    }

    /// Has these layers made again, now and wherever undo leads.
    fn forget_results(&mut self, is_chosen: &dyn Fn(&Layer) -> bool) {
        let mut forgotten = self.workspace.scene.forget_results(is_chosen);
        forgotten.extend(self.workspace.history.forget_results(is_chosen));
        if !forgotten.is_empty() {
            self.workers.runner.discard(forgotten);
        }
    }

    /// Shows an error, with what might mend it.
    fn report(&mut self, error: Error) {
        let remedy = match error {
            Error::OnGpu(_) => Some(Command::UseCpu),
            _ => self.workspace.lost_layer().map(|_| Command::Locate),
        };
        self.messages.offer(Tone::Error, error.to_string(), Vec::from_iter(remedy));
    }

    fn close(&mut self, context: &egui::Context, outcome: Result<()>) {
        self.outcome.get_or_init(|| outcome);
        context.send_viewport_cmd(egui::ViewportCommand::Close);
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.frame(ui, frame.wgpu_render_state());
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if !self.files.leaving.has_quit {
            self.files.recovery.last = document::unsaved_work(&self.workspace, self.view_state());
        }
    }
}
