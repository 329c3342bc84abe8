//! The options that the flow commands share.
use super::session::Session;
use super::values::{self, choice, finite, list, not_negative, positive};
use glam::{DVec3, UVec3};
use tetrascope_algorithms::flow::{Boundaries, Integrator, Precision, Regroup};
use tetrascope_core::data::{Bounds, Lattice};
use tetrascope_core::error::{Error, Result};
use tetrascope_formats::ReadOptions;
use tetrascope_scene::{Seeding, Shape, Tracing};

fn frames(text: &str) -> Result<[usize; 3], String> {
    let words: Vec<&str> = text.split(':').map(str::trim).collect();
    let number = |index: usize, default| {
        words.get(index).filter(|word| !word.is_empty()).map_or(Ok(default), |word| word.parse())
    };
    match (number(0, 0), number(1, usize::MAX), number(2, 1)) {
        (Ok(first), Ok(last), Ok(stride @ 1..)) if first <= last && (2..=3).contains(&words.len()) => {
            Ok([first, last, stride])
        }
        _ => Err("expected FIRST:LAST:STRIDE, counted from 0 and in order".into()),
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a flow")]
pub struct Reading {
    /// The array that holds the velocity, or its components
    #[arg(long, value_name = "NAME|A,B,C")]
    velocity: Option<String>,
    /// Multiply the velocity, as where it has other units than the mesh
    #[arg(long, value_name = "S", allow_hyphen_values = true, value_parser = finite::<f64>)]
    velocity_scale: Option<f64>,
    /// Add this array to the points
    #[arg(long, value_name = "NAME")]
    displacement: Option<String>,
    /// Keep only these frames, counted from 0 with LAST included
    #[arg(long, value_name = "FIRST:LAST:STRIDE", value_parser = frames)]
    use_frames: Option<[usize; 3]>,
    /// Give the frames that are kept the times 0, DT, 2 DT...
    #[arg(long, value_name = "DT", value_parser = positive::<f64>)]
    frame_interval: Option<f64>,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            velocity: self.velocity.clone(),
            velocity_scale: self.velocity_scale,
            displacement: self.displacement.clone(),
            frames: self.use_frames,
            frame_interval: self.frame_interval,
            ..ReadOptions::default()
        }
    }
}

fn line(text: &str) -> Result<Shape, String> {
    list(text, ',', finite).map(|ends: [f64; 6]| Shape::Line([DVec3::from_slice(&ends), DVec3::from_slice(&ends[3..])]))
}

fn sphere(text: &str) -> Result<Shape, String> {
    list(text, ',', finite).map(|[x, y, z, radius]| Shape::Sphere { center: DVec3::new(x, y, z), radius })
}

fn plane(text: &str) -> Result<Shape, String> {
    list(text, ',', finite).map(|all: [f64; 7]| Shape::Plane {
        center: DVec3::from_slice(&all),
        normal: DVec3::from_slice(&all[3..]),
        radius: all[6],
    })
}

