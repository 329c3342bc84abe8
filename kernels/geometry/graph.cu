// Lists of neighbours of any length. Rows are in spatial order: `new_indices` gives each vertex its row, `order` the
// reverse.
#include "ranks.h"

// Each corner of a triangle lists the other two. `cursors` first counts, and then, scanned, hands out the slots.
KERNEL(ring_count, const UVec3* triangles, const u32* new_indices, u32* cursors) {
    UNROLL
    for (u32 n = 0; n < 3; n++) {
        atomic_add(cursors + new_indices[triangles[i][n]], 1u);
    }
}

SHARED_STRUCT(CornerPair, 8, u32 next, u32 previous);

KERNEL(ring_fill, const UVec3* triangles, const u32* new_indices, u32* cursors, CornerPair* pairs) {
    UVec3 t = triangles[i];
    UNROLL
    for (u32 n = 0; n < 3; n++) {
        pairs[atomic_add(cursors + new_indices[t[n]], 1u)] = {t[(n + 1) % 3], t[(n + 2) % 3]};
    }
}

// Sorts each vertex's entries, which undoes the order that the atomics gave them, and drops repeats. An edge that
// only one triangle lists is on the boundary. `cursors` now holds the end of each row.
KERNEL(ring_unique, const u32* cursors, const u32* order, u32* entries, u32* counts, u8* on_boundary) {
    constexpr u32 SHORT = 16;
    u32 first = i ? cursors[i - 1] : 0;
    u32 size = 2 * (cursors[i] - first);
    u32* row = entries + 2 * u64(first);
    u32 own = order[i];
    u32 kept = 0;
    bool boundary = false;
    auto take = [&](u32 before, u32 entry, u32 after) {
        if (entry == before || entry == own || entry == NONE) {
            return;
        }
        row[kept++] = entry;
        boundary |= entry != after;
    };
    if (size <= SHORT) {
        // An odd-even transposition network keeps the usual short ring in registers.
        u32 held[SHORT];
        UNROLL
        for (u32 n = 0; n < SHORT; n++) {
            held[n] = n < size ? row[n] : NONE;
        }
        UNROLL
        for (u32 round = 0; round < SHORT; round++) {
            UNROLL
            for (u32 n = round % 2; n < SHORT - 1; n += 2) {
                u32 low = least(held[n], held[n + 1]);
                held[n + 1] = most(held[n], held[n + 1]);
                held[n] = low;
            }
        }
        UNROLL
        for (u32 n = 0; n < SHORT; n++) {
            take(n ? held[n - 1] : NONE, held[n], n + 1 < SHORT ? held[n + 1] : NONE);
        }
    } else {
        for (u32 n = size / 2; n--;) {
            sift_down(row, size, n, row[n]);
        }
        sort_heap(row, size);
        u32 before = NONE;
        for (u32 n = 0; n < size; n++) {
            u32 entry = row[n];
            take(before, entry, n + 1 < size ? row[n + 1] : NONE);
            before = entry;
        }
    }
    counts[i] = kept;
    on_boundary[i] = boundary;
}

KERNEL(ring_pack, const u32* cursors, const u32* entries, const u32* starts, const u32* new_indices, u32* targets) {
    const u32* row = entries + 2 * u64(i ? cursors[i - 1] : 0);
    for (u32 n = 0; n < starts[i + 1] - starts[i]; n++) {
        targets[starts[i] + n] = new_indices[row[n]];
    }
}

// A table by original index, as for a cloud.
KERNEL(shortest_edges, const Vec3* positions, const u32* order, const u32* starts, const u32* targets, u32 k,
       u32* table) {
    u64 storage[MAX_NEIGHBORS];
    ManyRanks best(storage, k, order[i]);
    for (u32 edge = starts[i]; edge < starts[i + 1]; edge++) {
        best.offer(squared_length(positions[order[targets[edge]]] - positions[best.own]), order[targets[edge]]);
    }
    best.write(k, table + u64(best.own) * k);
}

KERNEL(table_count, const u32* table, const u32* order, u32 k, u32* counts) {
    u32 n = 0;
    while (n < k && table[u64(order[i]) * k + n] != NONE) {
        n++;
    }
    counts[i] = n;
}

KERNEL(table_pack, const u32* table, const u32* order, const u32* new_indices, u32 k, const u32* starts, u32* targets) {
    for (u32 n = 0; n < starts[i + 1] - starts[i]; n++) {
        targets[starts[i] + n] = new_indices[table[u64(order[i]) * k + n]];
    }
}
