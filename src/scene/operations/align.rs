//! Moves the first input onto the second.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::CliArgs;
use glam::DMat4;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::ops::RangeInclusive;
use tetrascope_algorithms::geometry;

use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Align {}

impl Operate for Align {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let source = context.points(0)?;
        let target = context.points(1)?;
        let found = geometry::align::align(context.device, source, target)?;
        let moved = geometry::align::transformed(context.device, source, found.target_from_source, target.origin())?;
        let rows = DMat4::from(found.target_from_source).transpose().to_cols_array_2d();
        let data = context.with_points(moved.with_crs(target.crs().cloned()))?;
        Ok(OpOutput { data, stats: json!({ "transform": rows, "rmse": found.rmse, "overlap": found.overlap }) })
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Comparing,
            label: "Align to",
            tip: "Move it onto a layer that is roughly in place",
            synonyms: "register icp fit",
            result: "Aligned",
            start: |subject| {
                subject.need_cloud_or_mesh()?;
                Ok(Self {}.into())
            },
        }]
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("align", CliArgs::default()))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        2..=2
    }

    /// The result is judged against the target, so that stays in view.
    fn inputs_replaced(&self) -> usize {
        1
    }
}
