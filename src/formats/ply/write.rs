//! Clouds and meshes as PLY. What came from a PLY keeps its type. Otherwise positions are doubles wherever floats would
//! lose digits, and colours are bytes.

use crate::chunks::write_rows;
use crate::text::{Row, one_word};
use crate::{Sink, columns};
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, Field, Numbers, Points, Provenance, Scalar, UniqueNames, Warnings};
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

/// The properties of an element, as they are declared.
struct Properties<'a> {
    header: String,
    taken: UniqueNames,
    /// Each with how many of its components are written.
    values: Vec<(Numbers<'a>, usize)>,
}

impl<'a> Properties<'a> {
    fn besides(reserved: &[&str]) -> Self {
        Self { header: String::new(), taken: UniqueNames::besides(reserved), values: Vec::new() }
    }

    fn declare(&mut self, scalar: Scalar, names: &[impl AsRef<str>]) {
        for name in names {
            self.header += &format!("property {} {}\n", ply_type(scalar).0, self.taken.claim(name.as_ref()));
        }
    }

    fn add(&mut self, numbers: Numbers<'a>, names: &[impl AsRef<str>]) {
        self.declare(numbers.scalar, names);
        self.values.push((numbers, names.len()));
    }

    fn add_fields(&mut self, fields: &'a [Field], warnings: &mut Warnings) -> Result<()> {
        for field in fields {
            self.add(field.numbers()?, &columns::component_names(&one_word(&field.name), field.components()));
            columns::warn_of_rounded_integers("PLY", field, warnings)?;
        }
        Ok(())
    }

    fn put_binary(&self, index: usize, row: &mut Vec<u8>) {
        for &(numbers, components) in &self.values {
            if ply_type(numbers.scalar).1 == numbers.scalar {
                row.extend_from_slice(&numbers.row(index)[..components * numbers.scalar.size()]);
            } else {
                row.extend((0..components).flat_map(|component| numbers.get(index, component).to_le_bytes()));
            }
        }
    }

    fn put_text(&self, index: usize, row: &mut Row) -> std::io::Result<()> {
        for &(numbers, components) in &self.values {
            row.values(&Numbers { components, bytes: numbers.row(index), ..numbers }, 0);
        }
        row.end()
    }
}

fn vertex_properties<'a>(points: &'a Points, position_type: Scalar, warnings: &mut Warnings) -> Result<Properties<'a>> {
    const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];
    let mut properties = Properties::besides(&[]);
    properties.declare(position_type, &["x", "y", "z"]);
    if let Some(normals) = columns::normals_to_write(points)? {
        properties.add(normals, &["nx", "ny", "nz"]);
    }
    if let (Some(exact), Some(Provenance::Ply { .. })) = (points.exact_colors(), points.provenance()) {
        properties.add(exact.channels.numbers()?, &CHANNELS[..exact.channels.components()]);
    } else if let Some(colors) = points.colors() {
        let bytes = bytemuck::cast_slice(colors.host()?);
        properties.add(Numbers { scalar: Scalar::U8, components: 4, bytes }, &CHANNELS[..3]);
    }
    properties.add_fields(points.fields(), warnings)?;
    Ok(properties)
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let coordinates = points.coordinates()?;
    let triangles = data.triangles().map(Array::host).transpose()?;
    let position_type = ply_type(columns::position_type(points)?).1;
    let of_vertices = vertex_properties(points, position_type, sink.warnings)?;
    let mut of_faces = Properties::besides(&["vertex_indices"]);
    of_faces.add_fields(data.cell_fields(), sink.warnings)?;
    let ascii = sink.options.ascii;
    let out = &mut *sink.out;
    writeln!(out, "ply\nformat {} 1.0", if ascii { "ascii" } else { "binary_little_endian" })?;
    write!(out, "element vertex {}\n{}", points.len(), of_vertices.header)?;
    if let Some(triangles) = triangles {
        write!(out, "element face {}\nproperty list uchar int vertex_indices\n{}", triangles.len(), of_faces.header)?;
    }
    writeln!(out, "end_header")?;

    write_rows(out, points.len(), |index, row| {
        if ascii {
            return of_vertices.put_text(index, Row::new(row, b' ').position(&coordinates, index));
        }
        columns::push_position(row, coordinates.get(index), position_type);
        of_vertices.put_binary(index, row);
        Ok(())
    })?;
    let triangles = triangles.unwrap_or_default();
    write_rows(out, triangles.len(), |index, row| {
        if ascii {
            return of_faces.put_text(index, Row::new(row, b' ').word("3").integers(triangles[index].to_array()));
        }
        row.push(3);
        row.extend_from_slice(bytemuck::bytes_of(&triangles[index]));
        of_faces.put_binary(index, row);
        Ok(())
    })
}
