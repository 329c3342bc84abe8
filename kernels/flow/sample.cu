// A flow's fields, and what is derived from its velocity's gradient, at any points and any time. The locator is in
// single precision, and has the cells where they are at that time.
#include "../geometry/eigen.h"
#include "elements.h"

// Points, and the cell of each or NONE. Outside the mesh every value is NaN.
SHARED_STRUCT(Probes, 8, CellLocator locator, const DVec3* points, const u32* cells);

INLINE Vec3 weights_at(const Probes& probes, u32 i) {
    return cells_of<float>(probes.locator)[probes.cells[i]].weights(probes.points[i].as<float>());
}

KERNEL(sample_scalars, Probes probes, Elements elements, const float* from, const float* to, float blend,
       float* values) {
    if (probes.cells[i] == NONE) {
        values[i] = NAN;
        return;
    }
    Element<float> element = Element<float>::of(elements, probes.cells[i]);
    auto blended = element.fit([&](u32 point) { return from[point] * (1 - blend) + to[point] * blend; });
    values[i] = element.value(blended, weights_at(probes, i));
}

// `corners` lists the corners of all cells, each as 4 x its cell + its place, in the order of their points `sorted`. A
// point's gradient is the mean of its cells', weighted by their volumes. It has three columns.
KERNEL(point_gradients, CellLocator locator, FramePair frames, float blend, const u32* sorted, const u32* corners,
       Vec3* gradients) {
    u32 count = 4 * locator.count;
    Matrix<double> sum = {};
    double volume = 0;
    for (u32 n = lower_bound(sorted, count, i); n < count && sorted[n] == i; n++) {
        const Cell<float> cell = cells_of<float>(locator)[corners[n] / 4];
        if (cell.is_flat()) {
            continue;
        }
        Element<float> element = Element<float>::of(frames.elements, corners[n] / 4);
        Matrix<double> own = converted<double>(
            element.gradient(blended_velocity(element, frames, blend), cell, corner_weights<float>(corners[n] % 4)));
        double weight = cell.volume();
        sum = {sum.x + own.x * weight, sum.y + own.y * weight, sum.z + own.z * weight};
        volume += weight;
    }
    for (u32 axis = 0; axis < 3; axis++) {
        gradients[3 * u64(i) + axis] = (sum[axis] / volume).as<float>();
    }
}

// The first four need no gradient. Each vector is followed by its components.
CONSTANT(QUANTITY_SPEED, 0);
CONSTANT(QUANTITY_VORTICITY, 4);
CONSTANT(QUANTITY_Q, 8);
CONSTANT(QUANTITY_LAMBDA2, 9);
CONSTANT(QUANTITY_DIVERGENCE, 10);
CONSTANT(QUANTITY_HELICITY, 11);
CONSTANT(QUANTITY_STRAIN_RATE, 12);

INLINE float length_or_component(Vec3 vector, u32 part) { return part ? vector[part - 1] : length(vector); }

// The columns of `gradient` are the velocity's derivatives along x, y and z.
INLINE float derive(u32 quantity, Vec3 velocity, const Matrix<float>& gradient) {
    Matrix<double> g = converted<double>(gradient);
    DVec3 curl = {g.y.z - g.z.y, g.z.x - g.x.z, g.x.y - g.y.x};
    // With S the strain and W the spin, the symmetric part of the gradient's square is S S + W W.
    Matrix<double> square = {columns_times(g, g.x), columns_times(g, g.y), columns_times(g, g.z)};
    double trace = square.x.x + square.y.y + square.z.z;
    if (quantity < QUANTITY_Q) {
        return length_or_component(curl.as<float>(), quantity - QUANTITY_VORTICITY);
    }
    if (quantity == QUANTITY_Q) {
        return -trace / 2;
    }
    if (quantity == QUANTITY_LAMBDA2) {
        DVec3 values = eigen(Symmetric<double>{square.x.x, square.y.y, square.z.z, (square.x.y + square.y.x) / 2,
                                               (square.x.z + square.z.x) / 2, (square.y.z + square.z.y) / 2})
                           .values;
        return trace - smallest(values) - largest(values);
    }
    if (quantity == QUANTITY_DIVERGENCE) {
        return g.x.x + g.y.y + g.z.z;
    }
    if (quantity == QUANTITY_HELICITY) {
        return dot(velocity.as<double>(), curl);
    }
    return sqrt(most(trace + dot(g.x, g.x) + dot(g.y, g.y) + dot(g.z, g.z), 0.0));
}

// A quadratic cell has a gradient of its own that varies. A linear one takes it from its corners' `gradients`.
KERNEL(sample_quantity, Probes probes, FramePair frames, float blend, const Vec3* gradients, u32 quantity,
       float* values) {
    if (probes.cells[i] == NONE) {
        values[i] = NAN;
        return;
    }
    Vec3 weights = weights_at(probes, i);
    Element<float> element = Element<float>::of(frames.elements, probes.cells[i]);
    Polynomial<Vec3> velocities = blended_velocity(element, frames, blend);
    Vec3 velocity = element.value(velocities, weights);
    if (quantity < QUANTITY_VORTICITY) {
        values[i] = length_or_component(velocity, quantity - QUANTITY_SPEED);
        return;
    }
    auto column = [&](u32 axis) {
        return element.value(element.fit([&](u32 point) { return gradients[3 * u64(point) + axis]; }), weights);
    };
    Matrix<float> gradient =
        element.is_quadratic ? element.gradient(velocities, cells_of<float>(probes.locator)[probes.cells[i]], weights)
                             : Matrix<float>{column(0), column(1), column(2)};
    values[i] = derive(quantity, velocity, gradient);
}
