//! `trace` and `ftle`.

use super::session::{Output, Session};
use super::values::{self, choice, finite, positive};
use crate::data::{Bounds, Data};
use crate::error::Result;
use crate::flow::{Integrator, Method, Precision, Timing};
use crate::formats::{self, ReadOptions};
use crate::scene::{Operation, Seeding, Tracing};
use glam::UVec3;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Trace {
    /// A file, a .pvd, or the files or folder of a time series
    #[arg(required = true)]
    flow: Vec<PathBuf>,
    /// Seed at the points of a file
    #[arg(long, value_name = "FILE", required_unless_present = "grid", conflicts_with = "grid")]
    seeds: Option<PathBuf>,
    /// Seed on a lattice of this many points; a count of 1 makes a slice
    #[arg(long, value_name = "NX,NY,NZ", value_parser = values::counts)]
    grid: Option<UVec3>,
    /// The lattice's box [default: the mesh's]
    #[arg(long = "box", value_name = "X0,Y0,Z0,X1,Y1,Z1", allow_hyphen_values = true, requires = "grid", value_parser = values::bounds)]
    bounds: Option<Bounds>,
    /// [default: the first frame's time]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = finite::<f64>)]
    start: Option<f64>,
    /// Negative to run backward [default: to the last frame]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = finite::<f64>)]
    duration: Option<f64>,
    /// The longest time step [default: from cell size over speed]
    #[arg(long, value_name = "H", value_parser = positive::<f64>)]
    step: Option<f64>,
    #[arg(long, default_value = "rk4", value_parser = choice(&[("euler", Integrator::Euler), ("rk4", Integrator::Rk4)]))]
    integrator: Integrator,
    /// One interval after the last frame comes the first again
    #[arg(long)]
    periodic: bool,
    /// The first frame comes again after this time
    #[arg(long, value_name = "T", value_parser = positive::<f64>)]
    period: Option<f64>,
    /// The array that holds the velocity
    #[arg(long, value_name = "NAME")]
    velocity: Option<String>,
    #[arg(long, default_value = "f32", value_parser = choice(&[("f32", Precision::F32), ("f64", Precision::F64)]))]
    precision: Precision,
    #[command(flatten)]
    output: Output,
}

impl Trace {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let lines = self.output.output.as_ref().is_some_and(|path| formats::files::extension(path) == "vtp");
        self.operate(session, |tracing| Operation::Trace { tracing, lines }).map(drop)
    }

    fn operate(&self, session: &mut Session, operation: impl FnOnce(Tracing) -> Operation) -> Result<Data> {
        let data = session.read(&self.flow, &ReadOptions { velocity: self.velocity.clone() })?;
        let seeding = match &self.seeds {
            Some(path) => Seeding::Points(
                session.timed("read", |session| formats::text::read_seeds(path, &mut session.warnings))?.into(),
            ),
            None => Seeding::Lattice { counts: self.grid.unwrap_or_default(), bounds: self.bounds },
        };
        let period = match &data {
            Data::Flow(flow) if self.periodic => self.period.or(flow.natural_period()),
            _ => self.period,
        };
        let timing =
            Timing { start: self.start, duration: self.duration, step: self.step, integrator: self.integrator, period };
        session.operate(
            &[operation(Tracing { seeding, timing, precision: self.precision })],
            &[&data],
            &self.flow[0],
            &self.output,
        )
    }
}

#[derive(clap::Args)]
pub struct Ftle {
    #[command(flatten)]
    trace: Trace,
    /// [default: lattice, or pointwise with --seeds]
    #[arg(long, value_parser = choice(&[("lattice", Method::Lattice), ("pointwise", Method::Pointwise)]))]
    method: Option<Method>,
}

impl Ftle {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let method =
            self.method.unwrap_or(if self.trace.seeds.is_some() { Method::Pointwise } else { Method::Lattice });
        let data = self.trace.operate(session, |tracing| Operation::Ftle { tracing, method })?;
        if let Some(values) = data.particles().and_then(|particles| particles.ftle.as_ref()) {
            session.tell(json!({ "valid": values.host()?.iter().filter(|value| value.is_finite()).count() }));
        }
        Ok(())
    }
}
