//! Joining clouds, meshes or splats into one, end to end, with all that they carry.

use super::{Data, ExactColors, Field, MAX_ELEMENTS, Mesh, Points, Scalar, Splats, Texture, UniqueNames, Warnings};
use crate::compute::Array;
use crate::error::{Error, Result, ensure, failure};
use bytemuck::Pod;
use glam::Vec3;

const GREY: u32 = 0xFFB4_B4B4;

/// The fields of one part, and how many rows they have.
struct FieldTable<'a> {
    fields: &'a [Field],
    rows: usize,
}

/// One attribute of all the parts, with `filler` for those that lack it; none if they all do.
fn concat_arrays<T: Pod + Send + Sync>(
    parts: &[&Points],
    filler: T,
    array_of: fn(&Points) -> Option<&Array<T>>,
) -> Result<Option<Array<T>>> {
    if parts.iter().all(|part| array_of(part).is_none()) {
        return Ok(None);
    }
    let mut values = Vec::new();
    for part in parts {
        match array_of(part) {
            Some(own) => values.extend_from_slice(own.host()?),
            None => values.resize(values.len() + part.len(), filler),
        }
    }
    Ok(Some(values.into()))
}

fn is_alike(a: &Field, b: &Field) -> bool {
    a.name == b.name && a.components() == b.components()
}

/// The fields like `first` of all the tables. Where their types differ, the result is in double precision.
fn concat_field(tables: &[FieldTable], first: &Field, name: String) -> Result<Field> {
    let parts: Vec<Option<&Field>> =
        tables.iter().map(|table| table.fields.iter().find(|field| is_alike(field, first))).collect();
    let has_one_type = parts.iter().flatten().all(|part| part.scalar() == first.scalar());
    let scalar = if has_one_type { first.scalar() } else { Scalar::F64 };
    let components = first.components();
    let mut bytes = Vec::new();
    for (table, part) in tables.iter().zip(parts) {
        let converted = match part {
            Some(part) if part.scalar() == scalar => part.clone(),
            Some(part) => {
                let numbers = part.numbers()?;
                Field::from_fn("", scalar, table.rows, components, |row, component| numbers.get(row, component))?
            }
            None => Field::from_fn("", scalar, table.rows, components, |_, _| f64::NAN)?,
        };
        bytes.extend_from_slice(converted.numbers()?.bytes);
    }
    Field::from_bytes(name, scalar, components, bytes)
}

/// Adds the names of the fields that only some of the tables have to `partial`.
fn concat_fields(tables: &[FieldTable], partial: &mut Vec<String>) -> Result<Vec<Field>> {
    let mut firsts: Vec<&Field> = Vec::new();
    for field in tables.iter().flat_map(|table| table.fields) {
        if !firsts.iter().any(|first| is_alike(first, field)) {
            firsts.push(field);
        }
    }
    let mut names = UniqueNames::default();
    let mut joined = Vec::new();
    for first in firsts {
        let name = names.claim(&first.name);
        if !tables.iter().all(|table| table.fields.iter().any(|field| is_alike(field, first))) {
            partial.push(name.clone());
        }
        joined.push(concat_field(tables, first, name)?);
    }
    Ok(joined)
}

/// The fields of the parts as one, if they all have one of the same shape.
fn concat_alike<'a>(parts: &[&'a Points], field_of: impl Fn(&'a Points) -> Option<&'a Field>) -> Result<Option<Field>> {
    let Some(first) = field_of(parts[0]) else { return Ok(None) };
    let mut tables = Vec::new();
    for part in parts {
        let Some(field) = field_of(part).filter(|field| is_alike(field, first)) else { return Ok(None) };
        tables.push(FieldTable { fields: std::slice::from_ref(field), rows: part.len() });
    }
    concat_field(&tables, first, first.name.clone()).map(Some)
}

/// Colours of different scales become 16 bits a channel.
fn concat_exact_colors(parts: &[&Points]) -> Result<Option<ExactColors>> {
    let Some(&ExactColors { full_scale, .. }) = parts.iter().find_map(|part| part.exact_colors()) else {
        return Ok(None);
    };
    let alike = concat_alike(parts, |part| {
        part.exact_colors().filter(|exact| exact.full_scale == full_scale).map(|exact| &exact.channels)
    })?;
    if let Some(channels) = alike {
        return Ok(Some(ExactColors { channels, full_scale }));
    }
    let mut bytes = Vec::new();
    for part in parts {
        let exact = part.exact_colors().map(|exact| Ok::<_, Error>((exact.channels.numbers()?, exact.full_scale)));
        let exact = exact.transpose()?;
        let colors = part.colors().map(Array::host).transpose()?;
        let widened = Field::from_fn("", Scalar::U16, part.len(), 3, |row, channel| match exact {
            Some((numbers, white)) => (numbers.get(row, channel) * 65535.0 / white).round(),
            None => 257.0 * f64::from(colors.map_or(GREY, |colors| colors[row]).to_le_bytes()[channel]),
        })?;
        bytes.extend_from_slice(widened.numbers()?.bytes);
    }
    Ok(Some(ExactColors { channels: Field::from_bytes("colors", Scalar::U16, 3, bytes)?, full_scale: 65535.0 }))
}

