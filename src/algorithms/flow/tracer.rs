//! Places seeds, shares them among the devices, and counts how they fared.
use super::CellLocator;
use super::advector::{Advector, Grouping, Keep, Regroup};
use super::blocks::Blocks;
use super::schedule::{Schedule, Timing};
use bytemuck::Pod;
use glam::{DVec3, UVec3};
use rayon::prelude::*;
use std::ops::Range;
use tetrascope_core::compute::kernels::{COUNT_TILE, Nodes, ParticleEnd};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Field, Lattice, Particles, Seeds, TetFlow};
use tetrascope_core::error::Result;

/// How the particles fared.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct TraceStats {
    pub seeds: u64,
    pub inside: u64,
    pub left: u64,
    pub outside: u64,
    /// Over all particles, those that only help to measure a gradient among them.
    pub steps: u64,
}

pub struct Tracer<'a> {
    pub(super) device: &'a Device,
    pub(super) flow: &'a TetFlow,
    pub(super) locator: &'a CellLocator,
    pub(super) schedule: Schedule,
    regroup: Regroup,
    /// The tables of the device's peers, which number the cells as its own does.
    peer_locators: Vec<CellLocator>,
    /// For the device and each peer.
    blocks: Vec<Option<Blocks>>,
}

/// How long each particle stayed in the mesh; the whole duration for those that never left.
pub fn residence_times(device: &Device, particles: &Particles) -> Result<Field> {
    let ends = particles.ends.on(device)?;
    let times = device.buffer(particles.ends.len())?;
    launch!(device, ends.count(), residence_times { ends, times })?;
    Ok(Field::new("residence", times))
}

pub(super) fn nodes_of(flow: &TetFlow, lattice: &Lattice) -> Nodes {
    let corner = lattice.point(UVec3::ZERO) - flow.origin;
    Nodes { corner, spacing: lattice.spacing(), counts: lattice.counts, helpers: UVec3::ZERO }
}

/// The nodes' positions and cells.
pub(super) fn locate_nodes(
    device: &Device,
    locator: &CellLocator,
    nodes: Nodes,
) -> Result<(Buffer<DVec3>, Buffer<u32>)> {
    let seeds = device.buffer(nodes.counts.element_product())?;
    launch!(device, seeds.count(), lattice_seeds { nodes, seeds })?;
    locator.locate(device, &seeds).map(|cells| (seeds, cells))
}

/// The rows `range` of a table that has `width` entries a seed.
fn rows<T>(buffer: &Buffer<T>, range: &Range<usize>, width: u32) -> Buffer<T> {
    buffer.slice(range.start * width as usize..range.end * width as usize)
}

fn moved<T: Pod + Send + Sync>(buffer: &Buffer<T>, to: &Device) -> Result<Buffer<T>> {
    to.upload(&buffer.to_vec()?)
}

impl<'a> Tracer<'a> {
    pub fn new(
        device: &'a Device,
        flow: &'a TetFlow,
        locator: &'a CellLocator,
        timing: &Timing,
        grouping: Grouping,
    ) -> Result<Self> {
        let schedule = Schedule::new(flow, timing)?;
        let devices = device.devices();
        let Grouping { regroup, block_size, margin } = grouping;
        let build = |peer: &&Device| CellLocator::build(peer, flow, locator.precision, &locator.boundaries);
        let peer_locators = devices[1..].par_iter().map(build).collect::<Result<Vec<_>>>()?;
        let blocks = devices.iter().zip([locator].into_iter().chain(&peer_locators)).map(|(device, locator)| {
            (regroup == Regroup::Blocks).then(|| Blocks::build(device, flow, locator, block_size, margin)).transpose()
        });
        let blocks = blocks.collect::<Result<_>>()?;
        Ok(Self { device, flow, locator, schedule, regroup, peer_locators, blocks })
    }

    pub fn trace(&self, seeds: &Seeds) -> Result<(Particles, TraceStats)> {
        let (points, cells) = self.locate(seeds)?;
        self.finish(seeds, &self.run(&points, &cells, &Keep::Ends, 0.0..1.0)?)
    }

