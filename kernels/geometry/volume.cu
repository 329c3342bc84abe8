// Cut and fill. In plan, two triangles overlap in a convex polygon, over which the difference of their heights is
// linear. So the polygon is cut where that is zero, and each part integrated exactly.
#include "triangles.h"

// For each triangle: the volume above, that below, and the area in plan.
CONSTANT(VOLUME_SUMS, 3);

// A triangle, less what four lines cut off. z is the height over the other surface.
struct Polygon {
    DVec3 corners[8];
    u32 size;
};

// The part where a linear function is not negative.
template <class Value> INLINE Polygon clipped(const Polygon& whole, Value value_at) {
    Polygon part;
    part.size = 0;
    for (u32 n = 0; n < whole.size && part.size < 7; n++) {
        DVec3 from = whole.corners[n];
        DVec3 to = whole.corners[(n + 1) % whole.size];
        double from_value = value_at(from);
        double to_value = value_at(to);
        if (from_value >= 0) {
            part.corners[part.size++] = from;
        }
        if ((from_value < 0) != (to_value < 0)) {
            part.corners[part.size++] = mix(from, to, from_value / (from_value - to_value));
        }
    }
    return part;
}

// Twice the area in plan; positive if anticlockwise.
INLINE double turn_of(DVec3 a, DVec3 b, DVec3 c) { return cross(b - a, c - a).z; }

// The integrals of z and of 1.
struct Integrals {
    double volume;
    double area;
};

INLINE Integrals integrate(const Polygon& polygon) {
    Integrals sums = {};
    for (u32 n = 2; n < polygon.size; n++) {
        const DVec3* corners = polygon.corners;
        double area = turn_of(corners[0], corners[n - 1], corners[n]) / 2;
        sums.volume += area * (corners[0].z + corners[n - 1].z + corners[n].z) / 3;
        sums.area += area;
    }
    return sums;
}

// The above, below and area of a polygon; negative if it faces down.
INLINE DVec3 measure(const Polygon& polygon) {
    Integrals above = integrate(clipped(polygon, [](DVec3 corner) { return corner.z; }));
    Integrals below = integrate(clipped(polygon, [](DVec3 corner) { return -corner.z; }));
    return {above.volume, -below.volume, integrate(polygon).area};
}

INLINE Polygon polygon_of(const Vec3* positions, UVec3 corners, DVec3 shift) {
    Polygon polygon;
    polygon.size = 3;
    for (u32 n = 0; n < 3; n++) {
        polygon.corners[n] = positions[corners[n]].as<double>() + shift;
    }
    return polygon;
}

KERNEL(volume_over_base, const Vec3* positions, const UVec3* triangles, double base, DVec3* rows) {
    rows[i] = measure(polygon_of(positions, triangles[i], {0, 0, -base}));
}

// `shift` takes the positions to the earlier surface's origin. The tree has that surface in plan, at z = 0.
KERNEL(volume_over_surface, const Vec3* positions, const UVec3* triangles, DVec3 shift, TriangleTree plan,
       const Vec3* earlier_positions, const UVec3* earlier_triangles, DVec3* rows) {
    Polygon own = polygon_of(positions, triangles[i], shift);
    Vec3 low = least(own.corners[0], least(own.corners[1], own.corners[2])).as<float>();
    Vec3 high = most(own.corners[0], most(own.corners[1], own.corners[2])).as<float>();
    DVec3 sums = {};
    for_triangles_in(plan, {{low.x, low.y, 0}, {high.x, high.y, 0}}, [&](const Triangle& flat) INLINED {
        Polygon other = polygon_of(earlier_positions, earlier_triangles[flat.face], {});
        DVec3 normal = cross(other.corners[1] - other.corners[0], other.corners[2] - other.corners[0]);
        if (normal.z == 0) {
            return;
        }
        Polygon shared = own;
        NO_UNROLL
        for (u32 side = 0; side < 3; side++) {
            DVec3 from = other.corners[side];
            DVec3 to = other.corners[(side + 1) % 3];
            shared = clipped(shared, [&](DVec3 corner) { return turn_of(from, to, corner) * normal.z; });
        }
        for (u32 n = 0; n < shared.size; n++) {
            shared.corners[n].z = dot(shared.corners[n] - other.corners[0], normal) / normal.z;
        }
        sums += measure(shared);
    });
    rows[i] = sums;
}
