//! Drives particles through a schedule on one device, regrouping them between launches so that warps stay coherent.
//!
//! Each launch takes every live particle some steps on, and finished ones drop out of the next. A particle's result
//! depends neither on its neighbours nor on where launches end, so every way of grouping gives the same bits.

use super::blocks::Blocks;
use super::cells::located;
use super::prefetch::{FramePrefetcher, prefetch};
use super::schedule::Schedule;
use super::{CellLocator, Precision};
use bytemuck::Zeroable;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tetrascope_core::compute::kernels::{
    Advance, CELL_FLOW_BYTES, FlowMapGradient, Interval, PARTICLE_BYTES, ParticleEnd,
};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::TetFlow;
use tetrascope_core::error::{Result, failure};

/// Particles cross a few cells in this many steps, after which neighbours in a warp have drifted apart.
const STEPS_PER_LAUNCH: u32 = 48;
/// A staged block is left sooner than that.
const STEPS_PER_BLOCK: u32 = 16;
/// Few particles take more steps a launch, up to about this many in all.
const WORK_PER_LAUNCH: u32 = 1 << 24;

/// How live particles are ordered between launches. It changes the speed, and never a result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Regroup {
    /// The fastest as measured, which is by cell.
    #[default]
    Auto,
    /// They stay in the order of their seeds.
    Off,
    Cell,
    Blocks,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Grouping {
    pub regroup: Regroup,
    /// A block's edge, in the mesh's units.
    pub block_size: Option<f64>,
    /// How far a block reaches past its cube, in edges.
    pub margin: f64,
}

/// What to keep besides the ends; see `ParticleState` in `kernels/flow/advance.h`.
#[derive(Clone)]
pub enum Keep {
    Ends,
    Gradients(Buffer<FlowMapGradient>),
    PathSamples { times: Buffer<f64>, positions: Buffer<DVec3>, per_seed: u32, stride: u32 },
}

/// What one device needs in order to trace.
pub struct Advector<'a> {
    pub device: &'a Device,
    pub flow: &'a TetFlow,
    pub locator: &'a CellLocator,
    pub schedule: &'a Schedule,
    pub regroup: Regroup,
    pub blocks: Option<&'a Blocks>,
}

