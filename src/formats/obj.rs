//! Wavefront OBJ: positions, the common extension for their colours, and faces. Materials and textures are ignored.

use super::columns::{self, Column};
use super::files::{decode, write_rows};
use super::{Sink, Source, polygons, text};
use glam::{DVec3, Vec3};
use std::io::Write;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, Mesh};
use tetrascope_core::error::{Result, failure};

#[derive(Default)]
struct Statements {
    /// Positions and colours.
    vertices: Vec<[f64; 6]>,
    colored_vertices: usize,
    normals: Vec<Vec3>,
    /// Each face's number of corners, and then those.
    faces: Vec<u32>,
    /// Lines, curves and free-form surfaces.
    skipped: usize,
}

impl Statements {
    /// None if the statement is broken.
    fn add(&mut self, statement: &str) -> Option<()> {
        let mut words = statement.split_ascii_whitespace();
        match words.next() {
            Some(kind @ ("v" | "vn")) => {
                let mut row = [0.0; 6];
                let mut count = 0;
                for (value, word) in row.iter_mut().zip(words) {
                    *value = text::number(word)?;
                    count += 1;
                }
                if kind == "v" {
                    self.colored_vertices += usize::from(count == 6);
                    self.vertices.push(row);
                } else {
                    self.normals.push(DVec3::from_slice(&row).as_vec3());
                }
                (count >= 3).then_some(())
            }
            Some("f") => {
                let start = self.faces.len();
                self.faces.push(0);
                for word in words {
                    let number: i64 = word.split('/').next()?.parse().ok()?;
                    // Negative numbers count back from the latest vertex.
                    let index = if number < 0 { self.vertices.len() as i64 + number } else { number - 1 };
                    self.faces.push(u32::try_from(index).unwrap_or(u32::MAX));
                    self.faces[start] += 1;
                }
                (self.faces[start] >= 3).then_some(())
            }
            kind => {
                self.skipped += usize::from(matches!(kind, Some("l" | "curv" | "surf")));
                Some(())
            }
        }
    }
}

pub fn read(source: &mut Source) -> Result<Data> {
    let contents = decode(source.bytes);
    let mut all = Statements::default();
    let mut lines = text::lines(&contents).map(|line| line.split('#').next().unwrap_or("")).enumerate();
    while let Some((index, line)) = lines.next() {
        source.opener.progress.check()?;
        let mut statement = std::borrow::Cow::from(line);
        // A backslash continues a statement, but not a comment.
        while statement.ends_with('\\') {
            let joined = statement.to_mut();
            joined.pop();
            joined.push(' ');
            joined.push_str(lines.next().map_or("", |(_, next)| next));
        }
        all.add(&statement).ok_or_else(|| failure!("line {} is broken: `{statement:.60}`", index + 1))?;
    }
    if all.skipped > 0 {
        source.warnings.push(format!("Skipped {} lines, curves and free-form surfaces.", all.skipped));
    }

    let mut triangles = Vec::new();
    let position = |corner: u32| all.vertices.get(corner as usize).map(|row| DVec3::from_slice(row));
    let mut faces = &all.faces[..];
    while let Some(corners) = faces.split_off_first().and_then(|&count| faces.split_off(..count as usize)) {
        polygons::push_polygon(&mut triangles, corners, position);
    }
    let count = all.vertices.len();
    let table = Column::of_table(["x", "y", "z", "red", "green", "blue"], all.vertices.as_flattened());
    let mut points = columns::points(count, &table[..if all.colored_vertices == count { 6 } else { 3 }])?;
    if (1..count).contains(&all.colored_vertices) {
        source.warnings.push("Only some of the vertices have colours, so those were left out.".into());
    }
    // In a mesh, normals belong to corners and not to vertices.
    if triangles.is_empty() && all.normals.len() == count {
        points = points.with_normals(all.normals)?;
    }
    columns::mesh(Mesh::new(points, triangles)?, source.warnings)
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let coordinates = points.coordinates()?;
    let colors = points.colors().map(Array::host).transpose()?;
    write_rows(sink.out, points.len(), |index, row| {
        write!(row, "v {}", text::position(&coordinates, index))?;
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
    let normals = points.normals().map_or(Ok(&[][..]), Array::host)?;
    write_rows(sink.out, normals.len(), |n, row| writeln!(row, "vn {}", text::vector(normals[n])))
}
