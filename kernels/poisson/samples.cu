// From points to one sample for each occupied cell, on every level.
#include "samples.h"

// Cells are `(position - corner) * scale`.
SHARED_STRUCT(Cube, 4, Vec3 corner; float scale; i32 side;);

INLINE Vec3 in_cells(const Cube& cube, Vec3 position) {
    return clamp((position - cube.corner) * cube.scale, all_three(0.f), all_three(cube.side - 1.f));
}

INLINE u32 spread_bits(u32 bits) {
    bits = (bits | bits << 16) & 0x030000FF;
    bits = (bits | bits << 8) & 0x0300F00F;
    bits = (bits | bits << 4) & 0x030C30C3;
    return (bits | bits << 2) & 0x09249249;
}

// Ten bits of each coordinate of the Morton key, from bit `shift` up. `order` may be null.
KERNEL(cell_keys, Cube cube; const Vec3* positions; const u32* order; u32 shift; u32* keys;) {
    IVec3 cell = shifted_down(cell_of(in_cells(cube, positions[order ? order[i] : i])), shift);
    keys[i] = spread_bits(cell.x & 1023) << 2 | spread_bits(cell.y & 1023) << 1 | spread_bits(cell.z & 1023);
}

// No point stands for more than `largest_area`, or a stray would grow a blob.
KERNEL(point_samples, Cube cube; const u32* order; const Vec3* positions; const Vec3* normals; const float* areas;
       const u32* packed_colors; float largest_area; Sample* samples; Vec3* colors;) {
    u32 point = order[i];
    float area = clamp(least(areas[point], largest_area) * cube.scale * cube.scale, 1e-8f, 1e12f);
    samples[i] = {in_cells(cube, positions[point]), area, unit(normals[point]) * area, 1, {}, 0};
    if (colors) colors[i] = unpack_color(packed_colors[point]);
}

// `shrink` is 1 from points to the finest level, and a half from one level to the next coarser.
KERNEL(cell_starts, const Sample* samples; float shrink; u8* starts;) {
    starts[i] = i == 0 || !(cell_of(samples[i].position * shrink) == cell_of(samples[i - 1].position * shrink));
}

KERNEL(merge_samples, const Sample* finer; const Vec3* finer_colors; u32 finer_count; const u32* starts; u32 count;
       float shrink; Sample* samples; Vec3* colors;) {
    u32 first = starts[i], end = i + 1 < count ? starts[i + 1] : finer_count;
    Vec3 cell = cell_of(finer[first].position * shrink).as<float>(), color = {};
    Sample sum = {};
    for (u32 n = first; n < end; n++) {
        Sample part = finer[n];
        sum.position += (part.position * shrink - cell) * part.area;
        sum.area += part.area, sum.flux += part.flux, sum.count += part.count;
        if (shrink < 1) sum.onward_flux += part.flux * flux_share(part), sum.onward_count += part.count * count_share(part);
        if (colors) color += finer_colors[n] * part.count;
    }
    float squared = shrink * shrink;
    samples[i] = {cell + least(sum.position / sum.area, all_three(0.999f)), sum.area * squared, sum.flux * squared, sum.count,
                  sum.onward_flux * squared, sum.onward_count};
    if (colors) colors[i] = color / sum.count;
}
