//! The CPU back end: recycled blocks of memory, and kernels spread over rayon's threads.

use super::{Kernel, Progress};
use crate::error::Result;
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::Arc;

/// Freed blocks past this total go back to the system.
const POOL_BYTES: usize = 512 << 20;
/// Smaller blocks are left to the allocator, which recycles them well.
const POOLED_FROM_BYTES: usize = 64 << 10;

/// Keeps large freed blocks, whose pages would otherwise fault again on every use.
#[derive(Default)]
pub struct Pool(Mutex<Vec<Vec<u128>>>);

pub struct Block {
    words: Vec<u128>,
    pool: Arc<Pool>,
}

impl Pool {
    pub fn allocate(self: &Arc<Self>, bytes: usize, dirty: bool) -> Result<Block> {
        let len = bytes.div_ceil(16).max(1);
        let mut free = self.0.lock();
        let fitting = free.iter().position(|words| (len..=len + len / 2).contains(&words.len()));
        let mut words = match fitting {
            Some(index) => free.remove(index),
            None => super::zeroed_vec(len)?,
        };
        drop(free);
        if dirty {
            // Device memory starts dirty, so the tests' memory does too.
            words.fill(u128::from_ne_bytes([0xF7; 16]));
        }
        Ok(Block { words, pool: self.clone() })
    }

    pub fn trim(&self) {
        self.0.lock().clear();
    }
}

impl Block {
    pub fn address(&mut self) -> u64 {
        self.words.as_mut_ptr() as u64
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.words.len() * 16 >= POOLED_FROM_BYTES {
            let mut free = self.pool.0.lock();
            free.push(std::mem::take(&mut self.words));
            while free.iter().map(|words| words.len() * 16).sum::<usize>() > POOL_BYTES {
                free.remove(0);
            }
        }
    }
}

/// Whether the processor has every instruction that the build script allows the AVX2 build.
#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("f16c")
}

#[cfg(not(target_arch = "x86_64"))]
fn has_avx2() -> bool {
    false
}

pub fn launch<K: Kernel>(count: u32, kernel: &K, progress: &Progress) -> Result<()> {
    let entry = if has_avx2() { K::INFO.host_avx2 } else { K::INFO.host };
    let threads = rayon::current_num_threads() as u32;
    let (smallest, largest) = if K::INFO.per_block { (1, 64) } else { (32, 4096) };
    let chunk = (count / (8 * threads)).clamp(smallest, largest);
    let run = |index: u32| {
        progress.check()?;
        let first = index * chunk;
        // SAFETY: `K` has the layout that the kernel expects, and its pointers borrow live buffers.
        unsafe { entry(std::ptr::from_ref(kernel).cast(), first, first + chunk.min(count - first)) };
        Ok(())
    };
    let mut chunks = 0..count.div_ceil(chunk);
    if threads == 1 || chunks.len() == 1 { chunks.try_for_each(run) } else { chunks.into_par_iter().try_for_each(run) }
}
