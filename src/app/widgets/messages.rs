//! Notes, warnings and errors, stacked over the view. Each passes by itself, unless it offers a choice, and stays in the log.

use crate::commands::Command;
use crate::widgets::{buttons, icon, theme};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const MOST_LOGGED: usize = 1000;

const MOST_SHOWN: usize = 3;
/// A message stays this much longer than the pointer rests on it.
const GRACE: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Note,
    Warning,
    Error,
}

impl Tone {
    pub fn icon(self, style: &egui::Style) -> egui::RichText {
        let palette = theme::palette(style);
        let (icon, color) = match self {
            Self::Note => (icon::NOTE, palette.quiet),
            Self::Warning => (icon::WARNING, palette.caution),
            Self::Error => (icon::ERROR, palette.danger),
        };
        egui::RichText::new(icon).size(16.0).color(color)
    }
}

pub struct LogEntry {
    pub tone: Tone,
    pub text: String,
    pub when: Instant,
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
    pub log: VecDeque<LogEntry>,
    /// How many warnings and errors have come since the log was last looked at.
    pub unread: usize,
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
        if self.log.back().is_none_or(|last| last.text != text || last.when.elapsed() > GRACE) {
            self.log.drain(..(self.log.len() + 1).saturating_sub(MOST_LOGGED));
            self.log.push_back(LogEntry { tone, text: text.clone(), when: Instant::now() });
            self.unread += usize::from(tone != Tone::Note);
        }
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
        if self.shown.is_empty() {
            return None;
        }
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
        if stack.response.contains_pointer() {
            for until in self.shown.iter_mut().filter_map(|message| message.until.as_mut()) {
                *until = (*until).max(Instant::now() + GRACE);
            }
        }
        chosen
    }
}

impl Message {
    /// Returns whether it was answered.
    fn card(&self, ui: &mut egui::Ui, width: f32, chosen: &mut Option<Command>) -> bool {
        let mut choice = None;
        let frame = theme::card(ui.style());
        let contents = |ui: &mut egui::Ui| {
            ui.add_sized([18.0, theme::ROW], egui::Label::new(self.tone.icon(ui.style())));
            ui.vertical(|ui| {
                ui.set_width(width - 70.0);
                ui.add_space(theme::GAP);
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
            buttons::icon_button(ui, icon::CLOSE, "Dismiss").clicked()
        };
        let dismissed = frame.show(ui, |ui| ui.horizontal_top(contents).inner).inner;
        *chosen = choice.or(*chosen);
        dismissed || choice.is_some()
    }
}
