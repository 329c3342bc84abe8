//! Merges equal positions, through a hash table that all threads fill. A slot ends up with the lowest index of its
//! position whichever came first, so the result does not depend on the threads.

use glam::DVec3;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const EMPTY: u32 = u32::MAX;

fn bits_of(position: DVec3) -> [u64; 3] {
    // Adding zero makes -0 equal to 0.
    (position + 0.0).to_array().map(f64::to_bits)
}

fn hash(bits: [u64; 3]) -> usize {
    let mut hash = 0u64;
    for word in bits {
        hash = (hash ^ word ^ word >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        hash ^= hash >> 32;
    }
    hash as usize
}

/// Returns the first of each position in their order, and for every position its number among those.
pub fn weld(count: usize, position: impl Fn(usize) -> DVec3 + Sync) -> (Vec<u32>, Vec<u32>) {
    let length = (count + count / 4 + 1).min(EMPTY as usize);
    let slots: Vec<AtomicU32> = (0..length).into_par_iter().map(|_| AtomicU32::new(EMPTY)).collect();
    let insert = |index: usize| {
        let own = bits_of(position(index));
        let mut slot = hash(own) % length;
        while let Err(holder) = slots[slot].compare_exchange(EMPTY, index as u32, Relaxed, Relaxed) {
            if bits_of(position(holder as usize)) == own {
                slots[slot].fetch_min(index as u32, Relaxed);
                break;
            }
            slot = (slot + 1) % length;
        }
        slot as u32
    };
    let mut numbers: Vec<u32> = (0..count).into_par_iter().map(insert).collect();
    let slot_of = |index: u32| &slots[numbers[index as usize] as usize];
    let kept: Vec<u32> =
        (0..count as u32).into_par_iter().filter(|&index| slot_of(index).load(Relaxed) == index).collect();
    kept.par_iter().enumerate().for_each(|(number, &index)| slot_of(index).store(number as u32, Relaxed));
    numbers.par_iter_mut().for_each(|slot| *slot = slots[*slot as usize].load(Relaxed));
    (kept, numbers)
}
