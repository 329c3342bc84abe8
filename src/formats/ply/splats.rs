//! Splats as 3D Gaussian Splatting (Kerbl et al., 2023) saves them.

use super::elements::Element;
use super::write::{end_row, put};
use crate::columns::{Column, vector};
use crate::splats::{constant_band, kept_degree, prepare, up};
use crate::{Sink, WriteOptions, chunks::write_rows};
use glam::{DVec3, Vec3, Vec4};
use std::io::Write;
use tetrascope_core::data::{Data, Splat, Splats, Warnings};
use tetrascope_core::error::{Result, failure};

/// The comments that mark a scene trained with antialiasing: Brush's, which is also written, and Postshot's.
const ANTIALIASED: [&str; 2] = ["SplatRenderMode: mip", "postshot.anti_aliasing=1"];
/// The thickness given to the flat splats of 2DGS: a millionth.
const FLAT_LOG_SCALE: f32 = -13.815_511;

/// The degree of an element's `f_rest_*` columns, and those columns for each coefficient after the first.
pub fn higher_bands<'a>(element: &'a Element, warnings: &mut Warnings) -> Result<(u32, Vec<[Column<'a>; 3]>)> {
    let count = element.columns().iter().filter(|column| column.name.starts_with("f_rest_")).count();
    let degree = (0..=4).find(|degree| 3 * ((degree + 1) * (degree + 1) - 1) == count);
    let degree = degree.ok_or_else(|| failure!("{count} f_rest properties fit no degree of spherical harmonics"))?;
    let degree = kept_degree(degree, warnings);
    // All of red comes first, then green, then blue.
    let coefficient = |n: usize| {
        element.require(
            [0, 1, 2].map(|channel| format!("f_rest_{}", channel * count / 3 + n)).each_ref().map(String::as_str),
        )
    };
    Ok((degree as u32, (0..(degree + 1) * (degree + 1) - 1).map(coefficient).collect::<Result<_>>()?))
}

pub fn apply_comments(splats: &mut Splats, comments: &[String], warnings: &mut Warnings) {
    for comment in comments {
        splats.antialiased |= ANTIALIASED.iter().any(|mark| comment.to_lowercase().contains(&mark.to_lowercase()));
        splats.up = up::from_comment(comment, warnings).unwrap_or(splats.up);
    }
}

/// Normals mean nothing to splats, and plain colours only repeat the harmonics for viewers of points.
fn warn_of_unread(vertices: &Element, warnings: &mut Warnings) {
    let whole_names = ["x", "y", "z", "nx", "ny", "nz", "nxx", "red", "green", "blue", "opacity", "opacity_linear"];
    let is_numbered = |name: &str| {
        let numbers = ["f_dc_", "f_rest_", "scale_", "rot_"].map(|start| name.strip_prefix(start));
        numbers.iter().flatten().any(|number| number.parse::<u32>().is_ok())
    };
    let columns = vertices.columns();
    let names = columns.iter().map(|column| column.name);
    let unread: Vec<&str> = names.filter(|name| !whole_names.contains(name) && !is_numbered(name)).collect();
    if !unread.is_empty() {
        warnings.push(format!(
            "Splats have no place for these properties, which were left out: {:.300}.",
            unread.join(", ")
        ));
    }
}

pub fn read(vertices: &Element, warnings: &mut Warnings) -> Result<Splats> {
    warn_of_unread(vertices, warnings);
    let position = vertices.require(["x", "y", "z"])?;
    let rotation = vertices.require(["rot_0", "rot_1", "rot_2", "rot_3"])?;
    let [width, height] = vertices.require(["scale_0", "scale_1"])?;
    let thickness = vertices.column("scale_2");
    if thickness.is_none() {
        warnings.push("There is no scale_2, so the splats are drawn as the flat discs of 2DGS.".into());
    }
    let linear_opacity = vertices.column("opacity_linear");
    let opacity = linear_opacity.map_or_else(|| vertices.require(["opacity"]).map(|[logit]| logit), Ok)?;
    let (base, is_rgb) =
        match (vertices.require(["f_dc_0", "f_dc_1", "f_dc_2"]), vertices.require(["red", "green", "blue"])) {
            (Err(_), Ok(rgb)) => (rgb, true),
            (harmonic, _) => (harmonic?, false),
        };
    let (degree, rest) = higher_bands(vertices, warnings)?;
    let splat = |row: usize| {
        let mut harmonics = [vector(&base, row).as_vec3(); 16];
        let opacity = opacity.get(row) as f32;
        if is_rgb {
            harmonics[0] = constant_band(harmonics[0] / 255.0);
        }
        for (columns, value) in rest.iter().zip(&mut harmonics[1..]) {
            *value = vector(columns, row).as_vec3();
        }
        let thickness = thickness.map_or(FLAT_LOG_SCALE, |column| column.get(row) as f32);
        Splat {
            position: vector(&position, row),
            log_scale: Vec3::new(width.get(row) as f32, height.get(row) as f32, thickness),
            rotation: Vec4::from_array(rotation.map(|column| column.get(row) as f32)),
            opacity: if linear_opacity.is_some() { opacity } else { 1.0 / (1.0 + (-opacity).exp()) },
            harmonics,
        }
    };
    Splats::from_fn(vertices.count, degree, splat, warnings)
}

/// In the order of the `f_rest_*` columns.
pub fn higher_values(splat: &Splat, degree: u32) -> impl Iterator<Item = f32> {
    (0..3).flat_map(move |channel| {
        splat.harmonics[1..(degree as usize + 1).pow(2)].iter().map(move |value| value[channel])
    })
}

pub fn write_format(out: &mut dyn Write, ascii: bool) -> std::io::Result<()> {
    writeln!(out, "ply\nformat {} 1.0", if ascii { "ascii" } else { "binary_little_endian" })
}

pub fn write_comments(out: &mut dyn Write, splats: &Splats) -> std::io::Result<()> {
    if splats.antialiased {
        writeln!(out, "comment {}", ANTIALIASED[0])?;
    }
    up::comment(splats.up, Splats::USUAL_UP).map_or(Ok(()), |comment| writeln!(out, "comment {comment}"))
}

/// A logit cannot hold the opacities above 1 that merged splats have, so those files get `opacity_linear` too. The classic
/// form has no comments, since the first viewers count the header's lines.
pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let splats = prepare(data, "ply", sink)?;
    let WriteOptions { ascii, classic_ply, .. } = sink.options;
    let is_dense = !classic_ply && splats.gaussians.host()?.iter().any(|splat| splat.opacity > 1.0);
    let is_f64 = !classic_ply && splats.origin != DVec3::ZERO;
    let degree = if classic_ply { 3 } else { splats.degree };
    let normals: &[&str] = if classic_ply { &["nx", "ny", "nz"] } else { &[] };
    let unpack = splats.unpacker()?;
    let out = &mut *sink.out;
    write_format(out, ascii)?;
    if !classic_ply {
        write_comments(out, &splats)?;
    }
    writeln!(out, "element vertex {}", splats.leaves)?;
    for name in ["x", "y", "z"].iter().chain(normals) {
        writeln!(out, "property {} {name}", if is_f64 { "double" } else { "float" })?;
    }
    let numbered = |name: &'static str, count| (0..count).map(move |n| format!("{name}_{n}"));
    let names = numbered("f_dc", 3).chain(numbered("f_rest", higher_values(&Splat::default(), degree).count()));
    let names = names.chain(["opacity".into()]).chain(numbered("scale", 3)).chain(numbered("rot", 4));
    for name in names.chain(is_dense.then(|| "opacity_linear".into())) {
        writeln!(out, "property float {name}")?;
    }
    writeln!(out, "end_header")?;
    write_rows(out, splats.leaves, |index, row| {
        let splat = unpack(index);
        if is_f64 {
            put!(row, ascii, splat.position.to_array());
        } else {
            put!(row, ascii, splat.position.as_vec3().to_array());
        }
        put!(row, ascii, normals.iter().map(|_| 0f32));
        let opacity = splat.opacity.clamp(1e-9, 1.0 - f32::EPSILON);
        let colors = splat.harmonics[0].to_array().into_iter().chain(higher_values(&splat, degree));
        let shape = splat.log_scale.to_array().into_iter().chain(splat.rotation.to_array());
        put!(
            row,
            ascii,
            colors.chain([(opacity / (1.0 - opacity)).ln()]).chain(shape).chain(is_dense.then_some(splat.opacity))
        );
        end_row(row, ascii);
        Ok(())
    })
}
