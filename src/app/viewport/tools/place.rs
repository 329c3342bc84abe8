//! Placing a layer by clicked points. Each card returns whether its step has been added.

use crate::viewport::picker::Hit;
use crate::widgets::{buttons, theme};
use crate::workspace::Workspace;
use egui::{Button, Ui};
use glam::DVec3;
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_core::error::Result;
use tetrascope_scene::Up;
use tetrascope_scene::operations::control_points::ControlPoints;
use tetrascope_scene::operations::need;

fn active_name(workspace: &Workspace) -> &str {
    workspace.active().map_or("", |layer| &layer.name)
}

pub fn pairs_card(ui: &mut Ui, marks: &mut Vec<Hit>, workspace: &mut Workspace) -> Result<bool> {
    if marks.len().is_multiple_of(2) {
        theme::hint(ui, format!("Pair {}: click a point of {}.", marks.len() / 2 + 1, active_name(workspace)));
    } else {
        theme::hint(ui, "Now click the same point on the other layer.");
    }
    let mut is_accepted = false;
    ui.horizontal(|ui| {
        let label = "Move the layer";
        is_accepted =
            buttons::offered(ui, label, buttons::primary(ui, label), need(marks.len() >= 6, "Needs three pairs"))
                .clicked();
        let label = "Take back a point";
        if buttons::offered(ui, label, Button::new(label), need(!marks.is_empty(), "None has been clicked")).clicked() {
            marks.pop();
        }
    });
    if is_accepted {
        let points: Vec<DVec3> = marks.iter().map(|hit| hit.point).collect();
        let pairs = points.as_chunks().0.to_vec();
        Transform::matching(&pairs, false)?;
        workspace.derive(ControlPoints { pairs, scale: false }.into(), "Placed", true);
    }
    Ok(is_accepted)
}

pub fn level_card(ui: &mut Ui, marks: &[Hit], workspace: &mut Workspace, up: Up) -> Result<bool> {
    theme::hint(
        ui,
        format!("Click three points of {} that should be level, such as on the floor.", active_name(workspace)),
    );
    let label = "Level the layer";
    let is_accepted =
        buttons::offered(ui, label, buttons::primary(ui, label), need(marks.len() == 3, "Needs three points"))
            .clicked();
    if is_accepted && let [a, b, c] = marks {
        workspace.derive(Transform::levelling([a.point, b.point, c.point], up.vector())?.into(), "Levelled", true);
    }
    Ok(is_accepted)
}
