//! Images as PNG.

use super::files::write_atomic;
use glam::UVec2;
use std::path::Path;
use tetrascope_core::error::{Error, Result};

/// Rows of red, green, blue and straight alpha, from the top.
pub struct Image {
    pub size: UVec2,
    pub rgba: Vec<u8>,
}

pub fn write(path: &Path, image: &Image) -> Result<()> {
    write_with(path, image, None, None)
}

/// The keyword of the text that says which job drew an image. Stamps are stored, so it must stay as it is.
const STAMP_KEYWORD: &str = "Tetrascope job";

pub fn write_stamped(path: &Path, image: &Image, stamp: &str) -> Result<()> {
    write_with(path, image, None, Some(stamp))
}

/// That of a whole PNG that has one.
pub fn read_stamp(path: &Path) -> Option<String> {
    let mut reader = png::Decoder::new(std::io::BufReader::new(std::fs::File::open(path).ok()?)).read_info().ok()?;
    reader.finish().ok()?;
    let texts = &reader.info().uncompressed_latin1_text;
    texts.iter().find(|text| text.keyword == STAMP_KEYWORD).map(|text| text.text.clone())
}

/// With `dpi`, the file says how large the image is on paper.
pub fn write_for_print(path: &Path, image: &Image, dpi: Option<u32>) -> Result<()> {
    write_with(path, image, dpi, None)
}

fn write_with(path: &Path, image: &Image, dpi: Option<u32>, stamp: Option<&str>) -> Result<()> {
    const INCHES_A_METRE: f64 = 1.0 / 0.0254;
    let pixels_a_metre = dpi.map(|dpi| (f64::from(dpi) * INCHES_A_METRE).round() as u32);
    write_atomic(path, |out| {
        let mut encoder = png::Encoder::new(out, image.size.x, image.size.y);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_pixel_dims(pixels_a_metre.map(|count| png::PixelDimensions {
            xppu: count,
            yppu: count,
            unit: png::Unit::Meter,
        }));
        encoder.set_compression(png::Compression::Fast);
        if let Some(stamp) = stamp {
            encoder.add_text_chunk(STAMP_KEYWORD.into(), stamp.into()).map_err(Error::from_display)?;
        }
        let mut writer = encoder.write_header().map_err(Error::from_display)?;
        writer.write_image_data(&image.rgba).and_then(|()| writer.finish()).map_err(Error::from_display)
    })
}
