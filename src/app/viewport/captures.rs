//! A capture's cameras in the view. A click looks through one.

use super::Viewpoint;
use super::overlay::Overlay;
use crate::widgets::theme;
use egui::Sense;
use tetrascope_core::data::NamedCamera;
use tetrascope_scene::{Orbit, Scene, ViewState, focus};

/// Of more, only every so many are drawn.
const MOST_SHOWN: usize = 400;

pub fn show(overlay: &Overlay, scene: &Scene, viewpoint: &mut Viewpoint) {
    for NamedCamera { name, camera } in scene.captures.iter().step_by(scene.captures.len() / MOST_SHOWN + 1) {
        overlay.frustum(camera, theme::HANDLE.gamma_multiply(0.6));
        let dot = overlay.dot(&format!("Look through {name}"), camera.position, Sense::click());
        if dot.is_some_and(|dot| dot.clicked()) {
            let ahead = camera.position.distance(focus(&scene.shown()).center());
            let distance = if ahead.is_normal() { ahead } else { 1.0 };
            let orbit = Orbit { distance, ..viewpoint.state.orbit }.through(camera);
            viewpoint.look(ViewState { orbit, camera: Some(*camera), time: None });
        }
    }
}
