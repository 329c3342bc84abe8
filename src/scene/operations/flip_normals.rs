//! Turns every normal round.

use super::{Job, Offer, Operate, Outcome, Selection};
use crate::Style;
use serde::{Deserialize, Serialize};
use tetrascope_algorithms::geometry::normals::flipped;
use tetrascope_core::data::{Data, Points};
use tetrascope_core::error::{Result, failure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FlipNormals {}

impl Operate for FlipNormals {
    fn compute(&self, job: &mut Job) -> Result<Outcome> {
        let points = job.points(0)?;
        let normals = points.normals.as_ref().ok_or_else(|| failure!("there are no normals to flip"))?.on(job.device)?;
        Ok(Outcome::counted(
            job.with_points(Points { normals: Some(flipped(job.device, &normals)?.into()), ..points.clone() }),
        ))
    }

    fn offers(Selection { content, .. }: &Selection) -> Vec<Offer> {
        let offer = Offer::new("Flip normals", "Turn every normal round", "flipped", Self {});
        Vec::from_iter(matches!(content.data, Data::Points(Points { normals: Some(_), .. })).then_some(offer))
    }

    fn first_style(&self, style: &mut Style) {
        style.extras.insert(Style::NORMALS.into());
    }
}
