// The values of a flow's fields at any points and any time.
#include "cells.h"

// The four corners of each point's cell, and their weights. Outside the mesh the weights are NaN.
KERNEL(sample_weights, CellLocator locator, const Tet* tets, const DVec3* points, const u32* cells, Tet* corners,
       Vec4* weights) {
    if (cells[i] == NONE) {
        corners[i] = {};
        weights[i] = {NAN, NAN, NAN, NAN};
        return;
    }
    Vec3 w = cells_of<float>(locator)[cells[i]].weights(points[i].as<float>());
    corners[i] = tets[cells[i]];
    weights[i] = {first_weight(w), w.x, w.y, w.z};
}

template <class T> INLINE T sample(const Tet& tet, Vec4 w, const T* from, const T* to, float blend) {
    auto at = [&](u32 n) { return from[tet.corners[n]] * (1 - blend) + to[tet.corners[n]] * blend; };
    return at(0) * w.x + at(1) * w.y + at(2) * w.z + at(3) * w.w;
}

KERNEL(sample_scalars, const Tet* corners, const Vec4* weights, const float* from, const float* to, float blend,
       float* values) {
    values[i] = sample(corners[i], weights[i], from, to, blend);
}

KERNEL(sample_velocities, const Tet* corners, const Vec4* weights, const Vec3* from, const Vec3* to, float blend,
       float* speeds, float* x, float* y, float* z) {
    Vec3 velocity = sample(corners[i], weights[i], from, to, blend);
    speeds[i] = length(velocity);
    x[i] = velocity.x;
    y[i] = velocity.y;
    z[i] = velocity.z;
}
