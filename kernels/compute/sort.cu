// One pass of a stable least-significant-digit radix sort of key-value pairs: count digits a tile, scan the counts,
// scatter. No block waits for another. Keys are ranked by warp votes, as in Adinets and Merrill's Onesweep (2022).
#include "warp_scan.h"

CONSTANT(SORT_TILE, 4096);
CONSTANT(SORT_DIGIT_BITS, 8);
constexpr u32 DIGITS = 1 << SORT_DIGIT_BITS;
constexpr u32 ROUNDS = SORT_TILE / DIGITS;
constexpr u32 WARPS = DIGITS / 32;

// `counts` has a row a digit: one entry a tile, then the row's total. With `drops_none`, keys that are NONE are left
// out.
SHARED_STRUCT(SortPass, 8, const u32* keys, u32* counts, u32 count, u32 tiles, u32 shift, u32 bits, u32 drops_none);

INLINE u32 digit_of(const SortPass& pass, u32 key) { return key >> pass.shift & ((1u << pass.bits) - 1); }
INLINE u32* row_of(const SortPass& pass, u32 digit) { return pass.counts + u64(digit) * (pass.tiles + 1); }

BLOCK_KERNEL(sort_count, 256, SortPass pass) {
    SHARED u32 seen[DIGITS];
    u32 first = block * SORT_TILE;
    u32 size = least(SORT_TILE, pass.count - first);
    FOR_ITEMS(digit, DIGITS) {
        seen[digit] = 0;
    }
    sync_block();
#if ON_GPU
    u32 keys[ROUNDS];
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        keys[round] = pass.keys[first + least(round * DIGITS + threadIdx.x, size - 1)];
    }
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        if (round * DIGITS + threadIdx.x < size && !(pass.drops_none && keys[round] == NONE)) {
            block_add(&seen[digit_of(pass, keys[round])], 1u);
        }
    }
#else
    FOR_ITEMS(item, size) {
        u32 key = pass.keys[first + item];
        seen[digit_of(pass, key)] += !(pass.drops_none && key == NONE);
    }
#endif
    sync_block();
    FOR_ITEMS(digit, 1u << pass.bits) {
        row_of(pass, digit)[block] = seen[digit];
    }
}

BLOCK_KERNEL(sort_offsets, 1024, SortPass pass) {
    u32* row = row_of(pass, block);
    u32 running = 0;
#if ON_GPU
    for (u32 first = 0; first < pass.tiles; first += blockDim.x) {
        u32 tile = first + threadIdx.x;
        u32 total;
        u32 before = block_prefix(tile < pass.tiles ? row[tile] : 0, total);
        if (tile < pass.tiles) {
            row[tile] = running + before;
        }
        running += total;
    }
#else
    FOR_ITEMS(tile, pass.tiles) {
        u32 count = row[tile];
        row[tile] = running;
        running += count;
    }
#endif
    if (is_block_leader()) {
        row[pass.tiles] = running;
    }
}

