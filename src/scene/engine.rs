//! The one way in which an operation is run, for the window, the command line and the library alike.

use crate::operations::OpContext;
use crate::{Dataset, Operation};
use serde_json::Value;
use std::sync::Arc;
use std::time::Instant;
use tetrascope_core::compute::{Device, Progress, Timings};
use tetrascope_core::data::{Data, Warnings};
use tetrascope_core::error::{Result, catch_panic};

pub const INTERNAL_ERROR: &str = "an internal error stopped the work";

pub type PreviewFn<'a> = &'a (dyn Fn(Data) -> Result<()> + Sync);

/// How a run is watched and stopped.
#[derive(Default)]
pub struct RunControl<'a> {
    pub progress: Arc<Progress>,
    /// Is shown unfinished results, by the operations that have any.
    pub on_preview: Option<PreviewFn<'a>>,
}

impl RunControl<'_> {
    /// For a run that is a part of the device's job.
    pub fn within(device: &Device) -> Self {
        Self { progress: device.progress().clone(), on_preview: None }
    }
}

/// A result, and what there is to say about the work.
pub struct Measured<T> {
    pub result: T,
    pub warnings: Warnings,
    /// Of each stage, and of the whole as `compute`.
    pub timings: Timings,
}

pub struct OpOutput {
    pub data: Data,
    /// Counts and measures, under the names that the command line reports.
    pub stats: Value,
}

#[derive(Clone, Copy)]
pub struct Engine<'a> {
    device: &'a Device,
}

impl<'a> Engine<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device }
    }

    /// Checks the operation, computes it on the device's threads, and waits for the device.
    pub fn run(self, operation: &Operation, inputs: &[&Dataset], control: &RunControl) -> Result<Measured<OpOutput>> {
        operation.check(inputs.len())?;
        self.measure(&control.progress, |device, warnings| {
            operation.compute(&mut OpContext { device, inputs, warnings, on_preview: control.on_preview })
        })
    }

    /// The same for work whose result is not `Data`.
    pub fn measure<T: Send>(
        self,
        progress: &Arc<Progress>,
        work: impl FnOnce(&Device, &mut Warnings) -> Result<T> + Send,
    ) -> Result<Measured<T>> {
        let device = &self.device.reporting_to(progress.clone());
        let timed = || {
            // Whatever was queued before is no part of this work.
            device.synchronize()?;
            let started = Instant::now();
            let mut warnings = Warnings::new();
            let result = work(device, &mut warnings)?;
            device.synchronize()?;
            let elapsed = started.elapsed();
            let mut timings = device.take_timings()?;
            timings.add("compute", elapsed.as_secs_f64() * 1e3);
            Ok(Measured { result, warnings, timings })
        };
        catch_panic(INTERNAL_ERROR, || device.threads().run(timed))
    }
}
