//! PLY. The header, not the file's name, says whether it holds a cloud, a mesh or splats.

mod compressed;
mod elements;
mod header;
mod splats;
mod write;

pub use compressed::write as write_compressed;
pub use splats::write as write_splats;
pub use write::write;

use super::{Source, columns, polygons};
use elements::Ply;
use tetrascope_core::compute::Device;
use tetrascope_core::data::{Data, Mesh, Points, Warnings, select_fields};
use tetrascope_core::error::{Result, failure};

/// Names the properties that a cloud or a mesh has no place for.
fn warn_of_unread(ply: &Ply, has_face_fields: bool, warnings: &mut Warnings) {
    let mut unread = Vec::new();
    for element in ply.header.elements.iter().filter(|element| element.count > 0) {
        let has_corners = ["face", "tristrips"].contains(&element.name.as_str());
        for property in &element.properties {
            let is_read = match property.list {
                None => element.name == "vertex" || (element.name == "face" && has_face_fields),
                Some(_) => has_corners && property.name.starts_with("vertex_ind"),
            };
            if !is_read {
                unread.push(format!("{} {}", element.name, property.name));
            }
        }
    }
    if !unread.is_empty() {
        warnings.push(format!("These properties were left out: {:.300}.", unread.join(", ")));
    }
}

pub fn read(source: &mut Source) -> Result<Data> {
    let ply = Ply::parse(source.bytes, &source.opener.progress)?;
    let vertices = ply.element("vertex").ok_or_else(|| failure!("there is no vertex element"))?;
    let splats = match vertices.column("packed_position") {
        Some(_) => Some(compressed::read(&ply, vertices, source.warnings)?),
        None if vertices.column("rot_0").is_some() && vertices.column("scale_0").is_some() => {
            Some(splats::read(vertices, source.warnings)?)
        }
        None => None,
    };
    if let Some(mut splats) = splats {
        splats::apply_comments(&mut splats, &ply.header.comments, source.warnings);
        return Ok(Data::Splats(splats));
    }

    let mesh = read_faces(&ply, columns::typed_points(vertices.count, &vertices.columns())?)?;
    warn_of_unread(&ply, !mesh.face_fields().is_empty(), source.warnings);
    columns::mesh(mesh, source.warnings)
}

/// Each triangle gets the properties of its polygon, unless some come from strips.
fn read_faces(ply: &Ply, vertices: Points) -> Result<Mesh> {
    let offsets = vertices.positions().host()?;
    let position = |corner: u32| offsets.get(corner as usize).map(|offset| offset.as_dvec3());
    let mut triangles = Vec::new();
    let mut fields = Vec::new();
    let mut owners = Vec::new();
    if let Some(faces) = ply.element("face") {
        fields = columns::fields(&faces.columns(), faces.count)?;
        triangles = faces.triangles().unwrap_or_default();
        if !fields.is_empty() {
            owners.extend(0..triangles.len() as u32);
        }
        for (face, polygon) in faces.index_lists().enumerate() {
            polygons::push_polygon(&mut triangles, polygon, position);
            if !fields.is_empty() {
                owners.resize(triangles.len(), face as u32);
            }
        }
    }
    if let Some(strips) = ply.element("tristrips") {
        for strip in strips.index_lists().flat_map(|list| list.split(|&corner| corner == u32::MAX)) {
            polygons::push_strip(&mut triangles, strip);
        }
    }
    if owners.is_empty() || owners.len() < triangles.len() {
        return Mesh::new(vertices, triangles);
    }
    let face_fields = select_fields(&Device::cpu(), &fields, &owners.into())?;
    Mesh::new(vertices, triangles)?.with_face_fields(face_fields)
}
