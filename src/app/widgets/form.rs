//! Rows of a label and a control. Each row has a fixed place, so all controls end at one edge and none widens its panel.

use crate::widgets::theme::{self, GAP, INDENT, LABEL_WIDTH, NUMBER_WIDTH, ROW};
use crate::widgets::{buttons, fields, table, transfer};
use egui::{Align, Direction, Layout, Rect, Response, Sense, Slider, SliderClamping, Ui, vec2};
use tetrascope_scene::controls::{Controls, Scale, Unit};
use tetrascope_scene::numbers::{fixed, number};
use tetrascope_scene::{Coloring, Figure, Style};

/// Three numbers of more characters do not fit beside a label.
const LONGEST_OF_THREE: usize = 6;

/// A `Ui` that has the rows of `Controls` too.
pub struct Form<'a> {
    ui: &'a mut Ui,
    /// Of lengths and of times.
    units: [String; 2],
    next_unit: Option<Unit>,
    indent: f32,
}

impl std::ops::Deref for Form<'_> {
    type Target = Ui;

    fn deref(&self) -> &Ui {
        self.ui
    }
}

impl std::ops::DerefMut for Form<'_> {
    fn deref_mut(&mut self) -> &mut Ui {
        self.ui
    }
}

/// A `Ui` for one rectangle, which cuts off what does not fit.
pub fn within(ui: &mut Ui, rect: Rect, layout: Layout) -> Ui {
    let mut part = ui.new_child(egui::UiBuilder::new().max_rect(rect).layout(layout));
    part.shrink_clip_rect(rect.expand(2.0));
    part.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
    part
}

/// The same, for one control that fills it.
fn filling(ui: &mut Ui, rect: Rect) -> Ui {
    let mut part = within(ui, rect, Layout::centered_and_justified(Direction::LeftToRight));
    part.spacing_mut().button_padding.x = 2.0;
    part
}

impl<'a> Form<'a> {
    pub fn new(ui: &'a mut Ui, figure: &Figure) -> Self {
        Self { ui, units: [figure.length_unit.clone(), figure.time_unit.clone()], next_unit: None, indent: 0.0 }
    }

    fn take_suffix(&mut self) -> String {
        fields::suffix(match self.next_unit.take() {
            Some(Unit::Length) => &self.units[0],
            Some(Unit::Time) => &self.units[1],
            Some(Unit::Named(name)) => name,
            None => "",
        })
    }

    fn next_rows(&mut self, count: u8) -> Rect {
        self.ui.allocate_space(vec2(self.ui.available_width(), f32::from(count) * ROW)).1
    }

    fn name(&mut self, rect: Rect, label: &str, tip: &str) -> Response {
        let rect = rect.with_min_x(rect.left() + self.indent);
        let mut ui = within(self.ui, rect, Layout::left_to_right(Align::Center));
        let name = ui.add(egui::Label::new(theme::quiet(label)).sense(Sense::CLICK));
        if tip.is_empty() { name } else { name.on_hover_text(tip) }
    }

    /// Adds a row with its label. Returns that, and the place for the control.
    fn start_row(&mut self, label: &str, tip: &str) -> (Response, Rect) {
        let row = self.next_rows(1);
        let name = self.name(row.with_max_x(row.left() + LABEL_WIDTH), label, tip);
        (name, row.with_min_x(row.left() + LABEL_WIDTH + GAP))
    }

    pub fn row(&mut self, label: &str, tip: &str, control: impl FnOnce(&mut Ui) -> Response) -> Response {
        let (name, rect) = self.start_row(label, tip);
        control(&mut within(self.ui, rect, Layout::left_to_right(Align::Center))).labelled_by(name.id)
    }

    /// A row with one control that fills its place.
    pub fn filled_row(&mut self, label: &str, tip: &str, control: impl FnOnce(&mut Ui) -> Response) -> Response {
        let (name, rect) = self.start_row(label, tip);
        control(&mut filling(self.ui, rect)).labelled_by(name.id)
    }

    pub fn text(&mut self, label: &str, tip: &str, text: &mut String, hint: &str) {
        self.row(label, tip, |ui| {
            let field = egui::TextEdit::singleline(text).hint_text(hint).char_limit(200).margin(vec2(6.0, GAP));
            ui.add(field.desired_width(ui.available_width()))
        });
    }

    pub fn color(&mut self, label: &str, color: &mut [u8; 3]) {
        self.row(label, "", |ui| {
            ui.spacing_mut().interact_size.x = ui.available_width();
            ui.color_edit_button_srgb(color)
        });
    }

    pub fn count(&mut self, label: &str, value: &mut u32, limits: std::ops::RangeInclusive<u32>, unit: &str) -> bool {
        self.filled_row(label, "", |ui| fields::count(ui, label, value, limits, unit)).changed()
    }

