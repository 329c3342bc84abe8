//! Splits a cloud or mesh among several devices. Each holds its own share and a halo: the other points that the
//! neighbourhoods of its own need. A part keeps the points' order, so ties fall as they do on one device.

use super::PointTree;
use super::graph::{Neighborhood, Shape};
use glam::{UVec3, Vec3};
use rayon::prelude::*;
use tetrascope_core::compute::kernels::NONE;
use tetrascope_core::compute::{Array, Device, launch};
use tetrascope_core::data::Bounds;
use tetrascope_core::error::Result;

/// The other parts' points pass a device in at least this many batches when its halo is chosen.
const HALO_BATCHES: usize = 16;

pub struct Part<'a> {
    pub device: &'a Device,
    pub shape: Shape,
    /// The original index of each point.
    pub members: Vec<u32>,
}

pub struct Parts<'a> {
    pub parts: Vec<Part<'a>>,
    /// The part that each point belongs to.
    pub owners: Vec<u32>,
}

/// Gives each of `parts` an equal share of the points, by cuts across the longest side.
fn divide(positions: &[Vec3], indices: &mut [u32], parts: std::ops::Range<u32>, owners: &mut [u32]) {
    if parts.len() == 1 || indices.is_empty() {
        for &index in indices.iter() {
            owners[index as usize] = parts.start;
        }
        return;
    }
    let axis = Bounds::of(indices.iter().map(|&index| positions[index as usize].as_dvec3())).size().max_position();
    let middle = parts.start + parts.len() as u32 / 2;
    let cut = indices.len() * (parts.len() / 2) / parts.len();
    indices.select_nth_unstable_by(cut, |&a, &b| positions[a as usize][axis].total_cmp(&positions[b as usize][axis]));
    divide(positions, &mut indices[..cut], parts.start..middle, owners);
    divide(positions, &mut indices[cut..], middle..parts.end, owners);
}

fn pick(positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    indices.iter().map(|&index| positions[index as usize]).collect()
}

fn flagged(flags: &[bool]) -> Vec<u32> {
    (0..flags.len() as u32).filter(|&index| flags[index as usize]).collect()
}

/// Adds every point that could be among the `k` nearest of a held one: those within the reach that the held points
/// alone would give.
fn add_cloud_halo(device: &Device, positions: &[Vec3], k: u32, held: &mut [bool]) -> Result<()> {
    let own = device.upload(&pick(positions, &flagged(held)))?;
    let nodes = PointTree::build(device, &own)?.reaches(device, &own, k)?;
    let batch = positions.len().div_ceil(HALO_BATCHES);
    for (points, held) in positions.chunks(batch).zip(held.chunks_mut(batch)) {
        let flags = device.buffer(points.len())?;
        let points = device.upload(points)?;
        launch!(device, points.count(), flag_in_boxes { nodes, points, flags })?;
        for (held, flag) in held.iter_mut().zip(flags.to_vec()?) {
            *held |= flag == 1;
        }
    }
    Ok(())
}

impl<'a> Parts<'a> {
    /// `k` is the size of a cloud's neighbourhoods.
    pub fn new(devices: &[&'a Device], positions: &[Vec3], triangles: Option<&[UVec3]>, k: u32) -> Result<Self> {
        let devices = &devices[..devices.len().min(positions.len())];
        let mut owners = vec![0; positions.len()];
        divide(positions, &mut (0..positions.len() as u32).collect::<Vec<_>>(), 0..devices.len() as u32, &mut owners);
        let part = |(number, &device): (usize, &&'a Device)| {
            let mut held: Vec<bool> = owners.iter().map(|&owner| owner as usize == number).collect();
            let touches = |triangle: &&UVec3| triangle.to_array().iter().any(|&corner| held[corner as usize]);
            let triangles: Option<Vec<UVec3>> = triangles.map(|all| all.iter().filter(touches).copied().collect());
            match &triangles {
                Some(triangles) => {
                    for &corner in bytemuck::cast_slice::<UVec3, u32>(triangles) {
                        held[corner as usize] = true;
                    }
                }
                None => add_cloud_halo(device, positions, k, &mut held)?,
            }
            let members = flagged(&held);
            let local =
                |triangle: &UVec3| triangle.map(|corner| members.partition_point(|&member| member < corner) as u32);
            let triangles =
                triangles.map(|triangles| device.upload(&triangles.par_iter().map(local).collect::<Vec<_>>()));
            let shape =
                Shape { positions: device.upload(&pick(positions, &members))?, triangles: triangles.transpose()? };
            Ok(Part { device, shape, members })
        };
        Ok(Self { parts: devices.par_iter().enumerate().map(part).collect::<Result<_>>()?, owners })
    }

    /// The points that a part owns, each by its index in the part and in the whole.
    pub fn own(&self, number: usize) -> impl Iterator<Item = (usize, usize)> {
        let members = self.parts[number].members.iter().map(|&member| member as usize).enumerate();
        members.filter(move |&(_, member)| self.owners[member] as usize == number)
    }
}

/// The table of neighbours (see `Table`), on the device and its peers.
pub fn neighbor_table(
    device: &Device,
    positions: &Array<Vec3>,
    triangles: Option<&Array<UVec3>>,
    neighborhood: Neighborhood,
) -> Result<Array<u32>> {
    device.stage("neighbors")?;
    let devices = device.devices();
    let k = neighborhood.k as usize;
    if devices.len() == 1 {
        return Ok(Shape::on(device, positions, triangles)?.table(device, neighborhood)?.entries.into());
    }
    let split = Parts::new(&devices, positions.host()?, triangles.map(Array::host).transpose()?, neighborhood.k)?;
    let tables = split.parts.par_iter().map(|part| part.shape.table(part.device, neighborhood)?.entries.to_vec());
    let mut table = vec![NONE; positions.len() * k];
    for (number, rows) in tables.collect::<Result<Vec<_>>>()?.iter().enumerate() {
        let original = |entry: &u32| split.parts[number].members.get(*entry as usize).copied().unwrap_or(NONE);
        for (local, point) in split.own(number) {
            for (entry, own) in table[point * k..][..k].iter_mut().zip(&rows[local * k..]) {
                *entry = original(own);
            }
        }
    }
    Ok(table.into())
}
