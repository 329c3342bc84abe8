//! Carries out the operations on splats. They work on the leaves, and give flat scenes.

use super::operation::{Job, Outcome};
use super::surface_operations::counted;
use crate::compute::{Buffer, Device};
use crate::data::{Data, Splats};
use crate::error::{Result, bail, ensure};
use crate::geometry::lasso::Lasso;
use crate::geometry::placement::Placement;
use crate::splats::{self, Rule, edit};
use serde_json::json;

fn splats_of(data: &Data) -> Result<&Splats> {
    let Data::Splats(splats) = data else { bail!("this needs splats, and not data of the kind {}", data.kind()) };
    Ok(splats)
}

/// Runs `work` on the leaves; on the CPU, if they are too many for the GPU.
fn with_leaves(job: &Job, work: impl FnOnce(&Device, &Splats) -> Result<Data>) -> Result<Outcome> {
    let splats = splats_of(job.inputs[0].data)?;
    let device = job.device.with_room_for((splats.node_count() + 2 * splats.leaves) * splats.node_bytes())?;
    job.device.stage("edit")?;
    counted(work(&device, &splats.flat(&device)?)?)
}

fn keep(device: &Device, leaves: &Splats, kept: &Buffer<u32>) -> Result<Data> {
    ensure!(!kept.is_empty(), "no splat would be left");
    leaves.select(device, kept).map(Data::Splats)
}

pub fn prune(job: &Job, pruning: &edit::Pruning) -> Result<Outcome> {
    with_leaves(job, |device, leaves| keep(device, leaves, &edit::passing(device, leaves, pruning)?))
}

pub fn lasso(job: &Job, lasso: &Lasso) -> Result<Outcome> {
    with_leaves(job, |device, leaves| {
        keep(device, leaves, &lasso.passing(device, leaves.origin, &edit::centres(device, leaves)?)?)
    })
}

pub fn transform(job: &Job, placement: &Placement) -> Result<Outcome> {
    with_leaves(job, |device, leaves| edit::placed(device, leaves, placement).map(Data::Splats))
}

pub fn centres(job: &Job) -> Result<Outcome> {
    with_leaves(job, |device, leaves| edit::cloud(device, leaves).map(Data::Points))
}

/// Flat splats get their hierarchy first.
pub fn cut(job: &Job, rule: Rule) -> Result<Outcome> {
    let (device, splats) = (job.device, splats_of(job.inputs[0].data)?);
    let built = (splats.node_count() == 0)
        .then(|| splats::build_hierarchy(device, splats, splats::Detail::default().pool_bytes(device)?));
    let splats::Cut { splats, mean_blend, steps } =
        splats::cut(device, built.transpose()?.as_ref().unwrap_or(splats), rule)?;
    Ok(Outcome {
        facts: json!({ "splats": splats.leaves, "mean_blend": mean_blend, "steps": steps }),
        data: Data::Splats(splats),
    })
}
