//! The public API: the three main jobs, on data from files or from the demos.

use std::path::Path;
use tetrascope_algorithms::demo::Demo;
use tetrascope_algorithms::flow::Timing;
use tetrascope_algorithms::poisson;
use tetrascope_algorithms::splats::{LodSettings, Rule};
use tetrascope_core::compute::{Backend, Device};
use tetrascope_core::data::{Data, Field, Warnings};
use tetrascope_core::error::Result;
use tetrascope_formats as formats;
use tetrascope_scene::operations::ftle::Ftle;
use tetrascope_scene::{Input, OpContext, Operation, Seeding, Tracing};

/// A cloud, a mesh, a flow, a field on a lattice or a splat scene. Clones share their values.
#[derive(Clone)]
pub struct Dataset {
    data: Data,
    warnings: Warnings,
}

impl Dataset {
    /// Reads a file of any format that the program knows, or a folder with the frames of a flow.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut warnings = Warnings::new();
        let data = formats::read(&[path.as_ref().into()], &Default::default(), &Default::default(), &mut warnings)?;
        Ok(Self { data, warnings })
    }

    /// Generates the data of a demo.
    pub fn demo(demo: Demo) -> Result<Self> {
        Ok(Self { data: tetrascope_algorithms::demo::generate(demo)?, warnings: Warnings::new() })
    }

    /// Writes the format that the extension names, whole or not at all. Returns sentences about what it could not hold.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        let mut warnings = Warnings::new();
        formats::write(path.as_ref(), &self.data, Default::default(), &Default::default(), &mut warnings)
            .map(|()| warnings)
    }

    /// `points`, `mesh`, `tets`, `splats`, `grid` or `lines`.
    pub fn kind(&self) -> &'static str {
        self.data.kind().name()
    }

    /// The number of points, vertices, lattice nodes or leaf splats.
    pub fn point_count(&self) -> usize {
        self.data.point_count()
    }

    /// One value for each point of a cloud, a mesh or a lattice, on which z runs fastest. NaN stands for no value.
    pub fn field(&self, name: &str) -> Result<&[f32]> {
        Field::find(self.data.fields(), name)?.values.host()
    }

    /// Sentences about what was repaired or left out in making it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Computes on a GPU or on the CPU.
pub struct Engine(Device);

impl Engine {
    /// Fails if CUDA is asked for and does not work.
    pub fn new(backend: Backend) -> Result<Self> {
        Device::open(backend, 0).map(Self)
    }

    fn run(&self, input: &Dataset, operation: Operation) -> Result<Dataset> {
        let device = &self.0.reporting_to(Default::default());
        let inputs = &[Input { data: &input.data, cells: None }];
        let mut warnings = Warnings::new();
        let work = || operation.run(&mut OpContext { device, inputs, warnings: &mut warnings, watch: None });
        let data = device.threads().run(work)?.data;
        device.synchronize().map(|()| Dataset { data, warnings })
    }

    /// A closed mesh through a cloud, by screened Poisson with up to 2^`depth` cells a side. It has the field `density`.
    pub fn reconstruct(&self, cloud: &Dataset, depth: u32) -> Result<Dataset> {
        self.run(
            cloud,
            Operation::Reconstruct(poisson::Options {
                resolution: poisson::Resolution::Depth(depth),
                ..Default::default()
            }),
        )
    }

    /// The field `ftle` on a lattice over the flow's box. A count of 1 gives a slice, and a negative duration runs backward.
    pub fn ftle(&self, flow: &Dataset, counts: [u32; 3], start: f64, duration: f64) -> Result<Dataset> {
        let timing = Timing { start: Some(start), duration: Some(duration), ..Timing::default() };
        let tracing = Tracing::new(Seeding::Lattice { counts: counts.into(), bounds: None }, timing);
        self.run(flow, Ftle::new(tracing).into())
    }

    /// The same splats with a hierarchy, which can be saved as `.hier`.
    pub fn build_hierarchy(&self, splats: &Dataset) -> Result<Dataset> {
        let device = &self.0.reporting_to(Default::default());
        let Dataset { data, warnings } = self.run(splats, Operation::Prune(Default::default()))?;
        let data = device.threads().run(|| tetrascope_scene::with_hierarchy(device, data, LodSettings::default()))?;
        device.synchronize().map(|()| Dataset { data, warnings })
    }

    /// A coarser scene, in which each splat stands for up to 2^`depth` of the original ones.
    pub fn cut(&self, splats: &Dataset, depth: u32) -> Result<Dataset> {
        self.run(splats, Operation::Cut(Rule::Depth(depth)))
    }
}
