// Colour by direction, as real spherical harmonics up to degree 3.
#pragma once
#include "gaussian.h"

struct Basis {
    float at[16];
};

// Orthonormal over the sphere.
INLINE Basis basis_towards(Vec3 d) {
    float x = d.x;
    float y = d.y;
    float z = d.z;
    float xx = x * x;
    float yy = y * y;
    float zz = z * z;
    return {{0.2820948f, -0.4886025f * y, 0.4886025f * z, -0.4886025f * x, 1.0925484f * x * y, -1.0925484f * y * z,
             0.3153916f * (2 * zz - xx - yy), -1.0925484f * x * z, 0.5462742f * (xx - yy),
             -0.5900436f * y * (3 * xx - yy), 2.8906114f * x * y * z, -0.4570458f * y * (4 * zz - xx - yy),
             0.3731763f * z * (2 * zz - 3 * xx - 3 * yy), -0.4570458f * x * (4 * zz - xx - yy),
             1.4453057f * z * (xx - yy), -0.5900436f * x * (xx - 3 * yy)}};
}

INLINE Vec3 coefficient(const u16* halves, u32 n) {
    return {from_half(halves[3 * n]), from_half(halves[3 * n + 1]), from_half(halves[3 * n + 2])};
}

template <u32 DEGREE> INLINE Vec3 harmonics_color(const u16* stored, Vec3 direction) {
    constexpr u32 COUNT = (DEGREE + 1) * (DEGREE + 1);
    constexpr u32 HALVES = (3 * COUNT + 3) / 4 * 4;
    struct alignas(ON_GPU && HALVES % 8 == 0 ? 16 : 8) Block {
        u16 halves[HALVES];
    };
    const Block block = *(const Block*)stored;
    Basis basis = basis_towards(direction);
    Vec3 color = all_three(0.5f);
    UNROLL
    for (u32 n = 0; n < COUNT; n++) {
        color += coefficient(block.halves, n) * basis.at[n];
    }
    return color;
}

INLINE Vec3 color_of(const SplatArrays& splats, u32 slot, Vec3 direction) {
    const u16* stored = splats.harmonics + u64(slot) * splats.stride;
    switch (splats.degree) {
    case 0:
        return harmonics_color<0>(stored, direction);
    case 1:
        return harmonics_color<1>(stored, direction);
    case 2:
        return harmonics_color<2>(stored, direction);
    default:
        return harmonics_color<3>(stored, direction);
    }
}
