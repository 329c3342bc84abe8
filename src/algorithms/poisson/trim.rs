//! Removes the surface that was only guessed, where there were few points or none.

use crate::geometry::mesh::with_faces;
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::{Field, Mesh};
use tetrascope_core::error::{Result, ensure, failure};

/// The median density at the samples. The vertices cover the surface evenly, so weighing each by its density counts
/// it as often as there are samples around it; this way a saved mesh can be trimmed without its cloud.
fn usual_density(mut densities: Vec<f32>) -> f32 {
    densities.retain(|density| density.is_finite());
    densities.sort_by(f32::total_cmp);
    let mut to_go = densities.iter().sum::<f32>() / 2.0;
    for density in densities {
        to_go -= density;
        if to_go <= 0.0 {
            return density;
        }
    }
    0.0
}

pub fn dense_faces(device: &Device, mesh: &Mesh, density: &Field, least_density: f32) -> Result<Buffer<u32>> {
    let triangles = mesh.triangles().on(device)?;
    let density = density.floats()?.on(device)?;
    let flags = device.filled(triangles.len(), 1)?;
    launch!(device, flags.count(), keep_dense_triangles { triangles, density, least_density, flags })?;
    device.compact(&flags)
}

/// Keeps the triangles whose density is at least `fraction` of the usual.
pub fn trim(device: &Device, mesh: &Mesh, fraction: f32) -> Result<Mesh> {
    let host = device.host();
    let has_room = mesh.triangles().resident(device).is_some() || 80 * mesh.triangles().len() < device.free_bytes()?;
    let device = if has_room { device } else { &host };
    device.stage("trim")?;
    let field = mesh.vertices().fields().iter().find(|field| field.name == "density");
    let field = field.ok_or_else(|| failure!("the mesh has no density"))?;
    let kept = dense_faces(device, mesh, field, fraction * usual_density(field.sample(device, 20_000)?))?;
    ensure!(!kept.is_empty(), "the trim leaves nothing of the surface");
    with_faces(device, mesh, &kept)
}
