//! STL, binary and text. Its triangles share no vertices, so equal ones are welded on reading.

use super::chunks::write_rows;
use super::columns::{self};
use super::files::decode;
use super::{Sink, Source, text};
use glam::DVec3;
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

fn corners(source: &mut Source) -> Result<Vec<DVec3>> {
    let bytes = source.bytes;
    let is_text =
        || decode(&bytes[..bytes.len().min(512)]).to_lowercase().contains("solid") && !bytes.ends_with(&[0, 0]);
    if let Some(body) = binary_body(bytes, source.warnings)? {
        let corner = |bytes: &[u8]| DVec3::from_array([0, 4, 8].map(|at| Scalar::F32.read(&bytes[at..], false)));
        return Ok(body.chunks(TRIANGLE_BYTES).flat_map(|triangle| triangle[12..48].chunks(12).map(corner)).collect());
    }
    ensure!(is_text(), "the file is cut short: it is too small for the triangles that it declares");
    let contents = decode(bytes);
    let mut corners = Vec::new();
    let mut closed = false;
    for mut words in text::lines(&contents).map(str::split_ascii_whitespace) {
        source.opener.progress.check()?;
        let keyword = words.next().unwrap_or("");
        if keyword.eq_ignore_ascii_case("vertex") {
            let mut number =
                || words.next().and_then(text::number).ok_or_else(|| failure!("a vertex lacks a coordinate"));
            corners.push(DVec3::new(number()?, number()?, number()?));
            closed = false;
        }
        closed |= keyword.to_ascii_lowercase().starts_with("endsolid");
    }
    ensure!(closed && corners.len().is_multiple_of(3), "the file is cut short");
    Ok(corners)
}

pub fn read(source: &mut Source) -> Result<Data> {
    let corners = corners(source)?;
    let (kept, numbers) = weld(corners.len(), |index| corners[index]);
    let vertices = Points::from_fn(kept.len(), |index| corners[kept[index] as usize]);
    columns::mesh(Mesh::new(vertices, bytemuck::pod_collect_to_vec(&numbers))?, source.warnings)
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let Data::Mesh(mesh) = data else { bail!("only a mesh can be saved as STL") };
    let coordinates = mesh.vertices().coordinates()?;
    let positions = mesh.vertices().positions().host()?;
    let triangles = mesh.triangles().host()?;
    let rounded = |vertex: usize| coordinates.get(vertex).as_vec3();
    let errors = (0..positions.len()).map(|vertex| rounded(vertex).as_dvec3().distance(coordinates.get(vertex)));
    let error = errors.fold(0.0, f64::max);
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
