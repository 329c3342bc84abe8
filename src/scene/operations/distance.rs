//! Gives the first input a field: its distance from the second.

use super::{Group, OpContext, OpOutput, Operate, Step};
use crate::classes::{TOLERANCE, ToleranceClass};
use crate::controls::{Controls, Unit, log_slider, optional};
use crate::{CliArgs, Content, Style};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::ops::RangeInclusive;
use tetrascope_algorithms::inspection::distance::{Target, distances, statistics};
use tetrascope_core::data::{Field, Scalar};
use tetrascope_core::error::Result;

pub const FIELD: &str = "distance";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Distance {
    /// Negative behind the surface.
    pub signed: bool,
    /// A point that is further off gets no value.
    pub max: Option<f64>,
    /// Adds a field of classes: within it, above it and below it.
    pub tolerance: Option<f64>,
    /// Of a mesh, and not to its triangles.
    pub to_vertices: bool,
}

impl Operate for Distance {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let device = context.device;
        let mut points = context.points(0)?.clone();
        let target = context.without_withheld(1)?;
        let mut target = Target::of(&target)?;
        if self.to_vertices {
            target = Target::Points(target.points());
        }
        let max_distance = self.max.map_or(f32::INFINITY, |max| max as f32);
        let distances = distances(device, &points, target, self.signed, max_distance)?;
        let statistics = statistics(device, &distances, self.tolerance)?;
        if statistics.measured == 0 {
            context.warnings.push("No point lies within the largest distance.".into());
        }
        let field = Field::new(FIELD, distances);
        if let Some(tolerance) = self.tolerance {
            let values = field.floats()?.host()?;
            let class = |row: usize, _| f64::from(ToleranceClass::of(values[row], tolerance as f32) as u8);
            points = points.with_field(Field::from_fn(TOLERANCE, Scalar::U8, values.len(), 1, class)?)?;
        }
        Ok(OpOutput::counted(context.data().with_points(points.with_field(field)?)?).with(json!(statistics)))
    }

    fn steps() -> Vec<Step> {
        let plain = Step {
            group: Group::Comparing,
            label: "Distance to",
            tip: "Colour it by its distance from another layer",
            synonyms: "compare deviation c2c c2m",
            result: "Distance",
            start: |subject| subject.need_cloud_or_mesh().map(|()| Self::default().into()),
        };
        let inspection = Step {
            label: "Inspect against",
            tip: "Show where it lies above or below a design, past a tolerance",
            synonyms: "signed deviation tolerance cad quality",
            result: "Inspection",
            start: |subject| {
                subject.need_cloud_or_mesh()?;
                Ok(Self { signed: true, tolerance: Some(usual_tolerance(subject.content)), ..Self::default() }.into())
            },
            ..plain
        };
        vec![plain, inspection]
    }

    fn controls(&mut self, ui: &mut dyn Controls, input: &Content) {
        let extent = input.extent();
        let length = |ui: &mut dyn Controls, label: &str, value: &mut f64| {
            log_slider(ui.in_unit(Unit::Length), label, "", value, extent / 1e5..=extent / 4.0);
        };
        ui.switch("Signed", "Negative behind the other layer's surface", &mut self.signed);
        let tip = "Sort the points into those within, above and below";
        optional(ui, "Tolerance", tip, &mut self.tolerance, usual_tolerance(input), |ui, value| {
            length(ui, "Within", value)
        });
        let tip = "Give no value to points that the other layer does not cover";
        optional(ui, "Limit", tip, &mut self.max, extent / 20.0, |ui, value| length(ui, "No further than", value));
        ui.switch("To vertices", "Of a mesh, and not to its triangles", &mut self.to_vertices);
    }

    fn command(&self) -> Option<(&'static str, CliArgs)> {
        let args = CliArgs::default().with("--signed", self.signed).with("--max", self.max);
        Some(("distance", args.with("--tolerance", self.tolerance).with("--to-vertices", self.to_vertices)))
    }

    fn is_valid(&self) -> bool {
        [self.max, self.tolerance].into_iter().flatten().all(|length| length >= 0.0)
    }

    fn input_count(&self) -> RangeInclusive<usize> {
        2..=2
    }

    fn first_style(&self, style: &mut Style) {
        style.color_by(None);
        style.field = Some(if self.tolerance.is_some() { TOLERANCE } else { FIELD }.into());
        style.by_class = self.tolerance.is_some();
        if self.signed {
            style.colormap = crate::Colormap::RedBlue;
            style.reverse = true;
        }
    }
}

/// A power of ten near a thousandth of the size.
fn usual_tolerance(content: &Content) -> f64 {
    10f64.powi((content.extent() / 1000.0).log10().round() as i32)
}
