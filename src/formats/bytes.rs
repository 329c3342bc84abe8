//! Little-endian values from binary files, with every length checked.

use bytemuck::Pod;
use tetrascope_core::error::{Result, failure};

/// Takes `count` items of `size` bytes off the front.
pub fn take<'a>(bytes: &mut &'a [u8], count: usize, size: usize) -> Result<&'a [u8]> {
    bytes.split_off(..count.saturating_mul(size)).ok_or_else(|| failure!("the file is cut short"))
}

pub fn next<T: Pod>(bytes: &mut &[u8]) -> Result<T> {
    take(bytes, 1, size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

/// Item `index` of bytes whose length has been checked.
pub fn item<T: Pod>(bytes: &[u8], index: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[index * size_of::<T>()..][..size_of::<T>()])
}
