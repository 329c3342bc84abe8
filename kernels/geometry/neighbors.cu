// Building the tree of points, and the searches that stand on it.
#include "nearest.h"

KERNEL(tree_points, const Vec3* positions, const u32* order, u32 count, Vec4* points) {
    points[i] =
        i < count ? extend(positions[order[i]], float_of(order[i])) : extend(all_three(INFINITY), float_of(NONE));
}

KERNEL(tree_leaf_boxes, const Vec4* points, u32 count, Aabb* boxes) {
    Aabb box = empty_box();
    for (u32 n = i * POINTS_PER_LEAF; n < least(count, (i + 1) * POINTS_PER_LEAF); n++) {
        box = join(box, {points[n].xyz(), points[n].xyz()});
    }
    boxes[i] = box;
}

KERNEL(tree_lowest, const Link* links, const Vec4* points, u32 level_start, u32* lowest) {
    Link link = links[level_start + i];
    u32 index = NONE;
    if (link.first_child != NONE) {
        index = least(lowest[link.first_child], lowest[link.first_child + 1]);
    } else {
        for (u32 n = 0; n < POINTS_PER_LEAF; n++) {
            index = least(index, bits_of(points[link.leaf * POINTS_PER_LEAF + n].w));
        }
    }
    lowest[level_start + i] = index;
}

CONSTANT(AREA_NEIGHBORS, 16);

// The smallest squared distances, in order, for each of some queries.
template <u32 LANES> struct Distances {
    float squared[AREA_NEIGHBORS][LANES];

    INLINE Distances() {
        UNROLL
        for (u32 n = 0; n < AREA_NEIGHBORS; n++) {
            for (u32 lane = 0; lane < LANES; lane++) {
                squared[n][lane] = INFINITY;
            }
        }
    }

    INLINE bool is_within_reach(const float* candidates) const {
        u32 any = 0;
        for (u32 lane = 0; lane < LANES; lane++) {
            any |= candidates[lane] < squared[AREA_NEIGHBORS - 1][lane];
        }
        return any;
    }

    INLINE void insert(const float* candidates) {
        UNROLL
        for (u32 n = AREA_NEIGHBORS - 1; n > 0; n--) {
            for (u32 lane = 0; lane < LANES; lane++) {
                squared[n][lane] = least(squared[n][lane], most(squared[n - 1][lane], candidates[lane]));
            }
        }
        for (u32 lane = 0; lane < LANES; lane++) {
            squared[0][lane] = least(squared[0][lane], candidates[lane]);
        }
    }

    // What `find_nearest` asks, for one query.
    INLINE bool wants(float box_squared, const u32*) const { return is_within_reach(&box_squared); }
    INLINE void offer(float candidate, u32) {
        if (is_within_reach(&candidate)) {
            insert(&candidate);
        }
    }

    // A disc through the k-th other point holds k shares on average, and the first point is the query itself.
    INLINE float area(u32 lane) const {
        float share = 0;
        UNROLL
        for (u32 n = 1; n < AREA_NEIGHBORS; n++) {
            if (squared[n][lane] < INFINITY) {
                share = float(M_PI) * squared[n][lane] / n;
            }
        }
        return share;
    }
};

#if !ON_GPU
// The host searches for a whole leaf at once, as a warp does, with the queries in the lanes of its vectors.
INLINE void sample_leaf_areas(const PointTree& tree, u32 first, float* areas) {
    float queries[3][POINTS_PER_LEAF];
    for (u32 lane = 0; lane < POINTS_PER_LEAF; lane++) {
        for (u32 axis = 0; axis < 3; axis++) {
            queries[axis][lane] = own_point(tree, first + lane).xyz()[axis];
        }
    }
    Distances<POINTS_PER_LEAF> best;
    float squared[POINTS_PER_LEAF];
    auto is_wanted = [&](auto offset_from) INLINED {
        NO_UNROLL
        for (u32 lane = 0; lane < POINTS_PER_LEAF; lane++) {
            squared[lane] = squared_length(offset_from(Vec3{queries[0][lane], queries[1][lane], queries[2][lane]}));
        }
        return best.is_within_reach(squared);
    };
    Vec3 anchor = anchor_of(tree, first);
    search_tree(
        tree.nodes, [&](Aabb box, u32) { return is_wanted([&](Vec3 query) { return gap(box, query); }); },
        [&](Aabb box) { return squared_length(gap(box, anchor)); },
        [&](u32 leaf) {
            for (u32 n = 0; n < POINTS_PER_LEAF; n++) {
                Vec3 point = tree.points[leaf * POINTS_PER_LEAF + n].xyz();
                if (is_wanted([&](Vec3 query) { return point - query; })) {
                    best.insert(squared);
                }
            }
            return false;
        });
    for (u32 lane = 0; lane < POINTS_PER_LEAF && first + lane < tree.count; lane++) {
        areas[bits_of(tree.points[first + lane].w)] = best.area(lane);
    }
}
#endif

