//! Generated data, so that a newcomer needs none. The three stand side by side, with z up.

mod city;
mod scan;
mod vessel;

use crate::data::Data;
use crate::error::Result;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Demo {
    Surface,
    Flow,
    City,
}

impl Demo {
    pub const ALL: [Self; 3] = [Self::Surface, Self::Flow, Self::City];

    pub fn title(self) -> &'static str {
        match self {
            Self::Surface => "Knot scan",
            Self::Flow => "Aneurysm",
            Self::City => "Splat city",
        }
    }

    pub fn generate(self) -> Result<Data> {
        match self {
            Self::Surface => Ok(Data::Points(scan::knot(300_000))),
            Self::Flow => vessel::aneurysm().map(Data::Flow),
            Self::City => city::city().map(Data::Splats),
        }
    }
}
