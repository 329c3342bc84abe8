// Choosing points. Each `keep_` kernel clears the flags of those that fail its test.
#include "../prelude.h"

KERNEL(keep_in_box, const Vec3* positions, Vec3 low, Vec3 high, u8* flags) {
    if (largest(gap({low, high}, positions[i])) > 0) {
        flags[i] = 0;
    }
}

// The outline is drawn where a point p is seen at (dot(rows[0], p) + shift.x, dot(rows[1], p) + shift.y), divided by
// the same for z. Crossings decide what is inside.
KERNEL(keep_by_outline, const Vec3* positions, Vec3 rows[3], Vec3 shift, const float* outline, u32 corners,
       u32 keep_inside, u8* flags) {
    Vec3 seen = rows_times({rows[0], rows[1], rows[2]}, positions[i]) + shift;
    float x = seen.x / seen.z;
    float y = seen.y / seen.z;
    bool inside = false;
    for (u32 n = 0, before = corners - 1; n < corners; before = n++) {
        const float* a = outline + 2 * before;
        const float* b = outline + 2 * n;
        if ((a[1] > y) != (b[1] > y)) {
            inside ^= x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0]);
        }
    }
    if ((inside && seen.z > 0) != keep_inside) {
        flags[i] = 0;
    }
}

KERNEL(keep_in_range, const float* values, float low, float high, u8* flags) {
    if (!(values[i] >= low && values[i] <= high)) {
        flags[i] = 0;
    }
}

KERNEL(keep_whole_triangles, const UVec3* triangles, u8* flags) {
    if (largest(triangles[i]) == NONE) {
        flags[i] = 0;
    }
}

KERNEL(keep_dense_triangles, const UVec3* triangles, const float* density, float least_density, u8* flags) {
    if (density[triangles[i].x] + density[triangles[i].y] + density[triangles[i].z] < 3 * least_density) {
        flags[i] = 0;
    }
}

SHARED_STRUCT(Voxels, 8, const Vec3* positions, DVec3 corner, double size);

INLINE DVec3 in_voxels(const Voxels& voxels, u32 point) {
    return (voxels.positions[point].as<double>() - voxels.corner) / voxels.size;
}

KERNEL(voxel_keys, Voxels voxels, const u32* order, u32 axis, u32* keys) {
    keys[i] = u32(in_voxels(voxels, order[i])[axis]);
}

KERNEL(voxel_starts, Voxels voxels, const u32* order, u32* starts) {
    starts[i] = i == 0 || !(in_voxels(voxels, order[i]).as<u32>() == in_voxels(voxels, order[i - 1]).as<u32>());
}

// Each voxel keeps the point nearest to its middle. `numbers` is the scan of the starts.
KERNEL(voxel_elect, Voxels voxels, const u32* order, const u32* numbers, u64* elected) {
    DVec3 coords = in_voxels(voxels, order[i]);
    Vec3 offset = (coords - coords.as<u32>().as<double>()).as<float>() - all_three(0.5f);
    atomic_min(elected + numbers[i + 1] - 1, u64(bits_of(dot(offset, offset))) << 32 | order[i]);
}

KERNEL(voxel_mark, const u64* elected, u8* flags) { flags[u32(elected[i])] = 1; }
