//! Notes, warnings and errors, stacked over the view. Each passes by itself, unless it offers a choice.

use crate::commands::Command;
use crate::widgets::forms;
use crate::widgets::theme::{self, icon};
use std::time::{Duration, Instant};

const MOST_SHOWN: usize = 3;
/// A message stays this much longer than the pointer rests on it, or than newer ones hide it.
const GRACE: Duration = Duration::from_secs(4);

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
pub struct Messages {
    shown: Vec<Message>,
    first_error: Option<String>,
}

impl Messages {
    pub fn push(&mut self, tone: Tone, text: String) {
        self.offer(tone, text, Vec::new());
    }

    pub fn offer(&mut self, tone: Tone, text: String, choices: Vec<Command>) {
        if tone == Tone::Error {
            self.first_error.get_or_insert(text.clone());
        }
        let seconds = if tone == Tone::Note { 4 } else { 9 };
        let until = choices.is_empty().then(|| Instant::now() + Duration::from_secs(seconds));
        self.shown.retain(|shown| shown.text != text);
        self.shown.push(Message { tone, text, choices, until });
    }

    /// Since the scene was opened, also if it has passed.
    pub fn first_error(&self) -> Option<&str> {
        self.first_error.as_deref()
    }

    /// Removes the warnings and errors, which were about another scene.
    pub fn forget_problems(&mut self) {
        self.shown.retain(|message| message.tone == Tone::Note);
        self.first_error = None;
    }

    #[cfg(test)]
    pub fn passing(&self) -> Vec<&str> {
        self.shown.iter().filter(|message| message.until.is_some()).map(|message| message.text.as_str()).collect()
    }

    /// Returns the command that was chosen.
    pub fn show(&mut self, context: &egui::Context, over: egui::Rect) -> Option<Command> {
        self.shown.retain(|message| message.until.is_none_or(|until| Instant::now() < until));
        self.shown.first()?;
        if let Some(soonest) = self.shown.iter().filter_map(|message| message.until).min() {
            context.request_repaint_after(soonest.saturating_duration_since(Instant::now()));
        }
        let mut chosen = None;
        let area = egui::Area::new(egui::Id::unique("messages")).pivot(egui::Align2::CENTER_BOTTOM).fade_in(false);
        let stack = area.fixed_pos(over.center_bottom() - egui::vec2(0.0, 12.0)).show(context, |ui| {
            let width = (over.width() - 40.0).min(480.0);
            let mut answered = None;
            for (index, message) in self.shown.iter().enumerate().skip(self.shown.len().saturating_sub(MOST_SHOWN)) {
                if message.card(ui, width, &mut chosen) {
                    answered = Some(index);
                }
            }
            if let Some(index) = answered {
                self.shown.remove(index);
            }
        });
        // Those that are not shown yet must not pass unseen.
        let held =
            if stack.response.contains_pointer() { usize::MAX } else { self.shown.len().saturating_sub(MOST_SHOWN) };
        for until in self.shown.iter_mut().take(held).filter_map(|message| message.until.as_mut()) {
            *until = (*until).max(Instant::now() + GRACE);
        }
        chosen
    }
}

impl Message {
    /// Returns whether it was answered.
    fn card(&self, ui: &mut egui::Ui, width: f32, chosen: &mut Option<Command>) -> bool {
        let (icon, color) = match self.tone {
            Tone::Note => (icon::NOTE, theme::ACCENT),
            Tone::Warning => (icon::WARNING, theme::CAUTION),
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
                        for &command in self.choices.iter().filter(|command| ui.button(command.entry().name).clicked())
                        {
                            choice = Some(command);
                        }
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
