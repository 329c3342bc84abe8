//! STL, binary and text. Its triangles share no vertices, so equal ones are welded on reading.

use super::bytes::item;
use super::chunks::{self, write_rows};
use super::columns::{self};
use super::files::decode;
use super::{Sink, Source, text};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use tetrascope_core::data::{Data, Mesh, Points, Scalar, Warnings, weld};
use tetrascope_core::error::{Result, bail, ensure, failure};

const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: usize = 50;

/// The triangles of a binary file, if its size allows it to be one. Binary files may start with "solid" too.
fn binary_body<'a>(bytes: &'a [u8], warnings: &mut Warnings) -> Result<Option<&'a [u8]>> {
    let Some((header, body)) = bytes.split_at_checked(HEADER_BYTES) else { return Ok(None) };
    let declared = Scalar::U32.read(&header[80..], false) as usize;
    let Some((triangles, rest)) = body.split_at_checked(declared * TRIANGLE_BYTES) else { return Ok(None) };
    if rest.len() < TRIANGLE_BYTES || text::is_padding(rest) {
        return Ok(Some(triangles));
    }
    if header.trim_ascii_start().starts_with(b"solid") && !body.contains(&0) {
        return Ok(None);
    }
    ensure!(rest.len().is_multiple_of(TRIANGLE_BYTES), "the file holds more than its {declared} triangles");
    let count = body.len() / TRIANGLE_BYTES;
    warnings.push(format!("The file declares {declared} triangles but holds {count}. All were read."));
    Ok(Some(body))
}

fn text_corners(source: &mut Source) -> Result<Vec<DVec3>> {
    let bytes = source.bytes;
    let is_text = decode(&bytes[..bytes.len().min(512)]).to_lowercase().contains("solid") && !bytes.ends_with(&[0, 0]);
    ensure!(is_text, "the file is cut short: it is too small for the triangles that it declares");
    let contents = decode(bytes);
    let parts = chunks::parse_lines(&contents, &source.opener.progress, parse_chunk)?;
    let corners = chunks::join(parts.iter().map(|part| &part.corners[..]))?;
    let is_closed = parts.iter().rev().find_map(|part| part.is_closed) == Some(true);
    ensure!(is_closed && corners.len().is_multiple_of(3), "the file is cut short");
    Ok(corners)
}

#[derive(Default)]
struct Chunk {
    corners: Vec<DVec3>,
    /// Whether the last of its vertices and `endsolid` lines is an `endsolid`.
    is_closed: Option<bool>,
}

fn parse_chunk(lines: &str) -> Result<Chunk> {
    let mut chunk = Chunk::default();
    for mut words in text::lines(lines).map(str::split_ascii_whitespace) {
        let keyword = words.next().unwrap_or("");
        if keyword.eq_ignore_ascii_case("vertex") {
            let mut number =
                || words.next().and_then(text::number).ok_or_else(|| failure!("a vertex lacks a coordinate"));
            chunk.corners.push(DVec3::new(number()?, number()?, number()?));
            chunk.is_closed = Some(false);
        } else if keyword.get(..8).is_some_and(|start| start.eq_ignore_ascii_case("endsolid")) {
            chunk.is_closed = Some(true);
        }
    }
    Ok(chunk)
}

fn welded(count: usize, corner: impl Fn(usize) -> DVec3 + Sync) -> Result<Mesh> {
    let (kept, numbers) = weld(count, &corner);
    let vertices = Points::from_fn(kept.len(), |index| corner(kept[index] as usize));
    Mesh::new(vertices, chunks::join(bytemuck::cast_slice(&numbers).chunks(1 << 16))?)
}

pub fn read(source: &mut Source) -> Result<Data> {
    let mesh = if let Some(body) = binary_body(source.bytes, source.warnings)? {
        // The corners follow a normal.
        let corner = |index: usize| item::<Vec3>(&body[index / 3 * TRIANGLE_BYTES..], 1 + index % 3).as_dvec3();
        welded(body.len() / TRIANGLE_BYTES * 3, corner)?
    } else {
        let corners = text_corners(source)?;
        welded(corners.len(), |index| corners[index])?
    };
    columns::mesh(mesh, source.warnings)
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Mesh(mesh) = data else { bail!("only a mesh can be saved as STL") };
    let coordinates = mesh.vertices().coordinates()?;
    let positions = mesh.vertices().positions().host()?;
    let triangles = mesh.triangles().host()?;
    let rounded = |vertex: usize| coordinates.get(vertex).as_vec3();
    let errors =
        (0..positions.len()).into_par_iter().map(|vertex| rounded(vertex).as_dvec3().distance(coordinates.get(vertex)));
    let error = errors.reduce(|| 0.0, f64::max);
    if error > 1e-6 * mesh.vertices().bounds()?.size().length() {
        sink.warnings.push(format!(
            "STL cannot hold these coordinates: vertices moved by up to {error:.2e}. PLY and OBJ keep them."
        ));
    }
    write!(sink.out, "{:80}", "Binary STL from Tetrascope")?;
    sink.out.write_all(&(triangles.len() as u32).to_le_bytes())?;
    write_rows(sink.out, triangles.len(), |index, row| {
        let corners = triangles[index].to_array().map(|corner| corner as usize);
        let [a, b, c] = corners.map(|corner| positions[corner]);
        row.extend_from_slice(bytemuck::bytes_of(&(b - a).cross(c - a).normalize_or_zero()));
        row.extend_from_slice(bytemuck::bytes_of(&corners.map(rounded)));
        row.extend([0, 0]);
        Ok(())
    })
}
