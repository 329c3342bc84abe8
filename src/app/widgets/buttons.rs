//! Buttons, checkboxes, tabs, and tracks of options.

use crate::widgets::theme::{self, GAP, RADIUS, ROW};
use egui::{Align2, Button, FontId, Rect, Response, RichText, Role, Sense, Ui, WidgetInfo, vec2};
use tetrascope_scene::operations::OrNeed;

/// A button that screen readers know by `label` alone, whatever it shows.
pub fn labelled(ui: &mut Ui, label: &str, button: Button) -> Response {
    let response = ui.add(button);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    response
}

/// The same, disabled where something is lacking. It then says what.
pub fn offered(ui: &mut Ui, label: &str, button: Button, availability: OrNeed<()>) -> Response {
    let response = ui.add_enabled_ui(availability.is_ok(), |ui| labelled(ui, label, button)).inner;
    match availability {
        Ok(()) => response,
        Err(lack) => response.on_disabled_hover_text(format!("{label}: {}", lowercase_first(lack))),
    }
}

fn lowercase_first(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

/// Makes a part that is painted by hand into a button.
pub fn painted(ui: &Ui, rect: Rect, id: egui::Id, label: &str, sense: Sense) -> Response {
    let response = ui.interact(rect, id, sense);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    if response.has_focus() {
        ui.painter().rect_stroke(rect, RADIUS, (1.0, theme::palette(ui.style()).accent), egui::StrokeKind::Outside);
    }
    response
}

pub fn flat(icon: &str) -> Button<'static> {
    Button::new(RichText::new(icon).size(15.0)).frame_when_inactive(false)
}

pub fn icon_button(ui: &mut Ui, icon: &str, label: &str) -> Response {
    labelled(ui, label, flat(icon)).on_hover_text(label)
}

/// For the one action that a panel or a dialog leads to.
pub fn primary(ui: &Ui, text: impl Into<String>) -> Button<'static> {
    let palette = theme::palette(ui.style());
    let text = theme::strong(text, theme::TEXT).color(palette.on_accent);
    Button::new((egui::Atom::grow(), text, egui::Atom::grow())).fill(palette.accent)
}

pub fn checkbox(ui: &mut Ui, value: &mut bool, text: &str) -> Response {
    let palette = theme::palette(ui.style());
    let scope = ui.scope(|ui| {
        let widgets = &mut ui.visuals_mut().widgets;
        widgets.inactive.bg_fill = palette.raised;
        for widget in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active] {
            widget.bg_stroke = egui::Stroke::new(1.0, palette.outline);
            widget.fg_stroke.width = 1.6;
        }
        ui.spacing_mut().interact_size.y = ui.spacing().icon_width;
        ui.checkbox(value, text)
    });
    scope.inner
}

/// Shares a row among some names, with the same space round each.
fn share_out(ui: &Ui, row: Rect, names: &[&str], font: &FontId) -> Vec<Rect> {
    let width_of = |name: &&str| ui.painter().layout_no_wrap((*name).into(), font.clone(), Default::default()).size().x;
    let widths: Vec<f32> = names.iter().map(width_of).collect();
    let padding = (row.width() - widths.iter().sum::<f32>()) / names.len() as f32;
    let mut left = row.left();
    let mut parts = Vec::new();
    for width in widths {
        parts.push(Rect::from_x_y_ranges(left..=left + width + padding, row.y_range()));
        left += width + padding;
    }
    parts
}

