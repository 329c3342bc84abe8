//! The commands on clouds and meshes.

use super::call::Product;
use super::session::{Output, Session};
use super::values::{self, choice, finite, not_negative, positive};
use glam::DVec3;
use std::path::PathBuf;
use tetrascope_algorithms::geometry::{self, Neighborhood, Smoothing, filters, neighbor_table};
use tetrascope_algorithms::poisson::{self, MAX_DEPTH, MIN_DEPTH, Resolution};
use tetrascope_core::compute::kernels::MAX_NEIGHBORS;
use tetrascope_core::data::{Bounds, Data};
use tetrascope_core::error::{InFile, Result, ensure, failure};
use tetrascope_formats::{ReadOptions, cameras, files, npy};
use tetrascope_scene::Operation;
use tetrascope_scene::operations::lighten::Lighten;
use tetrascope_scene::operations::merge::Merge;
use tetrascope_scene::operations::{normals, repair, simplify};

/// A data set in, and a file out.
#[derive(clap::Args)]
pub struct InOut {
    /// Several clouds, meshes or splat scenes are parts of one
    #[arg(required = true)]
    input: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl InOut {
    pub fn run(self, session: &mut Session, operations: impl FnOnce(&Data) -> Vec<Operation>) -> Result<()> {
        let data = session.read(&self.input, &ReadOptions::default())?;
        session.operate(&operations(&data), &[&data], &self.input[0], &self.output).map(drop)
    }

    /// Reading has already joined the tiles.
    pub fn merge(self, session: &mut Session) -> Result<()> {
        self.run(session, |_| vec![Merge {}.into()])
    }
}

fn neighbor_count() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=i64::from(MAX_NEIGHBORS))
}

#[derive(clap::Args)]
pub struct Neighbors {
    input: PathBuf,
    /// The number of nearest points, or of shortest edges
    #[arg(short, default_value = "16", value_parser = neighbor_count())]
    k: u32,
    /// Drop neighbours behind nearer ones, by an ellipsoid of this relative width
    #[arg(long, value_name = "ALPHA", value_parser = positive::<f32>)]
    gabriel: Option<f32>,
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,
}

impl Neighbors {
    pub fn run(self, session: &mut Session) -> Result<()> {
        if let Some(path) = &self.output {
            ensure!(files::extension(path) == "npy", "{}: the table is saved as .npy", path.display());
        }
        let data = session.read(std::slice::from_ref(&self.input), &ReadOptions::default())?;
        let points =
            data.points().ok_or_else(|| failure!("this is neither a cloud nor a mesh")).in_file(&self.input)?;
        session.upload(&data)?;
        let neighborhood = Neighborhood { k: self.k, gabriel: self.gabriel };
        let table = session
            .compute(|device, _| neighbor_table(device, points.positions(), data.triangles(), neighborhood))
            .in_file(&self.input)?;
        session.tell(serde_json::json!({ "points": points.len() }));
        session.product = Some(Product::Indices(table.clone(), self.k as usize));
        let Some(path) = &self.output else { return Ok(()) };
        let bytes = bytemuck::cast_slice(session.timed("download", |_| table.host())?);
        session.timed("write", |_| {
            files::write_atomic(path, |out| npy::write_array(out, "<u4", &[points.len(), self.k as usize], bytes))
        })
    }
}

#[derive(clap::Args)]
pub struct Smooth {
    #[command(flatten)]
    files: InOut,
    #[arg(long, value_name = "N", default_value_t = Smoothing::FOR_MESH.iterations)]
    iterations: u32,
    /// The step towards the mean of the neighbours
    #[arg(long, default_value_t = Smoothing::FOR_MESH.lambda, allow_hyphen_values = true, value_parser = finite::<f32>)]
    lambda: f32,
    /// The second step, which undoes the shrinking
    #[arg(long, default_value_t = Smoothing::FOR_MESH.mu, allow_hyphen_values = true, value_parser = finite::<f32>)]
    mu: f32,
    /// [default: uniform for a mesh, gaussian for a cloud]
    #[arg(long = "weights", value_name = "WEIGHTS", value_parser = choice(&[("uniform", false), ("gaussian", true)]))]
    gaussian: Option<bool>,
    /// The number of neighbours [default: a mesh's whole ring, or 40]
    #[arg(short, value_parser = neighbor_count())]
    k: Option<u32>,
    /// The elliptic Gabriel filter's width, or 0 for none [default: none for a mesh, 0.65 for a cloud]
    #[arg(long, value_name = "ALPHA", value_parser = not_negative::<f32>)]
    gabriel: Option<f32>,
    /// Keep a mesh's boundary where it is
    #[arg(long)]
    pin_boundary: bool,
}

