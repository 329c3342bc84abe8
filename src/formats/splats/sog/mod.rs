//! PlayCanvas's SOG, versions 1 to 3: `meta.json` and lossless WebP images with a pixel a splat, zipped or in a folder.

mod write;

pub use write::{encode, grain, reordered, write_zip};

use super::with_largest;
use crate::files::Opener;
use crate::{Source, files};
use glam::{DVec3, U8Vec4, Vec3, Vec4};
use rayon::prelude::*;
use serde::Deserialize;
use std::io::Cursor;
use std::path::Path;
use tetrascope_core::data::{Data, Splat, Splats, Warnings};
use tetrascope_core::error::{Error, Result, ensure, failure};

pub const META: &str = "meta.json";

#[derive(Deserialize)]
#[serde(untagged)]
enum Ends {
    Same(f64),
    Each(Vec<f64>),
}

#[derive(Deserialize)]
struct Attribute {
    files: Vec<String>,
    mins: Option<Ends>,
    maxs: Option<Ends>,
    codebook: Option<Vec<Option<f32>>>,
    /// Version 1 gives the number of splats here.
    #[serde(default)]
    shape: Vec<usize>,
}

impl Attribute {
    fn ends(&self, channel: usize) -> Result<[f64; 2]> {
        let end = |ends: &Option<Ends>| match ends.as_ref()? {
            Ends::Same(end) => Some(*end),
            Ends::Each(ends) => ends.get(channel).copied(),
        };
        end(&self.mins)
            .zip(end(&self.maxs))
            .map(Into::into)
            .ok_or_else(|| failure!("{META} lacks a codebook or a range"))
    }

    /// What each byte stands for, in the red, green and blue of its image.
    fn values(&self) -> Result<impl Fn(U8Vec4) -> Vec3 + Sync> {
        let table = |channel| -> Result<[f32; 256]> {
            Ok(match &self.codebook {
                Some(book) => std::array::from_fn(|n| book.get(n).copied().flatten().unwrap_or(f32::NAN)),
                None => self
                    .ends(channel)
                    .map(|[low, high]| std::array::from_fn(|n| (low + (high - low) * n as f64 / 255.0) as f32))?,
            })
        };
        let tables = [table(0)?, table(1)?, table(2)?];
        Ok(move |pixel: U8Vec4| Vec3::from_array([0, 1, 2].map(|channel| tables[channel][usize::from(pixel[channel])])))
    }
}

#[derive(Deserialize)]
struct Meta {
    version: Option<u32>,
    count: Option<usize>,
    model: Option<String>,
    #[serde(default)]
    antialias: bool,
    up: Option<DVec3>,
    means: Attribute,
    scales: Attribute,
    quats: Attribute,
    sh0: Attribute,
    #[serde(rename = "shN")]
    higher: Option<Attribute>,
}

struct Image {
    width: usize,
    pixels: Vec<U8Vec4>,
}

/// `limit` is the most bytes that it may unpack to.
fn decode(bytes: &[u8], limit: usize) -> Result<Image> {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes)).map_err(Error::from_display)?;
    let size = decoder.output_buffer_size().filter(|&size| size <= limit);
    let mut channels = vec![0; size.ok_or_else(|| failure!("the image is too large for the files' size"))?];
    decoder.set_memory_limit(limit);
    decoder.read_image(&mut channels).map_err(Error::from_display)?;
    let pixels = channels.chunks(if decoder.has_alpha() { 4 } else { 3 });
    let pixels = pixels.map(|pixel| U8Vec4::new(pixel[0], pixel[1], pixel[2], *pixel.get(3).unwrap_or(&255))).collect();
    Ok(Image { width: decoder.dimensions().0 as usize, pixels })
}

