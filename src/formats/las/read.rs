//! From a LAS or LAZ file to a cloud.

use super::extra_bytes::Descriptor;
use super::record::{PointFormat, WAVE_PACKET, WAVE_PACKET_BYTES};
use super::{CRS_USER, EXTRA_BYTES_RECORD, NORMAL_NAMES, SPECIFICATION_USER, is_record, lengths, text_of};
use crate::bytes::{item, next, take};
use crate::columns::{self, Column};
use crate::files::expansion_limit;
use crate::{Source, text};
use glam::{DVec3, IVec3, Vec3};
use laz::laszip::LazDecompressor;
use laz::{LasZipDecompressor, LazVlr, ParLasZipDecompressor};
use rayon::prelude::*;
use std::borrow::Cow;
use std::io::Cursor;
use tetrascope_core::compute::{Progress, reserve, zeroed_vec};
use tetrascope_core::data::{
    CrsRecord, Data, ExactColors, Field, LasHeader, LasRecord, MAX_ELEMENTS, Points, Provenance, Scalar, UniqueNames,
};
use tetrascope_core::error::{Error, Result, ensure, failure};

/// Of the point format's byte.
const COMPRESSION_BITS: u8 = 0xC0;
const LASTOOLS_INDEX: u16 = 30;
/// The name of the field for the extra bytes that no record describes.
pub const UNDESCRIBED: &str = "extra_bytes";
/// Points are decompressed in batches, so that a false count cannot claim memory that the file does not fill.
const BATCH: usize = 1 << 22;
/// Memory for up to this many times the file's size is claimed at once.
const USUAL_EXPANSION: usize = 20;

/// The points as the file stores them.
struct Records<'a> {
    bytes: Cow<'a, [u8]>,
    length: usize,
    count: usize,
}

impl Records<'_> {
    #[inline]
    fn get(&self, row: usize) -> &[u8] {
        &self.bytes[row * self.length..][..self.length]
    }

    fn bytes_as_field(&self, name: String, start: usize, length: usize) -> Result<Field> {
        Field::from_cells(name, Scalar::U8, self.count, length, |row, byte, cell| cell[0] = self.get(row)[start + byte])
    }
}

fn next_record(bytes: &mut &[u8], is_extended: bool) -> Result<LasRecord> {
    take(bytes, 1, 2)?;
    let user = next(bytes)?;
    let id = next(bytes)?;
    let length = if is_extended { next::<u64>(bytes)? } else { next::<u16>(bytes)?.into() };
    let description = next(bytes)?;
    Ok(LasRecord { user, id, description, bytes: take(bytes, length as usize, 1)?.into(), is_extended })
}

/// Where the records after the points start, and how many there are. LAS 1.3 has only that of the waveforms.
fn extended_records(raw: &las::raw::Header) -> Option<(u64, u32)> {
    let listed = raw.evlr.map(|evlr| (evlr.start_of_first_evlr, evlr.number_of_evlrs));
    let waveforms = raw.start_of_waveform_data_packet_record.map(|start| (start, 1));
    [listed, waveforms].into_iter().flatten().find(|&(start, count)| start > 0 && count > 0)
}

fn variable_length_records(bytes: &[u8], raw: &las::raw::Header) -> Result<Vec<LasRecord>> {
    let mut records = Vec::new();
    let rest = &mut lengths::from(bytes, raw.header_size.into())?;
    for _ in 0..raw.number_of_variable_length_records {
        records.push(next_record(rest, false)?);
    }
    if let Some((start, count)) = extended_records(raw) {
        let rest = &mut lengths::from(bytes, start)?;
        for _ in 0..count {
            records.push(next_record(rest, true)?);
        }
    }
    Ok(records)
}

fn plain_records<'a>(bytes: &'a [u8], raw: &las::raw::Header, length: usize, count: usize) -> Result<&'a [u8]> {
    let end = extended_records(raw).map_or(bytes.len(), |(start, _)| bytes.len().min(start as usize));
    let rest = &mut lengths::from(&bytes[..end], raw.offset_to_point_data.into())?;
    let records = take(rest, count, length)?;
    ensure!(rest.len() < length || text::is_padding(rest), "it holds more than the {count} points that it declares");
    Ok(records)
}

