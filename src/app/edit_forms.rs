//! Moving a layer, and the operations on splats: which are offered, and their controls.

use super::forms::{bounds, log_slider, optional, segments, slider, vector};
use super::offers::Offer;
use crate::data::{Camera, Data};
use crate::geometry::placement::Placement;
use crate::scene::{Content, Operation};
use crate::splats::Rule;
use crate::splats::edit::Pruning;
use egui::Ui;
use glam::{DQuat, DVec3};

pub fn transform_offer(content: &Content) -> Option<Offer> {
    let operation = Operation::Transform(Placement::new(content.focus.centre(), DQuat::IDENTITY, DVec3::ZERO));
    let movable = matches!(content.data, Data::Points(_) | Data::Mesh(_) | Data::Splats(_));
    movable.then(|| Offer::new("Move, turn and scale", "By handles in the view, or by numbers", "moved", operation))
}

/// `camera` and `tau` are those of the present cut.
pub fn splat_offers(content: &Content, camera: Camera, tau: f32) -> Vec<Offer> {
    let crop = Some(content.focus.padded(0.05 * content.focus.size().max_element()));
    let (prune, cut) = (
        Operation::Prune(Pruning { crop, ..Pruning::default() }),
        Operation::Cut(Rule::Size { camera, tau, incremental: false }),
    );
    vec![
        Offer::new("Remove floaters", "By box, size and opacity", "pruned", prune),
        Offer::new("Take the present cut", "The detail that is drawn now, as a lighter scene to export", "cut", cut),
        Offer::new("Centres as a cloud", "To measure, or to reconstruct a surface from", "centres", Operation::Centres),
    ]
}

pub fn edit(ui: &mut Ui, operation: &mut Operation, input: &Content) {
    let extent = input.focus.size().max_element().max(1e-9);
    match operation {
        Operation::Transform(Placement { degrees, scale, shift, .. }) => {
            vector(ui, "Move along", shift, extent / 400.0);
            for (axis, label) in ["Turn about X", "Turn about Y", "Turn about Z"].into_iter().enumerate() {
                slider(ui, label, "In degrees", &mut degrees[axis], -180.0..=180.0);
            }
            super::forms::number_field(ui, "Scale", scale);
        }
        Operation::Prune(Pruning { crop, largest, faintest }) => {
            optional(ui, "Crop", "Drag the box's handles in the view", crop, input.focus, |ui, crop| {
                bounds(ui, crop, extent / 200.0)
            });
            let extent = extent as f32;
            optional(ui, "Limit size", "Drop splats that are larger", largest, extent / 50.0, |ui, size| {
                log_slider(ui, "Largest", "A standard deviation, in the data's units", size, extent / 5000.0..=extent);
            });
            slider(ui, "Least opacity", "Drop splats that are fainter", faintest, 0.0..=1.0);
        }
        Operation::Lasso(lasso) => {
            _ = segments(ui, "Keep", "", &mut lasso.keep_inside, &[(true, "Inside"), (false, "Outside")])
        }
        Operation::Cut(Rule::Size { tau, .. }) => {
            _ = slider(ui, "Cut below", "In pixels, from where the cut was taken", tau, 0.0..=30.0)
        }
        _ => {}
    }
}
