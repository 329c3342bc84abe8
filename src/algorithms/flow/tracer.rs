//! Places seeds, shares them among the devices, and counts how they fared.

use super::CellLocator;
use super::advector::{Advector, Grouping, Keep, Regroup};
use super::batches::{Gathered, Located, batch_size, fractions, ranges};
use super::blocks::Blocks;
use super::schedule::{Schedule, Timing};
use bytemuck::Pod;
use glam::DVec3;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use tetrascope_core::compute::kernels::{COUNT_TILE, ParticleEnd};
use tetrascope_core::compute::{Array, Buffer, Device, launch};
use tetrascope_core::data::{Bounds, Field, Particles, Seeds, TetFlow};
use tetrascope_core::error::Result;

/// How the particles fared.
#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
pub struct TraceStats {
    pub seeds: u64,
    pub inside: u64,
    pub left: u64,
    pub outside: u64,
    /// Over all particles, those that only help to measure a gradient among them.
    pub steps: u64,
}

impl std::ops::AddAssign for TraceStats {
    fn add_assign(&mut self, more: Self) {
        self.seeds += more.seeds;
        self.inside += more.inside;
        self.left += more.left;
        self.outside += more.outside;
        self.steps += more.steps;
    }
}

pub struct Tracer<'a> {
    pub(super) device: &'a Device,
    pub(super) flow: &'a TetFlow,
    pub(super) locator: &'a CellLocator,
    /// The same, with the cells where they are at the start.
    pub(super) locator_at_start: Cow<'a, CellLocator>,
    pub(super) timing: Timing,
    pub(super) schedule: Schedule,
    regroup: Regroup,
    /// Where residence is timed, if it is asked for.
    residence: Option<Bounds>,
    /// The tables of the device's peers, which number the cells as its own does.
    peer_locators: Arc<[CellLocator]>,
    /// For the device and each peer.
    blocks: Arc<[Option<Blocks>]>,
}

/// How long each particle stayed in the mesh, or in the region that was asked for.
pub fn residence_times(device: &Device, particles: &Particles) -> Result<Field> {
    let has_room = size_of::<f32>() * particles.ends.len() < device.free_bytes()? / 2;
    let device = if has_room && particles.ends.resident(device).is_some() { device } else { &device.host() };
    let ends = particles.ends.on(device)?;
    let times = device.buffer(particles.ends.len())?;
    launch!(device, ends.count(), residence_times { ends, times })?;
    Ok(Field::new("residence", times))
}

/// The rows `range` of a table that has `width` entries a seed.
fn rows<T>(buffer: &Buffer<T>, range: &Range<usize>, width: u32) -> Buffer<T> {
    buffer.slice(range.start * width as usize..range.end * width as usize)
}

fn moved<T: Pod + Send + Sync>(buffer: &Buffer<T>, to: &Device) -> Result<Buffer<T>> {
    to.upload(&buffer.to_vec()?)
}

/// The schedule, and the cells where they are at its start.
fn plan<'a>(
    device: &Device,
    flow: &TetFlow,
    locator: &'a CellLocator,
    timing: &Timing,
) -> Result<(Schedule, Cow<'a, CellLocator>)> {
    let schedule = Schedule::new(flow, timing)?;
    let (pair, first) = schedule.intervals[0];
    Ok((schedule, locator.at(device, flow, pair, first.blend)?))
}

impl<'a> Tracer<'a> {
    pub fn new(
        device: &'a Device,
        flow: &'a TetFlow,
        locator: &'a CellLocator,
        timing: &Timing,
        grouping: Grouping,
    ) -> Result<Self> {
        let (schedule, locator_at_start) = plan(device, flow, locator, timing)?;
        let devices = device.devices();
        let Grouping { regroup, block_size, margin } = grouping;
        let build = |peer: &&Device| CellLocator::build(peer, flow, locator.precision, &locator.boundaries);
        let peer_locators = devices[1..].par_iter().map(build).collect::<Result<Vec<_>>>()?;
        let blocks = devices.iter().zip([locator].into_iter().chain(&peer_locators)).map(|(device, locator)| {
            (regroup == Regroup::Blocks).then(|| Blocks::build(device, flow, locator, block_size, margin)).transpose()
        });
        let blocks = blocks.collect::<Result<_>>()?;
        Ok(Self {
            device,
            flow,
            locator,
            locator_at_start,
            timing: *timing,
            schedule,
            regroup,
            residence: None,
            peer_locators: peer_locators.into(),
            blocks,
        })
    }

    /// Times how long particles stay in a region, which may be `Bounds::EVERYWHERE`.
    pub fn with_residence(mut self, region: Option<Bounds>) -> Self {
        self.residence = region;
        // A step counts as a straight line, which a long adaptive one is not.
        if let (Some(control), Some(_)) = (&mut self.schedule.control, region.filter(|&own| own != Bounds::EVERYWHERE))
        {
            control.longest = control.longest.min(4.0 * control.careful);
        }
        self
    }

