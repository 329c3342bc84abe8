// Cuts through a whole tree, in which each node decides alone.
#include "node.h"

// A node draws if its parent is too large, and it is a leaf or small enough.
INLINE bool draws(bool is_leaf, float size, float parent_size, float limit) {
    return (is_leaf || size < limit) && parent_size >= limit;
}

INLINE float parent_size(const Node* nodes, const Node& node, const Viewpoint& viewpoint) {
    return node.parent == NONE ? INFINITY : size_of(nodes[node.parent], viewpoint);
}

KERNEL(cut_by_size, const Node* nodes, Viewpoint viewpoint, u8* flags) {
    Node node = nodes[i];
    flags[i] =
        draws(node.first_child == NONE, size_of(node, viewpoint), parent_size(nodes, node, viewpoint), viewpoint.limit);
}

KERNEL(cut_by_height, const Node* nodes, const Gaussian* gaussians, u32 height, u8* flags) {
    u32 parent = nodes[i].parent;
    flags[i] = height_of(gaussians[i]) <= height && (parent == NONE || height_of(gaussians[parent]) > height);
}

KERNEL(weigh_cut, const Node* nodes, const u32* cut, Viewpoint viewpoint, double* weights) {
    Node node = nodes[cut[i]];
    weights[i] = node.parent == NONE ? 1 : blend_weight(node, nodes[node.parent], viewpoint);
}

// Sets bit n of a node's mark if it draws from one of the eyes at the limit 0.0005 x 2^n, for all limits up to 1.
KERNEL(mark_seen, const Node* nodes, const Vec3* eyes, u32 eye_count, u32* marks) {
    Node node = nodes[i];
    u32 mark = marks[i];
    for (u32 eye = 0; eye < eye_count; eye++) {
        Viewpoint viewpoint = {eyes[eye], 0, 0};
        float size = size_of(node, viewpoint);
        float above = parent_size(nodes, node, viewpoint);
        UNROLL
        for (u32 bit = 0; bit < 11; bit++) {
            mark |= u32(draws(node.first_child == NONE, size, above, 0.0005f * (1 << bit))) << bit;
        }
    }
    marks[i] = mark;
}