    pub(super) fn trace_stats(&self, ends: &Buffer<ParticleEnd>) -> Result<TraceStats> {
        let totals = self.device.filled(4, 0)?;
        launch!(self.device, ends.count().div_ceil(COUNT_TILE), count_ends { ends, count: ends.count(), totals })?;
        let [inside, left, outside, steps] = totals.cast::<[u64; 4]>().get(0)?;
        Ok(TraceStats { seeds: ends.len() as u64, inside, left, outside, steps })
    }

    pub(super) fn finish(&self, seeds: &Seeds, ends: &Buffer<ParticleEnd>) -> Result<(Particles, TraceStats)> {
        let Schedule { start, duration, .. } = self.schedule;
        let origin = self.flow.origin;
        let seeds = seeds.clone();
        let trace_stats = self.trace_stats(ends)?;
        Ok((Particles { origin, seeds, ends: ends.clone().into(), start, duration, ftle: None }, trace_stats))
    }

    /// The seeds' positions and cells.
    pub(super) fn locate(&self, seeds: &Seeds) -> Result<(Buffer<DVec3>, Buffer<u32>)> {
        match seeds {
            Seeds::Lattice(lattice) => locate_nodes(self.device, self.locator, nodes_of(self.flow, lattice)),
            Seeds::Points(points) => {
                let points = points.on(self.device)?;
                self.locator.locate(self.device, &points).map(|cells| (points, cells))
            }
        }
    }

    fn advector(&self, member: usize) -> Advector<'_> {
        let locator = member.checked_sub(1).map_or(self.locator, |peer| &self.peer_locators[peer]);
        let device = self.device.devices()[member];
        let blocks = self.blocks[member].as_ref();
        Advector { device, flow: self.flow, locator, schedule: &self.schedule, regroup: self.regroup, blocks }
    }

    /// Traces the seeds, reporting progress over the range `fractions` of the job.
    pub(super) fn run(
        &self,
        seeds: &Buffer<DVec3>,
        cells: &Buffer<u32>,
        keep: &Keep,
        fractions: Range<f32>,
    ) -> Result<Buffer<ParticleEnd>> {
        let members = self.blocks.len();
        if members == 1 {
            return self.advector(0).run(seeds, cells, keep, fractions);
        }
        // Each device takes a run of the seeds with an equal fraction of those that are in the mesh.
        let located = super::cells::located(self.device, cells)?.to_vec()?;
        let cut = |member: usize| match member {
            0 => 0,
            _ => located.get(located.len() * member / members).map_or(seeds.len(), |&seed| seed as usize),
        };
        let ends = self.device.buffer(seeds.len())?;
        (0..members).into_par_iter().try_for_each(|member| {
            let advector = self.advector(member);
            let range = cut(member)..cut(member + 1);
            if range.is_empty() {
                return Ok(());
            }
            let device = advector.device;
            let count = range.len();
            let own = match keep {
                Keep::Ends => Keep::Ends,
                Keep::Gradients(_) => Keep::Gradients(device.buffer(count)?),
                &Keep::PathSamples { ref times, per_seed, stride, .. } => {
                    let times = moved(&if stride == 0 { times.clone() } else { rows(times, &range, stride) }, device)?;
                    Keep::PathSamples {
                        times,
                        positions: device.filled(count * per_seed as usize, 0)?,
                        per_seed,
                        stride,
                    }
                }
            };
            let seeds = moved(&rows(seeds, &range, 1), device)?;
            let cells = moved(&rows(cells, &range, 1), device)?;
            self.device
                .write(&advector.run(&seeds, &cells, &own, fractions.clone())?.to_vec()?, &rows(&ends, &range, 1))?;
            match (keep, &own) {
                (Keep::Gradients(all), Keep::Gradients(own)) => {
                    self.device.write(&own.to_vec()?, &rows(all, &range, 1))
                }
                (Keep::PathSamples { positions: all, per_seed, .. }, Keep::PathSamples { positions: own, .. }) => {
                    self.device.write(&own.to_vec()?, &rows(all, &range, *per_seed))
                }
                _ => Ok(()),
            }
        })?;
        Ok(ends)
    }
}
