// From points to one sample for each occupied cell, on every level.
#include "../geometry/cube.h"
#include "samples.h"

// No point stands for more than `largest_area`, or a stray would grow a blob.
KERNEL(point_samples, Cube cube, const u32* order, const Vec3* positions, const Vec3* normals, const float* areas,
       const u32* packed_colors, float largest_area, Sample* samples, Vec3* colors) {
    u32 point = order[i];
    float area = clamp(least(areas[point], largest_area) * cube.scale * cube.scale, 1e-8f, 1e12f);
    samples[i] = {in_cells(cube, positions[point]), area, unit(normals[point]) * area, 1, {}, 0};
    if (colors) {
        colors[i] = unpack_color(packed_colors[point]);
    }
}

// `shrink` is 1 from points to the finest level, and a half from one level to the next coarser.
KERNEL(cell_starts, const Sample* samples, float shrink, u8* starts) {
    starts[i] = i == 0 || !(cell_of(samples[i].position * shrink) == cell_of(samples[i - 1].position * shrink));
}

KERNEL(merge_samples, const Sample* finer, const Vec3* finer_colors, u32 finer_count, const u32* starts, u32 count,
       float shrink, Sample* samples, Vec3* colors) {
    u32 first = starts[i];
    u32 end = i + 1 < count ? starts[i + 1] : finer_count;
    Vec3 cell = cell_of(finer[first].position * shrink).as<float>();
    Vec3 color = {};
    Sample sum = {};
    for (u32 n = first; n < end; n++) {
        Sample part = finer[n];
        sum.position += (part.position * shrink - cell) * part.area;
        sum.area += part.area;
        sum.flux += part.flux;
        sum.count += part.count;
        if (shrink < 1) {
            sum.onward_flux += part.flux * flux_fraction(part);
            sum.onward_count += part.count * count_fraction(part);
        }
        if (colors) {
            color += finer_colors[n] * part.count;
        }
    }
    float squared = shrink * shrink;
    samples[i] = {cell + least(sum.position / sum.area, all_three(0.996f)),
                  sum.area * squared,
                  sum.flux * squared,
                  sum.count,
                  sum.onward_flux * squared,
                  sum.onward_count};
    if (colors) {
        colors[i] = color / sum.count;
    }
}
