//! Taubin's filter on a mesh or a cloud.

use super::{Job, Offer, Operate, Outcome, Selection};
use crate::controls::{Controls, log_slider, optional, segments, slider};
use crate::{Content, Words};
use glam::Vec3;
use tetrascope_algorithms::geometry::{self, Smoothing};
use tetrascope_core::compute::Array;
use tetrascope_core::compute::kernels::MAX_NEIGHBORS;
use tetrascope_core::data::{Data, Points};
use tetrascope_core::error::Result;

impl Operate for Smoothing {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        let (points, triangles) = (job.points(0)?, job.inputs[0].data.triangles());
        // A mesh's stored normals would no longer fit it. A cloud's still give its orientation.
        let placed = |positions| {
            job.with_points(Points {
                positions,
                normals: points.normals.clone().filter(|_| triangles.is_none()),
                ..points.clone()
            })
        };
        let show = |positions: Array<Vec3>| job.watch.map_or(Ok(()), |watch| watch(placed(positions)));
        Ok(Outcome::counted(placed(geometry::smooth(
            job.device,
            &points.positions,
            triangles,
            self,
            job.watch.map(|_| &show as _),
        )?)))
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        let (label, usual) = match content.data {
            Data::Points(_) => ("Smooth points", Self::FOR_CLOUD),
            Data::Mesh(_) => ("Smooth surface", Self::FOR_MESH),
            _ => return Vec::new(),
        };
        vec![Offer::new(label, "Taubin's filter, which does not shrink", "smoothed", usual)]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        log_slider(ui, "Iterations", "", &mut self.iterations, 1..=500);
        slider(ui, "Lambda", "The step towards the neighbours", &mut self.lambda, 0.0..=1.0);
        slider(ui, "Mu", "The step back, which undoes the shrinking", &mut self.mu, -1.0..=0.0);
        segments(ui, "Weights", "", &mut self.gaussian, &[(false, "Uniform"), (true, "Gaussian")]);
        let neighbors =
            |ui: &mut (dyn Controls + '_), k: &mut u32| _ = slider(ui, "Neighbours", "", k, 2..=MAX_NEIGHBORS);
        if input.data.triangles().is_some() {
            ui.switch("Pin boundary", "Keep the edges of holes where they are", &mut self.pin_boundary);
            optional(ui, "Shortest edges", "Instead of the whole ring", &mut self.k, 6, neighbors);
        } else {
            self.k.iter_mut().for_each(|k| neighbors(ui, k));
        }
        let width = |ui: &mut (dyn Controls + '_), alpha: &mut f32| {
            _ = slider(ui, "Ellipse width", "As a share of its length", alpha, 0.05..=1.0)
        };
        optional(ui, "Gabriel filter", "Ignore neighbours that lie behind nearer ones", &mut self.gabriel, 0.65, width);
    }

    fn command(&self) -> Option<(&'static str, Words)> {
        let words =
            Words::default().with("--iterations", self.iterations).with("--lambda", self.lambda).with("--mu", self.mu);
        let words = words.with("--weights", if self.gaussian { "gaussian" } else { "uniform" }).with("-k", self.k);
        Some(("smooth", words.with("--gabriel", self.gabriel.unwrap_or(0.0)).with("--pin-boundary", self.pin_boundary)))
    }

    fn is_sound(&self) -> bool {
        self.k.is_none_or(|k| (1..=MAX_NEIGHBORS).contains(&k)) && self.gabriel.is_none_or(|width| width > 0.0)
    }
}
