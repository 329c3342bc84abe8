//! What colours a layer: the field, its colour map and range or its classes, and its legend.

use crate::widgets::form::Form;
use crate::widgets::histogram::Histogram;
use crate::widgets::theme;
use egui::{Sense, pos2, vec2};
use tetrascope_core::data::Data;
use tetrascope_render::annotations::color_bar;
use tetrascope_scene::controls::{Controls, menu, optional};
use tetrascope_scene::{Coloring, Colormap, Content, FieldSource, Figure, Style};

#[derive(Clone, Copy, PartialEq)]
pub enum Choice<'a> {
    OneColor,
    OwnColors,
    Field(&'a str),
}

pub fn choices(content: &Content) -> Vec<(Choice<'_>, &str)> {
    let mut choices = Vec::new();
    if !matches!(content.data(), Data::Grid(_)) {
        choices.push((Choice::OneColor, "One colour"));
    }
    if content.has_colors() {
        choices.push((Choice::OwnColors, if content.data().texture().is_some() { "Texture" } else { "RGB" }));
    }
    choices.extend(content.fields.iter().map(|field| (Choice::Field(&field.name), field.name.as_str())));
    choices
}

impl<'a> Choice<'a> {
    pub fn of(style: &Style, content: &'a Content) -> Self {
        match style.field.as_ref().and_then(|name| content.field(name)) {
            Some(field) => Self::Field(&field.name),
            None if style.own_colors && content.has_colors() => Self::OwnColors,
            None => Self::OneColor,
        }
    }

    pub fn apply(self, style: &mut Style, content: &Content) {
        if let Self::Field(name) = self
            && let Some(field) = content.field(name)
        {
            style.show_field(field, content);
        } else {
            style.color_by(None);
            style.own_colors = self == Self::OwnColors;
        }
    }
}

/// A drag in the histogram moves the nearer end of the range.
fn range_editor(form: &mut Form, coloring: &Coloring) -> [f64; 2] {
    let mut range = coloring.range;
    let usual = Style { log: coloring.is_logarithmic, ..Style::default() }.range_for(coloring.field);
    let histogram = Histogram::show(form, "Histogram", &coloring.field.sample, usual, coloring.is_logarithmic);
    if let Some(at) = histogram.response.interact_pointer_pos() {
        let before = at.x - histogram.response.drag_delta().x;
        let [to_low, to_high] = range.map(|end| (histogram.x_of(end) - before).abs());
        range[usize::from(to_high < to_low)] = histogram.value_at(at.x);
    }
    let [from, to] = range.map(|end| pos2(histogram.x_of(end), histogram.area.bottom() + 2.0));
    form.painter().add(color_bar(coloring, from, to, vec2(0.0, 8.0)));
    for end in [from, to] {
        form.painter().vline(end.x, histogram.area.top()..=end.y + 8.0, (2.0, form.visuals().text_color()));
    }
    histogram.response.on_hover_text("How common each value is. Drag the ends of the colour map");
    let finest = if coloring.is_logarithmic { usual[0] / 10.0 } else { (usual[1] - usual[0]) / 200.0 };
    form.numbers("Range", &mut range, finest);
    range
}

fn color_map(form: &mut Form, style: &mut Style, coloring: &Coloring, is_paired: bool) {
    if !is_paired {
        menu(form, "Colour map", &mut style.colormap, &Colormap::ALL);
    }
    let range = range_editor(form, coloring);
    let mut is_locked = style.range.is_some() || range != coloring.range;
    if form.switch("Lock range", "Keep these ends when the time or the computation changes", &mut is_locked)
        || range != coloring.range
    {
        style.range = is_locked.then_some(range);
    }
    if !matches!(coloring.field.source, FieldSource::Axis(_)) {
        form.switch("Logarithmic", "Values of zero and less get the lowest colour", &mut style.log);
    }
    if !is_paired {
        form.switch("Reversed", "", &mut style.reverse);
    }
    let tip = "Give a colour to the places where the field has no value";
    optional(form, "Mark no data", tip, &mut style.no_data, [120, 124, 130], |form, color| {
        form.color("Its colour", color)
    });
}

/// A checkbox for each, if the layer is coloured by class.
pub fn classes(form: &mut Form, style: &mut Style, content: &Content) {
    let Some(coloring) = style.coloring(content).filter(|coloring| coloring.by_class) else { return };
    for &class in &coloring.field.classes {
        let name = coloring.field.class_name(class);
        let mut is_shown = !style.hidden_classes.contains(&class);
        form.horizontal(|ui| {
            let (swatch, _) = ui.allocate_exact_size(egui::Vec2::splat(16.0), Sense::hover());
            ui.painter().rect_filled(swatch, 3.0, theme::rgb(coloring.field.class_color(class)));
            Form::new(ui, &Figure::default()).switch(&name, "", &mut is_shown);
        });
        if is_shown {
            style.hidden_classes.remove(&class);
        } else {
            style.hidden_classes.insert(class);
        }
    }
}

pub fn legend(form: &mut Form, style: &mut Style) {
    form.text("Legend title", "", &mut style.legend_title, "The field's name");
    if style.legend_position.is_some() {
        form.filled_row("Legend's place", "", |ui| {
            if ui.button("Put it back").clicked() {
                style.legend_position = None;
            }
            ui.response()
        });
    }
}

pub fn edit(form: &mut Form, style: &mut Style, content: &Content, figure: &Figure) {
    let choices = choices(content);
    let mut choice = Choice::of(style, content);
    if choices.len() > 1 && menu(form, "Colour by", &mut choice, &choices) {
        choice.apply(style, content);
    }
    if choice == Choice::OneColor {
        form.color("Colour", &mut style.color);
    }
    let is_grid = matches!(content.data(), Data::Grid(_));
    if is_grid && content.fields.len() > 2 {
        let others = content.fields.iter().map(|field| (Some(field.name.clone()), field.name.as_str()));
        menu(
            form,
            "Together with",
            &mut style.second_field,
            &[(None, "Nothing")].into_iter().chain(others).collect::<Vec<_>>(),
        );
    }
    let colorings = style.colorings(content);
    let Some(coloring) = colorings.first() else { return };
    if style.field.is_none() {
        theme::heading(form, "Speed of the arrows");
    }
    if !coloring.field.classes.is_empty() && !is_grid {
        form.switch("As classes", "A colour for each value, which can be hidden", &mut style.by_class);
    }
    if coloring.by_class {
        classes(form, style, content);
    } else {
        color_map(form, style, coloring, colorings.len() > 1);
        form.text("Unit", "For the legend", &mut style.unit, &figure.unit_of(&coloring.field.name, ""));
    }
    legend(form, style);
}
