//! Turns every normal round.

use super::{OpContext, Operate, Outcome, Preset, Selection};
use crate::Style;
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::normals::flipped;
use tetrascope_core::data::{Data, Points};
use tetrascope_core::error::{Result, failure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FlipNormals {}

impl Operate for FlipNormals {
    fn compute(&self, context: &mut OpContext) -> Result<Outcome> {
        let points = context.points(0)?;
        let normals =
            points.normals.as_ref().ok_or_else(|| failure!("there are no normals to flip"))?.on(context.device)?;
        Ok(Outcome::counted(
            context.with_points(Points { normals: Some(flipped(context.device, &normals)?.into()), ..points.clone() }),
        ))
    }

    fn presets(Selection { content, .. }: &Selection) -> Vec<Preset> {
        let preset = Preset::new("Flip normals", "Turn every normal round", "flipped", Self {});
        Vec::from_iter(matches!(content.data, Data::Points(Points { normals: Some(_), .. })).then_some(preset))
    }

    fn first_style(&self, style: &mut Style) {
        style.extras.insert(Style::NORMALS.into());
    }
}
