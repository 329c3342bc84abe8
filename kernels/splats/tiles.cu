// Lists each splat under the tiles that it touches. The splats come in depth order, so a stable sort of these pairs by
// tile alone orders every tile.
#include "../compute/warp_scan.h"
#include "projected_splat.h"

CONSTANT(KEYS_PER_TALLY, 4096);

// Adds up the splats that are seen, and their pairs.
BLOCK_KERNEL(tally_keys, 256, const u32* keys, u32 count, u64* totals) {
    constexpr u32 SEEN_SHIFT = 48;
    u32 first = block * KEYS_PER_TALLY;
    u64 both = 0;
    FOR_ITEMS(column, 256) {
        UNROLL
        for (u32 row = 0; row < KEYS_PER_TALLY; row += 256) {
            u32 key = row + column < count - first ? keys[first + row + column] : NONE;
            both += key == NONE ? 0 : u64(1) << SEEN_SHIFT | tiles_of_key(key);
        }
    }
    both = block_sum(both);
    if (is_block_leader() && both) {
        atomic_add(totals, both >> SEEN_SHIFT);
        atomic_add(totals + 1, both & ((u64(1) << SEEN_SHIFT) - 1));
    }
}

CONSTANT(SPLATS_PER_BLOCK, 256);

BLOCK_KERNEL(count_block_pairs, 64, const u32* keys, u32 count, u32* totals) {
    u32 first = block * SPLATS_PER_BLOCK;
    u32 pairs = 0;
    FOR_ITEMS(item, least(SPLATS_PER_BLOCK, count - first)) {
        pairs += tiles_of_key(keys[first + item]);
    }
    pairs = block_sum(pairs);
    if (is_block_leader()) {
        totals[block] = pairs;
    }
}

// `spare_tile` is the one past the last.
SHARED_STRUCT(PairLists, 8, const ProjectedSplat* projected_splats, const u32* boxes, u32* keys, u32* splats, u32 width,
              u32 height, u32 spare_tile);

// A patch's bit is twice its row in the tile, plus its column.
INLINE void list_box(const PairLists& lists, u32 splat, PatchBox box, u32 pair) {
    u32 columns = (lists.width + TILE_SIDE - 1) / TILE_SIDE;
    for (u32 row = box.top / 4; row <= box.bottom / 4; row++) {
        u32 skipped_above = most(box.top, 4 * row) - 4 * row;
        u32 skipped_below = 4 * row + 3 - least(box.bottom, 4 * row + 3);
        u32 down = 0x55u << 2 * skipped_above & 0x55u >> 2 * skipped_below;
        for (u32 column = box.left / 2; column <= box.right / 2; column++) {
            u32 across = (box.left <= 2 * column) | (box.right > 2 * column) << 1;
            lists.keys[pair] = down * across << KEY_BITS | (row * columns + column);
            lists.splats[pair] = splat;
            pair++;
        }
    }
}

// Writes a splat's pairs, shared among `lanes` threads. The count that its key gave rules, since that may be rounded
// up, or computed with other rounding: the pairs that are left over go to the spare tile.
INLINE void list_splat(const PairLists& lists, u32 splat, u32 first_pair, u32 end_pair, u32 lane, u32 lanes) {
    Ellipse ellipse(lists.projected_splats[splat]);
    u32 columns = (lists.width + TILE_SIDE - 1) / TILE_SIDE;
    ellipse.for_rows(lists.width, lists.height, [&](u32 row, u32 first, u32 end) {
        float dy = ellipse.y - row * TILE_SIDE;
        u32 down = 0;
        UNROLL
        for (u32 band = 0; band < 4; band++) {
            down |= u32(fabsf(dy - (4 * band + 2)) <= ellipse.half_height + 1.5f) << 2 * band;
        }
        u32 count = least(end - first, end_pair - first_pair);
        for (u32 n = lane; n < count; n += lanes) {
            float dx = ellipse.x - (first + n) * TILE_SIDE;
            u32 across = (dx - ellipse.half_width <= 7.5f) | (dx + ellipse.half_width >= 8.5f) << 1;
            lists.keys[first_pair + n] = down * across << KEY_BITS | (row * columns + first + n);
            lists.splats[first_pair + n] = splat;
        }
        first_pair += count;
    });
    for (u32 pair = first_pair + lane; pair < end_pair; pair += lanes) {
        lists.keys[pair] = lists.spare_tile;
        lists.splats[pair] = splat;
    }
}

// `block_starts` is the scan of the blocks' totals.
BLOCK_KERNEL(list_pairs, 256, const u32* keys, const u32* order, u32 count, const u32* block_starts, PairLists lists) {
    u32 first = block * SPLATS_PER_BLOCK;
    u32 first_pair = block_starts[block];
#if ON_GPU
    // A thread lists a small splat, and then its warp the large ones together.
    constexpr u32 MOST_ALONE = 24;
    static_assert(MOST_ALONE >= 9, "a packed box has up to nine tiles");
    u32 index = first + threadIdx.x;
    u32 pairs = index < count ? tiles_of_key(keys[index]) : 0;
    u32 splat = index < count ? order[index] : 0;
    u32 box = index < count ? lists.boxes[splat] : NONE;
    u32 total;
    first_pair += block_prefix(pairs, total);
    if (box != NONE) {
        list_box(lists, splat, PatchBox::unpack(box), first_pair);
    } else if (pairs && pairs <= MOST_ALONE) {
        list_splat(lists, splat, first_pair, first_pair + pairs, 0, 1);
    }
    for (u32 large = __ballot_sync(ALL_LANES, pairs > MOST_ALONE); large; large &= large - 1) {
        auto of_owner = [&](u32 value) { return __shfl_sync(ALL_LANES, value, lowest_bit(large)); };
        list_splat(lists, of_owner(splat), of_owner(first_pair), of_owner(first_pair + pairs), threadIdx.x % 32, 32);
    }
#else
    FOR_ITEMS(item, least(SPLATS_PER_BLOCK, count - first)) {
        u32 end_pair = first_pair + tiles_of_key(keys[first + item]);
        u32 splat = order[first + item];
        if (lists.boxes[splat] != NONE) {
            list_box(lists, splat, PatchBox::unpack(lists.boxes[splat]), first_pair);
        } else {
            list_splat(lists, splat, first_pair, end_pair, 0, 1);
        }
        first_pair = end_pair;
    }
#endif
}

KERNEL(find_tile_starts, const u32* keys, u32 pairs, u32* starts) {
    u32 low = 0;
    u32 high = pairs;
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if ((keys[middle] & KEY_MASK) < i) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    starts[i] = low;
}
