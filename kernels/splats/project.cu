// From the nodes of a cut to projected splats: blend with the parent, project, cull, and shade.
#include "harmonics.h"
#include "lens.h"
#include "node.h"

// How one scene is drawn. A splat at `offset` from the eye is drawn if dot(plane.xyz, offset) + plane.w is not negative
// for any of the planes.
SHARED_STRUCT(Projection, 16, Vec4 planes[6], Lens lens, Viewpoint viewpoint, u32 now_ms, u32 antialiased,
              u32 by_height);

// A page that comes too late to be blended in by size is blended in over this time.
CONSTANT(FADE_MS, 150);

// Leaves are blue, and the hue goes round once in sixteen levels.
INLINE Vec3 height_color(u32 height, Vec3 own) {
    float hue = 4.2f - 0.3927f * (height % 16);
    float light = 0.45f + 0.55f * clamp(dot(own, all_three(0.333f)), 0.f, 1.f);
    return (all_three(0.55f) + Vec3{cosf(hue), cosf(hue - 2.094f), cosf(hue - 4.189f)} * 0.45f) * light;
}

INLINE bool is_clipped(const Projection& projection, Vec3 offset) {
    float inside = 0;
    UNROLL
    for (u32 n = 0; n < 6; n++) {
        inside = least(inside, dot(projection.planes[n].xyz(), offset) + projection.planes[n].w);
    }
    return inside < 0;
}

// `cut` holds places in the tree's arrays; without it every splat is taken as it is.
TUNED_KERNEL(project_splats, 256, 4, Tree tree, const u32* cut, Projection projection, ProjectedArrays projected) {
    const SplatArrays& splats = tree.splats;
    const Lens& lens = projection.lens;
    u32 slot = cut ? cut[i] : i;
    Gaussian stored = splats.gaussians[slot];
    Shape shape = unpack(stored);
    u32 parent = NONE;
    u32 siblings = 1;
    float t = 1;
    if (cut && slot) {
        Node node = tree.nodes[slot];
        parent = slot_of(tree, node.parent);
        Node above = tree.nodes[parent];
        siblings = above.children;
        t = blend_weight(node, above, projection.viewpoint);
        if (tree.pages) {
            t = least(t, float(projection.now_ms - tree.pages[above.first_child / PAGE_NODES].arrived_ms) / FADE_MS);
        }
        if (t < 1) {
            shape = blend(unpack(splats.gaussians[parent]), shape, t);
        }
    }

    Vec3 offset = shape.position - lens.eye;
    ProjectedSplat flat;
    u32 key = NONE;
    u32 box = NONE;
    if (is_in_front(lens, offset) && !is_clipped(projection, offset)) {
        Footprint footprint(lens, offset, shape.axes());
        key = footprint.flatten(lens, shape.opacity * (projection.antialiased ? footprint.dimming() : 1), flat, box);
    }
    projected.keys[i] = key;
    if (key == NONE) {
        return;
    }

    Vec3 direction = direction_of_view(lens, offset);
    Vec3 color = color_of(splats, slot, direction);
    if (t < 1) {
        color = mix(color_of(splats, parent, direction), color, t);
        flat.shade[4] = to_half(t);
        flat.shade[5] = to_half(1.f / siblings);
    }
    set_color(flat, projection.by_height ? height_color(stored.height, color) : color);
    projected.splats[i] = flat;
    projected.boxes[i] = box;
}
