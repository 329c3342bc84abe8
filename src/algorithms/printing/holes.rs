//! Fills holes with the triangulation of their rims that has the least area (Barequet and Sharir, 1995; Liepa, 2003).
//!
//! No new edge may be one that the mesh has already, and no triangle may fold back onto the rim's faces, so a lid keeps
//! the mesh manifold. The search is cubic, and a long rim is therefore first cut by short chords.

use super::edges::{Edges, Side};
use super::repair::Faces;
use glam::{DVec2, DVec3, UVec3};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};
use tetrascope_core::compute::Progress;
use tetrascope_core::error::Result;

const LONGEST_SEARCHED: usize = 160;
/// The cosine at which a triangle lies back on its neighbour.
const FOLDED: f64 = -0.999;
/// Weights of what a lid should not have, beside its area: long edges, and needles.
const EDGE_WEIGHT: f64 = 0.02;
const NEEDLE_WEIGHT: f64 = 10.0;

/// A vertex of a rim, which runs as the lid's triangles do.
#[derive(Clone, Copy)]
struct Corner {
    vertex: u32,
    point: DVec3,
    /// Of the face on the edge to the next corner; zero on a chord.
    normal: DVec3,
}

/// The loops of boundary edges, each side turned round. A loop that touches itself is split there.
fn rims(edges: &Edges) -> Vec<Vec<Side>> {
    let mut leaving: BTreeMap<u32, Vec<Side>> = BTreeMap::new();
    for sides in edges.iter() {
        if let &[Side { from, to, face }] = sides {
            leaving.entry(to).or_default().push(Side { from: to, to: from, face });
        }
    }
    let mut rims = Vec::new();
    for start in Vec::from_iter(leaving.keys().copied()) {
        let mut path: Vec<Side> = Vec::new();
        let mut places = HashMap::new();
        let mut vertex = start;
        while let Some(side) = leaving.get_mut(&vertex).and_then(Vec::pop) {
            places.insert(vertex, path.len());
            path.push(side);
            vertex = side.to;
            if let Some(&place) = places.get(&vertex) {
                let rim = path.split_off(place);
                for side in &rim {
                    places.remove(&side.from);
                }
                rims.push(rim);
            }
        }
    }
    rims
}

fn normal_of(rim: &[Corner]) -> DVec3 {
    let fan = rim.windows(2).map(|side| (side[0].point - rim[0].point).cross(side[1].point - rim[0].point));
    fan.sum::<DVec3>().normalize_or(DVec3::Z)
}

/// One that faces against the lid's normal costs `backward_cost` more.
fn triangle_cost(rim: &[Corner], [first, tip, last]: [usize; 3], lid_normal: DVec3, backward_cost: f64) -> f64 {
    let [a, b, c] = [first, tip, last].map(|place| rim[place].point);
    let area_vector = (b - a).cross(c - a);
    let area = area_vector.length();
    let edges = a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a);
    let is_needle = area < 1e-5 * edges;
    let normal = if is_needle { lid_normal } else { area_vector / area };
    let folds_onto = |from: usize, to: usize| (from + 1) % rim.len() == to && normal.dot(rim[from].normal) < FOLDED;
    if folds_onto(first, tip) || folds_onto(tip, last) || folds_onto(last, first) {
        return f64::INFINITY;
    }
    let penalty = if area_vector.dot(lid_normal) < -0.1 * area { backward_cost } else { 0.0 };
    area + penalty + edges * if is_needle { NEEDLE_WEIGHT } else { EDGE_WEIGHT }
}

/// By dynamic programming over the stretches of the rim. None if every triangulation is forbidden.
fn search(rim: &[Corner], edges: &Edges) -> Option<Vec<UVec3>> {
    let count = rim.len();
    let lid_normal = normal_of(rim);
    let rim_length: f64 = rim.windows(2).map(|side| side[0].point.distance(side[1].point)).sum();
    let backward_cost = rim_length * rim_length;
    let mut costs = vec![vec![0.0; count]; count];
    let mut tips = vec![vec![0; count]; count];
    for span in 2..count {
        for (first, last) in (0..).zip(span..count) {
            costs[first][last] = f64::INFINITY;
            if span + 1 < count && edges.contains(rim[first].vertex, rim[last].vertex) {
                continue;
            }
            for tip in first + 1..last {
                let parts = costs[first][tip] + costs[tip][last];
                let cost = if parts < costs[first][last] {
                    parts + triangle_cost(rim, [first, tip, last], lid_normal, backward_cost)
                } else {
                    parts
                };
                if cost < costs[first][last] {
                    costs[first][last] = cost;
                    tips[first][last] = tip;
                }
            }
        }
    }
    let mut pending = costs[0][count - 1].is_finite().then(|| vec![(0, count - 1)])?;
    let mut triangles = Vec::new();
    while let Some((first, last)) = pending.pop() {
        if last - first > 1 {
            let tip = tips[first][last];
            triangles.push(UVec3::from_array([first, tip, last].map(|place| rim[place].vertex)));
            pending.extend([(first, tip), (tip, last)]);
        }
    }
    Some(triangles)
}

