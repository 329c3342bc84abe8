//! A texture goes into files beside the OBJ. Their names end in a checksum of their contents, so they replace no file
//! that differs, and an older OBJ stays whole until the new one is.

use crate::chunks::write_rows;
use crate::files::{self, write_atomic};
use crate::text::Row;
use crate::{Sink, columns};
use glam::{UVec3, Vec2};
use std::collections::HashMap;
use std::io::Write;
use tetrascope_core::compute::Array;
use tetrascope_core::data::{Data, ImageFormat, Texture};
use tetrascope_core::error::Result;

/// Returns the file's name, which has no blanks, since many readers stop at one.
fn write_beside(sink: &Sink, extension: &str, bytes: &[u8]) -> Result<String> {
    let mut checksum = flate2::Crc::new();
    checksum.update(bytes);
    let stem = files::stem(sink.path).replace(|c: char| !c.is_alphanumeric(), "_");
    let name = format!("{stem}_{:08x}.{extension}", checksum.sum());
    write_atomic(&files::beside(sink.path, &name), |out| Ok(out.write_all(bytes)?))?;
    Ok(name)
}

fn material_name(image: u32) -> String {
    if image == Texture::BARE { "bare".into() } else { format!("texture_{image}") }
}

/// Writes the images and their materials. Returns the name of the library.
fn write_library(texture: &Texture, sink: &Sink) -> Result<String> {
    let mut library = format!("newmtl {}\nKd 0.8 0.8 0.8\n", material_name(Texture::BARE));
    for (number, image) in (0..).zip(texture.images().iter()) {
        let extension = if image.format == ImageFormat::Png { "png" } else { "jpg" };
        let name = write_beside(sink, extension, image.bytes.host()?)?;
        let options = if image.repeats { "" } else { "-clamp on " };
        library += &format!("\nnewmtl {}\nKd 1 1 1\nmap_Kd {options}{name}\n", material_name(number));
    }
    write_beside(sink, "mtl", library.as_bytes())
}

fn write_textured_faces(triangles: &[UVec3], texture: &Texture, sink: &mut Sink) -> Result<()> {
    let face_images = texture.face_images().host()?;
    let mut points: Vec<Vec2> = Vec::new();
    let mut numbers = HashMap::new();
    let mut corners = Vec::new();
    for &point in texture.coordinates().host()?.as_flattened() {
        corners.push(*numbers.entry(point.to_array().map(f32::to_bits)).or_insert_with(|| {
            points.push(point);
            points.len()
        }));
    }
    write_rows(sink.out, points.len(), |index, row| {
        Row::new(row, b' ').word("vt").floats([points[index].x, 1.0 - points[index].y]).end()
    })?;
    write_rows(sink.out, triangles.len(), |face, row| {
        if face == 0 || face_images[face] != face_images[face - 1] {
            writeln!(row, "usemtl {}", material_name(face_images[face]))?;
        }
        let [a, b, c] = (triangles[face] + 1).to_array();
        writeln!(row, "f {a}/{} {b}/{} {c}/{}", corners[3 * face], corners[3 * face + 1], corners[3 * face + 2])
    })
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let coordinates = points.coordinates()?;
    let colors = points.colors().map(Array::host).transpose()?;
    if let Some(texture) = data.texture() {
        let library = write_library(texture, sink)?;
        writeln!(sink.out, "mtllib {library}")?;
    }
    let shades: Vec<String> = (0..=255u8).map(|byte| format!("{:.4}", f32::from(byte) / 255.0)).collect();
    write_rows(sink.out, points.len(), |index, bytes| {
        let mut row = Row::new(bytes, b' ');
        row.word("v").position(&coordinates, index);
        for channel in colors.iter().flat_map(|colors| columns::rgb(colors[index])) {
            row.word(&shades[usize::from(channel)]);
        }
        row.end()
    })?;
    let Some(triangles) = data.triangles().map(Array::host).transpose()? else {
        let normals = points.normals().map_or(Ok(&[][..]), Array::host)?;
        return write_rows(sink.out, normals.len(), |index, row| {
            Row::new(row, b' ').word("vn").floats(normals[index].to_array()).end()
        });
    };
    match data.texture() {
        Some(texture) => write_textured_faces(triangles, texture, sink),
        None => write_rows(sink.out, triangles.len(), |index, row| {
            Row::new(row, b' ').word("f").integers((triangles[index] + 1).to_array()).end()
        }),
    }
}
