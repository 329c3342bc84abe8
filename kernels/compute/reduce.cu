// Reductions over tiles of a fixed size, so that the order of additions never depends on scheduling.
#include "../prelude.h"

CONSTANT(REDUCE_TILE, 4096);

// Adds up each column of a tile of rows.
BLOCK_KERNEL(reduce_sums, 256, const double* rows, u32 count, u32 width, double* sums) {
    u32 first = block * REDUCE_TILE;
    u32 size = least(REDUCE_TILE, count - first);
    for (u32 column = 0; column < width; column++) {
        double sum = 0;
        FOR_ITEMS(row, size) {
            sum += rows[u64(first + row) * width + column];
        }
        sum = block_sum(sum);
        if (is_block_leader()) {
            sums[block * width + column] = sum;
        }
    }
}

// Writes the two corners of a tile's box, so the output can be reduced again as points.
BLOCK_KERNEL(reduce_bounds, 256, const Vec3* points, u32 count, Vec3* corners) {
    u32 first = block * REDUCE_TILE;
    u32 size = least(REDUCE_TILE, count - first);
    Aabb box = empty_box();
    FOR_ITEMS(item, size) {
        box = join(box, {points[first + item], points[first + item]});
    }
    auto low = [](float a, float b) { return least(a, b); };
    auto high = [](float a, float b) { return most(a, b); };
    box.low = {block_fold(box.low.x, low), block_fold(box.low.y, low), block_fold(box.low.z, low)};
    box.high = {block_fold(box.high.x, high), block_fold(box.high.y, high), block_fold(box.high.z, high)};
    if (is_block_leader()) {
        corners[2 * block] = box.low;
        corners[2 * block + 1] = box.high;
    }
}
