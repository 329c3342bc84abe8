//! Mesh decimation by quadric edge collapses, with Arseny Kapoulkine's meshoptimizer. It runs on the host.

use super::mesh::with_triangles;
use crate::compute::Device;
use crate::data::{Mesh, Warnings, weld};
use crate::error::{Error, Result, ensure};
use meshopt::{SimplifyOptions, VertexDataAdapter};

/// At most `most` triangles, where the mesh's shape allows it. Vertices that remain keep their place and values.
pub fn simplify(device: &Device, mesh: &Mesh, most: usize, warnings: &mut Warnings) -> Result<Mesh> {
    device.stage("simplify")?;
    let positions = mesh.vertices.positions.host()?;
    // Seams between equal vertices would be kept as if they were edges of the mesh.
    let (kept, numbers) = weld(positions.len(), |index| positions[index].as_dvec3());
    let corners: Vec<u32> = bytemuck::cast_slice(mesh.triangles.host()?)
        .iter()
        .map(|&corner: &u32| kept[numbers[corner as usize] as usize])
        .collect();
    let vertices = VertexDataAdapter::new(bytemuck::cast_slice(positions), 12, 0).map_err(Error::from_display)?;
    let fewer =
        meshopt::simplify(&corners, &vertices, (3 * most).min(corners.len()), f32::MAX, SimplifyOptions::None, None);
    ensure!(!fewer.is_empty(), "nothing is left of the mesh at {most} triangles");
    if fewer.len() > 3 * most {
        warnings.push(format!("The mesh's topology allows no fewer than {} triangles.", fewer.len() / 3));
    }
    with_triangles(device, mesh, &device.upload(&fewer)?.cast())
}
