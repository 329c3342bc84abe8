//! Turns the faces of a mesh: alike within each shell, outwards on a solid, and inwards on a cavity.

use super::edges::{Edges, Sets};
use super::repair::Faces;
use crate::geometry::TriangleTree;
use glam::{UVec3, Vec3};
use std::collections::BTreeMap;
use tetrascope_core::compute::{Device, launch};
use tetrascope_core::data::Points;
use tetrascope_core::error::Result;

/// Each patch takes the side that most of its area has.
pub fn make_consistent(faces: &mut Faces) {
    let count = faces.triangles.len();
    let mut patches = Sets::of_patches(&Edges::of(&faces.triangles), count);
    let places: Vec<(u32, bool)> = (0..count as u32).map(|face| patches.find(face)).collect();
    let mut balances = vec![0.0; count];
    for (face, &(patch, is_turned)) in places.iter().enumerate() {
        balances[patch as usize] += faces.area_vector(face).length() * if is_turned { -1.0 } else { 1.0 };
    }
    for (face, &(patch, is_turned)) in places.iter().enumerate() {
        if is_turned != (balances[patch as usize] < 0.0) {
            faces.turn(face);
        }
    }
}

/// The faces of each patch that is closed by itself.
fn closed_shells(faces: &Faces) -> Vec<Vec<usize>> {
    let edges = Edges::of(&faces.triangles);
    let mut patches = Sets::of_patches(&edges, faces.triangles.len());
    let mut shells: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for face in 0..faces.triangles.len() {
        shells.entry(patches.root(face as u32)).or_default().push(face);
    }
    for sides in edges.iter().filter(|sides| sides.len() != 2) {
        let mut meeting: Vec<u32> = sides.iter().map(|side| patches.root(side.face)).collect();
        meeting.sort_unstable();
        for same in meeting.chunk_by(|a, b| a == b).filter(|same| same.len() % 2 == 1) {
            shells.remove(&same[0]);
        }
    }
    shells.into_values().collect()
}

/// How many other shells lie round each, if all face outwards. One that only reaches into another is not inside it, so
/// the least count among its outermost vertices is taken.
fn nesting_depths(device: &Device, faces: &Faces, shells: &[Vec<usize>], vertices: &Points) -> Result<Vec<i32>> {
    const DIRECTIONS: [Vec3; 6] = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z];
    let offsets = vertices.positions().host()?;
    let mut triangles: Vec<UVec3> = Vec::new();
    let mut numbers = Vec::new();
    let mut probes = Vec::new();
    let mut own_shells = Vec::new();
    for (number, shell) in (0u32..).zip(shells) {
        let first = triangles.len();
        triangles.extend(shell.iter().map(|&face| faces.triangles[face]));
        numbers.resize(triangles.len(), number);
        for direction in DIRECTIONS {
            let corners = triangles[first..].iter().flat_map(UVec3::to_array).map(|corner| offsets[corner as usize]);
            probes.extend(corners.max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))));
            own_shells.push(number);
        }
    }
    let tree = TriangleTree::build(device, &vertices.positions().on(device)?, &device.upload(&triangles)?)?;
    let shells = device.upload(&numbers)?;
    let probes = device.upload(&probes)?;
    let own_shells = device.upload(&own_shells)?;
    let depths = device.buffer(probes.len())?;
    launch!(device, probes.count(), count_enclosing { tree: tree.view(), shells, probes, own_shells, depths })?;
    Ok(depths.to_vec()?.chunks(DIRECTIONS.len()).filter_map(|own| own.iter().copied().min()).collect())
}

/// The faces must be consistent. Open patches stay as they are.
pub fn turn_outwards(device: &Device, faces: &mut Faces, vertices: &Points) -> Result<()> {
    let shells = closed_shells(faces);
    let turn = |faces: &mut Faces, shell: &[usize]| {
        for &face in shell {
            faces.turn(face);
        }
    };
    for shell in &shells {
        let [apex, ..] = faces.corners(shell[0]);
        let volume: f64 = shell.iter().map(|&face| faces.area_vector(face).dot(faces.corners(face)[0] - apex)).sum();
        if volume < 0.0 {
            turn(faces, shell);
        }
    }
    if shells.len() > 1 {
        for (shell, depth) in shells.iter().zip(nesting_depths(device, faces, &shells, vertices)?) {
            if depth % 2 != 0 {
                turn(faces, shell);
            }
        }
    }
    Ok(())
}
