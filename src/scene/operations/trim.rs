//! Removes the surface that few points support.

use super::{Group, OpContext, OpOutput, Operate, Step, need};
use crate::Content;
use crate::controls::{Controls, slider};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::poisson;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

/// The least density, as a fraction of the usual.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trim(pub f32);

impl Operate for Trim {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        Ok(OpOutput::counted(Data::Mesh(poisson::trim(context.device, context.mesh()?, self.0)?)))
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Surfaces,
            label: "Trim by density",
            tip: "Remove surface that few points support",
            synonyms: "threshold",
            result: "Trimmed",
            start: |subject| {
                let data = subject.content.data();
                need(data.triangles().and(data.field("density")).is_some(), "Needs a reconstructed surface")?;
                Ok(Self(0.2).into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        slider(ui, "Least density", "As a share of the usual density at the points", &mut self.0, 0.0..=1.0);
    }
}
