// A node of a hierarchy (Kerbl et al., 2024), and how large it looks. Node n's splat is splat n, and node 0 is the
// root.
#pragma once
#include "gaussian.h"

// The box holds three sigmas of every leaf below. `extent` is a length that stands for what is lost by drawing the node
// in place of its leaves: zero at a leaf, and never above its parent's. Siblings are adjacent; both links may be NONE.
SHARED_STRUCT(Node, 8, Aabb bounds, float extent, u32 parent, u32 first_child, u32 children);

// Nodes are streamed in runs of this many. No node has more children, so siblings lie on two pages at most.
CONSTANT(PAGE_NODES, 1024);
CONSTANT(MAX_CHILDREN, 1024);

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

// `limit` is the size from which a node must give way to its children, and `unseen_limit` the same for one outside the
// view. A point at `offset` from the eye is in view if dot(side, offset) + margin is not negative for any of the four.
// In a parallel view everything is as far away as `parallel`, which is otherwise zero.
SHARED_STRUCT(Viewpoint, 4, Vec3 eye, float limit, float unseen_limit, float parallel, Vec3 sides[4], float margins[4]);

constexpr float LARGEST_SIZE = 3e38f;

// The extent over the distance to the box. A node and its children must agree on its size to the last bit, so the
// fusing is spelt out.
INLINE float size_of(const Node& node, const Viewpoint& viewpoint) {
    Vec3 away = gap(node.bounds, viewpoint.eye);
    float distance = viewpoint.parallel > 0 ? viewpoint.parallel : sqrtf(fused_dot(away, away));
    return distance == 0 ? LARGEST_SIZE : least(node.extent / distance, LARGEST_SIZE);
}

INLINE bool is_in_view(const Node& node, const Viewpoint& viewpoint) {
    Vec3 low = node.bounds.low - viewpoint.eye;
    Vec3 high = node.bounds.high - viewpoint.eye;
    bool is_inside = true;
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        Vec3 side = viewpoint.sides[n];
        Vec3 innermost = {side.x > 0 ? high.x : low.x, side.y > 0 ? high.y : low.y, side.z > 0 ? high.z : low.z};
        is_inside &= fused_dot(side, innermost) >= -viewpoint.margins[n];
    }
    return is_inside;
}

// Boxes nest and extents fall towards the leaves, so if this holds for a node it holds for all its ancestors.
INLINE bool must_split(const Node& node, const Viewpoint& viewpoint) {
    if (!node.children) {
        return false;
    }
    float size = size_of(node, viewpoint);
    return size >= viewpoint.limit && (size >= viewpoint.unseen_limit || is_in_view(node, viewpoint));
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
