//! Checks the lengths in a LAS or LAZ file against its size. The `las` and `laz` crates allocate whatever those say,
//! and a failed allocation ends the process.

use crate::bytes::{item, next, take};
use crate::files::expansion_limit;
use las::LazParallelism;
use laz::laszip::ChunkTable;
use laz::{LazItem, LazItemRecordBuilder, LazItemType};
use std::io::Cursor;
use tetrascope_core::error::{Error, Result, ensure, failure};

fn from(bytes: &[u8], offset: u64) -> Result<&[u8]> {
    bytes.get(offset as usize..).ok_or_else(|| failure!("an offset lies past its end"))
}

/// How many separately compressed layers a chunk has for this part of a point. Only LAS 1.4's parts have any.
fn layers(part: &LazItem) -> usize {
    match part.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::Byte14(count) => count.into(),
        _ => 0,
    }
}

/// Returns whether chunks may be decompressed side by side, which takes memory for all the points that one could hold.
pub fn check(bytes: &[u8]) -> Result<LazParallelism> {
    let raw = las::raw::Header::read_from(bytes).map_err(Error::from_display)?;
    let count = raw.large_file.map_or(0, |large| large.number_of_point_records);
    ensure!(count <= 1 << 40, "it claims {count} points");
    if let Some(evlr) = raw.evlr {
        let record = &mut from(bytes, evlr.start_of_first_evlr)?;
        let length: u64 = item(&take(record, 1, 60)?[20..], 0);
        take(record, length as usize, 1)?;
    }
    let header = las::Header::new(Cursor::new(bytes)).map_err(Error::from_display)?;
    let format = header.point_format();
    if !format.is_compressed {
        ensure!(header.number_of_points() <= (bytes.len() / usize::from(format.len())) as u64, "the file is cut short");
        // Waveforms and extended records may follow the points.
        let later = [raw.evlr.map(|evlr| evlr.start_of_first_evlr), raw.start_of_waveform_data_packet_record];
        let end = later.into_iter().flatten().filter(|&start| start > 0).fold(bytes.len() as u64, u64::min);
        let declared = header.number_of_points();
        let used = u64::from(raw.offset_to_point_data) + declared * u64::from(format.len());
        let rest = bytes.get(used as usize..end as usize).unwrap_or_default();
        let holds_more = rest.len() >= usize::from(format.len()) && !crate::text::is_padding(rest);
        ensure!(!holds_more, "it holds more than the {declared} points that it declares");
        return Ok(LazParallelism::No);
    }

    let description = header.laz_vlr().map_err(Error::from_display)?;
    let number = las::point::Format { is_compressed: false, ..*format }.to_u8().map_err(Error::from_display)?;
    let usual =
        LazItemRecordBuilder::default_for_point_format_id(number, format.extra_bytes).map_err(Error::from_display)?;
    let shape = |part: &LazItem| (part.item_type(), part.size());
    ensure!(
        description.items().iter().map(shape).eq(usual.iter().map(shape)),
        "it is compressed as another point format"
    );

    // A writer that could not go back puts the table's offset at the end.
    let start = raw.offset_to_point_data;
    let chunks = &mut from(bytes, raw.offset_to_point_data.into())?;
    let offset = Some(next::<i64>(chunks)?).filter(|&offset| offset > start.into());
    let table = from(bytes, offset.map_or_else(|| item(&bytes[bytes.len() - 8..], 0), |offset| offset as u64))?;
    let [_, chunk_count] = next::<[u32; 2]>(&mut &table[..])?;
    ensure!(chunk_count as usize <= bytes.len() / 16, "it claims {chunk_count} chunks");
    let table = ChunkTable::read(&mut Cursor::new(table), description.uses_variable_size_chunks())
        .map_err(Error::from_display)?;

    let point_bytes = usize::from(format.len());
    let layer_count = usual.iter().map(layers).sum();
    let mut room = 0u64;
    let mut largest = 0;
    for entry in table.as_ref() {
        let chunk = &mut take(chunks, entry.byte_count as usize, 1)?;
        let points =
            if description.uses_variable_size_chunks() { entry.point_count } else { description.chunk_size().into() };
        room = room.saturating_add(points);
        largest = largest.max(points as usize);
        if layer_count > 0 && points > 0 && !chunk.is_empty() {
            // The first point is not compressed, and the number of points follows it.
            take(chunk, 1, point_bytes + 4)?;
            let sizes = take(chunk, layer_count, 4)?;
            take(chunk, (0..layer_count).map(|layer| item::<u32>(sizes, layer) as usize).sum(), 1)?;
        }
    }
    ensure!(room >= header.number_of_points(), "its chunks hold too few points");
    let fits = largest.saturating_mul(point_bytes) <= expansion_limit(bytes.len());
    Ok(if fits { LazParallelism::Yes } else { LazParallelism::No })
}
