//! The rows, buttons and fields from which the panels are built.

use crate::widgets::theme;
use egui::emath::Numeric;
use egui::{Response, Role, Slider, SliderClamping, Ui, WidgetInfo};
use std::ops::RangeInclusive;
use tetrascope_scene::numbers::number;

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

/// A slider that leaves a value from outside its range alone, be it typed or from a file. See `keep_within`.
pub fn ranged<T: Numeric>(value: &mut T, range: RangeInclusive<T>) -> Slider<'_> {
    let slider = Slider::new(value, range).clamping(SliderClamping::Never).update_while_editing(false);
    slider.custom_formatter(|value, _| number(value))
}

fn note_id() -> egui::Id {
    egui::Id::unique("limit note")
}

/// Brings a value that `response` has changed within its limits. If it was typed, `take_note` says so.
pub fn keep_within<T: Numeric>(response: &Response, label: &str, value: &mut T, limits: RangeInclusive<T>) {
    let given = value.to_f64();
    let kept = given.max(limits.start().to_f64()).min(limits.end().to_f64());
    if !response.changed() || kept == given {
        return;
    }
    *value = T::from_f64(kept);
    if !response.dragged() {
        let note = format!("{label} cannot be {}, so it is {}.", number(given), number(kept));
        response.ctx.data_mut(|data| data.insert_temp(note_id(), note));
    }
}

pub fn take_note(context: &egui::Context) -> Option<String> {
    context.data_mut(|data| data.remove_temp(note_id()))
}

/// A whole number to drag or type, with its unit.
pub fn count_field(ui: &mut Ui, label: &str, value: &mut u32, limits: RangeInclusive<u32>, unit: &str) -> Response {
    let response = ui.add(egui::DragValue::new(value).suffix(format!(" {unit}")).update_while_editing(false));
    keep_within(&response, label, value, limits);
    response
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
