// A node of a hierarchy (Kerbl et al., 2024), and how large it looks. Node n's splat is splat n, and node 0 is the root.
#pragma once
#include "gaussian.h"

// The box holds three sigmas of every leaf below. Siblings are adjacent; both links may be NONE.
SHARED_STRUCT(Node, 16, Aabb bounds; u32 parent; u32 first_child;);

// `limit` is the size from which a node must give way to its children.
SHARED_STRUCT(Viewpoint, 4, Vec3 eye; float limit;);

constexpr float LARGEST_SIZE = 3e38f;

// The box's longest side over its distance. A leaf has no size, unless the eye is inside it.
INLINE float size_of(const Node& node, Vec3 eye) {
    float distance = length(gap(node.bounds, eye));
    return distance == 0 ? LARGEST_SIZE : node.first_child == NONE ? 0 : least(largest(node.bounds.high - node.bounds.low) / distance, LARGEST_SIZE);
}

// 1 draws the node itself, and 0 its parent.
INLINE float blend_weight(const Node* nodes, const Node& node, Viewpoint viewpoint) {
    if (node.parent == NONE) return 1;
    float parent = size_of(nodes[node.parent], viewpoint.eye), start = most(parent / 2, size_of(node, viewpoint.eye));
    if (parent > 2 * viewpoint.limit || parent <= start) return 1;
    return most(0.f, 1 - most(0.f, viewpoint.limit - start) / (parent - start));
}
