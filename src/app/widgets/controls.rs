//! The controls that operations and styles ask for, as egui draws them.

use crate::widgets::forms::{draggable, keep_within, ranged, row};
use egui::Ui;
use tetrascope_scene::controls::{Controls, Scale};
use tetrascope_scene::numbers::number;
use tetrascope_scene::{Colormap, Style};

/// A `Ui` that has the rows of `Controls` too.
pub struct Form<'a>(pub &'a mut Ui);

impl std::ops::Deref for Form<'_> {
    type Target = Ui;

    fn deref(&self) -> &Ui {
        self.0
    }
}

impl std::ops::DerefMut for Form<'_> {
    fn deref_mut(&mut self) -> &mut Ui {
        self.0
    }
}

impl Controls for Form<'_> {
    fn fact(&mut self, label: &str, value: &str) {
        self.spacing_mut().interact_size.y -= 9.0;
        row(self, label, "", |ui| ui.add(egui::Label::new(value).truncate()));
        self.spacing_mut().interact_size.y += 9.0;
    }

    fn switch(&mut self, label: &str, tip: &str, value: &mut bool) -> bool {
        row(self, label, tip, |ui| ui.checkbox(value, "")).changed()
    }

    fn slide(&mut self, label: &str, tip: &str, value: &mut f64, scale: Scale) -> bool {
        let slider = ranged(value, scale.range).logarithmic(scale.logarithmic);
        let response = row(self, label, tip, |ui| ui.add(if scale.whole { slider.integer() } else { slider }));
        keep_within(&response, label, value, scale.limits);
        response.changed()
    }

    fn numbers(&mut self, label: &str, values: &mut [f64], speed: f64) {
        let Some((value, others)) = values.split_first_mut() else { return };
        row(self, label, "", |ui| {
            let first = draggable(ui, value, speed);
            for value in others.iter_mut() {
                draggable(ui, value, speed).labelled_by(first.id);
            }
            first
        });
    }

    fn positive_number(&mut self, label: &str, value: &mut f64) {
        let speed = *value / 200.0;
        let field = egui::DragValue::new(value).speed(speed).range(1e-30..=1e30).update_while_editing(false);
        row(self, label, "", |ui| ui.add(field.custom_formatter(|value, _| number(value))));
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
        let list = |ui: &mut Ui| {
            for (index, &name) in names.iter().enumerate() {
                clicked = ui.selectable_label(chosen == Some(index), name).clicked().then_some(index).or(clicked);
            }
        };
        row(self, label, tip, |ui| {
            if in_menu {
                let shown = chosen.map_or("", |index| names[index]);
                egui::ComboBox::from_id_salt(label).selected_text(shown).truncate().show_ui(ui, list).response
            } else {
                ui.spacing_mut().item_spacing.x = 2.0;
                ui.scope(list).response
            }
        });
        clicked
    }

    fn transfer_function(&mut self, style: &mut Style, colormap: Colormap) {
        crate::widgets::transfer::edit(self, style, colormap);
    }

    fn folded(&mut self, title: &str, rows: &mut dyn FnMut(&mut dyn Controls)) {
        egui::CollapsingHeader::new(title).show_unindented(self, |ui| rows(&mut Form(ui)));
    }

    fn scope_of(&mut self, name: &str, rows: &mut dyn FnMut(&mut dyn Controls)) {
        self.push_id(name, |ui| rows(&mut Form(ui)));
    }
}
