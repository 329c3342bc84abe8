// What tracing leaves behind.
#pragma once
#include "../geometry/eigen.h"

CONSTANT(STATUS_INSIDE, 0);
CONSTANT(STATUS_LEFT, 1);
CONSTANT(STATUS_OUTSIDE, 2);

// `elapsed` is the time in the mesh, positive in either direction, and `residence` the part of it that was spent in the
// region of interest. `exit` is the face by which the particle left, or NONE.
SHARED_STRUCT(ParticleEnd, 8, DVec3 position, double elapsed, u32 status, u32 steps, u32 exit, float residence);

// The gradient of the flow map is `columns` x 2^exponent, which cannot overflow.
SHARED_STRUCT(FlowMapGradient, 8, DVec3 columns[3], i64 exponent);

// The logarithm of a matrix's largest singular value.
INLINE double log_stretch(const DVec3* columns) {
    Symmetric<double> squared = {};
    UNROLL
    for (u32 n = 0; n < 3; n++) {
        squared.add_outer(columns[n], 1);
    }
    return 0.5 * log(largest(eigen(squared).values));
}
