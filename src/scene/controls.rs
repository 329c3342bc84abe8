//! Labelled rows of controls, for operations and styles to describe themselves in without knowing the window.

use super::{Coloring, Style};
use glam::DVec3;
use std::ops::RangeInclusive;
use tetrascope_core::data::{Bounds, HalfSpace};

pub const AXES: [(usize, &str); 3] = [(0, "X"), (1, "Y"), (2, "Z")];

pub struct Scale {
    /// Of the slider.
    pub range: RangeInclusive<f64>,
    /// Of what may be typed.
    pub limits: RangeInclusive<f64>,
    pub logarithmic: bool,
    pub whole: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    /// These two are what the figure says that they are.
    Length,
    Time,
    Named(&'static str),
}

/// What the window provides. Those that return a `bool` tell whether the user changed the value.
pub trait Controls {
    /// Gives the number in the next row a unit.
    fn in_unit(&mut self, unit: Unit) -> &mut dyn Controls;
    fn fact(&mut self, label: &str, value: &str);
    fn switch(&mut self, label: &str, tip: &str, value: &mut bool) -> bool;
    fn slide(&mut self, label: &str, tip: &str, value: &mut f64, scale: Scale) -> bool;
    /// Numbers to drag or type, side by side.
    fn numbers(&mut self, label: &str, values: &mut [f64], speed: f64);
    /// A number above zero, of any size.
    fn positive_number(&mut self, label: &str, value: &mut f64);
    /// One of some names, side by side or in a menu. Returns the one that was clicked.
    fn choose(&mut self, label: &str, tip: &str, names: &[&str], chosen: Option<usize>, in_menu: bool)
    -> Option<usize>;
    /// The style's `opacities`, as a curve over the colour map.
    fn transfer_function(&mut self, style: &mut Style, coloring: &Coloring);
    /// Sets the rows that follow in by a step, or out again.
    fn indent(&mut self, inwards: bool);
    /// Rows that are out of sight until the title is clicked.
    fn folded(&mut self, title: &str, rows: &mut dyn FnMut(&mut dyn Controls));
    /// Rows whose labels also occur elsewhere.
    fn scope_of(&mut self, name: &str, rows: &mut dyn FnMut(&mut dyn Controls));
}

pub trait Number: Copy {
    const WHOLE: bool;
    const LARGEST: f64;
    fn widened(self) -> f64;
    fn nearest(value: f64) -> Self;
}

macro_rules! numbers {
    ($($kind:ty: $whole:literal),+) => {$(
        impl Number for $kind {
            const WHOLE: bool = $whole;
            const LARGEST: f64 = if $whole { u32::MAX as f64 } else { f32::MAX as f64 };

            fn widened(self) -> f64 {
                self as f64
            }

            fn nearest(value: f64) -> Self {
                (if $whole { value.round() } else { value }) as Self
            }
        }
    )+};
}

numbers!(f32: false, f64: false, u32: true, usize: true);

fn any_slider<T: Number>(
    ui: &mut dyn Controls,
    [label, tip]: [&str; 2],
    value: &mut T,
    range: RangeInclusive<T>,
    limits: RangeInclusive<f64>,
    logarithmic: bool,
) -> bool {
    let mut wide = value.widened();
    let range = range.start().widened()..=range.end().widened();
    let changed = ui.slide(label, tip, &mut wide, Scale { range, limits, logarithmic, whole: T::WHOLE });
    if changed {
        *value = T::nearest(wide);
    }
    changed
}

/// For a value that must stay in its range.
pub fn slider<T: Number>(
    ui: &mut dyn Controls,
    label: &str,
    tip: &str,
    value: &mut T,
    range: RangeInclusive<T>,
) -> bool {
    let limits = range.start().widened()..=range.end().widened();
    any_slider(ui, [label, tip], value, range, limits, false)
}

/// For a value of which the range is only the usual part. Any larger one may be typed.
pub fn open_slider<T: Number>(
    ui: &mut dyn Controls,
    label: &str,
    tip: &str,
    value: &mut T,
    range: RangeInclusive<T>,
) -> bool {
    let limits = range.start().widened()..=T::LARGEST;
    any_slider(ui, [label, tip], value, range, limits, false)
}

/// For a size or a count. Any that is above zero may be typed.
pub fn log_slider<T: Number>(
    ui: &mut dyn Controls,
    label: &str,
    tip: &str,
    value: &mut T,
    range: RangeInclusive<T>,
) -> bool {
    let least = if T::WHOLE { range.start().widened().min(2.0) } else { 1e-30 };
    any_slider(ui, [label, tip], value, range, least..=T::LARGEST, true)
}

/// The same, where nothing above the range makes sense.
pub fn capped_log_slider(
    ui: &mut dyn Controls,
    label: &str,
    tip: &str,
    value: &mut f64,
    range: RangeInclusive<f64>,
) -> bool {
    let limits = 1e-30..=*range.end();
    any_slider(ui, [label, tip], value, range, limits, true)
}

fn any_choice<T: PartialEq + Clone>(
    ui: &mut dyn Controls,
    [label, tip]: [&str; 2],
    value: &mut T,
    choices: &[(T, &str)],
    in_menu: bool,
) -> bool {
    let names: Vec<&str> = choices.iter().map(|(_, name)| *name).collect();
    let before = choices.iter().position(|(choice, _)| choice == value);
    match ui.choose(label, tip, &names, before, in_menu) {
        Some(index) if Some(index) != before => {
            *value = choices[index].0.clone();
            true
        }
        _ => false,
    }
}

/// A few choices side by side.
pub fn segments<T: PartialEq + Clone>(
    ui: &mut dyn Controls,
    label: &str,
    tip: &str,
    value: &mut T,
    choices: &[(T, &str)],
) -> bool {
    any_choice(ui, [label, tip], value, choices, false)
}

pub fn menu<T: PartialEq + Clone>(ui: &mut dyn Controls, label: &str, value: &mut T, choices: &[(T, &str)]) -> bool {
    any_choice(ui, [label, ""], value, choices, true)
}

/// A switch, and under it the controls of the value while it is on.
pub fn optional<C: Controls + ?Sized, T>(
    ui: &mut C,
    label: &str,
    tip: &str,
    value: &mut Option<T>,
    default: T,
    controls: impl FnOnce(&mut C, &mut T),
) {
    let mut on = value.is_some();
    if ui.switch(label, tip, &mut on) {
        *value = on.then_some(default);
    }
    if let Some(value) = value {
        ui.indent(true);
        controls(ui, value);
        ui.indent(false);
    }
}

pub fn vector(ui: &mut dyn Controls, label: &str, value: &mut DVec3, speed: f64) {
    ui.numbers(label, value.as_mut(), speed);
}

pub fn plane(ui: &mut dyn Controls, HalfSpace { point, normal }: &mut HalfSpace, speed: f64) {
    let axis = (0..3).find(|&axis| normal[axis].abs() == 1.0);
    match ui.choose("Across", "", &["X", "Y", "Z", "Flip"], axis, false) {
        Some(3) => *normal = -*normal,
        Some(axis) => *normal = DVec3::AXES[axis],
        None => {}
    }
    vector(ui, "Through", point, speed);
    let mut typed = *normal;
    vector(ui, "Normal", &mut typed, 0.01);
    if typed != DVec3::ZERO {
        *normal = typed;
    }
}

/// Two ends, of which each pushes the other.
pub fn range<T: Number>(ui: &mut dyn Controls, label: &str, [low, high]: [&mut T; 2], speed: f64) {
    let before = [low.widened(), high.widened()];
    let mut ends = before;
    ui.numbers(label, &mut ends, speed);
    if ends[0] > ends[1] {
        ends = [ends[usize::from(ends[0] == before[0])]; 2];
    }
    [*low, *high] = ends.map(T::nearest);
}

pub fn bounds(ui: &mut dyn Controls, bounds: &mut Bounds, speed: f64) {
    for (axis, label) in AXES {
        range(ui, label, [&mut bounds.low[axis], &mut bounds.high[axis]], speed);
    }
}
