//! The window. Its thread only ever edits the scene and shows images; `runner` and `viewport` do everything that takes time.

mod commands;
mod document;
mod panels;
mod responsiveness;
mod runner;
mod screenshot;
mod settings;
#[cfg(test)]
mod tests;
mod viewport;
mod widgets;
mod window;

pub use responsiveness::responsiveness;
pub use runner::{Event, Runner};
pub use window::run;

use runner::FileAccess;
use tetrascope_algorithms::demo::Demo;
use tetrascope_core::compute::Device;
use tetrascope_core::error::{Error, Result, failure};
use viewport::worker::{Drawn, Viewport};

use tetrascope_scene::Series;

use commands::Command;
use document::chooser::Chooser;
use document::leaving::{Answer, Departure};
use eframe::egui_wgpu::RenderState;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use tetrascope_render::{Gpu, Renderer};
use tetrascope_scene::add_demo;
use tetrascope_scene::{History, Layer, LayerId, Scene};
use widgets::messages::{Messages, Tone};

/// Tells the UI thread that there is something new.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// What the window opens with.
#[derive(Default)]
pub struct Start {
    pub files: Vec<PathBuf>,
    pub demos: Vec<Demo>,
    /// The folder for settings and unsaved work; without one, neither is kept.
    pub home: Option<PathBuf>,
    /// Where to save the window once no work is pending, before closing it.
    pub screenshot: Option<PathBuf>,
    /// The name of the adapter that shows the window, if that is not the one that draws.
    pub presenter: Option<String>,
}

struct App {
    scene: Scene,
    history: History,
    selected: Option<LayerId>,
    /// Given this frame, and carried out at its end.
    commands: Vec<Command>,
    /// Given while text was being typed, and carried out once that has been taken in.
    interrupting: Option<Command>,
    /// Those that wait for layers to be current.
    outputs: Vec<document::outputs::Output>,
    /// Asked for this frame.
    departure: Option<Departure>,
    /// Given this frame, to the question about a departure.
    answer: Option<Answer>,
    after_saving: Option<Departure>,
    /// Whether the user has quit, having saved what they wanted to.
    is_abandoned: bool,
    title: String,
    settings: settings::Stored,

    gpu: Arc<Gpu>,
    presenter: Option<String>,
    wake: Wake,
    /// Dropped before `recovery`, so that no thread writes that file after it.
    runner: Runner,
    recovery: document::recovery::Recovery,

    view: viewport::ViewPanel,
    clock: panels::clock::Clock,
    timeline: panels::timeline::Timeline,
    tools: viewport::tools::Tools,
    /// Whether the right panel shows the figure instead of the selected layer.
    showing_figure: bool,
    showing_captures: bool,
    /// The layer whose name is being typed, and the text so far.
    renaming: Option<(LayerId, String)>,
    /// The next series to be saved.
    series: Option<Series>,
    dialog: Option<panels::dialogs::Dialog>,
    status: panels::status::Status,
    messages: Messages,
    chooser: Chooser,
    screenshots: screenshot::Screenshots,
    /// What the program ends with, if the window closes itself.
    outcome: Arc<OnceLock<Result<()>>>,
}

impl App {
    fn new(context: &egui::Context, gpu: Arc<Gpu>, device: Device, start: Start) -> Result<Self> {
        let waker = context.clone();
        let mut messages = Messages::default();
        let wake: Wake = Arc::new(move || waker.request_repaint());
        let renderer = Renderer::new(gpu.clone(), &device)?;
        let settings = settings::Stored::open(start.home.as_deref(), &mut messages);
        widgets::theme::apply(context);
        let mut app = Self {
            scene: Scene::default(),
            history: History::default(),
            selected: None,
            commands: Vec::new(),
            interrupting: None,
            outputs: Vec::new(),
            departure: None,
            answer: None,
            after_saving: None,
            is_abandoned: false,
            title: String::new(),
            settings,
            status: panels::status::Status::new(&device, &renderer, &gpu, start.presenter.as_deref()),
            view: viewport::ViewPanel::new(Viewport::new(
                renderer,
                device.threads(),
                start.presenter.is_some(),
                wake.clone(),
            )),
            presenter: start.presenter,
            runner: Runner::new(device, wake.clone()),
            recovery: document::recovery::Recovery::open(start.home.as_deref(), &mut messages),
            chooser: Chooser::new(wake.clone()),
            gpu,
            wake,
            clock: Default::default(),
            timeline: Default::default(),
            tools: Default::default(),
            showing_figure: false,
            showing_captures: true,
            renaming: None,
            series: None,
            dialog: None,
            messages,
            screenshots: screenshot::Screenshots::new(start.screenshot),
            outcome: Arc::default(),
        };
        app.open(&start.files);
        for demo in start.demos {
            app.open_demo(demo);
        }
        Ok(app)
    }

    fn open_demo(&mut self, demo: Demo) {
        self.selected = Some(add_demo(&mut self.scene, demo));
    }

    fn selected_layer(&self) -> Option<&Layer> {
        self.scene.layer(self.selected?)
    }

    fn is_busy(&self) -> bool {
        self.has_work() || self.view.is_busy()
    }

    fn has_work(&self) -> bool {
        let has_requests = !self.outputs.is_empty() || self.interrupting.is_some() || self.departure.is_some();
        has_requests || self.runner.is_busy() || self.scene.next_work().is_some()
    }

    /// Results are no edits, so they are taken in before the scene is noted for undo. Returns the other events.
    fn take_in_results(&mut self) -> Vec<Event> {
        let events = self.runner.update(&mut self.scene);
        if self.selected_layer().is_none_or(|layer| layer.retired) {
            self.selected = self.scene.listed().next_back().map(|layer| layer.id);
        }
        events
    }