fn decompress(
    mut decompressor: impl LazDecompressor,
    length: usize,
    count: usize,
    plausible: usize,
    progress: &Progress,
) -> Result<Vec<u8>> {
    let batch = BATCH.min(plausible);
    // Fresh pages are zero already, and each is first touched by the thread that fills it.
    let mut bytes = zeroed_vec(count.min(plausible) * length)?;
    for first in (0..count).step_by(batch) {
        progress.check()?;
        let end = count.min(first + batch) * length;
        if let Some(more) = end.checked_sub(bytes.len()) {
            reserve(&mut bytes, more)?;
            bytes.resize(end, 0);
        }
        decompressor.decompress_many(&mut bytes[first * length..end]).map_err(Error::from_display)?;
    }
    Ok(bytes)
}

fn parse<'a>(bytes: &'a [u8], progress: &Progress) -> Result<(LasHeader, Records<'a>)> {
    let raw = las::raw::Header::read_from(bytes).map_err(Error::from_display)?;
    let format = PointFormat(raw.point_data_record_format & !COMPRESSION_BITS);
    ensure!(PointFormat::ALL.contains(&format), "its point format {} is unknown", format.0);
    let length = usize::from(raw.point_data_record_length);
    ensure!(length >= format.record_length(), "its records are too short for their format");
    let count = raw.large_file.map_or(0, |large| large.number_of_point_records);
    let count = if count > 0 { count } else { raw.number_of_point_records.into() };
    ensure!(count <= MAX_ELEMENTS as u64, "{count} points are past the limit of {MAX_ELEMENTS}");
    let count = count as usize;
    let mut records = variable_length_records(bytes, &raw)?;

    let point_bytes = if raw.point_data_record_format & COMPRESSION_BITS == 0 {
        plain_records(bytes, &raw, length, count)?.into()
    } else {
        let found = records.iter().find(|record| is_record(record, LazVlr::USER_ID, LazVlr::RECORD_ID));
        let found = found.ok_or_else(|| failure!("it does not say how it is compressed"))?;
        let description = LazVlr::from_buffer(&found.bytes).map_err(Error::from_display)?;
        let start = raw.offset_to_point_data;
        let mut input = Cursor::new(bytes);
        input.set_position(start.into());
        let plausible =
            (USUAL_EXPANSION * bytes.len() / length).max(BATCH.min(expansion_limit(bytes.len()) / length)).max(1);
        let decompressed = if lengths::check(bytes, start, &description, format, length, count)? {
            let decompressor = ParLasZipDecompressor::new(input, description).map_err(Error::from_display)?;
            decompress(decompressor, length, count, plausible, progress)
        } else {
            let decompressor = LasZipDecompressor::new(input, description).map_err(Error::from_display)?;
            decompress(decompressor, length, count, plausible, progress)
        };
        decompressed?.into()
    };
    // These describe the file's layout, and would be false of another.
    records.retain(|record| {
        let is_index = text_of(&record.user) == "copc" || is_record(record, "LAStools", LASTOOLS_INDEX);
        !is_index && !is_record(record, LazVlr::USER_ID, LazVlr::RECORD_ID)
    });
    let header = LasHeader {
        minor_version: raw.version.minor,
        point_format: format.0,
        scale: DVec3::new(raw.x_scale_factor, raw.y_scale_factor, raw.z_scale_factor),
        offset: DVec3::new(raw.x_offset, raw.y_offset, raw.z_offset),
        global_encoding: raw.global_encoding,
        file_source_id: raw.file_source_id,
        guid: raw.guid,
        system_identifier: raw.system_identifier,
        created: [raw.file_creation_day_of_year, raw.file_creation_year],
        records,
        extra_bytes: Vec::new(),
    };
    Ok((header, Records { bytes: point_bytes, length, count }))
}

fn standard_fields(records: &Records, format: PointFormat) -> Result<Vec<Field>> {
    let mut fields = Vec::new();
    for attribute in format.attributes() {
        let value = |row: usize, _| attribute.read(records.get(row));
        fields.push(Field::from_fn(attribute.name, attribute.field_type(), records.count, 1, value)?);
    }
    if let Some(start) = format.wave_packet_start() {
        fields.push(records.bytes_as_field(WAVE_PACKET.into(), start, WAVE_PACKET_BYTES)?);
    }
    Ok(fields)
}

