//! The PNG and JPEG images of textures.

use crate::png::Image;
use glam::UVec2;
use png::{ColorType, Transformations};
use std::io::Cursor;
use tetrascope_core::data::{ImageFormat, TextureImage};
use tetrascope_core::error::{Error, Result, bail, ensure, failure};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The most pixels along a side.
const LARGEST_SIDE: u32 = 1 << 15;

fn png_reader(bytes: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.read_info().map_err(Error::from_display)
}

fn jpeg_decoder(bytes: &[u8]) -> Result<JpegDecoder<Cursor<&[u8]>>> {
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
    let options = options.set_max_width(LARGEST_SIDE as usize).set_max_height(LARGEST_SIDE as usize);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers().map_err(Error::from_display)?;
    Ok(decoder)
}

/// Checks the header, and leaves the pixels as they are.
pub fn texture_image(bytes: Vec<u8>, repeats: bool) -> Result<TextureImage> {
    let format = match &bytes[..] {
        [0x89, b'P', b'N', b'G', ..] => {
            let (width, height) = png_reader(&bytes)?.info().size();
            ensure!(width.max(height) <= LARGEST_SIDE, "it has over {LARGEST_SIDE} pixels a side");
            ImageFormat::Png
        }
        [0xFF, 0xD8, ..] => jpeg_decoder(&bytes).map(|_| ImageFormat::Jpeg)?,
        _ => bail!("it is neither PNG nor JPEG"),
    };
    Ok(TextureImage { format, bytes: bytes.into(), repeats })
}

pub fn decode(image: &TextureImage) -> Result<Image> {
    let bytes = image.bytes.host()?;
    if image.format == ImageFormat::Jpeg {
        let mut decoder = jpeg_decoder(bytes)?;
        let rgba = decoder.decode().map_err(Error::from_display)?;
        let (width, height) = decoder.output_dimensions().ok_or_else(|| failure!("the image has no size"))?;
        ensure!(rgba.len() == 4 * width * height, "the image's colours are of a kind that cannot be read");
        return Ok(Image { size: UVec2::new(width as u32, height as u32), rgba });
    }
    let mut reader = png_reader(bytes)?;
    let mut pixels = tetrascope_core::compute::zeroed_vec(reader.output_buffer_size().unwrap_or(0))?;
    let frame = reader.next_frame(&mut pixels).map_err(Error::from_display)?;
    let widened = |pixel: &[u8]| match frame.color_type {
        ColorType::Grayscale | ColorType::GrayscaleAlpha => [pixel[0], pixel[0], pixel[0], 255],
        _ => [pixel[0], pixel[1], pixel[2], 255],
    };
    let rgba = pixels[..frame.buffer_size()].chunks(frame.color_type.samples()).flat_map(widened).collect();
    Ok(Image { size: UVec2::new(frame.width, frame.height), rgba })
}
