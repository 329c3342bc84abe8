// A node of a hierarchy (Kerbl et al., 2024), and how large it looks. Node n's splat is splat n, and node 0 is the
// root.
#pragma once
#include "gaussian.h"

// The box holds three sigmas of every leaf below. Siblings are adjacent; both links may be NONE.
SHARED_STRUCT(Node, 16, Aabb bounds, u32 parent, u32 first_child);

// Nodes are streamed in runs of this many. No node has more children, so siblings lie on two pages at most.
CONSTANT(PAGE_NODES, 1024);

// `slot` is NONE while the page is not in the pool.
SHARED_STRUCT(Page, 8, u32 slot, u32 arrived_ms);

// `pages` is null if the arrays hold every node in its own place.
SHARED_STRUCT(Tree, 8, SplatArrays splats, const Node* nodes, const Page* pages);

// Where the arrays hold a node, or NONE.
INLINE u32 slot_of(const Tree& tree, u32 index) {
    if (!tree.pages || index == NONE) {
        return index;
    }
    u32 slot = tree.pages[index / PAGE_NODES].slot;
    return slot == NONE ? NONE : slot * PAGE_NODES + index % PAGE_NODES;
}

// `limit` is the size from which a node must give way to its children. In a parallel view everything is as far away
// as `parallel`, which is otherwise zero.
SHARED_STRUCT(Viewpoint, 4, Vec3 eye, float limit, float parallel);

constexpr float LARGEST_SIZE = 3e38f;

// The box's longest side over its distance. A leaf has no size, unless the eye is inside it.
// A node and its children must agree on its size to the last bit, so the fusing is spelt out.
INLINE float size_of(const Node& node, const Viewpoint& viewpoint) {
    Vec3 away = gap(node.bounds, viewpoint.eye);
    float distance = viewpoint.parallel > 0 ? viewpoint.parallel : sqrtf(fused_dot(away, away));
    if (distance == 0) {
        return LARGEST_SIZE;
    }
    return node.first_child == NONE ? 0 : least(largest(node.bounds.high - node.bounds.low) / distance, LARGEST_SIZE);
}

// 1 draws the node itself, and 0 its parent.
INLINE float blend_weight(const Node& node, const Node& parent, const Viewpoint& viewpoint) {
    float above = size_of(parent, viewpoint);
    float start = most(above / 2, size_of(node, viewpoint));
    if (above > 2 * viewpoint.limit || above <= start) {
        return 1;
    }
    return most(0.f, 1 - most(0.f, viewpoint.limit - start) / (above - start));
}
