//! What an operation is given.

use crate::engine::PreviewFn;
use crate::{Dataset, OpOutput};
use serde_json::{Value, json};
use tetrascope_algorithms::inspection::distance::Target;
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

    /// With the members of an object among its statistics too.
    pub(super) fn with(mut self, more: Value) -> Self {
        for (name, value) in more.as_object().into_iter().flatten() {
            self.stats[name] = value.clone();
        }
        self
    }
}

impl<'a> OpContext<'a> {
    /// The first input.
    pub(super) fn data(&self) -> &'a Data {
        self.inputs[0].data()
    }

    pub(super) fn points(&self, input: usize) -> Result<&'a Points> {
        Target::of(self.inputs[input].data()).map(Target::points)
    }

    /// An input without the points that its survey marks as not to be used.
    pub(super) fn without_withheld(&mut self, input: usize) -> Result<Data> {
        let data = self.inputs[input].data();
        let (Data::Points(points), Some(field)) = (data, data.field("withheld")) else { return Ok(data.clone()) };
        let host = self.device.host();
        let numbers = field.numbers()?;
        let kept: Vec<u32> = (0..points.len() as u32).filter(|&row| numbers.value(row as usize) != 1.0).collect();
        if kept.len() == points.len() {
            return Ok(data.clone());
        }
        ensure!(!kept.is_empty(), "every point is marked as withheld");
        self.warnings.push(format!("Left out {} points that are marked as withheld.", points.len() - kept.len()));
        points.select(&host, &host.upload(&kept)?).map(Data::Points)
    }

    pub(super) fn mesh(&self) -> Result<&'a Mesh> {
        let Data::Mesh(mesh) = self.data() else { bail!("this needs a mesh, and there are no triangles") };
        Ok(mesh)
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
