// Building a binary hierarchy on a k-d tree: merge upward by matching moments, then align axes downward.
#include "../geometry/eigen.h"
#include "../geometry/tree.h"
#include "node.h"

KERNEL(splat_centers, const Gaussian* gaussians, Vec3* centers) { centers[i] = gaussians[i].position; }

// Stands for the surface of the ellipsoid.
INLINE double area_of(DVec3 s) { return s.x * s.y + s.x * s.z + s.y * s.z; }

// With `roots`, the leaves are the roots of other trees, and keep their boxes, heights and children.
KERNEL(merge_level, SplatArrays leaves, const Node* roots, const u32* order, const Link* links, u32 level_start,
       SplatArrays splats, Node* nodes) {
    u32 index = level_start + i;
    u32 words = splats.stride / 4;
    Link link = links[index];
    Halves* harmonics = (Halves*)splats.harmonics;
    if (link.first_child == NONE) {
        u32 source = order[link.leaf];
        Gaussian leaf = leaves.gaussians[source];
        leaf.kin = (roots ? height_of(leaf) * MAX_CHILDREN : 0) + (index > 0);
        Vec3 reach = all_three(3 * largest(unpack(leaf).scale));
        splats.gaussians[index] = leaf;
        nodes[index] = roots ? roots[source] : Node{{leaf.position - reach, leaf.position + reach}, NONE, NONE};
        for (u32 n = 0; n < words; n++) {
            harmonics[u64(index) * words + n] = ((const Halves*)leaves.harmonics)[u64(source) * words + n];
        }
        return;
    }

    u32 first = link.first_child;
    Shape children[2] = {unpack(splats.gaussians[first]), unpack(splats.gaussians[first + 1])};
    double weights[2];
    UNROLL
    for (u32 n = 0; n < 2; n++) {
        weights[n] = children[n].opacity * area_of(children[n].scale.as<double>());
    }
    double weight = weights[0] + weights[1];
    float second = weight > 0 ? weights[1] / weight : 0.5;

    // Lengths are taken relative to the pair's size, which keeps their squares in range.
    Vec3 apart = children[1].position - children[0].position;
    float size = most(largest(absolute(apart)), largest(most(children[0].scale, children[1].scale)));
    Symmetric<float> covariance = {};
    covariance.add_outer(apart / size, second * (1 - second));
    UNROLL
    for (u32 n = 0; n < 2; n++) {
        Matrix<float> axes = axes_of(children[n].rotation);
        UNROLL
        for (u32 axis = 0; axis < 3; axis++) {
            covariance.add_outer(axes[axis] * (children[n].scale[axis] / size), n ? second : 1 - second);
        }
    }
    Eigen<float> principal = eigen(covariance);
    u32 height = 1 + most(height_of(splats.gaussians[first]), height_of(splats.gaussians[first + 1]));
    Gaussian merged = {children[0].position + apart * second, 0, {}, {}, u16(height * MAX_CHILDREN + (index > 0))};
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        float variance = most(principal.values[axis], 1e-8f * largest(principal.values));
        merged.log_scale[axis] =
            i16(rintf(clamp((0.5f * logf(variance) + logf(size)) * LOG_SCALE_STEPS, -32767.f, 32767.f)));
    }
    set_rotation(merged, quaternion_of(principal.axes));
    merged.opacity = least(weight / area_of(unpack(merged).scale.as<double>()), 6e4);
    splats.gaussians[index] = merged;

    for (u32 n = 0; n < words; n++) {
        Halves a = harmonics[u64(first) * words + n];
        Halves b = harmonics[u64(first + 1) * words + n];
        UNROLL
        for (u32 k = 0; k < 4; k++) {
            a.part[k] = to_half(from_half(a.part[k]) * (1 - second) + from_half(b.part[k]) * second);
        }
        harmonics[u64(index) * words + n] = a;
    }
    nodes[index] = {join(nodes[first].bounds, nodes[first + 1].bounds), NONE, first};
    nodes[first].parent = nodes[first + 1].parent = index;
}

// Relabels a node's axes by whichever of the 24 proper signed permutations lies nearest to its parent's. The shape
// stays the same, and blending with the parent no longer spins it.
KERNEL(align_level, const Node* nodes, u32 level_start, Gaussian* gaussians) {
    Gaussian own = gaussians[level_start + i];
    Matrix<float> axes = axes_of(unpack(own).rotation);
    Matrix<float> target = axes_of(unpack(gaussians[nodes[level_start + i].parent]).rotation);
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
    gaussians[level_start + i] = own;
}

// Where a node lies in spatial order, from its number in a k-d tree of `levels` levels.
KERNEL(place_keys, u32 levels, u32* keys) {
    u32 level = highest_bit(i + 1);
    keys[i] = (i + 1 - (1u << level)) << (levels - level);
}

// Inner nodes by half octaves of their size, the largest first; and then the leaves.
CONSTANT(SIZE_KEY_BITS, 10);

KERNEL(size_keys, const Node* nodes, const u32* order, u32* keys) {
    Node node = nodes[order[i]];
    keys[i] =
        node.first_child == NONE ? 512 : 511 - (bits_of(fabsf(largest(node.bounds.high - node.bounds.low))) >> 22);
}

// The root, and then the two children of each of `parents`.
KERNEL(list_children, const Node* nodes, const u32* parents, u32* order) {
    order[i] = i ? nodes[parents[(i - 1) / 2]].first_child + (i - 1) % 2 : 0;
}

KERNEL(relink_nodes, const u32* new_indices, Node* nodes) {
    if (nodes[i].parent != NONE) {
        nodes[i].parent = new_indices[nodes[i].parent];
    }
    if (nodes[i].first_child != NONE) {
        nodes[i].first_child = new_indices[nodes[i].first_child];
    }
}
