//! How a layer is made, and what came of it.

use super::reading;
use crate::commands::{Command, Commands};
use crate::widgets::form::Form;
use crate::widgets::{buttons, table, theme};
use crate::workspace::Workspace;
use egui::Ui;
use tetrascope_core::data::Data;
use tetrascope_core::error::Error;
use tetrascope_scene::controls::Controls;
use tetrascope_scene::{LayerId, Recipe, State, facts, results};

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

pub fn edit(form: &mut Form, workspace: &mut Workspace, id: LayerId) {
    let Some(inputs) = workspace.scene.layer(id).map(|layer| layer.recipe.inputs().to_vec()) else { return };
    name_inputs(form, workspace, &inputs);
    let is_current = workspace.state(id) == State::Current;
    let input = inputs.first().and_then(|&input| workspace.scene.layer(input)?.content().cloned());
    let figure = workspace.scene.figure.clone();
    let Some(layer) = workspace.scene.layer_mut(id) else { return };
    let content = layer.content().cloned();
    match (&mut layer.recipe, input, content) {
        (Recipe::Derived(_, operation), Some(input), content) => {
            if matches!(input.data(), Data::Flow(flow) if flow.frames.len() > 1) {
                form.switch("Follow time", "Compute it again as the timeline moves", &mut layer.follows_time);
            }
            operation.controls(form, &input);
            if let Some(content) = content.filter(|_| is_current) {
                table::titled(form, "Results", &results(&content, &input, &figure));
            }
        }
        (Recipe::Derived(..), None, _) => theme::hint(form, "It waits for its input."),
        (recipe, _, Some(content)) => {
            match (recipe, content.data()) {
                (Recipe::Files(_, options), Data::Flow(flow)) => reading::edit_flow(form, options, flow),
                (Recipe::Files(_, options), Data::Splats(_)) => reading::edit_splats(form, options),
                _ => theme::hint(form, "This is the data as it came. Add a step to compute something from it."),
            }
            table::titled(form, "Contents", &facts::counts(&content, &figure));
        }
        _ => {}
    }
}
