// A splat's shape as it is stored, and as it is computed with.
#pragma once
#include "../prelude.h"

// Steps of a stored log scale to a factor of e, and of a quaternion's part to 1.
CONSTANT(LOG_SCALE_STEPS, 1024);
CONSTANT(ROTATION_STEPS, 32767);

// One 32-byte sector. `rotation` is w, x, y, z. `opacity` is linear, and exceeds 1 in merged splats. In a hierarchy,
// `height` is the number of levels above the leaves.
SHARED_STRUCT(Gaussian, 16, Vec3 position, float opacity, i16 rotation[4], i16 log_scale[3], u16 height);

// Colour is spherical harmonics as halves, RGB innermost, with each splat's padded to a multiple of 8 bytes.
SHARED_STRUCT(SplatArrays, 8, Gaussian* gaussians, u16* harmonics, u32 degree, u32 stride);

// Four halves, moved as one.
struct alignas(8) Halves {
    u16 part[4];
};

struct Quaternion {
    float w;
    Vec3 v;
};
INLINE float dot(Quaternion a, Quaternion b) { return a.w * b.w + dot(a.v, b.v); }
INLINE Quaternion operator*(Quaternion q, float s) { return {q.w * s, q.v * s}; }
INLINE Quaternion unit(Quaternion q) { return q * inverse_sqrt(most(dot(q, q), 1e-20f)); }

// The splat's own axes, for a unit quaternion.
INLINE Matrix<float> axes_of(Quaternion q) {
    float w = q.w;
    float x = q.v.x;
    float y = q.v.y;
    float z = q.v.z;
    return {{1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)},
            {2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)},
            {2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)}};
}

// Starts from the largest part, for accuracy.
INLINE Quaternion quaternion_of(const Matrix<float>& a) {
    Vec3 differences = {a.y.z - a.z.y, a.z.x - a.x.z, a.x.y - a.y.x};
    Vec3 diagonal = {a.x.x, a.y.y, a.z.z};
    float trace = a.x.x + a.y.y + a.z.z;
    float xy = a.x.y + a.y.x;
    float xz = a.x.z + a.z.x;
    float yz = a.y.z + a.z.y;
    if (trace >= largest(diagonal)) {
        return unit(Quaternion{1 + trace, differences});
    }
    u32 axis = largest_axis(diagonal);
    float own = 1 + 2 * diagonal[axis] - trace;
    return unit(Quaternion{differences[axis], axis == 0   ? Vec3{own, xy, xz}
                                              : axis == 1 ? Vec3{xy, own, yz}
                                                          : Vec3{xz, yz, own}});
}

struct Shape {
    Vec3 position;
    Vec3 scale;
    Quaternion rotation;
    float opacity;

    // Each is one standard deviation long.
    INLINE Matrix<float> axes() const {
        Matrix<float> units = axes_of(rotation);
        return {units.x * scale.x, units.y * scale.y, units.z * scale.z};
    }
};

// Stands for the surface of an ellipsoid with these half axes.
template <class T> INLINE T area_of(Triple<T> s) { return s.x * s.y + s.x * s.z + s.y * s.z; }

INLINE Shape unpack(const Gaussian& g) {
    auto scale = [&](u32 axis) { return quick_exp(g.log_scale[axis] * (1.f / LOG_SCALE_STEPS)); };
    Quaternion rotation = {float(g.rotation[0]), {float(g.rotation[1]), float(g.rotation[2]), float(g.rotation[3])}};
    return {g.position, {scale(0), scale(1), scale(2)}, unit(rotation), g.opacity};
}

INLINE void set_rotation(Gaussian& g, Quaternion q) {
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        g.rotation[n] = i16(rintf((n ? q.v[n - 1] : q.w) * ROTATION_STEPS));
    }
}

// `t` = 1 is the child and 0 the parent.
INLINE Shape blend(const Shape& parent, const Shape& child, float t) {
    Quaternion from = parent.rotation * (dot(parent.rotation, child.rotation) < 0 ? t - 1 : 1 - t);
    Quaternion to = child.rotation * t;
    return {mix(parent.position, child.position, t), mix(parent.scale, child.scale, t),
            unit(Quaternion{from.w + to.w, from.v + to.v}), parent.opacity + (child.opacity - parent.opacity) * t};
}
