// Cuts through a tree. Each place in the tree's arrays has a state: zero, drawn, or split above those that are drawn.
//
// Where every node is there, each decides alone, and one pass gives the cut. In a pool a node may split only once its
// children have arrived, so the cut moves in steps from the states before: one level down, and any number up.
#include "node.h"

CONSTANT(NODE_DRAWN, 1);
CONSTANT(NODE_SPLIT, 2);

// A size's bin is its bits shifted by this, so bins are at most 1.6% wide.
CONSTANT(SIZE_BIN_SHIFT, 17);
// Under a budget, a node outside the view counts as this many times smaller.
CONSTANT(UNSEEN_DISCOUNT, 16);

INLINE u32 last_child(const Node& node) { return node.first_child + node.children - 1; }

INLINE bool has_children_ready(const Tree& tree, const Node& node) {
    return slot_of(tree, node.first_child) != NONE && slot_of(tree, last_child(node)) != NONE;
}

// By size, how many splats the cut gains if the nodes of that size are split. Without `states`, all nodes count.
KERNEL(count_gains, Tree tree, const u8* states, Viewpoint viewpoint, u32* gains) {
    if (states && !states[i]) {
        return;
    }
    Node node = tree.nodes[i];
    if (must_split(node, viewpoint) && has_children_ready(tree, node)) {
        float size = size_of(node, viewpoint) / (is_in_view(node, viewpoint) ? 1 : UNSEEN_DISCOUNT);
        atomic_add(gains + (bits_of(size) >> SIZE_BIN_SHIFT), node.children - 1);
    }
}

KERNEL(cut_by_size, const Node* nodes, Viewpoint viewpoint, u8* states) {
    Node node = nodes[i];
    if (must_split(node, viewpoint)) {
        states[i] = NODE_SPLIT;
    } else {
        states[i] = node.parent == NONE || must_split(nodes[node.parent], viewpoint) ? NODE_DRAWN : 0;
    }
}

SHARED_STRUCT(PageChange, 4, u32 page, u32 slot, u32 arrived_ms);

KERNEL(change_pages, const PageChange* changes, Page* pages) {
    pages[changes[i].page] = {changes[i].slot, changes[i].arrived_ms};
}

// What a step tells the pool. `needs` gets for each page the size of the largest node, from `wanted_from` up, that has
// children on it. `used` marks the slots that the new cut reads.
SHARED_STRUCT(PoolDemand, 8, u32* needs, u32* used, float wanted_from);

INLINE void raise_to(u32* word, u32 value) {
    if (*word < value) {
        atomic_max(word, value);
    }
}

INLINE void mark_used(const PoolDemand& demand, u32 slot) {
    if (demand.used) {
        raise_to(demand.used + slot / PAGE_NODES, 1);
    }
}

// `after` must start as zeros. Each of its states has one writer: the node itself, or the parent that has just split.
KERNEL(step_cut, Tree tree, const u8* before, Viewpoint viewpoint, PoolDemand demand, u8* after, u32* changed) {
    if (!before[i]) {
        return;
    }
    Node node = tree.nodes[i];
    if (node.parent != NONE) {
        u32 parent = slot_of(tree, node.parent);
        if (before[parent] != NODE_SPLIT || !must_split(tree.nodes[parent], viewpoint)) {
            raise_to(changed, 1);
            return;
        }
        mark_used(demand, parent);
    }
    mark_used(demand, i);

    bool splits = must_split(node, viewpoint) && has_children_ready(tree, node);
    after[i] = splits ? NODE_SPLIT : NODE_DRAWN;
    if (splits != (before[i] == NODE_SPLIT)) {
        raise_to(changed, 1);
        for (u32 n = 0; splits && n < node.children; n++) {
            u32 child = slot_of(tree, node.first_child + n);
            after[child] = NODE_DRAWN;
            mark_used(demand, child);
        }
    }

    float size = size_of(node, viewpoint);
    if (demand.needs && node.children && size >= demand.wanted_from) {
        u32 urgency = most(bits_of(size), 1u);
        raise_to(demand.needs + node.first_child / PAGE_NODES, urgency);
        raise_to(demand.needs + last_child(node) / PAGE_NODES, urgency);
    }
}

KERNEL(cut_by_height, const Node* nodes, const Gaussian* gaussians, u32 height, u8* flags) {
    u32 parent = nodes[i].parent;
    flags[i] = gaussians[i].height <= height && (parent == NONE || gaussians[parent].height > height);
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
        Viewpoint viewpoint = {eyes[eye]};
        float size = node.children ? size_of(node, viewpoint) : 0;
        float above = node.parent == NONE ? INFINITY : size_of(nodes[node.parent], viewpoint);
        UNROLL
        for (u32 bit = 0; bit < 11; bit++) {
            float limit = 0.0005f * (1 << bit);
            mark |= u32(size < limit && above >= limit) << bit;
        }
    }
    marks[i] = mark;
}
