//! The selected layer: what it holds, how it was made, how it looks, and what can be made from it.

use crate::App;
use crate::commands::Command;
use crate::document::chooser::Purpose;
use crate::panels::appearance;
use crate::panels::reading_form;
use crate::widgets::controls::Form;
use crate::widgets::forms::heading;
use crate::widgets::theme;
use tetrascope_core::data::Data;
use tetrascope_core::error::Error;
use tetrascope_scene::Series;
use tetrascope_scene::controls::{Controls, log_slider, optional};
use tetrascope_scene::numbers::{count, number};
use tetrascope_scene::operations::ftle::Ftle;
use tetrascope_scene::{Content, LayerId, Operation, Recipe, State};

fn facts(ui: &mut Form, content: &Content) {
    let points = count(content.data().point_count());
    match content.data() {
        Data::Mesh(mesh) => {
            ui.fact("Vertices", &points);
            ui.fact("Triangles", &count(mesh.triangles().len()));
        }
        Data::Flow(flow) => {
            ui.fact("Tetrahedra", &count(flow.tets.len()));
            let faces = content.surface.as_ref().map_or(0, |boundary| boundary.triangles().len());
            if flow.planar_mesh.is_none() {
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
            ui.fact("Lattice", &grid.lattice().counts.to_array().map(|side| side.to_string()).join(" × "))
        }
        Data::Points(_) | Data::Lines(_) | Data::Particles(_) => ui.fact("Points", &points),
    }
    let label = if matches!(content.data(), Data::Splats(_)) { "Subject's size" } else { "Size" };
    ui.fact(label, &content.size.to_array().map(number).join(" × "));
}

impl App {
    pub(crate) fn properties(&mut self, ui: &mut egui::Ui) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.showing_figure, false, "Layer");
            ui.selectable_value(&mut self.showing_figure, true, "Figure");
        });
        let shown = self.selected.filter(|_| !self.showing_figure);
        egui::ScrollArea::vertical().id_salt(shown).auto_shrink(false).show(ui, |ui| match shown {
            Some(id) => {
                self.describe(&mut Form(ui), id);
                self.preset_buttons(ui);
                self.series_form(&mut Form(ui), id);
            }
            None if self.showing_figure => self.figure_form(&mut Form(ui)),
            None => {}
        });
    }

    /// A layer that is out of date or could not be made says why, and offers what would mend it.
    fn trouble(&mut self, ui: &mut egui::Ui, id: LayerId, state: State) {
        let ancestors = self.scene.with_ancestors(&[id]);
        let mut candidates = self.scene.layers.iter().filter(|layer| ancestors.contains(&layer.id));
        let Some((layer, error)) = candidates.find_map(|layer| Some((layer, self.scene.trouble(layer)?))) else {
            return;
        };
        let cause = match error {
            Error::Cancelled if layer.id == id => "Its work was cancelled.".into(),
            Error::Cancelled => format!("The work on {} was cancelled.", layer.name),
            _ if layer.id == id => error.to_string(),
            _ => format!("{} failed: {error}", layer.name),
        };
        let color = if state == State::Failed { theme::DANGER } else { ui.visuals().text_color() };
        ui.label(egui::RichText::new(cause).color(color));
        ui.horizontal(|ui| {
            if self.lost_layer() == Some(id) && ui.button("Locate…").clicked() {
                self.commands.push(Command::Locate);
            }
            if ui.button(if state == State::Failed { "Try again" } else { "Bring up to date" }).clicked() {
                self.commands.push(Command::Reload);
            }
        });
    }

    fn describe(&mut self, ui: &mut Form, id: LayerId) {
        let inputs = self
            .scene
            .layer(id)
            .and_then(|layer| self.scene.request_for(layer))
            .map_or(Vec::new(), |request| request.inputs);
        let Some(layer) = self.scene.layer(id) else { return };
        let state = self.scene.states()[&id];
        egui::Sides::new().shrink_left().truncate().show(
            ui,
            |ui| ui.label(theme::strong(&layer.name, 14.0)),
            |ui| ui.label(theme::state_label(state, ui.style())),
        );
        if state.is_stalled() {
            self.trouble(ui, id, state);
        }
        let figure = self.scene.figure.clone();
        let Some(layer) = self.scene.layer_mut(id) else { return };
        let content = layer.content().cloned();
        if let Some(content) = &content {
            facts(ui, content);
        }
        if let (Recipe::Files(_, options), Some(Data::Flow(flow))) =
            (&mut layer.recipe, content.as_ref().map(|content| content.data()))
        {
            heading(ui, "Reading");
            reading_form::edit(ui, options, flow);
        }
        if let (Recipe::Derived(_, operation), Some(input)) = (&mut layer.recipe, inputs.first()) {
            heading(ui, "Computation");
            if matches!(input.data(), Data::Flow(flow) if flow.frames.len() > 1) {
                ui.switch("Follow time", "Compute it again as the time slider moves", &mut layer.follows_time);
            }
            operation.controls(ui, input);
            let note = content.as_ref().filter(|_| state == State::Current).map_or("", |content| &content.note);
            ui.label(theme::quiet(note).small());
        }
        if let (Some(content), Some(style)) = (&content, &mut layer.style) {
            heading(ui, "Appearance");
            appearance::edit(ui, style, content, &figure);
        }
        if content.is_some_and(|content| matches!(content.data(), Data::Splats(_))) {
            self.splat_detail(ui);
        }
    }

    fn series_form(&mut self, ui: &mut Form, id: LayerId) -> Option<()> {
        let layer = self.scene.layer(id)?;
        let (Recipe::Derived(_, first @ Operation::Ftle(Ftle { tracing, .. })), [input]) =
            (&layer.recipe, &self.scene.request_for(layer)?.inputs[..])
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
                    wanted = Some(Purpose::Series(layer.recipe.inputs()[0], Box::new(first.clone()), *series));
                }
            },
        );
        wanted.map(|purpose| self.ask(purpose))
    }
}
