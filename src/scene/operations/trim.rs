//! Removes the surface that few points support.

use super::{OpContext, OpOutput, Operate, Preset, Selection};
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

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let has_density = content.data().triangles().and(content.data().field("density")).is_some();
        let preset = Preset::new("Trim by density", "Remove surface that few points support", "trimmed", Self(0.2));
        Vec::from_iter(has_density.then_some(preset))
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        slider(ui, "Least density", "As a share of the usual density at the points", &mut self.0, 0.0..=1.0);
    }
}
