//! The limits on the detail of all splat layers, and plots of what they come to.

use crate::App;
use crate::widgets::controls::Form;
use crate::widgets::forms::heading;
use crate::widgets::theme;
use egui::{Align2, FontId, Sense, Ui, vec2};
use tetrascope_scene::controls::{Controls, log_slider, optional};
use tetrascope_scene::numbers::count;

/// The latest values, from zero up.
fn plot(ui: &mut Ui, caption: String, values: &[f32], least_top: f32) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), 42.0), Sense::hover());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, &caption));
    let inner = area.shrink(4.0).with_min_y(area.top() + 17.0);
    let top = values.iter().copied().fold(least_top, f32::max);
    let point = |(age, value): (usize, &f32)| {
        inner.lerp_inside([1.0 - age as f32 / crate::viewport::FRAMES_KEPT as f32, 1.0 - value / top])
    };
    ui.painter().rect_filled(area, 5.0, theme::raised(ui.style()));
    ui.painter().line(values.iter().rev().enumerate().map(point).collect(), (1.5, theme::ACCENT));
    ui.painter().text(
        area.min + vec2(6.0, 3.0),
        Align2::LEFT_TOP,
        caption,
        FontId::proportional(11.0),
        ui.visuals().text_color(),
    );
}

impl App {
    pub(crate) fn splat_detail(&mut self, ui: &mut Form) {
        heading(ui, "Detail of all splats");
        let detail = &mut self.scene.figure.detail;
        let frames = &self.view.frames;
        let (ms, lod_stats) = frames.back().copied().unwrap_or_default();
        optional(
            ui,
            "Set a budget",
            "Merge more wherever a frame would have more splats",
            &mut detail.budget,
            lod_stats.splats.max(2000) as u32 / 2,
            |ui, budget| {
                log_slider(ui, "Budget", "In splats", budget, 1000..=30_000_000);
            },
        );
        optional(
            ui,
            "Limit memory",
            "Stream hierarchies through a pool of this size",
            &mut detail.pool_mb,
            1024,
            |ui, megabytes| {
                log_slider(ui, "Pool", "In megabytes", megabytes, 1..=16_384);
            },
        );
        let mut frozen = detail.frozen.is_some();
        if ui.switch("Freeze the cut", "Keep this detail, to look at it from elsewhere", &mut frozen) {
            detail.frozen = frozen.then(|| self.view.camera());
        }
        if !self.scene.captures.is_empty() {
            ui.switch(
                "Show cameras",
                "Where the photos were taken; click one to look through it",
                &mut self.showing_captures,
            );
        }
        let series = |value: fn(&(f64, tetrascope_algorithms::splats::LodStats)) -> f32| {
            frames.iter().map(value).collect::<Vec<_>>()
        };
        plot(ui, format!("{ms:.1} ms a frame"), &series(|frame| frame.0 as f32), 1.0);
        plot(
            ui,
            format!("{} splats, LOD threshold {:.1} px", count(lod_stats.splats), lod_stats.tau),
            &series(|frame| frame.1.splats as f32),
            1.0,
        );
        if let Some(fraction) = lod_stats.pool {
            plot(
                ui,
                format!("{:.0}% of the pool in use", 100.0 * fraction),
                &series(|frame| frame.1.pool.unwrap_or(0.0)),
                1.0,
            );
        }
    }
}
