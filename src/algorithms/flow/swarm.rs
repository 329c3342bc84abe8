//! Drives particles through a schedule on one device, regrouping them between launches so that warps stay coherent.
use super::blocks::Blocks;
use super::cells::located;
use super::feed::{Feed, feed};
use super::schedule::Schedule;
use super::{CellTable, Precision};
use bytemuck::Zeroable;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tetrascope_core::compute::kernels::{Advance, CELL_FLOW_BYTES, End, Leg, PARTICLE_BYTES, Stretch};
use tetrascope_core::compute::{Buffer, Device, launch, record};
use tetrascope_core::data::TetFlow;
use tetrascope_core::error::{Result, failure};

/// Particles cross a few cells in this many steps, after which neighbours in a warp have drifted apart.
const STEPS_A_LAUNCH: u32 = 48;
/// A staged block is left sooner than that.
const STEPS_A_BLOCK: u32 = 16;
/// Few particles take more steps a launch, up to about this many in all.
const WORK_A_LAUNCH: u32 = 1 << 24;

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

/// What to keep besides the ends; see `Swarm` in `kernels/flow/advance.h`.
#[derive(Clone)]
pub enum Keep {
    Ends,
    Stretches(Buffer<Stretch>),
    Notes { times: Buffer<f64>, positions: Buffer<DVec3>, per_seed: u32, stride: u32 },
}

/// What one device needs in order to trace.
pub struct Course<'a> {
    pub device: &'a Device,
    pub flow: &'a TetFlow,
    pub table: &'a CellTable,
    pub schedule: &'a Schedule,
    pub regroup: Regroup,
    pub blocks: Option<&'a Blocks>,
}

impl Course<'_> {
    /// Traces the seeds, reporting progress over the range `shares` of the job.
    pub fn run(
        &self,
        seeds: &Buffer<DVec3>,
        cells: &Buffer<u32>,
        keep: &Keep,
        shares: Range<f32>,
    ) -> Result<Buffer<End>> {
        let mut pairs: Vec<[usize; 2]> = self.schedule.legs.iter().map(|(pair, _)| *pair).collect();
        pairs.dedup();
        std::thread::scope(|scope| {
            let frames = feed(scope, self.device, self.flow, pairs, self.table.precision == Precision::F64)?;
            self.drive(seeds, cells, keep, shares, frames)
        })
    }

    fn drive(
        &self,
        seeds: &Buffer<DVec3>,
        cells: &Buffer<u32>,
        keep: &Keep,
        shares: Range<f32>,
        mut frames: Feed,
    ) -> Result<Buffer<End>> {
        let (device, table, schedule) = (self.device, self.table.view(), self.schedule);
        let (ends, next) = (device.buffer(seeds.len())?, device.filled(seeds.len(), 0)?);
        let (stretches, times, positions, per_seed, stride) = match keep {
            Keep::Ends => (None, None, None, 0, 0),
            Keep::Stretches(stretches) => (Some(stretches), None, None, 0, 0),
            Keep::Notes { times, positions, per_seed, stride } => {
                (None, Some(times), Some(positions), *per_seed, *stride)
            }
        };
        let paces = schedule.control.map(|_| device.buffer(seeds.len())).transpose()?;
        let (notes, control) = (
            record!(Notes { times, next, positions, per_seed, stride }),
            schedule.control.unwrap_or(Zeroable::zeroed()),
        );
        let swarm = record!(Swarm { table, ends, stretches, notes, paces, control });
        let particle_bytes = seeds.len() * (PARTICLE_BYTES << table.wide) as usize;
        let (mut from, mut to) = (device.buffer(particle_bytes)?, device.buffer(particle_bytes)?);
        launch!(
            device,
            seeds.count(),
            release_particles { swarm, seeds, cells, normal: self.flow.normal(), particles: from }
        )?;

        let (keys, counts) = (device.duplicate(cells)?, device.buffer::<u32>(2)?);
        let flows = device.buffer(table.count as usize * (CELL_FLOW_BYTES << table.wide) as usize)?;
        let (mut listed, mut live, mut baked) = (seeds.count(), located(device, cells)?.count(), None);

        for (pair, leg) in &schedule.legs {
            if live > 0 && baked.replace(pair) != Some(pair) {
                device.stage("frames")?;
                let [from, to] = frames.next().ok_or_else(|| failure!("the frames stopped coming"))??;
                launch!(
                    device,
                    table.count,
                    bake_flows { tets: self.table.tets, from: from.view(), to: to.view(), wide: table.wide, flows }
                )?;
                device.synchronize()?;
            }
            let (mut first, mut at_end) = (0, false);
            while live > 0 && !at_end {
                device.stage("regroup")?;
                let listed_keys = keys.slice(0..listed as usize);
                let teams =
                    self.blocks.map(|blocks| blocks.regroup(device, &from, &listed_keys, table.wide)).transpose()?;
                let (order, fewest) = match (&teams, self.regroup) {
                    (Some(teams), _) => (teams.order.clone(), STEPS_A_BLOCK),
                    (_, Regroup::Off) => (located(device, &listed_keys)?, STEPS_A_LAUNCH),
                    // One more bit than the cells need keeps finished particles behind all others.
                    _ => (device.sort(&listed_keys, None, table.count.ilog2() + 2)?[1].clone(), STEPS_A_LAUNCH),
                };
                device.stage("trace")?;
                let steps = (WORK_A_LAUNCH / live).clamp(fewest, fewest * if teams.is_some() { 4 } else { 16 });
                let end = if paces.is_some() { steps } else { leg.steps.min(first + steps) };
                device.fill(&counts, 0)?;
                let job =
                    record!(Advance { swarm, leg: Leg { first, end, ..*leg }, flows, from, order, to, keys, counts });
                match self.blocks.zip(teams.as_ref()).filter(|_| paces.is_none()) {
                    Some((blocks, teams)) => {
                        blocks.advance(device, teams, job, table.wide == 0 && matches!(keep, Keep::Ends))?
                    }
                    None => self.advance(live, keep, job)?,
                }
                let [finished, behind] = counts.cast::<[u32; 2]>().get(0)?;
                (listed, live) = (live, live - finished);
                (first, at_end) = if paces.is_some() { (0, behind == 0) } else { (end, end == leg.steps) };
                std::mem::swap(&mut from, &mut to);
                let share = (leg.steps_before + first) as f32 / schedule.steps() as f32;
                device.progress().set_share(shares.start + share * (shares.end - shares.start));
            }
        }
        Ok(ends)
    }

    fn advance(&self, count: u32, keep: &Keep, job: Advance) -> Result<()> {
        let (device, adaptive) = (self.device, self.schedule.control.is_some());
        match (self.table.precision, keep) {
            (Precision::F32, _) if adaptive => device.launch_costly(count, &record!(advance_adaptive { job })),
            (Precision::F64, _) if adaptive => device.launch_costly(count, &record!(advance_wide_adaptive { job })),
            (Precision::F32, Keep::Ends) => launch!(device, count, advance_positions { job }),
            (Precision::F32, Keep::Stretches(_)) => launch!(device, count, advance_stretches { job }),
            (Precision::F32, Keep::Notes { .. }) => launch!(device, count, advance_noting { job }),
            (Precision::F64, Keep::Ends) => device.launch_costly(count, &record!(advance_wide_positions { job })),
            (Precision::F64, Keep::Stretches(_)) => {
                device.launch_costly(count, &record!(advance_wide_stretches { job }))
            }
            (Precision::F64, Keep::Notes { .. }) => device.launch_costly(count, &record!(advance_wide_noting { job })),
        }
    }
}
