//! An operation as a button, with the values that suit the selected layer.

use super::Operation;
use crate::Content;
use tetrascope_core::data::Camera;

/// The selected layer, and what the window shows of it.
pub struct Selection<'a> {
    pub content: &'a Content,
    /// With `tau`, what the present cut of splats was made for.
    pub camera: Camera,
    pub tau: f32,
    pub time: Option<f64>,
    pub on_gpu: bool,
}

pub struct Preset {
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

impl Preset {
    pub fn new(label: &'static str, tip: &'static str, result: &'static str, operation: impl Into<Operation>) -> Self {
        Self { label, tip, result, operation: operation.into(), takes_second: false, replaces: true }
    }

    pub(super) fn taking_second(self) -> Self {
        Self { takes_second: true, ..self }
    }

    pub(super) fn beside_input(self) -> Self {
        Self { replaces: false, ..self }
    }
}