    /// Makes a form like this one in a part of its `Ui`.
    fn nesting(&self) -> impl FnOnce(&mut Ui) -> Form + use<> {
        let units = self.units.clone();
        let indent = self.indent;
        move |ui| Form { ui, units, next_unit: None, indent }
    }
}

impl Controls for Form<'_> {
    fn in_unit(&mut self, unit: Unit) -> &mut dyn Controls {
        self.next_unit = Some(unit);
        self
    }

    fn fact(&mut self, label: &str, value: &str) {
        table::row(self, label, value);
    }

    fn switch(&mut self, label: &str, tip: &str, value: &mut bool) -> bool {
        let row = self.next_rows(1);
        let name = self.name(row.with_max_x(row.right() - ROW), label, tip);
        *value ^= name.clicked();
        let mut ui = within(self.ui, row, Layout::right_to_left(Align::Center));
        buttons::checkbox(&mut ui, value, "").labelled_by(name.id).changed() || name.clicked()
    }

    /// The slider leaves a value from outside its range alone, be it typed or from a file.
    fn slide(&mut self, label: &str, tip: &str, value: &mut f64, scale: Scale) -> bool {
        let suffix = self.take_suffix();
        let mut slider = Slider::new(value, scale.range).clamping(SliderClamping::Never).logarithmic(scale.logarithmic);
        if scale.whole {
            slider = slider.integer();
        }
        let slider = slider.update_while_editing(false).custom_formatter(|value, _| number(value)).suffix(suffix);
        let response = self.row(label, tip, |ui| {
            ui.spacing_mut().slider_width = ui.available_width() - NUMBER_WIDTH - 2.0 * GAP;
            ui.spacing_mut().item_spacing.x = 2.0 * GAP;
            ui.spacing_mut().interact_size.x = NUMBER_WIDTH;
            ui.spacing_mut().button_padding.x = 2.0;
            ui.visuals_mut().selection.bg_fill = theme::palette(ui.style()).outline;
            ui.add(slider.handle_shape(egui::style::HandleShape::Rect { aspect_ratio: 0.45 }))
        });
        fields::keep_within(&response, label, value, scale.limits);
        response.changed()
    }

    fn numbers(&mut self, label: &str, values: &mut [f64], speed: f64) {
        let is_long = |value: &f64| fixed(*value, fields::decimals_for(speed)).len() > LONGEST_OF_THREE;
        let is_stacked = values.len() > 2 && values.iter().any(is_long);
        let rows = self.next_rows(1 + u8::from(is_stacked));
        let name = self.name(Rect::from_min_size(rows.min, vec2(LABEL_WIDTH, ROW)), label, "");
        let corner = if is_stacked { vec2(self.indent, ROW) } else { vec2(LABEL_WIDTH + GAP, 0.0) };
        let width = (rows.width() - corner.x + GAP) / values.len() as f32;
        for (index, value) in values.iter_mut().enumerate() {
            let cell = Rect::from_min_size(rows.min + corner + vec2(index as f32 * width, 0.0), vec2(width - GAP, ROW));
            filling(self.ui, cell).add(fields::draggable(value, speed)).labelled_by(name.id);
        }
    }

    fn positive_number(&mut self, label: &str, value: &mut f64) {
        let speed = *value / 200.0;
        let field = egui::DragValue::new(value).speed(speed).range(1e-30..=1e30).suffix(self.take_suffix());
        self.filled_row(label, "", |ui| {
            ui.add(field.update_while_editing(false).custom_formatter(|value, _| number(value)))
        });
    }

    fn choose(
        &mut self,
        label: &str,
        tip: &str,
        names: &[&str],
        chosen: Option<usize>,
        in_menu: bool,
    ) -> Option<usize> {
        let mut clicked = None;
        self.row(label, tip, |ui| {
            let shown = if in_menu {
                buttons::drop_down(ui, label, ui.available_width(), names, chosen)
            } else {
                buttons::track(ui, names, chosen)
            };
            clicked = shown.inner;
            shown.response
        });
        clicked
    }

    fn transfer_function(&mut self, style: &mut Style, coloring: &Coloring) {
        transfer::edit(self, style, coloring);
    }

    fn indent(&mut self, inwards: bool) {
        self.indent += if inwards { INDENT } else { -INDENT };
    }

    fn folded(&mut self, title: &str, rows: &mut dyn FnMut(&mut dyn Controls)) {
        let nest = self.nesting();
        egui::CollapsingHeader::new(title).show_unindented(self.ui, |ui| rows(&mut nest(ui)));
    }

    fn scope_of(&mut self, name: &str, rows: &mut dyn FnMut(&mut dyn Controls)) {
        let nest = self.nesting();
        self.ui.push_id(name, |ui| rows(&mut nest(ui)));
    }
}
