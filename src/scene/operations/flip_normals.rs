//! Turns every normal round.

use super::{OpContext, OpOutput, Operate, Preset, Selection};
use crate::Style;
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::normals::flipped;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, failure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FlipNormals {}

impl Operate for FlipNormals {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let points = context.points(0)?;
        let normals = points.normals().ok_or_else(|| failure!("there are no normals to flip"))?;
        let turned = flipped(context.device, &normals.on(context.device)?)?;
        context.with_points(points.clone().with_normals(turned)?).map(OpOutput::counted)
    }

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let preset = Preset::new("Flip normals", "Turn every normal round", "flipped", Self {});
        Vec::from_iter(matches!(content.data(), Data::Points(points) if points.normals().is_some()).then_some(preset))
    }

    fn first_style(&self, style: &mut Style) {
        style.extras.insert(Style::NORMALS.into());
    }
}
