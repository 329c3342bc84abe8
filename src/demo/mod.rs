//! Generated data, so that a newcomer needs none. The three stand side by side, with z up.

mod city;
mod scan;
mod vessel;
pub mod workloads;

use crate::data::Data;
use crate::error::Result;
use serde::{Deserialize, Serialize};

/// A generated data set.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[serde(rename_all = "snake_case")]
pub enum Demo {
    /// A scan of a knot, with normals and colours.
    Surface,
    /// Three heartbeats in a vessel with a bulge.
    Flow,
    /// A city of splats.
    City,
}

impl Demo {
    pub(crate) const ALL: [Self; 3] = [Self::Surface, Self::Flow, Self::City];

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Surface => "Knot scan",
            Self::Flow => "Aneurysm",
            Self::City => "Splat city",
        }
    }

    pub(crate) fn generate(self) -> Result<Data> {
        match self {
            Self::Surface => Ok(Data::Points(scan::knot(300_000))),
            Self::Flow => vessel::aneurysm(1.0).map(Data::Flow),
            Self::City => city::city().map(Data::Splats),
        }
    }
}
