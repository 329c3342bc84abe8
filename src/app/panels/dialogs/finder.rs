//! A list that is narrowed by typing: of steps, of steps and commands, or of the layers that a step can take as its second.

use crate::commands::steps::{Circumstances, partners};
use crate::commands::{self, Action, Command, Commands};
use crate::widgets::form::within;
use crate::widgets::icon;
use crate::widgets::theme::{self, GAP, RADIUS};
use crate::workspace::Workspace;
use egui::{Align, Align2, FontId, Key, Layout, Modifiers, Response, Sense, Ui, vec2};
use tetrascope_scene::Step;
use tetrascope_scene::operations::{Group, OrNeed};

const WIDTH: f32 = 500.0;
const ROW_HEIGHT: f32 = 28.0;
const NAME_WIDTH: f32 = 190.0;

#[derive(Clone, Copy)]
enum Scope {
    Steps,
    Everything,
    Partners(Step),
}

pub struct Finder {
    scope: Scope,
    text: String,
    /// The one that Enter would take, among those that can be taken.
    highlighted: usize,
}

struct Entry {
    group: &'static str,
    icon: &'static str,
    name: String,
    /// A line about it, or its keys.
    detail: String,
    /// Further words that find it.
    synonyms: &'static str,
    availability: OrNeed<()>,
    action: Action,
}

fn group_icon(group: Group) -> &'static str {
    match group {
        Group::Surfaces => icon::MESH,
        Group::Editing => icon::CLEAN,
        Group::Comparing => icon::COMPARE,
        Group::Flow => icon::FLOW,
        Group::Splats => icon::SPLATS,
    }
}

/// The groups that have most for this layer come first.
fn steps(workspace: &Workspace, circumstances: Circumstances) -> Vec<Entry> {
    let offers = circumstances.offers(workspace);
    let mut groups = Group::ALL;
    groups
        .sort_by_key(|(group, _)| !offers.iter().any(|offer| offer.step.group == *group && offer.availability.is_ok()));
    let mut entries = Vec::new();
    for (group, title) in groups {
        for offer in offers.iter().filter(|offer| offer.step.group == group) {
            entries.push(Entry {
                group: title,
                icon: group_icon(group),
                name: offer.step.label.into(),
                detail: offer.step.tip.into(),
                synonyms: offer.step.synonyms,
                availability: offer.availability,
                action: Action::AddStep(offer.step, None),
            });
        }
    }
    entries
}

fn commands(context: &egui::Context, commands: &Commands) -> Vec<Entry> {
    let entry = |entry: &commands::table::Entry| Entry {
        group: "Commands",
        icon: entry.icon,
        name: entry.name.into(),
        detail: entry.shortcut(context),
        synonyms: "",
        availability: commands.availability(entry.command),
        action: entry.command.into(),
    };
    commands::table::entries().filter(|entry| entry.command != Command::Search).map(entry).collect()
}

fn layers(workspace: &Workspace, step: Step) -> Vec<Entry> {
    let entry = |layer: &tetrascope_scene::Layer| Entry {
        group: "Layers",
        icon: layer.content().map_or("", |content| icon::of_kind(content.data().kind())),
        name: layer.name.clone(),
        detail: workspace.scene.file_name_for(layer),
        synonyms: "",
        availability: Ok(()),
        action: Action::AddStep(step, Some(layer.id)),
    };
    partners(workspace).map(entry).collect()
}

impl Entry {
    /// Each word that was typed must start one of its own.
    fn matches(&self, typed: &str) -> bool {
        let own = format!("{} {}", self.name, self.synonyms).to_lowercase();
        let starts_a_word =
            |word: &str| own.split([' ', '-', '_']).chain([own.as_str()]).any(|own| own.starts_with(word));
        typed.to_lowercase().split_whitespace().all(starts_a_word)
    }

