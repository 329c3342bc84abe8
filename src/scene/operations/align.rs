//! Moves the first input onto the second.

use super::{Job, Offer, Operate, Outcome, Selection};
use crate::Words;
use glam::DMat4;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::ops::RangeInclusive;
use tetrascope_algorithms::geometry;
use tetrascope_core::data::Points;
use tetrascope_core::error::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Align {}

impl Operate for Align {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        let (source, target) = (job.points(0)?, job.points(1)?);
        let found = geometry::align::align(job.device, source, target)?;
        let moved = geometry::align::transformed(job.device, source, found.target_from_source, target.origin)?;
        let rows = DMat4::from(found.target_from_source).transpose().to_cols_array_2d();
        let data = job.with_points(Points { projection: target.projection.clone(), ..moved });
        Ok(Outcome { data, facts: json!({ "transform": rows, "rmse": found.rmse, "overlap": found.overlap }) })
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        let offer = Offer::new("Align to", "Move this layer onto another that is roughly in place", "aligned", Self {})
            .taking_second();
        Vec::from_iter(content.is_cloud_or_mesh().then_some(offer))
    }

    fn command(&self) -> Option<(&'static str, Words)> {
        Some(("align", Words::default()))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        2..=2
    }

    /// The result is judged against the target, so that stays in view.
    fn inputs_replaced(&self) -> usize {
        1
    }
}
