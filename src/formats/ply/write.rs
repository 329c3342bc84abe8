//! Clouds and meshes as PLY. Positions are doubles wherever floats would lose digits, and fields keep their types.

use crate::Sink;
use crate::files::write_rows;

use std::io::Write;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, Field, Numbers, Points, Scalar, UniqueNames, Warnings};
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

/// PLY's name for a type, and the type that it has under that name. It has no whole numbers of 64 bits.
fn ply_type(scalar: Scalar) -> (&'static str, Scalar) {
    match scalar {
        Scalar::I8 => ("char", scalar),
        Scalar::U8 => ("uchar", scalar),
        Scalar::I16 => ("short", scalar),
        Scalar::U16 => ("ushort", scalar),
        Scalar::I32 => ("int", scalar),
        Scalar::U32 => ("uint", scalar),
        Scalar::F32 => ("float", scalar),
        Scalar::I64 | Scalar::U64 | Scalar::F64 => ("double", Scalar::F64),
    }
}

/// Declares a property for each component of each field. Returns their values.
fn declare_fields<'a>(
    out: &mut dyn Write,
    fields: &'a [Field],
    mut taken: UniqueNames,
    warnings: &mut Warnings,
) -> Result<Vec<Numbers<'a>>> {
    let mut all = Vec::new();
    for field in fields {
        let numbers = field.numbers()?;
        let (type_name, written) = ply_type(numbers.scalar);
        // A name is one word of the header, whatever the user called the field.
        let word = field.name.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
        let word = if word.is_empty() { "field" } else { &word };
        for component in 0..numbers.components {
            let name = if numbers.components == 1 { word.into() } else { format!("{word}_{component}") };
            writeln!(out, "property {type_name} {}", taken.claim(&name))?;
            let is_rounded = |row: usize| numbers.get(row, component).abs() >= Scalar::LARGEST_EXACT_WHOLE;
            if written != numbers.scalar && (0..field.len()).any(is_rounded) {
                warnings.push(format!("PLY has no whole numbers of 64 bits, so the largest of `{name}` were rounded."));
            }
        }
        all.push(numbers);
    }
    Ok(all)
}

fn put_fields(row: &mut Vec<u8>, ascii: bool, fields: &[Numbers], index: usize) -> std::io::Result<()> {
    for numbers in fields {
        let (_, written) = ply_type(numbers.scalar);
        for component in 0..numbers.components {
            let value = numbers.get(index, component);
            if written == Scalar::F32 {
                put!(row, ascii, [value as f32]);
            } else if written == Scalar::F64 || ascii {
                put!(row, ascii, [value]);
            } else {
                row.extend_from_slice(numbers.cell(index, component));
            }
        }
    }
    Ok(())
}

/// Declares the positions, normals and colours. Returns their names.
fn declare_attributes(out: &mut dyn Write, points: &Points) -> Result<UniqueNames> {
    let mut triples = vec![(if points.coordinates()?.are_f32() { "float" } else { "double" }, ["x", "y", "z"])];
    if points.normals().is_some() {
        triples.push(("float", ["nx", "ny", "nz"]));
    }
    if points.colors().is_some() {
        triples.push(("uchar", ["red", "green", "blue"]));
    }
    let mut taken = UniqueNames::default();
    for (type_name, names) in triples {
        for name in names {
            writeln!(out, "property {type_name} {}", taken.claim(name))?;
        }
    }
    Ok(taken)
}

fn write_vertices(out: &mut dyn Write, points: &Points, fields: &[Numbers], ascii: bool) -> Result<()> {
    let coordinates = points.coordinates()?;
    let offsets = points.positions().host()?;
    let normals = points.normals().map(Array::host).transpose()?;
    let colors = points.colors().map(Array::host).transpose()?;
    write_rows(out, points.len(), |index, row| {
        if coordinates.are_f32() {
            put!(row, ascii, offsets[index].to_array());
        } else {
            put!(row, ascii, coordinates.get(index).to_array());
        }
        if let Some(normals) = normals {
            put!(row, ascii, normals[index].to_array());
        }
        if let Some(colors) = colors {
            put!(row, ascii, &colors[index].to_le_bytes()[..3]);
        }
        put_fields(row, ascii, fields, index)?;
        end_row(row, ascii);
        Ok(())
    })
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = crate::columns::points_to_write(data)?;
    let triangles = data.triangles().map(Array::host).transpose()?;
    let ascii = sink.options.ascii;
    let out = &mut *sink.out;
    writeln!(out, "ply\nformat {} 1.0", if ascii { "ascii" } else { "binary_little_endian" })?;
    writeln!(out, "element vertex {}", points.len())?;
    let taken = declare_attributes(out, points)?;
    let vertex_fields = declare_fields(out, points.fields(), taken, sink.warnings)?;
    if let Some(triangles) = triangles {
        writeln!(out, "element face {}\nproperty list uchar int vertex_indices", triangles.len())?;
    }
    let face_fields =
        declare_fields(out, data.cell_fields(), UniqueNames::besides(&["vertex_indices"]), sink.warnings)?;
    writeln!(out, "end_header")?;

    write_vertices(out, points, &vertex_fields, ascii)?;
    let triangles = triangles.unwrap_or_default();
    write_rows(out, triangles.len(), |index, row| {
        put!(row, ascii, [3u8]);
        put!(row, ascii, triangles[index].to_array());
        put_fields(row, ascii, &face_fields, index)?;
        end_row(row, ascii);
        Ok(())
    })
}
