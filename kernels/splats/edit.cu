// Choosing among flat splats, moving them, and making a cloud of them.
#include "harmonics.h"

KERNEL(keep_sound_splats, const Gaussian* gaussians, float widest, float faintest, u8* flags) {
    if (largest(unpack(gaussians[i]).scale) > widest || gaussians[i].opacity < faintest) {
        flags[i] = 0;
    }
}

KERNEL(splat_looks, SplatArrays splats, u32* colors, float* opacities, float* sizes) {
    colors[i] = pack_color(harmonics_color<0>(splats.harmonics + u64(i) * splats.stride, {}) * 255.f);
    opacities[i] = splats.gaussians[i].opacity;
    sizes[i] = largest(unpack(splats.gaussians[i]).scale);
}

// The 16 x 16 matrix that turns harmonics: each turned one is projected on the basis, over a Fibonacci spiral.
// `turn` holds x, y, z, w.
KERNEL(turn_basis, Vec4 turn, float* mixing) {
    constexpr u32 DIRECTIONS = 2048;
    Matrix<float> axes = axes_of({turn.w, turn.xyz()});
    float sum = 0;
    for (u32 n = 0; n < DIRECTIONS; n++) {
        float z = (2 * n + 1.f) / DIRECTIONS - 1;
        float radius = sqrtf(1 - z * z);
        float angle = n * 0x61C88647u * (6.2831853f / 0x1p32f);
        Vec3 direction = {radius * cosf(angle), radius * sinf(angle), z};
        sum += basis_towards(direction).at[i / 16] * basis_towards(rows_times(axes, direction)).at[i % 16];
    }
    mixing[i] = sum * (12.566371f / DIRECTIONS);
}

// `moved` must start as a copy of `splats`. `growth` is the change of the stored log scales.
KERNEL(move_splats, SplatArrays splats, const Vec3* positions, Vec4 turn, i32 growth, const float* mixing,
       SplatArrays moved) {
    Gaussian own = splats.gaussians[i];
    Quaternion q = unpack(own).rotation;
    own.position = positions[i];
    set_rotation(own, unit(Quaternion{turn.w * q.w - dot(turn.xyz(), q.v),
                                      q.v * turn.w + turn.xyz() * q.w + cross(turn.xyz(), q.v)}));
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        own.log_scale[axis] = clamp(own.log_scale[axis] + growth, -32767, 32767);
    }
    moved.gaussians[i] = own;
    u64 first = u64(i) * splats.stride;
    for (u32 band = 1; band <= splats.degree; band++) {
        for (u32 to = band * band; to < (band + 1) * (band + 1); to++) {
            Vec3 sum = {};
            for (u32 from = band * band; from < (band + 1) * (band + 1); from++) {
                sum += coefficient(splats.harmonics + first, from) * mixing[16 * to + from];
            }
            UNROLL
            for (u32 channel = 0; channel < 3; channel++) {
                moved.harmonics[first + 3 * to + channel] = to_half(clamp(sum[channel], -6e4f, 6e4f));
            }
        }
    }
}
