//! The tree of layers. A result stands under the layer that it is made from.

use crate::commands::{Command, Commands};
use crate::widgets::form::within;
use crate::widgets::theme::{self, GAP, INDENT, RADIUS, ROW};
use crate::widgets::{buttons, icon};
use crate::workspace::Workspace;
use egui::{Align, Align2, Color32, FontId, Key, Layout, Rect, Response, Sense, Ui, pos2, vec2};
use tetrascope_core::data::Data;
use tetrascope_scene::numbers::short_count;
use tetrascope_scene::{Layer, LayerId, State};

/// Longer chains of steps are not set in any further.
const DEEPEST: usize = 4;
const MENU: [Command; 10] = [
    Command::Frame,
    Command::Hide,
    Command::Solo,
    Command::Rename,
    Command::Duplicate,
    Command::MoveUp,
    Command::MoveDown,
    Command::Export,
    Command::CopyScript,
    Command::Remove,
];

#[derive(Default)]
pub struct LayerTree {
    /// The layer whose name is being typed, and the text so far.
    pub renaming: Option<(LayerId, String)>,
}

fn menu(ui: &mut Ui, commands: &mut Commands) {
    ui.spacing_mut().item_spacing.y = 0.0;
    for command in MENU {
        commands.menu_entry(ui, command);
    }
}

/// Three stripes that stand for how a layer is coloured.
fn swatch_colors(layer: &Layer) -> Option<[[u8; 3]; 3]> {
    const MANY_COLORS: [[u8; 3]; 3] = [[226, 110, 96], [120, 190, 110], [96, 150, 230]];
    let content = layer.content()?;
    let style = layer.style.as_ref()?;
    let has_colors = matches!(content.data(), Data::Splats(_))
        || content.data().points().is_some_and(|points| points.colors().is_some());
    Some(match style.coloring(content) {
        Some(coloring) if coloring.by_class => {
            [0, 1, 2].map(|n| coloring.field.class_color(coloring.field.classes[n % coloring.field.classes.len()]))
        }
        Some(coloring) => [0.9, 0.55, 0.2].map(|fraction| coloring.color_at(fraction)),
        None if has_colors && style.own_colors => MANY_COLORS,
        None => [style.color; 3],
    })
}

/// One line, which ends in dots where it is too long.
fn paint_text(ui: &Ui, room: Rect, text: &str, color: Color32) {
    let mut job = egui::text::LayoutJob::simple_singleline(text.into(), FontId::proportional(theme::TEXT), color);
    job.wrap = egui::text::TextWrapping::truncate_at_width(room.width().max(1.0));
    let galley = ui.painter().layout_job(job);
    ui.painter().galley(room.left_center() - vec2(0.0, galley.size().y / 2.0), galley, color);
}

fn paint_ground(ui: &Ui, response: &Response, is_selected: bool) {
    let palette = theme::palette(ui.style());
    if is_selected || response.contains_pointer() {
        ui.painter().rect_filled(response.rect, RADIUS, if is_selected { palette.selected } else { palette.raised });
    }
}

/// From left to right: the swatch, the kind, the name, and the count or else the state.
fn paint_row(ui: &Ui, room: Rect, layer: &Layer, state: State) {
    let palette = theme::palette(ui.style());
    let painter = ui.painter();
    for (stripe, color) in swatch_colors(layer).into_iter().flatten().enumerate() {
        let corner = room.left_center() + vec2(0.0, 5.0 * stripe as f32 - 7.5);
        painter.rect_filled(Rect::from_min_size(corner, vec2(GAP, 5.0)), 0.0, theme::rgb(color));
    }
    let ink = if layer.visible { palette.text } else { palette.quiet };
    let kind = layer.content().map_or(icon::FILE, |content| icon::of_kind(content.data().kind()));
    let (symbol, symbol_ink) =
        if state.is_stalled() { (icon::WARNING, theme::state_color(state, ui.style())) } else { (kind, ink) };
    painter.text(
        room.left_center() + vec2(16.0, 0.0),
        Align2::CENTER_CENTER,
        symbol,
        FontId::proportional(15.0),
        symbol_ink,
    );

    let badge = match layer.content() {
        Some(content) if state == State::Current => short_count(content.element_count().0),
        _ => state.name().into(),
    };
    let font = FontId::proportional(theme::SMALL_TEXT);
    let badge =
        painter.text(room.right_center(), Align2::RIGHT_CENTER, badge, font, theme::state_color(state, ui.style()));
    paint_text(ui, room.with_min_x(room.left() + 28.0).with_max_x(badge.left() - GAP), &layer.name, ink);
}

/// Ctrl adds a layer, and Shift all the rows from the active one to it.
fn take_click(ui: &Ui, id: LayerId, rows: &[(LayerId, usize)], workspace: &mut Workspace) {
    let modifiers = ui.input(|input| input.modifiers);
    let row_of = |id| rows.iter().position(|(own, _)| Some(*own) == id);
    match (row_of(workspace.active_id()), row_of(Some(id))) {
        _ if modifiers.command => workspace.toggle(id),
        (Some(from), Some(to)) if modifiers.shift => {
            let others = (from.min(to)..=from.max(to)).filter(|&row| row != from);
            workspace.select(std::iter::once(from).chain(others).map(|row| rows[row].0));
        }
        _ => workspace.select([id]),
    }
}

