//! What an operation is given, and what it gives back.

use serde_json::{Value, json};
use tetrascope_algorithms::flow::CellLocator;
use tetrascope_core::compute::{Buffer, Device};
use tetrascope_core::data::{Data, Mesh, Points, Splats, Warnings};
use tetrascope_core::error::{Result, bail, ensure};

/// Data, and what is already known about it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub data: &'a Data,
    pub cells: Option<&'a CellLocator>,
}

/// What an operation works with.
pub struct OpContext<'a> {
    pub device: &'a Device,
    pub inputs: &'a [Input<'a>],
    pub warnings: &'a mut Warnings,
    /// Is shown unfinished results, by operations that have any.
    pub watch: Option<&'a dyn Fn(Data) -> Result<()>>,
}

pub struct Outcome {
    pub data: Data,
    /// Counts and measures, under the names that the command line reports.
    pub stats: Value,
}

impl Outcome {
    /// With the numbers of points and triangles as its statistics.
    pub(super) fn counted(data: Data) -> Self {
        let mut stats = json!({ "points": data.point_count() });
        if let Some(triangles) = data.triangles() {
            stats["vertices"] = data.point_count().into();
            stats["triangles"] = triangles.len().into();
        }
        Self { data, stats }
    }
}

impl<'a> OpContext<'a> {
    pub(super) fn points(&self, input: usize) -> Result<&'a Points> {
        match self.inputs[input].data {
            Data::Points(points) | Data::Mesh(Mesh { vertices: points, .. }) => Ok(points),
            other => bail!("this needs a cloud or a mesh, and not data of the kind {}", other.kind()),
        }
    }

    pub(super) fn mesh(&self) -> Result<&'a Mesh> {
        let Data::Mesh(mesh) = self.inputs[0].data else { bail!("this needs a mesh, and there are no triangles") };
        Ok(mesh)
    }

    /// The first input with other points.
    pub(super) fn with_points(&self, vertices: Points) -> Data {
        match self.inputs[0].data.triangles() {
            Some(triangles) => Data::Mesh(Mesh { vertices, triangles: triangles.clone() }),
            None => Data::Points(vertices),
        }
    }

    pub(super) fn splats(&self) -> Result<&'a Splats> {
        let data = self.inputs[0].data;
        let Data::Splats(splats) = data else { bail!("this needs splats, and not data of the kind {}", data.kind()) };
        Ok(splats)
    }

    /// Runs `work` on the leaves of splats; on the CPU, if they are too many for the GPU.
    pub(super) fn with_leaves(&self, work: impl FnOnce(&Device, &Splats) -> Result<Data>) -> Result<Outcome> {
        let splats = self.splats()?;
        let device = self.device.with_room_for((splats.node_count() + 2 * splats.leaves) * splats.node_bytes())?;
        self.device.stage("edit")?;
        work(&device, &splats.flat(&device)?).map(Outcome::counted)
    }

    /// The leaves whose indices `choose` gives, as a flat scene.
    pub(super) fn keep_leaves(&self, choose: impl FnOnce(&Device, &Splats) -> Result<Buffer<u32>>) -> Result<Outcome> {
        self.with_leaves(|device, leaves| {
            let kept = choose(device, leaves)?;
            ensure!(!kept.is_empty(), "no splat would be left");
            leaves.select(device, &kept).map(Data::Splats)
        })
    }
}
