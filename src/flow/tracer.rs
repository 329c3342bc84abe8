//! Drives the particles through a schedule, regrouping them by cell between launches so that warps stay coherent.

use super::schedule::{Schedule, Timing};
use super::{CellTable, Precision};
use crate::compute::kernels::{self, CELL_FLOW_BYTES, End, Leg, Nodes, PARTICLE_BYTES, Stretch, TALLY_TILE};
use crate::compute::{Buffer, Device, launch, record};
use crate::data::{Lattice, Particles, Seeds, TetFlow};
use crate::error::Result;
use glam::{DVec3, UVec3};
use std::ops::Range;

/// Particles cross a few cells in this many steps, after which neighbours in a warp have drifted apart.
const STEPS_A_LAUNCH: u32 = 48;
/// Few particles take more steps a launch, up to about this many in all.
const WORK_A_LAUNCH: u32 = 1 << 24;

/// How the particles fared.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Tally {
    pub seeds: u64,
    pub inside: u64,
    pub left: u64,
    pub outside: u64,
    /// Over all particles, those that only help to measure a gradient among them.
    pub steps: u64,
}

/// What to keep besides the ends; see `Swarm` in `kernels/flow/trace.cu`.
#[derive(Clone, Copy)]
pub(super) enum Keep<'a> {
    Ends,
    Stretches(&'a Buffer<Stretch>),
    Notes { times: &'a Buffer<f64>, positions: &'a Buffer<DVec3>, per_seed: u32, stride: u32 },
}

pub struct Tracer<'a> {
    pub(super) device: &'a Device,
    pub(super) flow: &'a TetFlow,
    pub(super) table: &'a CellTable,
    pub(super) schedule: Schedule,
}

impl<'a> Tracer<'a> {
    pub fn new(device: &'a Device, flow: &'a TetFlow, table: &'a CellTable, timing: &Timing) -> Result<Self> {
        Ok(Self { device, flow, table, schedule: Schedule::new(flow, timing)? })
    }

    pub fn trace(&self, seeds: &Seeds) -> Result<(Particles, Tally)> {
        let (points, cells) = self.place(seeds)?;
        self.finish(seeds, &self.run(&points, &cells, Keep::Ends, 0.0..1.0)?)
    }

    pub(super) fn tally(&self, ends: &Buffer<End>) -> Result<Tally> {
        let totals = self.device.filled(4, 0)?;
        launch!(self.device, ends.count().div_ceil(TALLY_TILE), tally_ends { ends, count: ends.count(), totals })?;
        let [inside, left, outside, steps] = totals.cast::<[u64; 4]>().get(0)?;
        Ok(Tally { seeds: ends.len() as u64, inside, left, outside, steps })
    }

    pub(super) fn finish(&self, seeds: &Seeds, ends: &Buffer<End>) -> Result<(Particles, Tally)> {
        let Schedule { start, duration, .. } = self.schedule;
        let (origin, seeds, tally) = (self.flow.origin, seeds.clone(), self.tally(ends)?);
        Ok((Particles { origin, seeds, ends: ends.clone().into(), start, duration, ftle: None }, tally))
    }

    pub(super) fn nodes_of(&self, lattice: &Lattice) -> Nodes {
        let corner = lattice.point(UVec3::ZERO) - self.flow.origin;
        Nodes { corner, spacing: lattice.spacing(), counts: lattice.counts, helpers: UVec3::ZERO }
    }

    /// The seeds' positions and cells.
    pub(super) fn place(&self, seeds: &Seeds) -> Result<(Buffer<DVec3>, Buffer<u32>)> {
        match seeds {
            Seeds::Lattice(lattice) => self.place_nodes(self.nodes_of(lattice)),
            Seeds::Points(points) => {
                let points = points.on(self.device)?;
                self.table.locate(self.device, &points).map(|cells| (points, cells))
            }
        }
    }

    pub(super) fn place_nodes(&self, nodes: Nodes) -> Result<(Buffer<DVec3>, Buffer<u32>)> {
        let seeds = self.device.buffer(nodes.counts.element_product())?;
        launch!(self.device, seeds.count(), lattice_seeds { nodes, seeds })?;
        self.table.locate(self.device, &seeds).map(|cells| (seeds, cells))
    }

