// Work on triangle meshes: connected pieces, keeping a subset, and vertex normals.
#include "union_find.h"

KERNEL(pieces_join, const UVec3* triangles, u32* parents) {
    unite(parents, triangles[i].x, triangles[i].y);
    unite(parents, triangles[i].x, triangles[i].z);
}

KERNEL(pieces_label, u32* parents, const UVec3* triangles, u32* labels) {
    labels[i] = find_root(parents, triangles[i].x);
}

CONSTANT(PIECE_RUN, 64);

// A thread counts a run of triangles, so that one large piece does not queue every triangle on one counter.
KERNEL(pieces_count, const u32* labels, u32 count, u32* sizes, u32* largest) {
    u32 end = least(count, (i + 1) * PIECE_RUN);
    for (u32 first = i * PIECE_RUN, next; first < end; first = next) {
        for (next = first + 1; next < end && labels[next] == labels[first];) {
            next++;
        }
        atomic_max(largest, atomic_add(sizes + labels[first], next - first) + next - first);
    }
}

KERNEL(pieces_keep, const u32* labels, const u32* sizes, u32 fewest, u8* kept) { kept[i] = sizes[labels[i]] >= fewest; }

KERNEL(mark_indices, const u32* indices, u8* marks) { marks[indices[i]] = 1; }

KERNEL(place_points, Vec3* points, Vec3 corner, Vec3 spacing) { points[i] = corner + points[i] * spacing; }

// Sums face normals in fixed point, where the order of additions cannot matter.
KERNEL(normals_add_faces, const Vec3* positions, const UVec3* triangles, i32* sums) {
    UVec3 corners = triangles[i];
    Vec3 a = positions[corners.x];
    Vec3 to_b = positions[corners.y] - a;
    Vec3 to_c = positions[corners.z] - a;
    // Weighted by shape and not by size: thin triangles count less.
    float scale = 1 / most(most(largest(absolute(to_b)), largest(absolute(to_c))), 1e-30f);
    IVec3 normal = (cross(to_b * scale, to_c * scale) * 16384.f).as<i32>();
    for (u32 corner = 0; corner < 3; corner++) {
        for (u32 axis = 0; axis < 3; axis++) {
            atomic_add(sums + 3 * u64(corners[corner]) + axis, normal[axis]);
        }
    }
}

KERNEL(normals_finish, const IVec3* sums, Vec3* normals) { normals[i] = unit(sums[i].as<float>()); }
