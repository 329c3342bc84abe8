//! Exporting the active layer.

use super::Plan;
use crate::background::{ContentKey, Latest};
use crate::document::chooser::Purpose;
use crate::document::outputs::Product;
use crate::runner::Runner;
use crate::widgets::form::Form;
use crate::widgets::{table, theme};
use crate::workspace::Workspace;
use egui::Ui;
use tetrascope_core::data::{Kind, Splats, Warnings};
use tetrascope_formats::{WriteOptions, files, foreseen_losses, writable_extensions};
use tetrascope_scene::controls::{Controls, Unit, log_slider, menu, optional, segments, slider};
use tetrascope_scene::operations::ftle::Ftle;
use tetrascope_scene::{Layer, Operation, Recipe, Scene, Series, State, facts};

const USUAL_MEMBERS: u32 = 10;
/// Stands among the extensions for a format that is a folder.
const STREAMED: &str = "Streamed SOG";

#[derive(Default)]
pub struct DataOptions {
    /// None until the user chooses. What was a survey then stays one, and anything else gets its usual format.
    format: Option<&'static str>,
    options: WriteOptions,
    is_upright: bool,
    series: Option<Series>,
    losses: Latest<(ContentKey, &'static str, WriteOptions), Warnings>,
}

pub fn summary(ui: &mut Ui, workspace: &Workspace) {
    let Some(layer) = workspace.active() else { return };
    ui.label(theme::strong(&layer.name, theme::TEXT));
    if workspace.state(layer.id) != State::Current {
        return theme::hint(ui, "It is not current. The export will wait for its result.");
    }
    let Some(content) = layer.content() else { return };
    let mut rows = facts::counts(content, &workspace.scene.figure);
    rows.extend(facts::extent(content, &workspace.scene.figure));
    let mut attributes = Vec::new();
    if let Some(points) = content.data().points() {
        attributes.extend(points.colors().map(|_| "colours"));
        attributes.extend(points.normals().map(|_| "normals"));
    }
    attributes.extend(content.data().texture().map(|_| "a texture"));
    attributes.extend(content.stored_fields().map(|field| field.name.as_str()));
    if !attributes.is_empty() {
        rows.push(("With".into(), format!("{:.300}", attributes.join(", "))));
    }
    table::rows(ui, &rows);
}

/// For an FTLE field of a flow that changes: a series that fills the time which its first member leaves.
fn usual_series(scene: &Scene, layer: &Layer) -> Option<Series> {
    let Recipe::Derived(inputs, Operation::Ftle(Ftle { tracing, .. })) = &layer.recipe else { return None };
    let [first, last] = scene.layer(inputs[0])?.content()?.time_span().filter(|[first, last]| first < last)?;
    let timing = tracing.timing;
    let room = timing.period.unwrap_or(last - timing.start.unwrap_or(first) - timing.duration?.max(0.0));
    Some(Series { count: USUAL_MEMBERS, every: (room / f64::from(USUAL_MEMBERS)).max(1e-30), shard: [0, 1] })
}

impl DataOptions {
    pub(super) fn edit(&mut self, form: &mut Form, workspace: &Workspace, runner: &mut Runner) -> Plan {
        let scene = &workspace.scene;
        let Some((layer, kind)) = workspace.active().and_then(|layer| Some((layer, scene.kind_of(layer)?))) else {
            return Plan { purpose: Err("The layer has no data yet"), warnings: Warnings::new() };
        };
        if let Some(usual) = usual_series(scene, layer) {
            let tip = "This field for a run of start times, as .vti files and a .pvd that lists them";
            optional(form, "As a series", tip, &mut self.series, usual, |form, series| {
                log_slider(form, "Members", "", &mut series.count, 1..=1000);
                form.in_unit(Unit::Time).positive_number("Every", &mut series.every);
            });
            if let (Some(series), Recipe::Derived(inputs, first)) = (self.series, &layer.recipe) {
                let product = Product::Series(inputs[0], Box::new(first.clone()), series);
                return Plan {
                    purpose: Ok(Purpose::Data { product, extensions: vec!["pvd"] }),
                    warnings: Warnings::new(),
                };
            }
        }

        let mut extensions = writable_extensions(kind);
        let mut names: Vec<String> = extensions.iter().map(|extension| format!(".{extension}")).collect();
        if kind == Kind::Splats {
            extensions.push(STREAMED);
            names.push(STREAMED.into());
        }
        let survey = match &scene.root_of(layer).recipe {
            Recipe::Files(paths, _) if kind == Kind::Points => {
                ["las", "laz"].into_iter().find(|own| *own == files::extension(&paths[0]))
            }
            _ => None,
        };
        let mut extension = self.format.or(survey).filter(|own| extensions.contains(own)).unwrap_or(extensions[0]);
        if menu(
            form,
            "Format",
            &mut extension,
            &extensions.iter().copied().zip(names.iter().map(String::as_str)).collect::<Vec<_>>(),
        ) {
            self.format = Some(extension);
        }
        extensions.retain(|own| *own != STREAMED);
        extensions.sort_by_key(|own| *own != extension);
        self.format_options(form, extension, layer.content().and_then(|content| content.data().splats()));

        let up = layer.content().filter(|content| content.is_cloud_or_mesh()).map(|content| content.up.vector());
        let up = up.filter(|&up| extension == "glb" && up != glam::DVec3::Y);
        if up.is_some() {
            form.switch(
                "Stand upright",
                "Turn it so that its up is +Y, as viewers of glTF expect",
                &mut self.is_upright,
            );
        }
        let options = WriteOptions { up: up.filter(|_| self.is_upright), ..self.options };
        let mut warnings = Warnings::new();
        if let Some(content) = layer.content().cloned() {
            let extension = if extension == STREAMED { "sog" } else { extension };
            let question = (ContentKey::of(&content), extension, options);
            let foresee = move |_: &_| foreseen_losses(extension, content.data(), options);
            if let Some((_, Ok(losses))) = self.losses.ask(runner, question, foresee) {
                warnings.clone_from(losses);
            }
        }
        if layer.style.as_ref().is_some_and(|style| style.clip.is_some() || !style.hidden_classes.is_empty()) {
            warnings.push("What a clip or a class hides in the view is exported too.".into());
        }
        let product = Product::Layer(layer.id, options);
        let purpose =
            if extension == STREAMED { Purpose::Site(product) } else { Purpose::Data { product, extensions } };
        Plan { purpose: Ok(purpose), warnings }
    }

    fn format_options(&mut self, form: &mut Form, extension: &str, splats: Option<&Splats>) {
        let options = &mut self.options;
        options.ascii &= extension == "ply";
        options.classic_ply &= extension == "ply";
        if extension == "ply" {
            let encodings = [(false, "Binary"), (true, "Text")];
            segments(form, "Encoding", "Text is larger and slower", &mut options.ascii, &encodings);
        }
        let Some(splats) = splats else { return };
        match extension {
            "ply" => {
                form.switch("Classic layout", "The 62 floats that the first viewers demand", &mut options.classic_ply)
            }
            "spz" => {
                segments(form, "Version", "3 opens in more programs", &mut options.spz_version, &[(3, "3"), (4, "4")])
            }
            STREAMED => slider(form, "Levels", "Each has half the splats of the last", &mut options.levels, 1..=8),
            _ => false,
        };
        if splats.degree > 0 && extension != "splat" {
            let degrees = &[(0, "0"), (1, "1"), (2, "2"), (3, "3")][..=splats.degree as usize];
            let mut degree = options.sh_degree.min(splats.degree);
            if segments(form, "SH degree", "Less is smaller, and changes less with the view", &mut degree, degrees) {
                options.sh_degree = degree;
            }
        }
    }
}
