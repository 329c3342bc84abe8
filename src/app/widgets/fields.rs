//! Fields for numbers, and the note that says when a typed one was out of bounds.

use egui::emath::Numeric;
use egui::{DragValue, Response, Ui};
use std::ops::RangeInclusive;
use tetrascope_scene::numbers::{fixed, number};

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

/// What follows a number.
pub fn suffix(unit: &str) -> String {
    if unit.is_empty() || unit == "°" { unit.into() } else { format!(" {unit}") }
}

/// A whole number to drag or type.
pub fn count(ui: &mut Ui, label: &str, value: &mut u32, limits: RangeInclusive<u32>, unit: &str) -> Response {
    let response = ui.add(DragValue::new(value).suffix(suffix(unit)).update_while_editing(false));
    keep_within(&response, label, value, limits);
    response
}

/// The decimals that a drag at this speed changes.
pub fn decimals_for(speed: f64) -> usize {
    (-speed.log10()).ceil().clamp(0.0, 9.0) as usize
}

/// A number to drag or type, shown to the digit that a drag changes.
pub fn draggable(value: &mut f64, speed: f64) -> DragValue<'_> {
    let decimals = decimals_for(speed);
    DragValue::new(value)
        .speed(speed)
        .update_while_editing(false)
        .custom_formatter(move |value, _| fixed(value, decimals))
}
