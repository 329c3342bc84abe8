//! Gives the first input a field: its distance from the second.

use super::{Job, Offer, Operate, Outcome, Selection};
use crate::{Style, Words};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use tetrascope_algorithms::geometry;
use tetrascope_core::data::Field;
use tetrascope_core::error::Result;

const FIELD: &str = "distance";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Distance {}

impl Operate for Distance {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        let mut points = job.points(0)?.clone();
        let distances = geometry::align::distances(job.device, &points, job.points(1)?)?;
        points.fields.retain(|field| field.name != FIELD);
        points.fields.push(Field::new(FIELD, distances));
        Ok(Outcome::counted(job.with_points(points)))
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        let tip = "Colour this layer by its distance to the nearest point of another";
        let offer = Offer::new("Distance to", tip, "distance", Self {}).taking_second();
        Vec::from_iter(content.is_cloud_or_mesh().then_some(offer))
    }

    fn command(&self) -> Option<(&'static str, Words)> {
        Some(("distance", Words::default()))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn first_style(&self, style: &mut Style) {
        (style.field, style.range) = (Some(FIELD.into()), None);
    }
}
