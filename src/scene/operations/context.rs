//! What an operation is given.

use crate::engine::PreviewFn;
use crate::{Dataset, OpOutput};
use serde_json::json;
use tetrascope_core::compute::{Buffer, Device};
use tetrascope_core::data::{Data, Mesh, Points, Splats, Warnings};
use tetrascope_core::error::{Result, bail, ensure};

/// Only `Engine::run` makes one.
pub struct OpContext<'a> {
    pub(crate) device: &'a Device,
    /// As many as the operation takes.
    pub(crate) inputs: &'a [&'a Dataset],
    pub(crate) warnings: &'a mut Warnings,
    pub(crate) on_preview: Option<PreviewFn<'a>>,
}

impl OpOutput {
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
    /// The first input.
    pub(super) fn data(&self) -> &'a Data {
        self.inputs[0].data()
    }

    pub(super) fn points(&self, input: usize) -> Result<&'a Points> {
        match self.inputs[input].data() {
            Data::Points(points) => Ok(points),
            Data::Mesh(mesh) => Ok(mesh.vertices()),
            other => bail!("this needs a cloud or a mesh, and not data of the kind {}", other.kind()),
        }
    }

    pub(super) fn mesh(&self) -> Result<&'a Mesh> {
        let Data::Mesh(mesh) = self.data() else { bail!("this needs a mesh, and there are no triangles") };
        Ok(mesh)
    }

    /// The first input with as many other points.
    pub(super) fn with_points(&self, points: Points) -> Result<Data> {
        match self.data() {
            Data::Mesh(mesh) => mesh.with_vertices(points).map(Data::Mesh),
            _ => Ok(Data::Points(points)),
        }
    }

    pub(super) fn splats(&self) -> Result<&'a Splats> {
        let data = self.data();
        let Data::Splats(splats) = data else { bail!("this needs splats, and not data of the kind {}", data.kind()) };
        Ok(splats)
    }

    /// Runs `work` on the leaves of splats; on the CPU, if they are too many for the GPU.
    pub(super) fn with_leaves(&self, work: impl FnOnce(&Device, &Splats) -> Result<Data>) -> Result<OpOutput> {
        let splats = self.splats()?;
        let device = self.device.with_room_for((splats.node_count() + 2 * splats.leaves) * splats.node_bytes())?;
        self.device.stage("edit")?;
        work(&device, &splats.flat(&device)?).map(OpOutput::counted)
    }

    /// The leaves whose indices `choose` gives, as a flat scene.
    pub(super) fn keep_leaves(&self, choose: impl FnOnce(&Device, &Splats) -> Result<Buffer<u32>>) -> Result<OpOutput> {
        self.with_leaves(|device, leaves| {
            let kept = choose(device, leaves)?;
            ensure!(!kept.is_empty(), "no splat would be left");
            leaves.select(device, &kept).map(Data::Splats)
        })
    }
}