/// Adds a field for each, and notes their descriptions in the header.
fn add_extra_bytes(fields: &mut Vec<Field>, records: &Records, header: &mut LasHeader) -> Result<()> {
    let mut names = UniqueNames::besides(&fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>());
    let mut start = PointFormat(header.point_format).record_length();
    let described = header.records.iter().filter(|record| is_record(record, SPECIFICATION_USER, EXTRA_BYTES_RECORD));
    for &bytes in described.flat_map(|record| record.bytes.as_chunks::<192>().0) {
        let descriptor = Descriptor::parse(bytes)?;
        // Programs that drop the extra bytes may leave their description behind.
        if start + descriptor.length() > records.length {
            break;
        }
        let name = names.claim(&Some(descriptor.name()).filter(|name| !name.is_empty()).unwrap_or("extra".into()));
        fields.push(descriptor.read(name.clone(), records.count, |row| &records.get(row)[start..])?);
        header.extra_bytes.push((name, bytes));
        start += descriptor.length();
    }
    if start < records.length {
        fields.push(records.bytes_as_field(names.claim(UNDESCRIBED), start, records.length - start)?);
    }
    Ok(())
}

fn with_colors(points: Points, records: &Records, start: usize) -> Result<Points> {
    let column =
        |channel: usize| Column::little_endian("", &records.bytes[start + 2 * channel..], records.length, Scalar::U16);
    let channels = [0, 1, 2].map(column);
    if (0..records.count).into_par_iter().all(|row| records.get(row)[start..][..6] == [0; 6]) {
        return Ok(points);
    }
    let (colors, full_scale) = columns::colors(&channels, records.count);
    let channels = columns::field("colors".into(), &channels, records.count)?;
    points.with_colors(colors)?.with_exact_colors(ExactColors { channels, full_scale })
}

/// Takes the normals out of the fields, if they are among them.
fn with_normals(points: Points, fields: &mut Vec<Field>) -> Result<Points> {
    let find = |name: &str| fields.iter().find(|field| field.name == name && field.components() == 1);
    let [Some(x), Some(y), Some(z)] = NORMAL_NAMES.map(find) else { return Ok(points) };
    let axes = [x.numbers()?, y.numbers()?, z.numbers()?];
    if axes.iter().any(|axis| axis.scalar != x.scalar()) {
        return Ok(points);
    }
    let normal = |row: usize| DVec3::from_array(axes.map(|axis| axis.get(row, 0))).as_vec3();
    let mut points = points.with_normals((0..x.len()).into_par_iter().map(normal).collect::<Vec<Vec3>>())?;
    if x.scalar() != Scalar::F32 {
        let exact = Field::from_fn("normals", x.scalar(), x.len(), 3, |row, axis| axes[axis].get(row, 0))?;
        points = points.with_exact_normals(exact)?;
    }
    fields.retain(|field| !NORMAL_NAMES.contains(&field.name.as_str()));
    Ok(points)
}

pub fn read(source: &mut Source) -> Result<Data> {
    let broken = |error: Error| error.context("the file is not LAS, or is damaged or cut short");
    let (mut header, records) = parse(source.bytes, &source.opener.progress).map_err(broken)?;
    ensure!(records.count > 0, "there are no points");
    ensure!(header.scale.is_finite() && header.scale.abs().min_element() > 0.0, "its scale is zero or not finite");
    let format = PointFormat(header.point_format);
    let mut fields = standard_fields(&records, format)?;
    add_extra_bytes(&mut fields, &records, &mut header)?;
    let position = |row: usize| item::<IVec3>(records.get(row), 0).as_dvec3() * header.scale + header.offset;
    let mut points = with_normals(Points::from_fn(records.count, position), &mut fields)?.with_fields(fields)?;
    if let Some(start) = format.color_start() {
        points = with_colors(points, &records, start)?;
    }
    let crs = header.records.iter().filter(|record| text_of(&record.user) == CRS_USER);
    let crs: Vec<CrsRecord> = crs.map(|record| CrsRecord { id: record.id, bytes: record.bytes.clone() }).collect();
    points = points.with_crs((!crs.is_empty()).then(|| crs.into()));
    columns::cloud(points.with_up(Some(DVec3::Z)).with_provenance(Provenance::Las(header)), source.warnings)
}
