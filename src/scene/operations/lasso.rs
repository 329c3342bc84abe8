//! Keeps what is seen inside or outside an outline.

use super::{Job, Offer, Operate, Outcome, Selection};
use crate::Content;
use crate::controls::{Controls, segments};
use tetrascope_algorithms::geometry;
use tetrascope_algorithms::geometry::lasso::Lasso;
use tetrascope_algorithms::splats::edit;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, ensure};

impl Operate for Lasso {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        if job.splats().is_ok() {
            return job
                .keep_leaves(|device, leaves| self.passing(device, leaves.origin, &edit::centres(device, leaves)?));
        }
        let (device, points) = (job.device, job.points(0)?);
        let kept = self.passing(device, points.origin, &points.positions.on(device)?)?;
        ensure!(!kept.is_empty(), "no point would be left");
        Ok(Outcome::counted(match job.mesh() {
            Ok(mesh) => Data::Mesh(geometry::mesh::with_vertices(device, mesh, &kept)?),
            Err(_) => Data::Points(points.select(device, &kept)?),
        }))
    }

    /// It starts from a tool instead.
    fn offers(_: &Selection) -> Vec<Offer> {
        Vec::new()
    }

    fn controls(&mut self, ui: &mut dyn Controls, _: &Content) {
        segments(ui, "Keep", "", &mut self.keep_inside, &[(true, "Inside"), (false, "Outside")]);
    }

    fn is_sound(&self) -> bool {
        self.camera.check().is_ok()
    }
}
