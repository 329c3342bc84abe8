//! Decimates a mesh.

use super::{OpContext, OpOutput, Operate, Preset, Selection};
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

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let Some(all) = content.data().triangles() else { return Vec::new() };
        vec![Preset::new("Simplify", "Fewer triangles for the same shape", "simplified", Self(all.len().div_ceil(4)))]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let most = input.data().triangles().map_or(4, |all| all.len().max(4));
        log_slider(ui, "Triangles", "At most", &mut self.0, 4..=most);
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("simplify", CliArgs::default().with("--triangles", self.0)))
    }
}
