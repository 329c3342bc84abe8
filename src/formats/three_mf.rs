//! The 3D Manufacturing Format, core specification: one welded object, whose units are taken for millimetres.

use crate::Sink;
use crate::chunks::write_rows;
use std::io::{Cursor, Write};
use tetrascope_core::data::{Data, weld};
use tetrascope_core::error::{Error, Result, bail};
use zip::write::SimpleFileOptions;

const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
const CONTENT_TYPES: &str = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>"#;
const RELATIONSHIPS: &str = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Target="/3D/3dmodel.model" Id="model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>"#;
const MODEL_START: &str = r#"<model unit="millimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">
<resources><object id="1" type="model"><mesh><vertices>"#;
const MODEL_END: &str = r#"</triangles></mesh></object></resources><build><item objectid="1"/></build></model>"#;
/// A bound on the text of a vertex or a triangle.
const ROW_BYTES: usize = 128;

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Mesh(mesh) = data else { bail!("only a mesh can be saved as 3MF") };
    let coordinates = mesh.vertices().coordinates()?;
    let triangles = mesh.triangles().host()?;
    let (kept, numbers) = weld(mesh.vertices().len(), |index| coordinates.get(index));
    let is_large = (kept.len() + triangles.len()) * ROW_BYTES > u32::MAX as usize;
    let options = SimpleFileOptions::default().compression_level(Some(2));
    let mut package = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [("[Content_Types].xml", CONTENT_TYPES), ("_rels/.rels", RELATIONSHIPS)] {
        package.start_file(name, options).map_err(Error::from_display)?;
        writeln!(package, "{DECLARATION}\n{text}")?;
    }
    package.start_file("3D/3dmodel.model", options.large_file(is_large)).map_err(Error::from_display)?;
    writeln!(package, "{DECLARATION}\n{MODEL_START}")?;
    write_rows(&mut package, kept.len(), |index, row| {
        let point = coordinates.get(kept[index] as usize);
        let text = |value: f64| if coordinates.are_f32() { (value as f32).to_string() } else { value.to_string() };
        writeln!(row, r#"<vertex x="{}" y="{}" z="{}"/>"#, text(point.x), text(point.y), text(point.z))
    })?;
    writeln!(package, "</vertices><triangles>")?;
    write_rows(&mut package, triangles.len(), |index, row| {
        sink.progress.check().map_err(std::io::Error::other)?;
        let [a, b, c] = triangles[index].to_array().map(|corner| numbers[corner as usize]);
        // The format forbids a triangle that has collapsed.
        if a == b || b == c || c == a { Ok(()) } else { writeln!(row, r#"<triangle v1="{a}" v2="{b}" v3="{c}"/>"#) }
    })?;
    writeln!(package, "{MODEL_END}")?;
    Ok(sink.out.write_all(&package.finish().map_err(Error::from_display)?.into_inner())?)
}