fn read(meta: &[u8], mut fetch: impl FnMut(&str) -> Result<Vec<u8>>, warnings: &mut Warnings) -> Result<Splats> {
    let meta: Meta =
        serde_json::from_str(&files::decode(meta)).map_err(|error| failure!("this is not SOG's {META}: {error}"))?;
    let version = meta.version.unwrap_or(1);
    let count = meta.count.or(meta.means.shape.first().copied()).unwrap_or(0);
    ensure!((1..=3).contains(&version), "SOG version {version} is unknown");
    let mut wanted = vec![(&meta.means, 0), (&meta.means, 1), (&meta.scales, 0), (&meta.quats, 0), (&meta.sh0, 0)];
    wanted.extend(meta.higher.iter().flat_map(|higher| [(higher, 1), (higher, 0)]));
    let packed = wanted.into_iter().map(|(attribute, slot)| {
        let name = attribute.files.get(slot).ok_or_else(|| failure!("{META} names too few images"))?;
        Ok((name, fetch(name).map_err(|error| error.context(name))?))
    });
    let packed = packed.collect::<Result<Vec<_>>>()?;
    let limit = files::expansion_limit(packed.iter().map(|(_, bytes)| bytes.len()).sum());
    let images = packed.par_iter().map(|(name, bytes)| decode(bytes, limit).map_err(|error| error.context(name)));
    let images = images.collect::<Result<Vec<_>>>()?;
    ensure!(
        images.iter().take(6).all(|image| image.pixels.len() >= count),
        "the images are too small for {count} splats"
    );

    // The last image holds 64 sets of higher bands a row, and the one before it says which set a splat has.
    let bands = images.get(6).map_or(0, |sets| sets.width / 64);
    let degree = [0, 3, 8, 15].iter().position(|&known| known == bands);
    let degree = degree.ok_or_else(|| failure!("{bands} higher coefficients fit no degree of spherical harmonics"))?;
    let scale = meta.scales.values()?;
    let color = meta.sh0.values()?;
    let higher = meta.higher.as_ref().map(Attribute::values).transpose()?;
    let ranges = [meta.means.ends(0)?, meta.means.ends(1)?, meta.means.ends(2)?];
    let logits = meta.sh0.ends(3).ok();
    let [low, high] = [0, 1].map(|end| DVec3::from_array(ranges.map(|range| range[end])));
    let splat = |index: usize| {
        let pixel = |image: usize| images[image].pixels[index];
        let fraction = (pixel(0).as_dvec4() + 256.0 * pixel(1).as_dvec4()).truncate() / 65535.0;
        let turn = pixel(3).truncate().as_vec3();
        let alpha = f32::from(pixel(4).w);
        let rotation = if version == 3 {
            let axis = (turn - 128.0).normalize_or_zero();
            let angle = (turn - 128.0).length() / 127.0 * std::f32::consts::FRAC_PI_2;
            Vec4::from((angle.cos(), axis * angle.sin()))
        } else {
            with_largest(usize::from(pixel(3).w % 4), turn / 255.0)
        };
        let opacity = match (version, logits) {
            (1, Some([low, high])) => 1.0 / (1.0 + (-low - (high - low) * f64::from(alpha) / 255.0).exp() as f32),
            (3, _) => (alpha / 204.0).powi(2),
            _ => alpha / 255.0,
        };
        let mut harmonics = [color(pixel(4)); 16];
        if let (Some(value), Some(sets)) = (&higher, images.get(6)) {
            let [red, green, blue, _] = pixel(5).to_array().map(usize::from);
            let label = red | green << 8 | if version == 3 { blue << 16 } else { 0 };
            let set = |n| sets.pixels.get(label / 64 * sets.width + label % 64 * bands + n);
            for n in 0..bands {
                harmonics[n + 1] = set(n).map_or(Vec3::NAN, |&pixel| value(pixel));
            }
        }
        let position = (low + (high - low) * fraction).map(|log| log.abs().exp_m1().copysign(log));
        Splat { position, log_scale: scale(pixel(2)), rotation, opacity, harmonics }
    };
    let antialiased = meta.antialias || meta.model.as_deref() == Some("antialiased");
    let up = meta.up.and_then(DVec3::try_normalize).unwrap_or(Splats::USUAL_UP);
    Ok(Splats { antialiased, up, ..Splats::from_fn(count, degree as u32, splat, warnings)? })
}

pub fn read_zip(source: &mut Source) -> Result<Data> {
    let bytes = source.bytes;
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(Error::from_display)?;
    let mut fetch = |name: &str| {
        files::unpack(archive.by_name(name).map_err(Error::from_display)?, bytes.len(), &source.opener.progress)
    };
    read(&fetch(META).map_err(|error| error.context(META))?, fetch, source.warnings).map(Data::Splats)
}

/// From the `meta.json` of a folder.
pub fn read_folder(meta: &Path, opener: &Opener, warnings: &mut Warnings) -> Result<Splats> {
    read(&opener.read(meta)?, |name| opener.read(&files::beside(meta, name)), warnings)
}

pub fn read_loose(source: &mut Source) -> Result<Data> {
    read_folder(source.path, source.opener, source.warnings).map(Data::Splats)
}
