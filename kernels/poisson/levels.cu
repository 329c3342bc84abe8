// The octree of bricks: choosing a level's children, and growing it to wherever the surface goes.
#include "samples.h"

// A sample asks for bricks this many cells of the finer level around it, on levels up to this far past its detail.
constexpr float BAND_CELLS = 2.5f;
constexpr float LEVELS_PAST_DETAIL = 1.5f;

// `wanted` has eight flags a brick.
BLOCK_KERNEL(want_near_samples, 128, Level level, u8* wanted) {
    SHARED u32 children[8];
    FOR_ITEMS(child, 8) {
        children[child] = 0;
    }
    sync_block();
    for_samples_near(level, block, -2, 9, [&](u32 index, Vec3 position) {
        if (detail_of(level.samples[index]) - 1 + LEVELS_PAST_DETAIL < 0) {
            return;
        }
        for (u32 child = 0; child < 8; child++) {
            Vec3 low = (corner_at(child) * 8).as<float>();
            if (largest(gap({low, low + all_three(8.f)}, position * 2.f)) < BAND_CELLS) {
                block_add(children + child, 1u);
            }
        }
    });
    sync_block();
    FOR_ITEMS(child, 8) {
        wanted[block * 8 + child] = children[child] != 0;
    }
}

// `slots` gives each new brick its parent x 8 + its child number, and `children` is the inverse.
KERNEL(link_children, Bricks parents, const u32* slots, const u32* children, IVec3* coords, u32* neighbors) {
    u32 brick = i / BRICK_NEIGHBORS;
    u32 parent = slots[brick] / 8;
    IVec3 own = corner_at(slots[brick] % 8);
    IVec3 at = own + neighbor_step(i % BRICK_NEIGHBORS);
    u32 uncle = parents.neighbors[parent * BRICK_NEIGHBORS + neighbor_index(shifted_down(at, 1))];
    neighbors[i] = uncle == NONE ? NONE : children[uncle * 8 + corner_index(at)];
    if (i % BRICK_NEIGHBORS == 0) {
        coords[brick] = parents.coords[parent] * 2 + own;
    }
}

INLINE bool before_in_morton_order(IVec3 a, IVec3 b) {
    UVec3 differing = {u32(a.x ^ b.x), u32(a.y ^ b.y), u32(a.z ^ b.z)};
    u32 top = highest_bit(differing.x | differing.y | differing.z | 1);
    u32 axis = differing.x >> top ? 0 : differing.y >> top ? 1 : 2;
    return a[axis] < b[axis];
}