fn slice(text: &str) -> Result<[DVec3; 3], String> {
    list(text, ',', finite).map(|all: [f64; 9]| [0, 3, 6].map(|first| DVec3::from_slice(&all[first..])))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Seeds")]
pub struct SeedOptions {
    /// At the points of a file
    #[arg(long, value_name = "FILE", group = "source")]
    seeds: Option<std::path::PathBuf>,
    /// On a lattice of this many points; a count of 1 makes a slice
    #[arg(long, value_name = "NX,NY,NZ", group = "source", value_parser = values::counts)]
    grid: Option<UVec3>,
    /// The lattice's box [default: the mesh's]
    #[arg(long = "box", value_name = "X0,Y0,Z0,X1,Y1,Z1", allow_hyphen_values = true, value_parser = values::bounds, conflicts_with_all = ["seeds", "line", "sphere", "plane"])]
    bounds: Option<Bounds>,
    /// Put the lattice in any plane: a corner, and the ends of two perpendicular edges
    #[arg(long, value_name = "O,A,B", allow_hyphen_values = true, value_parser = slice, requires = "grid", conflicts_with_all = ["bounds", "seeds", "line", "sphere", "plane"])]
    slice: Option<[DVec3; 3]>,
    /// Along a line
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", group = "source", allow_hyphen_values = true, value_parser = line)]
    line: Option<Shape>,
    /// Inside a sphere
    #[arg(long, value_name = "X,Y,Z,RADIUS", group = "source", allow_hyphen_values = true, value_parser = sphere)]
    sphere: Option<Shape>,
    /// On a disc, given by its centre and normal
    #[arg(long, value_name = "X,Y,Z,NX,NY,NZ,RADIUS", group = "source", allow_hyphen_values = true, value_parser = plane)]
    plane: Option<Shape>,
    /// The number of seeds on the line, sphere or plane
    #[arg(long, value_name = "N", default_value = "1000", value_parser = positive::<u32>)]
    count: u32,
}

impl SeedOptions {
    /// `job` is a job file's lattice, which the options change.
    pub fn seeding(&self, session: &mut Session, job: Option<Lattice>) -> Result<Option<Seeding>> {
        if let Some(path) = &self.seeds {
            let read = |session: &mut Session| {
                tetrascope_formats::xyz::read_seeds(path, &session.opener, &mut session.warnings)
            };
            return Ok(Some(Seeding::Points(session.timed("read", read)?.into())));
        }
        if let Some(shape) = self.line.or(self.sphere).or(self.plane) {
            return Ok(Some(Seeding::Spread { shape, count: self.count }));
        }
        let bounds = self.bounds.or(job.map(|lattice| lattice.bounds));
        Ok(self.grid.or(job.map(|lattice| lattice.counts)).map(|counts| match self.slice {
            Some(corners) => Seeding::Slice { counts, corners },
            None => Seeding::Lattice { counts, bounds },
        }))
    }
}

pub fn no_seeds() -> Error {
    Error::Usage("give the seeds by --seeds, --grid, --line, --sphere or --plane".into())
}

fn region(text: &str) -> Result<Bounds, String> {
    if text.eq_ignore_ascii_case("all") { Ok(Bounds::EVERYWHERE) } else { values::bounds(text) }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Boundaries and period")]
pub struct DomainOptions {
    /// One interval after the last frame comes the first again
    #[arg(long)]
    periodic: bool,
    /// The first frame comes again after this time
    #[arg(long, value_name = "T", value_parser = positive::<f64>)]
    period: Option<f64>,
    /// Make the boundary in this box, or all of it, a wall [default: the file's walls, and the faces that rest]
    #[arg(long, value_name = "BOX|all", allow_hyphen_values = true, value_parser = region)]
    wall: Vec<Bounds>,
    /// Make the boundary in this box, or all of it, open. This wins over --wall
    #[arg(long, value_name = "BOX|all", allow_hyphen_values = true, value_parser = region)]
    outlet: Vec<Bounds>,
    /// The axes along which the domain repeats
    #[arg(long, value_name = "x,z", value_delimiter = ',', value_parser = choice(&[("x", 0usize), ("y", 1), ("z", 2)]))]
    wrap: Vec<usize>,
}

impl DomainOptions {
    pub fn period(&self, natural: Option<f64>) -> Option<f64> {
        self.period.or(natural.filter(|_| self.periodic))
    }

    pub fn boundaries(&self) -> Boundaries {
        let wrap = (0..3).filter(|axis| self.wrap.contains(axis)).collect();
        Boundaries { walls: self.wall.clone(), openings: self.outlet.clone(), wrap }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tracing")]
pub struct TraceOptions {
    /// [default: the first frame's time]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = finite::<f64>)]
    start: Option<f64>,
    /// Negative to run backward [default: to the last frame]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = finite::<f64>)]
    duration: Option<f64>,
    /// The longest time step [default: from cell size over speed]
    #[arg(long, value_name = "H", value_parser = positive::<f64>)]
    step: Option<f64>,
    /// [default: rk4]
    #[arg(long, value_parser = choice(&[("euler", Integrator::Euler), ("rk4", Integrator::Rk4), ("rk45", Integrator::Rk45)]))]
    integrator: Option<Integrator>,
    /// The error that rk45 allows a step, in the mesh's units [default: a millionth of its size]
    #[arg(long, value_name = "E", value_parser = positive::<f64>)]
    tolerance: Option<f64>,
    /// Give each particle's time in this box, or in the whole mesh
    #[arg(long, value_name = "BOX|all", allow_hyphen_values = true, value_parser = region)]
    residence: Option<Bounds>,
    /// Give the patch by which each particle left
    #[arg(long)]
    exits: bool,
    /// Trace a sample of the seeds again with half the step, and report how far their ends move
    #[arg(long)]
    estimate_error: bool,
    /// [default: f32]
    #[arg(long, value_parser = choice(&[("f32", Precision::F32), ("f64", Precision::F64)]))]
    precision: Option<Precision>,
    /// How particles are kept together; it changes only the speed
    #[arg(long, default_value = "auto", value_parser = choice(&[("auto", Regroup::Auto), ("off", Regroup::Off), ("cell", Regroup::Cell), ("blocks", Regroup::Blocks)]))]
    regroup: Regroup,
    /// A block's edge, in the mesh's units [default: so that its cells fit in shared memory]
    #[arg(long, value_name = "S", value_parser = positive::<f64>)]
    block_size: Option<f64>,
    /// How far a block reaches past its cube, in edges [default: 0]
    #[arg(long, value_name = "R", value_parser = not_negative::<f64>)]
    margin: Option<f64>,
    #[command(flatten)]
    domain: DomainOptions,
}

impl TraceOptions {
    /// Replaces what was given.
    pub fn apply(&self, tracing: &mut Tracing, natural_period: Option<f64>) {
        tracing.precision = self.precision.unwrap_or(tracing.precision);
        tracing.boundaries = self.domain.boundaries();
        tracing.residence = self.residence;
        tracing.exits = self.exits;
        tracing.estimate_error = self.estimate_error;
        let Tracing { timing, grouping, .. } = tracing;
        timing.start = self.start;
        timing.tolerance = self.tolerance;

        timing.duration = self.duration.or(timing.duration);
        timing.step = self.step.or(timing.step);
        timing.integrator = self.integrator.unwrap_or(timing.integrator);
        timing.period = self.domain.period(natural_period).or(timing.period);
        grouping.regroup = self.regroup;
        grouping.block_size = self.block_size.or(grouping.block_size);
        grouping.margin = self.margin.unwrap_or(grouping.margin);
    }
}
