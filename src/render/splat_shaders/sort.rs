//! Prefix sums and a stable radix sort, by `shaders/splats/scan.wgsl` and `sort.wgsl`.

use super::recorder::{GROUP_SIZE, Recorder};
use crate::pipeline::{Shader, shader};
use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use std::ops::Range;
use tetrascope_core::error::Result;

const SCAN: Shader = shader!("splats/groups", "splats/scan");
const SORT: Shader = shader!("splats/groups", "splats/sort");
const DIGIT_BITS: u32 = 8;
const KEYS_PER_TILE: u32 = 8 * GROUP_SIZE;

/// Keys, and the value of each.
pub type Sorted = [wgpu::Buffer; 2];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SortParams {
    count: u32,
    tiles: u32,
    shift: u32,
    mask: u32,
    has_values: u32,
}

impl Recorder {
    /// Replaces each row of `length` counts by the sums of those before them, which saturate. A spare word after each row
    /// gets its total.
    pub fn scan_rows(&self, rows: &wgpu::Buffer, row_count: u32, length: u32) {
        self.run(SCAN, "main", length, &[Some(rows)], UVec2::new(row_count, 1));
    }

    /// Two places for `count` keys and values, between which a sort goes to and fro.
    pub fn sort_buffers(&self, names: [&'static str; 4], count: u32) -> Result<[Sorted; 2]> {
        let [a, b, c, d] = names.map(|name| self.scratch(name, 4 * count as usize));
        Ok([[a?, b?], [c?, d?]])
    }

    /// Drops the keys that are `NONE`. Without values, each key carries its index.
    fn sort_digit(
        &self,
        keys: &wgpu::Buffer,
        values: Option<&wgpu::Buffer>,
        count: u32,
        bits: Range<u32>,
        [sorted_keys, sorted_values]: &Sorted,
    ) -> Result<()> {
        let tiles = count.div_ceil(KEYS_PER_TILE);
        let digits = 1 << bits.len();
        let counts = self.scratch("digit counts", 4 * (tiles as usize + 1) * digits as usize)?;
        let params =
            SortParams { count, tiles, shift: bits.start, mask: digits - 1, has_values: values.is_some().into() };
        self.run_per_item(SORT, "count_digits", params, &[Some(keys), Some(&counts)], tiles * GROUP_SIZE);
        self.scan_rows(&counts, digits, tiles);
        let buffers = [keys, &counts, values.unwrap_or(keys), sorted_keys, sorted_values];
        self.run_per_item(SORT, "scatter", params, &buffers.map(Some), tiles * GROUP_SIZE);
        Ok(())
    }

    /// Sorts what is in the first of the two places.
    pub fn sort(&self, [mut from, mut to]: [Sorted; 2], count: u32, bits: Range<u32>) -> Result<Sorted> {
        let width = bits.end - bits.start;
        let passes = width.div_ceil(DIGIT_BITS);
        for pass in 0..passes {
            let digit = bits.start + width * pass / passes..bits.start + width * (pass + 1) / passes;
            self.sort_digit(&from[0], Some(&from[1]), count, digit, &to)?;
            std::mem::swap(&mut from, &mut to);
        }
        Ok(from)
    }

    /// Of `count` keys, sorts the `present` that are not `NONE`, with their indices. The keys are left as they are.
    pub fn sort_present(
        &self,
        keys: &wgpu::Buffer,
        count: u32,
        present: u32,
        bits: u32,
        places: [Sorted; 2],
    ) -> Result<Sorted> {
        self.sort_digit(keys, None, count, 0..DIGIT_BITS, &places[0])?;
        self.sort(places, present, DIGIT_BITS..bits)
    }
}