    /// Traces the seeds, reporting progress over the range `shares` of the job.
    pub(super) fn run(
        &self,
        seeds: &Buffer<DVec3>,
        cells: &Buffer<u32>,
        keep: Keep,
        shares: Range<f32>,
    ) -> Result<Buffer<End>> {
        let (device, table) = (self.device, self.table.view());
        let (ends, next) = (device.buffer(seeds.len())?, device.filled(seeds.len(), 0)?);
        let (stretches, times, positions, per_seed, stride) = match keep {
            Keep::Ends => (None, None, None, 0, 0),
            Keep::Stretches(stretches) => (Some(stretches), None, None, 0, 0),
            Keep::Notes { times, positions, per_seed, stride } => {
                (None, Some(times), Some(positions), per_seed, stride)
            }
        };
        let notes = record!(Notes { times, next, positions, per_seed, stride });
        let swarm = record!(Swarm { table, ends, stretches, notes });

        let particle_bytes = seeds.len() * (PARTICLE_BYTES << table.wide) as usize;
        let (mut from, mut to) = (device.buffer(particle_bytes)?, device.buffer(particle_bytes)?);
        launch!(device, seeds.count(), release_particles { swarm, seeds, cells, particles: from })?;
        let (keys, finished) = (device.duplicate(cells)?, device.buffer(1)?);
        let flows = device.buffer(table.count as usize * (CELL_FLOW_BYTES << table.wide) as usize)?;
        let (mut listed, mut baked) = (seeds.count(), None);
        let mut live = super::cells::located(device, cells)?.count();
        // One more bit than the cells need keeps finished particles behind all others.
        let key_bits = table.count.ilog2() + 2;

        for (frames, leg) in &self.schedule.legs {
            let mut first = 0;
            while first < leg.end && live > 0 {
                device.stage("regroup")?;
                let [_, order] = device.sort(&keys.slice(0..listed as usize), None, key_bits)?;
                device.stage("trace")?;
                if baked.replace(frames) != Some(frames) {
                    self.bake(*frames, &flows)?;
                }
                let end = leg.end.min(first + (WORK_A_LAUNCH / live).clamp(STEPS_A_LAUNCH, 16 * STEPS_A_LAUNCH));
                let share = (leg.steps_before + end) as f32 / self.schedule.steps() as f32;
                let last = leg.steps_before + end == self.schedule.steps();
                let leg = Leg { first, end, total: if last { self.schedule.duration.abs() } else { 0.0 }, ..*leg };
                device.fill(&finished, 0)?;
                self.advance(live, keep, record!(Advance { swarm, leg, flows, from, order, to, keys, finished }))?;
                (listed, live, first) = (live, live - finished.get(0)?, end);
                std::mem::swap(&mut from, &mut to);
                device.progress().set_share(shares.start + share * (shares.end - shares.start));
            }
        }
        Ok(ends)
    }

    fn bake(&self, frames: [usize; 2], flows: &Buffer<u8>) -> Result<()> {
        let (device, wide) = (self.device, self.table.view().wide);
        let on_device = |index: usize| -> Result<_> {
            let frame = &self.flow.frames[index];
            let remainders = frame.remainders.as_ref().filter(|_| wide == 1);
            Ok((frame.velocities.on(device)?, remainders.map(|values| values.on(device)).transpose()?))
        };
        let (from, to) = (on_device(frames[0])?, on_device(frames[1])?);
        let [from, to] = [&from, &to].map(|(velocities, remainders)| kernels::Frame {
            velocities: velocities.ptr(),
            remainders: crate::compute::Argument::argument(remainders),
        });
        launch!(device, self.table.tets.count(), bake_flows { tets: self.table.tets, from, to, wide, flows })
    }

    fn advance(&self, count: u32, keep: Keep, job: kernels::Advance) -> Result<()> {
        match (self.table.precision, keep) {
            (Precision::F32, Keep::Ends) => launch!(self.device, count, advance_positions { job }),
            (Precision::F32, Keep::Stretches(_)) => launch!(self.device, count, advance_stretches { job }),
            (Precision::F32, Keep::Notes { .. }) => launch!(self.device, count, advance_noting { job }),
            (Precision::F64, Keep::Ends) => launch!(self.device, count, advance_wide_positions { job }),
            (Precision::F64, Keep::Stretches(_)) => launch!(self.device, count, advance_wide_stretches { job }),
            (Precision::F64, Keep::Notes { .. }) => launch!(self.device, count, advance_wide_noting { job }),
        }
    }
}
