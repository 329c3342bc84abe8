// Filling a tree of triangles, and what is asked of one about the mesh itself.
#include "triangles.h"

KERNEL(triangle_centers, const Vec3* positions, const UVec3* triangles, Vec3* centers) {
    UVec3 corners = triangles[i];
    centers[i] = (positions[corners.x] + positions[corners.y] + positions[corners.z]) / 3.f;
}

// One index a leaf.
KERNEL(triangle_leaves, const Vec3* positions, const UVec3* triangles, const u32* order, u32 count, Triangle* sorted,
       Aabb* boxes) {
    Aabb box = empty_box();
    for (u32 index = i * TRIANGLES_PER_LEAF; index < least((i + 1) * TRIANGLES_PER_LEAF, count); index++) {
        u32 face = order[index];
        UVec3 corners = triangles[face];
        Triangle triangle = {positions[corners.x], positions[corners.y], positions[corners.z], face};
        sorted[index] = triangle;
        box = join(box, box_of(triangle));
    }
    boxes[i] = box;
}

// 1 if a line through the origin passes through the triangle from behind, -1 if from the front, and else 0.
INLINE i32 line_passes(DVec3 direction, DVec3 a, DVec3 b, DVec3 c) {
    DVec3 turns = {dot(cross(a, b), direction), dot(cross(b, c), direction), dot(cross(c, a), direction)};
    return i32(smallest(turns) >= 0) - i32(largest(turns) <= 0);
}

// Whether an edge of the first triangle passes through the second, from more than `margin` on one side to the other.
// Neighbours that share corners, and triangles that only touch, do not.
INLINE bool pierces(const Triangle& first, const Triangle& second, double margin) {
    DVec3 a = second.a.as<double>();
    DVec3 b = second.b.as<double>();
    DVec3 c = second.c.as<double>();
    DVec3 normal = cross(b - a, c - a);
    double least_squared = margin * margin * dot(normal, normal);
    auto side_of = [&](Vec3 corner) INLINED {
        double height = dot(corner.as<double>() - a, normal);
        return height * height <= least_squared ? 0 : height > 0 ? 1 : -1;
    };
    Triple<Vec3> corners = {first.a, first.b, first.c};
    IVec3 sides = {side_of(first.a), side_of(first.b), side_of(first.c)};
    for (u32 edge = 0; edge < 3; edge++) {
        u32 next = (edge + 1) % 3;
        DVec3 start = corners[edge].as<double>();
        if (sides[edge] * sides[next] < 0 &&
            line_passes(corners[next].as<double>() - start, a - start, b - start, c - start)) {
            return true;
        }
    }
    return false;
}

KERNEL(flag_crossing, TriangleTree tree, u8* flags) {
    Triangle own = tree.triangles[i];
    Aabb box = box_of(own);
    // The corners are rounded to single precision.
    double margin = 2.4e-7 * largest(most(absolute(box.low), absolute(box.high)));
    for_triangles_in(tree, box, [&](const Triangle& other) INLINED {
        if (other.face != own.face && pierces(own, other, margin)) {
            flags[own.face] = 1;
            flags[other.face] = 1;
        }
    });
}

// How many closed shells besides its own lie round each probe, if they all face outwards: a ray leaves each of those
// once more than it enters.
KERNEL(count_enclosing, TriangleTree tree, const u32* shells, const Vec3* probes, const u32* own_shells, i32* depths) {
    // No axis or diagonal, along which the edges of a design would line up.
    Vec3 direction = {0.8273f, 0.4619f, 0.3197f};
    Vec3 probe = probes[i];
    auto is_hit = [&](Aabb box) INLINED {
        Vec3 inverse = {1 / direction.x, 1 / direction.y, 1 / direction.z};
        return most(largest((box.low - probe) * inverse), 0.f) <= 1.00001f * smallest((box.high - probe) * inverse);
    };
    i32 depth = 0;
    search_triangles(
        tree, is_hit, [](Aabb) { return 0; },
        [&](const Triangle& triangle, u32) INLINED {
            DVec3 a = triangle.a.as<double>() - probe.as<double>();
            DVec3 b = triangle.b.as<double>() - probe.as<double>();
            DVec3 c = triangle.c.as<double>() - probe.as<double>();
            i32 passage = line_passes(direction.as<double>(), a, b, c);
            bool is_ahead = passage * dot(a, cross(b, c)) > 0;
            if (is_ahead && shells[triangle.face] != own_shells[i]) {
                depth += passage;
            }
        });
    depths[i] = depth;
}
