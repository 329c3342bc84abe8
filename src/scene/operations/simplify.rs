//! Decimates a mesh.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, log_slider};
use crate::{CliArgs, Content};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

/// The most triangles to leave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Simplify(pub usize);

impl Operate for Simplify {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        Ok(OpOutput::counted(Data::Mesh(geometry::simplify(
            context.device,
            context.mesh()?,
            self.0,
            context.warnings,
        )?)))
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
                Ok(Self(triangles.len().div_ceil(4)).into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let most = input.data().triangles().map_or(4, |all| all.len().max(4));
        log_slider(ui, "Triangles", "At most", &mut self.0, 4..=most);
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("simplify", CliArgs::default().with("--triangles", self.0)))
    }
}
