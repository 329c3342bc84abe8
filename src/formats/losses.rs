//! What a cloud or a mesh has that a format has no place for.

use crate::{WriteOptions, e57, pcd};
use glam::DVec3;
use rayon::prelude::*;
use tetrascope_core::data::{Data, Points, Provenance, Warnings};
use tetrascope_core::error::Result;

/// The formats that hold each.
const FIELDS: &[&str] = &["ply", "vtp", "csv", "las", "laz", "pcd", "e57"];
const FACE_FIELDS: &[&str] = &["ply", "vtp"];
const TRIANGLES: &[&str] = &["ply", "obj", "stl", "glb", "vtp", "3mf"];
const TEXTURES: &[&str] = &["obj", "glb"];
const WITHOUT_COLORS: &[&str] = &["stl", "3mf"];

fn has_finer_colors(points: &Points) -> Result<bool> {
    let Some(exact) = points.exact_colors() else { return Ok(false) };
    let numbers = exact.channels.numbers()?;
    // Many programs widen a byte by shifting it, and not by repeating it.
    let is_byte = |value: f64| {
        let steps = value * 255.0 / exact.full_scale;
        (steps - steps.round()).abs() < 1e-3 || (value > 255.0 && value % 256.0 == 0.0)
    };
    Ok(!(0..points.len()).into_par_iter().all(|row| (0..3).all(|channel| is_byte(numbers.get(row, channel)))))
}

pub fn warn(extension: &str, data: &Data, options: WriteOptions, warnings: &mut Warnings) -> Result<()> {
    let Some(points) = data.points() else { return Ok(()) };
    let is_las = ["las", "laz"].contains(&extension);
    let lacks = |formats: &[&str]| !formats.contains(&extension) && !matches!(data, Data::Lines(_));
    let mut lost = Vec::new();
    if lacks(FIELDS) {
        lost.extend(points.fields().iter().map(|field| field.name.as_str()));
    }
    if lacks(FACE_FIELDS) {
        lost.extend(data.cell_fields().iter().map(|field| field.name.as_str()));
    }
    let keeps_color_type =
        is_las || (extension == "ply" && matches!(points.provenance(), Some(Provenance::Ply { .. })));
    if points.colors().is_some() && WITHOUT_COLORS.contains(&extension) {
        lost.push("colours");
    } else if !keeps_color_type && has_finer_colors(points)? {
        warnings.push("The colours were rounded to 8 bits a channel.".into());
    }
    if data.triangles().is_some() && lacks(TRIANGLES) {
        lost.push("triangles");
    }
    if data.texture().is_some() && lacks(TEXTURES) {
        lost.push("the texture");
    }
    if points.crs().is_some() && !is_las && !(extension == "e57" && e57::well_known_text(points).is_some()) {
        lost.push("the coordinate system");
    }
    if !lost.is_empty() {
        warnings.push(format!("A .{extension} file has no place for: {:.600}.", lost.join(", ")));
    }
    if extension == "pcd" && pcd::needs_doubles(points)? {
        warnings.push("The positions need the type `double`, which some readers of PCD take for zeros.".into());
    }
    if extension == "glb" && options.up.is_none() && points.up().is_some_and(|up| up != DVec3::Y) {
        warnings
            .push("Viewers of glTF take +Y for up, so this will lie on its side. `--up z` stands it upright.".into());
    }
    Ok(())
}
