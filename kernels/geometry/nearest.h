// Exact nearest neighbours in a k-d tree of points.
#pragma once
#include "ranks.h"
#include "tree.h"

CONSTANT(POINTS_PER_LEAF, 32);

// `points` are in the tree's order with their original index in w, padded to whole leaves by points at infinity.
// `lowest` is the lowest original index under each node, which lets a search among duplicates stop early.
SHARED_STRUCT(PointTree, 8, const Vec4* points, const BoxNode* nodes, const u32* lowest, u32 count);

// Offers `best` every point that could improve it. The lanes of a warp walk the tree together, ordered from their
// common `anchor`, so that they load each leaf once; all 32 must call this, with queries that lie close together.
template <class Best> INLINE void find_nearest(const PointTree& tree, Vec3 query, Vec3 anchor, Best& best) {
    search_tree(
        tree.nodes,
        [&](Aabb box, u32 node) { return any_lane(best.wants(squared_length(gap(box, query)), tree.lowest + node)); },
        [&](Aabb box) { return squared_length(gap(box, ON_GPU ? anchor : query)); },
        [&](u32 leaf) {
            const Vec4* points = tree.points + leaf * POINTS_PER_LEAF;
#if ON_GPU
#pragma unroll 4
            for (u32 n = 0; n < POINTS_PER_LEAF; n++) {
                Vec4 point = points[n];
                best.offer(squared_length(point.xyz() - query), bits_of(point.w));
            }
#else
            float squared[POINTS_PER_LEAF];
            for (u32 n = 0; n < POINTS_PER_LEAF; n++)
                squared[n] = squared_length(points[n].xyz() - query);
            u32 near = 0;
            for (u32 n = 0; n < POINTS_PER_LEAF; n++)
                near |= u32(squared[n] <= best.reach()) << n;
            for (; near; near &= near - 1)
                best.offer(squared[lowest_bit(near)], bits_of(points[lowest_bit(near)].w));
#endif
            return false;
        });
}

// The point that lane `i` searches from, and its warp's anchor. Lanes past the end repeat the last point.
INLINE Vec4 own_point(const PointTree& tree, u32 i) { return tree.points[least(i, tree.count - 1)]; }
INLINE Vec3 anchor_of(const PointTree& tree, u32 i) { return own_point(tree, i / 32 * 32 + 16).xyz(); }
