//! Measures the UI thread's own work: while a file loads, while a job runs, and with many layers. Also how soon a job
//! stops when cancelled, and how soon a brush's selection is in the picture.

use crate::commands::{Action, Command};
use crate::viewport::tools::select::edit_strokes;
use crate::{App, Start};
use glam::DVec2;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tetrascope_algorithms::geometry::Smoothing;
use tetrascope_algorithms::geometry::selection::{Region, Stroke};
use tetrascope_core::compute::{Device, Summary};
use tetrascope_core::data::{Data, Points};
use tetrascope_core::error::{Result, ensure, failure};
use tetrascope_formats::{self as formats, WriteOptions};
use tetrascope_render::Gpu;
use tetrascope_scene::operations::normals::Normals;

const FRAME: Duration = Duration::from_millis(16);
const CANCEL_AFTER_SECONDS: [f64; 5] = [0.1, 0.3, 0.7, 1.3, 2.1];
const MANY_LAYERS: usize = 200;
const BRUSH_STEPS: u32 = 40;

struct Window {
    app: App,
    context: egui::Context,
    /// In milliseconds, for input, layout and tessellation.
    times: Vec<f64>,
}

impl Window {
    fn new(gpu: Arc<Gpu>, device: &Device) -> Result<Self> {
        let context = egui::Context::default();
        let app = App::new(&context, gpu, device.reporting_to(Default::default()), Start::default())?;
        let mut window = Self { app, context, times: Vec::new() };
        // The first frames set up the fonts.
        window.run_for(0.5);
        window.take_times();
        Ok(window)
    }

    fn frame(&mut self) {
        let started = Instant::now();
        let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1440.0, 900.0)));
        let input = egui::RawInput { screen_rect, ..Default::default() };
        let mut output = self.context.run_ui(input, |ui| self.app.frame(ui, None));
        output.textures_delta.clear();
        self.context.tessellate(output.shapes, output.pixels_per_point);
        self.times.push(started.elapsed().as_secs_f64() * 1e3);
    }

    fn run_while(&mut self, going: impl Fn(&App) -> bool) {
        while going(&self.app) {
            let started = Instant::now();
            self.frame();
            std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
        }
    }

    fn run_for(&mut self, seconds: f64) {
        let started = Instant::now();
        self.run_while(|_| started.elapsed().as_secs_f64() < seconds);
    }

    fn take_times(&mut self) -> Summary {
        Summary::of(std::mem::take(&mut self.times))
    }

    fn open(&mut self, path: PathBuf, data: &Data) -> Result<()> {
        formats::write(&path, data, WriteOptions::default(), &Default::default(), &mut Vec::new())?;
        self.app.commands.push(Action::Open(vec![path]));
        self.run_while(App::is_busy);
        self.app.messages.first_error().map_or(Ok(()), |error| Err(failure!("{error}")))
    }

    /// The active layer is smoothed for longer than anyone would wait.
    fn cancel_times(&mut self, device: &Device) -> Result<Summary> {
        let mut stops = Vec::new();
        for seconds in CANCEL_AFTER_SECONDS {
            self.app.workspace.derive(
                Smoothing { iterations: 1_000_000, ..Smoothing::FOR_CLOUD }.into(),
                "Smoothed",
                true,
            );
            self.run_for(seconds);
            let cancelled = Instant::now();
            self.app.commands.push(Command::Cancel);
            self.run_while(|app| app.workers.runner.is_busy());
            device.synchronize()?;
            stops.push(cancelled.elapsed().as_secs_f64() * 1e3);
        }
        Ok(Summary::of(stops))
    }

    /// From each step of a brush across the view until the picture with its highlight is finished.
    fn brush_times(&mut self) -> Result<Summary> {
        self.run_for(0.1);
        self.run_while(App::is_busy);
        let camera = self.app.view.viewpoint.camera();
        let mut path = Vec::new();
        let mut times = Vec::new();
        for step in 0..BRUSH_STEPS {
            path.push(camera.size.as_dvec2() * DVec2::splat(0.2 + 0.6 * f64::from(step) / f64::from(BRUSH_STEPS)));
            let stroke = Stroke::Add(Region::Brush { camera, path: path.clone(), radius: 24.0 });
            let moved = Instant::now();
            edit_strokes(&mut self.app.workspace, |strokes| *strokes = vec![stroke]);
            self.frame();
            while self.app.workers.viewport.is_busy() {
                self.frame();
            }
            times.push(moved.elapsed().as_secs_f64() * 1e3);
        }
        let workspace = &self.app.workspace;
        let count = workspace.active_content().and_then(|content| content.selected_count(workspace.strokes()));
        ensure!(count > Some(0), "the brush has selected nothing");
        Ok(Summary::of(times))
    }

    /// Half are copies of the active layer, and each of those has a step.
    fn times_with_many_layers(&mut self) -> Summary {
        let workspace = &mut self.app.workspace;
        for _ in 1..MANY_LAYERS / 2 {
            workspace.active_id().and_then(|id| workspace.scene.duplicate(id));
        }
        for id in workspace.scene.listed().map(|layer| layer.id).collect::<Vec<_>>() {
            workspace.select([id]);
            workspace.derive(Normals::default().into(), "Normals", false);
        }
        self.run_while(App::is_busy);
        self.take_times();
        self.run_for(2.0);
        self.take_times()
    }
}

/// The cloud is loaded from a text file.
pub fn responsiveness(device: &Device, cloud: &Data, splats: &Data) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let gpu = Gpu::open(device)?;

    let mut window = Window::new(gpu.clone(), device)?;
    window.open(folder.path().join("scan.xyz"), cloud)?;
    let loading = window.take_times();
    let cancelling = window.cancel_times(device)?;
    let computing = window.take_times();
    let brush_on_points = window.brush_times()?;

    window = Window::new(gpu.clone(), device)?;
    window.open(folder.path().join("capture.ply"), splats)?;
    let brush_on_splats = window.brush_times()?;

    window = Window::new(gpu, device)?;
    let helix = Points::from_fn(500, |index| DVec2::from_angle(index as f64).extend(index as f64 / 500.0));
    window.open(folder.path().join("small.ply"), &Data::Points(helix))?;
    Ok(json!({
        "loading": loading,
        "computing": computing,
        "longest_cancel_ms": cancelling.longest_ms,
        "many_layers": window.times_with_many_layers(),
        "brush_on_points": brush_on_points,
        "brush_on_splats": brush_on_splats,
    }))
}
