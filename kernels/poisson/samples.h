// The samples of one level: one for each occupied cell, in Morton order, so that a brick's samples are contiguous.
#pragma once
#include "../geometry/bricks.h"

// `position` is the mean of the cell's points, in cells. `area` is in squared cells, and `flux` is the sum of area
// times normal. `onward_flux` and `onward_count` are the parts that the next level's samples take over.
SHARED_STRUCT(Sample, 16, Vec3 position, float area, Vec3 flux, float count, Vec3 onward_flux, float onward_count);

// The samples of a brick.
SHARED_STRUCT(Span, 8, u32 first, u32 end);

// `colors` may be null. With `open`, the cube's faces are free; else the function is zero on them.
SHARED_STRUCT(Level, 8, Bricks bricks, const Span* spans, const Sample* samples, const Vec3* colors, u32 open);

// How many levels finer than this one the cell's points could resolve: their spacing is 2^-detail cells.
INLINE float detail_of(const Sample& sample) { return -0.5f * log2f(most(sample.area, 1e-12f) / sample.count); }

// The share of a sample that acts on this level; the rest acted on coarser ones. Density is estimated more coarsely
// than the surface, over some dozens of points.
CONSTANT(DENSITY_COARSER, 2);
INLINE float flux_fraction(const Sample& sample) { return clamp(detail_of(sample) + 1, 0.f, 1.f); }
INLINE float count_fraction(const Sample& sample) { return clamp(detail_of(sample) + 1 - DENSITY_COARSER, 0.f, 1.f); }

// Calls `use(sample's index, its position relative to the brick)` for the samples in cells `low..=high` of a brick,
// where `low` and `high` reach at most one brick out. The block divides the samples among its threads.
template <class Use> INLINE void for_samples_near(const Level& level, u32 brick, i32 low, i32 high, Use use) {
    Vec3 corner = (level.bricks.coords[brick] * 8).as<float>();
    u32 across = high < 8 ? 2 : 3;
#if ON_GPU
    u32 warp = threadIdx.x / 32;
    u32 warps = blockDim.x / 32;
    u32 lane = threadIdx.x % 32;
    u32 lanes = 32;
#else
    u32 warp = 0;
    u32 warps = 1;
    u32 lane = 0;
    u32 lanes = 1;
#endif
    for (u32 n = warp; n < across * across * across; n += warps) {
        u32 other =
            level.bricks
                .neighbors[brick * BRICK_NEIGHBORS + n / (across * across) * 9 + n / across % across * 3 + n % across];
        if (other == NONE) {
            continue;
        }
        Span span = level.spans[other];
        for (u32 index = span.first + lane; index < span.end; index += lanes) {
            Vec3 position = level.samples[index].position - corner;
            if (smallest(position) >= low && largest(position) < high + 1) {
                use(index, position);
            }
        }
    }
}

INLINE IVec3 cell_of(Vec3 position) {
    return Vec3{floorf(position.x), floorf(position.y), floorf(position.z)}.as<i32>();
}
