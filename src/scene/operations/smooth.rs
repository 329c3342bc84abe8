//! Taubin's filter on a mesh or a cloud.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, log_slider, optional, segments, slider};
use crate::{CliArgs, Content};
use glam::Vec3;
use tetrascope_algorithms::geometry::{self, Smoothing};
use tetrascope_core::compute::Array;
use tetrascope_core::compute::kernels::MAX_NEIGHBORS;
use tetrascope_core::error::Result;

impl Operate for Smoothing {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let points = context.points(0)?;
        let triangles = context.data().triangles();
        // A mesh's stored normals would no longer fit it. A cloud's still give its orientation.
        let carried = if triangles.is_some() { points.clone().without_normals() } else { points.clone() };
        let placed = |positions: Array<Vec3>| context.data().with_points(carried.moved_to(points.origin(), positions)?);
        let show = context.on_preview.map(|show| move |positions| show(placed(positions)?));
        let watch = show.as_ref().map(|show| show as _);
        let smoothed = geometry::smooth(context.device, points.positions(), triangles, self, watch)?;
        placed(smoothed).map(OpOutput::counted)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Surfaces,
            label: "Smooth",
            tip: "Taubin's filter, which does not shrink",
            synonyms: "denoise laplacian",
            result: "Smoothed",
            start: |subject| {
                subject.need_cloud_or_mesh()?;
                let is_mesh = subject.content.data().triangles().is_some();
                Ok(if is_mesh { Self::FOR_MESH } else { Self::FOR_CLOUD }.into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        log_slider(ui, "Iterations", "", &mut self.iterations, 1..=500);
        slider(ui, "Lambda", "The step towards the neighbours", &mut self.lambda, 0.0..=1.0);
        slider(ui, "Mu", "The step back, which undoes the shrinking", &mut self.mu, -1.0..=0.0);
        segments(ui, "Weights", "", &mut self.gaussian, &[(false, "Uniform"), (true, "Gaussian")]);
        let neighbors =
            |ui: &mut (dyn Controls + '_), k: &mut u32| _ = slider(ui, "Neighbours", "", k, 2..=MAX_NEIGHBORS);
        if input.data().triangles().is_some() {
            ui.switch("Pin boundary", "Keep the edges of holes where they are", &mut self.pin_boundary);
            optional(ui, "Shortest edges", "Instead of the whole ring", &mut self.k, 6, neighbors);
        } else if let Some(k) = &mut self.k {
            neighbors(ui, k);
        }
        let width = |ui: &mut (dyn Controls + '_), alpha: &mut f32| {
            _ = slider(ui, "Ellipse width", "As a share of its length", alpha, 0.05..=1.0)
        };
        optional(ui, "Gabriel filter", "Ignore neighbours that lie behind nearer ones", &mut self.gabriel, 0.65, width);
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = CliArgs::default()
            .with("--iterations", self.iterations)
            .with("--lambda", self.lambda)
            .with("--mu", self.mu);
        let args = args.with("--weights", if self.gaussian { "gaussian" } else { "uniform" }).with("-k", self.k);
        Some(("smooth", args.with("--gabriel", self.gabriel.unwrap_or(0.0)).with("--pin-boundary", self.pin_boundary)))
    }

    fn is_valid(&self) -> bool {
        self.k.is_none_or(|k| (1..=MAX_NEIGHBORS).contains(&k)) && self.gabriel.is_none_or(|width| width > 0.0)
    }
}
