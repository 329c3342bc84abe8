// From a covariance to a stored splat, and one splat with the moments of two.
#pragma once
#include "../geometry/eigen.h"
#include "gaussian.h"

// The covariance is in units of `size`, which keeps its squares in range. No axis gets thinner than a ten-thousandth of
// the longest.
INLINE void set_covariance(Gaussian& gaussian, const Symmetric<float>& covariance, float size) {
    Eigen<float> principal = eigen(covariance);
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        float variance = most(principal.values[axis], 1e-8f * largest(principal.values));
        float steps = (0.5f * logf(variance) + logf(size)) * LOG_SCALE_STEPS;
        gaussian.log_scale[axis] = i16(rintf(clamp(steps, -32767.f, 32767.f)));
    }
    set_rotation(gaussian, quaternion_of(principal.axes));
}

INLINE void add_axes(Symmetric<float>& covariance, const Matrix<float>& axes, float size, float weight) {
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        covariance.add_outer(axes[axis] / size, weight);
    }
}

// How much a splat shows: its opacity times its area.
INLINE double weight_of(const Shape& shape) { return shape.opacity * area_of(shape.scale.as<double>()); }

// It has the weight of both, and their mean and covariance, of which `second` has the part `share`.
INLINE Gaussian merged_splat(const Shape& first, const Shape& second, float share) {
    Vec3 apart = second.position - first.position;
    float size = most(largest(absolute(apart)), largest(most(first.scale, second.scale)));
    Symmetric<float> covariance = {};
    covariance.add_outer(apart / size, share * (1 - share));
    add_axes(covariance, first.axes(), size, 1 - share);
    add_axes(covariance, second.axes(), size, share);

    Gaussian merged = {first.position + apart * share};
    set_covariance(merged, covariance, size);
    merged.opacity = least((weight_of(first) + weight_of(second)) / area_of(unpack(merged).scale.as<double>()), 6e4);
    return merged;
}
