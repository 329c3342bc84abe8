//! NumPy's `.npy`, version 1.0.

use super::Sink;
use std::io::Write;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, bail};

/// `kind` is NumPy's name for the element, such as `<f4`. The last axis runs fastest.
pub fn write_array(out: &mut dyn Write, kind: &str, shape: &[usize], bytes: &[u8]) -> Result<()> {
    let shape: String = shape.iter().map(|side| format!("{side}, ")).collect();
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    // The data starts on a multiple of 64 bytes; ten come before the header, and a newline ends it.
    let width = (header.len() + 11).next_multiple_of(64) - 11;
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&(width as u16 + 1).to_le_bytes())?;
    writeln!(out, "{header:width$}")?;
    Ok(out.write_all(bytes)?)
}

pub fn write_grid(data: &Data, sink: &mut Sink) -> Result<()> {
    let (Data::Grid(grid), [field, ..]) = (data, data.fields()) else { bail!("there is no field on a lattice") };
    let shape = grid.lattice().counts.to_array().map(|count| count as usize);
    write_array(sink.out, "<f4", &shape, bytemuck::cast_slice(field.floats()?.host()?))
}
