//! Wavefront OBJ: positions, the common extension for their colours, and faces. Materials and textures are ignored.

use super::columns::{self, Column};
use super::files::{decode, write_rows};
use super::{Sink, Source};
use crate::compute::Array;
use crate::data::Data;
use crate::error::{Result, ensure, failure};
use glam::Vec3;
use std::io::Write;

pub fn read(source: &mut Source) -> Result<Data> {
    let (mut rows, mut normals, mut triangles, mut corners) =
        (Vec::<[f64; 6]>::new(), Vec::new(), Vec::new(), Vec::new());
    let (text, mut colored) = (decode(source.bytes).replace("\\\r\n", " ").replace("\\\n", " "), true);
    for (index, line) in super::text::lines(&text).enumerate() {
        let mut words = line.split('#').next().unwrap_or("").split_ascii_whitespace();
        let broken = || failure!("line {} is broken: `{}`", index + 1, line.chars().take(60).collect::<String>());
        match words.next() {
            Some(kind @ ("v" | "vn")) => {
                let (mut row, mut count) = ([0.0; 6], 0);
                for (value, word) in row.iter_mut().zip(words) {
                    (*value, count) = (super::text::number(word).ok_or_else(broken)?, count + 1);
                }
                ensure!(count >= 3, "{}", broken());
                if kind == "v" {
                    colored &= count == 6;
                    rows.push(row);
                } else {
                    normals.push(glam::DVec3::from_slice(&row).as_vec3());
                }
            }
            Some("f") => {
                corners.clear();
                for word in words {
                    let number: i64 =
                        word.split('/').next().and_then(|number| number.parse().ok()).ok_or_else(broken)?;
                    // Negative numbers count back from the latest vertex.
                    corners.push(
                        u32::try_from(if number < 0 { rows.len() as i64 + number } else { number - 1 })
                            .unwrap_or(u32::MAX),
                    );
                }
                ensure!(corners.len() >= 3, "{}", broken());
                columns::push_polygon(&mut triangles, &corners);
            }
            _ => {}
        }
    }
    let all = Column::of_table(["x", "y", "z", "red", "green", "blue"], rows.as_flattened());
    let mut points = columns::points(rows.len(), &all[..if colored { 6 } else { 3 }])?;
    // In a mesh, normals belong to corners and not to vertices.
    points.normals = (triangles.is_empty() && normals.len() == rows.len()).then(|| normals.into());
    columns::mesh(points, triangles, source.warnings)
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let (positions, colors) = (points.positions.host()?, points.colors.as_ref().map(Array::host).transpose()?);
    write_rows(sink.out, positions.len(), |index, row| {
        write!(row, "v {}", super::text::coordinates(points.origin, positions[index]))?;
        if let Some(colors) = colors {
            let Vec3 { x: red, y: green, z: blue } =
                Vec3::from_slice(&colors[index].to_le_bytes().map(f32::from)) / 255.0;
            write!(row, " {red:.4} {green:.4} {blue:.4}")?;
        }
        writeln!(row)
    })?;
    if let Some(triangles) = data.triangles().map(Array::host).transpose()? {
        return write_rows(sink.out, triangles.len(), |n, row| {
            writeln!(row, "f {} {} {}", triangles[n].x + 1, triangles[n].y + 1, triangles[n].z + 1)
        });
    }
    let normals = points.normals.as_ref().map_or(Ok(&[][..]), Array::host)?;
    write_rows(sink.out, normals.len(), |n, row| writeln!(row, "vn {} {} {}", normals[n].x, normals[n].y, normals[n].z))
}
