//! Connected pieces, subsets and vertex normals of triangle meshes.
//!
//! Pieces come from a union-find over the vertices. Normals are summed as integers, so the order of the threads cannot
//! change them.

use glam::{IVec3, UVec3, Vec3};
use tetrascope_core::compute::kernels::PIECE_RUN;
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::Mesh;
use tetrascope_core::error::{Result, ensure};

/// The indices of the faces of the pieces that have at least `fewest(triangles in the largest piece)`.
pub fn in_large_pieces(device: &Device, mesh: &Mesh, fewest: impl Fn(u32) -> u32) -> Result<Buffer<u32>> {
    let triangles = mesh.triangles().on(device)?;
    let vertex_count = mesh.vertices().len() as u32;
    let parents = device.count_up(vertex_count)?;
    let count = triangles.count();
    let labels = device.buffer(count)?;
    let kept = device.buffer(count)?;
    let sizes = device.filled(vertex_count, 0)?;
    let largest = device.filled(1, 0)?;
    launch!(device, count, pieces_join { triangles, parents })?;
    launch!(device, count, pieces_label { parents, triangles, labels })?;
    launch!(device, count.div_ceil(PIECE_RUN), pieces_count { labels, count, sizes, largest })?;
    let fewest = fewest(largest.get(0)?);
    launch!(device, count, pieces_keep { labels, sizes, fewest, kept })?;
    device.compact(&kept)
}

/// The vertices that the triangles use, and the triangles renumbered to them.
pub fn used_vertices(
    device: &Device,
    triangles: &Buffer<UVec3>,
    vertex_count: u32,
) -> Result<(Buffer<u32>, Buffer<UVec3>)> {
    let used = used_indices(device, triangles, vertex_count)?;
    let renumbered = device.gather(&device.invert(&used, vertex_count)?, &triangles.cast())?;
    Ok((used, renumbered.cast()))
}

fn used_indices(device: &Device, triangles: &Buffer<UVec3>, vertex_count: u32) -> Result<Buffer<u32>> {
    let indices = triangles.cast::<u32>();
    let marks = device.filled(vertex_count, 0)?;
    launch!(device, indices.count(), mark_indices { indices, marks })?;
    device.compact(&marks)
}

/// Unit normals for shading; zero at unused vertices.
pub fn vertex_normals(device: &Device, mesh: &Mesh) -> Result<Buffer<Vec3>> {
    let positions = mesh.vertices().positions().on(device)?;
    let triangles = mesh.triangles().on(device)?;
    let sums = device.filled::<IVec3>(positions.len(), 0)?;
    let normals = device.buffer(positions.len())?;
    launch!(device, triangles.count(), normals_add_faces { positions, triangles, sums: sums.cast() })?;
    launch!(device, positions.count(), normals_finish { sums, normals })?;
    Ok(normals)
}

/// The faces with these indices, and the vertices that they use.
pub fn with_faces(device: &Device, mesh: &Mesh, faces: &Buffer<u32>) -> Result<Mesh> {
    let triangles = device.gather(&mesh.triangles().on(device)?, faces)?;
    mesh.select(device, &used_indices(device, &triangles, mesh.vertices().len() as u32)?, faces)
}

pub fn without_unused_vertices(device: &Device, mesh: &Mesh) -> Result<Mesh> {
    with_faces(device, mesh, &device.count_up(mesh.triangles().len() as u32)?)
}

/// The mesh with only these vertices, and the triangles that have all three.
pub fn with_vertices(device: &Device, mesh: &Mesh, kept: &Buffer<u32>) -> Result<Mesh> {
    let new_indices = device.invert(kept, mesh.vertices().len() as u32)?;
    let triangles = device.gather(&new_indices, &mesh.triangles().on(device)?.cast())?.cast::<UVec3>();
    let flags = device.filled(triangles.len(), 1)?;
    launch!(device, flags.count(), keep_whole_triangles { triangles, flags })?;
    let faces = device.compact(&flags)?;
    ensure!(!faces.is_empty(), "no triangle passes the filter");
    mesh.select(device, kept, &faces)
}
