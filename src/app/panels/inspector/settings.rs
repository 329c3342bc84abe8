//! How a layer is made, and what came of it.

use super::{columns, reading};
use crate::commands::{Action, Command, Commands};
use crate::document::chooser::Purpose;
use crate::runner::Runner;
use crate::widgets::form::Form;
use crate::widgets::histogram::Histogram;
use crate::widgets::{buttons, table, theme};
use crate::workspace::Workspace;
use egui::Ui;
use tetrascope_core::data::Data;
use tetrascope_core::error::Error;
use tetrascope_formats::{files, xyz};
use tetrascope_scene::controls::Controls;
use tetrascope_scene::operations::distance::{self, Distance};
use tetrascope_scene::{Content, LayerId, Operation, Recipe, State, facts, results};

/// A layer that is out of date or could not be made says why, and offers what would mend it.
pub fn trouble(ui: &mut Ui, workspace: &Workspace, id: LayerId, commands: &mut Commands) {
    let scene = &workspace.scene;
    let ancestors = scene.with_ancestors(&[id]);
    let mut candidates = scene.layers.iter().filter(|layer| ancestors.contains(&layer.id));
    let Some((layer, error)) = candidates.find_map(|layer| Some((layer, scene.trouble(layer)?))) else { return };
    let cause = match error {
        Error::Cancelled if layer.id == id => "Its work was cancelled.".into(),
        Error::Cancelled => format!("The work on {} was cancelled.", layer.name),
        _ if layer.id == id => error.to_string(),
        _ => format!("{} failed: {error}", layer.name),
    };
    let state = workspace.state(id);
    ui.add(egui::Label::new(egui::RichText::new(cause).color(theme::state_color(state, ui.style()))).wrap());
    ui.horizontal(|ui| {
        if workspace.lost_layer() == Some(id) && ui.button("Locate…").clicked() {
            commands.push(Command::Locate);
        }
        if ui.button(if state == State::Failed { "Try again" } else { "Bring up to date" }).clicked() {
            commands.push(Command::Reload);
        }
    });
    ui.separator();
}

/// A click on one selects it.
fn name_inputs(form: &mut Form, workspace: &mut Workspace, inputs: &[LayerId]) {
    for (index, &input) in inputs.iter().enumerate() {
        let Some(layer) = workspace.scene.layer(input) else { continue };
        let availability = tetrascope_scene::operations::need(!layer.retired, "It has been removed from the list");
        let mut is_clicked = false;
        form.row(if index == 0 { "Input" } else { "With" }, "", |ui| {
            let button = egui::Button::new(layer.name.as_str()).truncate().frame_when_inactive(false);
            is_clicked = buttons::offered(ui, &format!("Go to {}", layer.name), button, availability).clicked();
            ui.response()
        });
        if is_clicked {
            workspace.select([input]);
        }
    }
}

/// With a line at each end of the tolerance.
fn distance_histogram(form: &mut Form, content: &Content, operation: &Distance) {
    let Some(field) = content.field(distance::FIELD) else { return };
    let histogram = Histogram::show(form, "Histogram of distances", &field.sample, field.range, false);
    let ends = operation.tolerance.iter().flat_map(|&tolerance| [-tolerance, tolerance]);
    for end in ends.filter(|end| (field.range[0]..=field.range[1]).contains(end)) {
        form.painter().vline(histogram.x_of(end), histogram.area.y_range(), (1.5, form.visuals().text_color()));
    }
    for (end, anchor) in field.range.into_iter().zip([egui::Align2::LEFT_TOP, egui::Align2::RIGHT_TOP]) {
        let place = egui::pos2(histogram.x_of(end), histogram.area.bottom() + 1.0);
        let font = egui::TextStyle::Small.resolve(form.style());
        form.painter().text(place, anchor, tetrascope_scene::numbers::number(end), font, form.visuals().text_color());
    }
}

pub fn edit(
    form: &mut Form,
    workspace: &mut Workspace,
    id: LayerId,
    first_rows: &mut columns::FirstRows,
    runner: &mut Runner,
    commands: &mut Commands,
) {
    let Some(inputs) = workspace.scene.layer(id).map(|layer| layer.recipe.inputs().to_vec()) else { return };
    name_inputs(form, workspace, &inputs);
    let is_current = workspace.state(id) == State::Current;
    let input = inputs.first().and_then(|&input| workspace.scene.layer(input)?.content().cloned());
    let figure = workspace.scene.figure.clone();
    let Some(layer) = workspace.scene.layer_mut(id) else { return };
    let content = layer.content().cloned();
    if let Recipe::Files(paths, options) = &mut layer.recipe
        && xyz::EXTENSIONS.contains(&files::extension(&paths[0]).as_str())
    {
        form.folded("Columns", &mut |ui| columns::edit(ui, &mut options.columns, &paths[0], first_rows, runner));
    }
    match (&mut layer.recipe, input, content) {
        (Recipe::Derived(_, operation), Some(input), content) => {
            if matches!(input.data(), Data::Flow(flow) if flow.frames.len() > 1) {
                form.switch("Follow time", "Compute it again as the timeline moves", &mut layer.follows_time);
            }
            if matches!(operation, Operation::ControlPoints(_)) && form.button("Load pairs…").clicked() {
                commands.push(Action::Ask(Purpose::Pairs(id)));
            }
            operation.controls(form, &input);
            if let Some(content) = content.filter(|_| is_current) {
                if let Operation::Distance(distance) = operation {
                    distance_histogram(form, &content, distance);
                }
                table::titled(form, "Results", &results(&content, &input, &figure));
            }
        }
        (Recipe::Derived(..), None, _) => theme::hint(form, "It waits for its input."),
        (recipe, _, Some(content)) => {
            match (recipe, content.data()) {
                (Recipe::Files(_, options), Data::Flow(flow)) => reading::edit_flow(form, options, flow),
                (Recipe::Files(_, options), Data::Splats(_) | Data::Points(_) | Data::Mesh(_)) => {
                    reading::edit_up(form, options)
                }
                _ => theme::hint(form, "This is the data as it came. Add a step to compute something from it."),
            }
            table::titled(form, "Contents", &facts::counts(&content, &figure));
        }
        _ => {}
    }
}
