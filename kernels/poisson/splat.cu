// Spreading samples onto a brick's nodes. Sums are in fixed point, so their order cannot matter, and a node that
// two bricks store gets the same value in both.
#include "samples.h"

INLINE i32 fixed(float value, float unit) { return i32(rintf(clamp(value * unit, -0x1p25f, 0x1p25f))); }
INLINE bool in_brick(IVec3 node) { return smallest(node) >= 0 && largest(node) <= 8; }

// A brick's nodes. On the host they have a margin as wide as samples reach, which saves testing each node.
constexpr i32 MARGIN = ON_GPU ? 0 : 3;
constexpr i32 PADDED_SIDE = 9 + 2 * MARGIN;
constexpr u32 PADDED_NODES = PADDED_SIDE * PADDED_SIDE * PADDED_SIDE;
INLINE u32 padded_index(IVec3 node) {
    return ((node.x + MARGIN) * PADDED_SIDE + node.y + MARGIN) * PADDED_SIDE + node.z + MARGIN;
}

// Adds a flow along the edges of one axis that surround a position: it leaves each edge's lower node for its upper one.
INLINE void add_flow(i32* sums, Vec3 position, u32 axis, float flow, float unit) {
    Vec3 staggered = position - along(axis, 0.5f);
    IVec3 cell = cell_of(staggered);
    Vec3 fraction = staggered - cell.as<float>();
    UNROLL
    for (u32 corner = 0; corner < 8; corner++) {
        i32 share = fixed(flow * corner_weight(fraction, corner), unit);
        IVec3 low = cell + corner_at(corner);
        IVec3 high = low + along(axis, 1);
        if (!ON_GPU || in_brick(low)) {
            block_add(sums + padded_index(low), share);
        }
        if (!ON_GPU || in_brick(high)) {
            block_add(sums + padded_index(high), -share);
        }
    }
}

// The right-hand side: the divergence of the normals, splatted on the midpoints of edges. `carried` holds what
// coarser levels left for this one; it gains what this one leaves for finer ones.
BLOCK_KERNEL(splat_divergence, 256, Level level, u32 coarsest, float* carried, float* divergence) {
    constexpr float UNIT = 0x1p18f;
    SHARED i32 active[PADDED_NODES];
    SHARED i32 staying[PADDED_NODES];
    FOR_ITEMS(node, PADDED_NODES) {
        active[node] = staying[node] = 0;
    }
    sync_block();
    for_samples_near(level, block, -2, 9, [&](u32 index, Vec3 position) {
        Sample sample = level.samples[index];
        Vec3 flux = sample.flux * (coarsest ? 1 : flux_fraction(sample));
        Vec3 stays = flux - sample.onward_flux;
        UNROLL
        for (u32 axis = 0; axis < 3; axis++) {
            if (flux[axis] != 0) {
                add_flow(active, position, axis, flux[axis], UNIT);
            }
            // What is left of a flux that all goes onward is rounding, too small for any node.
            if (fixed(stays[axis], UNIT) != 0) {
                add_flow(staying, position, axis, stays[axis], UNIT);
            }
        }
    });
    sync_block();
    float* own = carried + u64(block) * BRICK_NODES;
    FOR_ITEMS(item, BRICK_CELLS) {
        IVec3 node = owned_at(item);
        divergence[u64(block) * BRICK_CELLS + item] = own[node_index(node)] + active[padded_index(node)] / UNIT;
    }
    sync_block();
    FOR_ITEMS(node, BRICK_NODES) {
        own[node] += staying[padded_index(node_at(node))] / UNIT;
    }
}

// Calls `add(node, weight)` for the nodes under a quadratic B-spline.
template <class Add> INLINE void spread(Vec3 position, Add add) {
    IVec3 nearest = cell_of(position + all_three(0.5f));
    Vec3 offset = position - nearest.as<float>();
    auto spline = [](float t, i32 step) { return step ? 0.5f * (0.5f + step * t) * (0.5f + step * t) : 0.75f - t * t; };
    for (u32 n = 0; n < 27; n++) {
        IVec3 step = neighbor_step(n);
        if (in_brick(nearest + step)) {
            add(node_index(nearest + step),
                spline(offset.x, step.x) * spline(offset.y, step.y) * spline(offset.z, step.z));
        }
    }
}

// Adds points a squared cell. Across a flat sheet the spline averages 0.6, which the scale undoes.
BLOCK_KERNEL(splat_density, 256, Level level, u32 coarsest, u32 finest, float* density) {
    constexpr float UNIT = 0x1p12f;
    SHARED u64 sums[BRICK_NODES];
    FOR_ITEMS(node, BRICK_NODES) {
        sums[node] = 0;
    }
    sync_block();
    for_samples_near(level, block, -2, 9, [&](u32 index, Vec3 position) {
        Sample sample = level.samples[index];
        float count = sample.count * (coarsest ? 1 : count_fraction(sample)) - (finest ? 0 : sample.onward_count);
        if (count != 0) {
            spread(position, [&](u32 node, float weight) { block_add(sums + node, u64(i64(count * weight * UNIT))); });
        }
    });
    sync_block();
    FOR_ITEMS(node, BRICK_NODES) {
        density[u64(block) * BRICK_NODES + node] += i64(sums[node]) / (0.6f * UNIT);
    }
}

// Replaces the colours that came from the coarser level, as far as samples are near.
BLOCK_KERNEL(splat_colors, 256, Level level, u32* colors) {
    constexpr float UNIT = 0x1p14f;
    constexpr float COARSER_WEIGHT = 1e-3f * UNIT;
    SHARED i32 sums[BRICK_NODES][4];
    FOR_ITEMS(node, BRICK_NODES) {
        sums[node][0] = sums[node][1] = sums[node][2] = sums[node][3] = 0;
    }
    sync_block();
    for_samples_near(level, block, -2, 9, [&](u32 index, Vec3 position) {
        Vec3 color = level.colors[index];
        spread(position, [&](u32 node, float weight) {
            i32 fraction = fixed(weight * weight * 8, UNIT);
            UNROLL
            for (u32 channel = 0; channel < 3; channel++) {
                block_add(sums[node] + channel, i32(color[channel] * fraction));
            }
            block_add(sums[node] + 3, fraction);
        });
    });
    sync_block();
    FOR_ITEMS(node, BRICK_NODES) {
        u32& color = colors[u64(block) * BRICK_NODES + node];
        Vec3 sum = IVec3{sums[node][0], sums[node][1], sums[node][2]}.as<float>();
        color = pack_color((sum + unpack_color(color) * COARSER_WEIGHT) / (sums[node][3] + COARSER_WEIGHT));
    }
}
