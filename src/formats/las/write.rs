//! From a cloud to a LAS or LAZ file. Counts and bounds are those of the points, and the rest of the header that of
//! their own file.

use super::layout::Layout;
use super::{CRS_USER, EXTRA_BYTES_RECORD, SPECIFICATION_USER, WAVEFORM_RECORD, is_record, padded, text_of};
use crate::{Sink, columns};
use las::raw::header::{Evlr, LargeFile};
use laz::{LazVlr, LazVlrBuilder, ParLasZipCompressor};
use rayon::prelude::*;
use std::io::Cursor;
use tetrascope_core::compute::zeroed_vec;
use tetrascope_core::data::{CrsRecord, Data, LasHeader, LasRecord, Points, Warnings};
use tetrascope_core::error::{Error, Result};

/// The bit of the global encoding which says that the coordinate system is given as text.
const HAS_WKT: u16 = 1 << 4;
const IS_COMPRESSED: u8 = 0x80;

pub fn warn_of_changes(points: &Points, warnings: &mut Warnings) -> Result<()> {
    Layout::new(points, warnings).map(drop)
}

fn new_record(user: &str, id: u16, bytes: Vec<u8>) -> LasRecord {
    LasRecord { user: padded(user), id, bytes, ..LasRecord::default() }
}

/// The file's own, with those of the coordinate system and the extra bytes brought up to date.
fn variable_length_records(points: &Points, header: &LasHeader, layout: &Layout) -> Vec<LasRecord> {
    let mut current = Vec::new();
    for record in points.crs().iter().flat_map(|records| records.iter()) {
        current.push(new_record(CRS_USER, record.id, record.bytes.clone()));
    }
    let descriptors = layout.descriptors();
    if !descriptors.is_empty() {
        current.push(new_record(SPECIFICATION_USER, EXTRA_BYTES_RECORD, descriptors));
    }
    let mut records = Vec::new();
    for old in &header.records {
        if let Some(index) = current.iter().position(|new| is_record(old, &text_of(&new.user), new.id)) {
            records.push(LasRecord { bytes: current.remove(index).bytes, ..old.clone() });
        } else if text_of(&old.user) != CRS_USER && !is_record(old, SPECIFICATION_USER, EXTRA_BYTES_RECORD) {
            records.push(old.clone());
        }
    }
    records.extend(current);
    for record in &mut records {
        record.is_extended |= record.bytes.len() > u16::MAX.into();
    }
    records
}

fn append_record(bytes: &mut Vec<u8>, record: &LasRecord) {
    bytes.extend([0, 0]);
    bytes.extend(record.user);
    bytes.extend(record.id.to_le_bytes());
    bytes.extend(&(record.bytes.len() as u64).to_le_bytes()[..if record.is_extended { 8 } else { 2 }]);
    bytes.extend(record.description);
    bytes.extend(&record.bytes);
}

/// The points of each return, from the first. One that has no number counts as a first.
fn counts_by_return(point_bytes: &[u8], layout: &Layout) -> [u64; 15] {
    let attribute = layout.format.attribute("return_number").expect("every format has it");
    let count_in = |records: &[u8]| {
        let mut counts = [0; 15];
        for record in records.chunks(layout.record_length) {
            counts[(attribute.read(record) as usize).max(1) - 1] += 1;
        }
        counts
    };
    let parts = point_bytes.par_chunks(layout.record_length << 16).map(count_in);
    parts.reduce(|| [0; 15], |a, b| std::array::from_fn(|index| a[index] + b[index]))
}