/// Whether a chord runs inside an anticlockwise outline.
fn is_inside(outline: &[DVec2], [first, last]: [usize; 2]) -> bool {
    let count = outline.len();
    let turn = |a: usize, b: usize, c: usize| {
        (outline[b % count] - outline[a % count]).perp_dot(outline[c % count] - outline[a % count])
    };
    let before = first + count - 1;
    let is_left = [turn(before, first, last) > 0.0, turn(first, first + 1, last) > 0.0];
    let starts_inside =
        if turn(before, first, first + 1) > 0.0 { is_left == [true; 2] } else { is_left.contains(&true) };
    let meets = |side: usize| {
        let is_apart = [side, (side + 1) % count].iter().all(|end| ![first, last].contains(end));
        is_apart
            && turn(first, last, side) * turn(first, last, side + 1) <= 0.0
            && turn(side, side + 1, first) * turn(side, side + 1, last) < 0.0
    };
    starts_inside && !(0..count).any(meets)
}

/// A chord that is short for how much of the rim it cuts off, and runs inside it if one does.
fn choose_chord(rim: &[Corner], edges: &Edges) -> Option<[usize; 2]> {
    const STARTS: usize = 48;
    const MOST_TRIED: usize = 256;
    let count = rim.len();
    let lid_normal = normal_of(rim);
    let right = lid_normal.any_orthonormal_vector();
    let up = lid_normal.cross(right);
    let outline: Vec<DVec2> =
        rim.iter().map(|corner| corner.point - rim[0].point).map(|at| DVec2::new(right.dot(at), up.dot(at))).collect();
    let mut chords = Vec::new();
    for first in (0..STARTS).map(|start| start * count / STARTS) {
        for steps in 8..=count - 8 {
            let last = (first + steps) % count;
            chords.push((rim[first].point.distance(rim[last].point) / steps.min(count - steps) as f64, [first, last]));
        }
    }
    chords.sort_by(|a, b| a.0.total_cmp(&b.0));
    let new = chords
        .iter()
        .map(|(_, chord)| *chord)
        .filter(|chord| !edges.contains(rim[chord[0]].vertex, rim[chord[1]].vertex));
    // The shortest may all bridge the same gap outside.
    let spread = new.clone().step_by(chords.len() / MOST_TRIED + 1);
    let mut tried = new.clone().take(MOST_TRIED).chain(spread);
    tried.find(|&chord| is_inside(&outline, chord)).or(new.clone().next())
}

fn lid(rim: Vec<Corner>, edges: &Edges, progress: &Progress) -> Option<Vec<UVec3>> {
    let mut pending = vec![rim];
    let mut triangles = Vec::new();
    while let Some(mut rim) = pending.pop() {
        progress.check().ok()?;
        if rim.len() <= LONGEST_SEARCHED {
            triangles.extend(search(&rim, edges)?);
            continue;
        }
        let [first, last] = choose_chord(&rim, edges)?;
        let steps = (last + rim.len() - first) % rim.len();
        rim.rotate_left(first);
        let on_chord = |corner: Corner| Corner { normal: DVec3::ZERO, ..corner };
        pending.push([&rim[..steps], &[on_chord(rim[steps])]].concat());
        pending.push([&rim[steps..], &[on_chord(rim[0])]].concat());
    }
    Some(triangles)
}

/// The faces must be consistent. Returns the number of holes that were filled.
pub fn fill(faces: &mut Faces, longest_rim: usize, progress: &Progress) -> Result<usize> {
    if longest_rim < 3 {
        return Ok(0);
    }
    let edges = Edges::of(&faces.triangles);
    let mut rims = rims(&edges);
    rims.retain(|rim| (3..=longest_rim).contains(&rim.len()));
    let corner = |side: &Side| Corner {
        vertex: side.from,
        point: faces.coordinates.get(side.from as usize),
        normal: faces.area_vector(side.face as usize).normalize_or_zero(),
    };
    let lids: Vec<_> = rims.par_iter().map(|rim| lid(rim.iter().map(corner).collect(), &edges, progress)).collect();
    progress.check()?;
    // Holes that touch twice might both choose the edge between those places.
    let mut new_sides = HashSet::new();
    let mut filled = 0;
    for (rim, lid) in rims.iter().zip(lids) {
        let Some(lid) = lid else { continue };
        let sides = || lid.iter().flat_map(|&UVec3 { x: a, y: b, z: c }| [[a, b], [b, c], [c, a]]);
        if sides().any(|side| new_sides.contains(&side)) {
            continue;
        }
        new_sides.extend(sides());
        faces.triangles.extend(&lid);
        faces.sources.resize(faces.triangles.len(), faces.sources[rim[0].face as usize]);
        faces.is_turned.resize(faces.triangles.len(), false);
        filled += 1;
    }
    Ok(filled)
}
