//! The selected layer: what it holds, how it was made, how it looks, and what can be made from it.

use super::chooser::Purpose;
use super::commands::Command;
use super::forms::heading;
use super::{App, appearance, reading_form, theme};
use crate::data::Data;
use crate::jobs::Series;
use crate::scene::controls::{Controls, log_slider, optional};
use crate::scene::numbers::{count, number};
use crate::scene::operations::ftle::Ftle;
use crate::scene::{Content, LayerId, Operation, Recipe};

fn facts(ui: &mut egui::Ui, content: &Content) {
    let points = count(content.data.point_count());
    match &content.data {
        Data::Mesh(mesh) => {
            ui.fact("Vertices", &points);
            ui.fact("Triangles", &count(mesh.triangles.len()));
        }
        Data::Flow(flow) => {
            ui.fact("Tetrahedra", &count(flow.tets.len()));
            let faces = content.surface.as_ref().map_or(0, |boundary| boundary.triangles.len());
            if flow.sheet.is_none() {
                ui.fact(
                    "Boundary",
                    &format!("{} wall, {} open", count(faces - content.openings), count(content.openings)),
                );
            }
            if let Some([first, last]) = flow.time_span() {
                ui.fact("Frames", &format!("{}, from {} to {}", flow.frames.len(), number(first), number(last)));
                ui.fact("Top speed", &number(flow.top_speed().into()));
            }
        }
        Data::Splats(splats) => {
            ui.fact("Splats", &points);
            ui.fact("SH degree", &splats.degree.to_string());
        }
        Data::Grid(grid) => {
            ui.fact("Lattice", &grid.lattice.counts.to_array().map(|side| side.to_string()).join(" × "))
        }
        Data::Points(_) | Data::Lines(_) | Data::Particles(_) => ui.fact("Points", &points),
    }
    let label = if matches!(content.data, Data::Splats(_)) { "Subject's size" } else { "Size" };
    ui.fact(label, &content.size.to_array().map(number).join(" × "));
}

impl App {
    pub(super) fn properties(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.showing_figure, false, "Layer");
            ui.selectable_value(&mut self.showing_figure, true, "Figure");
        });
        let shown = self.selected.filter(|_| !self.showing_figure);
        egui::ScrollArea::vertical().id_salt(shown).auto_shrink(false).show(ui, |ui| match shown {
            Some(id) => {
                self.describe(ui, id);
                self.offer_buttons(ui);
                self.series_form(ui, id);
            }
            None if self.showing_figure => self.figure_form(ui),
            None => {}
        });
    }

    /// A layer that could not be made says why.
    fn trouble(&mut self, ui: &mut egui::Ui, id: LayerId) -> Option<()> {
        let error = self.scene.trouble(self.scene.layer(id)?)?;
        ui.label(egui::RichText::new(error.to_string()).color(theme::DANGER));
        ui.horizontal(|ui| {
            self.commands
                .extend((self.lost_layer() == Some(id) && ui.button("Locate…").clicked()).then_some(Command::Locate));
            self.commands.extend(ui.button("Try again").clicked().then_some(Command::Reload));
        });
        Some(())
    }

    fn describe(&mut self, ui: &mut egui::Ui, id: LayerId) {
        let inputs =
            self.scene.layer(id).and_then(|layer| self.scene.order_for(layer)).map_or(Vec::new(), |order| order.inputs);
        let troubled = self.trouble(ui, id).is_some();
        let figure = self.scene.figure.clone();
        let Some(layer) = self.scene.layer_mut(id) else { return };
        ui.add(egui::Label::new(theme::strong(&layer.name, 14.0)).truncate());
        ui.add_space(2.0);
        let content = layer.content().cloned();
        match &content {
            Some(content) => facts(ui, content),
            None if troubled => {}
            None => _ = ui.label(theme::quiet("Waiting…")),
        }
        if let (Recipe::Files(_, options), Some(Data::Flow(flow))) =
            (&mut layer.recipe, content.as_ref().map(|content| &content.data))
        {
            heading(ui, "Reading");
            reading_form::edit(ui, options, flow);
        }
        if let (Recipe::Derived(_, operation), Some(input)) = (&mut layer.recipe, inputs.first()) {
            heading(ui, "Computation");
            if matches!(&input.data, Data::Flow(flow) if flow.frames.len() > 1) {
                ui.switch("Follow time", "Compute it again as the time slider moves", &mut layer.follows_time);
            }
            operation.controls(ui, input);
            ui.label(theme::quiet(content.as_ref().map_or("", |content| &content.note)).small());
        }
        if let (Some(content), Some(style)) = (&content, &mut layer.style) {
            heading(ui, "Appearance");
            appearance::edit(ui, style, content, &figure);
        }
        if content.is_some_and(|content| matches!(content.data, Data::Splats(_))) {
            self.splat_detail(ui);
        }
    }

    fn series_form(&mut self, ui: &mut egui::Ui, id: LayerId) -> Option<()> {
        let layer = self.scene.layer(id)?;
        let (Recipe::Derived(_, first @ Operation::Ftle(Ftle { tracing, .. })), [input]) =
            (&layer.recipe, &layer.made.as_ref()?.order.inputs[..])
        else {
            return None;
        };
        let [earliest, last] = input.time_span().filter(|[earliest, last]| earliest < last)?;
        let room = tracing
            .timing
            .period
            .unwrap_or(last - tracing.timing.start.unwrap_or(earliest) - tracing.timing.duration?.max(0.0));
        let mut wanted = None;
        ui.add_space(6.0);
        let usual = Series { count: 10, every: (room / 10.0).max(1e-30), shard: [0, 1] };
        optional(
            ui,
            "Series",
            "This field for a run of start times, as .vti files",
            &mut self.series,
            usual,
            |ui, series| {
                log_slider(ui, "Members", "", &mut series.count, 1..=1000);
                ui.positive_number("Every", &mut series.every);
                if ui.button("Save the series…").clicked() {
                    wanted = Some(Purpose::Series(input.clone(), Box::new(first.clone()), *series));
                }
            },
        );
        wanted.map(|purpose| self.ask(purpose))
    }
}
