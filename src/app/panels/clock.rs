//! The bar that sets and plays the time.
use crate::App;
use crate::commands::Command;
use crate::widgets::forms::{keep_within, play_button, ranged};
use crate::widgets::theme;
use tetrascope_core::data::Data;

/// Playing goes from the first moment to the last in this many seconds, and then starts again.
const PLAY_SECONDS: f64 = 10.0;
/// Without frames to step between, the span has this many steps.
const STEPS: f64 = 50.0;

#[derive(Default)]
pub struct Clock {
    /// None until there is something that has times.
    pub time: Option<f64>,
    pub playing: bool,
}

impl App {
    pub(crate) fn set_time(&mut self, time: f64) {
        if self.clock.time.replace(time).is_some_and(|before| before != time) {
            self.scene.follow(time);
        }
    }

    /// To the next frame of any flow, or the one before.
    pub(crate) fn step_time(&mut self, direction: f64) {
        let (Some(now), Some([first, last])) = (self.clock.time, self.scene.time_span()) else { return };
        let flows = self.scene.layers.iter().filter_map(|layer| match &layer.content()?.data() {
            Data::Flow(flow) => Some(flow),
            _ => None,
        });
        let ahead = flows.flat_map(|flow| flow.frames.times()).copied().filter(|time| (time - now) * direction > 0.0);
        let nearest = ahead.min_by(|a, b| (a - now).abs().total_cmp(&(b - now).abs()));
        self.set_time(nearest.unwrap_or(now + direction * (last - first) / STEPS).clamp(first, last));
    }

    pub(crate) fn time_bar(&mut self, ui: &mut egui::Ui) {
        let Some([first, last]) = self.scene.time_span() else {
            // A saved scene's time must last until its flow is read.
            return self.clock =
                Clock { time: self.clock.time.filter(|_| self.scene.next_work().is_some()), playing: false };
        };
        let mut time = self.clock.time.unwrap_or(first).clamp(first, last);
        if self.clock.playing {
            let advance = (last - first) / PLAY_SECONDS * f64::from(ui.input(|input| input.stable_dt).min(0.25));
            time = if time == last { first } else { last.min(time + advance) };
            ui.ctx().request_repaint();
        }
        egui::Panel::bottom("time").frame(theme::bar(ui.style())).show(ui, |ui| {
            ui.horizontal(|ui| {
                self.command_button(ui, Command::StepBack, false);
                play_button(ui, "the flow", &mut self.clock.playing);
                self.command_button(ui, Command::StepForward, false);
                let label = ui.label(theme::quiet("Time"));
                ui.spacing_mut().slider_width = (ui.available_width() - 130.0).max(40.0);
                let slider = ui.add(ranged(&mut time, first..=last).smart_aim(false)).labelled_by(label.id);
                keep_within(&slider, "The time", &mut time, first..=last);
                let unit = egui::TextEdit::singleline(&mut self.scene.figure.time_unit)
                    .hint_text("unit")
                    .char_limit(8)
                    .desired_width(40.0);
                ui.add(unit).on_hover_text("The unit of time, for legends");
            })
        });
        self.set_time(time);
    }
}
