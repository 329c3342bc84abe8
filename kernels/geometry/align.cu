// Point-to-plane ICP (Chen and Medioni, 1992), linearised about the current pose.
#include "../prelude.h"

KERNEL(move_points, const Vec3* points, DVec3 columns[3], DVec3 shift, Vec3* moved) {
    moved[i] =
        (columns_times(Matrix<double>{columns[0], columns[1], columns[2]}, points[i].as<double>()) + shift).as<float>();
}

// The 28 products of (Jacobian, residual) with itself, weighted; then the number of matches, their squared
// distances, and their squared residuals. Lengths are in units of `size`.
CONSTANT(ALIGN_SUMS, 31);
CONSTANT(ALIGN_RUN, 16);

KERNEL(align_sums, const Vec3* moved, const u32* matches, const float* distances, u32 count, const Vec3* targets,
       const Vec3* normals, Vec3 center, float size, float max_distance, double* rows) {
    double sums[ALIGN_SUMS] = {};
    for (u32 point = i * ALIGN_RUN; point < least(count, (i + 1) * ALIGN_RUN); point++) {
        if (matches[point] == NONE) {
            continue;
        }
        Vec3 n = normals[matches[point]];
        Vec3 turn = cross((moved[point] - center) / size, n);
        double terms[7] = {
            turn.x, turn.y, turn.z, n.x, n.y, n.z, dot(targets[matches[point]] - moved[point], n) / size};
        // Tukey's weight lets matches fade out towards the edge of the search.
        double fraction = distances[point] / max_distance;
        double weight = (1 - fraction * fraction) * (1 - fraction * fraction);
        UNROLL
        for (u32 row = 0; row < 7; row++) {
            UNROLL
            for (u32 column = 0; column <= row; column++) {
                sums[row * (row + 1) / 2 + column] += weight * terms[row] * terms[column];
            }
        }
        sums[28] += 1;
        sums[29] += double(distances[point]) * distances[point];
        sums[30] += terms[6] * terms[6];
    }
    UNROLL
    for (u32 k = 0; k < ALIGN_SUMS; k++) {
        rows[u64(i) * ALIGN_SUMS + k] = sums[k];
    }
}
