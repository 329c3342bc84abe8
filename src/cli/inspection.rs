//! The commands that compare and measure clouds and meshes.

use super::session::{Output, Session};
use super::surface::InOut;
use super::values::{self, finite, not_negative, positive};
use std::path::PathBuf;
use tetrascope_algorithms::geometry::transform::Transform;
use tetrascope_core::data::HalfSpace;
use tetrascope_core::error::{InFile, Result};
use tetrascope_formats::{ReadOptions, xyz};
use tetrascope_scene::Operation;
use tetrascope_scene::operations::control_points::ControlPoints;
use tetrascope_scene::operations::{align, distance, section, volume};

/// Each path is an input of its own.
fn operate(session: &mut Session, operation: Operation, paths: &[PathBuf], output: &Output) -> Result<()> {
    let inputs = paths.chunks(1).map(|path| session.read(path, &ReadOptions::default())).collect::<Result<Vec<_>>>()?;
    session.operate(&[operation], &inputs.iter().collect::<Vec<_>>(), &paths[0], output).map(drop)
}

#[derive(clap::Args)]
pub struct Align {
    source: PathBuf,
    #[arg(required_unless_present = "pairs", conflicts_with = "pairs")]
    target: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    /// Start from any pose, and fail if the shapes do not match
    #[arg(long, conflicts_with = "pairs")]
    global: bool,
    /// Place it by control points instead, in rows of name,x0,y0,z0,x1,y1,z1
    #[arg(long, value_name = "F.csv")]
    pairs: Option<PathBuf>,
    /// Let the control points change its size too
    #[arg(long, requires = "pairs", conflicts_with = "target")]
    scale: bool,
}

impl Align {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let mut operation = align::Align { global: self.global }.into();
        if let Some(path) = &self.pairs {
            let pairs = xyz::read_pairs(path, &session.opener, &mut session.warnings)?;
            Transform::matching(&pairs, self.scale).in_file(path)?;
            operation = ControlPoints { pairs, scale: self.scale }.into();
        }
        operate(session, operation, &Vec::from_iter([self.source].into_iter().chain(self.target)), &self.output)
    }
}

#[derive(clap::Args)]
pub struct Distance {
    source: PathBuf,
    target: PathBuf,
    #[command(flatten)]
    output: Output,
    /// Make it negative behind the target's surface or normals
    #[arg(long)]
    signed: bool,
    /// Give no value to points that are further off
    #[arg(long, value_name = "D", value_parser = positive::<f64>)]
    max: Option<f64>,
    /// Report the share of the points that are this close, and add a field of classes
    #[arg(long, value_name = "T", value_parser = not_negative::<f64>)]
    tolerance: Option<f64>,
    /// Measure to a mesh's vertices, and not to its triangles
    #[arg(long)]
    to_vertices: bool,
}

impl Distance {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let Self { source, target, output, signed, max, tolerance, to_vertices } = self;
        operate(session, distance::Distance { signed, max, tolerance, to_vertices }.into(), &[source, target], &output)
    }
}

#[derive(clap::Args)]
pub struct Section {
    #[command(flatten)]
    files: InOut,
    /// A point of the plane, and its normal
    #[arg(long, value_name = "X,Y,Z,NX,NY,NZ", allow_hyphen_values = true, value_parser = values::plane)]
    plane: HalfSpace,
    /// Repeat the plane at this distance all through the mesh, as for contour lines
    #[arg(long, value_name = "D", value_parser = positive::<f64>)]
    every: Option<f64>,
}

impl Section {
    pub fn run(self, session: &mut Session) -> Result<()> {
        self.files.run(session, |_| vec![section::Section { plane: self.plane, every: self.every }.into()])
    }
}

#[derive(clap::Args)]
pub struct Volume {
    input: PathBuf,
    /// Measure from this height
    #[arg(long, value_name = "Z", allow_hyphen_values = true, required_unless_present = "against", conflicts_with = "against", value_parser = finite::<f64>)]
    base: Option<f64>,
    /// Measure from an earlier survey, where both reach
    #[arg(long, value_name = "EARLIER")]
    against: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Volume {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let paths = Vec::from_iter([self.input].into_iter().chain(self.against));
        operate(session, volume::Volume { base: self.base }.into(), &paths, &self.output)
    }
}