fn mixes_gps_times(parts: &[&Points]) -> bool {
    let timed = parts.iter().filter(|part| part.fields().iter().any(|field| field.name == "gps_time"));
    let kinds: Vec<bool> = timed.filter_map(|part| Some(part.las_header()?.has_standard_time())).collect();
    kinds.contains(&true) && kinds.contains(&false)
}

fn concat_points(parts: &[&Points], partial: &mut Vec<String>) -> Result<Points> {
    let count: usize = parts.iter().map(|part| part.len()).sum();
    ensure!(count <= MAX_ELEMENTS, "together they are past the limit of {MAX_ELEMENTS} points");
    let mut positions = Vec::new();
    crate::compute::reserve(&mut positions, count)?;
    for part in parts {
        let coordinates = part.coordinates()?;
        positions.extend((0..part.len()).map(|index| coordinates.get(index)));
    }
    let tables: Vec<_> = parts.iter().map(|part| FieldTable { fields: part.fields(), rows: part.len() }).collect();
    let mut provenances = parts.iter().filter_map(|part| part.provenance());
    let provenance = provenances.next().map(|first| provenances.fold(first.clone(), super::Provenance::joined));
    let joined = Points {
        exact_normals: concat_alike(parts, Points::exact_normals)?,
        exact_colors: concat_exact_colors(parts)?,
        provenance: provenance.map(Into::into),
        up: parts.iter().find_map(|part| part.up),
        normals: concat_arrays(parts, Vec3::ZERO, Points::normals)?,
        colors: concat_arrays(parts, GREY, Points::colors)?,
        fields: concat_fields(&tables, partial)?,
        crs: parts.iter().find_map(|part| part.crs.clone()),
        ..Points::from_fn(count, |index| positions[index])
    };
    if joined.normals.is_some() && parts.iter().any(|part| part.normals.is_none()) {
        partial.push("normals".into());
    }
    if joined.colors.is_some() && parts.iter().any(|part| part.colors.is_none()) {
        partial.push("colours".into());
    }
    Ok(joined)
}

fn concat_faces(vertices: Points, meshes: &[&Mesh], partial: &mut Vec<String>) -> Result<Mesh> {
    let mut triangles = Vec::new();
    let mut tables = Vec::new();
    let mut first_vertex = 0;
    for mesh in meshes {
        triangles.extend(mesh.triangles.host()?.iter().map(|triangle| triangle + first_vertex));
        tables.push(FieldTable { fields: &mesh.face_fields, rows: mesh.triangles.len() });
        first_vertex += mesh.vertices.len() as u32;
    }
    let textures: Vec<_> = meshes.iter().map(|mesh| (mesh.texture(), mesh.triangles.len())).collect();
    let joined = Mesh::new(vertices, triangles)?.with_texture(Texture::concat(&textures)?)?;
    joined.with_face_fields(concat_fields(&tables, partial)?)
}

/// Splats, or a mesh, if all the parts are; else a cloud. What only some of them carry is NaN, zero or grey elsewhere.
pub fn concat(all: &[&Data], warnings: &mut Warnings) -> Result<Data> {
    let splats: Vec<&Splats> = all.iter().filter_map(|data| data.splats()).collect();
    if !splats.is_empty() {
        ensure!(splats.len() == all.len(), "splats can be merged only with other splats");
        return Splats::concat(&splats, warnings).map(Data::Splats);
    }
    let mut parts = Vec::new();
    let mut meshes = Vec::new();
    for data in all {
        parts.push(
            data.points()
                .ok_or_else(|| failure!("only clouds, meshes and splats can be merged, not {}", data.kind()))?,
        );
        if let Data::Mesh(mesh) = data {
            meshes.push(mesh);
        }
    }
    let mut partial = Vec::new();
    let vertices = concat_points(&parts, &mut partial)?;
    let crs = vertices.crs.clone();
    let joined = if meshes.len() == all.len() {
        Data::Mesh(concat_faces(vertices, &meshes, &mut partial)?)
    } else {
        Data::Points(vertices)
    };

    if !partial.is_empty() {
        let names = partial.join(", ");
        warnings
            .push(format!("Only some of the parts have: {names}. The others get no value, or 0 for a whole number."));
    }
    if (1..all.len()).contains(&meshes.len()) {
        let texture = if meshes.iter().any(|mesh| mesh.texture.is_some()) { " and their texture" } else { "" };
        warnings.push(format!("Not every part is a mesh, so the triangles{texture} were left out."));
    }
    if mixes_gps_times(&parts) {
        warnings.push("Some parts count GPS time by the week and others do not, so their times do not compare.".into());
    }
    if parts.iter().any(|part| part.crs.is_some() && part.crs != crs) {
        let advice = "Nothing was reprojected, so check that they belong together.";
        warnings.push(format!("The parts name different coordinate systems, and the first one's is kept. {advice}"));
    }
    Ok(joined)
}