// The share of the surface that each point stands for: the disc that holds its nearest points, over their number.
TUNED_KERNEL(sample_areas, 128, 8, PointTree tree, float* areas) {
#if ON_GPU
    Vec4 own = own_point(tree, i);
    Distances<1> best;
    find_nearest(tree, own.xyz(), anchor_of(tree, i), best);
    if (i < tree.count) {
        areas[bits_of(own.w)] = best.area(0);
    }
#else
    if (i % POINTS_PER_LEAF == 0) {
        sample_leaf_areas(tree, i, areas);
    }
#endif
}

// A row of `table` lists a point's k nearest others, padded with NONE. Rows and entries are by original index.
TUNED_KERNEL(nearest_few, 128, 6, PointTree tree, u32 k, u32* table) {
    Vec4 own = own_point(tree, i);
    FewRanks<FEW_NEIGHBORS> best(k, bits_of(own.w));
    find_nearest(tree, own.xyz(), anchor_of(tree, i), best);
    if (i < tree.count) {
        best.write(k, table + u64(best.own) * k);
    }
}

TUNED_KERNEL(nearest_many, 128, 4, PointTree tree, u32 k, u32* table) {
    Vec4 own = own_point(tree, i);
    u64 storage[MAX_NEIGHBORS];
    ManyRanks best(storage, k, bits_of(own.w));
    find_nearest(tree, own.xyz(), anchor_of(tree, i), best);
    if (i < tree.count) {
        best.write(k, table + u64(best.own) * k);
    }
}

// The nearest point within `max_distance` of each query, or NONE. Queries should be in spatial order, and the launch
// must cover whole warps.
TUNED_KERNEL(nearest_one, 128, 8, PointTree tree, const Vec3* queries, u32 count, float max_distance, u32* matches,
             float* distances) {
    FewRanks<1> best(1, NONE, rank_of(least(max_distance * max_distance, 3e38f), NONE));
    find_nearest(tree, queries[least(i, count - 1)], queries[least(i / 32 * 32 + 16, count - 1)], best);
    if (i < count) {
        matches[i] = u32(best.worst());
        distances[i] = sqrtf(best.reach());
    }
}

// Drops q from a row when any nearer r of the row lies inside the ellipsoid that has pq as its long axis and `alpha`
// times that as its width (Agathos and Azariadis, 2024). `order` only makes neighbouring threads read nearby points.
KERNEL(gabriel_filter, const Vec3* positions, const u32* order, u32 k, float alpha, u32* table) {
    u32* row = table + u64(order[i]) * k;
    u32 size = 0;
    u32 kept = 0;
    Vec3 offsets[MAX_NEIGHBORS];
    Vec3 p = positions[order[i]];
    for (; size < k && row[size] != NONE; size++) {
        Vec3 q = offsets[size] = positions[row[size]] - p;
        float inverse = 1 / dot(q, q);
        float narrowing = 1 / (alpha * alpha);
        bool hidden = false;
        for (u32 n = 0; n < size && !hidden; n++) {
            float along = dot(offsets[n], q) * inverse;
            Vec3 across = offsets[n] - q * along;
            hidden = dot(across, across) * inverse * narrowing < along * (1 - along);
        }
        if (!hidden) {
            row[kept++] = row[size];
        }
    }
    for (; kept < size; kept++) {
        row[kept] = NONE;
    }
}

// The box of the balls that hold the rows of a leaf's points; infinite where a row is short.
KERNEL(reach_boxes, PointTree tree, const Vec3* positions, const u32* table, u32 k, Aabb* boxes) {
    Aabb box = empty_box();
    for (u32 n = i * POINTS_PER_LEAF; n < least(tree.count, (i + 1) * POINTS_PER_LEAF); n++) {
        Vec3 p = tree.points[n].xyz();
        u32 last = table[u64(bits_of(tree.points[n].w)) * k + k - 1];
        Vec3 max_distance =
            all_three(last == NONE ? INFINITY : 1.001f * length(positions[last] - p)) + absolute(p) * 1e-6f;
        box = join(box, {p - max_distance, p + max_distance});
    }
    boxes[i] = box;
}

KERNEL(flag_in_boxes, const BoxNode* nodes, const Vec3* points, u8* flags) {
    bool inside = false;
    search_tree(
        nodes, [&](Aabb box, u32) { return largest(gap(box, points[i])) == 0; }, [](Aabb) { return 0; },
        [&](u32) { return inside = true; });
    flags[i] = inside;
}

// The mean distance of each row, and its square, for the outlier filter.
KERNEL(mean_distances, const Vec3* positions, const u32* table, u32 k, float* means, double* moments) {
    float sum = 0;
    u32 n = 0;
    for (; n < k && table[u64(i) * k + n] != NONE; n++) {
        sum += length(positions[table[u64(i) * k + n]] - positions[i]);
    }
    double mean = means[i] = sum / most(n, 1u);
    moments[2 * u64(i)] = mean;
    moments[2 * u64(i) + 1] = mean * mean;
}
