//! Drives particles through a schedule on one device, regrouping them between launches so that warps stay coherent.
//!
//! Each launch takes every live particle some steps on, and finished ones drop out of the next. A particle's result
//! depends neither on its neighbours nor on where launches end, so every way of grouping gives the same bits.

use super::blocks::{Batches, Blocks};
use super::cells::located;
use super::prefetch::{FramePrefetcher, prefetch};
use super::schedule::Schedule;
use super::{CellLocator, Precision};
use bytemuck::Zeroable;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tetrascope_core::compute::kernels::{
    Advance, CELL_FLOW_BYTES, FlowMapGradient, Interval, PARTICLE_BYTES, ParticleEnd, ParticleState, PathSamples,
    StepState,
};
use tetrascope_core::compute::{Buffer, Device, Ptr, kernel_struct, launch};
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
#[serde(default)]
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
            let mut frames = prefetch(scope, self.device, self.flow, pairs, self.locator.precision == Precision::F64)?;
            let mut run = Run::release(self, seeds, cells, keep)?;
            let mut baked = None;
            for (pair, interval) in &self.schedule.intervals {
                if run.live > 0 && baked != Some(pair) {
                    run.bake_next(&mut frames)?;
                    baked = Some(pair);
                }
                run.cross(interval, &fractions)?;
            }
            Ok(run.ends)
        })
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

/// The particles of one call of `Advector::run`.
struct Run<'a> {
    advector: &'a Advector<'a>,
    keep: &'a Keep,
    ends: Buffer<ParticleEnd>,
    /// For each seed, the number of its next sample.
    next_samples: Buffer<u32>,
    /// For adaptive steps.
    step_states: Option<Buffer<StepState>>,
    /// A launch reads the particles from the first and writes them, in their new order, to the second.
    particles: [Buffer<u8>; 2],
    /// The cell of each listed particle, or `NONE` once it has finished.
    keys: Buffer<u32>,
    /// The particles that the last launch wrote, and how many of those go on.
    listed: u32,
    live: u32,
    /// Each cell's velocity over the present pair of frames.
    flows: Buffer<u8>,
    /// Of a launch: the particles that finished, and those that are not yet at the interval's end.
    counts: Buffer<u32>,
}

impl<'a> Run<'a> {
    fn release(advector: &'a Advector, seeds: &Buffer<DVec3>, cells: &Buffer<u32>, keep: &'a Keep) -> Result<Self> {
        let device = advector.device;
        let locator = advector.locator.view();
        let particle_bytes = seeds.len() * (PARTICLE_BYTES << locator.is_f64) as usize;
        let run = Self {
            advector,
            keep,
            ends: device.buffer(seeds.len())?,
            next_samples: device.filled(seeds.len(), 0)?,
            step_states: advector.schedule.control.map(|_| device.buffer(seeds.len())).transpose()?,
            particles: [device.buffer(particle_bytes)?, device.buffer(particle_bytes)?],
            keys: device.duplicate(cells)?,
            listed: seeds.count(),
            live: located(device, cells)?.count(),
            flows: device.buffer(locator.count as usize * (CELL_FLOW_BYTES << locator.is_f64) as usize)?,
            counts: device.buffer(2)?,
        };
        let particle_state = run.state();
        let normal = advector.flow.normal();
        launch!(
            device,
            seeds.count(),
            release_particles { particle_state, seeds, cells, normal, particles: run.particles[0] }
        )?;
        Ok(run)
    }