/// A layer can be dropped on one of its siblings, and takes that one's place.
fn take_drop(ui: &Ui, response: &Response, id: LayerId, workspace: &mut Workspace) {
    response.dnd_set_drag_payload(id);
    let Some(dragged) = response.dnd_hover_payload::<LayerId>().filter(|dragged| **dragged != id) else { return };
    let siblings = workspace.scene.siblings(id);
    let place = |id| siblings.iter().position(|&sibling| sibling == id);
    let Some(from) = place(*dragged) else { return };
    let edge = if Some(from) < place(id) { response.rect.bottom() } else { response.rect.top() };
    ui.painter().hline(response.rect.x_range(), edge, (2.0, theme::palette(ui.style()).accent));
    if response.dnd_release_payload::<LayerId>().is_some() {
        workspace.scene.move_to(*dragged, id);
    }
}

fn eye(ui: &Ui, rect: Rect, id: LayerId, workspace: &mut Workspace) {
    let Some(layer) = workspace.scene.layer(id) else { return };
    let (symbol, verb) = if layer.visible { (icon::SHOWN, "Hide") } else { (icon::HIDDEN, "Show") };
    let label = format!("{verb} {}", layer.name);
    let response = buttons::painted(ui, rect, ui.scope_id().with((id, "eye")), &label, Sense::click());
    let palette = theme::palette(ui.style());
    let ink = if layer.visible || response.hovered() { palette.text } else { palette.outline };
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, symbol, FontId::proportional(15.0), ink);
    if response.on_hover_text(format!("{verb} it; with Ctrl, show only this")).clicked() {
        if ui.input(|input| input.modifiers.command) {
            workspace.show_only(&[id]);
        } else {
            workspace.set_visible(id, !layer.visible);
        }
    }
}

fn figure_row(ui: &mut Ui, workspace: &mut Workspace) {
    let (id, rect) = ui.allocate_space(vec2(ui.available_width(), ROW));
    let response = buttons::painted(ui, rect, id, "Figure", Sense::click());
    paint_ground(ui, &response, workspace.shows_figure);
    let ink = theme::palette(ui.style()).text;
    ui.painter().text(
        rect.left_center() + vec2(20.0, 0.0),
        Align2::CENTER_CENTER,
        icon::IMAGE,
        FontId::proportional(15.0),
        ink,
    );
    paint_text(ui, rect.with_min_x(rect.left() + 32.0), "Figure", ink);
    workspace.shows_figure |= response.on_hover_text("Background, annotations, units and camera").clicked();
}

impl LayerTree {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Commands) {
        let more = |ui: &mut Ui| buttons::icon_button(ui, icon::MORE, "Layer menu");
        let (_, more) = egui::Sides::new().show(ui, |ui| ui.label(theme::heading_text("Layers")), more);
        egui::Popup::menu(&more).show(|ui| menu(ui, commands));

        let rows = workspace.scene.tree();
        let list_height = ui.available_height() - 2.0 * ROW - 7.0 * GAP;
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let list = egui::ScrollArea::vertical()
                .auto_shrink([false, true])
                .max_height(list_height)
                .min_scrolled_height(ROW);
            list.show_rows(ui, ROW, rows.len(), |ui, shown| {
                for row in shown {
                    self.row(ui, row, &rows, workspace, commands);
                }
            });
        });
        ui.add_space(GAP);
        let add =
            buttons::primary(ui, format!("{}  Add step", icon::ADD)).min_size(vec2(ui.available_width(), ROW + GAP));
        commands.button(ui, Command::AddStep, add);
        ui.with_layout(Layout::bottom_up(Align::LEFT), |ui| figure_row(ui, workspace));
    }

    fn row(
        &mut self,
        ui: &mut Ui,
        row: usize,
        rows: &[(LayerId, usize)],
        workspace: &mut Workspace,
        commands: &mut Commands,
    ) {
        let (id, depth) = rows[row];
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW));
        let Some(layer) = workspace.scene.layer(id) else { return };
        let state = workspace.state(id);
        let response = buttons::painted(
            ui,
            rect,
            ui.scope_id().with(id),
            &format!("Select {}", layer.name),
            Sense::click_and_drag(),
        );
        let is_selected = workspace.selected().contains(&id) && !workspace.shows_figure;
        paint_ground(ui, &response, is_selected);
        let room = Rect::from_min_max(
            rect.min + vec2(GAP + INDENT * depth.min(DEEPEST) as f32, 0.0),
            pos2(rect.right() - ROW - 2.0, rect.bottom()),
        );
        if self.renaming.as_ref().is_some_and(|(renamed, _)| *renamed == id) {
            return self.rename(
                &mut within(ui, room.with_max_x(rect.right()), Layout::left_to_right(Align::Center)),
                workspace,
            );
        }
        paint_row(ui, room, layer, state);
        let response = response.on_hover_text(format!("{}, {}", layer.name, state.name()));
        eye(ui, rect.with_min_x(rect.right() - ROW), id, workspace);
        if response.clicked() || (response.secondary_clicked() && !is_selected) {
            take_click(ui, id, rows, workspace);
        }
        if response.double_clicked() {
            commands.push(Command::Frame);
        }
        take_drop(ui, &response, id, workspace);
        response.context_menu(|ui| menu(ui, commands));
    }

    fn rename(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let Some((id, name)) = &mut self.renaming else { return };
        let field = ui.add(egui::TextEdit::singleline(name).id_salt(*id).hint_text("Name").char_limit(200));
        if !field.lost_focus() {
            return field.request_focus();
        }
        let is_accepted = !name.trim().is_empty() && !ui.input(|input| input.key_pressed(Key::Escape));
        if let Some(layer) = workspace.scene.layer_mut(*id).filter(|_| is_accepted) {
            layer.name = name.trim().into();
        }
        self.renaming = None;
    }
}