impl Advector<'_> {
    /// Traces the seeds, reporting progress over the range `fractions` of the job.
    pub fn run(
        &self,
        seeds: &Buffer<DVec3>,
        cells: &Buffer<u32>,
        keep: &Keep,
        fractions: Range<f32>,
    ) -> Result<Buffer<ParticleEnd>> {
        let mut pairs: Vec<[usize; 2]> = self.schedule.intervals.iter().map(|(pair, _)| *pair).collect();
        pairs.dedup();
        std::thread::scope(|scope| {
            let frames = prefetch(scope, self.device, self.flow, pairs, self.locator.precision == Precision::F64)?;
            self.drive(seeds, cells, keep, fractions, frames)
        })
    }

    fn drive(
        &self,
        seeds: &Buffer<DVec3>,
        cells: &Buffer<u32>,
        keep: &Keep,
        fractions: Range<f32>,
        mut frames: FramePrefetcher,
    ) -> Result<Buffer<ParticleEnd>> {
        let device = self.device;
        let locator = self.locator.view();
        let schedule = self.schedule;
        let ends = device.buffer(seeds.len())?;
        let next = device.filled(seeds.len(), 0)?;
        let (gradients, times, positions, per_seed, stride) = match keep {
            Keep::Ends => (None, None, None, 0, 0),
            Keep::Gradients(gradients) => (Some(gradients), None, None, 0, 0),
            Keep::PathSamples { times, positions, per_seed, stride } => {
                (None, Some(times), Some(positions), *per_seed, *stride)
            }
        };
        let step_states = schedule.control.map(|_| device.buffer(seeds.len())).transpose()?;
        let samples = kernel_struct!(PathSamples { times, next, positions, per_seed, stride });
        let control = schedule.control.unwrap_or(Zeroable::zeroed());
        let particle_state = kernel_struct!(ParticleState { locator, ends, gradients, samples, step_states, control });
        let particle_bytes = seeds.len() * (PARTICLE_BYTES << locator.is_f64) as usize;
        let mut from = device.buffer(particle_bytes)?;
        let mut to = device.buffer(particle_bytes)?;
        launch!(
            device,
            seeds.count(),
            release_particles { particle_state, seeds, cells, normal: self.flow.normal(), particles: from }
        )?;

        let keys = device.duplicate(cells)?;
        let counts = device.buffer::<u32>(2)?;
        let flows = device.buffer(locator.count as usize * (CELL_FLOW_BYTES << locator.is_f64) as usize)?;
        let mut listed = seeds.count();
        let mut live = located(device, cells)?.count();
        let mut baked = None;

        for (pair, interval) in &schedule.intervals {
            if live > 0 && baked.replace(pair) != Some(pair) {
                device.stage("frames")?;
                let [from, to] = frames.next().ok_or_else(|| failure!("the frames stopped coming"))??;
                launch!(
                    device,
                    locator.count,
                    bake_flows {
                        tets: self.locator.tets,
                        from: from.view(),
                        to: to.view(),
                        is_f64: locator.is_f64,
                        flows
                    }
                )?;
                device.synchronize()?;
            }
            let mut first = 0;
            let mut at_end = false;
            while live > 0 && !at_end {
                device.stage("regroup")?;
                let listed_keys = keys.slice(0..listed as usize);
                let batches = self
                    .blocks
                    .map(|blocks| blocks.regroup(device, &from, &listed_keys, locator.is_f64))
                    .transpose()?;
                let (order, fewest) = match (&batches, self.regroup) {
                    (Some(batches), _) => (batches.order.clone(), STEPS_PER_BLOCK),
                    (_, Regroup::Off) => (located(device, &listed_keys)?, STEPS_PER_LAUNCH),
                    // One more bit than the cells need keeps finished particles behind all others.
                    _ => (device.sort(&listed_keys, None, locator.count.ilog2() + 2)?[1].clone(), STEPS_PER_LAUNCH),
                };
                device.stage("trace")?;
                let steps = (WORK_PER_LAUNCH / live).clamp(fewest, fewest * if batches.is_some() { 4 } else { 16 });
                let end = if step_states.is_some() { steps } else { interval.steps.min(first + steps) };
                device.fill(&counts, 0)?;
                let job = kernel_struct!(Advance {
                    particle_state,
                    interval: Interval { first, end, ..*interval },
                    flows,
                    from,
                    order,
                    to,
                    keys,
                    counts
                });
                match self.blocks.zip(batches.as_ref()).filter(|_| step_states.is_none()) {
                    Some((blocks, batches)) => {
                        blocks.advance(device, batches, job, locator.is_f64 == 0 && matches!(keep, Keep::Ends))?
                    }
                    None => self.advance(live, keep, job)?,
                }
                let [finished, behind] = counts.cast::<[u32; 2]>().get(0)?;
                listed = live;
                live -= finished;
                (first, at_end) = if step_states.is_some() { (0, behind == 0) } else { (end, end == interval.steps) };
                std::mem::swap(&mut from, &mut to);
                let fraction = (interval.steps_before + first) as f32 / schedule.steps() as f32;
                device.progress().set_fraction(fractions.start + fraction * (fractions.end - fractions.start));
            }
        }
        Ok(ends)
    }

    fn advance(&self, count: u32, keep: &Keep, job: Advance) -> Result<()> {
        let device = self.device;
        let adaptive = self.schedule.control.is_some();
        match (self.locator.precision, keep) {
            (Precision::F32, _) if adaptive => device.launch_costly(count, &kernel_struct!(advance_adaptive { job })),
            (Precision::F64, _) if adaptive => {
                device.launch_costly(count, &kernel_struct!(advance_f64_adaptive { job }))
            }
            (Precision::F32, Keep::Ends) => launch!(device, count, advance_positions { job }),
            (Precision::F32, Keep::Gradients(_)) => launch!(device, count, advance_gradients { job }),
            (Precision::F32, Keep::PathSamples { .. }) => launch!(device, count, advance_sampled { job }),
            (Precision::F64, Keep::Ends) => device.launch_costly(count, &kernel_struct!(advance_f64_positions { job })),
            (Precision::F64, Keep::Gradients(_)) => {
                device.launch_costly(count, &kernel_struct!(advance_f64_gradients { job }))
            }
            (Precision::F64, Keep::PathSamples { .. }) => {
                device.launch_costly(count, &kernel_struct!(advance_f64_sampled { job }))
            }
        }
    }
}
