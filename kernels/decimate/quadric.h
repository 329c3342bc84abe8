// Error quadrics (Garland and Heckbert, 1997), and their extension to colours (Hoppe, 1999). Each is kept relative to
// its vertex's own position and colour, where single precision is enough.
#pragma once
#include "../prelude.h"

// At the offset x the error is x.Ax + 2 linear.x + constant. `across` holds A's entries yz, zx and xy.
SHARED_STRUCT(Quadric, 8, Vec3 diagonal, Vec3 across, Vec3 linear, float constant);

// A change s of one channel adds weight s^2 - 2 s (gradient.x + offset).
SHARED_STRUCT(ColorQuadric, 4, Vec3 gradients[3], Vec3 offsets, float weight);

INLINE Vec3 times(const Quadric& quadric, Vec3 x) {
    Vec3 across = quadric.across;
    return quadric.diagonal * x +
           Vec3{across.z * x.y + across.y * x.z, across.z * x.x + across.x * x.z, across.y * x.x + across.x * x.y};
}

// Adds weight (normal.x)^2.
INLINE void add_plane(Quadric& quadric, Vec3 normal, float weight) {
    quadric.diagonal += normal * normal * weight;
    quadric.across += Vec3{normal.y * normal.z, normal.z * normal.x, normal.x * normal.y} * weight;
}

INLINE float error_at(const Quadric& quadric, Vec3 x) {
    return dot(x, times(quadric, x) + quadric.linear * 2.f) + quadric.constant;
}

INLINE Vec3 predicted(const ColorQuadric& colors, Vec3 x) {
    return Vec3{dot(colors.gradients[0], x), dot(colors.gradients[1], x), dot(colors.gradients[2], x)} + colors.offsets;
}

INLINE float error_at(const ColorQuadric& colors, Vec3 x, Vec3 change) {
    return dot(change, change * colors.weight - predicted(colors, x) * 2.f);
}

// Adds the quadric of a vertex to that of another, which lies at `x` from it.
INLINE void merge(Quadric& sum, const Quadric& part, Vec3 x) {
    sum.diagonal += part.diagonal;
    sum.across += part.across;
    sum.linear += part.linear + times(part, x);
    sum.constant += error_at(part, x);
}

// The same for the colours, where the other's differs by `change`.
INLINE void merge(Quadric& sum, ColorQuadric& colors, const ColorQuadric& part, Vec3 x, Vec3 change) {
    sum.constant += error_at(part, x, change);
    for (u32 channel = 0; channel < 3; channel++) {
        sum.linear += part.gradients[channel] * -change[channel];
        colors.gradients[channel] += part.gradients[channel];
    }
    colors.offsets += predicted(part, x) - change * part.weight;
    colors.weight += part.weight;
}
