// Laying out the tree that `pairing.cu` has made. Inner nodes are counted from the first of them.
#include "merge.h"

KERNEL(splat_centers, const Gaussian* gaussians, Vec3* centers) { centers[i] = gaussians[i].position; }

// Relabels a splat's axes by whichever of the 24 proper signed permutations lies nearest to its parent's. The shape
// stays the same, and blending with the parent no longer spins it.
INLINE void align_axes(Gaussian& stored, const Matrix<float>& target) {
    Gaussian own = stored;
    Matrix<float> axes = axes_of(unpack(own).rotation);
    float best = -4;
    UVec3 chosen = {};
    Vec3 chosen_signs = {};
    UNROLL
    for (u32 n = 0; n < 6; n++) {
        u32 turn = n < 3 ? 1 : 2;
        UVec3 picks = {n % 3, (n + turn) % 3, (n + 2 * turn) % 3};
        Vec3 agreement = {dot(axes[picks.x], target.x), dot(axes[picks.y], target.y), dot(axes[picks.z], target.z)};
        Vec3 signs = {copysignf(1, agreement.x), copysignf(1, agreement.y), copysignf(1, agreement.z)};
        // A mirror image is no rotation: give up the weakest agreement.
        if ((signs.x * signs.y * signs.z > 0) != (n < 3)) {
            signs = signs - signs * along(largest_axis(-absolute(agreement)), 2.f);
        }
        if (dot(signs, agreement) > best) {
            best = dot(signs, agreement);
            chosen = picks;
            chosen_signs = signs;
        }
    }
    IVec3 scales = {own.log_scale[0], own.log_scale[1], own.log_scale[2]};
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        own.log_scale[axis] = scales[chosen[axis]];
    }
    set_rotation(own, quaternion_of({axes[chosen.x] * chosen_signs.x, axes[chosen.y] * chosen_signs.y,
                                     axes[chosen.z] * chosen_signs.z}));
    stored = own;
}

// For the nodes of one round, from `first` on, once those of all later rounds are done: aligns their children, and
// gives those their places among the inner nodes in depth-first order.
KERNEL(descend_round, Forest forest, u32 first, u32* places) {
    u32 inner = first + i;
    Merge merge = forest.merges[inner];
    Matrix<float> axes = axes_of(unpack(forest.gaussians[forest.leaves + inner]).rotation);
    u32 place = places[inner] + 1;
    NO_UNROLL
    for (u32 n = 0; n < 2; n++) {
        u32 child = n ? merge.second : merge.first;
        align_axes(forest.gaussians[child], axes);
        if (child >= forest.leaves) {
            places[child - forest.leaves] = place;
            place += forest.merges[child - forest.leaves].inner_nodes;
        }
    }
}

// Half octaves of the extent, the largest first.
CONSTANT(EXTENT_KEY_BITS, 9);

KERNEL(extent_keys, Forest forest, const u32* inners, u32* keys) {
    keys[i] = 511 - (bits_of(forest.nodes[forest.leaves + inners[i]].extent) >> 22);
}

// The root, and then the two children of each of `inners`.
KERNEL(list_children, Forest forest, const u32* inners, u32* order) {
    if (i == 0) {
        order[i] = 2 * forest.leaves - 2;
        return;
    }
    Merge merge = forest.merges[inners[(i - 1) / 2]];
    order[i] = i % 2 ? merge.first : merge.second;
}

KERNEL(store_nodes, Forest forest, const u32* order, const u32* new_indices, Gaussian* gaussians, Node* nodes) {
    Node node = forest.nodes[order[i]];
    node.parent = node.parent == NONE ? NONE : new_indices[node.parent];
    node.first_child = node.first_child == NONE ? NONE : new_indices[node.first_child];
    nodes[i] = node;
    gaussians[i] = forest.gaussians[order[i]];
}

// One index for each of the `words` of a leaf's harmonics.
KERNEL(store_leaf_colors, const u64* of_leaves, u32 words, const u32* new_indices, u64* harmonics) {
    harmonics[u64(new_indices[i / words]) * words + i % words] = of_leaves[i];
}

// The same for the nodes of one round, once those of all earlier rounds are done.
KERNEL(merge_colors, Forest forest, u32 first, u32 words, const u32* new_indices, u64* harmonics) {
    u32 inner = first + i / words;
    Merge merge = forest.merges[inner];
    Halves* column = (Halves*)harmonics + i % words;
    u64 child = new_indices[merge.first];
    Halves a = column[child * words];
    Halves b = column[(child + 1) * words];
    UNROLL
    for (u32 k = 0; k < 4; k++) {
        a.part[k] = to_half(from_half(a.part[k]) * (1 - merge.share) + from_half(b.part[k]) * merge.share);
    }
    column[u64(new_indices[forest.leaves + inner]) * words] = a;
}

// Extents that come near the ceiling level off. Each operation keeps their order to the last bit.
KERNEL(scale_extents, float factor, float ceiling, Node* nodes) {
    float room = ceiling / (nodes[i].extent * factor);
    nodes[i].extent = ceiling / sqrtf(fmaf(room, room, 1));
}

// A chunk's nodes after its root are stored in runs of 2, 4, 8..., of which run n starts at `starts[n]`. The links to
// its root are left to be made.
KERNEL(link_into_runs, const u32* starts, Node* nodes) {
    auto moved = [&](u32 link) {
        if (link == NONE || link == 0) {
            return NONE;
        }
        u32 run = highest_bit(link + 1);
        return starts[run - 1] + link + 1 - (1u << run);
    };
    nodes[i].parent = moved(nodes[i].parent);
    nodes[i].first_child = moved(nodes[i].first_child);
}
