// One step of the incremental cut. The active nodes are those of the cut and all their ancestors, in depth-first
// order. `split` has a flag for each place in the tree's arrays, set while that node's children are active.
#include "node.h"

// A size's bin is its bits shifted by this, so bins are at most 3% wide.
CONSTANT(SIZE_BIN_SHIFT, 18);
// Zero unless they are all resident.
INLINE u32 ready_children(const Tree& tree, const Node& node) {
    u32 first = slot_of(tree, node.first_child);
    if (first == NONE) {
        return 0;
    }
    u32 count = siblings_of(tree.splats.gaussians[first]);
    return slot_of(tree, node.first_child + count - 1) == NONE ? 0 : count;
}

// By size, how many splats the cut gains if the nodes of that size are split.
KERNEL(count_gains, Tree tree, const u32* active, Viewpoint viewpoint, u32* gains) {
    Node node = tree.nodes[slot_of(tree, active[i])];
    float size = size_of(node, viewpoint);
    u32 children = size >= viewpoint.limit ? ready_children(tree, node) : 0;
    if (children > 1) {
        atomic_add(gains + (bits_of(size) >> SIZE_BIN_SHIFT), children - 1);
    }
}

INLINE void ask_for(u32* needs, u32 index, float size) {
    u32* need = needs + index / PAGE_NODES;
    u32 urgency = most(bits_of(size), 1u);
    if (atomic_load(need) < urgency) {
        atomic_max(need, urgency);
    }
}

// Counts what takes each entry's place: nothing, itself, or itself and its children. With a pool, `needs` gets for each
// page the size of the largest node, from `wanted_from` up, that has children on it.
KERNEL(plan_step, Tree tree, const u32* active, const u8* split, Viewpoint viewpoint, float wanted_from, u32* counts,
       u32* needs) {
    u32 slot = slot_of(tree, active[i]);
    Node node = tree.nodes[slot];
    u32 parent = slot_of(tree, node.parent);
    bool stays = node.parent == NONE || (split[parent] && size_of(tree.nodes[parent], viewpoint) >= viewpoint.limit);
    counts[i] = stays;
    if (!stays || node.first_child == NONE) {
        return;
    }
    float size = size_of(node, viewpoint);
    if (size >= viewpoint.limit && !split[slot]) {
        counts[i] += ready_children(tree, node);
    }
    if (!needs || size < wanted_from) {
        return;
    }
    ask_for(needs, node.first_child, size);
    u32 first = slot_of(tree, node.first_child);
    if (first != NONE) {
        ask_for(needs, node.first_child + siblings_of(tree.splats.gaussians[first]) - 1, size);
    }
}

// `starts` is the scan of the counts. With a pool, `used` marks the slots that the new list reads.
KERNEL(take_step, Tree tree, const u32* active, const u32* starts, Viewpoint viewpoint, u8* split, u32* next, u8* drawn,
       u8* used, u32* changed) {
    u32 index = active[i];
    u32 slot = slot_of(tree, index);
    u32 start = starts[i];
    u32 count = starts[i + 1] - start;
    Node node = tree.nodes[slot];
    bool is_split = count > 1 || (count && split[slot] && size_of(node, viewpoint) >= viewpoint.limit);
    if (is_split != split[slot] || !count) {
        split[slot] = is_split;
        atomic_store(changed, 1);
    }
    for (u32 n = 0; n < count; n++) {
        next[start + n] = n ? node.first_child + n - 1 : index;
        drawn[start + n] = n || !is_split;
    }
    if (!used || !count) {
        return;
    }
    used[slot / PAGE_NODES] = 1;
    if (node.parent != NONE) {
        used[slot_of(tree, node.parent) / PAGE_NODES] = 1;
    }
    if (count > 1) {
        used[slot_of(tree, node.first_child) / PAGE_NODES] =
            used[slot_of(tree, node.first_child + count - 2) / PAGE_NODES] = 1;
    }
}
