// The shape of a k-d tree, which depends only on its number of leaves.
//
// Nodes are numbered level by level from the root, so siblings are adjacent. Every level is full down to the last
// one that can be; a node there holds one leaf or two, and those with two have children on one more level.
#pragma once
#include "../prelude.h"

// `starts` gives each node of the full levels its first leaf in spatial order. `bottom` is the first node of the last
// full level. A leaf holds `grain` items, but the last may hold fewer.
SHARED_STRUCT(TreeShape, 8, const u32* starts, u32 leaves, u32 bottom, u32 grain, u32 items);

// `first_child` is NONE at a leaf, where `leaf` is its place in spatial order.
SHARED_STRUCT(Link, 8, u32 first_child, u32 leaf);
SHARED_STRUCT(BoxNode, 16, Aabb bounds, u32 first_child, u32 leaf);

INLINE u32 leaves_end(const TreeShape& tree, u32 node) {
    bool last_of_level = ((node + 2) & (node + 1)) == 0;
    return last_of_level ? tree.leaves : tree.starts[node + 1];
}

INLINE u32 first_item(const TreeShape& tree, u32 leaf) { return least(leaf * tree.grain, tree.items); }

// Visits the leaves whose boxes `wanted` accepts, the child with the lower `cost` first, until `visit` returns true.
template <class Wanted, class Cost, class Visit>
INLINE void search_tree(const BoxNode* nodes, Wanted wanted, Cost cost, Visit visit) {
    u32 stack[34];
    u32 size = 1;
    stack[0] = 0;
    while (size) {
        u32 index = stack[--size];
        BoxNode node = nodes[index];
        if (!wanted(node.bounds, index)) {
            continue;
        }
        if (node.first_child == NONE) {
            if (visit(node.leaf)) {
                return;
            }
            continue;
        }
        u32 second_is_nearer = cost(nodes[node.first_child + 1].bounds) < cost(nodes[node.first_child].bounds);
        stack[size++] = node.first_child + 1 - second_is_nearer;
        stack[size++] = node.first_child + second_is_nearer;
    }
}
