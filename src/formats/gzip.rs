//! One gzip member that all cores write and read.
//!
//! As in pigz, blocks are compressed apart and each ends on a byte, so together they are an ordinary stream. The
//! header's extra field lists their lengths, as the subfield `T1`: a little-endian `u32` for each. Other readers skip it.

use crate::files;
use flate2::bufread::{GzDecoder, MultiGzDecoder};
use flate2::{Compress, Compression, Crc, Decompress, FlushCompress, FlushDecompress};
use rayon::prelude::*;
use std::io::Write;
use tetrascope_core::compute::{Progress, zeroed_vec};
use tetrascope_core::error::{Error, Result, ensure};

const INDEX_ID: [u8; 2] = *b"T1";
/// Of all but the last, before compression.
const BLOCK_BYTES: usize = 1 << 20;
/// A final block of fixed codes with nothing in it.
const END_OF_STREAM: [u8; 2] = [3, 0];
const HAS_EXTRA: u8 = 4;
const HAS_COMMENT: u8 = 16;
const UNKNOWN_SYSTEM: u8 = 255;

fn checksum(plain: &[u8]) -> u32 {
    let of_block = |block: &[u8]| {
        let mut sum = Crc::new();
        sum.update(block);
        sum
    };
    let sums: Vec<Crc> = plain.par_chunks(BLOCK_BYTES).map(of_block).collect();
    let mut whole = Crc::new();
    for sum in &sums {
        whole.combine(sum);
    }
    whole.sum()
}

fn deflate(block: &[u8]) -> Result<Vec<u8>> {
    // Stored blocks, which deflate falls back on, add five bytes to every few thousand.
    let mut packed = Vec::with_capacity(block.len() + block.len() / 8 + 64);
    let mut compressor = Compress::new(Compression::new(2), false);
    compressor.compress_vec(block, &mut packed, FlushCompress::Sync).map_err(Error::from_display)?;
    ensure!(packed.len() < packed.capacity(), "a block grew too much in compression");
    packed.shrink_to_fit();
    Ok(packed)
}

/// The comment must hold no zero byte.
pub fn write(out: &mut dyn Write, plain: &[u8], comment: Option<&str>, progress: &Progress) -> Result<()> {
    let pack = |block| progress.check().and_then(|()| deflate(block));
    let blocks = plain.par_chunks(BLOCK_BYTES).map(pack).collect::<Result<Vec<_>>>()?;
    // Past 16 GB the index does not fit.
    let extra_bytes = u16::try_from(4 + 4 * blocks.len()).ok();
    let flags = extra_bytes.map_or(0, |_| HAS_EXTRA) | comment.map_or(0, |_| HAS_COMMENT);
    out.write_all(&[0x1F, 0x8B, 8, flags, 0, 0, 0, 0, 0, UNKNOWN_SYSTEM])?;
    if let Some(bytes) = extra_bytes {
        out.write_all(&[bytes.to_le_bytes(), INDEX_ID, (bytes - 4).to_le_bytes()].concat())?;
        for block in &blocks {
            out.write_all(&(block.len() as u32).to_le_bytes())?;
        }
    }
    if let Some(comment) = comment {
        write!(out, "{comment}\0")?;
    }
    for block in &blocks {
        out.write_all(block)?;
    }
    out.write_all(&END_OF_STREAM)?;
    out.write_all(&checksum(plain).to_le_bytes())?;
    Ok(out.write_all(&(plain.len() as u32).to_le_bytes())?)
}

/// A member's blocks, by its index, and the two numbers of its trailer.
struct Indexed<'a> {
    blocks: Vec<&'a [u8]>,
    checksum: u32,
    length: usize,
}

impl<'a> Indexed<'a> {
    fn of(file: &'a [u8]) -> Option<Self> {
        let decoder = GzDecoder::new(file);
        let index = decoder.header()?.extra()?.strip_prefix(&INDEX_ID)?.get(2..)?;
        let mut rest = *decoder.get_ref();
        let mut blocks = Vec::new();
        for &length in index.as_chunks().0 {
            blocks.push(rest.split_off(..u32::from_le_bytes(length) as usize)?);
        }
        let (&[checksum, length], []) = rest.strip_prefix(&END_OF_STREAM)?.as_chunks() else { return None };
        // The trailer has only the lowest 32 bits of the length.
        let before_last = blocks.len().checked_sub(1)? * BLOCK_BYTES;
        let last = u32::from_le_bytes(length).wrapping_sub(before_last as u32) as usize;
        let length = before_last + last;
        let is_plausible = (1..=BLOCK_BYTES).contains(&last) && length <= files::expansion_limit(file.len());
        is_plausible.then_some(Self { blocks, checksum: u32::from_le_bytes(checksum), length })
    }

    fn inflate(&self, progress: &Progress) -> Result<Vec<u8>> {
        let mut plain = zeroed_vec(self.length)?;
        plain.par_chunks_mut(BLOCK_BYTES).zip(&self.blocks).try_for_each(|(block, packed)| {
            progress.check()?;
            let inflated = Decompress::new(false).decompress(packed, block, FlushDecompress::Sync);
            ensure!(inflated.is_ok(), "the compressed data is corrupt");
            Ok(())
        })?;
        ensure!(checksum(&plain) == self.checksum, "the compressed data is corrupt: its checksum is wrong");
        Ok(plain)
    }
}

/// Any gzip file, and on all cores if it has the index.
pub fn read(file: &[u8], progress: &Progress) -> Result<Vec<u8>> {
    match Indexed::of(file) {
        Some(indexed) => indexed.inflate(progress),
        None => files::unpack(MultiGzDecoder::new(file), file.len(), progress),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn any_reader_unpacks_the_blocks_and_damage_is_found() -> Result<()> {
        let progress = &Progress::default();
        let random = &mut fastrand::Rng::with_seed(3);
        for (length, largest) in [(1, 9), (BLOCK_BYTES, 255), (2 * BLOCK_BYTES + 77, 9)] {
            let plain: Vec<u8> = (0..length).map(|_| random.u8(..=largest)).collect();
            let mut file = Vec::new();
            write(&mut file, &plain, Some("note"), progress)?;
            let mut decoder = GzDecoder::new(&file[..]);
            let mut serial = Vec::new();
            decoder.read_to_end(&mut serial)?;
            assert!(serial == plain && decoder.header().unwrap().comment() == Some(b"note"));
            assert!(Indexed::of(&file).is_some() && read(&file, progress)? == plain);
            let checksum_byte = file.len() - 6;
            file[checksum_byte] ^= 1;
            assert!(read(&file, progress).is_err() && read(&file[..file.len() / 2], progress).is_err());
        }
        Ok(())
    }
}
