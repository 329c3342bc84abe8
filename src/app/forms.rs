//! Labelled rows of controls, from which the properties panel is built.

pub use crate::render::annotations::number;

use super::theme;
use egui::emath::Numeric;
use egui::{Response, Role, Slider, SliderClamping, Ui, WidgetInfo};
use std::ops::RangeInclusive;

const LABEL_WIDTH: f32 = 96.0;

pub fn heading(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(theme::strong(title.to_uppercase(), 10.5).weak().extra_letter_spacing(0.8));
}

pub fn row(ui: &mut Ui, label: &str, tip: &str, control: impl FnOnce(&mut Ui) -> Response) -> Response {
    let inner = ui.horizontal(|ui| {
        let name = ui.label(theme::quiet(label));
        ui.add_space((LABEL_WIDTH - name.rect.width()).max(0.0));
        let name = if tip.is_empty() { name } else { name.on_hover_text(tip) };
        control(ui).labelled_by(name.id)
    });
    inner.inner
}

pub fn fact(ui: &mut Ui, label: &str, value: impl Into<String>) {
    ui.spacing_mut().interact_size.y -= 9.0;
    row(ui, label, "", |ui| ui.add(egui::Label::new(value.into()).truncate()));
    ui.spacing_mut().interact_size.y += 9.0;
}

/// A slider that leaves a value from outside its range alone.
pub fn ranged<T: Numeric>(value: &mut T, range: RangeInclusive<T>) -> Slider<'_> {
    Slider::new(value, range).clamping(SliderClamping::Edits).custom_formatter(|value, _| number(value))
}

pub fn slider<T: Numeric>(ui: &mut Ui, label: &str, tip: &str, value: &mut T, range: RangeInclusive<T>) -> bool {
    row(ui, label, tip, |ui| ui.add(ranged(value, range))).changed()
}

pub fn log_slider<T: Numeric>(ui: &mut Ui, label: &str, tip: &str, value: &mut T, range: RangeInclusive<T>) -> bool {
    row(ui, label, tip, |ui| ui.add(ranged(value, range).logarithmic(true))).changed()
}

pub fn switch(ui: &mut Ui, label: &str, tip: &str, value: &mut bool) -> bool {
    row(ui, label, tip, |ui| ui.checkbox(value, "")).changed()
}

/// A few choices side by side.
pub fn segments<T: PartialEq + Copy>(
    ui: &mut Ui,
    label: &str,
    tip: &str,
    value: &mut T,
    choices: &[(T, &str)],
) -> bool {
    let before = *value;
    row(ui, label, tip, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.scope(|ui| choices.iter().for_each(|&(choice, name)| _ = ui.selectable_value(value, choice, name))).response
    });
    *value != before
}

pub fn menu<T: PartialEq + Clone>(ui: &mut Ui, label: &str, value: &mut T, choices: &[(T, &str)]) -> bool {
    let (before, current) =
        (value.clone(), choices.iter().find(|(choice, _)| choice == value).map_or("", |(_, name)| name));
    row(ui, label, "", |ui| {
        let list = |ui: &mut Ui| {
            choices.iter().for_each(|(choice, name)| _ = ui.selectable_value(value, choice.clone(), *name))
        };
        egui::ComboBox::from_id_salt(label).selected_text(current).truncate().show_ui(ui, list).response
    });
    *value != before
}

/// A button that screen readers know by `label` alone, whatever it shows.
pub fn labelled(ui: &mut Ui, label: &str, button: egui::Button) -> Response {
    let response = ui.add(button);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), label));
    response
}

pub fn icon_button(ui: &mut Ui, icon: &str, label: &str) -> Response {
    labelled(ui, label, egui::Button::new(icon).frame_when_inactive(false)).on_hover_text(label)
}

/// With commas between the thousands.
pub fn count(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", self::count(count / 1000), count % 1000) }
}

/// A switch, and under it the controls of the value while it is on.
pub fn optional<T>(
    ui: &mut Ui,
    label: &str,
    tip: &str,
    value: &mut Option<T>,
    default: T,
    controls: impl FnOnce(&mut Ui, &mut T),
) {
    let mut on = value.is_some();
    if switch(ui, label, tip, &mut on) {
        *value = on.then_some(default);
    }
    if let Some(value) = value {
        controls(ui, value);
    }
}

/// A number to drag or type, shown to the digit that a drag changes.
pub fn draggable<T: Numeric>(ui: &mut Ui, value: &mut T, speed: f64) -> Response {
    let decimals = (-speed.log10()).ceil().clamp(0.0, 9.0) as usize;
    ui.add(
        egui::DragValue::new(value)
            .speed(speed)
            .update_while_editing(false)
            .custom_formatter(move |value, _| format!("{value:.decimals$}")),
    )
}

pub fn vector(ui: &mut Ui, label: &str, value: &mut glam::DVec3, speed: f64) {
    for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
        row(ui, &format!("{label} {name}"), "", |ui| draggable(ui, &mut value[axis], speed));
    }
}

/// Two ends that cannot pass each other.
pub fn range<T: Numeric>(ui: &mut Ui, label: &str, [low, high]: [&mut T; 2], speed: f64) {
    row(ui, label, "", |ui| {
        let first = draggable(ui, low, speed);
        if *low > *high {
            *high = *low;
        }
        draggable(ui, high, speed).labelled_by(first.id);
        if *high < *low {
            *low = *high;
        }
        first
    });
}

pub fn bounds(ui: &mut Ui, bounds: &mut crate::data::Bounds, speed: f64) {
    for (axis, label) in ["X", "Y", "Z"].into_iter().enumerate() {
        range(ui, label, [&mut bounds.low[axis], &mut bounds.high[axis]], speed);
    }
}

/// A number above zero, of any size.
pub fn number_field(ui: &mut Ui, label: &str, value: &mut f64) {
    let speed = *value / 200.0;
    let field = egui::DragValue::new(value).speed(speed).range(1e-30..=1e30).update_while_editing(false);
    row(ui, label, "", |ui| ui.add(field.custom_formatter(|value, _| number(value))));
}

/// A button as wide as the panel.
pub fn wide_button(ui: &mut Ui, label: &str, text: String) -> Response {
    labelled(
        ui,
        label,
        egui::Button::new((text, egui::Atom::grow())).min_size(egui::vec2(ui.available_width(), 26.0)).truncate(),
    )
}

/// A few characters that name a unit.
pub fn unit_field(ui: &mut Ui, label: &str, tip: &str, unit: &mut String, usual: &str) {
    row(ui, label, tip, |ui| {
        ui.add(egui::TextEdit::singleline(unit).hint_text(usual).char_limit(16).desired_width(90.0))
    });
}

pub fn play_button(ui: &mut Ui, what: &str, playing: &mut bool) {
    let (icon, verb) = if *playing { (theme::icon::PAUSE, "Pause") } else { (theme::icon::PLAY, "Play") };
    *playing ^= labelled(ui, &format!("{verb} {what}"), egui::Button::new(icon))
        .on_hover_text(format!("{verb} {what}"))
        .clicked();
}
