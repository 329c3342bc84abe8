//! The window. Its thread only ever edits the scene and shows pictures; `jobs` does everything that takes time.

mod actions;
mod appearance;
mod captures;
mod chooser;
mod clock;
mod coloring;
mod commands;
mod controls;
mod documents;
mod figure_form;
mod forms;
mod handles;
mod layers;
mod messages;
mod offers;
mod properties;
mod reading_form;
mod recovery;
mod responsiveness;
mod screenshot;
mod settings;
mod sheets;
mod splat_detail;
mod status;
mod steering;
#[cfg(test)]
mod tests;
mod theme;
mod timeline;
mod toolbar;
mod tools;
mod transfer;
mod view;
mod window;

pub use responsiveness::responsiveness;
pub use window::run;

use crate::compute::Device;
use crate::demo::Demo;
use crate::error::{Error, Result, failure};
use crate::jobs::{Event, Runner, Series, Viewport, Wake, add_demo};
use crate::render::{Gpu, Renderer};
use crate::scene::{History, Layer, LayerId, Scene};
use chooser::Chooser;
use commands::Command;
use eframe::egui_wgpu::RenderState;
use messages::{Messages, Tone};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// What the window opens with.
#[derive(Default)]
pub struct Start {
    pub files: Vec<PathBuf>,
    pub demos: Vec<Demo>,
    /// The folder for settings and unsaved work; without one, neither is kept.
    pub home: Option<PathBuf>,
    /// Where to save the window once no work is pending, before closing it.
    pub screenshot: Option<PathBuf>,
}

struct App {
    scene: Scene,
    history: History,
    selected: Option<LayerId>,
    /// Given this frame, and carried out at its end.
    commands: Vec<Command>,
    document: documents::Saving,
    settings: settings::Stored,

    gpu: Arc<Gpu>,
    wake: Wake,
    /// Dropped before `recovery`, so that no thread writes that file after it.
    runner: Runner,
    recovery: recovery::Recovery,

    view: view::ViewPanel,
    clock: clock::Clock,
    timeline: timeline::Timeline,
    tools: tools::Tools,
    /// Whether the right panel shows the figure instead of the selected layer.
    showing_figure: bool,
    showing_captures: bool,
    /// The layer whose name is being typed, and the text so far.
    renaming: Option<(LayerId, String)>,
    /// The next series to be saved.
    series: Option<Series>,
    sheet: Option<sheets::Sheet>,
    status: status::Status,
    messages: Messages,
    chooser: Chooser,
    screenshots: screenshot::Screenshots,
    /// What the program ends with, if the window closes itself.
    outcome: Arc<OnceLock<Result<()>>>,
}

impl App {
    fn new(context: &egui::Context, gpu: Arc<Gpu>, device: Device, start: Start) -> Result<Self> {
        let (waker, mut messages) = (context.clone(), Messages::default());
        let wake: Wake = Arc::new(move || waker.request_repaint());
        let (renderer, settings) =
            (Renderer::new(gpu.clone(), &device)?, settings::Stored::open(start.home.as_deref(), &mut messages));
        theme::apply(context);
        let mut app = Self {
            scene: Scene::default(),
            history: History::default(),
            selected: None,
            commands: Vec::new(),
            document: Default::default(),
            settings,
            status: status::Status::new(&device, &gpu, renderer.interop()),
            view: view::ViewPanel::new(Viewport::new(renderer, wake.clone())?),
            runner: Runner::new(device, wake.clone()),
            recovery: recovery::Recovery::open(start.home.as_deref(), &mut messages),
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
            sheet: None,
            messages,
            screenshots: screenshot::Screenshots::new(start.screenshot),
            outcome: Arc::default(),
        };
        app.open(&start.files);
        start.demos.into_iter().for_each(|demo| app.open_demo(demo));
        Ok(app)
    }

    fn open_demo(&mut self, demo: Demo) {
        self.selected = Some(add_demo(&mut self.scene, demo));
    }

    fn selected_layer(&self) -> Option<&Layer> {
        self.scene.layer(self.selected?)
    }

    fn is_busy(&self) -> bool {
        self.runner.is_busy() || self.scene.next_work().is_some() || self.view.is_busy()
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
            Event::Saved(path) => self.messages.push(Tone::Note, format!("Saved {}", path.display())),
            Event::SavedScene(path, edits) => self.scene_saved(path, edits),
            Event::Scene(path, document) => self.adopt(path, *document),
            Event::Flight(flight) => self.set_flight(flight),
            Event::Cameras(cameras) => self.set_captures(cameras),
            Event::Picture(picture) => {
                context.copy_image(egui::ColorImage::from_rgba_unmultiplied(
                    picture.size.as_usizevec2().into(),
                    &picture.rgba,
                ));
                self.messages.push(Tone::Note, "The picture is on the clipboard.".into());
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
        let (bar, side, narrow) = (theme::bar(ui.style()), theme::side(ui.style()), ui.available_width() < 1100.0);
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
        self.show_sheet(ui.ctx());
    }

    fn frame(&mut self, ui: &mut egui::Ui, graphics: Option<&RenderState>) {
        let context = &ui.ctx().clone();
        if let Err(loss) = self.gpu.check_present() {
            return self.close(context, Err(failure!("{loss} Unsaved work is offered back at the next start.")));
        }
        context.set_theme(if self.settings.light { egui::Theme::Light } else { egui::Theme::Dark });
        let (events, before) = (self.take_in_results(), self.scene.clone());
        let opens_scene = events.iter().any(|event| matches!(event, Event::Scene(Some(_), _)));
        let has_news = !events.is_empty() || self.runner.is_busy();
        events.into_iter().for_each(|event| self.take_in(event, context));
        self.take_in_files(context);
        self.read_shortcuts(context);
        self.panels(ui, graphics);

        let (over_history, others): (Vec<_>, Vec<_>) = self.commands.drain(..).partition(Command::is_no_edit);
        others.into_iter().for_each(|command| self.carry_out(command, context));
        let edited = self.scene != before;
        if edited {
            self.history.record(before);
            self.document.edits += 1;
            context.request_repaint();
        }
        if opens_scene {
            self.document.saved_edits = self.document.edits;
        }
        if !self.clock.playing
            && !self.timeline.playing
            && !context.input(|input| input.pointer.any_down())
            && !context.text_edit_focused()
        {
            self.history.close();
        }
        over_history.into_iter().for_each(|command| self.carry_out(command, context));
        if edited || has_news {
            let unwanted = self.history.trim(&self.scene, (self.settings.undo_mb as usize) << 20);
            if !unwanted.is_empty() {
                self.runner.discard(unwanted);
            }
        }
        self.keep_up_files(context);
        self.take_screenshots(context);
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.frame(ui, frame.wgpu_render_state());
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.recovery.last = self.unsaved_work();
    }
}
