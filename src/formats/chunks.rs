//! The one way in which text and records are cut into chunks, so that all cores read and write them.
//!
//! Chunks have fixed sizes and are joined in order, so the number of threads changes no byte.

use bytemuck::Pod;
use rayon::prelude::*;
use std::io::{self, Write};
use tetrascope_core::compute::{Progress, zeroed_vec};
use tetrascope_core::error::Result;

const CHUNK_BYTES: usize = 1 << 20;
const ROWS_PER_CHUNK: usize = 4096;
/// These are formatted while those before them are written.
const CHUNKS_PER_BATCH: usize = 64;

/// Cuts between lines, but not after one that ends in a backslash, which in some formats runs on.
fn of_lines(mut text: &str) -> Vec<&str> {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let bytes = text.as_bytes();
        let mut ends = memchr::memchr2_iter(b'\n', b'\r', bytes.get(CHUNK_BYTES..).unwrap_or_default());
        let end = ends.find(|length| !matches!(bytes[CHUNK_BYTES + length - 1], b'\\' | b'\r'));
        let (chunk, rest) = text.split_at(end.map_or(text.len(), |length| CHUNK_BYTES + length));
        chunks.push(chunk);
        text = rest;
    }
    chunks
}

/// What `parse` makes of each chunk of whole lines. The error is that of the first chunk that has one.
pub fn parse_lines<'a, T: Send>(
    text: &'a str,
    progress: &Progress,
    parse: impl Fn(&'a str) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let parse = |chunk| progress.check().and_then(|()| parse(chunk));
    let parts: Vec<Result<T>> = of_lines(text).into_par_iter().map(parse).collect();
    parts.into_iter().collect()
}

/// The parts end to end.
pub fn join<'a, T: Pod + Send + Sync>(parts: impl IntoIterator<Item = &'a [T]>) -> Result<Vec<T>> {
    let parts: Vec<&[T]> = parts.into_iter().collect();
    let mut whole = zeroed_vec(parts.iter().map(|part| part.len()).sum())?;
    let mut rest = &mut whole[..];
    let places: Vec<_> = parts.iter().filter_map(|part| rest.split_off_mut(..part.len())).collect();
    places.into_par_iter().zip(parts).for_each(|(place, part)| place.copy_from_slice(part));
    Ok(whole)
}

/// `row` appends the bytes of the row with an index.
pub fn write_rows(
    out: &mut dyn Write,
    count: usize,
    row: impl Fn(usize, &mut Vec<u8>) -> io::Result<()> + Sync,
) -> Result<()> {
    let format_batch = |first: usize, chunks: &mut [Vec<u8>]| {
        chunks.par_iter_mut().enumerate().try_for_each(|(number, bytes)| {
            bytes.clear();
            let start = first + number * ROWS_PER_CHUNK;
            (start..count.min(start + ROWS_PER_CHUNK)).try_for_each(|index| row(index, bytes))
        })
    };
    let mut ready = vec![Vec::new(); CHUNKS_PER_BATCH];
    let mut next = ready.clone();
    let batch_rows = CHUNKS_PER_BATCH * ROWS_PER_CHUNK;
    format_batch(0, &mut ready)?;
    for first in (0..count).step_by(batch_rows) {
        let mut formatted = Ok(());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| formatted = format_batch(first + batch_rows, &mut next));
            ready.iter().try_for_each(|bytes| out.write_all(bytes))
        })?;
        formatted?;
        std::mem::swap(&mut ready, &mut next);
    }
    Ok(())
}