    fn state(&self) -> ParticleState<'_> {
        let mut gradients = None;
        let mut samples = kernel_struct!(PathSamples {
            times: Ptr::NULL,
            next: self.next_samples,
            positions: Ptr::NULL,
            per_seed: 0,
            stride: 0
        });
        match self.keep {
            Keep::Ends => {}
            Keep::Gradients(buffer) => gradients = Some(buffer.ptr()),
            &Keep::PathSamples { ref times, ref positions, per_seed, stride } => {
                samples = PathSamples { times: times.ptr(), positions: positions.ptr(), per_seed, stride, ..samples }
            }
        }
        ParticleState {
            locator: self.advector.locator.view(),
            ends: self.ends.ptr(),
            gradients: gradients.unwrap_or(Ptr::NULL),
            samples,
            step_states: self.step_states.as_ref().map_or(Ptr::NULL, Buffer::ptr),
            control: self.advector.schedule.control.unwrap_or(Zeroable::zeroed()),
        }
    }

    fn bake_next(&self, frames: &mut FramePrefetcher) -> Result<()> {
        let Advector { device, locator, .. } = self.advector;
        device.stage("frames")?;
        let [earlier, later] = frames.next().ok_or_else(|| failure!("the frames stopped coming"))??;
        let from = earlier.view();
        let to = later.view();
        let is_f64 = locator.view().is_f64;
        launch!(device, locator.tets.count(), bake_flows { tets: locator.tets, from, to, is_f64, flows: self.flows })?;
        // The frames may be freed as soon as they are dropped.
        device.synchronize()
    }

    /// The live particles in the order in which they are to run, and their batches if they run by blocks.
    fn regroup(&self) -> Result<(Buffer<u32>, Option<Batches>)> {
        let Advector { device, locator, regroup, blocks, .. } = *self.advector;
        device.stage("regroup")?;
        let keys = self.keys.slice(0..self.listed as usize);
        if let Some(blocks) = blocks {
            let batches = blocks.regroup(device, &self.particles[0], &keys, locator.view().is_f64)?;
            return Ok((batches.order.clone(), Some(batches)));
        }
        if regroup == Regroup::Off {
            return Ok((located(device, &keys)?, None));
        }
        // One more bit than the cells need keeps finished particles behind all others.
        let [_, order] = device.sort(&keys, None, locator.tets.count().ilog2() + 2)?;
        Ok((order, None))
    }

    fn steps_per_launch(&self) -> u32 {
        let steps = WORK_PER_LAUNCH / self.live;
        match self.advector.blocks {
            Some(_) => steps.clamp(STEPS_PER_BLOCK, 4 * STEPS_PER_BLOCK),
            None => steps.clamp(STEPS_PER_LAUNCH, 16 * STEPS_PER_LAUNCH),
        }
    }

    /// Takes the live particles through the interval's steps from `first` to `end`. Returns how many have time left in it,
    /// which only adaptive steps count.
    fn launch(&mut self, interval: Interval) -> Result<u32> {
        let Advector { device, locator, blocks, .. } = *self.advector;
        let (order, batches) = self.regroup()?;
        device.stage("trace")?;
        device.fill(&self.counts, 0)?;
        let Self { flows, keys, counts, particles: [from, to], .. } = &*self;
        let job =
            kernel_struct!(Advance { particle_state: self.state(), interval, flows, from, order, to, keys, counts });
        match (blocks, &batches) {
            (Some(blocks), Some(batches)) if self.step_states.is_none() => {
                let is_plain = locator.precision == Precision::F32 && matches!(self.keep, Keep::Ends);
                blocks.advance(device, batches, job, is_plain)?;
            }
            _ => self.advector.advance(self.live, self.keep, job)?,
        }
        let [finished, behind] = counts.cast::<[u32; 2]>().get(0)?;
        self.listed = self.live;
        self.live -= finished;
        self.particles.swap(0, 1);
        Ok(behind)
    }

    /// Launches until every particle is at the interval's end or has finished.
    fn cross(&mut self, interval: &Interval, fractions: &Range<f32>) -> Result<()> {
        let mut first = 0;
        let mut is_at_end = false;
        while self.live > 0 && !is_at_end {
            let steps = self.steps_per_launch();
            if self.step_states.is_some() {
                is_at_end = self.launch(Interval { first: 0, end: steps, ..*interval })? == 0;
            } else {
                let end = interval.steps.min(first + steps);
                self.launch(Interval { first, end, ..*interval })?;
                first = end;
                is_at_end = end == interval.steps;
            }
            let done = (interval.steps_before + first) as f32 / self.advector.schedule.steps() as f32;
            self.advector.device.progress().set_fraction(fractions.start + done * (fractions.end - fractions.start));
        }
        Ok(())
    }
}
