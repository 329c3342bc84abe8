//! The public API: every operation, on data from files or from the demos.

use std::path::Path;
use std::sync::Arc;
use tetrascope_algorithms::demo::Demo;
use tetrascope_algorithms::flow::Timing;
use tetrascope_algorithms::poisson::{self, Resolution};
use tetrascope_algorithms::splats::Rule;
use tetrascope_core::compute::{Backend, Device, Progress};
use tetrascope_core::data::{Data, Field, Warnings};
use tetrascope_core::error::{Error, Result};
use tetrascope_formats as formats;
use tetrascope_scene::operations::ftle::Ftle;
use tetrascope_scene::operations::hierarchy::Hierarchy;
use tetrascope_scene::{self as scene, Seeding, Tracing};

/// A cloud, a mesh, a flow, a field on a lattice or a splat scene. Clones share their values.
#[derive(Clone)]
pub struct Dataset {
    inner: Arc<scene::Dataset>,
    warnings: Warnings,
    stats: Vec<(String, f64)>,
}

impl Dataset {
    fn new(data: Data, warnings: Warnings) -> Self {
        Self { inner: Arc::new(scene::Dataset::new(data)), warnings, stats: Vec::new() }
    }

    /// Reads a file of any format that the program knows, or a folder with the frames of a flow.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut warnings = Warnings::new();
        let data = formats::read(&[path.as_ref().into()], &Default::default(), &Default::default(), &mut warnings)?;
        Ok(Self::new(data, warnings))
    }

    /// Generates the data of a demo.
    pub fn demo(demo: Demo) -> Result<Self> {
        Ok(Self::new(tetrascope_algorithms::demo::generate(demo)?, Warnings::new()))
    }

    /// Writes the format that the extension names, whole or not at all. Returns sentences about what it could not hold.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        let mut warnings = Warnings::new();
        let device = tetrascope_core::compute::Device::cpu();
        scene::export(&device, path.as_ref(), self.inner.data(), Default::default(), &mut warnings)?;
        Ok(warnings)
    }

    /// `points`, `mesh`, `tets`, `splats`, `grid`, `lines` or `particles`.
    pub fn kind(&self) -> &'static str {
        self.inner.data().kind().name()
    }

    /// The number of points, vertices, lattice nodes or leaf splats.
    pub fn point_count(&self) -> usize {
        self.inner.data().point_count()
    }

    /// One value for each point of a cloud, a mesh or a lattice, on which z runs fastest; or for each triangle or line, if
    /// the field is on those. A vector gives its length, and NaN stands for no value.
    pub fn field(&self, name: &str) -> Result<&[f32]> {
        Field::find(self.inner.data().all_fields(), name)?.floats()?.host()
    }

    /// Sentences about what was repaired or left out in making it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A number that the operation which made it reported, under the name that the command line's `--json` gives it.
    pub fn stat(&self, name: &str) -> Option<f64> {
        self.stats.iter().find(|(own, _)| own == name).map(|&(_, value)| value)
    }
}

/// A computation with its settings.
#[derive(Debug, Clone)]
pub struct Operation(scene::Operation);

impl Operation {
    /// As `tetrascope apply` and scene files have it, such as `{"reconstruct": {"open": true}}`. Settings that are left
    /// out take their defaults, and one that is not known is an error.
    pub fn from_json(text: &str) -> Result<Self> {
        formats::json::parse_strictly(text).map(Self).map_err(Error::from_display)
    }
}

/// Follows one run from any thread, and stops it. Clones belong to the same run.
#[derive(Clone, Default)]
pub struct RunControl(Arc<Progress>);

impl RunControl {
    /// The run soon ends with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// What is being done, and the fraction of the run that is done, where that is known.
    pub fn progress(&self) -> (String, Option<f32>) {
        self.0.state()
    }
}

/// Computes on a GPU or on the CPU.
pub struct Engine(Device);

impl Engine {
    /// Fails if CUDA is asked for and does not work.
    pub fn new(backend: Backend) -> Result<Self> {
        Device::open(backend, 0).map(Self)
    }

    /// Computes any operation. The result has its statistics and warnings.
    pub fn run(&self, operation: &Operation, inputs: &[&Dataset], control: &RunControl) -> Result<Dataset> {
        let inputs: Vec<&scene::Dataset> = inputs.iter().map(|input| &*input.inner).collect();
        let control = scene::RunControl { progress: control.0.clone(), on_preview: None };
        let run = scene::Engine::new(&self.0).run(&operation.0, &inputs, &control)?;
        let mut dataset = Dataset::new(run.result.data, run.warnings);
        for (name, value) in run.result.stats.as_object().into_iter().flatten() {
            if let Some(number) = value.as_f64() {
                dataset.stats.push((name.clone(), number));
            }
        }
        Ok(dataset)
    }

    fn run_on(&self, input: &Dataset, operation: impl Into<scene::Operation>) -> Result<Dataset> {
        self.run(&Operation(operation.into()), &[input], &RunControl::default())
    }

    /// A closed mesh through a cloud, by screened Poisson with up to 2^`depth` cells a side. It has the field `density`.
    pub fn reconstruct(&self, cloud: &Dataset, depth: u32) -> Result<Dataset> {
        self.run_on(cloud, poisson::Options { resolution: Resolution::Depth(depth), ..Default::default() })
    }

    /// The field `ftle` on a lattice over the flow's box. A count of 1 gives a slice, and a negative duration runs backward.
    pub fn ftle(&self, flow: &Dataset, counts: [u32; 3], start: f64, duration: f64) -> Result<Dataset> {
        let timing = Timing { start: Some(start), duration: Some(duration), ..Timing::default() };
        let tracing = Tracing::new(Seeding::Lattice { counts: counts.into(), bounds: None }, timing);
        self.run_on(flow, Ftle::new(tracing))
    }

    /// The same splats with a hierarchy, which can be saved as `.hier`.
    pub fn build_hierarchy(&self, splats: &Dataset) -> Result<Dataset> {
        self.run_on(splats, Hierarchy::default())
    }

    /// A coarser scene, in which each splat stands for up to 2^`depth` of the original ones.
    pub fn cut(&self, splats: &Dataset, depth: u32) -> Result<Dataset> {
        self.run_on(splats, Rule::Depth(depth))
    }
}
