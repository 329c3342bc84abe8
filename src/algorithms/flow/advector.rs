//! Drives particles through a schedule on one device, regrouping them between launches so that warps stay coherent.
//!
//! Each launch takes every live particle some steps on, and finished ones drop out of the next. A particle's result
//! depends neither on its neighbours nor on where launches end, so every way of grouping gives the same bits.

use super::batches::Located;
use super::blocks::{Batches, Blocks};
use super::cells::located;
use super::prefetch::{FramePrefetcher, ResidentPair, frame_bytes_to_come, prefetch};
use super::schedule::Schedule;
use super::{CellLocator, Precision};
use bytemuck::Zeroable;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tetrascope_core::compute::kernels::{
    Advance, CELL_FLOW_BYTES, FlowMapGradient, Interval, PACKET_SIZE, PARTICLE_BYTES, ParticleEnd, ParticleState,
    PathSamples, Residence, StepState,
};
use tetrascope_core::compute::{Argument, Buffer, Device, Ptr, kernel_struct, launch};
use tetrascope_core::data::{Bounds, TetFlow};
use tetrascope_core::error::{Result, failure};

/// Particles cross a few cells in this many steps, after which neighbours in a warp have drifted apart.
const STEPS_PER_LAUNCH: u32 = 48;
/// An adaptive step crosses many.
const ADAPTIVE_STEPS_PER_LAUNCH: u32 = 3;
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
    /// Where residence is timed, if that is not the whole mesh.
    pub region: Option<Bounds>,
}

