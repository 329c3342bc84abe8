// From the nodes of a cut to projected splats: blend with the parent, project (Zwicker et al., 2001), cull, and shade.
#include "projected_splat.h"
#include "harmonics.h"
#include "node.h"

// The camera looks along z with y down. `rows` turn the splats' axes into its own. A parallel view draws everything
// as large as it would be at the depth `parallel`, which is otherwise zero.
SHARED_STRUCT(Lens, 4, Vec3 rows[3], Vec3 eye, float fx, float fy, float cx, float cy, float slope_x, float slope_y,
              float near, float parallel, u32 width, u32 height);

// A splat at `offset` from the eye is drawn if dot(plane.xyz, offset) + plane.w is not negative for any plane.
SHARED_STRUCT(Clipping, 16, Vec4 planes[6]);

// A page that comes too late to be blended in by size is blended in over this time.
CONSTANT(FADE_MS, 150);

// Leaves are blue, and the hue goes round once in eight levels.
INLINE Vec3 height_color(u32 height, Vec3 own) {
    float hue = 4.2f - 0.785f * height;
    float light = 0.45f + 0.55f * clamp(dot(own, all_three(0.333f)), 0.f, 1.f);
    return (all_three(0.55f) + Vec3{cosf(hue), cosf(hue - 2.094f), cosf(hue - 4.189f)} * 0.45f) * light;
}

// Without `cut` this takes every splat as it is. Only the flag is written for a splat that is not seen.
KERNEL(project_splats, Tree tree, const u32* cut, Viewpoint viewpoint, u32 now_ms, Lens lens, Clipping clipping,
       u32 antialiased, u32 by_height, ProjectedSplat* projected_splats, float* depths, u32* tile_counts, u8* seen) {
    seen[i] = 0;
    const SplatArrays& splats = tree.splats;
    u32 slot = cut ? cut[i] : i;
    u32 parent = NONE;
    Gaussian stored = splats.gaussians[slot];
    Shape shape = unpack(stored);
    float t = 1;
    u32 siblings = 1;
    if (cut && slot) {
        Node node = tree.nodes[slot];
        parent = slot_of(tree, node.parent);
        Node above = tree.nodes[parent];
        siblings = above.children;
        t = blend_weight(node, above, viewpoint);
        if (tree.pages) {
            t = least(t, float(now_ms - tree.pages[above.first_child / PAGE_NODES].arrived_ms) / FADE_MS);
        }
        if (t < 1) {
            shape = blend(unpack(splats.gaussians[parent]), shape, t);
        }
    }
    Vec3 offset = shape.position - lens.eye;
    float z = dot(lens.rows[2], offset);
    float inside = 0;
    UNROLL
    for (u32 n = 0; n < 6; n++) {
        inside = least(inside, dot(clipping.planes[n].xyz(), offset) + clipping.planes[n].w);
    }
    if (!(z > lens.near) || inside < 0) {
        return;
    }

    float shrink = 1 / (lens.parallel > 0 ? lens.parallel : z);
    float u = dot(lens.rows[0], offset) * shrink;
    float v = dot(lens.rows[1], offset) * shrink;
    Vec3 across = (lens.rows[0] - lens.rows[2] * clamp(u, -lens.slope_x, lens.slope_x)) * (lens.fx * shrink);
    Vec3 down = (lens.rows[1] - lens.rows[2] * clamp(v, -lens.slope_y, lens.slope_y)) * (lens.fy * shrink);
    Matrix<float> axes = axes_of(shape.rotation);
    Vec3 a = rows_times(axes, across) * shape.scale;
    Vec3 b = rows_times(axes, down) * shape.scale;
    Vec3 normal = cross(a, b);

    // The cross product gives the determinant without the cancellation that long thin splats would suffer.
    constexpr float BLUR = 0.3f;
    float sharp = dot(normal, normal);
    float blurred = sharp + BLUR * (dot(a, a) + dot(b, b) + BLUR);
    float opacity = shape.opacity * (antialiased ? sqrtf(most(sharp / blurred, 2.5e-5f)) : 1);
    if (!(opacity >= FAINTEST && blurred < 1e30f)) {
        return;
    }
    ProjectedSplat projected_splat = {
        lens.fx * u + lens.cx,        lens.fy * v + lens.cy,
        (dot(b, b) + BLUR) / blurred, -dot(a, b) / blurred,
        (dot(a, a) + BLUR) / blurred, {0, 0, 0, to_half(least(opacity, 6e4f)), to_half(t), to_half(1.f / siblings)}};
    u32 tiles = 0;
    Ellipse(projected_splat).for_rows(lens.width, lens.height, [&](u32, u32 first, u32 end) { tiles += end - first; });
    if (!tiles) {
        return;
    }

    Vec3 direction = lens.parallel > 0 ? lens.rows[2] : offset * inverse_sqrt(dot(offset, offset));
    Vec3 color = color_of(splats, slot, direction);
    if (t < 1) {
        color = mix(color_of(splats, parent, direction), color, t);
    }
    if (by_height) {
        color = height_color(stored.height, color);
    }
    UNROLL
    for (u32 channel = 0; channel < 3; channel++) {
        projected_splat.shade[channel] = to_half(clamp(color[channel], 0.f, 1e3f));
    }
    projected_splats[i] = projected_splat;
    depths[i] = z;
    tile_counts[i] = tiles;
    seen[i] = 1;
}

// Positive floats are ordered like their bits. A key tells depths apart to two millionths, over 32 doublings from
// `nearest`.
CONSTANT(DEPTH_KEY_BITS, 24);

KERNEL(depth_keys, const float* depths, const u32* visible, float nearest, u32* keys) {
    keys[i] = least((bits_of(most(depths[visible[i]], nearest)) - bits_of(nearest)) >> 4, (1u << DEPTH_KEY_BITS) - 1);
}

// What the quad shader reads, from back to front.
SHARED_STRUCT(Quad, 16, ProjectedSplat projected_splat, float half_width, float half_height, float depth, float level);

KERNEL(list_quads, const ProjectedSplat* projected_splats, const float* depths, const u32* order, u32 count,
       Quad* quads) {
    u32 index = order[count - 1 - i];
    Ellipse ellipse(projected_splats[index]);
    quads[i] = {projected_splats[index], ellipse.half_width, ellipse.half_height, depths[index], ellipse.level};
}
