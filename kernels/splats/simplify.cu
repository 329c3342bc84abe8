// A lighter scene from a tree: how much each splat shows, and the cut with a given number of splats.
#include "node.h"
#include "patch.h"

// Sums are kept as integers, so that they do not depend on the order of threads.
constexpr float COVER_STEPS = 1 << 16;

// Adds up each splat's alpha over the pixels, and the part of that which is not hidden.
BLOCK_KERNEL(add_cover, 128, TileLists lists, u64* cover) {
    u32 tile = block / BLOCKS_PER_TILE;
    FOR_PATCHES(number) {
        Patch patch(lists, tile, number);
        float light[LANES];
        FOR_LANES(n) { light[n] = 1; }
        auto is_open = [](u32) INLINED { return true; };
        walk_patch(lists, patch, lists.starts[tile], lists.starts[tile + 1], is_open, [&](const Brush& brush) INLINED {
            float alpha[LANES];
            float shown[LANES];
            brush.alphas<false>(alpha);
            FOR_LANES(n) {
                shown[n] = alpha[n] * light[n];
                light[n] = most(light[n] - shown[n], 1e-6f);
            }
            float all = patch_sum(alpha);
            float seen = patch_sum(shown);
            if (is_patch_leader()) {
                atomic_add(cover + 2 * u64(brush.tag), u64(all * COVER_STEPS));
                atomic_add(cover + 2 * u64(brush.tag) + 1, u64(seen * COVER_STEPS));
            }
        });
    }
}

// Adds the part of each splat that one view shows to `shown`, and counts the views that have it.
KERNEL(add_shown, const u64* cover, float* shown, float* view_counts) {
    if (cover[2 * u64(i)]) {
        shown[i] += float(cover[2 * u64(i) + 1]) / cover[2 * u64(i)];
        view_counts[i] += 1;
    }
}

// From a hundredth for a splat that is always hidden to 1 for one that never is. The power was found by trial. A splat
// that no view had counts as half hidden.
KERNEL(importances_of_shown, const float* shown, const float* view_counts, float* importances) {
    importances[i] = 0.01f + 0.99f * powf(view_counts[i] > 0 ? shown[i] / view_counts[i] : 0.5f, 0.7f);
}

// The inner nodes by falling extent, and then the leaves.
KERNEL(splitting_keys, const Node* nodes, u32* keys) {
    keys[i] = nodes[i].children ? 0x7FFFFFFF - bits_of(nodes[i].extent) : NONE;
}

// The nodes whose rank is under `splits` are split.
KERNEL(cut_by_rank, const Node* nodes, const u32* ranks, u32 splits, u8* flags) {
    flags[i] = ranks[i] >= splits && (nodes[i].parent == NONE || ranks[nodes[i].parent] < splits);
}

// Alpha is capped at 1, so an opacity o above that covers 1 + ln o times as much as an opacity of 1. The splat grows
// by as much instead.
KERNEL(cap_opacities, Gaussian* gaussians) {
    Gaussian own = gaussians[i];
    if (own.opacity <= 1 || own.height == 0) {
        gaussians[i].height = 0;
        return;
    }
    i32 growth = i32(0.5f * logf(1 + logf(own.opacity)) * LOG_SCALE_STEPS);
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        own.log_scale[axis] = least(own.log_scale[axis] + growth, 32767);
    }
    own.opacity = 1;
    own.height = 0;
    gaussians[i] = own;
}