    fn show(&self, ui: &mut Ui, is_highlighted: bool) -> Response {
        let palette = theme::palette(ui.style());
        let (id, row) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
        let is_available = self.availability.is_ok();
        let response = ui.interact(row, id, if is_available { Sense::CLICK } else { Sense::hover() });
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, is_available, &self.name));
        if is_highlighted || (is_available && response.contains_pointer()) {
            ui.painter().rect_filled(row, RADIUS, if is_highlighted { palette.selected } else { palette.raised });
        }
        let [ink, quiet] = if is_available { [palette.text, palette.quiet] } else { [palette.outline; 2] };
        ui.painter().text(
            row.left_center() + vec2(16.0, 0.0),
            Align2::CENTER_CENTER,
            self.icon,
            FontId::proportional(15.0),
            ink,
        );
        let (name, detail) = row
            .with_min_x(row.left() + 32.0)
            .shrink2(vec2(GAP, 0.0))
            .split_left_right_at_x(row.left() + NAME_WIDTH + 32.0);
        let name_ui = within(ui, name, Layout::left_to_right(Align::Center));
        name_ui.painter().text(
            name.left_center(),
            Align2::LEFT_CENTER,
            &self.name,
            FontId::proportional(theme::TEXT),
            ink,
        );
        let text = egui::RichText::new(self.availability.err().unwrap_or(&self.detail)).size(12.0).color(quiet);
        within(ui, detail, Layout::right_to_left(Align::Center)).label(text);
        response
    }
}

impl Finder {
    fn new(scope: Scope) -> Self {
        Self { scope, text: String::new(), highlighted: 0 }
    }

    pub fn of_steps() -> Self {
        Self::new(Scope::Steps)
    }

    pub fn of_everything() -> Self {
        Self::new(Scope::Everything)
    }

    pub fn of_partners(step: Step) -> Self {
        Self::new(Scope::Partners(step))
    }

    /// It hangs from the top, so that it stays put as the list gets shorter.
    pub fn modal(&self, context: &egui::Context) -> egui::Modal {
        let area = egui::Modal::default_area(egui::Id::unique("finder")).anchor(Align2::CENTER_TOP, [0.0, 44.0]);
        theme::modal(context, "finder").area(area)
    }

    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, circumstances: Circumstances, commands: &mut Commands) {
        ui.set_width(WIDTH);
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let layer = workspace.active().map_or("", |layer| &layer.name);
        let (title, mut entries) = match self.scope {
            Scope::Steps => (format!("Add a step to {layer}"), steps(workspace, circumstances)),
            Scope::Everything => ("Find a step or a command".into(), steps(workspace, circumstances)),
            Scope::Partners(step) => (format!("{} which layer?", step.label), layers(workspace, step)),
        };
        if matches!(self.scope, Scope::Everything) {
            entries.extend(self::commands(ui.ctx(), commands));
        }
        let title = ui.add(egui::Label::new(theme::strong(title, theme::TITLE_TEXT)).truncate());
        let field =
            egui::TextEdit::singleline(&mut self.text).hint_text("Type to search").desired_width(WIDTH).margin(6);
        let field = ui.add(field).labelled_by(title.id);
        field.request_focus();

        entries.retain(|entry| entry.matches(&self.text));
        let available: Vec<usize> = (0..entries.len()).filter(|&index| entries[index].availability.is_ok()).collect();
        let moved = if field.changed() { 0 } else { (self.highlighted + usize::from(down)).saturating_sub(up.into()) };
        self.highlighted = moved.min(available.len().saturating_sub(1));
        let highlighted = available.get(self.highlighted).copied();
        let clicked = list(ui, &entries, highlighted, up || down || field.changed());
        if let Some(index) = clicked.or(highlighted.filter(|_| enter)) {
            commands.push(entries.swap_remove(index).action);
            ui.close();
        }
    }
}

/// Returns the one that was clicked.
fn list(ui: &mut Ui, entries: &[Entry], highlighted: Option<usize>, scrolls_to_it: bool) -> Option<usize> {
    if entries.is_empty() {
        theme::hint(ui, "Nothing is called that.");
    }
    let height = super::room(ui, vec2(WIDTH, 800.0)).y - 60.0;
    let mut clicked = None;
    egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (index, entry) in entries.iter().enumerate() {
            if index == 0 || entries[index - 1].group != entry.group {
                ui.add_space(2.0 * GAP);
                ui.label(theme::heading_text(entry.group));
                ui.add_space(GAP);
            }
            let response = entry.show(ui, highlighted == Some(index));
            if highlighted == Some(index) && scrolls_to_it {
                response.scroll_to_me(None);
            }
            if response.clicked() {
                clicked = Some(index);
            }
        }
    });
    clicked
}
