//! Places a cloud or a mesh by points whose true places are known.

use super::align::matrix_rows;
use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::Content;
use crate::controls::{Controls, open_slider, vector};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_algorithms::splats::edit;
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

/// More than these are listed only by their number.
const MOST_EDITED: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ControlPoints {
    /// Where each point is, and where it should be.
    pub pairs: Vec<[DVec3; 2]>,
    /// Whether the size may change too.
    #[serde(default)]
    pub scale: bool,
}

impl Operate for ControlPoints {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let transform = Transform::matching(&self.pairs, self.scale)?;
        let data = match context.data() {
            Data::Splats(_) => {
                context.with_leaves(|device, all| edit::placed(device, all, &transform).map(Data::Splats))?.data
            }
            data => data.with_points(transform.apply(context.device, context.points(0)?)?)?,
        };
        let pose = transform.pose();
        let residuals: Vec<f64> =
            self.pairs.iter().map(|&[from, to]| pose.transform_point3(from).distance(to)).collect();
        let rmse = (residuals.iter().map(|residual| residual * residual).sum::<f64>() / residuals.len() as f64).sqrt();
        let stats =
            json!({ "transform": matrix_rows(pose), "scale": transform.scale, "rmse": rmse, "residuals": residuals });
        Ok(OpOutput { data, stats })
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Comparing,
            label: "Place by control points",
            tip: "Type or load where known points should be",
            synonyms: "georeference gcp pairs helmert register",
            result: "Placed",
            start: |subject| {
                subject.need_cloud_or_mesh()?;
                let (center, reach) = (subject.content.focus.center(), subject.content.extent() / 2.0);
                Ok(Self { pairs: DVec3::AXES.map(|axis| [center + reach * axis; 2]).into(), scale: false }.into())
            },
        }]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        ui.switch("Scale too", "Let the size change, as a model from photographs needs", &mut self.scale);
        let mut count = self.pairs.len();
        if open_slider(ui, "Pairs", "", &mut count, 3..=12) {
            self.pairs.resize(count.min(MOST_EDITED), self.pairs.last().copied().unwrap_or_default());
        }
        for (index, [from, to]) in self.pairs.iter_mut().enumerate().take(MOST_EDITED) {
            vector(ui, &format!("{} is at", index + 1), from, input.spacing);
            vector(ui, &format!("{} goes to", index + 1), to, input.spacing);
        }
    }
}
