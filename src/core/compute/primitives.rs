//! Sort, scan, reduce, compact and gather. None depends on the order in which threads run.

use super::kernels::{REDUCE_TILE, SCAN_TILE, SORT_DIGIT_BITS, SORT_TILE};
use super::{Array, Buffer, Device, Ptr, kernel_struct, launch};
use crate::error::Result;
use bytemuck::Pod;
use glam::Vec3;
use std::ops::Range;

impl Device {
    /// Sorts stably by the lowest `bits` bits of the keys, and returns keys and values. Without `values`, each key
    /// carries its index. The inputs are left as they are.
    pub fn sort(&self, keys: &Buffer<u32>, values: Option<&Buffer<u32>>, bits: u32) -> Result<[Buffer<u32>; 2]> {
        self.sort_owned(keys.clone(), values.cloned(), 0..bits.max(1))
    }

    /// The same by a range of bits, which is not empty. The inputs are freed as soon as they have been read.
    pub fn sort_owned(
        &self,
        mut keys: Buffer<u32>,
        mut values: Option<Buffer<u32>>,
        bits: Range<u32>,
    ) -> Result<[Buffer<u32>; 2]> {
        let count = keys.count();
        let tiles = count.div_ceil(SORT_TILE);
        let width = bits.end - bits.start;
        let passes = width.div_ceil(SORT_DIGIT_BITS);
        let counts = self.buffer::<u32>((tiles + 1) << SORT_DIGIT_BITS)?;
        for pass in 0..passes {
            let shift = bits.start + width * pass / passes;
            let bits = bits.start + width * (pass + 1) / passes - shift;
            let sorted_keys = self.buffer(count)?;
            let sorted_values = self.buffer(count)?;
            let pass = kernel_struct!(SortPass { keys, counts, count, tiles, shift, bits, drops_none: 0 });
            launch!(self, tiles, sort_count { pass })?;
            launch!(self, 1 << bits, sort_offsets { pass })?;
            launch!(self, tiles, sort_scatter { pass, values, sorted_keys, sorted_values })?;
            keys = sorted_keys;
            values = Some(sorted_values);
        }
        Ok([keys, values.expect("there is at least one pass")])
    }

    /// Sorts by the lowest digit only, and drops the keys that are `NONE`. The others start the first buffer, and their
    /// indices the second.
    pub fn sort_present_by_digit(&self, keys: &Buffer<u32>) -> Result<[Buffer<u32>; 2]> {
        let count = keys.count();
        let tiles = count.div_ceil(SORT_TILE);
        let bits = SORT_DIGIT_BITS;
        let counts = self.buffer::<u32>((tiles + 1) << bits)?;
        let sorted_keys = self.buffer(count)?;
        let sorted_values = self.buffer(count)?;
        let pass = kernel_struct!(SortPass { keys, counts, count, tiles, shift: 0, bits, drops_none: 1 });
        launch!(self, tiles, sort_count { pass })?;
        launch!(self, 1 << bits, sort_offsets { pass })?;
        launch!(self, tiles, sort_scatter_present { pass, sorted_keys, sorted_values })?;
        Ok([sorted_keys, sorted_values])
    }

    /// Replaces counts by the sums of those before them. The last element is spare, and receives the total.
    /// Sums saturate at `u32::MAX`.
    pub fn scan(&self, values: &Buffer<u32>) -> Result<()> {
        let count = values.count() - 1;
        match count.div_ceil(SCAN_TILE) {
            0 => self.fill(values, 0),
            1 => launch!(self, 1, scan_finish { values, count, offsets: Ptr::NULL }),
            tiles => {
                let totals = self.buffer(tiles + 1)?;
                launch!(self, tiles, scan_totals { values, count, totals })?;
                self.scan(&totals)?;
                launch!(self, tiles, scan_finish { values, count, offsets: totals })
            }
        }
    }

    /// Scans, and waits for the total.
    pub fn scan_total(&self, values: &Buffer<u32>) -> Result<u32> {
        self.scan(values)?;
        values.last()
    }

