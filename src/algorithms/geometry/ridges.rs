//! The ridges of values on a lattice: surfaces in a volume, and lines in a slice.
//!
//! The device finds the edges that a ridge crosses; see `kernels/geometry/ridges.cu`. Each cell on such an edge gets a vertex
//! at the mean of its crossings, and each crossing joins the cells around it: four by a quad, or in a slice two by a segment.

use glam::{DVec3, UVec3, Vec3};
use std::collections::HashMap;
use tetrascope_core::compute::kernels::RidgeCrossing;
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::{Data, Field, Lattice, Lines, Mesh, Points};
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, Copy)]
pub struct Ridges {
    /// Lower parts are left out.
    pub lowest: f32,
    /// Passes of a blur that reaches one node.
    pub smoothing: u32,
}

fn find_crossings(
    device: &Device,
    lattice: &Lattice,
    values: &Buffer<f32>,
    options: Ridges,
) -> Result<Vec<RidgeCrossing>> {
    let counts = lattice.counts;
    let spacing = lattice.spacing().as_vec3();
    let count = values.count();
    let mut smooth = values.clone();
    for pass in 0..3 * options.smoothing {
        let blurred = device.buffer(count)?;
        let heights = kernel_struct!(Heights { values: smooth, counts, spacing });
        launch!(device, count, blur_heights { heights, axis: pass % 3, blurred })?;
        smooth = blurred;
    }
    let slopes = device.buffer(count)?;
    launch!(
        device,
        count,
        ridge_slopes { heights: kernel_struct!(Heights { values: smooth, counts, spacing }), slopes }
    )?;
    let heights = kernel_struct!(Heights { values, counts, spacing });
    let lowest = options.lowest;
    let crossed = device.buffer(3 * count)?;
    launch!(device, 3 * count, ridge_edges { heights, slopes, lowest, crossed })?;
    let edges = device.compact(&crossed)?;
    let crossings = device.buffer(edges.len())?;
    launch!(device, edges.count(), ridge_crossings { heights, slopes, lowest, edges, crossings })?;
    crossings.to_vec()
}

/// The sums over the crossings of one cell.
#[derive(Clone, Default)]
struct Vertex {
    /// In the lattice's nodes.
    place: DVec3,
    value: f32,
    count: u32,
    /// The direction across the ridge at the first crossing.
    across: Vec3,
}

/// The vertices, and for each crossing off the lattice's border its axis and the vertices around it, in order.
fn join_crossings(lattice: &Lattice, crossings: &[RidgeCrossing]) -> (Vec<Vertex>, Vec<(usize, Vec<u32>)>) {
    let mut vertices: Vec<Vertex> = Vec::new();
    let mut numbers = HashMap::new();
    let mut rings = Vec::new();
    for crossing in crossings {
        let axis = crossing.edge as usize % 3;
        let node = lattice.coords(crossing.edge as usize / 3);
        let others = [(axis + 1) % 3, (axis + 2) % 3];
        let mut ring = Vec::new();
        for back in [[0, 0], [1, 0], [1, 1], [0, 1]] {
            let mut cell = node;
            cell[others[0]] = node[others[0]].wrapping_sub(back[0]);
            cell[others[1]] = node[others[1]].wrapping_sub(back[1]);
            if cell.cmplt((lattice.counts - 1).max(UVec3::ONE)).all() {
                let number = *numbers.entry(cell).or_insert(vertices.len());
                vertices
                    .resize(vertices.len().max(number + 1), Vertex { across: crossing.across, ..Vertex::default() });
                vertices[number].place += node.as_dvec3() + DVec3::AXES[axis] * f64::from(crossing.fraction);
                vertices[number].value += crossing.value;
                vertices[number].count += 1;
                ring.push(number as u32);
            }
        }
        if ring.len() == if lattice.counts.min_element() > 1 { 4 } else { 2 } {
            rings.push((axis, ring));
        }
    }
    (vertices, rings)
}

