// Exclusive prefix sums and compaction: total each tile, scan the totals, then finish each tile from its offset.
#include "warp_scan.h"

CONSTANT(SCAN_TILE, 4096);
constexpr u32 ROUNDS = SCAN_TILE / 256;

INLINE u32 summand(u32 count) { return count; }
// Of a flag, only the lowest bit counts.
INLINE u32 summand(u8 flag) { return flag & 1; }

template <class T> INLINE void total_tile(const T* values, u32 count, u32* totals, u32 tile) {
    u32 first = tile * SCAN_TILE;
    u32 size = least(SCAN_TILE, count - first);
    u32 total = 0;
#if ON_GPU
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        u32 item = round * 256 + threadIdx.x;
        total = saturating_add(total, item < size ? summand(values[first + item]) : 0);
    }
#else
    u64 wide = 0;
    FOR_ITEMS(item, size) {
        wide += summand(values[first + item]);
    }
    total = least(wide, u64(NONE));
#endif
    total = block_fold(total, [](u32 a, u32 b) { return saturating_add(a, b); });
    if (is_block_leader()) {
        totals[tile] = total;
    }
}

// Calls `use(index, value, sum of all earlier values)` for each element of a tile.
template <class T, class Use> INLINE void scan_tile(const T* values, u32 count, u32 offset, u32 tile, Use use) {
    u32 first = tile * SCAN_TILE;
    u32 size = least(SCAN_TILE, count - first);
#if ON_GPU
    // A warp takes a contiguous run, 32 elements a round, so that its loads coalesce.
    u32 start = threadIdx.x / 32 * 32 * ROUNDS + threadIdx.x % 32;
    u32 value[ROUNDS];
    u32 before[ROUNDS];
    u32 running = 0;
    u32 total;
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        value[round] = start + 32 * round < size ? summand(values[first + start + 32 * round]) : 0;
    }
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        before[round] = saturating_add(running, warp_prefix(value[round], total));
        running = saturating_add(running, total);
    }
    offset = saturating_add(offset, warps_before(running, total));
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        if (start + 32 * round < size) {
            use(first + start + 32 * round, value[round], saturating_add(offset, before[round]));
        }
    }
#else
    u64 wide = offset;
    FOR_ITEMS(item, size) {
        u32 value = summand(values[first + item]);
        use(first + item, value, u32(least(wide, u64(NONE))));
        wide += value;
    }
#endif
}

BLOCK_KERNEL(scan_totals, 256, const u32* values, u32 count, u32* totals) { total_tile(values, count, totals, block); }

// The total goes to `values[count]`.
BLOCK_KERNEL(scan_finish, 256, u32* values, u32 count, const u32* offsets) {
    scan_tile(values, count, offsets ? offsets[block] : 0, block, [&](u32 index, u32 value, u32 before) {
        values[index] = before;
        if (index + 1 == count) {
            values[count] = saturating_add(before, value);
        }
    });
}

BLOCK_KERNEL(compact_totals, 256, const u8* flags, u32 count, u32* totals) { total_tile(flags, count, totals, block); }

BLOCK_KERNEL(compact_finish, 256, const u8* flags, u32 count, const u32* offsets, u32* kept) {
    scan_tile(flags, count, offsets[block], block, [&](u32 index, u32 flag, u32 before) {
        if (flag) {
            kept[before] = index;
        }
    });
}
