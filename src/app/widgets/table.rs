//! Tables of names and values, which can be copied.

use crate::widgets::theme::{self, GAP};
use crate::widgets::{buttons, form, icon};
use egui::{Align, FontId, Label, Layout, Ui, vec2};

/// A value that is too long for the room beside its name goes on in further lines.
pub fn row(ui: &mut Ui, name: &str, value: &str) {
    let font = FontId::proportional(theme::TEXT);
    let ink = theme::palette(ui.style()).text;
    let width = ui.available_width();
    let name_width = ui.painter().layout_no_wrap(name.into(), font.clone(), ink).size().x.min(0.65 * width).ceil();
    let mut job = egui::text::LayoutJob::simple(value.into(), font, ink, width - name_width - 3.0 * GAP);
    job.halign = Align::RIGHT;
    let text = ui.painter().layout_job(job);
    let (_, rect) = ui.allocate_space(vec2(width, text.size().y));
    let mut left = form::within(ui, rect.with_max_x(rect.left() + name_width + 1.0), Layout::top_down(Align::LEFT));
    left.label(theme::quiet(name));
    form::within(ui, rect, Layout::top_down(Align::RIGHT)).add(Label::new(text).selectable(true));
}

pub fn rows(ui: &mut Ui, rows: &[(impl AsRef<str>, String)]) {
    for (name, value) in rows {
        row(ui, name.as_ref(), value);
    }
}

/// With tabs between the columns, as spreadsheets take it.
pub fn as_text(rows: &[(impl AsRef<str>, String)]) -> String {
    let cell = |text: &str| text.replace(['\t', '\n', '\r'], " ");
    rows.iter().map(|(name, value)| format!("{}\t{}\n", cell(name.as_ref()), cell(value))).collect()
}

/// Under a heading, with a button that copies it.
pub fn titled(ui: &mut Ui, title: &str, table: &[(impl AsRef<str>, String)]) {
    if table.is_empty() {
        return;
    }
    ui.add_space(GAP);
    let copy = |ui: &mut Ui| buttons::icon_button(ui, icon::COPY, &format!("Copy {}", title.to_lowercase())).clicked();
    let (_, is_copied) = egui::Sides::new().show(ui, |ui| ui.label(theme::heading_text(title)), copy);
    if is_copied {
        ui.ctx().copy_text(as_text(table));
    }
    rows(ui, table);
}
