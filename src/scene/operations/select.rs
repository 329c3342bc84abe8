//! Keeps or deletes the points, faces or splats of a selection.

use super::{OpContext, OpOutput, Operate};
use crate::Content;
use crate::controls::{Controls, segments};
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::mesh::with_faces;
use tetrascope_algorithms::geometry::selection::{Elements, Stroke};
use tetrascope_algorithms::splats::edit;
use tetrascope_core::compute::{Buffer, Device};
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Select {
    pub strokes: Vec<Stroke>,
    /// Whether what is selected stays, instead of the rest.
    pub keep: bool,
}

impl Select {
    fn kept(&self, device: &Device, elements: Elements) -> Result<Buffer<u32>> {
        let mut strokes = self.strokes.clone();
        if !self.keep {
            strokes.push(Stroke::Invert);
        }
        let kept = device.compact(&elements.flags(device, None, &strokes)?)?;
        ensure!(!kept.is_empty(), "nothing would be left");
        Ok(kept)
    }
}

impl Operate for Select {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let device = context.device;
        let data = match context.data() {
            Data::Splats(_) => {
                return context.keep_leaves(|device, leaves| {
                    self.kept(device, Elements::of_points(edit::cloud(device, leaves)?))
                });
            }
            Data::Mesh(mesh) => {
                Data::Mesh(with_faces(device, mesh, &self.kept(device, Elements::of_faces(device, mesh)?)?)?)
            }
            _ => {
                let points = context.points(0)?;
                Data::Points(points.select(device, &self.kept(device, Elements::of_points(points.clone()))?)?)
            }
        };
        Ok(OpOutput::counted(data))
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        segments(ui, "Keep", "", &mut self.keep, &[(true, "Selected"), (false, "The rest")]);
    }

    fn is_valid(&self) -> bool {
        self.strokes.iter().all(Stroke::is_valid)
    }
}
