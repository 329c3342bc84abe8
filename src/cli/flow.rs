//! `trace` and `ftle`.

use super::flow_options::{Reading, SeedOptions, TraceOptions, no_seeds};
use super::session::{Output, Session};
use super::values::{choice, finite, positive};
use serde_json::json;
use std::path::PathBuf;
use tetrascope_algorithms::flow::Method;
use tetrascope_core::data::Data;
use tetrascope_core::error::{InFile, Result};
use tetrascope_formats::files;
use tetrascope_scene::operations::{ftle, trace};
use tetrascope_scene::{Operation, Series, SeriesTarget, Tracing, flow_of};

#[derive(clap::Args)]
pub struct Trace {
    /// Start the seeds again after each such time; a .vtp then holds streaklines
    #[arg(long, value_name = "DT", value_parser = positive::<f64>, conflicts_with = "estimate_error")]
    release_every: Option<f64>,
    /// Record the paths as well as their ends, as saving a .vtp does
    #[arg(long)]
    lines: bool,
    #[command(flatten)]
    job: Job,
}

/// What the two commands share.
#[derive(clap::Args)]
struct Job {
    /// A solver's file or case, a .pvd, .series or .conf, or the files or folder of a time series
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
        let Job { flow, output, .. } = &self.job;
        let lines = self.lines || output.output.as_ref().is_some_and(|path| files::extension(path) == "vtp");
        let (data, tracing) = self.job.load(session)?;
        let operation = trace::Trace { tracing, lines, release_every: self.release_every };
        session.operate(&[operation.into()], &[&data], &flow[0], output).map(drop)
    }
}

impl Job {
    fn load(&self, session: &mut Session) -> Result<(Data, Tracing)> {
        let mut data = session.read(&self.flow, &self.reading.options())?;
        if let Data::Flow(flow) = &mut data
            && self.no_job_settings
        {
            flow.job = None;
        }
        let flow = flow_of(&data).in_file(&self.flow[0])?;
        let seeding = self.seeds.seeding(session, flow.job.as_ref().and_then(|job| job.lattice))?;
        let Some(mut tracing) = Tracing::of_job(flow, seeding) else { return Err(no_seeds()) };
        self.options.apply(&mut tracing, flow.natural_period());
        Ok((data, tracing))
    }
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
    #[arg(long, value_name = "I/M", requires = "series", value_parser = super::values::shard)]
    shard: Option<[u32; 2]>,
    /// Replace what another job has saved under the series' names
    #[arg(long, requires = "series")]
    overwrite: bool,
    #[command(flatten)]
    job: Job,
}

impl Ftle {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let (data, tracing) = self.job.load(session)?;
        let Job { flow, output, .. } = &self.job;
        let method =
            self.method.unwrap_or(if tracing.seeding.is_lattice() { Method::Lattice } else { Method::Pointwise });
        let operation = Operation::Ftle(ftle::Ftle { tracing, method, both: self.both_directions });
        if let (Some(count), Some(every), Some(path)) = (self.series, self.every, &output.output) {
            let series = Series { count, every, shard: self.shard.unwrap_or([0, 1]) };
            let target = SeriesTarget { path, overwrite: self.overwrite, inputs: &session.opener.opened() };
            let totals = session.timed("compute", |session| {
                series.write(
                    session.device.get()?,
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
