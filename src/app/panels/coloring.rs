//! What colours a layer, and the one editor of a field's colour map.

use crate::widgets::controls::Form;
use crate::widgets::forms::{row, unit_field};
use crate::widgets::theme;
use egui::{Rect, Sense, Ui, pos2, vec2};
use tetrascope_core::data::Data;
use tetrascope_render::annotations::{color_bar, unit};
use tetrascope_scene::controls::{Controls, menu, optional};
use tetrascope_scene::numbers::number;
use tetrascope_scene::{Colormap, Content, Figure, Style};

const BINS: usize = 64;

pub fn edit(ui: &mut Form, style: &mut Style, content: &Content, figure: &Figure) {
    let has_colors = content.data().points().is_some_and(|points| points.colors().is_some());
    let is_grid = matches!(content.data(), Data::Grid(_));
    let mut choices = Vec::new();
    if !is_grid {
        choices.push(((None, false), "One colour"));
    }
    if has_colors {
        choices.push(((None, true), "Its own colours"));
    }
    choices.extend(content.fields.iter().map(|shown| ((Some(shown.name().to_owned()), false), shown.name())));
    let field = style.coloring(content).map(|(name, _)| name.to_owned());
    let mut choice = (field.clone(), field.is_none() && has_colors && style.own_colors);
    if choices.len() > 1 && menu(ui, "Colour by", &mut choice, &choices) {
        (style.field, style.own_colors) = choice.clone();
        style.range = None;
        style.second_field = None;
        style.unit = String::new();
    }
    let Some((name, range)) = style.coloring(content).map(|(name, range)| (name.to_owned(), range)) else {
        if !choice.1 {
            row(ui, "Colour", "", |ui| ui.color_edit_button_srgb(&mut style.color));
        }
        return;
    };
    if is_grid && content.data().fields().len() > 2 {
        let others = content.data().fields().iter().map(|field| (Some(field.name.clone()), field.name.as_str()));
        menu(
            ui,
            "Together with",
            &mut style.second_field,
            &[(None, "Nothing")].into_iter().chain(others).collect::<Vec<_>>(),
        );
    }
    if style.shown_fields(content).len() == 1 {
        menu(ui, "Colour map", &mut style.colormap, &Colormap::ALL);
    }
    let Some(shown) = content.field(&name) else { return };
    let mut edited = range;
    let colormap = style.first_colormap(content);
    histogram(ui, &shown.sample, shown.range, &mut edited, colormap);
    row(ui, "Range", "The values at the ends of the colour map", |ui| {
        let speed = (range[1] - range[0]).abs().max(1e-6) / 200.0;
        let [low, high] = edited
            .each_mut()
            .map(|end| ui.add(egui::DragValue::new(end).speed(speed).custom_formatter(|value, _| number(value))));
        high.labelled_by(low.id);
        low
    });
    let mut locked = style.range.is_some() || edited != range;
    ui.switch("Lock range", "Keep these ends when the time or the computation changes", &mut locked);
    style.range = locked.then_some(edited);
    unit_field(ui, "Unit", "For the legend", &mut style.unit, &unit(&name, "", figure));
    optional(
        ui,
        "Mark no data",
        "Give a colour to the places where the field has no value",
        &mut style.no_data,
        [120, 124, 130],
        |ui, color| {
            row(ui, "No-data colour", "", |ui| ui.color_edit_button_srgb(color));
        },
    );
}

/// The values over the span that is `usual` for them. A drag moves the nearer end of the range.
fn histogram(ui: &mut Ui, values: &[f32], usual: [f32; 2], range: &mut [f32; 2], colormap: Colormap) {
    let (outer, response) = ui.allocate_exact_size(vec2(ui.available_width(), 62.0), Sense::drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Histogram"));
    let area = outer.shrink(5.0);
    let spread = (usual[1] - usual[0]).max(1e-6 * usual[0].abs()).max(1e-30);
    let low = usual[0] - 0.1 * spread;
    let span = 1.2 * spread;
    let x_of = |value: f32| egui::lerp(area.x_range(), ((value - low) / span).clamp(0.0, 1.0));
    if let Some(at) = response.interact_pointer_pos() {
        let before = at.x - response.drag_delta().x;
        let end = usize::from((x_of(range[1]) - before).abs() < (x_of(range[0]) - before).abs());
        range[end] = low + span * ((at.x - area.left()) / area.width()).clamp(0.0, 1.0);
    }
    let mut counts = [0.0f32; BINS];
    for value in values.iter().filter(|value| value.is_finite()) {
        counts[(((value - low) / span * BINS as f32) as usize).min(BINS - 1)] += 1.0;
    }
    let painter = ui.painter();
    let most = counts.into_iter().fold(1.0, f32::max);
    let floor = area.bottom() - 10.0;
    painter.rect_filled(outer, 5.0, theme::raised(ui.style()));
    for (bin, count) in counts.into_iter().enumerate() {
        let [left, right] = [bin, bin + 1].map(|edge| egui::lerp(area.x_range(), edge as f32 / BINS as f32));
        let top = floor - (count / most).sqrt() * (floor - area.top());
        painter.rect_filled(
            Rect::from_min_max(pos2(left, top), pos2(right - 0.6, floor)),
            0.0,
            ui.visuals().weak_text_color(),
        );
    }
    let [from, to] = range.map(|end| pos2(x_of(end), floor + 2.0));
    painter.add(color_bar(colormap, from, to, vec2(0.0, 8.0)));
    for end in [from, to] {
        painter.vline(end.x, area.y_range(), (2.0, theme::ACCENT));
    }
    response.on_hover_text("How common each value is. Drag the ends of the colour map");
}
