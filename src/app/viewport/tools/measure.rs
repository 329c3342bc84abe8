//! Probing, measuring, and placing plots. What is finished stays in the style of the layer on which it was started.

use crate::viewport::overlay::Overlay;
use crate::viewport::picker::Hit;
use crate::widgets::{buttons, icon, table, theme};
use crate::workspace::Workspace;
use egui::Ui;
use glam::DVec3;
use std::sync::Arc;
use tetrascope_scene::numbers::{number, quantity};
use tetrascope_scene::operations::need;
use tetrascope_scene::{Figure, Layer, LayerId, Lengths, Measurement, Style, Up};

/// The kind of measurement that clicks make.
#[derive(Clone, Copy, PartialEq)]
pub enum Gauge {
    Distance,
    Angle,
    Area,
    Profile,
    History,
}

/// Returns the layer, and the measurement's place in its list.
fn keep(measurement: Measurement, marks: &mut Vec<Hit>, workspace: &mut Workspace) -> Option<(LayerId, usize)> {
    let id = std::mem::take(marks).first()?.layer;
    let measurements = Arc::make_mut(&mut workspace.scene.layer_mut(id)?.style.as_mut()?.measurements);
    measurements.push(measurement);
    Some((id, measurements.len() - 1))
}

fn points_of(marks: &[Hit]) -> Vec<DVec3> {
    marks.iter().map(|hit| hit.point).collect()
}

impl Gauge {
    /// Keeps the marks as a measurement, if there are enough of them. An area is closed by a button instead.
    pub fn complete(self, marks: &mut Vec<Hit>, workspace: &mut Workspace) -> Option<(LayerId, usize)> {
        let measurement = match (self, &points_of(marks)[..]) {
            (Self::Distance, &[from, to]) => Measurement::Distance([from, to]),
            (Self::Angle, &[from, corner, to]) => Measurement::Angle([from, corner, to]),
            (Self::Profile, &[from, to]) => Measurement::Profile([from, to]),
            (Self::History, &[point]) => Measurement::History(point),
            _ => return None,
        };
        keep(measurement, marks, workspace)
    }

    fn hint(self) -> &'static str {
        match self {
            Self::Distance => "Click two points.",
            Self::Angle => "Click three points, with the corner second.",
            Self::Area => "Click round the outline, and then close it.",
            Self::Profile => {
                "Click the ends of a line. On a flow, each goes half way to the wall behind. They can be dragged afterwards."
            }
            Self::History => "Click a point in a flow, or on a result that comes from one.",
        }
    }

    fn choose(&mut self, ui: &mut Ui, choices: &[(Self, &str)], marks: &mut Vec<Hit>) {
        if buttons::options(ui, self, choices) {
            marks.clear();
        }
        theme::hint(ui, self.hint());
    }
}

/// A field's value with its unit. Whole numbers keep all their digits.
pub fn value_text(name: &str, value: f64, style: &Style, figure: &Figure) -> String {
    let unit = figure.unit_of(name, if style.field.as_deref() == Some(name) { &style.unit } else { "" });
    match value {
        _ if !value.is_finite() => "no data".into(),
        _ if unit.is_empty() && value.abs() >= 1e4 => format!("{}", (value * 1e3).round() / 1e3),
        _ if unit.is_empty() => number(value),
        _ => quantity(value, &unit),
    }
}

pub fn probe_card(ui: &mut Ui, marks: &mut Vec<Hit>, workspace: &mut Workspace) {
    let figure = &workspace.scene.figure;
    let probed = marks.first().and_then(|hit| Some((hit, workspace.scene.layer(hit.layer)?)));
    let Some((hit, layer, (content, style))) = probed.and_then(|(hit, layer)| Some((hit, layer, layer.item()?))) else {
        return theme::hint(ui, "Click to see a point's coordinates and values.");
    };
    let mut rows =
        vec![("Layer", layer.name.clone()), ("At", Lengths { content: &content, figure }.position(hit.point))];
    rows.extend(hit.values.iter().map(|(name, value)| (name.as_str(), value_text(name, *value, &style, figure))));
    egui::ScrollArea::vertical()
        .max_height(320.0)
        .min_scrolled_height(320.0)
        .show(ui, |ui| table::titled(ui, "Values", &rows));
    if ui.button("Keep this point").clicked() {
        keep(Measurement::Point(hit.point), marks, workspace);
    }
}

/// A layer's measurements, the latest first, each with buttons that copy and remove it.
pub fn list(ui: &mut Ui, layer: &mut Layer, figure: &Figure, up: Up) {
    let (Some(content), Some(style)) = (layer.content().cloned(), &mut layer.style) else { return };
    let mut removed = None;
    for (index, measurement) in style.measurements.iter().enumerate().rev() {
        let rows = measurement.rows(Lengths { content: &content, figure }, up.vector());
        let name = format!("{} {}", rows[0].0.to_lowercase(), index + 1);
        let actions = |ui: &mut Ui| {
            if buttons::icon_button(ui, icon::REMOVE, &format!("Remove {name}")).clicked() {
                removed = Some(index);
            }
            if buttons::icon_button(ui, icon::COPY, &format!("Copy {name}")).clicked() {
                ui.ctx().copy_text(table::as_text(&rows));
            }
        };
        egui::Sides::new().show(ui, |ui| ui.label(theme::heading_text(&name)), actions);
        table::rows(ui, &rows);
    }
    if let Some(index) = removed {
        Arc::make_mut(&mut style.measurements).remove(index);
    }
}

pub fn card(ui: &mut Ui, gauge: &mut Gauge, marks: &mut Vec<Hit>, workspace: &mut Workspace, up: Up) {
    gauge.choose(ui, &[(Gauge::Distance, "Distance"), (Gauge::Angle, "Angle"), (Gauge::Area, "Area")], marks);
    if *gauge == Gauge::Area {
        let label = "Close the outline";
        if buttons::offered(ui, label, buttons::primary(ui, label), need(marks.len() > 2, "Needs three corners"))
            .clicked()
        {
            keep(Measurement::Area(points_of(marks)), marks, workspace);
        }
    }
    let scene = &mut workspace.scene;
    egui::ScrollArea::vertical().max_height(260.0).min_scrolled_height(260.0).show(ui, |ui| {
        for layer in scene.layers.iter_mut().filter(|layer| layer.visible) {
            list(ui, layer, &scene.figure, up);
        }
    });
}

pub fn plot_card(ui: &mut Ui, gauge: &mut Gauge, marks: &mut Vec<Hit>) {
    gauge.choose(ui, &[(Gauge::Profile, "Along a line"), (Gauge::History, "Over time")], marks);
}

pub fn plot_handles(overlay: &Overlay, workspace: &mut Workspace) {
    let mut number = 0;
    for layer in workspace.scene.layers.iter_mut().filter(|layer| layer.visible) {
        let Some(style) = &mut layer.style else { continue };
        for (index, plot) in
            style.measurements.clone().iter().enumerate().filter(|(_, measurement)| measurement.is_plot())
        {
            number += 1;
            for (end, &point) in plot.points().iter().enumerate() {
                if let Some(moved) = overlay.drag_dot(&format!("Point {} of plot {number}", end + 1), point) {
                    Arc::make_mut(&mut style.measurements)[index].points_mut()[end] += moved;
                }
            }
        }
    }
}
