// Height ridges of values on a lattice (Eberly et al., 1994): where they are highest along the direction in which they
// curve down the most. That direction has no sign, so each edge of the lattice is judged by itself, and the crossings
// are joined by a vertex in each cell, as surface nets do (Gibson, 1998). An axis with one node plays no part.
#include "eigen.h"

// z runs fastest.
SHARED_STRUCT(Heights, 8, const float* values, UVec3 counts, Vec3 spacing);

INLINE UVec3 node_coords(UVec3 counts, u32 node) {
    return {node / counts.z / counts.y, node / counts.z % counts.y, node % counts.z};
}
INLINE UVec3 node_strides(UVec3 counts) { return {counts.y * counts.z, counts.z, 1}; }

// One pass of the weights 1, 2, 1 along an axis. A node beside one without a value stays as it is.
KERNEL(blur_heights, Heights heights, u32 axis, float* blurred) {
    u32 at = node_coords(heights.counts, i)[axis];
    u32 stride = node_strides(heights.counts)[axis];
    const float* own = heights.values + i;
    float beside = at > 0 && at + 1 < heights.counts[axis] ? *(own - stride) + own[stride] : NAN;
    blurred[i] = fabsf(beside) < INFINITY ? *own / 2 + beside / 4 : *own;
}

// For each node, the direction of the most downward curvature and the slope along it. The slope is NaN where the values
// curve up more than down, where they curve down nearly as much another way, and next to nodes without a value. A node
// on the border takes its curvature from further in.
KERNEL(ridge_slopes, Heights heights, Vec4* slopes) {
    UVec3 coords = node_coords(heights.counts, i);
    UVec3 strides = node_strides(heights.counts);
    UVec3 inner = least(most(coords, all_three(1u)), most(heights.counts, all_three(2u)) - all_three(2u));
    const float* middle = heights.values + dot(inner, strides);
    auto stride = [&](u32 axis) { return heights.counts[axis] > 2 ? i64(strides[axis]) : 0; };
    auto gap = [&](u32 axis) { return stride(axis) ? double(heights.spacing[axis]) : 1.0; };
    auto first = [&](u32 a) { return (double(middle[stride(a)]) - middle[-stride(a)]) / (2 * gap(a)); };
    auto second = [&](u32 a) {
        return (double(middle[stride(a)]) - 2.0 * *middle + middle[-stride(a)]) / (gap(a) * gap(a));
    };
    auto mixed = [&](u32 a, u32 b) {
        double rising = double(middle[stride(a) + stride(b)]) + middle[-stride(a) - stride(b)];
        double falling = double(middle[stride(a) - stride(b)]) + middle[stride(b) - stride(a)];
        return (rising - falling) / (4 * gap(a) * gap(b));
    };
    Symmetric<double> hessian = {second(0), second(1), second(2), mixed(0, 1), mixed(0, 2), mixed(1, 2)};
    Eigen<double> curvatures = eigen(hessian);
    u32 steepest = largest_axis(-curvatures.values);
    DVec3 across = curvatures.axes[steepest];
    double down = -curvatures.values[steepest];
    DVec3 gaps = {gap(0), gap(1), gap(2)};
    DVec3 offset = (coords.as<double>() - inner.as<double>()) * gaps;
    DVec3 gradient = {first(0), first(1), first(2)};
    double slope = dot(across, gradient) - down * dot(across, offset);
    // Contours turn round a ridge with this radius. On a plain slope that bends, it is as large as the bend.
    double turning_radius = length(gradient - across * dot(across, gradient)) / down;
    DVec3 sides = gaps * (heights.counts - all_three(1u)).as<double>();
    bool is_sharp = turning_radius < most(largest(sides) / 10, 2 * largest(sides) / largest(heights.counts));
    // Rounding alone gives a level field this much curvature.
    double width = dot(absolute(across), gaps);
    double noise = 1e-6 * fabs(*middle) / (width * width);
    double all = hessian.xx + hessian.yy + hessian.zz + hessian.xy + hessian.xz + hessian.yz + heights.values[i];
    double next_down = -least(curvatures.values[(steepest + 1) % 3], curvatures.values[(steepest + 2) % 3]);
    bool is_ridge_like =
        fabs(all) < INFINITY && is_sharp && down > most(largest(curvatures.values), most(noise, 1.5 * next_down));
    slopes[i] = extend(across.as<float>(), is_ridge_like ? float(slope) : NAN);
}

// Where a ridge crosses the edge from a node along an axis, from 0 to 1; or NaN. `heights` are those that were not
// blurred.
INLINE float ridge_crossing(const Heights& heights, const Vec4* slopes, float lowest, u32 node, u32 axis) {
    if (node_coords(heights.counts, node)[axis] + 1 >= heights.counts[axis]) {
        return NAN;
    }
    u32 next = node + node_strides(heights.counts)[axis];
    float agreement = dot(slopes[node].xyz(), slopes[next].xyz());
    float from = slopes[node].w;
    float to = agreement < 0 ? -slopes[next].w : slopes[next].w;
    if (fabsf(agreement) < 0.7f || from != from || to != to || (from < 0) == (to < 0)) {
        return NAN;
    }
    float fraction = from / (from - to);
    return heights.values[node] * (1 - fraction) + heights.values[next] * fraction >= lowest ? fraction : NAN;
}

// Edge 3 n + axis starts at node n. `crossed` says which have a crossing.
KERNEL(ridge_edges, Heights heights, const Vec4* slopes, float lowest, u8* crossed) {
    float fraction = ridge_crossing(heights, slopes, lowest, i / 3, i % 3);
    crossed[i] = fraction == fraction;
}

SHARED_STRUCT(RidgeCrossing, 4, Vec3 across, float fraction, float value, u32 edge);

KERNEL(ridge_crossings, Heights heights, const Vec4* slopes, float lowest, const u32* edges, RidgeCrossing* crossings) {
    u32 node = edges[i] / 3;
    u32 axis = edges[i] % 3;
    float fraction = ridge_crossing(heights, slopes, lowest, node, axis);
    float next = heights.values[node + node_strides(heights.counts)[axis]];
    crossings[i] = {slopes[node].xyz(), fraction, heights.values[node] * (1 - fraction) + next * fraction, edges[i]};
}
