//! Joining clouds and meshes into one.

use super::{Bounds, Data, Field, MAX_ELEMENTS, Mesh, Points, Warnings};
use crate::compute::Array;
use crate::error::{Result, ensure, failure};
use bytemuck::Pod;
use glam::Vec3;

/// One attribute of all the parts, with `filler` for those that lack it; none if they all do.
fn joined<'a, T: Pod + Send + Sync>(
    parts: &[&'a Points],
    filler: T,
    array: impl Fn(&'a Points) -> Option<&'a Array<T>>,
) -> Result<Option<Array<T>>> {
    if parts.iter().all(|part| array(part).is_none()) {
        return Ok(None);
    }
    let mut values = Vec::new();
    for part in parts {
        match array(part) {
            Some(own) => values.extend_from_slice(own.host()?),
            None => values.resize(values.len() + part.len(), filler),
        }
    }
    Ok(Some(values.into()))
}

/// Says what only some of the parts have, and where they disagree.
fn warn_of_differences(all: &[&Data], parts: &[&Points], merged: &Points, warnings: &mut Warnings) {
    let mut partial = Vec::new();
    for field in &merged.fields {
        if !all.iter().all(|data| data.field(&field.name).is_some()) {
            partial.push(field.name.as_str());
        }
    }
    if merged.normals.is_some() && parts.iter().any(|part| part.normals.is_none()) {
        partial.push("normals");
    }
    if merged.colors.is_some() && parts.iter().any(|part| part.colors.is_none()) {
        partial.push("colours");
    }
    if !partial.is_empty() {
        warnings.push(format!("Only some of the parts have: {}. The others get no value.", partial.join(", ")));
    }
    let meshes = all.iter().filter(|data| data.triangles().is_some()).count();
    if meshes > 0 && meshes < all.len() {
        warnings.push("Not every part is a mesh, so the triangles were left out.".into());
    }
    if parts.iter().any(|part| part.crs.is_some() && part.crs != merged.crs) {
        let advice = "Nothing was reprojected, so check that they belong together.";
        warnings.push(format!("The parts name different coordinate systems, and the first one's is kept. {advice}"));
    }
}

/// A mesh if all the parts are meshes, else a cloud. Whatever only some of them carry is zero, grey or NaN elsewhere.
pub fn merge(all: &[&Data], warnings: &mut Warnings) -> Result<Data> {
    let parts = all
        .iter()
        .map(|data| data.points().ok_or_else(|| failure!("only clouds and meshes can be merged, not {}", data.kind())));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    ensure!(
        parts.iter().map(|part| part.len()).sum::<usize>() <= MAX_ELEMENTS,
        "together they are past the limit of {MAX_ELEMENTS} points"
    );
    let origin =
        parts.iter().try_fold(Bounds::EMPTY, |bounds, part| part.bounds().map(|own| bounds.join(own)))?.origin();
    let mut positions = Vec::new();
    let mut triangles = Vec::new();
    let mut fields = Vec::<Field>::new();
    for (data, part) in all.iter().zip(&parts) {
        if let Data::Mesh(mesh) = data {
            triangles.extend(mesh.triangles.host()?.iter().map(|triangle| triangle + positions.len() as u32));
        }
        positions
            .extend(part.positions.host()?.iter().map(|offset| (part.origin - origin + offset.as_dvec3()).as_vec3()));
        for Field { name, .. } in &part.fields {
            if fields.iter().all(|known| known.name != *name) {
                let values = joined(&parts, f32::NAN, |part| {
                    part.fields.iter().find(|field| field.name == *name).map(|field| &field.values)
                })?;
                fields.extend(values.map(|values| Field::new(name, values)));
            }
        }
    }
    let vertices = Points {
        origin,
        positions: positions.into(),
        normals: joined(&parts, Vec3::ZERO, |part| part.normals.as_ref())?,
        colors: joined(&parts, 0xFFB4_B4B4, |part| part.colors.as_ref())?,
        fields,
        crs: parts.iter().find_map(|part| part.crs.clone()),
    };
    warn_of_differences(all, &parts, &vertices, warnings);
    let meshes = all.iter().all(|data| matches!(data, Data::Mesh(_)));
    Ok(if meshes { Data::Mesh(Mesh { vertices, triangles: triangles.into() }) } else { Data::Points(vertices) })
}