// Without `values`, each key's value is its index.
template <bool DROPS_NONE>
INLINE void scatter_tile(const SortPass& pass, u32 block, const u32* values, u32* sorted_keys, u32* sorted_values) {
    u32 first = block * SORT_TILE;
    u32 size = least(SORT_TILE, pass.count - first);
    SHARED u32 target[DIGITS];
#if ON_GPU
    __shared__ u32 staged_keys[SORT_TILE];
    __shared__ u32 staged_values[SORT_TILE];
    __shared__ u16 in_warp[WARPS][DIGITS];
    u32 lane = threadIdx.x % 32;
    u32 warp = threadIdx.x / 32;
    u32 start = warp * 32 * ROUNDS + lane;
    u32 keys[ROUNDS];
    u32 ranks[ROUNDS];
    // Padding has the last digit and comes last, so it stays behind every real key.
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        keys[round] = start + 32 * round < size ? pass.keys[first + start + 32 * round] : NONE;
    }
    bool used = threadIdx.x < 1u << pass.bits;
    u32 digit_total = used ? row_of(pass, threadIdx.x)[pass.tiles] : 0;
    u32 in_earlier_tiles = used ? row_of(pass, threadIdx.x)[block] : 0;
    UNROLL
    for (u32 digit = 0; digit < DIGITS; digit += 32) {
        in_warp[warp][digit + lane] = 0;
    }
    __syncwarp();

    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        u32 digit = digit_of(pass, keys[round]);
        bool is_kept = !DROPS_NONE || keys[round] != NONE;
        u32 peers = DROPS_NONE ? __ballot_sync(ALL_LANES, is_kept) : ALL_LANES;
        UNROLL
        for (u32 bit = 0; bit < SORT_DIGIT_BITS; bit++) {
            asm("{ .reg .pred set; .reg .b32 votes;\n"
                "and.b32 votes, %1, %2; setp.ne.u32 set, votes, 0;\n"
                "vote.sync.ballot.b32 votes, set, 0xffffffff;\n"
                "@!set not.b32 votes, votes; and.b32 %0, %0, votes; }"
                : "+r"(peers)
                : "r"(digit), "r"(1u << bit));
        }
        ranks[round] = in_warp[warp][digit] + __popc(peers & ((1u << lane) - 1));
        __syncwarp();
        if (peers >> lane == 1) {
            in_warp[warp][digit] = ranks[round] + 1;
        }
        __syncwarp();
    }
    __syncthreads();

    u32 in_tile = 0;
    u32 unused;
    UNROLL
    for (u32 w = 0; w < WARPS; w++) {
        in_tile += in_warp[w][threadIdx.x];
    }
    u32 staged;
    u32 slot = block_prefix(in_tile, staged);
    target[threadIdx.x] = block_prefix(digit_total, unused) + in_earlier_tiles - slot;
    UNROLL
    for (u32 w = 0; w < WARPS; w++) {
        u32 count = in_warp[w][threadIdx.x];
        in_warp[w][threadIdx.x] = slot;
        slot += count;
    }
    __syncthreads();

    // Sorting the tile in shared memory first makes the writes of each digit contiguous.
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        ranks[round] += in_warp[warp][digit_of(pass, keys[round])];
        if (DROPS_NONE && keys[round] == NONE) {
            ranks[round] = NONE;
        } else {
            staged_keys[ranks[round]] = keys[round];
        }
        u32 index = first + least(start + 32 * round, size - 1);
        keys[round] = values ? values[index] : index;
    }
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        if (!DROPS_NONE || ranks[round] != NONE) {
            staged_values[ranks[round]] = keys[round];
        }
    }
    __syncthreads();
    UNROLL
    for (u32 round = 0; round < ROUNDS; round++) {
        u32 item = round * DIGITS + threadIdx.x;
        u32 key = staged_keys[item];
        if (item < (DROPS_NONE ? staged : size)) {
            u32 to = target[digit_of(pass, key)] + item;
            sorted_keys[to] = key;
            sorted_values[to] = staged_values[item];
        }
    }
#else
    u32 smaller = 0;
    FOR_ITEMS(digit, 1u << pass.bits) {
        target[digit] = smaller + row_of(pass, digit)[block];
        smaller += row_of(pass, digit)[pass.tiles];
    }
    for (u32 index = first; index < first + size; index++) {
        u32 key = pass.keys[index];
        if (DROPS_NONE && key == NONE) {
            continue;
        }
        u32 to = target[digit_of(pass, key)]++;
        sorted_keys[to] = key;
        sorted_values[to] = values ? values[index] : index;
    }
#endif
}

BLOCK_KERNEL(sort_scatter, 256, SortPass pass, const u32* values, u32* sorted_keys, u32* sorted_values) {
    scatter_tile<false>(pass, block, values, sorted_keys, sorted_values);
}

BLOCK_KERNEL(sort_scatter_present, 256, SortPass pass, u32* sorted_keys, u32* sorted_values) {
    scatter_tile<true>(pass, block, nullptr, sorted_keys, sorted_values);
}
