//! The operations on clouds and meshes: which are offered, and their controls.

use super::forms::{segments, slider};
use super::properties::Offer;
use crate::data::Data;
use crate::poisson::{self, MAX_DEPTH, MIN_DEPTH, Resolution};
use crate::scene::{Content, Operation};
use egui::Ui;

pub fn offers(content: &Content) -> Vec<Offer> {
    let Data::Points(_) = content.data else { return Vec::new() };
    let operation = Operation::Reconstruct(poisson::Options::default());
    vec![Offer {
        label: "Reconstruct surface",
        tip: "Screened Poisson",
        result: "surface",
        operation,
        others: Vec::new(),
        replaces: true,
    }]
}

pub fn edit(ui: &mut Ui, operation: &mut Operation, _input: &Content) {
    let Operation::Reconstruct(options) = operation else { return };
    if let Resolution::Depth(depth) = &mut options.resolution {
        slider(ui, "Depth", "Each step halves the size of the cells", depth, MIN_DEPTH..=MAX_DEPTH);
    }
    slider(ui, "Point weight", "How hard the surface is pulled to the points", &mut options.point_weight, 0.0..=16.0);
    segments(
        ui,
        "Boundary",
        "Closed seals what was not scanned; open suits terrain",
        &mut options.open,
        &[(false, "Closed"), (true, "Open")],
    );
}
