//! The selected layer: what it holds, how it was made, how it looks, and what can be made from it.

use super::chooser::Export;
use super::forms::{self, count, fact, heading, number};
use super::{App, appearance, flow_forms, surface_forms, theme};
use crate::data::Data;
use crate::jobs::Series;
use crate::scene::{Content, Layer, LayerId, Operation, Recipe};

/// An operation that a button starts.
pub struct Offer {
    pub label: &'static str,
    pub tip: &'static str,
    /// Ends the new layer's name.
    pub result: &'static str,
    pub operation: Operation,
    /// Whether it needs another cloud or mesh too.
    pub takes_second: bool,
    /// Whether the result takes its input's place in the view.
    pub replaces: bool,
}

fn facts(ui: &mut egui::Ui, content: &Content) {
    let points = count(content.data.point_count());
    match &content.data {
        Data::Mesh(mesh) => {
            fact(ui, "Vertices", points);
            fact(ui, "Triangles", count(mesh.triangles.len()));
        }
        Data::Flow(flow) => {
            fact(ui, "Tetrahedra", count(flow.tets.len()));
            let faces = content.surface.as_ref().map_or(0, |boundary| boundary.triangles.len());
            if flow.sheet.is_none() {
                fact(
                    ui,
                    "Boundary",
                    format!("{} wall, {} open", count(faces - content.openings), count(content.openings)),
                );
            }
            if let Some([first, last]) = flow.time_span() {
                fact(ui, "Frames", format!("{}, from {} to {}", flow.frames.len(), number(first), number(last)));
                fact(ui, "Top speed", number(flow.top_speed().into()));
            }
        }
        Data::Splats(splats) => {
            fact(ui, "Splats", points);
            fact(ui, "SH degree", splats.degree.to_string());
        }
        Data::Grid(grid) => {
            fact(ui, "Lattice", grid.lattice.counts.to_array().map(|side| side.to_string()).join(" × "))
        }
        Data::Points(_) | Data::Lines(_) | Data::Particles(_) => fact(ui, "Points", points),
    }
    fact(ui, "Size", content.focus.size().to_array().map(number).join(" × "));
}

impl App {
    pub(super) fn properties(&mut self, ui: &mut egui::Ui) {
        let Some(id) = self.selected else { return };
        egui::ScrollArea::vertical().id_salt(id).auto_shrink(false).show(ui, |ui| {
            self.describe(ui, id);
            self.offers(ui, id);
            self.series_form(ui, id);
        });
    }

    fn describe(&mut self, ui: &mut egui::Ui, id: LayerId) {
        let inputs =
            self.scene.layer(id).and_then(|layer| self.scene.order_for(layer)).map_or(Vec::new(), |order| order.inputs);
        let Some(layer) = self.scene.layer_mut(id) else { return };
        ui.add_space(4.0);
        ui.add(egui::Label::new(theme::strong(&layer.name, 14.0)).truncate());
        ui.add_space(2.0);
        let content = layer.content().cloned();
        match &content {
            Some(content) => facts(ui, content),
            None => _ = ui.label(theme::quiet("Working…")),
        }
        if let (Recipe::Files(_, options), Some(Data::Flow(flow))) =
            (&mut layer.recipe, content.as_ref().map(|content| &content.data))
        {
            heading(ui, "Reading");
            flow_forms::reading(ui, options, flow);
        }
        if let (Recipe::Derived(_, operation), Some(input)) = (&mut layer.recipe, inputs.first()) {
            heading(ui, "Computation");
            match (&input.data, operation) {
                (Data::Flow(flow), operation) => {
                    if flow.frames.len() > 1 {
                        forms::switch(
                            ui,
                            "Follow time",
                            "Compute it again as the time slider moves",
                            &mut layer.follows_time,
                        );
                    }
                    flow_forms::edit(ui, operation, flow);
                }
                (_, operation) => surface_forms::edit(ui, operation, input),
            }
            ui.label(theme::quiet(content.as_ref().map_or("", |content| &content.note)).small());
        }
        if let (Some(content), Some(style)) = (&content, &mut layer.style) {
            heading(ui, "Appearance");
            appearance::edit(ui, style, content);
        }
    }

    fn offers(&mut self, ui: &mut egui::Ui, id: LayerId) {
        let Some(content) = self.scene.layer(id).and_then(|layer| layer.content()) else { return };
        let offers = match &content.data {
            Data::Flow(flow) => flow_forms::offers(flow, self.runner.device().is_cuda(), self.clock.time),
            _ => surface_forms::offers(content),
        };
        if !offers.is_empty() {
            heading(ui, "Operations");
        }
        let is_partner =
            |layer: &&Layer| layer.id != id && layer.content().is_some_and(|content| content.spacing > 0.0);
        let others: Vec<(LayerId, String)> =
            self.scene.layers.iter().filter(is_partner).map(|layer| (layer.id, layer.name.clone())).collect();
        for offer in offers.iter().filter(|offer| !offer.takes_second || !others.is_empty()) {
            let text = format!("{}{}", offer.label, if offer.takes_second { "…" } else { "" });
            let button = egui::Button::new((text, egui::Atom::grow()))
                .min_size(egui::vec2(ui.available_width(), 26.0))
                .truncate();
            let response = forms::labelled(ui, offer.label, button).on_hover_text(offer.tip);
            if offer.takes_second {
                egui::Popup::menu(&response).show(|ui| {
                    for (other, name) in &others {
                        if ui.button(name).clicked() {
                            self.accept(vec![id, *other], offer);
                        }
                    }
                });
            } else if response.clicked() {
                self.accept(vec![id], offer);
            }
        }
    }

    fn series_form(&mut self, ui: &mut egui::Ui, id: LayerId) -> Option<()> {
        let layer = self.scene.layer(id)?;
        let (Recipe::Derived(_, first @ Operation::Ftle { tracing, .. }), [input]) =
            (&layer.recipe, &layer.made.as_ref()?.order.inputs[..])
        else {
            return None;
        };
        let [earliest, last] = input.time_span().filter(|[earliest, last]| earliest < last)?;
        let room = tracing
            .timing
            .period
            .unwrap_or(last - tracing.timing.start.unwrap_or(earliest) - tracing.timing.duration?.max(0.0));
        ui.add_space(6.0);
        let usual = Series { count: 10, every: (room / 10.0).max(1e-30), shard: [0, 1] };
        forms::optional(
            ui,
            "Series",
            "This field for a run of start times, as .vti files",
            &mut self.series,
            usual,
            |ui, series| {
                forms::log_slider(ui, "Members", "", &mut series.count, 1..=1000);
                forms::number_field(ui, "Every", &mut series.every);
                if ui.button("Save the series…").clicked() {
                    self.chooser
                        .ask_to_export(&layer.name, Export::Series(input.clone(), Box::new(first.clone()), *series));
                }
            },
        );
        Some(())
    }

    fn accept(&mut self, inputs: Vec<LayerId>, offer: &Offer) {
        let Some(input) = self.scene.layer(inputs[0]) else { return };
        // Only the first word of the name is kept, or a chain of operations would grow without end.
        let stem = input.name.split([' ', '.']).next().unwrap_or("");
        let result =
            self.scene.add(format!("{stem} {}", offer.result), Recipe::Derived(inputs, offer.operation.clone()));
        if let Some(layer) = self.scene.layer_mut(result) {
            layer.replaces_input = offer.replaces;
        }
        self.selected = Some(result);
    }
}
