//! Mesh decimation by quadric edge collapses, with Arseny Kapoulkine's meshoptimizer. It runs on the host.
//!
//! That library's work at a vertex grows with the square of its triangles, and the middle of a finely cut disc may have
//! all of them. Such a *hub* is therefore split into copies with a sector each, which stay where they are, and the mesh
//! is reduced in rounds until no hub is left.

use super::mesh::without_unused_vertices;
use glam::Vec3;
use meshopt::{SimplifyOptions, VertexDataAdapter};
use std::collections::{BTreeMap, HashMap, HashSet};
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Mesh, Warnings, weld};
use tetrascope_core::error::{Error, Result, ensure};

/// A vertex with more triangles is a hub.
const HUB_TRIANGLES: usize = 512;
const SECTOR_TRIANGLES: usize = 64;
/// A round goes no further than this, so that the sides of the sectors do not force the rest of the mesh to give way.
const REDUCTION_PER_ROUND: usize = 4;

/// At most `most` triangles, where the mesh's shape allows it. Vertices that remain keep their place and values.
pub fn simplify(device: &Device, mesh: &Mesh, most: usize, warnings: &mut Warnings) -> Result<Mesh> {
    device.stage("simplify")?;
    let positions = mesh.vertices().positions().host()?;
    // Seams between equal vertices would be kept as if they were edges of the mesh.
    let (kept, numbers) = weld(positions.len(), |index| positions[index].as_dvec3());
    let given: &[u32] = bytemuck::cast_slice(mesh.triangles().host()?);
    let mut corners: Vec<u32> = given.iter().map(|&corner| kept[numbers[corner as usize] as usize]).collect();
    loop {
        device.progress().check()?;
        let count = corners.len() / 3;
        let hubs = find_hubs(&corners, positions.len());
        if hubs.is_empty() {
            let target = 3 * most.min(count);
            corners = meshopt::simplify(&corners, &adapter(positions)?, target, f32::MAX, SimplifyOptions::None, None);
            break;
        }
        let target = most.max(count / REDUCTION_PER_ROUND).min(count);
        corners = reduce_round_hubs(positions, corners, hubs, target)?;
        let left = corners.len() / 3;
        // A round that gets less than a tenth of the way shows that the topology holds the rest.
        if left <= most || 10 * (count - left) < count - target {
            break;
        }
    }
    ensure!(!corners.is_empty(), "nothing is left of the mesh at {most} triangles");
    if corners.len() / 3 > most {
        warnings.push(format!("The mesh's topology allows no fewer than {} triangles.", corners.len() / 3));
    }
    if !mesh.face_fields().is_empty() {
        let names: Vec<&str> = mesh.face_fields().iter().map(|field| field.name.as_str()).collect();
        warnings.push(format!("The triangles are new, so the fields on them were left out: {}.", names.join(", ")));
    }
    let simplified = Mesh::new(mesh.vertices().clone(), bytemuck::pod_collect_to_vec(&corners))?;
    without_unused_vertices(device, &simplified)
}

fn adapter(positions: &[Vec3]) -> Result<VertexDataAdapter<'_>> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0).map_err(Error::from_display)
}

/// Each hub, with the indices at which `corners` names it.
fn find_hubs(corners: &[u32], vertex_count: usize) -> BTreeMap<u32, Vec<usize>> {
    let mut uses = vec![0u32; vertex_count];
    for &corner in corners {
        uses[corner as usize] += 1;
    }
    let mut hubs: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for (index, &corner) in corners.iter().enumerate() {
        if uses[corner as usize] as usize > HUB_TRIANGLES {
            hubs.entry(corner).or_default().push(index);
        }
    }
    hubs
}

/// The vertex `steps` further round the triangle to which an index of `corners` belongs.
fn corner_after(corners: &[u32], index: usize, steps: usize) -> u32 {
    corners[index - index % 3 + (index + steps) % 3]
}

/// Orders a hub's indices so that neighbouring triangles follow one another.
fn round_the_hub(corners: &[u32], indices: &[usize]) -> Vec<usize> {
    let starting_at: HashMap<u32, usize> =
        indices.iter().map(|&index| (corner_after(corners, index, 1), index)).collect();
    let ends: HashSet<u32> = indices.iter().map(|&index| corner_after(corners, index, 2)).collect();
    // An open fan is walked from its first triangle.
    let firsts = indices.iter().filter(|&&index| !ends.contains(&corner_after(corners, index, 1)));
    let mut seen = HashSet::new();
    let mut ordered = Vec::new();
    for &first in firsts.chain(indices) {
        let mut next = Some(first);
        while let Some(index) = next.filter(|&index| seen.insert(index)) {
            ordered.push(index);
            next = starting_at.get(&corner_after(corners, index, 2)).copied();
        }
    }
    ordered
}

fn reduce_round_hubs(
    positions: &[Vec3],
    mut corners: Vec<u32>,
    hubs: BTreeMap<u32, Vec<usize>>,
    target: usize,
) -> Result<Vec<u32>> {
    let mut with_copies = positions.to_vec();
    let mut is_locked = vec![false; positions.len()];
    let mut originals: Vec<u32> = (0..positions.len() as u32).collect();
    let fans: Vec<_> = hubs.into_iter().map(|(hub, indices)| (hub, round_the_hub(&corners, &indices))).collect();
    for (hub, indices) in fans {
        for (number, sector) in indices.chunks(SECTOR_TRIANGLES).enumerate() {
            // The library welds equal positions, so each copy lies a few roundings from the others.
            let nudges = [number % 64 + 1, number / 64 % 64, number / 4096];
            let position = positions[hub as usize].to_array();
            with_copies
                .push([0, 1, 2].map(|axis| f32::from_bits(position[axis].to_bits() + nudges[axis] as u32)).into());
            is_locked.push(true);
            originals.push(hub);
            is_locked[corner_after(&corners, sector[0], 1) as usize] = true;
            for &index in sector {
                corners[index] = with_copies.len() as u32 - 1;
            }
        }
    }
    let vertices = adapter(&with_copies)?;
    let fewer = meshopt::simplify_with_locks(
        &corners,
        &vertices,
        &is_locked,
        3 * target,
        f32::MAX,
        SimplifyOptions::None,
        None,
    );
    let mut joined = Vec::new();
    for triangle in fewer.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|corner| originals[corner as usize]);
        if a != b && b != c && c != a {
            joined.extend([a, b, c]);
        }
    }
    Ok(joined)
}