impl Advector<'_> {
    /// Traces the seeds, reporting progress over the range `fractions` of the job.
    pub fn run(&self, seeds: &Located, keep: &Keep, fractions: Range<f32>) -> Result<Buffer<ParticleEnd>> {
        let mut pairs: Vec<[usize; 2]> = self.schedule.intervals.iter().map(|(pair, _)| *pair).collect();
        pairs.dedup();
        std::thread::scope(|scope| {
            let mut frames = prefetch(scope, self.device, self.flow, pairs, self.locator.precision == Precision::F64)?;
            let mut run = Run::release(self, seeds, keep)?;
            let mut taken = None;
            for (pair, interval) in &self.schedule.intervals {
                if run.live > 0 && taken != Some(pair) {
                    run.take_next_frames(&mut frames)?;
                    taken = Some(pair);
                }
                run.cross(interval, &fractions)?;
            }
            Ok(run.ends)
        })
    }

    /// Whether the plain kernels will do, which read each cell's velocity from a baked table.
    fn is_plain(&self) -> bool {
        self.flow.motion.is_none() && self.flow.quadratic_cells.is_none() && self.region.is_none()
    }

    fn baked_bytes(&self) -> usize {
        let locator = self.locator.view();
        if self.is_plain() { locator.count as usize * (CELL_FLOW_BYTES << locator.is_f64) as usize } else { 0 }
    }

    /// What a run allocates whatever the number of seeds.
    pub fn fixed_bytes(&self) -> Result<usize> {
        // Each block has three counters.
        let blocks = self.blocks.map_or(0, |blocks| 3 * blocks.starts.bytes());
        Ok(self.baked_bytes() + blocks + frame_bytes_to_come(self.device, self.flow)?)
    }

    /// The most that a run allocates for a seed, its end included.
    pub fn bytes_per_seed(&self) -> usize {
        let particles = 2 * (PARTICLE_BYTES << self.locator.view().is_f64) as usize;
        let keys_and_sorting = 7 * size_of::<u32>();
        let step_state = self.schedule.control.map_or(0, |_| size_of::<StepState>());
        let wrap = if self.locator.shifts.len() > 1 { size_of::<DVec3>() } else { 0 };
        let residence = self.region.map_or(0, |_| size_of::<f64>());
        size_of::<ParticleEnd>() + particles + keys_and_sorting + step_state + wrap + residence
    }

    fn advance_plainly(&self, count: u32, keep: &Keep, job: Advance) -> Result<()> {
        let device = self.device;
        match (self.locator.precision, self.schedule.control.is_some(), keep) {
            (Precision::F32, false, Keep::Ends) if !device.is_cuda() => {
                device.launch_costly(count.div_ceil(PACKET_SIZE), &kernel_struct!(advance_packets { job, count }))
            }
            (Precision::F32, false, Keep::Ends) => launch!(device, count, advance_positions { job }),
            (Precision::F32, false, Keep::Gradients(_)) => launch!(device, count, advance_gradients { job }),
            (Precision::F32, false, Keep::PathSamples { .. }) => launch!(device, count, advance_sampled { job }),
            (Precision::F32, true, Keep::Ends) => launch!(device, count, advance_adaptive_positions { job }),
            (Precision::F32, true, _) => device.launch_costly(count, &kernel_struct!(advance_adaptive { job })),
            (Precision::F64, false, _) => device.launch_costly(count, &kernel_struct!(advance_f64 { job })),
            (Precision::F64, true, _) => device.launch_costly(count, &kernel_struct!(advance_f64_adaptive { job })),
        }
    }

    fn advance_generally(&self, count: u32, frames: &ResidentPair, job: Advance) -> Result<()> {
        let frames = frames.view(self.locator);
        match self.locator.precision {
            Precision::F32 => self.device.launch_costly(count, &kernel_struct!(advance_general { job, frames })),
            Precision::F64 => self.device.launch_costly(count, &kernel_struct!(advance_f64_general { job, frames })),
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
    /// In a periodic domain.
    wraps: Option<Buffer<DVec3>>,
    /// With a region.
    residences: Option<Buffer<f64>>,
    /// A launch reads the particles from the first and writes them, in their new order, to the second.
    particles: [Buffer<u8>; 2],
    /// The cell of each listed particle, or `NONE` once it has finished.
    keys: Buffer<u32>,
    /// The particles that the last launch wrote, and how many of those go on.
    listed: u32,
    live: u32,
    /// For the plain kernels, each cell's velocity over the present pair of frames; for the others, those frames.
    flows: Buffer<u8>,
    frames: Option<ResidentPair>,
    /// Of a launch: the particles that finished, and those that are not yet at the interval's end.
    counts: Buffer<u32>,
}

impl<'a> Run<'a> {
    fn release(advector: &'a Advector, located_seeds: &Located, keep: &'a Keep) -> Result<Self> {
        let Located { points: seeds, cells } = located_seeds;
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
            wraps: (advector.locator.shifts.len() > 1).then(|| device.filled(seeds.len(), 0)).transpose()?,
            residences: advector.region.map(|_| device.filled(seeds.len(), 0)).transpose()?,
            flows: device.buffer(advector.baked_bytes())?,
            frames: None,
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
        let region = self.advector.region.unwrap_or(Bounds::EVERYWHERE);
        let origin = self.advector.flow.origin;
        ParticleState {
            locator: self.advector.locator.view(),
            wraps: self.wraps.argument(),
            residence: Residence {
                low: region.low - origin,
                high: region.high - origin,
                times: self.residences.argument(),
            },
            ends: self.ends.ptr(),
            gradients: gradients.unwrap_or(Ptr::NULL),
            samples,
            step_states: self.step_states.as_ref().map_or(Ptr::NULL, Buffer::ptr),
            control: self.advector.schedule.control.unwrap_or(Zeroable::zeroed()),
        }
    }

    fn take_next_frames(&mut self, prefetcher: &mut FramePrefetcher) -> Result<()> {
        let Advector { device, locator, .. } = self.advector;
        device.stage("frames")?;
        self.frames = None;
        let frames = prefetcher.next().ok_or_else(|| failure!("the frames stopped coming"))??;
        if !self.advector.is_plain() {
            self.frames = Some(frames);
            return Ok(());
        }
        let count = locator.tets.count();
        launch!(
            device,
            count,
            bake_flows { locator: locator.view(), frames: frames.view(locator), flows: self.flows }
        )?;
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
            _ if self.step_states.is_some() => steps.clamp(ADAPTIVE_STEPS_PER_LAUNCH, STEPS_PER_LAUNCH),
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
        match (&self.frames, blocks, &batches) {
            (Some(frames), ..) => self.advector.advance_generally(self.live, frames, job)?,
            (None, Some(blocks), Some(batches)) if self.step_states.is_none() => {
                let is_plain = locator.precision == Precision::F32 && matches!(self.keep, Keep::Ends);
                blocks.advance(device, batches, job, is_plain)?;
            }
            _ => self.advector.advance_plainly(self.live, self.keep, job)?,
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
