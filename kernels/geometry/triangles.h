// Triangles under a hierarchy of boxes, and the nearest point of one.
#pragma once
#include "tree.h"

CONSTANT(TRIANGLES_PER_LEAF, 4);

// `face` is the triangle's number in its mesh.
SHARED_STRUCT(Triangle, 8, Vec3 a, Vec3 b, Vec3 c, u32 face);
// `triangles` are in the tree's order.
SHARED_STRUCT(TriangleTree, 8, const Triangle* triangles, const BoxNode* nodes, u32 count);

INLINE Aabb box_of(const Triangle& triangle) {
    return {least(triangle.a, least(triangle.b, triangle.c)), most(triangle.a, most(triangle.b, triangle.c))};
}

INLINE bool overlap(Aabb a, Aabb b) { return largest(most(a.low - b.high, b.low - a.high)) <= 0; }

// Twice the area, along the normal.
INLINE Vec3 area_vector(const Triangle& triangle) { return cross(triangle.b - triangle.a, triangle.c - triangle.a); }

// Calls `use` for the triangles of the leaves whose boxes `wanted` accepts, the child with the lower `cost` first.
template <class Wanted, class Cost, class Use>
INLINE void search_triangles(const TriangleTree& tree, Wanted wanted, Cost cost, Use use) {
    search_tree(
        tree.nodes, [&](Aabb box, u32) INLINED { return wanted(box); }, cost,
        [&](u32 leaf) INLINED {
            u32 first = leaf * TRIANGLES_PER_LEAF;
            u32 end = least(first + TRIANGLES_PER_LEAF, tree.count);
            NO_UNROLL
            for (u32 index = first; index < end; index++) {
                use(tree.triangles[index], index);
            }
            return false;
        });
}

// Calls `use` for the triangles whose boxes meet this one, in the tree's order.
template <class Use> INLINE void for_triangles_in(const TriangleTree& tree, Aabb region, Use use) {
    search_triangles(
        tree, [&](Aabb box) INLINED { return overlap(box, region); }, [](Aabb) { return 0; },
        [&](const Triangle& triangle, u32) INLINED {
            if (overlap(box_of(triangle), region)) {
                use(triangle);
            }
        });
}

// From a point to the nearest point of a segment.
INLINE Vec3 to_segment(Vec3 point, Vec3 start, Vec3 end) {
    Vec3 run = end - start;
    Vec3 to_start = start - point;
    return to_start + run * clamp(-dot(to_start, run) / dot(run, run), 0.f, 1.f);
}

INLINE Vec3 shorter(Vec3 a, Vec3 b) { return dot(b, b) < dot(a, a) ? b : a; }

INLINE Vec3 to_outline(Vec3 point, const Triangle& triangle) {
    Vec3 nearest = to_segment(point, triangle.a, triangle.b);
    nearest = shorter(nearest, to_segment(point, triangle.b, triangle.c));
    return shorter(nearest, to_segment(point, triangle.c, triangle.a));
}

// From a point to the nearest point of a triangle. That is always made from the corners, so a sliver's uncertain normal
// cannot bring it nearer than it is. If the triangle's plane is over sqrt(`reach_squared`) off, the result may be
// infinite.
INLINE Vec3 to_triangle(Vec3 point, const Triangle& triangle, float reach_squared = INFINITY) {
    Vec3 to_b = triangle.b - triangle.a;
    Vec3 to_c = triangle.c - triangle.a;
    Vec3 to_point = point - triangle.a;
    Vec3 normal = cross(to_b, to_c);
    float normal_squared = dot(normal, normal);
    float size_squared = dot(to_b, to_b) + dot(to_c, to_c);
    bool is_sliver = !(normal_squared > 1e-4f * size_squared * size_squared);
    float height = dot(normal, to_point);
    if (!is_sliver && height * height > 1.001f * reach_squared * normal_squared) {
        return all_three(INFINITY);
    }
    float weight_b = dot(cross(to_point, to_c), normal) / normal_squared;
    float weight_c = dot(cross(to_b, to_point), normal) / normal_squared;
    bool is_over = weight_b >= 0 && weight_c >= 0 && weight_b + weight_c <= 1;
    Vec3 to_foot = to_b * weight_b + to_c * weight_c - to_point;
    if (is_over && !is_sliver) {
        return to_foot;
    }
    Vec3 to_edge = to_outline(point, triangle);
    return is_over ? shorter(to_edge, to_foot) : to_edge;
}
