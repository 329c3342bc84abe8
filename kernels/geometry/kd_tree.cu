// A balanced tree of median splits. The items are sorted once along each axis; each level then picks a node's longest
// axis, and partitions the node's stretch of all three lists stably, so that they stay sorted (after Brown, "Building
// a Balanced k-d Tree in O(kn log n) Time", 2015).
#include "tree.h"

KERNEL(split_keys, const Vec3* points, u32 axis, u32* keys) {
    u32 bits = bits_of(points[i][axis]);
    keys[i] = bits >> 31 ? ~bits : bits | 1u << 31;
}

// Positions in the lists. Items from `middle` on go to the second child.
SHARED_STRUCT(Split, 16, u32 start, u32 middle, u32 end, u32 axis);

// `lists` is the three lists end to end.
KERNEL(split_choose, TreeShape tree, const Vec3* points, const u32* lists, u32 level_start, u32* starts,
       Split* splits) {
    u32 node = level_start + i;
    u32 first = tree.starts[node];
    u32 end = leaves_end(tree, node);
    u32 half = first + (end - first) / 2;
    if (node < tree.bottom) {
        starts[2 * node + 1] = first;
        starts[2 * node + 2] = half;
    }
    Split split = {first_item(tree, first), first_item(tree, half), first_item(tree, end), 0};
    auto extent = [&](u32 axis) {
        const u32* list = lists + u64(axis) * tree.items;
        return points[list[split.end - 1]][axis] - points[list[split.start]][axis];
    };
    split.axis = largest_axis(Vec3{extent(0), extent(1), extent(2)});
    splits[i] = split;
}

// `owners` gives each position its node, counted within the level.
KERNEL(split_mark, const Split* splits, const u32* owners, const u32* lists, u32 items, u8* in_second) {
    Split split = splits[owners[i]];
    in_second[lists[u64(split.axis) * items + i]] = i >= split.middle;
}

// Packs the marks of 32 list entries into a word, and counts them.
KERNEL(split_pack, const u32* lists, const u8* in_second, u32 entries, u32* words, u32* counts) {
#if ON_GPU
    u32 word = __ballot_sync(ALL_LANES, i < entries && in_second[lists[i]]);
    if (i % 32) {
        return;
    }
#else
    if (i % 32) {
        return;
    }
    u32 word = 0;
    for (u32 entry = i; entry < least(i + 32, entries); entry++) {
        word |= u32(in_second[lists[entry]]) << entry % 32;
    }
#endif
    words[i / 32] = word;
    counts[i / 32] = count_bits(word);
}

KERNEL(split_partition, const Split* splits, u32* owners, const u32* lists, const u32* words, const u32* counts,
       u32 items, u32* parted) {
    Split split = splits[owners[i]];
    auto marked_before = [&](u32 entry) {
        return counts[entry / 32] + count_bits(words[entry / 32] & ~(NONE << entry % 32));
    };
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        u32 base = axis * items;
        u32 entry = base + i;
        u32 seconds = marked_before(entry) - marked_before(base + split.start);
        parted[base + (words[entry / 32] >> entry % 32 & 1 ? split.middle + seconds : i - seconds)] = lists[entry];
    }
    owners[i] = 2 * owners[i] + (i >= split.middle);
}

// One index for each node of the full levels.
KERNEL(split_links, TreeShape tree, Link* links) {
    u32 first = tree.starts[i];
    if (i < tree.bottom) {
        links[i] = {2 * i + 1, NONE};
    } else if (leaves_end(tree, i) - first == 1) {
        links[i] = {NONE, first};
    } else {
        u32 pairs_before = first - (i - tree.bottom);
        u32 child = 2 * tree.bottom + 1 + 2 * pairs_before;
        links[i] = {child, NONE};
        links[child] = {NONE, first};
        links[child + 1] = {NONE, first + 1};
    }
}

// One level of boxes, from those below it.
KERNEL(split_boxes, const Link* links, const Aabb* leaf_boxes, u32 level_start, BoxNode* nodes) {
    Link link = links[level_start + i];
    Aabb box = link.first_child == NONE ? leaf_boxes[link.leaf]
                                        : join(nodes[link.first_child].bounds, nodes[link.first_child + 1].bounds);
    nodes[level_start + i] = {box, link.first_child, link.leaf};
}