    fn take_in(&mut self, event: Event, context: &egui::Context) {
        match event {
            Event::Appeared(id) => self.view.notice(&self.scene, id),
            Event::Warning(text) => self.messages.push(Tone::Warning, text),
            Event::Failed(error) => self.report(error),
            Event::Opened(paths) => self.settings.note_opened(&paths),
            Event::Saved(path) => {
                self.messages.push(Tone::Note, format!("Saved {}", path.display()));
                self.forget_results(&|layer| layer.was_read_from(&path));
            }
            Event::SavedScene(path, version) => self.scene_saved(path, version),
            Event::Scene(path, document) => self.scene_opened(path, document),
            Event::CameraPath(path, camera_path) => {
                self.settings.note_opened(&[path]);
                self.set_camera_path(camera_path);
            }
            Event::Cameras(path, cameras) => {
                self.settings.note_opened(&[path]);
                self.set_captures(cameras);
            }
            Event::Image(image) => {
                context.copy_image(egui::ColorImage::from_rgba_unmultiplied(
                    image.size.as_usizevec2().into(),
                    &image.rgba,
                ));
                self.messages.push(Tone::Note, "The image is on the clipboard.".into());
            }
            Event::Picked(found) => self.take_pick(found),
            Event::Done => {}
        }
    }

    /// Shows an error, with what might mend it.
    fn report(&mut self, error: Error) {
        let remedy = match error {
            Error::OnGpu(_) => Some(Command::UseCpu),
            _ => self.lost_layer().map(|_| Command::Locate),
        };
        self.messages.offer(Tone::Error, error.to_string(), Vec::from_iter(remedy));
    }

    fn close(&mut self, context: &egui::Context, outcome: Result<()>) {
        self.outcome.get_or_init(|| outcome);
        context.send_viewport_cmd(egui::ViewportCommand::Close);
    }

    fn panels(&mut self, ui: &mut egui::Ui, graphics: Option<&RenderState>) {
        let bar = widgets::theme::bar(ui.style());
        let side = widgets::theme::side(ui.style());
        let narrow = ui.available_width() < 1100.0;
        egui::Panel::top("toolbar").frame(bar).show(ui, |ui| self.toolbar(ui, narrow));
        egui::Panel::bottom("status").frame(bar).show(ui, |ui| self.status_bar(ui));
        let layers = egui::Panel::left("layers")
            .frame(side)
            .default_size(240.0)
            .size_range(150.0..=if narrow { 170.0 } else { 400.0 });
        layers.show(ui, |ui| self.layer_list(ui));
        egui::Panel::right("properties")
            .frame(side)
            .resizable(false)
            .exact_size(322.0)
            .show(ui, |ui| self.properties(ui));
        self.timeline_bar(ui);
        self.time_bar(ui);
        let area = egui::CentralPanel::no_frame().show(ui, |ui| self.central_view(ui, graphics)).response.rect;
        self.commands.extend(self.messages.show(ui.ctx(), area));
        self.show_dialog(ui.ctx());
    }

    fn frame(&mut self, ui: &mut egui::Ui, graphics: Option<&RenderState>) {
        let context = &ui.ctx().clone();
        if let Err(loss) = self.gpu.check_present() {
            return self.close(context, Err(failure!("{loss} Unsaved work is offered back at the next start.")));
        }
        context.set_theme(if self.settings.light { egui::Theme::Light } else { egui::Theme::Dark });
        if context.input(|input| input.viewport().close_requested()) && self.outcome.get().is_none() {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            self.departure = Some(Departure::Quit);
        }
        let events = self.take_in_results();
        let has_news = !events.is_empty() || self.runner.is_busy();
        let before = self.scene.clone();
        for event in events {
            self.take_in(event, context);
        }
        self.advance_outputs();
        self.take_in_files(context);
        self.read_shortcuts(context);
        self.panels(ui, graphics);
        if let Some(note) = widgets::forms::take_note(context) {
            self.messages.push(Tone::Warning, note);
        }

        let (last, first): (Vec<_>, Vec<_>) = self.commands.drain(..).partition(Command::follows_edits);
        for command in first {
            self.execute(command, context);
        }
        let is_edited = self.record_edits(before, context);
        for command in last {
            self.execute(command, context);
        }
        self.handle_departures(context);
        if is_edited || has_news {
            let unwanted = self.history.trim(&self.scene, (self.settings.undo_mb as usize) << 20);
            if !unwanted.is_empty() {
                self.runner.discard(unwanted);
            }
        }
        if let Some(wait) = self.runner.trim_when_idle() {
            context.request_repaint_after(wait);
        }
        self.keep_up_files(context);
        self.take_screenshots(context);
    }

    /// Returns whether the scene was edited since `before`.
    fn record_edits(&mut self, before: Scene, context: &egui::Context) -> bool {
        let is_edited = self.scene.differs_from(&before);
        if is_edited {
            self.history.record(before);
            context.request_repaint();
        }
        let is_playing = self.clock.playing || self.timeline.playing;
        if !is_playing && !context.input(|input| input.pointer.any_down()) && !context.text_edit_focused() {
            self.history.close();
        }
        is_edited
    }

    fn handle_departures(&mut self, context: &egui::Context) {
        if let Some(answer) = self.answer.take()
            && let Some(panels::dialogs::Dialog::Leaving(departure)) = self.dialog.take()
        {
            self.take_answer(answer, departure, context);
        }
        if let Some(departure) = self.departure.take() {
            self.request_departure(departure, context);
        }
        self.resume_departure(context);
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.frame(ui, frame.wgpu_render_state());
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.recovery.last = self.unsaved_work().filter(|_| !self.is_abandoned);
    }
}
