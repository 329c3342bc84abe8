//! Clouds and meshes as PLY. Positions are doubles wherever floats would lose digits.

use crate::Sink;
use crate::files::write_rows;
use glam::DVec3;
use std::io::Write;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, UniqueNames};
use tetrascope_core::error::Result;

/// Appends numbers to a row, as text or as little-endian bytes.
macro_rules! put {
    ($row:expr, $ascii:expr, $numbers:expr) => {
        for number in $numbers {
            if $ascii { write!($row, "{number} ")? } else { $row.extend(number.to_le_bytes()) }
        }
    };
}

pub(super) use put;

pub fn end_row(row: &mut Vec<u8>, ascii: bool) {
    if ascii {
        row.pop();
        row.push(b'\n');
    }
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = crate::columns::points_to_write(data)?;
    let triangles = data.triangles().map(Array::host).transpose()?;
    let positions = points.positions.host()?;
    let ascii = sink.options.ascii;
    let is_f64 = points.origin != DVec3::ZERO;
    let normals = points.normals.as_ref().map(Array::host).transpose()?;
    let colors = points.colors.as_ref().map(Array::host).transpose()?;
    let fields = points.fields.iter().map(|field| field.values.host()).collect::<Result<Vec<_>>>()?;

    let out = &mut *sink.out;
    writeln!(out, "ply\nformat {} 1.0", if ascii { "ascii" } else { "binary_little_endian" })?;
    writeln!(out, "element vertex {}", positions.len())?;
    let triples = [
        (true, if is_f64 { "double" } else { "float" }, "x y z"),
        (normals.is_some(), "float", "nx ny nz"),
        (colors.is_some(), "uchar", "red green blue"),
    ];
    for (_, scalar, names) in triples.iter().filter(|(present, ..)| *present) {
        for name in names.split(' ') {
            writeln!(out, "property {scalar} {name}")?;
        }
    }
    let mut taken = UniqueNames::default();
    for (_, _, names) in triples.iter().filter(|(present, ..)| *present) {
        for name in names.split(' ') {
            taken.claim(name);
        }
    }
    for field in &points.fields {
        // A name is one word of the header, whatever the user called the field.
        let word = field.name.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
        writeln!(out, "property float {}", taken.claim(if word.is_empty() { "field" } else { &word }))?;
    }
    if let Some(triangles) = triangles {
        writeln!(out, "element face {}\nproperty list uchar int vertex_indices", triangles.len())?;
    }
    writeln!(out, "end_header")?;

    write_rows(out, positions.len(), |index, row| {
        if is_f64 {
            put!(row, ascii, (points.origin + positions[index].as_dvec3()).to_array());
        } else {
            put!(row, ascii, positions[index].to_array());
        }
        put!(row, ascii, normals.iter().flat_map(|normals| normals[index].to_array()));
        put!(row, ascii, colors.iter().flat_map(|colors| colors[index].to_le_bytes().into_iter().take(3)));
        put!(row, ascii, fields.iter().map(|values| values[index]));
        end_row(row, ascii);
        Ok(())
    })?;
    let triangles = triangles.unwrap_or_default();
    write_rows(out, triangles.len(), |index, row| {
        put!(row, ascii, [3u8]);
        put!(row, ascii, triangles[index].to_array());
        end_row(row, ascii);
        Ok(())
    })
}
