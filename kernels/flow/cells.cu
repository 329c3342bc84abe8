// Building the table of cells, and finding the cells of seeds.
#include "cells.h"

KERNEL(cell_centers, const DVec3* points, const Tet* tets, Vec3* centers) {
    const u32* c = tets[i].corners;
    centers[i] = ((points[c[0]] + points[c[1]] + points[c[2]] + points[c[3]]) * 0.25).as<float>();
}

// Whether a tet is too thin for weights to mean anything. Each axis has digits of its own, so the tet is measured in
// its own extent along each: the cells of an ocean are a million times wider than deep, and still sound.
template <class Real> INLINE bool is_too_thin(DVec3 first, const Matrix<double>& edges) {
    DVec3 extent = most(absolute(edges.x), most(absolute(edges.y), absolute(edges.z)));
    DVec3 rounding = absolute(first) * (sizeof(Real) == 4 ? 2e-7 : 4e-16);
    if (!(smallest(extent - rounding) > 0)) {
        return true;
    }
    DVec3 scale = {1 / extent.x, 1 / extent.y, 1 / extent.z};
    DVec3 a = edges.x * scale;
    DVec3 b = edges.y * scale;
    DVec3 c = edges.z * scale;
    auto squared = [](DVec3 v) { return dot(v, v); };
    double face = largest(DVec3{squared(cross(a, b)), squared(cross(b, c)), squared(cross(c, a))});
    double edge = smallest(DVec3{squared(a), squared(b), squared(c)});
    double volume = dot(a, cross(b, c));
    return !(volume * volume > 1e-12 * face * edge);
}

// Corners are rounded to the working precision first, so that neighbours agree on their shared face.
template <class Real> INLINE bool write_cell(const DVec3* points, const Tet& tet, Cell<Real>& record) {
    auto corner = [&](u32 n) { return points[tet.corners[n]].as<Real>().template as<double>(); };
    DVec3 first = corner(0);
    Matrix<double> edges = {corner(1) - first, corner(2) - first, corner(3) - first};
    Cell<Real> cell = {first.as<Real>(), converted<Real>(inverted(edges))};
    if (is_too_thin<Real>(first, edges)) {
        cell = {all_three(Real(1e30)), {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    }
    record = cell;
    return cell.is_flat();
}

// Their neighbours come later.
KERNEL(cell_records, const DVec3* points, const Tet* tets, u32 is_f64, u8* records, u8* flat) {
    flat[i] = is_f64 ? write_cell(points, tets[i], ((Cell<double>*)records)[i])
                     : write_cell(points, tets[i], ((Cell<float>*)records)[i]);
}

KERNEL(store_neighbors, const u32* neighbors, u32 is_f64, u8* records) {
    u32* own = is_f64 ? ((Cell<double>*)records)[i / 4].neighbors : ((Cell<float>*)records)[i / 4].neighbors;
    own[i % 4] = neighbors[i];
}

KERNEL(load_neighbors, CellLocator locator, u32* neighbors) { neighbors[i] = neighbor_across(locator, i); }

KERNEL(cell_leaf_boxes, const DVec3* points, const Tet* tets, u32 count, Aabb* boxes) {
    Aabb box = empty_box();
    for (u32 cell = i * CELLS_PER_LEAF; cell < least(count, (i + 1) * CELLS_PER_LEAF); cell++) {
        for (u32 corner : tets[cell].corners) {
            box = join(box, {points[corner].as<float>(), points[corner].as<float>()});
        }
    }
    boxes[i] = box;
}

KERNEL(locate_points, CellLocator locator, const DVec3* points, float tolerance, u32* cells) {
    cells[i] =
        locator.is_f64 ? locate<double>(locator, points[i], tolerance) : locate<float>(locator, points[i], tolerance);
}

KERNEL(flag_located, const u32* cells, u8* flags) { flags[i] = cells[i] != NONE; }
