// Building the tree of points, and the searches that stand on it.
#include "nearest.h"

KERNEL(tree_points, const Vec3* positions; const u32* order; u32 count; Vec4* points;) {
    points[i] = i < count ? extend(positions[order[i]], float_of(order[i])) : extend(all_three(INFINITY), float_of(NONE));
}

KERNEL(tree_leaf_boxes, const Vec4* points; u32 count; Aabb* boxes;) {
    Aabb box = empty_box();
    for (u32 n = i * POINTS_A_LEAF; n < least(count, (i + 1) * POINTS_A_LEAF); n++)
        box = join(box, {points[n].xyz(), points[n].xyz()});
    boxes[i] = box;
}

KERNEL(tree_lowest, const Link* links; const Vec4* points; u32 level_start; u32* lowest;) {
    Link link = links[level_start + i];
    u32 index = NONE;
    if (link.first_child != NONE) index = least(lowest[link.first_child], lowest[link.first_child + 1]);
    else for (u32 n = 0; n < POINTS_A_LEAF; n++) index = least(index, bits_of(points[link.leaf * POINTS_A_LEAF + n].w));
    lowest[level_start + i] = index;
}

CONSTANT(AREA_NEIGHBORS, 16);

// The smallest squared distances, in order.
struct Distances {
    float squared[AREA_NEIGHBORS];
    INLINE float reach() const { return squared[AREA_NEIGHBORS - 1]; }
    INLINE bool wants(float box_squared, const u32*) const { return box_squared < reach(); }
    INLINE void offer(float candidate, u32) {
        if (!(candidate < reach())) return;
        UNROLL for (u32 n = AREA_NEIGHBORS - 1; n > 0; n--) squared[n] = least(squared[n], most(squared[n - 1], candidate));
        squared[0] = least(squared[0], candidate);
    }
};

// The share of the surface that each point stands for: the disc that holds its nearest points, itself among them,
// over their number. A disc through the k-th other point holds k shares on average, hence the one less.
TUNED_KERNEL(sample_areas, 128, 8, PointTree tree; float* areas;) {
    Vec4 own = own_point(tree, i);
    Distances best;
    UNROLL for (u32 n = 0; n < AREA_NEIGHBORS; n++) best.squared[n] = INFINITY;
    find_nearest(tree, own.xyz(), anchor_of(tree, i), best);
    float area = 0;
    UNROLL for (u32 n = 1; n < AREA_NEIGHBORS; n++)
        if (best.squared[n] < INFINITY) area = float(M_PI) * best.squared[n] / n;
    if (i < tree.count) areas[bits_of(own.w)] = area;
}
