//! What is measured in a flow or found in a lattice: `sample`, `wall`, `flux`, `contour` and `ridges`.

use super::flow_options::{DomainOptions, Reading, SeedOptions, no_seeds};
use super::session::{Output, Session};
use super::values::{choice, finite, positive};
use serde_json::{Map, json};
use std::path::PathBuf;
use tetrascope_algorithms::flow::Quantity;
use tetrascope_core::data::{Data, Kind, Seeds, TetFlow};
use tetrascope_core::error::{InFile, Result, bail, ensure};
use tetrascope_formats::{ReadOptions, files};
use tetrascope_scene::operations::{contour, ridges, sample, wall};
use tetrascope_scene::{Dataset, flow_of, plots};

fn time_or_first(time: Option<f64>, flow: &TetFlow, session: &mut Session) -> f64 {
    let [first, last] = flow.time_span().unwrap_or_default();
    let time = time.unwrap_or(first);
    if first < last && !(first..=last).contains(&time) {
        session.warnings.push(format!("The time {time} is outside the frames' span, so the nearest frame is used."));
    }
    time
}

#[derive(clap::Args)]
pub struct Sample {
    #[arg(required = true)]
    flow: Vec<PathBuf>,
    /// [default: the first frame's]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = finite::<f64>)]
    time: Option<f64>,
    /// Add these, from the velocity's gradient
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = choice(&Quantity::ALL))]
    derive: Vec<Quantity>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    seeds: SeedOptions,
    #[command(flatten)]
    reading: Reading,
}

impl Sample {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let data = session.read(&self.flow, &self.reading.options())?;
        let time = time_or_first(self.time, flow_of(&data).in_file(&self.flow[0])?, session);
        let Some(seeding) = self.seeds.seeding(session, None)? else { return Err(no_seeds()) };
        let operation = sample::Sample { seeding, time, derive: self.derive };
        session.operate(&[operation.into()], &[&data], &self.flow[0], &self.output).map(drop)
    }
}

#[derive(clap::Args)]
pub struct Wall {
    #[arg(required = true)]
    flow: Vec<PathBuf>,
    /// The dynamic viscosity
    #[arg(long, value_name = "MU", value_parser = positive::<f64>)]
    viscosity: f64,
    /// Of wss [default: the first frame's]
    #[arg(long, value_name = "T", allow_hyphen_values = true, value_parser = finite::<f64>)]
    time: Option<f64>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    domain: DomainOptions,
    #[command(flatten)]
    reading: Reading,
}

impl Wall {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let data = session.read(&self.flow, &self.reading.options())?;
        let flow = flow_of(&data).in_file(&self.flow[0])?;
        let operation = wall::Wall {
            viscosity: self.viscosity,
            time: time_or_first(self.time, flow, session),
            period: self.domain.period(flow.natural_period()),
            boundaries: self.domain.boundaries(),
        };
        session.operate(&[operation.into()], &[&data], &self.flow[0], &self.output).map(drop)
    }
}

#[derive(clap::Args)]
pub struct Flux {
    #[arg(required = true)]
    flow: Vec<PathBuf>,
    /// Save the table
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    #[command(flatten)]
    seeds: SeedOptions,
    #[command(flatten)]
    reading: Reading,
}

impl Flux {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let data = session.read(&self.flow, &self.reading.options())?;
        let flow = flow_of(&data).in_file(&self.flow[0])?;
        let slice = match self.seeds.seeding(session, None)?.map(|seeding| seeding.seeds(flow)).transpose()? {
            Some(Seeds::Lattice(lattice)) => Some(lattice),
            Some(Seeds::Points(_)) => bail!("a flow rate is through a patch, or through a slice that --grid gives"),
            None => None,
        };
        let rates = |device: &_, _: &mut _| plots::flow_rates(device, &Dataset::new(data.clone()), slice.as_ref());
        let table = session.compute(rates).in_file(&self.flow[0])?;
        if let Some(path) = &self.output {
            ensure!(files::extension(path) == "csv", "{}: flow rates can be saved as .csv", path.display());
            session.check_not_input(path, Kind::Particles)?;
            files::write_atomic(path, |out| table.write_csv(out))?;
        }
        let by_name: Map<_, _> = table.0[1..].iter().map(|(name, rates)| (name.clone(), json!(rates))).collect();
        session.tell(json!({ "times": table.0[0].1, "flow_rates": by_name }));
        let mut text = Vec::new();
        table.write_csv(&mut text)?;
        session.text = Some(String::from_utf8_lossy(&text).into());
        Ok(())
    }
}

/// A field of a lattice, and where to save what is found in it.
#[derive(clap::Args)]
struct LatticeField {
    /// Values on a lattice, such as a .vti from ftle or sample
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// [default: the first]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl LatticeField {
    /// With the field's name.
    fn read(&self, session: &mut Session) -> Result<(Data, String)> {
        let data = session.read(&self.input, &ReadOptions::default())?;
        let field = self.field.clone().or_else(|| Some(data.fields().first()?.name.clone())).unwrap_or_default();
        Ok((data, field))
    }
}

#[derive(clap::Args)]
pub struct Contour {
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, value_parser = finite::<f32>)]
    level: f32,
    #[command(flatten)]
    source: LatticeField,
}

impl Contour {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let (data, field) = self.source.read(session)?;
        let operation = contour::Contour { field, level: self.level };
        session.operate(&[operation.into()], &[&data], &self.source.input[0], &self.source.output).map(drop)
    }
}

#[derive(clap::Args)]
pub struct Ridges {
    /// Leave out what is lower [default: half of the greatest value]
    #[arg(long, value_name = "V", allow_hyphen_values = true, value_parser = finite::<f32>)]
    min_value: Option<f32>,
    /// Passes of a blur, by which ridges are found
    #[arg(long, value_name = "N", default_value_t = ridges::Ridges::USUAL_SMOOTHING, value_parser = clap::value_parser!(u32).range(0..=i64::from(ridges::Ridges::MAX_SMOOTHING)))]
    smoothing: u32,
    #[command(flatten)]
    source: LatticeField,
}

impl Ridges {
    pub fn run(self, session: &mut Session) -> Result<()> {
        let (data, field) = self.source.read(session)?;
        let operation = ridges::Ridges { field, min_value: self.min_value, smoothing: self.smoothing };
        session.operate(&[operation.into()], &[&data], &self.source.input[0], &self.source.output).map(drop)
    }
}