/// All but where the parts of the file lie.
fn raw_header(header: &LasHeader, layout: &Layout, records: &[LasRecord], point_bytes: &[u8]) -> las::raw::Header {
    let count = (point_bytes.len() / layout.record_length) as u64;
    let by_return = counts_by_return(point_bytes, layout);
    // LAS 1.3 has one record after the points, that of the waveforms.
    let later = records.iter().filter(|record| record.is_extended);
    let least_version = later.map(|record| if is_record(record, SPECIFICATION_USER, WAVEFORM_RECORD) { 3 } else { 4 });
    let minor = least_version.fold(header.minor_version.max(layout.format.least_minor_version()), u8::max).min(4);
    let mut global_encoding = header.global_encoding;
    let crs: Vec<u16> = records.iter().filter(|own| text_of(&own.user) == CRS_USER).map(|own| own.id).collect();
    if layout.format.is_extended()
        && layout.format.0 != header.point_format
        && (crs.is_empty() || crs.contains(&CrsRecord::WKT))
    {
        global_encoding |= HAS_WKT;
    }
    let legacy = |count: u64| if layout.format.is_extended() { 0 } else { count as u32 };
    let quantization = layout.quantization;
    let low = quantization.rounded(quantization.bounds.low);
    let high = quantization.rounded(quantization.bounds.high);
    las::raw::Header {
        file_source_id: header.file_source_id,
        global_encoding,
        guid: header.guid,
        version: las::Version::new(1, minor),
        system_identifier: header.system_identifier,
        generating_software: padded("Tetrascope"),
        file_creation_day_of_year: header.created[0],
        file_creation_year: header.created[1],
        header_size: las::Version::new(1, minor).header_size(),
        number_of_variable_length_records: records.iter().filter(|record| !record.is_extended).count() as u32,
        point_data_record_format: layout.format.0,
        point_data_record_length: layout.record_length as u16,
        number_of_point_records: legacy(count),
        number_of_points_by_return: std::array::from_fn(|index| legacy(by_return[index])),
        x_scale_factor: quantization.scale.x,
        y_scale_factor: quantization.scale.y,
        z_scale_factor: quantization.scale.z,
        x_offset: quantization.offset.x,
        y_offset: quantization.offset.y,
        z_offset: quantization.offset.z,
        max_x: high.x,
        min_x: low.x,
        max_y: high.y,
        min_y: low.y,
        max_z: high.z,
        min_z: low.z,
        large_file: Some(LargeFile { number_of_point_records: count, number_of_points_by_return: by_return }),
        ..Default::default()
    }
}

/// The compressed points, for a file in which they will lie from `start` on.
fn compress(point_bytes: &[u8], description: LazVlr, start: usize, sink: &Sink) -> Result<Vec<u8>> {
    let batch = 128 * description.chunk_size() as usize * description.items_size() as usize;
    let mut out = Cursor::new(vec![0; start]);
    out.set_position(start as u64);
    let mut compressor = ParLasZipCompressor::new(out, description).map_err(Error::from_display)?;
    for records in point_bytes.chunks(batch) {
        sink.progress.check()?;
        compressor.compress_many(records)?;
    }
    compressor.done().map_err(Error::from_display)?;
    let mut bytes = compressor.into_inner().into_inner();
    bytes.drain(..start);
    Ok(bytes)
}

fn write(data: &Data, sink: &mut Sink, is_compressed: bool) -> Result<()> {
    let points = columns::points_to_write(data)?;
    let layout = Layout::new(points, sink.warnings)?;
    let mut point_bytes = zeroed_vec::<u8>(points.len() * layout.record_length)?;
    let rows = point_bytes.par_chunks_mut(layout.record_length).with_min_len(1 << 12).enumerate();
    rows.for_each(|(row, record)| layout.fill(row, record));

    let header = points.las_header().cloned().unwrap_or_default();
    let mut records = variable_length_records(points, &header, &layout);
    let mut compression = None;
    if is_compressed {
        let extra_bytes = (layout.record_length - layout.format.record_length()) as u16;
        let builder = LazVlrBuilder::default().with_point_format(layout.format.0, extra_bytes);
        let description = builder.map_err(Error::from_display)?.build();
        let mut record = new_record(LazVlr::USER_ID, LazVlr::RECORD_ID, Vec::new());
        description.write_to(&mut record.bytes)?;
        records.push(record);
        compression = Some(description);
    }
    let mut raw = raw_header(&header, &layout, &records, &point_bytes);
    let mut before = Vec::new();
    for record in records.iter().filter(|record| !record.is_extended) {
        append_record(&mut before, record);
    }
    let start = usize::from(raw.header_size) + before.len();
    raw.offset_to_point_data = start as u32;
    if let Some(description) = compression {
        raw.point_data_record_format |= IS_COMPRESSED;
        point_bytes = compress(&point_bytes, description, start, sink)?;
    }
    let end = (start + point_bytes.len()) as u64;
    let mut after = Vec::new();
    for record in records.iter().filter(|record| record.is_extended) {
        if is_record(record, SPECIFICATION_USER, WAVEFORM_RECORD) {
            raw.start_of_waveform_data_packet_record = Some(end + after.len() as u64);
        }
        raw.evlr.get_or_insert(Evlr { start_of_first_evlr: end, number_of_evlrs: 0 }).number_of_evlrs += 1;
        append_record(&mut after, record);
    }
    raw.write_to(&mut *sink.out).map_err(Error::from_display)?;
    for part in [before, point_bytes, after] {
        sink.out.write_all(&part)?;
    }
    Ok(())
}

pub fn write_plain(data: &Data, sink: &mut Sink) -> Result<()> {
    write(data, sink, false)
}

pub fn write_compressed(data: &Data, sink: &mut Sink) -> Result<()> {
    write(data, sink, true)
}
