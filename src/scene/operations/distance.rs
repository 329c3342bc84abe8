//! Gives the first input a field: its distance from the second.

use super::{OpContext, OpOutput, Operate, Preset, Selection};
use crate::{CliArgs, Style};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use tetrascope_algorithms::geometry;
use tetrascope_core::data::Field;
use tetrascope_core::error::Result;

const FIELD: &str = "distance";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Distance {}

impl Operate for Distance {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let points = context.points(0)?;
        let distances = geometry::align::distances(context.device, points, context.points(1)?)?;
        let measured = points.clone().with_field(Field::new(FIELD, distances))?;
        context.with_points(measured).map(OpOutput::counted)
    }

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let tip = "Colour this layer by its distance to the nearest point of another";
        let preset = Preset::new("Distance to", tip, "distance", Self {}).taking_second();
        Vec::from_iter(content.is_cloud_or_mesh().then_some(preset))
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("distance", CliArgs::default()))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn first_style(&self, style: &mut Style) {
        style.field = Some(FIELD.into());
        style.range = None;
    }
}
