//! The commands on clouds and meshes.

use super::session::{Output, Session};
use super::values::{choice, not_negative, positive};
use crate::error::Result;
use crate::formats::ReadOptions;
use crate::poisson::{self, MAX_DEPTH, MIN_DEPTH, Resolution};
use crate::scene::Operation;
use std::path::PathBuf;

/// A file in, and a file out.
#[derive(clap::Args)]
struct InOut {
    input: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl InOut {
    fn run(self, session: &mut Session, operation: Operation) -> Result<()> {
        let data = session.read(std::slice::from_ref(&self.input), &ReadOptions::default())?;
        session.operate(&operation, &[(&self.input, &data)], &self.output).map(drop)
    }
}

#[derive(clap::Args)]
pub struct Reconstruct {
    #[command(flatten)]
    files: InOut,
    /// The cube around the points gets 2^DEPTH cells a side, if the points are dense enough
    #[arg(long, default_value = "8", value_parser = clap::value_parser!(u32).range(i64::from(MIN_DEPTH)..=i64::from(MAX_DEPTH)))]
    depth: u32,
    /// The size of a cell in the data's units, instead of a depth
    #[arg(long, value_name = "S", conflicts_with = "depth", value_parser = positive::<f64>)]
    cell_size: Option<f64>,
    /// How hard the surface is pulled to the points
    #[arg(long, value_name = "W", default_value = "4", value_parser = not_negative::<f32>)]
    point_weight: f32,
    /// Whether to seal the surface, or let it run out of the cube as terrain does
    #[arg(long = "boundary", value_name = "BOUNDARY", default_value = "closed", action = clap::ArgAction::Set, value_parser = choice(&[("closed", false), ("open", true)]))]
    open: bool,
}

impl Reconstruct {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let resolution = self.cell_size.map_or(Resolution::Depth(self.depth), Resolution::CellSize);
        let options = poisson::Options { resolution, point_weight: self.point_weight, open: self.open };
        self.files.run(session, Operation::Reconstruct(options))
    }
}
