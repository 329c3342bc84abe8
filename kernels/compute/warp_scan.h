// Prefix sums across a warp and a block. Sums saturate, so an overflow shows as the largest value.
#pragma once
#include "../prelude.h"

INLINE u32 saturating_add(u32 a, u32 b) { return a + least(b, ~a); }

#if ON_GPU
// Returns the sum over the lanes before this one, and sets `total` to that over all lanes.
INLINE u32 warp_prefix(u32 value, u32& total) {
    u32 lane = threadIdx.x % 32;
    UNROLL
    for (u32 gap = 1; gap < 32; gap *= 2) {
        u32 below = __shfl_up_sync(ALL_LANES, value, gap);
        if (lane >= gap) {
            value = saturating_add(value, below);
        }
    }
    total = __shfl_sync(ALL_LANES, value, 31);
    u32 before = __shfl_up_sync(ALL_LANES, value, 1);
    return lane ? before : 0;
}

// Given each warp's total, returns the sum over the warps before this one, and sets `total` to that over all.
INLINE u32 warps_before(u32 warp_total, u32& total) {
    __shared__ u32 totals[32];
    u32 lane = threadIdx.x % 32;
    u32 warp = threadIdx.x / 32;
    __syncthreads();
    if (lane == 0) {
        totals[warp] = warp_total;
    }
    __syncthreads();
    return __shfl_sync(ALL_LANES, warp_prefix(lane < blockDim.x / 32 ? totals[lane] : 0, total), warp);
}

INLINE u32 block_prefix(u32 value, u32& total) {
    u32 warp_total;
    u32 in_warp = warp_prefix(value, warp_total);
    return saturating_add(in_warp, warps_before(warp_total, total));
}
#endif
