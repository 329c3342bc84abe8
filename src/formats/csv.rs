//! Points and lines as CSV, with a header and every digit.

use crate::chunks::write_rows;
use crate::text::{Row, csv_text};
use crate::{Sink, columns, particles};
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, UniqueNames};
use tetrascope_core::error::Result;

/// The text as it is, if that is safe.
pub fn cell_text(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || letter == '_' || letter == ' ');
    if is_plain { text.into() } else { csv_text(text) }
}

/// A row for each point: its place, its normal, its colour, and each component of each field.
pub fn write_points(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let coordinates = points.coordinates()?;
    let normals = columns::normals_to_write(points)?;
    let colors = points.colors().map(Array::host).transpose()?;
    let mut names = vec!["x", "y", "z"];
    names.extend(normals.iter().flat_map(|_| ["nx", "ny", "nz"]));
    names.extend(colors.iter().flat_map(|_| ["red", "green", "blue"]));
    let mut header = names.join(",");
    let mut taken = UniqueNames::besides(&names);
    let mut fields = Vec::new();
    for field in points.fields() {
        for name in columns::component_names(&field.name, field.components()) {
            header += &format!(",{}", cell_text(&taken.claim(&name)));
        }
        fields.push(field.numbers()?);
    }
    writeln!(sink.out, "{header}")?;
    write_rows(sink.out, points.len(), |index, bytes| {
        let mut row = Row::new(bytes, b',');
        row.position(&coordinates, index);
        if let Some(normals) = &normals {
            row.values(normals, index);
        }
        if let Some(colors) = colors {
            row.integers(columns::rgb(colors[index]));
        }
        for numbers in &fields {
            row.values(numbers, index);
        }
        row.end()
    })
}

/// The ends of path lines; for other lines a row for each vertex, after the numbers of its section and its line.
pub fn write_lines(data: &Data, sink: &mut Sink) -> Result<()> {
    let (Data::Lines(lines), None) = (data, data.particles()) else { return particles::write_csv(data, sink) };
    let coordinates = lines.vertices().coordinates()?;
    let starts = lines.starts().host()?;
    let sections = lines.line_fields().iter().find(|field| field.name == "section");
    let sections = sections.map(|field| field.numbers()).transpose()?;
    writeln!(sink.out, "{}line,x,y,z", if sections.is_some() { "section," } else { "" })?;
    write_rows(sink.out, lines.vertices().len(), |index, bytes| {
        let line = starts.partition_point(|&start| start as usize <= index) - 1;
        let mut row = Row::new(bytes, b',');
        if let Some(sections) = &sections {
            row.values(sections, line);
        }
        row.integers([line]).position(&coordinates, index).end()
    })
}
