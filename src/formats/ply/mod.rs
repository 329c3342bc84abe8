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
use tetrascope_core::data::{Data, Warnings};
use tetrascope_core::error::{Result, failure};

/// Names the properties that a cloud or a mesh has no place for.
fn warn_of_unread(ply: &Ply, warnings: &mut Warnings) {
    let mut unread = Vec::new();
    for element in ply.header.elements.iter().filter(|element| element.count > 0) {
        let has_corners = ["face", "tristrips"].contains(&element.name.as_str());
        for property in &element.properties {
            let is_read = match property.list {
                None => element.name == "vertex",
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
        splats.antialiased = ply.header.comments.iter().any(|comment| comment.contains(splats::ANTIALIASED));
        return Ok(Data::Splats(splats));
    }

    warn_of_unread(&ply, source.warnings);
    let points = columns::points(vertices.count, &vertices.columns())?;
    let offsets = points.positions.host()?;
    let position = |corner: u32| offsets.get(corner as usize).map(|offset| offset.as_dvec3());
    let mut triangles = Vec::new();
    for polygon in ply.element("face").into_iter().flat_map(|faces| faces.index_lists()) {
        polygons::push_polygon(&mut triangles, polygon, position);
    }
    let strips = ply.element("tristrips").into_iter().flat_map(|strips| strips.index_lists());
    for strip in strips.flat_map(|list| list.split(|&corner| corner == u32::MAX)) {
        polygons::push_strip(&mut triangles, strip);
    }
    columns::mesh(points, triangles, source.warnings)
}