impl Smooth {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let Self { files, iterations, lambda, mu, gaussian, k, gabriel, pin_boundary } = self;
        files.run(session, |data| {
            let usual = if data.triangles().is_some() { Smoothing::FOR_MESH } else { Smoothing::FOR_CLOUD };
            let gaussian = gaussian.unwrap_or(usual.gaussian);
            let gabriel = gabriel.or(usual.gabriel).filter(|&alpha| alpha > 0.0);
            vec![Operation::Smooth(Smoothing {
                iterations,
                lambda,
                mu,
                gaussian,
                k: k.or(usual.k),
                gabriel,
                pin_boundary,
            })]
        })
    }
}

#[derive(clap::Args)]
pub struct Normals {
    #[command(flatten)]
    files: InOut,
    /// The number of neighbours that each plane is fitted to
    #[arg(short, default_value_t = geometry::normals::DEFAULT_NEIGHBORS, value_parser = neighbor_count())]
    k: u32,
    /// Turn the normals towards this point, instead of outwards
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    viewpoint: Option<DVec3>,
    /// Turn them all round afterwards
    #[arg(long)]
    flip: bool,
}

impl Normals {
    pub fn run(self, session: &mut Session) -> Result<()> {
        self.files
            .run(session, |_| vec![normals::Normals { k: self.k, viewpoint: self.viewpoint, flip: self.flip }.into()])
    }
}

#[derive(clap::Args)]
pub struct Filter {
    #[command(flatten)]
    files: InOut,
    /// Keep the points in this box
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", allow_hyphen_values = true, value_parser = values::bounds)]
    crop: Option<Bounds>,
    /// Keep the points whose field lies in this range, ends included
    #[arg(long = "where", value_name = "FIELD=LO,HI", value_parser = values::field_range)]
    range: Option<(String, [f64; 2])>,
    /// Keep one point in each voxel of this size
    #[arg(long, value_name = "SIZE", value_parser = positive::<f64>)]
    voxel: Option<f64>,
    /// Drop points whose neighbours are this many standard deviations further than usual
    #[arg(long, value_name = "SIGMAS", value_parser = not_negative::<f32>)]
    outliers: Option<f32>,
}

impl Filter {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let Self { files, crop, range, voxel, outliers } = self;
        files.run(session, |_| vec![Operation::Filter(filters::Filter { crop, range, voxel, outliers })])
    }
}

#[derive(clap::Args)]
pub struct Simplify {
    #[command(flatten)]
    files: InOut,
    /// Leave a mesh at most this many
    #[arg(long, value_name = "N", required_unless_present_any = ["splats", "error"], conflicts_with_all = ["splats", "error"], value_parser = positive::<u32>)]
    triangles: Option<u32>,
    /// Leave a mesh as few as keep every vertex within this distance
    #[arg(long, value_name = "E", conflicts_with_all = ["splats", "refine", "cameras"], value_parser = positive::<f64>)]
    error: Option<f64>,
    /// Leave a splat scene at most this many
    #[arg(long, value_name = "N", value_parser = positive::<u32>)]
    splats: Option<u32>,
    /// Then fit the splats to images of the input, for this many steps
    #[arg(long, value_name = "STEPS", conflicts_with = "triangles", default_value = "0")]
    refine: u32,
    /// From where the splats will be seen [default: from all round]
    #[arg(long, value_name = "FILE", conflicts_with = "triangles")]
    cameras: Option<PathBuf>,
}

impl Simplify {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let mut cameras = Vec::new();
        if let Some(path) = &self.cameras {
            cameras
                .extend(cameras::read(path, &session.opener, &mut session.warnings)?.iter().map(|named| named.camera));
        }
        let operation = match (self.splats, self.error) {
            (Some(splats), _) => Lighten { splats: splats as usize, refine: self.refine, cameras }.into(),
            (_, Some(error)) => simplify::Simplify::Within { error }.into(),
            _ => simplify::Simplify::Triangles(self.triangles.unwrap_or_default() as usize).into(),
        };
        self.files.run(session, |_| vec![operation])
    }
}

#[derive(clap::Args)]
pub struct Repair {
    #[command(flatten)]
    files: InOut,
    /// Fill the holes that have up to this many edges round them
    #[arg(long, value_name = "EDGES")]
    fill_holes: Option<usize>,
}

impl Repair {
    pub fn run(self, session: &mut Session) -> Result<()> {
        self.files.run(session, |_| vec![repair::Repair { fill_holes: self.fill_holes }.into()])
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
    /// Remove surface whose density is under this fraction of the median at the points
    #[arg(long, value_name = "FRACTION", value_parser = not_negative::<f32>)]
    trim: Option<f32>,
}

impl Reconstruct {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let resolution = self.cell_size.map_or(Resolution::Depth(self.depth), Resolution::CellSize);
        let options =
            poisson::Options { resolution, point_weight: self.point_weight, open: self.open, trim: self.trim };
        self.files.run(session, |_| vec![Operation::Reconstruct(options)])
    }
}
