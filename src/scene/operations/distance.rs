//! Gives the first input a field: its distance from the second.

use super::{Group, OpContext, OpOutput, Operate, Step};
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
        let mut sums = [0.0; 2];
        let mut max = 0.0f64;
        for distance in distances.to_vec()?.into_iter().map(f64::from) {
            sums = [sums[0] + distance, sums[1] + distance * distance];
            max = max.max(distance);
        }
        let [mean, mean_square] = sums.map(|sum| sum / points.len() as f64);
        let measured = points.clone().with_field(Field::new(FIELD, distances))?;
        let mut output = OpOutput::counted(context.with_points(measured)?);
        output.stats["mean"] = mean.into();
        output.stats["rms"] = mean_square.sqrt().into();
        output.stats["max"] = max.into();
        Ok(output)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Comparing,
            label: "Distance to",
            tip: "Colour it by its distance from another layer",
            synonyms: "compare deviation c2c",
            result: "Distance",
            start: |subject| {
                subject.need_cloud_or_mesh()?;
                Ok(Self {}.into())
            },
        }]
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        Some(("distance", CliArgs::default()))
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn first_style(&self, style: &mut Style) {
        style.color_by(None);
        style.field = Some(FIELD.into());
    }
}
