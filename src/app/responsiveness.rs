//! Measures the UI thread's own work while a file loads and a job runs, and how soon the job stops when cancelled.

use crate::App;
use crate::Start;
use crate::commands::Command;
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use tetrascope_algorithms::geometry::Smoothing;
use tetrascope_core::compute::{Device, Summary};
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, ensure};
use tetrascope_formats::{self as formats, WriteOptions};
use tetrascope_render::Gpu;
use tetrascope_scene::Operation;

const FRAME: Duration = Duration::from_millis(16);
const CANCEL_AFTER_SECONDS: [f64; 5] = [0.1, 0.3, 0.7, 1.3, 2.1];

struct Window {
    app: App,
    context: egui::Context,
    /// In milliseconds, for input, layout and tessellation.
    times: Vec<f64>,
}

impl Window {
    fn run_while(&mut self, going: impl Fn(&App) -> bool) {
        while going(&self.app) {
            let started = Instant::now();
            let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1440.0, 900.0)));
            let mut output = self
                .context
                .run_ui(egui::RawInput { screen_rect, ..Default::default() }, |ui| self.app.frame(ui, None));
            output.textures_delta.clear();
            self.context.tessellate(output.shapes, output.pixels_per_point);
            self.times.push(started.elapsed().as_secs_f64() * 1e3);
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
}

/// The cloud is loaded from a text file, and then smoothed for longer than anyone would wait.
pub fn responsiveness(device: &Device, cloud: &Data) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let context = egui::Context::default();
    let path = folder.path().join("scan.xyz");
    formats::write(&path, cloud, WriteOptions::default(), device.progress(), &mut Vec::new())?;
    let app = App::new(&context, Gpu::open(device)?, device.reporting_to(Default::default()), Start::default())?;
    let mut window = Window { app, context, times: Vec::new() };
    // The first frames set up the fonts.
    window.run_for(0.5);
    window.take_times();

    window.app.open(&[path]);
    window.run_while(App::is_busy);
    let loading = window.take_times();
    let source = Vec::from_iter(window.app.selected);
    let mut stops = Vec::new();
    ensure!(!source.is_empty(), "{}", window.app.messages.first_error().unwrap_or("the cloud was not read"));
    for seconds in CANCEL_AFTER_SECONDS {
        let endless = Operation::Smooth(Smoothing { iterations: 1_000_000, ..Smoothing::FOR_CLOUD });
        window.app.selected = Some(window.app.scene.derive(source.clone(), endless, "smoothed", true));
        window.run_for(seconds);
        let cancelled = Instant::now();
        window.app.commands.push(Command::Cancel);
        window.run_while(|app| app.runner.is_busy());
        device.synchronize()?;
        stops.push(cancelled.elapsed().as_secs_f64() * 1e3);
    }
    Ok(
        json!({ "loading": loading, "computing": window.take_times(), "longest_cancel_ms": Summary::of(stops).longest_ms }),
    )
}
