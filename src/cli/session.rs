//! What every batch command shares: the device, the phases and their timings, and the report.

use super::Common;
use super::call::{Outcome, Product};
use super::startup::StartingDevice;
use serde_json::{Map, Value, json};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;
use tetrascope_algorithms::flow::frames_fit;
use tetrascope_core::compute::{Device, Timings};
use tetrascope_core::data::{Data, Kind, Warnings};
use tetrascope_core::error::{InFile, Result, bail};
use tetrascope_formats::files::{self, Opener};
use tetrascope_formats::{self as formats, ReadOptions, WriteOptions};
use tetrascope_scene::{Dataset, Engine, Measured, OpOutput, Operation, RunControl, export};

#[derive(clap::Args, Default)]
pub struct Output {
    /// Where to save the result; the extension picks the format. Without it the command only reports
    #[arg(short, long = "output", value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Write PLY as text
    #[arg(long)]
    pub ascii: bool,
    #[arg(skip)]
    pub options: WriteOptions,
}

pub struct Session {
    pub device: StartingDevice,
    pub warnings: Warnings,
    pub timings: Timings,
    /// Printed instead of the facts, where JSON is not asked for.
    pub text: Option<String>,
    pub product: Option<Product>,
    /// Knows every file that has been read.
    pub opener: Opener,
    /// The options that every command has for reading.
    pub reading: ReadOptions,
    /// The files that were named as the first input, and the kind of their data.
    first_input: Option<(Vec<PathBuf>, Kind)>,
    stats: Map<String, Value>,
    repeat: u32,
}

/// Every call starts from new data sets, so that a repeated run is timed with all of its work.
fn run_in_turn(device: &Device, operations: &[Operation], inputs: &[&Data]) -> Result<Measured<OpOutput>> {
    let engine = Engine::new(device);
    let control = RunControl::within(device);
    let inputs: Vec<Dataset> = inputs.iter().map(|&data| Dataset::new(data.clone())).collect();
    let mut all = engine.run(&operations[0], &inputs.iter().collect::<Vec<_>>(), &control)?;
    for operation in &operations[1..] {
        let next = engine.run(operation, &[&Dataset::new(all.result.data)], &control)?;
        all.result.data = next.result.data;
        for (name, value) in next.result.stats.as_object().into_iter().flatten() {
            all.result.stats[name] = value.clone();
        }
        all.warnings.extend(next.warnings);
        all.timings.add_all(&next.timings);
    }
    Ok(all)
}

impl Session {
    pub fn new(common: &Common, device: StartingDevice) -> Self {
        let timings = Timings(["read", "upload", "compute", "download", "write"].map(|phase| (phase, 0.0)).into());
        Self {
            opener: Opener::within(device.host.progress(), common.memory_limit()),
            device,
            warnings: Warnings::new(),
            timings,
            text: None,
            product: None,
            reading: ReadOptions { up: common.up, columns: common.columns.clone(), ..ReadOptions::default() },
            first_input: None,
            stats: Map::new(),
            repeat: common.repeat,
        }
    }

    pub fn timed<T>(&mut self, phase: &'static str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.device.host.progress().set_stage(phase);
        let started = Instant::now();
        let result = work(self)?;
        self.timings.add(phase, started.elapsed().as_secs_f64() * 1e3);
        Ok(result)
    }

    /// Adds the members of an object to the report.
    pub fn tell(&mut self, stats: Value) {
        if let Value::Object(stats) = stats {
            self.stats.extend(stats);
        }
    }

    /// With those that every command has.
    pub fn with_own(&self, options: ReadOptions) -> ReadOptions {
        ReadOptions { up: self.reading.up, columns: self.reading.columns.clone(), ..options }
    }

    pub fn read(&mut self, paths: &[PathBuf], options: &ReadOptions) -> Result<Data> {
        let options = &self.with_own(options.clone());
        let data =
            self.timed("read", |session| formats::read(paths, options, &session.opener, &mut session.warnings))?;
        // The frames of a flow are not each a version of the whole.
        let is_whole = paths.len() == 1 || data.kind() != Kind::Flow;
        self.first_input.get_or_insert((if is_whole { paths.to_vec() } else { Vec::new() }, data.kind()));
        Ok(data)
    }

    /// Fails if saving data of this kind would destroy an input. Only the first input may be edited in place, and only into
    /// data of its own kind.
    pub fn check_not_input(&self, path: &Path, kind: Kind) -> Result<()> {
        if files::find_same(path, &self.opener.opened()).is_none() {
            return Ok(());
        }
        match &self.first_input {
            Some((paths, own_kind)) if *own_kind == kind && files::find_same(path, paths).is_some() => Ok(()),
            _ => bail!(
                "{}: this is an input, which the result ({kind}) would destroy; save it elsewhere",
                path.display()
            ),
        }
    }

