//! Notes, warnings and errors, stacked over the view. Errors stay until they are dismissed.

use super::forms;
use super::theme::{self, icon};
use egui::Color32;
use std::time::{Duration, Instant};

const MOST_SHOWN: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Note,
    Warning,
    Error,
}

#[derive(Default)]
pub struct Messages(Vec<(Tone, String, Option<Instant>)>);

impl Messages {
    pub fn push(&mut self, tone: Tone, text: String) {
        self.0.retain(|(_, shown, _)| *shown != text);
        let seconds = [(Tone::Note, 4), (Tone::Warning, 9)].into_iter().find(|(own, _)| *own == tone);
        self.0.push((tone, text, seconds.map(|(_, seconds)| Instant::now() + Duration::from_secs(seconds))));
    }

    pub fn first_error(&self) -> Option<&str> {
        self.0.iter().find(|(tone, ..)| *tone == Tone::Error).map(|(_, text, _)| text.as_str())
    }

    pub fn show(&mut self, context: &egui::Context, over: egui::Rect) {
        self.0.retain(|(.., until)| until.is_none_or(|until| Instant::now() < until));
        if self.0.is_empty() {
            return;
        }
        if let Some(soonest) = self.0.iter().filter_map(|(.., until)| *until).min() {
            context.request_repaint_after(soonest.saturating_duration_since(Instant::now()));
        }
        let area = egui::Area::new(egui::Id::unique("messages")).pivot(egui::Align2::CENTER_TOP).fade_in(false);
        area.fixed_pos(over.center_top() + egui::vec2(0.0, 12.0)).show(context, |ui| {
            let (mut shown, width) = (0, (over.width() - 60.0).min(520.0));
            self.0.retain(|(tone, text, _)| {
                shown += 1;
                shown > MOST_SHOWN || !card(ui, *tone, text, width)
            });
        });
    }
}

/// Returns whether it was dismissed.
fn card(ui: &mut egui::Ui, tone: Tone, text: &str, width: f32) -> bool {
    let (icon, color) = match tone {
        Tone::Note => (icon::NOTE, theme::ACCENT),
        Tone::Warning => (icon::WARNING, Color32::from_rgb(240, 188, 84)),
        Tone::Error => (icon::ERROR, Color32::from_rgb(244, 112, 104)),
    };
    let frame = egui::Frame::new()
        .fill(theme::RAISED)
        .stroke((1.0, color.gamma_multiply(0.6)))
        .corner_radius(7)
        .inner_margin(8);
    let contents = |ui: &mut egui::Ui| {
        ui.label(egui::RichText::new(icon).size(17.0).color(color));
        ui.vertical(|ui| {
            ui.set_width(width - 70.0);
            ui.add_space(2.0);
            ui.add(egui::Label::new(text).wrap().selectable(true));
        });
        forms::icon_button(ui, icon::CLOSE, "Dismiss").clicked()
    };
    frame.show(ui, |ui| ui.horizontal_top(contents).inner).inner
}
