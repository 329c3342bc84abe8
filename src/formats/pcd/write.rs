//! Writes binary PCD, with the names that PCL gives positions, normals and colours.

use crate::chunks::write_rows;
use crate::text::one_word;
use crate::{Sink, columns};
use rayon::prelude::*;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, Points, Scalar, UniqueNames};
use tetrascope_core::error::Result;

/// Computed points may move by this fraction of their extent.
const FLOAT_GRAIN: f64 = 2e-7;

/// Whether floats would lose digits of the positions. Many programs read nothing else.
pub fn needs_doubles(points: &Points) -> Result<bool> {
    let coordinates = points.coordinates()?;
    let leeway = if points.is_finer_than_offsets() { 0.0 } else { FLOAT_GRAIN * points.bounds()?.size().length() };
    let is_kept = |value: f64| {
        let has_its_digits = || zmij::Buffer::new().format(value as f32).parse() == Ok(value);
        (f64::from(value as f32) - value).abs() <= leeway || has_its_digits()
    };
    Ok(!(0..points.len()).into_par_iter().all(|index| coordinates.get(index).to_array().into_iter().all(is_kept)))
}

fn type_letter(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::F32 | Scalar::F64 => "F",
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => "I",
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => "U",
    }
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let coordinates = points.coordinates()?;
    let normals = points.normals().map(Array::host).transpose()?;
    let colors = points.colors().map(Array::host).transpose()?;
    let position_type = if needs_doubles(points)? { Scalar::F64 } else { Scalar::F32 };
    // Each is a name, a type and a count.
    let mut properties = Vec::from(["x", "y", "z"].map(|name| (name.to_owned(), position_type, 1)));
    if normals.is_some() {
        properties.extend(["normal_x", "normal_y", "normal_z"].map(|name| (name.to_owned(), Scalar::F32, 1)));
    }
    if colors.is_some() {
        properties.push(("rgb".into(), Scalar::F32, 1));
    }
    let mut taken = UniqueNames::besides(&["x", "y", "z", "normal_x", "normal_y", "normal_z", "rgb", "rgba", "_"]);
    let mut fields = Vec::new();
    for field in points.fields() {
        properties.push((taken.claim(&one_word(&field.name)), field.scalar(), field.components()));
        fields.push(field.numbers()?);
    }
    let line = |word: fn(&(String, Scalar, usize)) -> String| properties.iter().map(word).collect::<Vec<_>>().join(" ");
    let out = &mut *sink.out;
    writeln!(out, "VERSION 0.7\nFIELDS {}", line(|(name, ..)| name.clone()))?;
    writeln!(out, "SIZE {}", line(|(_, scalar, _)| scalar.size().to_string()))?;
    writeln!(out, "TYPE {}", line(|(_, scalar, _)| type_letter(*scalar).into()))?;
    writeln!(out, "COUNT {}", line(|(.., count)| count.to_string()))?;
    writeln!(out, "WIDTH {0}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {0}\nDATA binary", points.len())?;
    write_rows(out, points.len(), |index, row| {
        columns::push_position(row, coordinates.get(index), position_type);
        if let Some(normals) = normals {
            row.extend_from_slice(bytemuck::bytes_of(&normals[index]));
        }
        if let Some([red, green, blue]) = colors.map(|colors| columns::rgb(colors[index])) {
            row.extend([blue, green, red, 0]);
        }
        for numbers in &fields {
            row.extend_from_slice(numbers.row(index));
        }
        Ok(())
    })
}