    /// The indices of the flags whose lowest bit is set, in order.
    pub fn compact(&self, flags: &Buffer<u8>) -> Result<Buffer<u32>> {
        let count = flags.count();
        let tiles = flags.count().div_ceil(SCAN_TILE);
        let totals = self.buffer(tiles + 1)?;
        launch!(self, tiles, compact_totals { flags, count, totals })?;
        let kept = self.buffer(self.scan_total(&totals)?)?;
        launch!(self, tiles, compact_finish { flags, count, offsets: totals, kept })?;
        Ok(kept)
    }

    /// The sum of each column of a table.
    pub fn sum<const WIDTH: usize>(&self, rows: &Buffer<f64>) -> Result<[f64; WIDTH]> {
        let mut rows = rows.clone();
        let width = WIDTH as u32;
        while rows.len() > WIDTH {
            let count = (rows.len() / WIDTH) as u32;
            let sums = self.buffer(count.div_ceil(REDUCE_TILE) * width)?;
            launch!(self, count.div_ceil(REDUCE_TILE), reduce_sums { rows, count, width, sums })?;
            rows = sums;
        }
        Ok(rows.to_vec()?.try_into().unwrap_or([0.0; WIDTH]))
    }

    /// The lowest and highest corner of the points' box; zeros for no points.
    pub fn bounds(&self, points: &Buffer<Vec3>) -> Result<[Vec3; 2]> {
        let mut points = points.clone();
        loop {
            let tiles = points.count().div_ceil(REDUCE_TILE);
            let corners = self.buffer(2 * tiles)?;
            launch!(self, tiles, reduce_bounds { points, count: points.count(), corners })?;
            if tiles <= 1 {
                return Ok(corners.to_vec()?.try_into().unwrap_or_default());
            }
            points = corners;
        }
    }

    /// `source[indices[i]]` for each `i`.
    pub fn gather<T: Pod + Send + Sync>(&self, source: &Buffer<T>, indices: &Buffer<u32>) -> Result<Buffer<T>> {
        self.gather_rows(source, 1, indices)
    }

    /// The same for a table with `width` elements a row.
    pub fn gather_rows<T: Pod + Send + Sync>(
        &self,
        source: &Buffer<T>,
        width: usize,
        indices: &Buffer<u32>,
    ) -> Result<Buffer<T>> {
        const { assert!(size_of::<T>().is_multiple_of(4)) };
        let words = (width * size_of::<T>() / 4) as u32;
        let gathered = self.buffer::<T>(indices.len() * width)?;
        let source = source.cast::<u32>();
        let target = gathered.cast::<u32>();
        match u32::try_from(target.len()) {
            Ok(count) if words > 4 && (self.is_cuda() || self.is_stressed) => {
                launch!(self, count, gather_wide { source, indices, words, gathered: target })?
            }
            _ => launch!(self, indices.count(), gather_words { source, indices, words, gathered: target })?,
        }
        Ok(gathered)
    }

    /// For each of `0..len`, its place in `indices`, or `NONE`.
    pub fn invert(&self, indices: &Buffer<u32>, len: u32) -> Result<Buffer<u32>> {
        let new_indices = if len == indices.count() { self.buffer(len)? } else { self.filled(len, 0xFF)? };
        launch!(self, indices.count(), invert_indices { indices, new_indices })?;
        Ok(new_indices)
    }

    /// The numbers `0..len`.
    pub fn count_up(&self, len: u32) -> Result<Buffer<u32>> {
        let indices = self.buffer(len)?;
        launch!(self, len, count_up { indices })?;
        Ok(indices)
    }

    /// At most `most` elements from all over an array, for statistics. Only those cross to the host.
    pub fn sample<T: Pod + Send + Sync>(&self, array: &Array<T>, most: usize) -> Result<Vec<T>> {
        let indices = sample_indices(array.len(), most);
        match array.resident(self) {
            Some(buffer) => self.gather(buffer, &self.upload(&indices)?)?.to_vec(),
            None => array.host().map(|values| indices.iter().map(|&index| values[index as usize]).collect()),
        }
    }
}

/// At most `most` of `0..len`: one from each stretch, at random so that a lattice's rows do not alias with the stride.
pub fn sample_indices(len: usize, most: usize) -> Vec<u32> {
    let count = len.min(most) as u64;
    let len = len as u64;
    let mut random = fastrand::Rng::with_seed(0);
    (0..count).map(|n| random.u64(n * len / count..(n + 1) * len / count) as u32).collect()
}