    pub fn upload(&mut self, data: &Data) -> Result<()> {
        let device = self.device.get()?;
        // Several devices each take only their share, as they compute.
        if device.devices().len() > 1 {
            return Ok(());
        }
        // What is uploaded here stays, and tracing in batches or reconstructing in tiles has better use for scarce memory.
        let is_large = data.points().is_some() && 8 * data.bytes() > device.free_bytes()?;
        if data.kind() != Kind::Splats && (is_large || device.memory_limit().is_some()) {
            return Ok(());
        }
        // Splats that do not fit are taken a part at a time.
        if matches!(data, Data::Splats(splats) if 6 * splats.leaves * splats.node_bytes() > device.free_bytes()? / 2) {
            return Ok(());
        }
        self.timed("upload", |session| {
            let device = session.device.get()?;
            for array in data.arrays().iter() {
                array.to_device(device)?;
            }
            if let Data::Flow(flow) = data
                && frames_fit(device, flow)?
            {
                for frame in flow.frames.held() {
                    frame.velocities.on(device)?;
                }
            }
            Ok(())
        })
    }

    /// Runs `work` as often as was asked, and returns the last result. Timings are the medians.
    fn repeat<T>(&mut self, work: impl Fn(&Device) -> Result<Measured<T>>) -> Result<T> {
        let mut earlier = Vec::new();
        for _ in 1..self.repeat {
            earlier.push(work(self.device.get()?)?.timings);
        }
        let last = work(self.device.get()?)?;
        earlier.push(last.timings);
        self.timings.add_all(&Timings::median(&earlier));
        self.warnings.extend(last.warnings);
        Ok(last.result)
    }

    /// For work that is no operation.
    pub fn compute<T: Send>(&mut self, work: impl Fn(&Device, &mut Warnings) -> Result<T> + Sync) -> Result<T> {
        self.repeat(|device| Engine::new(device).measure(device.progress(), &work))
    }

    /// Runs operations one after the other, of which the first takes the inputs, and reports their statistics.
    pub fn run(&mut self, operations: &[Operation], inputs: &[&Data]) -> Result<Data> {
        let output = self.repeat(|device| run_in_turn(device, operations, inputs))?;
        self.tell(output.stats);
        Ok(output.data)
    }

    pub fn write(&mut self, data: &Data, output: &Output) -> Result<()> {
        self.product = Some(Product::Data(Box::new(data.clone())));
        let Some(path) = &output.output else { return Ok(()) };
        self.check_not_input(path, data.kind())?;
        // Its start is no part of the timings.
        self.device.get()?;
        self.timed("download", |_| {
            for array in data.arrays() {
                array.to_host()?;
            }
            Ok(())
        })?;
        let options = WriteOptions { ascii: output.ascii, up: self.reading.up, ..output.options };
        self.timed("write", |session| export(session.device.get()?, path, data, options, &mut session.warnings))
    }

    /// Runs operations, and saves the result. Errors name `path`, which is that of the first input.
    pub fn operate(
        &mut self,
        operations: &[Operation],
        inputs: &[&Data],
        path: &Path,
        output: &Output,
    ) -> Result<Data> {
        if let Some(path) = &output.output {
            let kind = operations[0].result_kind(inputs);
            formats::check_writable(path, kind)?;
            self.check_not_input(path, kind)?;
        }
        for data in inputs {
            self.upload(data).in_file(path)?;
        }
        let data = self.run(operations, inputs).in_file(path)?;
        self.write(&data, output)?;
        Ok(data)
    }

    fn timings_by_name(&self) -> Map<String, Value> {
        self.timings.0.iter().map(|&(name, ms)| (name.replace(' ', "_"), json!(ms))).collect()
    }

    pub fn into_outcome(mut self) -> Result<Outcome> {
        self.tell(json!({ "backend": self.device.get()?.backend_name(), "timings_ms": self.timings_by_name() }));
        Ok(Outcome { product: self.product, stats: self.stats, warnings: self.warnings })
    }

    pub fn report(mut self, as_json: bool) -> Result<()> {
        for warning in &self.warnings {
            eprintln!("warning: {warning}");
        }
        let device = self.device.get()?;
        let mut out = std::io::stdout().lock();
        if as_json {
            let timings = self.timings_by_name();
            let backend = device.backend_name();
            let peak =
                device.devices().iter().map(|device| device.peak_bytes()).sum::<usize>() as f64 / f64::from(1 << 20);
            self.tell(
                json!({ "backend": backend, "warnings": self.warnings, "peak_device_mb": peak, "timings_ms": timings }),
            );
            return Ok(writeln!(out, "{}", Value::Object(self.stats))?);
        }
        if let Some(text) = &self.text {
            return Ok(write!(out, "{text}")?);
        }
        for (name, value) in self.stats.iter().filter(|(name, _)| *name != "frames") {
            writeln!(out, "{}: {}", name.replace('_', " "), value.as_str().map_or(value.to_string(), String::from))?;
        }
        let hardware = format!("{} ({})", if device.is_cuda() { "CUDA" } else { "the CPU" }, device.description());
        match self.timings.get("compute") {
            0.0 => Ok(()),
            ms => Ok(writeln!(out, "computed on {hardware} in {ms:.1} ms")?),
        }
    }
}
