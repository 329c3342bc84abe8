//! Lines as the 3D polylines of AutoCAD's DXF, release 12, which every CAD program reads.

use crate::Sink;
use crate::chunks::write_rows;
use std::io::Write;
use tetrascope_core::data::Data;
use tetrascope_core::error::{Result, bail};

/// Flags of a polyline, and of its vertices.
const CLOSED: u32 = 1;
const POLYLINE_3D: u32 = 8;
const VERTEX_3D: u32 = 32;

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Lines(lines) = data else { bail!("only lines can be saved as DXF") };
    let coordinates = lines.vertices().coordinates()?;
    let starts = lines.starts().host()?;
    write!(sink.out, "0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC1009\n0\nENDSEC\n0\nSECTION\n2\nENTITIES\n")?;
    write_rows(sink.out, starts.len() - 1, |line, out| {
        let first = starts[line] as usize;
        let mut end = starts[line + 1] as usize;
        if end - first < 2 {
            return Ok(());
        }
        let mut flags = POLYLINE_3D;
        if end - first > 3 && coordinates.get(first) == coordinates.get(end - 1) {
            flags |= CLOSED;
            end -= 1;
        }
        write!(out, "0\nPOLYLINE\n8\n0\n66\n1\n10\n0\n20\n0\n30\n0\n70\n{flags}\n")?;
        for index in first..end {
            let [x, y, z] = coordinates.get(index).to_array();
            write!(out, "0\nVERTEX\n8\n0\n10\n{x}\n20\n{y}\n30\n{z}\n70\n{VERTEX_3D}\n")?;
        }
        write!(out, "0\nSEQEND\n8\n0\n")
    })?;
    Ok(write!(sink.out, "0\nENDSEC\n0\nEOF\n")?)
}
