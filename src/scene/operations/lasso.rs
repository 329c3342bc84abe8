//! Keeps what is seen inside or outside an outline.

use super::{OpContext, OpOutput, Operate};
use crate::Content;
use crate::controls::{Controls, segments};
use tetrascope_algorithms::geometry;
use tetrascope_algorithms::geometry::lasso::Lasso;
use tetrascope_algorithms::splats::edit;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, ensure};

impl Operate for Lasso {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        if context.splats().is_ok() {
            return context
                .keep_leaves(|device, leaves| self.passing(device, leaves.origin, &edit::centers(device, leaves)?));
        }
        let device = context.device;
        let points = context.points(0)?;
        let kept = self.passing(device, points.origin(), &points.positions().on(device)?)?;
        ensure!(!kept.is_empty(), "no point would be left");
        Ok(OpOutput::counted(match context.mesh() {
            Ok(mesh) => Data::Mesh(geometry::mesh::with_vertices(device, mesh, &kept)?),
            Err(_) => Data::Points(points.select(device, &kept)?),
        }))
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        segments(ui, "Keep", "", &mut self.keep_inside, &[(true, "Inside"), (false, "Outside")]);
    }

    fn is_valid(&self) -> bool {
        self.camera.check().is_ok()
    }
}
