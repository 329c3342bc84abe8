//! PLY. The header, not the file's name, says whether it holds a cloud, a mesh or splats.

mod compressed;
mod elements;
mod header;
mod splats;
mod write;

pub use compressed::write as write_compressed;
pub use splats::write as write_splats;
pub use write::write;

use super::{Source, columns};
use crate::data::Data;
use crate::error::{Result, failure};
use elements::Ply;

pub fn read(source: &mut Source) -> Result<Data> {
    let ply = Ply::parse(source.bytes)?;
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

    let mut triangles = Vec::new();
    for polygon in ply.element("face").into_iter().flat_map(|faces| faces.index_lists()) {
        columns::push_polygon(&mut triangles, polygon);
    }
    let strips = ply.element("tristrips").into_iter().flat_map(|strips| strips.index_lists());
    for strip in strips.flat_map(|list| list.split(|&corner| corner == u32::MAX)) {
        columns::push_strip(&mut triangles, strip);
    }
    columns::mesh(columns::points(vertices.count, &vertices.columns())?, triangles, source.warnings)
}
