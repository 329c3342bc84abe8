//! A capture's cameras in the view. A click looks through one.

use crate::App;
use crate::viewport::handles::Overlay;
use crate::widgets::theme;
use egui::Sense;
use tetrascope_core::data::NamedCamera;
use tetrascope_scene::{Orbit, Up, ViewState, focus};

/// Of more, only every so many are drawn.
const MOST_SHOWN: usize = 400;

impl App {
    pub(crate) fn set_captures(&mut self, cameras: Vec<NamedCamera>) {
        let up = Up::of(cameras.iter().map(|named| &named.camera));
        self.view.turn_to(Orbit { up, ..self.view.view_state.orbit });
        self.scene.captures = cameras.into();
        self.showing_captures = true;
    }

    pub(crate) fn capture_marks(&mut self, overlay: &Overlay) {
        let captures = self.scene.captures.clone();
        let subject = focus(&self.scene.shown());
        for NamedCamera { name, camera } in
            captures.iter().step_by(captures.len() / MOST_SHOWN + 1).filter(|_| self.showing_captures)
        {
            overlay.frustum(camera, theme::ACCENT.gamma_multiply(0.6));
            if overlay
                .dot(&format!("Look through {name}"), camera.position, Sense::click())
                .is_some_and(|dot| dot.clicked())
            {
                let ahead = Some(camera.position.distance(subject.center())).filter(|distance| distance.is_normal());
                let orbit = Orbit { distance: ahead.unwrap_or(1.0), ..self.view.view_state.orbit }.through(camera);
                self.view.look(ViewState { orbit, camera: Some(*camera), time: None });
            }
        }
    }
}
