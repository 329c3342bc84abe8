//! `lod`, `prune` and `transform`.

use super::session::{Output, Session};
use super::surface::InOut;
use super::values::{self, not_negative, positive};
use glam::DVec3;

use std::path::PathBuf;
use tetrascope_algorithms::geometry::transform;
use tetrascope_algorithms::splats::Rule;
use tetrascope_algorithms::splats::edit::Pruning;
use tetrascope_core::data::{Bounds, Data, Kind};
use tetrascope_core::error::{InFile, Result, failure};
use tetrascope_formats::{self as formats, ReadOptions, cameras};
use tetrascope_scene::Operation;
use tetrascope_scene::operations::hierarchy::Hierarchy;
use tetrascope_scene::operations::level::Level;

#[derive(clap::Subcommand)]
pub enum Lod {
    /// Build the hierarchy of a splat scene
    Build(Build),
    /// Take one level of detail from it
    Cut(Cut),
}

#[derive(clap::Args)]
pub struct Build {
    input: PathBuf,
    /// Drop the inner nodes that no cut from these positions uses
    #[arg(long, value_name = "FILE")]
    cameras: Option<PathBuf>,
    /// Build in chunks that take at most this much of the device [default: half of what is free]
    #[arg(long, value_name = "MB", value_parser = positive::<u32>)]
    pool_mb: Option<u32>,
    #[command(flatten)]
    output: Output,
}

impl Build {
    pub fn run(self, session: &mut Session) -> Result<()> {
        if let Some(path) = &self.output.output {
            formats::check_writable(path, Kind::Splats)?;
        }
        let cameras = self
            .cameras
            .as_deref()
            .map(|path| cameras::read(path, &session.opener, &mut session.warnings))
            .transpose()?;
        let eyes: Option<Vec<DVec3>> =
            cameras.map(|cameras| cameras.iter().map(|named| named.camera.position).collect());
        let Data::Splats(read) = session.read(std::slice::from_ref(&self.input), &ReadOptions::default())? else {
            return Err(failure!("this is not a splat scene")).in_file(&self.input);
        };
        let flat = Data::Splats(read.flat(&session.device.host)?);
        if self.pool_mb.is_none() {
            session.upload(&flat)?;
        }
        let operation = Hierarchy { pool_mb: self.pool_mb, eyes }.into();
        let tree = session.run(&[operation], &[&flat]).in_file(&self.input)?;
        session.write(&tree, &self.output)
    }
}

#[derive(clap::Args)]
pub struct Cut {
    input: PathBuf,
    /// The highest nodes that are at most this far above their leaves
    #[arg(long, value_name = "D", required_unless_present = "tau", conflicts_with_all = ["tau", "incremental"])]
    depth: Option<u32>,
    /// The highest nodes that look smaller than this many pixels
    #[arg(long, value_name = "T", requires = "cameras", value_parser = not_negative::<f32>)]
    tau: Option<f32>,
    /// A cameras.json, a transforms.json or a COLMAP model
    #[arg(long, value_name = "FILE")]
    cameras: Option<PathBuf>,
    /// A camera's name or index
    #[arg(long, requires = "cameras")]
    camera: Option<String>,
    /// Step from the root until nothing changes
    #[arg(long)]
    incremental: bool,
    #[command(flatten)]
    output: Output,
}

impl Cut {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let rule = match (self.tau, &self.cameras) {
            (Some(tau), Some(path)) => Rule::Size {
                camera: cameras::read_one(path, self.camera.as_deref(), &session.opener, &mut session.warnings)?,
                tau,
                incremental: self.incremental,
            },
            _ => Rule::Depth(self.depth.unwrap_or(0)),
        };
        let data = session.read(std::slice::from_ref(&self.input), &ReadOptions::default())?;
        session.operate(&[Operation::Cut(rule)], &[&data], &self.input, &self.output).map(drop)
    }
}

#[derive(clap::Args)]
pub struct Prune {
    #[command(flatten)]
    files: InOut,
    /// Keep the splats whose centres are in this box
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", allow_hyphen_values = true, value_parser = values::bounds)]
    crop: Option<Bounds>,
    /// Drop splats with a larger standard deviation along any axis
    #[arg(long, value_name = "SIZE", value_parser = positive::<f32>)]
    largest: Option<f32>,
    /// Drop splats with a lower opacity
    #[arg(long, value_name = "OPACITY", default_value = "0", value_parser = not_negative::<f32>)]
    faintest: f32,
    /// Drop splats whose neighbours are this many standard deviations further than usual
    #[arg(long, value_name = "SIGMAS", value_parser = not_negative::<f32>)]
    outliers: Option<f32>,
}

impl Prune {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let Self { files, crop, largest, faintest, outliers } = self;
        files.run(session, |_| vec![Operation::Prune(Pruning { crop, largest, faintest, outliers })])
    }
}

#[derive(clap::Args)]
pub struct Transform {
    #[command(flatten)]
    files: InOut,
    /// Degrees about the x axis, then y, then z
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0", allow_hyphen_values = true, value_parser = values::point)]
    rotate: DVec3,
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = positive::<f64>)]
    scale: f64,
    /// The point that rotating and scaling leave in place
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0", allow_hyphen_values = true, value_parser = values::point)]
    pivot: DVec3,
    /// Added last
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0", allow_hyphen_values = true, value_parser = values::point)]
    translate: DVec3,
    /// Turn splats so that their ground is level, with -Y up
    #[arg(long, conflicts_with_all = ["rotate", "scale", "pivot", "translate"])]
    level: bool,
}

impl Transform {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let Self { files, rotate: degrees, scale, pivot, translate: shift, level } = self;
        if level {
            return files.run(session, |_| vec![Level {}.into()]);
        }
        files.run(session, |_| vec![Operation::Transform(transform::Transform { pivot, degrees, scale, shift })])
    }
}
