//! Writes version 2.

use super::META;
use crate::Sink;
use crate::splats::quantizers::{Bands, Codebook, palette};
use crate::splats::{byte, prepare, without_largest};
use glam::{DVec3, UVec3, Vec3};
use rayon::prelude::*;
use serde_json::{Value, json};
use std::io::{Cursor, Write};
use tetrascope_core::compute::{Array, Device, Progress};
use tetrascope_core::data::{Bounds, Data, Splat, Splats};
use tetrascope_core::error::{Error, Result, ensure};

/// Of a WebP image.
const MAX_SIDE: usize = 16_383;
const MIN_PALETTE: usize = 1 << 12;
const MAX_PALETTE: usize = 1 << 16;
const SETS_PER_ROW: usize = 64;
/// A flat splat's thinnest side would take up the whole codebook.
const LEAST_LOG_SCALE: f32 = -20.0;

/// Names and contents.
pub type Files = Vec<(&'static str, Vec<u8>)>;

fn warped(position: DVec3) -> DVec3 {
    position.map(|value| value.abs().ln_1p().copysign(value))
}

fn warped_bounds(splats: &Splats) -> Result<Bounds> {
    let Bounds { low, high } = Data::Splats(splats.clone()).bounds()?;
    Ok(Bounds { low: warped(low), high: warped(high) })
}

/// The step of the coordinates, where most splats are.
pub fn grain(splats: &Splats) -> Result<f64> {
    Ok((warped_bounds(splats)?.size() / 65535.0 * (1.0 + splats.origin.abs())).max_element())
}

struct Image {
    name: &'static str,
    width: usize,
    pixels: Vec<[u8; 4]>,
}

impl Image {
    fn encoded(mut self) -> Result<(&'static str, Vec<u8>)> {
        let height = self.pixels.len().div_ceil(self.width);
        self.pixels.resize(self.width * height, [0, 0, 0, 255]);
        let mut bytes = Vec::new();
        let encoder = image_webp::WebPEncoder::new(&mut bytes);
        let rgba = self.pixels.as_flattened();
        encoder
            .encode(rgba, self.width as u32, height as u32, image_webp::ColorType::Rgba8)
            .map_err(Error::from_display)?;
        Ok((self.name, bytes))
    }
}

fn coded(codebook: &Codebook, values: &[f32], alpha: u8) -> [u8; 4] {
    [codebook.nearest(values[0]), codebook.nearest(values[1]), codebook.nearest(values[2]), alpha]
}

/// The description of the higher bands, the image of the palette, and each splat's label.
fn higher_bands(splats: &Splats) -> Result<(Value, Image, Vec<[u8; 4]>)> {
    let unpack = splats.unpacker()?;
    let bands_of = |index: u32| -> Bands {
        let mut harmonics = unpack(index as usize).harmonics;
        harmonics.rotate_left(1);
        harmonics[15] = Vec3::ZERO;
        bytemuck::cast(harmonics)
    };
    let size = (1 << splats.leaves.ilog2()).clamp(MIN_PALETTE, MAX_PALETTE);
    let mut members: Vec<u32> = (0..splats.leaves as u32).collect();
    let groups = palette(&mut members, size, &bands_of);

    let coefficients = (splats.degree as usize + 1).pow(2) - 1;
    let mut labels = vec![[0; 4]; splats.leaves];
    let mut values = Vec::new();
    let mut members = members.into_iter();
    for (label, (bands, count)) in groups.iter().enumerate() {
        values.extend_from_slice(&bands[..3 * coefficients]);
        for member in members.by_ref().take(*count) {
            labels[member as usize] = [label as u8, (label >> 8) as u8, 0, 255];
        }
    }
    let codebook = Codebook::fit(&values);
    let pixels = values.chunks(3).map(|rgb| coded(&codebook, rgb, 255)).collect();
    let files = ["shN_centroids.webp", "shN_labels.webp"];
    let description = json!({ "count": groups.len(), "bands": splats.degree, "codebook": codebook.0, "files": files });
    Ok((description, Image { name: files[0], width: SETS_PER_ROW * coefficients, pixels }, labels))
}

/// The splats keep their order.
pub fn encode(splats: &Splats, progress: &Progress) -> Result<Files> {
    let count = splats.leaves;
    let width = (count.isqrt() + 1).next_multiple_of(4);
    ensure!(width <= MAX_SIDE, "one SOG cannot hold {count} splats; a streamed one can");
    let unpack = splats.unpacker()?;
    let image = |name, pixel: &(dyn Fn(Splat) -> [u8; 4] + Sync)| Image {
        name,
        width,
        pixels: (0..count).into_par_iter().map(|index| pixel(unpack(index))).collect(),
    };
    let codebook = |of: &(dyn Fn(Splat) -> Vec3 + Sync)| {
        let values: Vec<Vec3> = (0..count).into_par_iter().map(|index| of(unpack(index))).collect();
        Codebook::fit(bytemuck::cast_slice(&values))
    };
    let bounds = warped_bounds(splats)?;
    let position_bytes = |splat: Splat, shift: u32| {
        let steps: UVec3 = ((warped(splat.position) - bounds.low) / bounds.size() * 65535.0).round().as_uvec3();
        (steps.min(UVec3::splat(65535)) >> shift & 255).extend(255).as_u8vec4().to_array()
    };
    let scales = codebook(&|splat| splat.log_scale.max(Vec3::splat(LEAST_LOG_SCALE)));
    let colors = codebook(&|splat| splat.harmonics[0]);
    let mut images = vec![
        image("means_l.webp", &|splat| position_bytes(splat, 0)),
        image("means_u.webp", &|splat| position_bytes(splat, 8)),
        image("scales.webp", &|splat| coded(&scales, splat.log_scale.as_ref(), 255)),
        image("sh0.webp", &|splat| coded(&colors, splat.harmonics[0].as_ref(), byte(splat.opacity))),
        image("quats.webp", &|splat| {
            let (largest, others) = without_largest(splat.rotation);
            [byte(others.x), byte(others.y), byte(others.z), 252 + largest as u8]
        }),
    ];
    let mut meta = json!({
        "version": 2,
        "asset": { "generator": "Tetrascope" },
        "count": count,
        "means": { "mins": bounds.low, "maxs": bounds.high, "files": ["means_l.webp", "means_u.webp"] },
        "scales": { "codebook": scales.0, "files": ["scales.webp"] },
        "quats": { "files": ["quats.webp"] },
        "sh0": { "codebook": colors.0, "files": ["sh0.webp"] },
    });
    if splats.antialiased {
        meta["model"] = "antialiased".into();
    }
    if splats.up != Splats::USUAL_UP {
        meta["up"] = json!(splats.up);
    }
    progress.check()?;
    if splats.degree > 0 {
        let (description, sets, labels) = higher_bands(splats)?;
        meta["shN"] = description;
        images.extend([sets, Image { name: "shN_labels.webp", width, pixels: labels }]);
    }
    progress.check()?;
    let mut files = images.into_par_iter().map(Image::encoded).collect::<Result<Files>>()?;
    files.push((META, meta.to_string().into_bytes()));
    Ok(files)
}

pub fn reordered(splats: &Splats, order: Vec<u32>) -> Result<Splats> {
    let host = Device::cpu();
    splats.select(&host, &Array::from(order).on(&host)?)
}

/// In spatial order, since images of neighbours pack better.
pub fn write_zip(data: &Data, sink: &mut Sink) -> Result<()> {
    let splats = prepare(data, "sog", sink)?;
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in encode(&reordered(&splats, splats.grouped(4)?)?, sink.progress)? {
        archive.start_file(name, stored).map_err(Error::from_display)?;
        archive.write_all(&bytes)?;
    }
    Ok(sink.out.write_all(archive.finish().map_err(Error::from_display)?.get_ref())?)
}
