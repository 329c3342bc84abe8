//! The window. Its thread only ever edits the scene and shows pictures; `jobs` does everything that takes time.

mod appearance;
mod chooser;
mod clock;
mod commands;
mod flow_forms;
mod forms;
mod handles;
mod layers;
mod legend;
mod messages;
mod properties;
mod screenshot;
mod seed_forms;
mod status;
mod surface_forms;
#[cfg(test)]
mod tests;
mod theme;
mod toolbar;
mod transfer;
mod view;

use crate::compute::Device;
use crate::demo::Demo;
use crate::error::{Result, failure};
use crate::formats::ReadOptions;
use crate::jobs::{Event, Runner, Series, Viewport, Wake, add_demo};
use crate::render::{Gpu, Renderer};
use crate::scene::{History, LayerId, Scene};
use chooser::{Chooser, Chosen, Export};
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupExisting};
use messages::{Messages, Tone};
use screenshot::Screenshots;
use std::path::PathBuf;
use std::sync::Arc;

/// What the window opens with.
#[derive(Default)]
pub struct Start {
    pub files: Vec<PathBuf>,
    pub demos: Vec<Demo>,
    /// Where to save the window once no work is pending, before closing it.
    pub screenshot: Option<PathBuf>,
}

struct App {
    scene: Scene,
    history: History,
    selected: Option<LayerId>,
    clock: clock::Clock,
    /// The next series to be saved.
    series: Option<Series>,
    runner: Runner,
    view: view::ViewPanel,
    status: status::Status,
    messages: Messages,
    chooser: Chooser,
    screenshots: Screenshots,
    /// Given this frame, and carried out at its end.
    commands: Vec<commands::Command>,
    showing_help: bool,
}

fn existing(gpu: &Gpu) -> WgpuSetup {
    let Gpu { instance, adapter, device, queue, .. } = gpu;
    WgpuSetup::Existing(WgpuSetupExisting {
        instance: instance.clone(),
        adapter: adapter.clone(),
        device: device.clone(),
        queue: queue.clone(),
    })
}

pub fn run(device: Device, start: Start) -> Result<()> {
    let gpu = Gpu::open(&device)?;
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("tetrascope")
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([900.0, 560.0]);
    let mut options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    options.wgpu_options.wgpu_setup = existing(&gpu);
    // winit cannot take dropped files on Wayland, so XWayland is used where there is one.
    #[cfg(target_os = "linux")]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        use winit::platform::x11::EventLoopBuilderExtX11;
        options.event_loop_builder = Some(Box::new(|builder| _ = builder.with_x11()));
    }
    let screenshots = Screenshots::new(start.screenshot.clone());
    let outcome = screenshots.outcome();
    let create = |context: &eframe::CreationContext| {
        Ok(Box::new(App::new(&context.egui_ctx, gpu, device, start, screenshots)?) as _)
    };
    eframe::run_native("Tetrascope", options, Box::new(create))
        .map_err(|error| failure!("the window cannot open: {error}"))?;
    outcome.get().cloned().unwrap_or(Ok(()))
}

impl App {
    fn new(
        context: &egui::Context,
        gpu: Arc<Gpu>,
        device: Device,
        start: Start,
        screenshots: Screenshots,
    ) -> Result<Self> {
        theme::apply(context);
        let waker = context.clone();
        let wake: Wake = Arc::new(move || waker.request_repaint());
        let renderer = Renderer::new(gpu.clone(), &device)?;
        let mut app = Self {
            scene: Scene::default(),
            history: History::default(),
            selected: None,
            clock: clock::Clock::default(),
            series: None,
            status: status::Status::new(&device, &gpu, renderer.interop()),
            view: view::ViewPanel::new(Viewport::new(renderer, wake.clone())?),
            chooser: Chooser::new(wake.clone()),
            runner: Runner::new(device, wake),
            messages: Messages::default(),
            screenshots,
            commands: Vec::new(),
            showing_help: false,
        };
        app.open(&start.files);
        start.demos.into_iter().for_each(|demo| app.open_demo(demo));
        Ok(app)
    }

    fn open(&mut self, paths: &[PathBuf]) {
        self.selected = self.scene.add_files(paths, &ReadOptions::default()).pop().or(self.selected);
    }

    fn open_demo(&mut self, demo: Demo) {
        self.selected = Some(add_demo(&mut self.scene, demo));
    }

    fn is_busy(&self) -> bool {
        self.runner.running().is_some()
            || self.runner.saving().is_some()
            || self.scene.next_work().is_some()
            || self.view.is_busy()
    }

    fn take_in_work(&mut self) {
        for event in self.runner.update(&mut self.scene) {
            match event {
                Event::Appeared(id) => self.view.notice(&self.scene, id),
                Event::Warning(text) => self.messages.push(Tone::Warning, text),
                Event::Failed(text) => self.messages.push(Tone::Error, text),
                Event::Saved(path) => self.messages.push(Tone::Note, format!("Saved {}", path.display())),
            }
        }
        if self.selected.is_none_or(|id| self.scene.layer(id).is_none()) {
            self.selected = self.scene.layers.last().map(|layer| layer.id);
        }
    }

    fn take_in_files(&mut self, context: &egui::Context) {
        self.open(
            &context
                .input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect::<Vec<_>>()),
        );
        match self.chooser.show(context) {
            Some(Chosen::Open(paths)) => self.open(&paths),
            Some(Chosen::Export(Export::Layer(content), path)) => self.runner.export(content, path),
            Some(Chosen::Export(Export::Series(flow, first, series), path)) => {
                self.runner.save(move |device, warnings| {
                    series.write(device, &flow.data, &first, &path, warnings).map(|_| path)
                });
            }
            None => {}
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        let context = ui.ctx().clone();
        self.take_in_work();
        let before = self.scene.clone();
        self.take_in_files(&context);
        self.read_shortcuts(&context);

        egui::Panel::top("toolbar").frame(theme::bar()).show(ui, |ui| self.toolbar(ui));
        egui::Panel::bottom("status").frame(theme::bar()).show(ui, |ui| self.status_bar(ui));
        egui::Panel::left("layers")
            .frame(theme::side())
            .default_size(240.0)
            .size_range(160.0..=400.0)
            .show(ui, |ui| self.layer_list(ui));
        egui::Panel::right("properties")
            .frame(theme::side())
            .resizable(false)
            .exact_size(316.0)
            .show(ui, |ui| self.properties(ui));
        self.time_bar(ui);
        let area = egui::CentralPanel::no_frame().show(ui, |ui| self.central_view(ui, frame)).response.rect;
        self.messages.show(&context, area);
        self.help_sheet(&context);

        let (over_history, others): (Vec<_>, Vec<_>) =
            self.commands.drain(..).partition(commands::Command::steps_through_history);
        others.into_iter().for_each(|command| self.carry_out(command, &context));
        if self.scene != before {
            self.history.record(before);
            context.request_repaint();
        }
        if !self.clock.playing && !context.input(|input| input.pointer.any_down()) {
            self.history.close();
        }
        over_history.into_iter().for_each(|command| self.carry_out(command, &context));
        self.take_screenshots(&context);
    }
}
