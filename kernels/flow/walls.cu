// What the fluid does at the boundary: its shear on walls, and its flow through faces. The locator is in single
// precision.
#include "elements.h"

// `corners` lists the corners of all `faces`, each as 3 x its triangle + its place, in the order of their vertices
// `sorted`. `points` gives each vertex its point of the flow. `twins` is null, or gives each point the first that is at
// its place. `at_rest` is null, or marks the points whose velocity is taken to be zero.
SHARED_STRUCT(Walls, 8, const u32* faces, const u32* sorted, const u32* corners, const u32* points, const u32* twins,
              const u8* at_rest, u32 corner_count);

// The tangential stress at each vertex, for a viscosity of one: the mean over its faces, weighted by their areas.
INLINE DVec3 shear_at(const CellLocator& locator, const FramePair& frames, const Walls& walls, u32 vertex,
                      float blend) {
    DVec3 sum = {};
    double area = 0;
    u32 first = lower_bound(walls.sorted, walls.corner_count, vertex);
    for (u32 n = first; n < walls.corner_count && walls.sorted[n] == vertex; n++) {
        u32 face = walls.faces[walls.corners[n] / 3];
        if (cells_of<float>(locator)[face / 4].is_flat()) {
            continue;
        }
        u32 corner = 0;
        for (u32 place = 1; place < 4; place++) {
            u32 point = frames.elements.tets[face / 4].corners[place];
            corner = (walls.twins ? walls.twins[point] : point) == walls.points[vertex] ? place : corner;
        }
        Cell<float> cell = MovingCells<float>{locator, &frames}.cell(face / 4, blend);
        Element<float> element = Element<float>::of(frames.elements, face / 4);
        Polynomial<Vec3> velocities = element.fit([&](u32 point) {
            bool rests = walls.at_rest && walls.at_rest[point];
            return rests ? Vec3{} : mix(frames.from.velocities[point], frames.to.velocities[point], blend);
        });
        Matrix<float> gradient = element.gradient(velocities, cell, corner_weights<float>(corner));
        Vec3 normal = unit(cell.inward(face % 4));
        Vec3 traction = columns_times(gradient, normal) + rows_times(gradient, normal);
        sum += (traction - normal * dot(normal, traction)).as<double>() * cell.area(face % 4);
        area += cell.area(face % 4);
    }
    return area > 0 ? sum / area : sum;
}

KERNEL(wall_shear, CellLocator locator, FramePair frames, Walls walls, float blend, DVec3* stresses) {
    stresses[i] = shear_at(locator, frames, walls, i, blend);
}

// Adds the integrals of the stress and of its size over the time between two frames, in which it changes linearly.
KERNEL(wall_shear_sums, CellLocator locator, FramePair frames, Walls walls, double duration, DVec3* stresses,
       double* sizes) {
    constexpr u32 PARTS = 16;
    DVec3 from = shear_at(locator, frames, walls, i, 0);
    DVec3 to = shear_at(locator, frames, walls, i, 1);
    stresses[i] += (from + to) * (duration / 2);
    for (u32 part = 0; part < PARTS; part++) {
        sizes[i] += length(mix(from, to, (part + 0.5) / PARTS)) * (duration / PARTS);
    }
}

// The volume that leaves through each face in unit time, in the first of the frames. The middles of a triangle's edges
// integrate a quadratic exactly.
KERNEL(face_flow_rates, CellLocator locator, FramePair frames, const u32* faces, double* rates) {
    u32 face = faces[i] % 4;
    u32 index = faces[i] / 4;
    rates[i] = 0;
    if (cells_of<float>(locator)[index].is_flat()) {
        return;
    }
    Cell<float> cell = MovingCells<float>{locator, &frames}.cell(index, 0);
    Element<float> element = Element<float>::of(frames.elements, index);
    Polynomial<Vec3> velocities = blended_velocity(element, frames, 0.f);
    Vec3 sum = {};
    for (u32 n = 1; n < 4; n++) {
        Vec3 middle = (corner_weights<float>((face + n) % 4) + corner_weights<float>((face + n % 3 + 1) % 4)) / 2.f;
        sum += element.value(velocities, middle);
    }
    rates[i] = -dot(sum, unit(cell.inward(face))) * cell.area(face) / 3;
}
