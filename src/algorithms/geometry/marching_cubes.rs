//! Iso-surfaces of values on bricks, and the table of cases, which is derived here rather than listed.

use glam::{IVec3, UVec3, Vec3};
use std::sync::LazyLock;
use tetrascope_core::compute::kernels::{BRICK_NEIGHBORS, BRICK_NODES, Bricks, CASE_BYTES};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::{Lattice, Mesh, Points};
use tetrascope_core::error::{Result, ensure};

/// Vertices in cells, and triangles that face the lower values. Only the cells from the first to the last give triangles,
/// and only where the bricks that own their edges exist.
pub fn contour(
    device: &Device,
    bricks: Bricks,
    values: &Buffer<f32>,
    iso: f32,
    [first_cell, last_cell]: [IVec3; 2],
) -> Result<(Buffer<Vec3>, Buffer<UVec3>)> {
    let cases = device.upload(&CASES)?;
    let rows = bricks.count * 64;
    let contour = kernel_struct!(Contour { bricks, values, cases, iso, first_cell, last_cell });
    let crossings = device.buffer(rows)?;
    let first_vertices = device.buffer(rows + 1)?;
    let first_triangles = device.buffer(rows + 1)?;
    launch!(
        device,
        rows,
        contour_count { contour, crossings, vertex_counts: first_vertices, triangle_counts: first_triangles }
    )?;
    let vertex_count = device.scan_total(&first_vertices)?;
    let triangle_count = device.scan_total(&first_triangles)?;
    ensure!(
        triangle_count as usize <= tetrascope_core::data::MAX_ELEMENTS,
        "the surface would have too many triangles"
    );
    let vertices = device.buffer(vertex_count)?;
    let triangles = device.buffer::<UVec3>(triangle_count)?;
    launch!(
        device,
        rows,
        contour_emit { contour, crossings, first_vertices, first_triangles, vertices, corners: triangles.cast() }
    )?;
    Ok((vertices, triangles))
}

/// Where a field on a lattice has the value `iso`. There is no surface next to nodes without a value.
pub fn iso_surface(device: &Device, lattice: &Lattice, values: &Buffer<f32>, iso: f32) -> Result<Mesh> {
    ensure!(lattice.counts.min_element() > 1, "an iso-surface needs a volume, and this is a slice");
    device.stage("extract")?;
    let counts = lattice.counts.as_ivec3();
    let sides = (lattice.counts.as_ivec3() + 7) / 8;
    let count = sides.element_product() as u32;
    let coords = device.buffer(count)?;
    let neighbors = device.buffer(count * BRICK_NEIGHBORS)?;
    let nodes = device.buffer(count as usize * BRICK_NODES as usize)?;
    launch!(device, count, lattice_bricks { values, counts, sides, coords, neighbors, nodes })?;
    let bricks = kernel_struct!(Bricks { coords, neighbors, count, side: counts.max_element() });
    let (vertices, triangles) = contour(device, bricks, &nodes, iso, [IVec3::ZERO, counts - 2])?;
    ensure!(!triangles.is_empty(), "the field does not cross {iso} anywhere");
    launch!(
        device,
        vertices.count(),
        place_points { points: vertices, corner: Vec3::ZERO, spacing: lattice.spacing().as_vec3() }
    )?;
    let mut vertices = vertices;
    if lattice.is_turned() {
        let turn = lattice.axes.as_mat3();
        vertices = device.upload(&vertices.to_vec()?.into_iter().map(|vertex| turn * vertex).collect::<Vec<_>>())?;
    }
    let mesh = Mesh::from_kernels(Points::new(lattice.bounds.low, vertices), triangles);
    super::mesh::without_unused_vertices(device, &mesh)
}

static CASES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let case = |above: u8| {
        let triangles: Vec<[u8; 3]> =
            loops(above).iter().flat_map(|edges| triangulate(edges).expect("every loop has a triangulation")).collect();
        let mut bytes = [&[triangles.len() as u8], triangles.as_flattened()].concat();
        assert!(bytes.len() <= CASE_BYTES as usize);
        bytes.resize(CASE_BYTES as usize, 0);
        bytes
    };
    (0..=255).flat_map(case).collect()
});

/// Each face's corners, anticlockwise from outside the cell.
const FACES: [[u8; 4]; 6] = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];

fn edge_between(a: u8, b: u8) -> u8 {
    8 * (2 - (a ^ b).trailing_zeros() as u8) + a.min(b)
}

fn face_edges(face: [u8; 4]) -> [u8; 4] {
    [0, 1, 2, 3].map(|n| edge_between(face[n], face[(n + 1) % 4]))
}

/// The closed curves in which the surface meets the cell's faces. On every face each run of corners above the
/// iso-value is cut off by itself, so the two cells on a face always agree.
fn loops(above: u8) -> Vec<Vec<u8>> {
    let mut next = [None; 24];
    for face in FACES {
        let is_above = |n: usize| above >> face[n % 4] & 1 == 1;
        let edges = face_edges(face);
        for enter in (0..4).filter(|&n| !is_above(n) && is_above(n + 1)) {
            next[edges[enter] as usize] = (enter + 1..enter + 4).find(|&n| !is_above(n + 1)).map(|n| edges[n % 4]);
        }
    }
    let follow = |start: u8| {
        let mut edges = Vec::new();
        let mut edge = start;
        while let Some(following) = next[edge as usize].take() {
            edges.push(std::mem::replace(&mut edge, following));
        }
        edges
    };
    (0..24).map(follow).filter(|edges| !edges.is_empty()).collect()
}

/// Triangles with no diagonal in a face of the cell, where the neighbouring cell might draw the same one.
fn triangulate(edges: &[u8]) -> Option<Vec<[u8; 3]>> {
    let last = edges.len() - 1;
    if last < 2 {
        return Some(Vec::new());
    }
    let share_a_face =
        |a, b| FACES.map(face_edges).iter().any(|face| face.contains(&edges[a]) && face.contains(&edges[b]));
    let may_join = |a: usize, b: usize| b == a + 1 || !share_a_face(a, b);
    (1..last).filter(|&tip| may_join(0, tip) && may_join(tip, last)).find_map(|tip| {
        let own = vec![[edges[0], edges[tip], edges[last]]];
        Some([own, triangulate(&edges[..=tip])?, triangulate(&edges[tip..])?].concat())
    })
}