    /// Negative for a run backward in time.
    pub fn duration(&self) -> f64 {
        self.schedule.duration
    }

    /// The same over another time.
    pub fn retimed(&self, timing: Timing) -> Result<Self> {
        let (schedule, locator_at_start) = plan(self.device, self.flow, self.locator, &timing)?;
        let peer_locators = self.peer_locators.clone();
        let blocks = self.blocks.clone();
        Ok(Self { locator_at_start, timing, schedule, peer_locators, blocks, ..*self }.with_residence(self.residence))
    }

    /// The most that a seed takes while it is traced.
    pub(super) fn bytes_per_seed(&self) -> usize {
        size_of::<DVec3>() + size_of::<u32>() + self.advector(0).bytes_per_seed()
    }

    /// How many can be traced at once, if each takes `extra_bytes` more. Ends of the last batch may still be on their way.
    pub(super) fn batch_size(&self, extra_bytes: usize) -> Result<usize> {
        let bytes_each = self.bytes_per_seed() + size_of::<ParticleEnd>() + extra_bytes;
        batch_size(self.device, self.fixed_bytes()?, bytes_each)
    }

    pub(super) fn fixed_bytes(&self) -> Result<usize> {
        self.advector(0).fixed_bytes()
    }

    pub fn trace(&self, seeds: &Seeds) -> Result<(Particles, TraceStats)> {
        self.trace_within(seeds, 0.0..1.0)
    }

    /// The same, as the range `whole` of a job's progress.
    pub(super) fn trace_within(&self, seeds: &Seeds, whole: Range<f32>) -> Result<(Particles, TraceStats)> {
        let mut all_ends = Gathered::new(seeds.count());
        let mut trace_stats = TraceStats::default();
        for range in ranges(seeds.count(), self.batch_size(0)?) {
            let part = fractions(&range, seeds.count());
            let [start, end] = [part.start, part.end].map(|own| whole.start + own * (whole.end - whole.start));
            let ends = self.run(&self.locate(seeds, range)?, &Keep::Ends, start..end)?;
            trace_stats += self.trace_stats(&ends)?;
            all_ends.push(self.device, ends)?;
        }
        Ok((self.particles(seeds, all_ends.finish()?), trace_stats))
    }

    pub(super) fn trace_stats(&self, ends: &Buffer<ParticleEnd>) -> Result<TraceStats> {
        let totals = self.device.filled(4, 0)?;
        launch!(self.device, ends.count().div_ceil(COUNT_TILE), count_ends { ends, count: ends.count(), totals })?;
        let [inside, left, outside, steps] = totals.cast::<[u64; 4]>().get(0)?;
        Ok(TraceStats { seeds: ends.len() as u64, inside, left, outside, steps })
    }

    pub(super) fn particles(&self, seeds: &Seeds, ends: Array<ParticleEnd>) -> Particles {
        Particles {
            origin: self.flow.origin,
            seeds: seeds.clone(),
            ends,
            start: self.schedule.start,
            duration: self.schedule.duration,
            ftle: None,
            has_residence: self.residence.is_some(),
            exits: None,
            release_times: Vec::new(),
        }
    }

    pub(super) fn locate(&self, seeds: &Seeds, range: Range<usize>) -> Result<Located> {
        Located::seeds(self.device, self.flow, &self.locator_at_start, seeds, range)
    }

    fn advector(&self, member: usize) -> Advector<'_> {
        let locator = member.checked_sub(1).map_or(self.locator, |peer| &self.peer_locators[peer]);
        let device = self.device.devices()[member];
        let blocks = self.blocks[member].as_ref();
        let region = self.residence.filter(|&region| region != Bounds::EVERYWHERE);
        Advector { device, flow: self.flow, locator, schedule: &self.schedule, regroup: self.regroup, blocks, region }
    }

    /// Traces the seeds, reporting progress over the range `fractions` of the job.
    pub(super) fn run(
        &self,
        located_seeds: &Located,
        keep: &Keep,
        fractions: Range<f32>,
    ) -> Result<Buffer<ParticleEnd>> {
        let members = self.blocks.len();
        if members == 1 {
            return self.advector(0).run(located_seeds, keep, fractions);
        }
        let Located { points: seeds, cells } = located_seeds;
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
            let points = moved(&rows(seeds, &range, 1), device)?;
            let cells = moved(&rows(cells, &range, 1), device)?;
            let own_ends = advector.run(&Located { points, cells }, &own, fractions.clone())?;
            self.device.write(&own_ends.to_vec()?, &rows(&ends, &range, 1))?;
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
