//! The bar along the bottom: where things are computed and drawn, how fast, and how far the running job is.

use crate::App;
use crate::commands::Command;
use crate::widgets::forms;
use crate::widgets::theme::{self, icon};
use std::time::Duration;
use tetrascope_core::compute::Device;
use tetrascope_render::{Gpu, InteropKind, Renderer};
use tetrascope_scene::numbers::count;

pub struct Status {
    computing: String,
    drawing: String,
    /// Why it is not the fastest way, where it is not.
    causes: Vec<String>,
}

impl Status {
    /// `presenter` shows the window, if that is not the adapter which draws.
    pub fn new(device: &Device, renderer: &Renderer, gpu: &Gpu, presenter: Option<&str>) -> Self {
        let mut causes = Vec::from_iter(device.fallback_cause().map(|cause| format!("On the CPU because {cause}.")));
        causes.extend(renderer.copy_cause().map(|cause| format!("Through the host because {cause}.")));
        if let Some(presenter) = presenter {
            causes.push(format!("{} cannot show a window on this display, so {presenter} does.", gpu.name()));
        }
        let computing = match device.is_cuda() {
            true => format!("{}  Computing with CUDA on {}", icon::GPU, device.description()),
            false => format!("{}  Computing on the CPU ({})", icon::CPU, device.description()),
        };
        let drawing = match renderer.interop() {
            InteropKind::Shared => "Drawing from shared memory".into(),
            InteropKind::Copy => format!("Drawing on {}, through the host", gpu.name()),
            InteropKind::None => format!("Drawing on {}", gpu.name()),
        };
        Self { computing, drawing, causes }
    }
}

impl App {
    pub(crate) fn status_bar(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                self.job_progress(ui);
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    let mut parts = vec![self.status.computing.clone(), self.status.drawing.clone()];
                    if let Some((ms, lod_stats)) = self.view.frames.back() {
                        parts.push(format!("{ms:.1} ms a frame"));
                        if lod_stats.splats > 0 {
                            parts.push(format!("{} splats", count(lod_stats.splats)));
                        }
                    }
                    let line = ui.add(egui::Label::new(theme::quiet(parts.join("    ·    "))).truncate());
                    if !self.status.causes.is_empty() {
                        line.on_hover_text(self.status.causes.join("\n"));
                    }
                });
            });
        });
    }

    fn job_progress(&mut self, ui: &mut egui::Ui) {
        let Some(task) = self.runner.tasks().next() else { return };
        let (stage, fraction) = task.progress.state();
        let seconds = task.started.elapsed().as_secs_f32();
        let left = fraction
            .filter(|&fraction| fraction > 0.0 && seconds > 2.0)
            .map(|fraction| (seconds * (1.0 - fraction) / fraction).ceil() as u32);
        let text = format!(
            "{} {stage}{}",
            task.title,
            left.map_or(String::new(), |left| format!(", {}:{:02} left", left / 60, left % 60))
        );
        if forms::labelled(
            ui,
            "Cancel",
            egui::Button::new(format!("{}  Cancel", icon::CLOSE)).frame_when_inactive(false),
        )
        .clicked()
        {
            self.tools = Default::default();
            self.commands.push(Command::Cancel);
        }
        ui.add(
            egui::ProgressBar::new(fraction.unwrap_or(0.03))
                .desired_width(120.0)
                .desired_height(6.0)
                .fill(theme::ACCENT),
        );
        ui.label(text);
        ui.ctx().request_repaint_after(Duration::from_millis(100));
    }
}
