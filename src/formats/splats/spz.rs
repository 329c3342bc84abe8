//! Niantic's SPZ. Versions 1 to 4 are read, and 3 and 4 written. Up to 3 the gzip header's comment may say which way is up.

use super::{byte, kept_degree, prepare, up, with_largest, without_largest};
use crate::bytes::{item, next, take};
use crate::{Sink, Source, files};
use glam::{DVec3, U8Vec3, Vec3, Vec4, Vec4Swizzles};
use half::f16;
use rayon::prelude::*;
use std::io::Write;
use std::ops::RangeInclusive;
use tetrascope_core::compute::Progress;
use tetrascope_core::data::{Data, SH_C0, Splat, Splats};
use tetrascope_core::error::{Result, ensure, failure};

const MAGIC: [u8; 4] = *b"NGSP";
const ANTIALIASED: u8 = 1;
/// More data follows the splats.
const EXTENSIONS: u8 = 2;
/// The logarithms of the sizes that a byte stands for.
pub const LOG_SCALES: RangeInclusive<f32> = -10.0 - 0.5 / 16.0..=-10.0 + 255.5 / 16.0;
/// Base colours are stored this much smaller, which leaves room for those outside 0 to 1.
const COLOR_SCALE: f32 = 0.15;
const COLOR_REACH: f32 = 0.502 / COLOR_SCALE * SH_C0;
pub const BASE_COLORS: RangeInclusive<f32> = 0.5 - COLOR_REACH..=0.5 + COLOR_REACH;
pub const UP: DVec3 = DVec3::Y;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Header {
    magic: [u8; 4],
    version: u32,
    count: u32,
    degree: u8,
    fraction_bits: u8,
    flags: u8,
    /// From version 4 on.
    streams: u8,
}

/// The header, and the arrays end to end.
fn unpack(file: &[u8], progress: &Progress) -> Result<(Header, Vec<u8>)> {
    let gzipped = !file.starts_with(&MAGIC);
    let mut body = if gzipped {
        files::unpack(flate2::bufread::MultiGzDecoder::new(file), file.len(), progress)?
    } else {
        Vec::new()
    };
    let header: Header = next(&mut if gzipped { &body[..] } else { file })?;
    ensure!(header.magic == MAGIC, "this is not an SPZ file");
    ensure!(if gzipped { 1..=3 } else { 4..=4 }.contains(&header.version), "SPZ version {} is unknown", header.version);
    if gzipped {
        body.drain(..size_of::<Header>());
        return Ok((header, body));
    }
    let mut rest = file.get(next::<u32>(&mut &file[16..])? as usize..).unwrap_or_default();
    let table = take(&mut rest, header.streams.into(), 16)?;
    let streams = (0..header.streams.into()).map(|n| take(&mut rest, item::<[u64; 2]>(table, n)[0] as usize, 1));
    ensure!(header.streams <= 8, "{} streams are more than SPZ has", header.streams);
    let arrays = streams.collect::<Result<Vec<_>>>()?.into_par_iter().map(|packed| {
        let decoder = ruzstd::decoding::StreamingDecoder::new(packed);
        files::unpack(
            decoder.map_err(|error| failure!("the compressed data is corrupt ({error})"))?,
            packed.len(),
            progress,
        )
    });
    Ok((header, arrays.collect::<Result<Vec<_>>>()?.concat()))
}

pub fn read(source: &mut Source) -> Result<Data> {
    let (Header { version, count, degree, fraction_bits, flags, .. }, body) =
        unpack(source.bytes, &source.opener.progress)?;
    ensure!(degree <= 4 && fraction_bits <= 24, "the header is corrupt");
    let count = count as usize;
    let bands = (usize::from(degree) + 1).pow(2) - 1;
    let rest = &mut &body[..];
    let positions = take(rest, count, if version == 1 { 6 } else { 9 })?;
    let opacities = take(rest, count, 1)?;
    let colors = take(rest, count, 3)?;
    let scales = take(rest, count, 3)?;
    let rotations = take(rest, count, if version < 3 { 3 } else { 4 })?;
    let higher = take(rest, count, 3 * bands)?;
    let has_extensions = flags & EXTENSIONS != 0;
    ensure!(rest.is_empty() || has_extensions, "the file holds more than the {count} splats that it declares");
    let triple = |bytes, index| item::<U8Vec3>(bytes, index).as_vec3();
    let splat = |index: usize| {
        let fixed =
            |[a, b, c]: [u8; 3]| f64::from(i32::from_le_bytes([0, a, b, c]) >> 8) / f64::from(1 << fraction_bits);
        let position = match version {
            1 => item::<[f16; 3]>(positions, index).map(f64::from),
            _ => item::<[[u8; 3]; 3]>(positions, index).map(fixed),
        };
        let rotation = if version < 3 {
            let axis = triple(rotations, index) / 127.5 - 1.0;
            axis.extend((1.0 - axis.length_squared()).max(0.0).sqrt())
        } else {
            let word: u32 = item(rotations, index);
            let fraction = |shift: u32| {
                0.5 + (word >> shift & 511) as f32 / if word >> shift & 512 == 0 { 1022.0 } else { -1022.0 }
            };
            with_largest(word as usize >> 30, [20, 10, 0].map(fraction).into())
        };
        let mut harmonics = [(triple(colors, index) / 255.0 - 0.5) / COLOR_SCALE; 16];
        for n in 0..bands.min(15) {
            harmonics[n + 1] = triple(higher, index * bands + n) / 128.0 - 1.0;
        }
        let log_scale = triple(scales, index) / 16.0 - 10.0;
        let opacity = f32::from(opacities[index]) / 255.0;
        Splat { position: DVec3::from_array(position), log_scale, rotation: rotation.wxyz(), opacity, harmonics }
    };
    let degree = kept_degree(degree.into(), source.warnings) as u32;
    let splats = Splats::from_fn(count, degree, splat, source.warnings)?;
    let gzip = flate2::bufread::GzDecoder::new(source.bytes);
    let comment = String::from_utf8_lossy(gzip.header().and_then(|header| header.comment()).unwrap_or_default());
    let up = up::from_comment(&comment, source.warnings).unwrap_or(UP);
    Ok(Data::Splats(Splats { antialiased: flags & ANTIALIASED != 0, up, ..splats }))
}

