//! Decimates a mesh.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, Unit, log_slider, segments};
use crate::{CliArgs, Content};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::printing::{Goal, decimate};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a number of triangles, or an object with an `error`")]
pub enum Simplify {
    /// The most to leave.
    Triangles(usize),
    /// How far a vertex may lie from the result.
    Within { error: f64 },
}

impl Operate for Simplify {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let goal = match *self {
            Self::Triangles(most) => Goal::Triangles(most.max(1)),
            Self::Within { error } => Goal::Error(error),
        };
        Ok(OpOutput::counted(Data::Mesh(decimate(context.device, context.mesh()?, goal, context.warnings)?)))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Surfaces,
            label: "Simplify",
            tip: "Fewer triangles for the same shape",
            synonyms: "decimate reduce",
            result: "Simplified",
            start: |subject| {
                let triangles = subject.content.data().triangles().ok_or("Needs a mesh")?;
                Ok(Self::Triangles(triangles.len().div_ceil(4)).into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let count = input.data().triangles().map_or(4, |all| all.len().max(4));
        let extent = input.extent();
        let mut by_error = matches!(self, Self::Within { .. });
        if segments(ui, "Stop at", "", &mut by_error, &[(false, "A count"), (true, "An error")]) {
            *self = if by_error { Self::Within { error: extent / 1000.0 } } else { Self::Triangles(count.div_ceil(4)) };
        }
        match self {
            Self::Triangles(most) => log_slider(ui, "Triangles", "At most", most, 4..=count),
            Self::Within { error } => {
                let tip = "No vertex lies further than this from the result";
                log_slider(ui.in_unit(Unit::Length), "Error", tip, error, extent / 1e5..=extent / 20.0)
            }
        };
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = match self {
            Self::Triangles(most) => CliArgs::default().with("--triangles", most),
            Self::Within { error } => CliArgs::default().with("--error", error),
        };
        Some(("simplify", args))
    }

    fn is_valid(&self) -> bool {
        !matches!(self, Self::Within { error } if *error <= 0.0)
    }
}
