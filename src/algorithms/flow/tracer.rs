//! Places seeds, shares them among the devices, and counts how they fared.
use super::CellTable;
use super::blocks::Blocks;
use super::schedule::{Schedule, Timing};
use super::swarm::{Course, Grouping, Keep, Regroup};
use bytemuck::Pod;
use glam::{DVec3, UVec3};
use rayon::prelude::*;
use std::ops::Range;
use tetrascope_core::compute::kernels::{End, Nodes, TALLY_TILE};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Field, Lattice, Particles, Seeds, TetFlow};
use tetrascope_core::error::Result;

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

pub struct Tracer<'a> {
    pub(super) device: &'a Device,
    pub(super) flow: &'a TetFlow,
    pub(super) table: &'a CellTable,
    pub(super) schedule: Schedule,
    regroup: Regroup,
    /// The tables of the device's partners, which number the cells as its own does.
    partner_tables: Vec<CellTable>,
    /// For the device and each partner.
    blocks: Vec<Option<Blocks>>,
}

/// How long each particle stayed in the mesh; the whole duration for those that never left.
pub fn residence_times(device: &Device, particles: &Particles) -> Result<Field> {
    let (ends, times) = (particles.ends.on(device)?, device.buffer(particles.ends.len())?);
    launch!(device, ends.count(), residence_times { ends, times })?;
    Ok(Field::new("residence", times))
}

pub(super) fn nodes_of(flow: &TetFlow, lattice: &Lattice) -> Nodes {
    let corner = lattice.point(UVec3::ZERO) - flow.origin;
    Nodes { corner, spacing: lattice.spacing(), counts: lattice.counts, helpers: UVec3::ZERO }
}

/// The nodes' positions and cells.
pub(super) fn place_nodes(device: &Device, table: &CellTable, nodes: Nodes) -> Result<(Buffer<DVec3>, Buffer<u32>)> {
    let seeds = device.buffer(nodes.counts.element_product())?;
    launch!(device, seeds.count(), lattice_seeds { nodes, seeds })?;
    table.locate(device, &seeds).map(|cells| (seeds, cells))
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
        table: &'a CellTable,
        timing: &Timing,
        grouping: Grouping,
    ) -> Result<Self> {
        let (schedule, team, Grouping { regroup, block_size, margin }) =
            (Schedule::new(flow, timing)?, device.team(), grouping);
        let build = |partner: &&Device| CellTable::build(partner, flow, table.precision, &table.boundaries);
        let partner_tables = team[1..].par_iter().map(build).collect::<Result<Vec<_>>>()?;
        let blocks = team.iter().zip([table].into_iter().chain(&partner_tables)).map(|(device, table)| {
            (regroup == Regroup::Blocks).then(|| Blocks::build(device, flow, table, block_size, margin)).transpose()
        });
        let blocks = blocks.collect::<Result<_>>()?;
        Ok(Self { device, flow, table, schedule, regroup, partner_tables, blocks })
    }

    pub fn trace(&self, seeds: &Seeds) -> Result<(Particles, Tally)> {
        let (points, cells) = self.place(seeds)?;
        self.finish(seeds, &self.run(&points, &cells, &Keep::Ends, 0.0..1.0)?)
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

    /// The seeds' positions and cells.
    pub(super) fn place(&self, seeds: &Seeds) -> Result<(Buffer<DVec3>, Buffer<u32>)> {
        match seeds {
            Seeds::Lattice(lattice) => place_nodes(self.device, self.table, nodes_of(self.flow, lattice)),
            Seeds::Points(points) => {
                let points = points.on(self.device)?;
                self.table.locate(self.device, &points).map(|cells| (points, cells))
            }
        }
    }

    fn course(&self, member: usize) -> Course<'_> {
        let table = member.checked_sub(1).map_or(self.table, |partner| &self.partner_tables[partner]);
        let (device, blocks) = (self.device.team()[member], self.blocks[member].as_ref());
        Course { device, flow: self.flow, table, schedule: &self.schedule, regroup: self.regroup, blocks }
    }

    /// Traces the seeds, reporting progress over the range `shares` of the job.
    pub(super) fn run(
        &self,
        seeds: &Buffer<DVec3>,
        cells: &Buffer<u32>,
        keep: &Keep,
        shares: Range<f32>,
    ) -> Result<Buffer<End>> {
        let members = self.blocks.len();
        if members == 1 {
            return self.course(0).run(seeds, cells, keep, shares);
        }
        // Each device takes a run of the seeds with an equal share of those that are in the mesh.
        let located = super::cells::located(self.device, cells)?.to_vec()?;
        let cut = |member: usize| match member {
            0 => 0,
            _ => located.get(located.len() * member / members).map_or(seeds.len(), |&seed| seed as usize),
        };
        let ends = self.device.buffer(seeds.len())?;
        (0..members).into_par_iter().try_for_each(|member| {
            let (course, range) = (self.course(member), cut(member)..cut(member + 1));
            if range.is_empty() {
                return Ok(());
            }
            let (device, count) = (course.device, range.len());
            let own = match keep {
                Keep::Ends => Keep::Ends,
                Keep::Stretches(_) => Keep::Stretches(device.buffer(count)?),
                &Keep::Notes { ref times, per_seed, stride, .. } => {
                    let times = moved(&if stride == 0 { times.clone() } else { rows(times, &range, stride) }, device)?;
                    Keep::Notes { times, positions: device.filled(count * per_seed as usize, 0)?, per_seed, stride }
                }
            };
            let (seeds, cells) = (moved(&rows(seeds, &range, 1), device)?, moved(&rows(cells, &range, 1), device)?);
            self.device.write(&course.run(&seeds, &cells, &own, shares.clone())?.to_vec()?, &rows(&ends, &range, 1))?;
            match (keep, &own) {
                (Keep::Stretches(all), Keep::Stretches(own)) => {
                    self.device.write(&own.to_vec()?, &rows(all, &range, 1))
                }
                (Keep::Notes { positions: all, per_seed, .. }, Keep::Notes { positions: own, .. }) => {
                    self.device.write(&own.to_vec()?, &rows(all, &range, *per_seed))
                }
                _ => Ok(()),
            }
        })?;
        Ok(ends)
    }
}
