//! Checks the lengths in compressed points against the file's size. The `laz` crate allocates whatever those say, and a
//! failed allocation ends the process.

use super::record::PointFormat;
use crate::bytes::{item, next, take};
use crate::files::expansion_limit;
use laz::laszip::ChunkTable;
use laz::{LazItem, LazItemRecordBuilder, LazItemType, LazVlr};
use std::io::Cursor;
use tetrascope_core::error::{Error, Result, ensure, failure};

pub fn from(bytes: &[u8], offset: u64) -> Result<&[u8]> {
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

/// For `count` records of `length` bytes from `start` on. Returns whether chunks may be decompressed side by side, which
/// takes memory for all the points that one could hold.
pub fn check(
    bytes: &[u8],
    start: u32,
    description: &LazVlr,
    format: PointFormat,
    length: usize,
    count: usize,
) -> Result<bool> {
    let extra_bytes = (length - format.record_length()) as u16;
    let usual =
        LazItemRecordBuilder::default_for_point_format_id(format.0, extra_bytes).map_err(Error::from_display)?;
    let shape = |part: &LazItem| (part.item_type(), part.size());
    ensure!(
        description.items().iter().map(shape).eq(usual.iter().map(shape)),
        "it is compressed as another point format"
    );

    // A writer that could not go back puts the table's offset at the end.
    let chunks = &mut from(bytes, start.into())?;
    let offset = Some(next::<i64>(chunks)?).filter(|&offset| offset > start.into());
    let table = from(bytes, offset.map_or_else(|| item(&bytes[bytes.len() - 8..], 0), |offset| offset as u64))?;
    let [_, chunk_count] = next::<[u32; 2]>(&mut &table[..])?;
    ensure!(chunk_count as usize <= bytes.len() / 16, "it claims {chunk_count} chunks");
    let table = ChunkTable::read(&mut Cursor::new(table), description.uses_variable_size_chunks())
        .map_err(Error::from_display)?;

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
            take(chunk, 1, length + 4)?;
            let sizes = take(chunk, layer_count, 4)?;
            take(chunk, (0..layer_count).map(|layer| item::<u32>(sizes, layer) as usize).sum(), 1)?;
        }
    }
    ensure!(room >= count as u64, "its chunks hold too few points");
    Ok(largest.saturating_mul(length) <= expansion_limit(bytes.len()))
}