fn neighbors_along(rings: &[(usize, Vec<u32>)], vertex_count: usize) -> Vec<Vec<u32>> {
    let mut neighbors = vec![Vec::new(); vertex_count];
    for (_, ring) in rings {
        for (index, &vertex) in ring.iter().enumerate() {
            neighbors[vertex as usize].push(ring[(index + 1) % ring.len()]);
            if ring.len() > 2 {
                neighbors[ring[(index + 1) % ring.len()] as usize].push(vertex);
            }
        }
    }
    neighbors
}

/// Turns the directions across the ridge to agree from vertex to vertex, as far as the surface has two sides.
fn orient(vertices: &mut [Vertex], neighbors: &[Vec<u32>]) {
    let mut is_reached = vec![false; vertices.len()];
    for first in 0..vertices.len() {
        let mut queue = std::collections::VecDeque::from([first]);
        is_reached[first] = true;
        while let Some(vertex) = queue.pop_front() {
            for next in neighbors[vertex].iter().map(|&next| next as usize) {
                if !std::mem::replace(&mut is_reached[next], true) {
                    vertices[next].across *= vertices[next].across.dot(vertices[vertex].across).signum();
                    queue.push_back(next);
                }
            }
        }
    }
}

/// Joins segments into lines that run from one end or fork to the next, or all the way round.
fn chain(mut neighbors: Vec<Vec<u32>>) -> Vec<Vec<u32>> {
    let is_inner: Vec<bool> = neighbors.iter().map(|around| around.len() == 2).collect();
    let mut firsts: Vec<usize> = (0..neighbors.len()).collect();
    firsts.sort_by_key(|&vertex| is_inner[vertex]);
    let mut lines = Vec::new();
    for first in firsts {
        while !neighbors[first].is_empty() {
            let mut line = vec![first as u32];
            let mut vertex = first;
            while let Some(next) = neighbors[vertex].pop() {
                neighbors[next as usize].retain(|&back| back as usize != vertex);
                line.push(next);
                vertex = next as usize;
                if !is_inner[vertex] {
                    break;
                }
            }
            lines.push(line);
        }
    }
    lines
}

/// A mesh or lines, which carry the field.
pub fn ridges(device: &Device, lattice: &Lattice, field: &Field, options: Ridges) -> Result<Data> {
    let long_axes = lattice.counts.cmpgt(UVec3::splat(2)).bitmask().count_ones();
    let is_usable = long_axes >= 2 && !lattice.counts.cmpeq(UVec3::splat(2)).any();
    ensure!(is_usable, "ridges need a slice or a volume with at least three nodes a side");
    device.stage("ridges")?;
    let crossings = find_crossings(device, lattice, &field.floats()?.on(device)?, options)?;
    let (mut vertices, rings) = join_crossings(lattice, &crossings);
    ensure!(!rings.is_empty(), "`{}` has no ridge that reaches {}", field.name, options.lowest);
    let neighbors = neighbors_along(&rings, vertices.len());
    let offset =
        |vertex: &Vertex| (lattice.axes * (vertex.place / f64::from(vertex.count) * lattice.spacing())).as_vec3();
    let values: Vec<f32> = vertices.iter().map(|vertex| vertex.value / vertex.count as f32).collect();
    let points = Points::new(lattice.bounds.low, vertices.iter().map(offset).collect::<Vec<_>>());
    let points = points.with_field(Field::new(&field.name, values))?;

    if long_axes == 2 {
        let lines = chain(neighbors);
        let mut starts = vec![0];
        for line in &lines {
            starts.push(starts[starts.len() - 1] + line.len() as u32);
        }
        let in_order = points.select(device, &device.upload(&lines.concat())?)?;
        return Lines::new(in_order, starts, Vec::new()).map(Data::Lines);
    }
    orient(&mut vertices, &neighbors);
    let mut triangles = Vec::new();
    for (axis, mut ring) in rings {
        if ring.iter().map(|&vertex| vertices[vertex as usize].across[axis]).sum::<f32>() < 0.0 {
            ring.reverse();
        }
        triangles.extend([UVec3::new(ring[0], ring[1], ring[2]), UVec3::new(ring[0], ring[2], ring[3])]);
    }
    super::mesh::without_unused_vertices(device, &Mesh::new(points, triangles)?).map(Data::Mesh)
}
