//! Generated data, so that a newcomer needs none. The three stand side by side, with z up.

mod city;
mod scan;
mod vessel;
pub mod workloads;

use serde::{Deserialize, Serialize};
use tetrascope_core::data::Data;
use tetrascope_core::error::Result;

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
    /// Every demo.
    pub const ALL: [Self; 3] = [Self::Surface, Self::Flow, Self::City];

    /// Its name in the window.
    pub fn title(self) -> &'static str {
        match self {
            Self::Surface => "Knot scan",
            Self::Flow => "Aneurysm",
            Self::City => "Splat city",
        }
    }
}

pub fn generate(demo: Demo) -> Result<Data> {
    match demo {
        Demo::Surface => scan::knot(300_000).map(Data::Points),
        Demo::Flow => vessel::aneurysm(1.0).map(Data::Flow),
        Demo::City => city::city().map(Data::Splats),
    }
}
