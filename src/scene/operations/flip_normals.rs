//! Turns every normal round.

use super::{Group, OpContext, OpOutput, Operate, Step, need};
use crate::Style;
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::normals::flipped;
use tetrascope_core::error::{Result, failure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FlipNormals {}

impl Operate for FlipNormals {
    fn compute(&self, context: &mut OpContext) -> Result<OpOutput> {
        let points = context.points(0)?;
        let normals = points.normals().ok_or_else(|| failure!("there are no normals to flip"))?;
        let turned = flipped(context.device, &normals.on(context.device)?)?;
        context.data().with_points(points.clone().with_normals(turned)?).map(OpOutput::counted)
    }

    fn steps() -> Vec<Step> {
        vec![Step {
            group: Group::Surfaces,
            label: "Flip normals",
            tip: "Turn every normal round",
            synonyms: "invert reverse",
            result: "Flipped",
            start: |subject| {
                subject.need_cloud()?;
                need(
                    subject.content.data().points().is_some_and(|points| points.normals().is_some()),
                    "Needs normals",
                )?;
                Ok(Self {}.into())
            },
        }]
    }

    fn first_style(&self, style: &mut Style) {
        style.extras.insert(Style::NORMALS.into());
    }
}