// The samples in a brick that is 2^`shift` of their cells wide.
INLINE Span span_of(IVec3 own, const Sample* samples, u32 count, u32 shift) {
    auto first_where = [&](auto holds) {
        u32 low = 0;
        u32 high = count;
        while (low < high) {
            u32 middle = low + (high - low) / 2;
            if (holds(shifted_down(cell_of(samples[middle].position), shift))) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    };
    return {first_where([&](IVec3 brick) { return !before_in_morton_order(brick, own); }),
            first_where([&](IVec3 brick) { return before_in_morton_order(own, brick); })};
}

KERNEL(find_spans, const IVec3* coords, const Sample* samples, u32 count, Span* spans) {
    spans[i] = span_of(coords[i], samples, count, 3);
}

BLOCK_KERNEL(refine_values, 256, const u32* slots, const float* coarse, float scale, float* values) {
    const float* parent = coarse + u64(slots[block] / 8) * BRICK_NODES;
    float* own = values + u64(block) * BRICK_NODES;
#if ON_GPU
    FOR_ITEMS(node, BRICK_NODES) {
        own[node] = scale * from_parent(slots[block] % 8, node_at(node), [&](u32 at) { return parent[at]; });
    }
#else
    // The sums of `from_parent` an axis at a time, each done once and in rows that vectorise.
    const float* corner = parent + node_index(corner_at(slots[block] % 8) * 4);
    float edges[5][5][9];
    float faces[5][81];
    for (u32 x = 0; x < 5; x++) {
        for (u32 y = 0; y < 5; y++) {
            const float* row = corner + x * 81 + y * 9;
            for (u32 z = 0; z < 9; z++) {
                edges[x][y][z] = (row[z / 2] + row[(z + 1) / 2]) * 0.5f;
            }
        }
        for (u32 y = 0; y < 9; y++) {
            for (u32 z = 0; z < 9; z++) {
                faces[x][y * 9 + z] = (edges[x][y / 2][z] + edges[x][(y + 1) / 2][z]) * 0.5f;
            }
        }
    }
    for (u32 x = 0; x < 9; x++) {
        for (u32 node = 0; node < 81; node++) {
            own[x * 81 + node] = scale * ((faces[x / 2][node] + faces[(x + 1) / 2][node]) * 0.5f);
        }
    }
#endif
}

BLOCK_KERNEL(refine_colors, 256, const u32* slots, const u32* coarse, u32* colors) {
    const u32* parent = coarse + u64(slots[block] / 8) * BRICK_NODES;
    FOR_ITEMS(node, BRICK_NODES) {
        colors[u64(block) * BRICK_NODES + node] =
            pack_color(from_parent(slots[block] % 8, node_at(node), [&](u32 at) { return unpack_color(parent[at]); }));
    }
}

// The surface's own octree keeps every solved brick, and adds those in which the interpolated function crosses the
// iso-value. `sources` gives each of its bricks the solved one in the same place, or NONE.
INLINE u32 solved_child(const u32* sources, const u32* solved_children, u32 slot) {
    return sources[slot / 8] == NONE ? NONE : solved_children[sources[slot / 8] * 8 + slot % 8];
}

KERNEL(want_surface, const float* values, float iso, const u32* sources, const u32* solved_children, u8* wanted) {
    const float* corner = values + u64(i / 8) * BRICK_NODES + node_index(corner_at(i % 8) * 4);
    u32 above = 0;
    if (solved_child(sources, solved_children, i) != NONE) {
        above = 1;
    } else {
        for (u32 n = 0; n < 125; n++) {
            above += corner[n / 25 * 81 + n / 5 % 5 * 9 + n % 5] > iso;
        }
    }
    wanted[i] = above > 0 && above < 125;
}

// Unflags the children that lie outside the bricks `low..=high` of their level.
KERNEL(keep_children_in_box, const IVec3* coords, IVec3 low, IVec3 high, u8* wanted) {
    IVec3 child = coords[i / 8] * 2 + corner_at(i % 8);
    if (smallest(child - low) < 0 || smallest(high - child) < 0) {
        wanted[i] = 0;
    }
}

// Unflags the children that have no sample in them or in a neighbour. `shift` takes the samples' cells to their bricks.
KERNEL(keep_children_near_samples, const IVec3* coords, const Sample* samples, u32 count, u32 shift, u8* wanted) {
    IVec3 child = coords[i / 8] * 2 + corner_at(i % 8);
    bool is_near = false;
    for (u32 n = 0; n < BRICK_NEIGHBORS && wanted[i] && !is_near; n++) {
        IVec3 brick = child + neighbor_step(n);
        if (smallest(brick) >= 0) {
            Span span = span_of(brick, samples, count, shift);
            is_near = span.first < span.end;
        }
    }
    wanted[i] = is_near;
}

// The inverse of gathering bricks.
BLOCK_KERNEL(scatter_bricks, 256, const float* gathered, const u32* bricks, float* values) {
    FOR_ITEMS(node, BRICK_NODES) {
        values[u64(bricks[block]) * BRICK_NODES + node] = gathered[u64(block) * BRICK_NODES + node];
    }
}

BLOCK_KERNEL(fill_surface, 256, const u32* slots, const u32* coarse_sources, const u32* solved_children,
             const float* coarse, const float* solved, u32* sources, float* values) {
    u32 slot = slots[block];
    u32 source = solved_child(coarse_sources, solved_children, slot);
    const float* parent = coarse + u64(slot / 8) * BRICK_NODES;
    FOR_ITEMS(node, BRICK_NODES) {
        values[u64(block) * BRICK_NODES + node] =
            source != NONE ? solved[u64(source) * BRICK_NODES + node]
                           : from_parent(slot % 8, node_at(node), [&](u32 at) { return parent[at]; });
    }
    if (is_block_leader()) {
        sources[block] = source;
    }
}

// One level's share of the lookups below. `children` is null on the finest level that has the field.
SHARED_STRUCT(Stored, 8, const u32* children, const u32* nodes);

// Folds the eight corners of the finest stored cell around a position, given in cells of the root brick.
template <class Add> INLINE void interpolate(const Stored* levels, Vec3 position, Add add) {
    u32 brick = 0;
    for (; levels->children; levels++) {
        IVec3 child = least(cell_of(position * 0.25f), all_three(1));
        u32 finer = levels->children[brick * 8 + corner_index(child)];
        if (finer == NONE) {
            break;
        }
        brick = finer;
        position = position * 2.f - (child * 8).as<float>();
    }
    IVec3 cell = least(cell_of(position), all_three(7));
    const u32* nodes = levels->nodes + u64(brick) * BRICK_NODES;
    UNROLL
    for (u32 corner = 0; corner < 8; corner++) {
        add(nodes[node_index(cell + corner_at(corner))], corner_weight(position - cell.as<float>(), corner));
    }
}

KERNEL(look_up_values, Stored levels[14], const Vec3* positions, float to_root, float scale, float* values) {
    float sum = 0;
    interpolate(levels, positions[i] * to_root, [&](u32 bits, float weight) { sum += float_of(bits) * weight; });
    values[i] = most(sum, 0.f) * scale;
}

KERNEL(look_up_colors, Stored levels[14], const Vec3* positions, float to_root, u32* colors) {
    Vec3 sum = {};
    interpolate(levels, positions[i] * to_root, [&](u32 color, float weight) { sum += unpack_color(color) * weight; });
    colors[i] = pack_color(sum);
}

// Area times value, and area, for the iso-value. Samples are those of the finest level.
KERNEL(weigh_values, Stored levels[14], const Sample* samples, float to_root, double* rows) {
    float sum = 0;
    interpolate(levels, samples[i].position * to_root, [&](u32 bits, float weight) { sum += float_of(bits) * weight; });
    rows[2 * u64(i)] = samples[i].area * sum;
    rows[2 * u64(i) + 1] = samples[i].area;
}
