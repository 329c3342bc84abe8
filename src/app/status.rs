//! The bar along the bottom: where things are computed and drawn, how fast, and how far the running job is.

use super::commands::Command;
use super::theme::{self, icon};
use super::{App, forms};
use crate::compute::Device;
use crate::render::Gpu;
use std::time::Duration;

pub struct Status {
    computing: String,
    drawing: String,
}

impl Status {
    pub fn new(device: &Device, gpu: &Gpu, interop: &str) -> Self {
        let computing = match device.is_cuda() {
            true => format!("{}  Computing with CUDA on {}", icon::GPU, device.description()),
            false => format!("{}  Computing on the CPU ({})", icon::CPU, device.description()),
        };
        let drawing = match interop {
            "shared" => "Drawing from shared memory".into(),
            "copy" => format!("Drawing on {}, through the host", gpu.name()),
            _ => format!("Drawing on {}", gpu.name()),
        };
        Self { computing, drawing }
    }
}

impl App {
    pub(super) fn status_bar(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                self.job_progress(ui);
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    let mut parts = vec![self.status.computing.clone(), self.status.drawing.clone()];
                    if let Some((ms, splats)) = self.view.last_frame() {
                        parts.push(format!("{ms:.1} ms a frame"));
                        parts.extend((splats > 0).then(|| format!("{} splats", forms::count(splats))));
                    }
                    ui.add(egui::Label::new(theme::quiet(parts.join("    ·    "))).truncate());
                });
            });
        });
    }

    fn job_progress(&mut self, ui: &mut egui::Ui) {
        if let Some((stage, _)) = self.runner.saving().map(|progress| progress.state()) {
            if !stage.is_empty() && self.runner.running().is_none() {
                self.command_button(ui, Command::Cancel, true);
            }
            ui.label(format!("Saving… {stage}"));
            ui.ctx().request_repaint_after(Duration::from_millis(100));
        }
        let Some((id, progress)) = self.runner.running() else { return };
        let (stage, share) = progress.state();
        self.command_button(ui, Command::Cancel, true);
        ui.add(
            egui::ProgressBar::new(share.unwrap_or(0.03)).desired_width(140.0).desired_height(6.0).fill(theme::ACCENT),
        );
        ui.label(format!("{}: {stage}", self.scene.layer(id).map_or("Stopping", |layer| &layer.name)));
        ui.ctx().request_repaint_after(Duration::from_millis(100));
    }
}