/// Options side by side, as wide as there is room. Returns the one that was clicked.
pub fn track(ui: &mut Ui, names: &[&str], chosen: Option<usize>) -> egui::InnerResponse<Option<usize>> {
    let palette = theme::palette(ui.style());
    let font = FontId::proportional(12.0);
    let (row, whole) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::hover());
    ui.painter().rect_filled(row, RADIUS, palette.raised);
    let mut clicked = None;
    for (index, part) in share_out(ui, row.shrink(2.0), names, &font).into_iter().enumerate() {
        let response = painted(ui, part, whole.id.with(index), names[index], Sense::click());
        let is_chosen = chosen == Some(index);
        if is_chosen || response.hovered() {
            ui.painter().rect_filled(part, RADIUS - 1.0, if is_chosen { palette.chosen } else { palette.hovered });
        }
        let ink = if is_chosen { palette.text } else { palette.quiet };
        ui.painter().text(part.center(), Align2::CENTER_CENTER, names[index], font.clone(), ink);
        if response.clicked() {
            clicked = Some(index);
        }
    }
    egui::InnerResponse::new(clicked, whole)
}

/// A track that sets a value. Returns whether it did.
pub fn options<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, choices: &[(T, &str)]) -> bool {
    let names: Vec<&str> = choices.iter().map(|(_, name)| *name).collect();
    let chosen = choices.iter().position(|(choice, _)| choice == value);
    let clicked = track(ui, &names, chosen).inner.filter(|&index| Some(index) != chosen);
    if let Some(index) = clicked {
        *value = choices[index].0;
    }
    clicked.is_some()
}

/// Underlined names. Returns whether one was clicked.
pub fn tabs<T: PartialEq + Copy>(ui: &mut Ui, width: f32, value: &mut T, choices: &[(T, &str)]) -> bool {
    let palette = theme::palette(ui.style());
    let font = FontId::proportional(theme::TEXT);
    let names: Vec<&str> = choices.iter().map(|(_, name)| *name).collect();
    let (row, whole) = ui.allocate_exact_size(vec2(width, ROW + GAP), Sense::hover());
    ui.painter().hline(row.x_range(), row.bottom() - 0.5, (1.0, palette.hovered));
    let mut is_clicked = false;
    for (part, &(choice, name)) in share_out(ui, row, &names, &font).into_iter().zip(choices) {
        let response = painted(ui, part, whole.id.with(name), name, Sense::click());
        if response.clicked() {
            *value = choice;
            is_clicked = true;
        }
        let ink = if choice == *value || response.hovered() { palette.text } else { palette.quiet };
        ui.painter().text(part.center(), Align2::CENTER_CENTER, name, font.clone(), ink);
        if choice == *value {
            ui.painter().hline(part.x_range(), row.bottom() - 1.0, (2.0, palette.text));
        }
    }
    is_clicked
}

/// An entry of a menu, with room for a tick.
pub fn menu_entry(name: &str, is_ticked: bool) -> Button<'static> {
    let tick = RichText::new(crate::widgets::icon::CHECK);
    Button::new((if is_ticked { tick } else { tick.color(egui::Color32::TRANSPARENT) }, name.to_owned()))
}

fn chevron(ui: &Ui, rect: Rect, _: &egui::style::WidgetVisuals, _is_open: bool) {
    let corners = [vec2(-4.0, -2.0), vec2(0.0, 2.0), vec2(4.0, -2.0)].map(|offset| rect.center() + offset);
    ui.painter().line(corners.into(), (1.4, theme::palette(ui.style()).quiet));
}

/// A menu of names that drops down from a field. Returns the one that was clicked.
pub fn drop_down(
    ui: &mut Ui,
    label: &str,
    width: f32,
    names: &[&str],
    chosen: Option<usize>,
) -> egui::InnerResponse<Option<usize>> {
    let shown = chosen.map_or("", |index| names[index]);
    let menu = egui::ComboBox::from_id_salt(label).selected_text(shown).width(width).truncate().icon(chevron);
    let opened = menu.show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut clicked = None;
        for (index, name) in names.iter().enumerate() {
            if labelled(ui, name, menu_entry(name, chosen == Some(index)).frame_when_inactive(false)).clicked() {
                clicked = Some(index);
            }
        }
        clicked
    });
    egui::InnerResponse::new(opened.inner.flatten(), opened.response)
}
