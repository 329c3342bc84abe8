// From the nodes of a cut to footprints: blend with the parent, project (Zwicker et al., 2001), cull, and shade.
#include "footprint.h"
#include "node.h"

// The camera looks along z with y down. `rows` turn the splats' axes into its own.
SHARED_STRUCT(Lens, 4, Vec3 rows[3]; float fx; float fy; float cx; float cy; float slope_x; float slope_y; float near;
              u32 width; u32 height;);

template <u32 DEGREE> INLINE Vec3 harmonics_color(const u16* stored, Vec3 d) {
    constexpr u32 COUNT = (DEGREE + 1) * (DEGREE + 1), HALVES = (3 * COUNT + 3) / 4 * 4;
    struct alignas(ON_GPU && HALVES % 8 == 0 ? 16 : 8) Block { u16 halves[HALVES]; };
    const Block block = *(const Block*)stored;
    float x = d.x, y = d.y, z = d.z, xx = x * x, yy = y * y, zz = z * z;
    float basis[16] = {0.2820948f, -0.4886025f * y, 0.4886025f * z, -0.4886025f * x,
                       1.0925484f * x * y, -1.0925484f * y * z, 0.3153916f * (2 * zz - xx - yy), -1.0925484f * x * z,
                       0.5462742f * (xx - yy), -0.5900436f * y * (3 * xx - yy), 2.8906114f * x * y * z,
                       -0.4570458f * y * (4 * zz - xx - yy), 0.3731763f * z * (2 * zz - 3 * xx - 3 * yy),
                       -0.4570458f * x * (4 * zz - xx - yy), 1.4453057f * z * (xx - yy), -0.5900436f * x * (xx - 3 * yy)};
    Vec3 color = all_three(0.5f);
    UNROLL for (u32 n = 0; n < COUNT; n++)
        color += Vec3{from_half(block.halves[3 * n]), from_half(block.halves[3 * n + 1]), from_half(block.halves[3 * n + 2])} * basis[n];
    return color;
}

INLINE Vec3 color_of(const SplatArrays& splats, u32 index, Vec3 direction) {
    const u16* stored = splats.harmonics + u64(index) * splats.stride;
    switch (splats.degree) {
        case 0: return harmonics_color<0>(stored, direction);
        case 1: return harmonics_color<1>(stored, direction);
        case 2: return harmonics_color<2>(stored, direction);
        default: return harmonics_color<3>(stored, direction);
    }
}

// Without `cut` and `nodes` this takes every splat as it is. Only the flag is written for a splat that is not seen.
KERNEL(project_splats, SplatArrays splats; const Node* nodes; const u32* cut; Viewpoint viewpoint; Lens lens;
       u32 antialiased; Footprint* footprints; float* depths; u32* tile_counts; u8* seen;) {
    seen[i] = 0;
    u32 index = cut ? cut[i] : i, parent = NONE;
    Gaussian stored = splats.gaussians[index];
    Shape shape = unpack(stored);
    float t = 1;
    if (nodes) {
        Node node = nodes[index];
        t = blend_weight(nodes, node, viewpoint), parent = node.parent;
        if (t < 1) shape = blend(unpack(splats.gaussians[parent]), shape, t);
    }

    Vec3 offset = shape.position - viewpoint.eye;
    float z = dot(lens.rows[2], offset);
    if (!(z > lens.near)) return;
    float u = dot(lens.rows[0], offset) / z, v = dot(lens.rows[1], offset) / z;
    Vec3 across = (lens.rows[0] - lens.rows[2] * clamp(u, -lens.slope_x, lens.slope_x)) * (lens.fx / z);
    Vec3 down = (lens.rows[1] - lens.rows[2] * clamp(v, -lens.slope_y, lens.slope_y)) * (lens.fy / z);
    Matrix<float> axes = axes_of(shape.rotation);
    Vec3 a = rows_times(axes, across) * shape.scale, b = rows_times(axes, down) * shape.scale, normal = cross(a, b);

    // The cross product gives the determinant without the cancellation that long thin splats would suffer.
    constexpr float BLUR = 0.3f;
    float sharp = dot(normal, normal), blurred = sharp + BLUR * (dot(a, a) + dot(b, b) + BLUR);
    float opacity = shape.opacity * (antialiased ? sqrtf(most(sharp / blurred, 2.5e-5f)) : 1);
    if (!(opacity >= FAINTEST && blurred < 1e30f)) return;
    Footprint footprint = {lens.fx * u + lens.cx, lens.fy * v + lens.cy, (dot(b, b) + BLUR) / blurred, -dot(a, b) / blurred,
                           (dot(a, a) + BLUR) / blurred, {0, 0, 0, to_half(least(opacity, 6e4f)), to_half(t),
                           to_half(1.f / most(u32(stored.siblings), 1u))}};
    u32 tiles = 0;
    Ellipse(footprint).for_rows(lens.width, lens.height, [&](u32, u32 first, u32 end) { tiles += end - first; });
    if (!tiles) return;

    Vec3 direction = offset * inverse_sqrt(dot(offset, offset)), color = color_of(splats, index, direction);
    if (t < 1) color = mix(color_of(splats, parent, direction), color, t);
    UNROLL for (u32 channel = 0; channel < 3; channel++) footprint.shade[channel] = to_half(clamp(color[channel], 0.f, 1e3f));
    footprints[i] = footprint, depths[i] = z, tile_counts[i] = tiles, seen[i] = 1;
}

// What the quad shader reads, from back to front.
SHARED_STRUCT(Quad, 16, Footprint footprint; float half_width; float half_height; float depth; float level;);

KERNEL(list_quads, const Footprint* footprints; const float* depths; const u32* order; u32 count; Quad* quads;) {
    u32 index = order[count - 1 - i];
    Ellipse ellipse(footprints[index]);
    quads[i] = {footprints[index], ellipse.half_width, ellipse.half_height, depths[index], ellipse.level};
}
