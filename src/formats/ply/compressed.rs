//! PlayCanvas's compressed PLY: four words a splat, as fractions of the ranges of its chunk.

use super::elements::{Element, Ply};
use super::splats::higher_bands;
use crate::data::{SH_C0, Splat, Splats, Warnings};
use crate::error::{Result, ensure, failure};
use crate::formats::columns::{Column, vector};
use glam::{DVec3, Vec4};

const SPLATS_A_CHUNK: usize = 256;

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
        let [low, high] = self.0.each_ref().map(|columns| vector(columns, row / SPLATS_A_CHUNK));
        low + (high - low) * DVec3::from_array(fractions)
    }
}

pub fn read(ply: &Ply, vertices: &Element, warnings: &mut Warnings) -> Result<Splats> {
    let chunks = ply.element("chunk").ok_or_else(|| failure!("there is no chunk element"))?;
    ensure!(chunks.count >= vertices.count.div_ceil(SPLATS_A_CHUNK), "there are too few chunks for the splats");
    let (positions, scales) =
        (Ranges::new(chunks, ["x", "y", "z"])?, Ranges::new(chunks, ["scale_x", "scale_y", "scale_z"])?);
    let colors = Ranges::new(chunks, ["r", "g", "b"]).ok();
    let words = vertices.require(["packed_position", "packed_scale", "packed_color", "packed_rotation"])?;
    let (degree, rest) = match ply.element("sh") {
        Some(harmonics) => {
            ensure!(harmonics.count == vertices.count, "the sh and vertex elements differ in length");
            higher_bands(harmonics)?
        }
        None => (0, Vec::new()),
    };

    let splat = |row: usize| {
        let [position, scale, color, rotation] = words.map(|column| column.get(row) as u32);
        let [red, green, blue, opacity] = fractions(color, [8; 4]);
        let color = colors.as_ref().map_or(DVec3::new(red, green, blue), |colors| colors.at(row, [red, green, blue]));
        let mut harmonics = [(color.as_vec3() - 0.5) / SH_C0; 16];
        for (columns, value) in rest.iter().zip(&mut harmonics[1..]) {
            let fraction = |byte: f32| if byte == 0.0 || byte == 255.0 { byte / 255.0 } else { (byte + 0.5) / 256.0 };
            *value = (vector(columns, row).as_vec3().map(fraction) - 0.5) * 8.0;
        }
        // The largest part of the quaternion is left out, and the top two bits say which.
        let others = (DVec3::from_array(fractions(rotation, [10; 3])).as_vec3() - 0.5) * std::f32::consts::SQRT_2;
        let mut parts = others.extend((1.0 - others.length_squared()).max(0.0).sqrt()).to_array();
        parts[rotation as usize >> 30..].rotate_right(1);
        Splat {
            position: positions.at(row, fractions(position, [11, 10, 11])),
            log_scale: scales.at(row, fractions(scale, [11, 10, 11])).as_vec3(),
            rotation: Vec4::from_array(parts),
            opacity: opacity as f32,
            harmonics,
        }
    };
    Splats::from_fn(vertices.count, degree, splat, warnings)
}
