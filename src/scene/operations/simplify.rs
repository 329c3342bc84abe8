//! Decimates a mesh.

use super::{Job, Offer, Operate, Outcome, Selection};
use crate::controls::{Controls, log_slider};
use crate::{Content, Words};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

/// The most triangles to leave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Simplify(pub usize);

impl Operate for Simplify {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        Ok(Outcome::counted(Data::Mesh(geometry::simplify(job.device, job.mesh()?, self.0, job.warnings)?)))
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        let Some(all) = content.data.triangles() else { return Vec::new() };
        vec![Offer::new("Simplify", "Fewer triangles for the same shape", "simplified", Self(all.len().div_ceil(4)))]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let most = input.data.triangles().map_or(4, |all| all.len().max(4));
        log_slider(ui, "Triangles", "At most", &mut self.0, 4..=most);
    }

    fn command(&self) -> Option<(&'static str, Words)> {
        Some(("simplify", Words::default().with("--triangles", self.0)))
    }
}
