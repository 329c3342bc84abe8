//! The search for commands and operations, the help dialog, and the question about unsaved work.

use crate::App;
use crate::commands::{self, MENUS};
use crate::document::leaving::Departure;
use crate::widgets::forms;
use crate::widgets::theme;
use egui::{Key, Modifiers, Ui};

const MOST_FOUND: usize = 10;
const GESTURES: [(&str, &str); 6] = [
    ("Orbit", "Left drag"),
    ("Pan", "Right, middle or Shift+left drag"),
    ("Zoom to the cursor", "Wheel or pinch"),
    ("Set the pivot", "Double click"),
    ("Fly", "W A S D, and Q E for down and up"),
    ("Fly faster, slower", "Shift, Alt"),
];

pub enum Dialog {
    /// The text so far, and the row that Enter would take.
    Search(String, usize),
    Help,
    Leaving(Departure),
}

fn help(ui: &mut Ui) {
    ui.label(theme::strong("Mouse and keys", 16.0));
    let keys = |menus: std::ops::Range<usize>, ui: &Ui| -> Vec<(&str, String)> {
        let entries = MENUS[menus].iter().flat_map(|(_, groups)| *groups).copied().flatten();
        entries.filter(|entry| entry.keys.is_some()).map(|entry| (entry.name, entry.shortcut(ui.ctx()))).collect()
    };
    let columns = [
        [GESTURES.map(|(name, how)| (name, how.to_owned())).to_vec(), keys(2..4, ui)].concat(),
        keys(0..2, ui),
        keys(4..6, ui),
    ];
    let room = ui.ctx().content_rect().size() - egui::vec2(80.0, 110.0);
    ui.set_width(room.x.min(920.0));
    egui::ScrollArea::both().max_height(room.y).min_scrolled_height(room.y.min(460.0)).show(ui, |ui| {
        ui.horizontal_top(|ui| {
            for (index, column) in columns.into_iter().enumerate() {
                egui::Grid::new(index).spacing([16.0, 0.0]).show(ui, |ui| {
                    for (name, how) in column {
                        ui.label(name);
                        ui.label(theme::quiet(how));
                        ui.end_row();
                    }
                });
                ui.add_space(18.0);
            }
        })
    });
}

impl App {
    /// Returns whether something was chosen.
    fn search(&mut self, ui: &mut Ui, text: &mut String, row: &mut usize) -> bool {
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let title = ui.label(theme::quiet("Find a command or an operation"));
        ui.add(egui::TextEdit::singleline(text).desired_width(420.0).margin(6)).labelled_by(title.id).request_focus();
        let wanted = text.to_lowercase();
        let presets = self.presets();
        let operations = presets
            .iter()
            .filter(|preset| !preset.takes_second)
            .map(|preset| (preset.label, String::new(), Err(preset)));
        let allowed = commands::entries().filter(|entry| self.allows(entry.command));
        let all = operations.chain(allowed.map(|entry| (entry.name, entry.shortcut(ui.ctx()), Ok(entry.command))));
        let found: Vec<_> = all
            .filter(|(name, ..)| {
                wanted.split_whitespace().all(|word| name.to_lowercase().split(' ').any(|own| own.starts_with(word)))
            })
            .take(MOST_FOUND)
            .collect();
        *row = (*row + usize::from(down)).saturating_sub(up.into()).min(found.len().saturating_sub(1));
        for (index, (name, keys, what)) in found.into_iter().enumerate() {
            let button =
                egui::Button::selectable(index == *row, name).shortcut_text(keys).min_size(egui::vec2(420.0, 24.0));
            if forms::labelled(ui, name, button).clicked() || (enter && index == *row) {
                match what {
                    Ok(command) => self.commands.push(command),
                    Err(preset) => self.accept(None, preset),
                }
                return true;
            }
        }
        false
    }

    pub(crate) fn show_dialog(&mut self, context: &egui::Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let shown = match &mut dialog {
            Dialog::Leaving(departure) => theme::modal(context, "leaving").show(context, |ui| {
                self.answer = self.leaving_question(ui, departure);
                false
            }),
            Dialog::Search(text, row) => {
                let top =
                    egui::Modal::default_area(egui::Id::unique("search")).anchor(egui::Align2::CENTER_TOP, [0.0, 50.0]);
                theme::modal(context, "search").area(top).show(context, |ui| self.search(ui, text, row))
            }
            Dialog::Help => theme::modal(context, "help").show(context, |ui| {
                help(ui);
                false
            }),
        };
        self.dialog = (!shown.should_close() && !shown.inner).then_some(dialog);
    }
}
