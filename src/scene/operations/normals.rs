//! Estimates and orients the normals of a cloud.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::controls::{Controls, optional, slider, vector};
use crate::{CliArgs, Content, Style};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::PointTree;
use tetrascope_algorithms::geometry::normals::{DEFAULT_NEIGHBORS, Orientation, estimate, flipped};
use tetrascope_core::compute::kernels::MAX_NEIGHBORS;
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Normals {
    pub k: u32,
    /// Without one, they point outwards.
    pub viewpoint: Option<DVec3>,
    pub flip: bool,
}

impl Default for Normals {
    fn default() -> Self {
        Self { k: DEFAULT_NEIGHBORS, viewpoint: None, flip: false }
    }
}

impl Operate for Normals {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let device = context.device;
        let points = context.points(0)?;
        device.stage("neighbors")?;
        let positions = points.positions().on(device)?;
        let outward = Orientation::Outward { up: points.up() };
        let orientation = self.viewpoint.map_or(outward, |at| Orientation::Towards(at - points.origin()));
        let normals = estimate(device, &PointTree::build(device, &positions)?, &positions, None, self.k, orientation)?;
        let normals = if self.flip { flipped(device, &normals)? } else { normals };
        context.data().with_points(points.clone().with_normals(normals)?).map(OpOutput::counted)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Surfaces,
            label: "Estimate normals",
            tip: "Fit a plane at each point, and orient them",
            synonyms: "orient",
            result: "Normals",
            start: |subject| {
                subject.need_cloud()?;
                Ok(Self::default().into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        slider(ui, "Neighbours", "More give steadier normals, and rounder edges", &mut self.k, 3..=MAX_NEIGHBORS);
        let above = input.focus.center() + input.up.vector() * 10.0 * input.focus.size().length();
        let tip = "Turn each normal towards where the scanner stood";
        optional(ui, "Face scanner", tip, &mut self.viewpoint, above, |ui, at| {
            vector(ui, "Scanner at", at, input.spacing * 10.0)
        });
        ui.switch("Flip", "Turn every normal round", &mut self.flip);
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some((
            "normals",
            CliArgs::default().with("-k", self.k).with("--viewpoint", self.viewpoint).with("--flip", self.flip),
        ))
    }

    fn is_valid(&self) -> bool {
        (1..=MAX_NEIGHBORS).contains(&self.k)
    }

    fn first_style(&self, style: &mut Style) {
        style.extras.insert(Style::NORMALS.into());
    }
}
