// From the splats that a view's pixels end on to oriented points.
//
// Each ray is densest in its splat where it meets a plane: the splat's own for a flat one, and one that faces the eye
// for a round one. That gives both the point and its normal.
#include "gaussian.h"
#include "lens.h"
#include "patch.h"

SHARED_STRUCT(SurfacePoint, 4, Vec3 position, Vec3 normal, u32 color);

// One index for each pixel. `image` is premultiplied RGBA as halves. Points outside `bounds` are not kept.
KERNEL(back_project, const Gaussian* gaussians, const u32* medians, const u64* image, Lens lens, Aabb bounds,
       SurfacePoint* points, u8* flags) {
    // Of the cosine between the ray and the normal.
    constexpr float MOST_GRAZING = 0.2f;
    flags[i] = 0;
    if (medians[i] == NONE) {
        return;
    }
    Shape shape = unpack(gaussians[medians[i]]);
    float u = (i % lens.width + 0.5f - lens.cx) / lens.fx;
    float v = (i / lens.width + 0.5f - lens.cy) / lens.fy;
    Vec3 ray = unit(lens.rows[0] * u + lens.rows[1] * v + lens.rows[2]);
    float width = largest(shape.scale);
    Vec3 thickness = most(shape.scale / width, all_three(0.02f));
    Matrix<float> axes = axes_of(shape.rotation);
    Vec3 along = rows_times(axes, ray);
    Vec3 squares = thickness * thickness;
    Vec3 inward = unit(columns_times(axes, {along.x / squares.x, along.y / squares.y, along.z / squares.z}));
    if (dot(inward, ray) < MOST_GRAZING) {
        return;
    }
    Vec3 position = lens.eye + ray * (dot(inward, shape.position - lens.eye) / dot(inward, ray));
    Vec4 pixel = unpack_halves(image[i]);
    points[i] = {position, -inward, pack_color(pixel.xyz() * (255 / most(pixel.w, 0.5f)))};
    flags[i] = largest(gap(bounds, position)) == 0;
}
