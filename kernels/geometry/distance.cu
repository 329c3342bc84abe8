// Exact distances to a mesh, their signs, and their statistics. NaN stands for a point with nothing in reach.
//
// Where the nearest point is on an edge or a corner, no one face tells the side. The angle-weighted pseudonormal does
// (Baerentzen and Aanaes, 2005). It is gathered from the triangles that touch that point, so they need share no
// vertices.
#include "triangles.h"

constexpr float HALF_TURN = 3.14159265f;

struct Nearest {
    Vec3 offset;
    float squared;
    // In the tree's order, or NONE.
    u32 index;
};

INLINE Nearest nearest_triangle(const TriangleTree& tree, Vec3 query, float max_distance) {
    Nearest best = {{}, max_distance * max_distance, NONE};
    auto squared_gap = [&](Aabb box) INLINED { return dot(gap(box, query), gap(box, query)); };
    search_triangles(
        tree, [&](Aabb box) INLINED { return squared_gap(box) <= best.squared; }, squared_gap,
        [&](const Triangle& triangle, u32 index) INLINED {
            Vec3 offset = to_triangle(query, triangle, best.squared);
            float squared = dot(offset, offset);
            if (squared < best.squared || (squared == best.squared && best.index == NONE)) {
                best = {offset, squared, index};
            }
        });
    return best;
}

// The angle that a triangle fills round a point on it. One that is smaller than `margin` has collapsed, and fills none.
INLINE float angle_round(Vec3 point, const Triangle& triangle, float margin) {
    auto is_short = [&](Vec3 offset) INLINED { return dot(offset, offset) <= margin * margin; };
    if (!is_short(to_triangle(point, triangle))) {
        return 0;
    }
    Triple<Vec3> corners = {triangle.a, triangle.b, triangle.c};
    for (u32 corner = 0; corner < 3; corner++) {
        Vec3 next = corners[(corner + 1) % 3] - corners[corner];
        Vec3 last = corners[(corner + 2) % 3] - corners[corner];
        if (is_short(corners[corner] - point)) {
            return is_short(next) || is_short(last) ? 0 : atan2f(length(cross(next, last)), dot(next, last));
        }
    }
    return is_short(to_outline(point, triangle)) ? HALF_TURN : 2 * HALF_TURN;
}

NOINLINE Vec3 pseudonormal(const TriangleTree& tree, Vec3 point, float margin) {
    Vec3 sum = {};
    for_triangles_in(tree, {point - all_three(margin), point + all_three(margin)},
                     [&](const Triangle& triangle)
                         INLINED { sum += unit(area_vector(triangle)) * angle_round(point, triangle, margin); });
    return sum;
}

// Corners within `weld_distance` count as one.
KERNEL(triangle_distances, TriangleTree tree, const Vec3* queries, float max_distance, u32 is_signed,
       float weld_distance, float* distances) {
    Vec3 query = queries[i];
    Nearest nearest = nearest_triangle(tree, query, max_distance);
    float distance = nearest.index == NONE ? NAN : sqrtf(nearest.squared);
    if (is_signed && nearest.index != NONE) {
        Triangle triangle = tree.triangles[nearest.index];
        Vec3 point = query + nearest.offset;
        float margin = most(weld_distance, 5e-7f * (largest(absolute(point)) + distance));
        Vec3 normal = area_vector(triangle);
        if (length(to_outline(point, triangle)) <= margin) {
            Vec3 gathered = pseudonormal(tree, point, margin);
            normal = dot(gathered, gathered) > 0 ? gathered : normal;
        }
        distance = dot(nearest.offset, normal) > 0 ? -distance : distance;
    }
    distances[i] = distance;
}

// For ICP. Each query's match is its own row of `points` and `normals`, or NONE.
KERNEL(triangle_matches, TriangleTree tree, const Vec3* queries, float max_distance, u32* matches, float* distances,
       Vec3* points, Vec3* normals) {
    Nearest nearest = nearest_triangle(tree, queries[i], max_distance);
    bool is_found = nearest.index != NONE;
    matches[i] = is_found ? i : NONE;
    distances[i] = sqrtf(nearest.squared);
    points[i] = queries[i] + nearest.offset;
    normals[i] = is_found ? unit(area_vector(tree.triangles[nearest.index])) : Vec3{};
}

// For distances to points. `normals` may be null.
KERNEL(sign_by_normals, const Vec3* queries, const u32* matches, const Vec3* targets, const Vec3* normals,
       float* distances) {
    u32 match = matches[i];
    if (match == NONE) {
        distances[i] = NAN;
    } else if (normals && dot(queries[i] - targets[match], normals[match]) < 0) {
        distances[i] = -distances[i];
    }
}

// Keys that sort as the distances or their magnitudes do, with NaN last.
KERNEL(distance_keys, const float* distances, u32 of_magnitudes, u32* keys) {
    float distance = distances[i];
    u32 bits = bits_of(of_magnitudes ? fabsf(distance) : distance);
    keys[i] = distance != distance ? NONE : bits >> 31 ? ~bits : bits | 1u << 31;
}

// For a run of distances: their number, their sum, that of their squares, and the number within the tolerance.
CONSTANT(DISTANCE_SUMS, 4);
CONSTANT(DISTANCE_RUN, 32);

KERNEL(distance_sums, const float* distances, u32 count, float tolerance, double* rows) {
    double sums[DISTANCE_SUMS] = {};
    for (u32 index = i * DISTANCE_RUN; index < least(count, (i + 1) * DISTANCE_RUN); index++) {
        double distance = distances[index];
        if (distance == distance) {
            sums[0] += 1;
            sums[1] += distance;
            sums[2] += distance * distance;
            sums[3] += fabs(distance) <= tolerance;
        }
    }
    UNROLL
    for (u32 k = 0; k < DISTANCE_SUMS; k++) {
        rows[u64(i) * DISTANCE_SUMS + k] = sums[k];
    }
}
