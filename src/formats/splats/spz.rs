//! Niantic's SPZ. Versions 1 to 4 are read, and 3 and 4 written. Up to 3 the gzip header's comment may say which way is up.

use super::{byte, kept_degree, prepare, up, with_largest, without_largest};
use crate::bytes::{item, next, take};
use crate::{Sink, Source, files, gzip};
use glam::{DVec3, U8Vec3, Vec3, Vec4, Vec4Swizzles};
use half::f16;
use rayon::prelude::*;
use std::io::Write;
use std::ops::RangeInclusive;
use tetrascope_core::compute::{Progress, zeroed_vec};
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

/// The header, and bytes that hold it too and then the arrays end to end.
fn unpack(file: &[u8], progress: &Progress) -> Result<(Header, Vec<u8>)> {
    let gzipped = !file.starts_with(&MAGIC);
    let body = if gzipped { gzip::read(file, progress)? } else { Vec::new() };
    let header: Header = next(&mut if gzipped { &body[..] } else { file })?;
    ensure!(header.magic == MAGIC, "this is not an SPZ file");
    ensure!(if gzipped { 1..=3 } else { 4..=4 }.contains(&header.version), "SPZ version {} is unknown", header.version);
    if gzipped {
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
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    let parts = arrays.iter().map(Vec::as_slice);
    Ok((header, crate::chunks::join([bytemuck::bytes_of(&header)].into_iter().chain(parts))?))
}

pub fn read(source: &mut Source) -> Result<Data> {
    let (Header { version, count, degree, fraction_bits, flags, .. }, body) =
        unpack(source.bytes, &source.opener.progress)?;
    ensure!(degree <= 4 && fraction_bits <= 24, "the header is corrupt");
    let count = count as usize;
    let bands = (usize::from(degree) + 1).pow(2) - 1;
    let rest = &mut &body[size_of::<Header>()..];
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

/// The bytes of a splat in each array.
fn widths(degree: u32) -> [usize; 6] {
    [9, 1, 3, 3, 4, 3 * ((degree as usize + 1).pow(2) - 1)]
}

fn pack_splat(splat: &Splat, steps: f64, [position, opacity, color, scale, rotation, higher]: [&mut [u8]; 6]) {
    let bytes = |values: Vec3| values.round().as_u8vec3().to_array();
    for (place, value) in position.chunks_exact_mut(3).zip(splat.position.to_array()) {
        place.copy_from_slice(&((value * steps).round() as i32).to_le_bytes()[..3]);
    }
    opacity[0] = byte(splat.opacity);
    color.copy_from_slice(&bytes((splat.harmonics[0] * COLOR_SCALE + 0.5) * 255.0));
    scale.copy_from_slice(&bytes((splat.log_scale + 10.0) * 16.0));
    rotation.copy_from_slice(&pack_rotation(splat.rotation).to_le_bytes());
    for (place, value) in higher.iter_mut().zip(bytemuck::cast_slice::<Vec3, f32>(&splat.harmonics[1..])) {
        // The cast saturates, and the half makes it round.
        *place = ((value + 1.0) * 128.0 + 0.5) as u8;
    }
}

/// The header and the arrays, end to end.
fn pack(splats: &Splats, header: Header) -> Result<Vec<u8>> {
    const SPLATS_PER_CHUNK: usize = 4096;
    let unpack = splats.unpacker()?;
    let steps = f64::from(1 << header.fraction_bits);
    let widths = widths(splats.degree);
    let mut body = zeroed_vec(size_of::<Header>() + splats.leaves * widths.iter().sum::<usize>())?;
    let (start, mut rest) = body.split_at_mut(size_of::<Header>());
    start.copy_from_slice(bytemuck::bytes_of(&header));
    let mut arrays = widths.map(|width| rest.split_off_mut(..splats.leaves * width).unwrap_or_default());
    let mut chunks = Vec::new();
    for first in (0..splats.leaves).step_by(SPLATS_PER_CHUNK) {
        let count = SPLATS_PER_CHUNK.min(splats.leaves - first);
        chunks.push((first..first + count, take_rows(&mut arrays, widths, count)));
    }
    chunks.into_par_iter().for_each(|(indices, mut parts)| {
        for index in indices {
            pack_splat(&unpack(index), steps, take_rows(&mut parts, widths, 1));
        }
    });
    Ok(body)
}

/// Cuts so many rows off the start of each array.
fn take_rows<'a>(arrays: &mut [&'a mut [u8]; 6], widths: [usize; 6], count: usize) -> [&'a mut [u8]; 6] {
    std::array::from_fn(|n| arrays[n].split_off_mut(..count * widths[n]).unwrap_or_default())
}

/// The header grows to 32 bytes, and a table of the streams' lengths follows. An empty array has no stream.
fn write_streams(out: &mut dyn Write, body: &[u8], header: Header) -> Result<()> {
    const TABLE_OFFSET: u32 = 32;
    let rest = &mut &body[size_of::<Header>()..];
    let mut arrays = Vec::new();
    for width in widths(header.degree.into()).into_iter().filter(|&width| width > 0) {
        arrays.push(take(rest, header.count as usize, width)?);
    }
    let streams = arrays.len() as u8;
    let compress = |plain: &[u8]| {
        (ruzstd::encoding::compress_to_vec(plain, ruzstd::encoding::CompressionLevel::Fastest), plain.len())
    };
    let packed: Vec<_> = arrays.into_par_iter().map(compress).collect();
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
    let body = pack(&splats, header)?;
    if header.version < 4 {
        gzip::write(sink.out, &body, up::comment(splats.up, UP).as_deref(), sink.progress)
    } else {
        write_streams(sink.out, &body, header)
    }
}
