//! `trace`, `ftle`, `sample` and `contour`.
use super::flow_options::{Reading, SeedOptions, TraceOptions};
use super::session::{Output, Session};
use super::values::{self, choice, finite, list};
use clap::error::ErrorKind::MissingRequiredArgument;
use glam::UVec3;
use serde_json::json;
use std::path::PathBuf;
use tetrascope_algorithms::flow::Method;
use tetrascope_core::data::{Bounds, Data};
use tetrascope_core::error::{InFile, Result};
use tetrascope_formats::{self as formats, ReadOptions};
use tetrascope_scene::Series;
use tetrascope_scene::SeriesTarget;
use tetrascope_scene::operations::{contour, ftle, sample, trace};
use tetrascope_scene::{Operation, Seeding, Tracing, flow_of};

#[derive(clap::Args)]
pub struct Trace {
    /// A file, a .pvd, .series or .conf, or the files or folder of a time series
    #[arg(required = true)]
    flow: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    seeds: SeedOptions,
    #[command(flatten)]
    options: TraceOptions,
    /// Take only the frames from a .conf, and leave whatever is not given here automatic
    #[arg(long)]
    no_job_settings: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Trace {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let lines = self.output.output.as_ref().is_some_and(|path| formats::files::extension(path) == "vtp");
        let (data, tracing) = self.load(session)?;
        session
            .operate(&[Operation::Trace(trace::Trace { tracing, lines })], &[&data], &self.flow[0], &self.output)
            .map(drop)
    }

    fn load(&self, session: &mut Session) -> Result<(Data, Tracing)> {
        let mut data = session.read(&self.flow, &self.reading.options())?;
        if let Data::Flow(flow) = &mut data
            && self.no_job_settings
        {
            flow.job = None;
        }
        let flow = flow_of(&data).in_file(&self.flow[0])?;
        let seeding = match &self.seeds.seeds {
            Some(path) => Some(Seeding::Points(
                session
                    .timed("read", |session| formats::xyz::read_seeds(path, &session.opener, &mut session.warnings))?
                    .into(),
            )),
            None => self.seeds.seeding(flow.job.as_ref().and_then(|job| job.lattice)),
        };
        let Some(mut tracing) = Tracing::of_job(flow, seeding) else {
            clap::Error::raw(
                MissingRequiredArgument,
                "give the seeds by --seeds, --grid, --line, --sphere or --plane\n",
            )
            .exit()
        };
        self.options.apply(&mut tracing, flow.natural_period());
        Ok((data, tracing))
    }
}

fn shard(text: &str) -> Result<[u32; 2], String> {
    let [own, all] = list(text, '/', finite::<u32>)?;
    if own < all { Ok([own, all]) } else { Err("expected I/M, with I from 0 to M - 1".into()) }
}

#[derive(clap::Args)]
pub struct Ftle {
    /// [default: lattice for seeds on one, else pointwise]
    #[arg(long, value_parser = choice(&[("lattice", Method::Lattice), ("pointwise", Method::Pointwise)]))]
    method: Option<Method>,
    /// Run forward and backward; a .vti then has the array ftle_backward too
    #[arg(long)]
    both_directions: bool,
    /// This many start times, saved as numbered .vti files and a .pvd
    #[arg(long, value_name = "N", requires_all = ["every", "output"], value_parser = clap::value_parser!(u32).range(1..=i64::from(Series::MAX_COUNT)))]
    series: Option<u32>,
    /// The time from one start to the next
    #[arg(long, value_name = "DT", requires = "series", allow_hyphen_values = true, value_parser = finite::<f64>)]
    every: Option<f64>,
    /// Do only every M-th member, from number I, counted from 0
    #[arg(long, value_name = "I/M", requires = "series", value_parser = shard)]
    shard: Option<[u32; 2]>,
    /// Replace what another job has saved under the series' names
    #[arg(long, requires = "series")]
    overwrite: bool,
    #[command(flatten)]
    trace: Trace,
}

impl Ftle {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let (data, tracing) = self.trace.load(session)?;
        let Trace { flow, output, .. } = &self.trace;
        let method =
            self.method.unwrap_or(if tracing.seeding.is_lattice() { Method::Lattice } else { Method::Pointwise });
        let operation = Operation::Ftle(ftle::Ftle { tracing, method, both: self.both_directions });
        if let (Some(count), Some(every), Some(path)) = (self.series, self.every, &output.output) {
            let series = Series { count, every, shard: self.shard.unwrap_or([0, 1]) };
            let target = SeriesTarget { path, overwrite: self.overwrite, inputs: &session.opener.opened() };
            let totals = session.timed("compute", |session| {
                series.write(
                    &session.device,
                    &tetrascope_scene::Dataset::new(data),
                    &operation,
                    &target,
                    &mut session.warnings,
                )
            });
            session.tell(totals.in_file(&flow[0])?);
            return Ok(());
        }
        let data = session.operate(&[operation], &[&data], &flow[0], output)?;
        if let Some(values) = data.particles().and_then(|particles| particles.ftle.as_ref()) {
            session.tell(json!({ "valid": values.host()?.iter().filter(|value| value.is_finite()).count() }));
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Sample {
    #[arg(required = true)]
    flow: Vec<PathBuf>,
    /// The lattice's points; a count of 1 makes a slice
    #[arg(long, value_name = "NX,NY,NZ", value_parser = values::counts)]
    grid: UVec3,
    /// [default: the mesh's]
    #[arg(long = "box", value_name = "X0,Y0,Z0,X1,Y1,Z1", allow_hyphen_values = true, value_parser = values::bounds)]
    bounds: Option<Bounds>,
    /// [default: the first frame's]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = finite::<f64>)]
    time: Option<f64>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
}

impl Sample {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let data = session.read(&self.flow, &self.reading.options())?;
        let [first, last] = flow_of(&data).in_file(&self.flow[0])?.time_span().unwrap_or_default();
        let seeding = Seeding::Lattice { counts: self.grid, bounds: self.bounds };
        let time = self.time.unwrap_or(first);
        if first < last && !(first..=last).contains(&time) {
            session
                .warnings
                .push(format!("The time {time} is outside the frames' span, so the nearest frame is used."));
        }
        session
            .operate(&[Operation::Sample(sample::Sample { seeding, time })], &[&data], &self.flow[0], &self.output)
            .map(drop)
    }
}

#[derive(clap::Args)]
pub struct Contour {
    /// Values on a lattice, such as a .vti from ftle or sample
    #[arg(required = true)]
    input: Vec<PathBuf>,
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, value_parser = finite::<f32>)]
    level: f32,
    /// [default: the first]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Contour {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let data = session.read(&self.input, &ReadOptions::default())?;
        let field = self.field.or_else(|| Some(data.fields().first()?.name.clone())).unwrap_or_default();
        session
            .operate(
                &[Operation::Contour(contour::Contour { field, level: self.level })],
                &[&data],
                &self.input[0],
                &self.output,
            )
            .map(drop)
    }
}
