// Choosing elements by what the user drew. See `filters.cu` for boxes, outlines and ranges.
#include "../prelude.h"

// Keeps what is seen within `radius` of a path, which has two numbers a corner. Points are seen as in
// `keep_by_outline`. `low` and `high` bound the path, so that most points need not look at it.
KERNEL(keep_near_path, const Vec3* positions, Vec3 rows[3], Vec3 shift, const float* path, u32 corners, float radius,
       Vec3 low, Vec3 high, u8* flags) {
    Vec3 seen = rows_times({rows[0], rows[1], rows[2]}, positions[i]) + shift;
    Vec3 at = {seen.x / seen.z, seen.y / seen.z, 0};
    bool is_near = false;
    if (seen.z > 0 && largest(gap({low, high}, at)) <= radius) {
        for (u32 n = 0; n < corners && !is_near; n++) {
            u32 next = least(n + 1, corners - 1);
            Vec3 from = {path[2 * n], path[2 * n + 1], 0};
            Vec3 along = Vec3{path[2 * next], path[2 * next + 1], 0} - from;
            float fraction = dot(at - from, along) / most(dot(along, along), 1e-30f);
            Vec3 aside = at - from - along * least(most(fraction, 0.0f), 1.0f);
            is_near = dot(aside, aside) <= radius * radius;
        }
    }
    if (!is_near) {
        flags[i] = 0;
    }
}

KERNEL(keep_in_sphere, const Vec3* positions, Vec3 center, float radius, u8* flags) {
    Vec3 offset = positions[i] - center;
    if (!(dot(offset, offset) <= radius * radius)) {
        flags[i] = 0;
    }
}

KERNEL(face_centers, const Vec3* positions, const UVec3* triangles, Vec3* centers) {
    centers[i] = (positions[triangles[i].x] + positions[triangles[i].y] + positions[triangles[i].z]) * (1.0f / 3);
}

KERNEL(flag_whole_faces, const u8* of_vertices, const UVec3* triangles, u8* flags) {
    flags[i] = of_vertices[triangles[i].x] & of_vertices[triangles[i].y] & of_vertices[triangles[i].z];
}

// The flags that a stroke has touched take `value`, and the others stay.
KERNEL(paint_flags, const u8* before, const u8* touched, u32 value, u8* after) {
    after[i] = touched[i] ? u8(value) : before[i];
}

KERNEL(invert_flags, const u8* before, u8* after) { after[i] = u8(before[i] ^ 1); }
