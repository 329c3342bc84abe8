//! PlayCanvas's compressed PLY: four words a splat, as fractions of the ranges of its chunk.

use super::elements::{Element, Ply};
use super::splats::{higher_bands, higher_values, write_comments, write_format};
use crate::columns::{Column, vector};
use crate::splats::{constant_band, prepare, with_largest, without_largest};
use crate::{Sink, chunks::write_rows};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use tetrascope_core::data::{Data, Splat, Splats, Warnings};
use tetrascope_core::error::{Result, ensure, failure};

const SPLATS_PER_CHUNK: usize = 256;

/// Splits a word, from its top bit down, into fractions with these numbers of bits.
fn fractions<const N: usize>(word: u32, widths: [u32; N]) -> [f64; N] {
    let mut shift: u32 = widths.iter().sum();
    widths.map(|width| {
        shift -= width;
        f64::from(word >> shift & ((1 << width) - 1)) / f64::from((1 << width) - 1)
    })
}

struct Ranges<'a>([[Column<'a>; 3]; 2]);

impl<'a> Ranges<'a> {
    fn new(chunks: &'a Element, names: [&str; 3]) -> Result<Self> {
        let end =
            |prefix: &str| chunks.require(names.map(|name| format!("{prefix}_{name}")).each_ref().map(String::as_str));
        Ok(Self([end("min")?, end("max")?]))
    }

    fn at(&self, row: usize, fractions: [f64; 3]) -> DVec3 {
        let [low, high] = self.0.each_ref().map(|columns| vector(columns, row / SPLATS_PER_CHUNK));
        low + (high - low) * DVec3::from_array(fractions)
    }
}

pub fn read(ply: &Ply, vertices: &Element, warnings: &mut Warnings) -> Result<Splats> {
    let chunks = ply.element("chunk").ok_or_else(|| failure!("there is no chunk element"))?;
    ensure!(chunks.count >= vertices.count.div_ceil(SPLATS_PER_CHUNK), "there are too few chunks for the splats");
    let positions = Ranges::new(chunks, ["x", "y", "z"])?;
    let scales = Ranges::new(chunks, ["scale_x", "scale_y", "scale_z"])?;
    let colors = Ranges::new(chunks, ["r", "g", "b"]).ok();
    let words = vertices.require(["packed_position", "packed_scale", "packed_color", "packed_rotation"])?;
    let (degree, rest) = match ply.element("sh") {
        Some(harmonics) => {
            ensure!(harmonics.count == vertices.count, "the sh and vertex elements differ in length");
            higher_bands(harmonics, warnings)?
        }
        None => (0, Vec::new()),
    };

    let splat = |row: usize| {
        let [position, scale, color, rotation] = words.map(|column| column.get(row) as u32);
        let [red, green, blue, opacity] = fractions(color, [8; 4]);
        let color = colors.as_ref().map_or(DVec3::new(red, green, blue), |colors| colors.at(row, [red, green, blue]));
        let mut harmonics = [constant_band(color.as_vec3()); 16];
        for (columns, value) in rest.iter().zip(&mut harmonics[1..]) {
            let fraction = |byte: f32| if byte == 0.0 || byte == 255.0 { byte / 255.0 } else { (byte + 0.5) / 256.0 };
            *value = (vector(columns, row).as_vec3().map(fraction) - 0.5) * 8.0;
        }
        Splat {
            position: positions.at(row, fractions(position, [11, 10, 11])),
            log_scale: scales.at(row, fractions(scale, [11, 10, 11])).as_vec3(),
            rotation: with_largest(rotation as usize >> 30, DVec3::from_array(fractions(rotation, [10; 3])).as_vec3()),
            opacity: opacity as f32,
            harmonics,
        }
    };
    Splats::from_fn(vertices.count, degree, splat, warnings)
}

/// The inverse of `fractions`, after the bits of `first`.
fn word<const N: usize>(first: u32, fractions: [f32; N], widths: [u32; N]) -> u32 {
    let append = |word: u32, (fraction, width): (f32, u32)| {
        word << width | (fraction.clamp(0.0, 1.0) * ((1 << width) - 1) as f32).round() as u32
    };
    fractions.into_iter().zip(widths).fold(first, append)
}

/// The splats are put in spatial order, since precision depends on each chunk being small.
pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let splats = prepare(data, "compressed.ply", sink)?;
    let order = splats.grouped(SPLATS_PER_CHUNK)?;
    let unpack = splats.unpacker()?;
    let count = splats.leaves;
    // A flat splat's scale would take up its chunk's whole range.
    let ranged =
        |splat: &Splat| [splat.position.as_vec3(), splat.log_scale.max(Vec3::splat(-20.0)), splat.base_color()];
    let chunks = order.par_chunks(SPLATS_PER_CHUNK).map(|members| {
        let all = members.iter().map(|&index| ranged(&unpack(index as usize)));
        all.fold([[Vec3::INFINITY, Vec3::NEG_INFINITY]; 3], |ends, own| {
            [0, 1, 2].map(|n| [ends[n][0].min(own[n]), ends[n][1].max(own[n])])
        })
    });
    let chunks: Vec<_> = chunks.collect();
    let out = &mut *sink.out;
    write_format(out, false)?;
    write_comments(out, &splats)?;
    writeln!(out, "element chunk {}", chunks.len())?;
    for (names, end) in
        ["x y z", "scale_x scale_y scale_z", "r g b"].into_iter().flat_map(|names| [(names, "min"), (names, "max")])
    {
        for name in names.split(' ') {
            writeln!(out, "property float {end}_{name}")?;
        }
    }
    writeln!(out, "element vertex {count}")?;
    for name in ["position", "rotation", "scale", "color"].iter() {
        writeln!(out, "property uint packed_{name}")?;
    }
    if splats.degree > 0 {
        writeln!(out, "element sh {count}")?;
        for n in 0..higher_values(&Splat::default(), splats.degree).count() {
            writeln!(out, "property uchar f_rest_{n}")?;
        }
    }
    writeln!(out, "end_header")?;
    out.write_all(bytemuck::cast_slice(&chunks))?;
    write_rows(out, count, |slot, row| {
        let splat = unpack(order[slot] as usize);
        let ends = chunks[slot / SPLATS_PER_CHUNK];
        let [position, scale, color] = [0, 1, 2].map(|n| (ranged(&splat)[n] - ends[n][0]) / (ends[n][1] - ends[n][0]));
        let (largest, others) = without_largest(splat.rotation);
        let words = [
            word(0, position.into(), [11, 10, 11]),
            word(largest as u32, others.into(), [10; 3]),
            word(0, scale.into(), [11, 10, 11]),
            word(0, color.extend(splat.opacity).into(), [8; 4]),
        ];
        row.extend_from_slice(bytemuck::bytes_of(&words));
        Ok(())
    })?;
    write_rows(out, count, |slot, row| {
        row.extend(
            higher_values(&unpack(order[slot] as usize), splats.degree)
                .map(|value| ((value / 8.0 + 0.5) * 256.0) as u8),
        );
        Ok(())
    })
}