fn pack_rotation(rotation: Vec4) -> u32 {
    let (index, fractions) = without_largest(rotation.yzwx());
    let part =
        |fraction: f32| (((fraction - 0.5).abs() * 1022.0).round() as u32).min(511) | u32::from(fraction < 0.5) << 9;
    fractions.to_array().into_iter().fold(index as u32, |word, fraction| word << 10 | part(fraction))
}

/// As many as leave room for the furthest splat.
pub fn fraction_bits(splats: &Splats) -> Result<u8> {
    let bounds = Data::Splats(splats.clone()).bounds()?;
    let reach = bounds.low.abs().max(bounds.high.abs()).max_element();
    let fitting = (0..=20u8).rev().find(|bits| reach * f64::from(1 << bits) < f64::from((1 << 23) - 1));
    fitting.ok_or_else(|| failure!("SPZ cannot hold coordinates as large as {reach:.0}"))
}

fn write_array(out: &mut dyn Write, splats: &Splats, array: u8, fraction_bits: u8) -> Result<()> {
    let unpack = splats.unpacker()?;
    let bands = (splats.degree as usize + 1).pow(2);
    let steps = f64::from(1 << fraction_bits);
    let bytes = |values: Vec3| values.round().as_u8vec3().to_array();
    let fixed = |value: f64| ((value * steps).round() as i32).to_le_bytes().into_iter().take(3);
    crate::chunks::write_rows(out, splats.leaves, |index, row| {
        let splat = unpack(index);
        match array {
            0 => row.extend(splat.position.to_array().into_iter().flat_map(fixed)),
            1 => row.push(byte(splat.opacity)),
            2 => row.extend(bytes((splat.harmonics[0] * COLOR_SCALE + 0.5) * 255.0)),
            3 => row.extend(bytes((splat.log_scale + 10.0) * 16.0)),
            4 => row.extend(pack_rotation(splat.rotation).to_le_bytes()),
            _ => row.extend(splat.harmonics[1..bands].iter().flat_map(|&value| bytes((value + 1.0) * 128.0))),
        }
        Ok(())
    })
}

fn write_gzipped(out: &mut dyn Write, splats: &Splats, header: Header) -> Result<()> {
    let mut builder = flate2::GzBuilder::new();
    if let Some(comment) = up::comment(splats.up, UP) {
        builder = builder.comment(comment);
    }
    let mut out = builder.write(out, flate2::Compression::new(4));
    out.write_all(bytemuck::bytes_of(&header))?;
    for array in 0..6 {
        write_array(&mut out, splats, array, header.fraction_bits)?;
    }
    Ok(out.finish().map(drop)?)
}

/// The header grows to 32 bytes, and a table of the streams' lengths follows. An empty array has no stream.
fn write_streams(out: &mut dyn Write, splats: &Splats, header: Header) -> Result<()> {
    const TABLE_OFFSET: u32 = 32;
    let streams = if splats.degree > 0 { 6 } else { 5 };
    let pack = |array| {
        let mut plain = Vec::new();
        write_array(&mut plain, splats, array, header.fraction_bits)?;
        Ok((ruzstd::encoding::compress_to_vec(&plain[..], ruzstd::encoding::CompressionLevel::Fastest), plain.len()))
    };
    let packed = (0..streams).into_par_iter().map(pack).collect::<Result<Vec<_>>>()?;
    out.write_all(bytemuck::bytes_of(&Header { streams, ..header }))?;
    out.write_all(bytemuck::bytes_of(&[TABLE_OFFSET, 0, 0, 0]))?;
    for (bytes, plain_length) in &packed {
        out.write_all(bytemuck::bytes_of(&[bytes.len() as u64, *plain_length as u64]))?;
    }
    for (bytes, _) in &packed {
        out.write_all(bytes)?;
    }
    Ok(())
}

pub fn write(data: &Data, sink: &mut Sink) -> Result<()> {
    let splats = prepare(data, "spz", sink)?;
    let header = Header {
        magic: MAGIC,
        version: sink.options.spz_version,
        count: splats.leaves as u32,
        degree: splats.degree as u8,
        fraction_bits: fraction_bits(&splats)?,
        flags: ANTIALIASED * u8::from(splats.antialiased),
        streams: 0,
    };
    if header.version < 4 { write_gzipped(sink.out, &splats, header) } else { write_streams(sink.out, &splats, header) }
}
