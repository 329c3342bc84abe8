//! Notes, warnings and errors, stacked over the view. Errors and offers stay until they are answered.

use super::commands::Command;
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

struct Message {
    tone: Tone,
    text: String,
    choices: Vec<Command>,
    until: Option<Instant>,
}

#[derive(Default)]
pub struct Messages(Vec<Message>);

impl Messages {
    pub fn push(&mut self, tone: Tone, text: String) {
        self.offer(tone, text, Vec::new());
    }

    pub fn offer(&mut self, tone: Tone, text: String, choices: Vec<Command>) {
        self.0.retain(|shown| shown.text != text);
        let seconds =
            [(Tone::Note, 4), (Tone::Warning, 9)].into_iter().find(|(own, _)| *own == tone && choices.is_empty());
        self.0.push(Message {
            tone,
            text,
            choices,
            until: seconds.map(|(_, seconds)| Instant::now() + Duration::from_secs(seconds)),
        });
    }

    pub fn first_error(&self) -> Option<&str> {
        self.0.iter().find(|message| message.tone == Tone::Error).map(|message| message.text.as_str())
    }

    /// Returns the command that was chosen.
    pub fn show(&mut self, context: &egui::Context, over: egui::Rect) -> Option<Command> {
        self.0.retain(|message| message.until.is_none_or(|until| Instant::now() < until));
        self.0.first()?;
        if let Some(soonest) = self.0.iter().filter_map(|message| message.until).min() {
            context.request_repaint_after(soonest.saturating_duration_since(Instant::now()));
        }
        let (area, mut chosen) =
            (egui::Area::new(egui::Id::unique("messages")).pivot(egui::Align2::CENTER_BOTTOM).fade_in(false), None);
        area.fixed_pos(over.center_bottom() - egui::vec2(0.0, 12.0)).show(context, |ui| {
            let (mut hidden, width) = (self.0.len().saturating_sub(MOST_SHOWN) + 1, (over.width() - 40.0).min(480.0));
            self.0.retain(|message| {
                hidden = hidden.saturating_sub(1);
                hidden > 0 || !message.card(ui, width, &mut chosen)
            });
        });
        chosen
    }
}

impl Message {
    /// Returns whether it was answered.
    fn card(&self, ui: &mut egui::Ui, width: f32, chosen: &mut Option<Command>) -> bool {
        let (icon, color) = match self.tone {
            Tone::Note => (icon::NOTE, theme::ACCENT),
            Tone::Warning => (icon::WARNING, Color32::from_rgb(222, 164, 52)),
            Tone::Error => (icon::ERROR, theme::DANGER),
        };
        let mut choice = None;
        let frame = theme::card(ui.style(), color);
        let contents = |ui: &mut egui::Ui| {
            ui.label(egui::RichText::new(icon).size(17.0).color(color));
            ui.vertical(|ui| {
                ui.set_width(width - 70.0);
                ui.add_space(2.0);
                ui.add(egui::Label::new(&self.text).wrap().selectable(true));
                if !self.choices.is_empty() {
                    ui.horizontal_wrapped(|ui| {
                        self.choices
                            .iter()
                            .filter(|command| ui.button(command.entry().name).clicked())
                            .for_each(|&command| choice = Some(command))
                    });
                }
            });
            forms::icon_button(ui, icon::CLOSE, "Dismiss").clicked()
        };
        let dismissed = frame.show(ui, |ui| ui.horizontal_top(contents).inner).inner;
        *chosen = choice.or(*chosen);
        dismissed || choice.is_some()
    }
}
