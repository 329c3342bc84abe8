// From a splat in space to one on the screen, by the local affine projection of Zwicker et al. (2001).
#pragma once
#include "projected_splat.h"

// The camera looks along z with y down. `rows` turn the splats' axes into its own. A parallel view draws everything
// as large as it would be at the depth `parallel`, which is otherwise zero. Keys count depths from `nearest`.
SHARED_STRUCT(Lens, 4, Vec3 rows[3], Vec3 eye, float fx, float fy, float cx, float cy, float slope_x, float slope_y,
              float near, float nearest, float parallel, u32 width, u32 height);

// What projecting gives for each splat. Only the key is written for one that is not seen.
SHARED_STRUCT(ProjectedArrays, 8, ProjectedSplat* splats, u32* keys, u32* boxes);

// The variance that every splat gains on the screen, in square pixels.
constexpr float BLUR = 0.3f;

struct Footprint {
    float depth;
    // What lengths at that depth are multiplied by, and the centre so multiplied.
    float shrink;
    float u;
    float v;
    // The gradients of a pixel's column and row in space.
    Vec3 across;
    Vec3 down;
    // How far each of the splat's axes reaches across and down.
    Vec3 a;
    Vec3 b;
    // The determinant of its covariance on the screen, without the blur and with it.
    float sharp;
    float blurred;

    // Of a splat at `offset` from the eye, which must be in front of it.
    INLINE Footprint(const Lens& lens, Vec3 offset, const Matrix<float>& axes) {
        depth = dot(lens.rows[2], offset);
        shrink = 1 / (lens.parallel > 0 ? lens.parallel : depth);
        u = dot(lens.rows[0], offset) * shrink;
        v = dot(lens.rows[1], offset) * shrink;
        across = (lens.rows[0] - lens.rows[2] * clamp(u, -lens.slope_x, lens.slope_x)) * (lens.fx * shrink);
        down = (lens.rows[1] - lens.rows[2] * clamp(v, -lens.slope_y, lens.slope_y)) * (lens.fy * shrink);
        a = rows_times(axes, across);
        b = rows_times(axes, down);
        // The cross product gives the determinant without the cancellation that long thin splats would suffer.
        Vec3 normal = cross(a, b);
        sharp = dot(normal, normal);
        blurred = sharp + BLUR * (dot(a, a) + dot(b, b) + BLUR);
    }

    // What an antialiased splat's opacity is multiplied by, so that the blur adds no light.
    INLINE float dimming() const { return sqrtf(most(sharp / blurred, 2.5e-5f)); }

    // Fills in all but the colour, and returns the splat's key.
    INLINE u32 flatten(const Lens& lens, float opacity, ProjectedSplat& flat, u32& packed_box) const {
        if (!(opacity >= FAINTEST && blurred < 1e30f)) {
            return NONE;
        }
        flat = {lens.fx * u + lens.cx,        lens.fy * v + lens.cy,
                (dot(b, b) + BLUR) / blurred, -dot(a, b) / blurred,
                (dot(a, a) + BLUR) / blurred, {0, 0, 0, to_half(least(opacity, 6e4f)), to_half(1), to_half(1)}};
        u32 tiles = Ellipse(flat).count_tiles(lens.width, lens.height, packed_box);
        return tiles ? code_of_tiles(tiles) << KEY_BITS | depth_key(depth, lens.nearest) : NONE;
    }
};

INLINE bool is_in_front(const Lens& lens, Vec3 offset) { return dot(lens.rows[2], offset) > lens.near; }

INLINE Vec3 direction_of_view(const Lens& lens, Vec3 offset) {
    return lens.parallel > 0 ? lens.rows[2] : offset * inverse_sqrt(dot(offset, offset));
}

INLINE void set_color(ProjectedSplat& flat, Vec3 color) {
    UNROLL
    for (u32 channel = 0; channel < 3; channel++) {
        flat.shade[channel] = to_half(clamp(color[channel], 0.f, 1e3f));
    }
}
