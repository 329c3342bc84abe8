// The table of cells, and finding a point in it. Records come in single and double precision; Rust sees them as bytes.
#pragma once
#include "../geometry/tree.h"

// What stands for a neighbour where a face has no single cell across it. Past SEAM + n the mesh goes on, once a point
// has been moved by the locator's shift n. Shift 0 is none: there, cells meet whose faces do not match.
CONSTANT(SEAM, 0xFFFFFFF0);
CONSTANT(MAX_SHIFTS, 13);
// Particles slide along both of these, but only a wall holds its fluid.
CONSTANT(SLIP, 0xFFFFFFFD);
CONSTANT(WALL, 0xFFFFFFFE);
CONSTANT(OPENING, 0xFFFFFFFF);
CONSTANT(CELLS_PER_LEAF, 8);

INLINE bool is_cell(u32 neighbor) { return neighbor < SEAM; }
INLINE bool is_seam(u32 neighbor) { return neighbor >= SEAM && neighbor < SLIP; }
INLINE bool is_closed(u32 neighbor) { return neighbor == SLIP || neighbor == WALL; }

SHARED_STRUCT(Tet, 4, u32 corners[4]);

// A point is in a cell if no weight is further below zero than this.
template <class Real> INLINE Real slack() { return sizeof(Real) == 4 ? Real(1e-5) : Real(1e-10); }
// Weights are those of corners 1 to 3.
template <class T> INLINE T first_weight(Triple<T> weights) { return 1 - weights.x - weights.y - weights.z; }
template <class T> INLINE T weight_of(Triple<T> weights, u32 corner) {
    return corner ? weights[corner - 1] : first_weight(weights);
}
template <class T> INLINE T lowest_weight(Triple<T> weights) { return least(first_weight(weights), smallest(weights)); }
template <class T> INLINE Triple<T> corner_weights(u32 corner) { return along(corner - 1, T(1)); }
// Face n is opposite corner n.
template <class T> INLINE Triple<T> face_center_weights(u32 face) {
    return (all_three(T(1)) - corner_weights<T>(face)) / T(3);
}
// Those of a point of the cell nearby.
template <class T> INLINE Triple<T> clamped_weights(Triple<T> weights) {
    Triple<T> positive = most(weights, all_three(T(0)));
    return positive / (positive.x + positive.y + positive.z + most(first_weight(weights), T(0)));
}

// The rows of the inverse, given the columns; or the other way round.
template <class T> INLINE Matrix<T> inverted(const Matrix<T>& m) {
    T scale = 1 / dot(m.x, cross(m.y, m.z));
    return {cross(m.y, m.z) * scale, cross(m.z, m.x) * scale, cross(m.x, m.y) * scale};
}
template <class U, class T> INLINE Matrix<U> converted(const Matrix<T>& m) {
    return {m.x.template as<U>(), m.y.template as<U>(), m.z.template as<U>()};
}

// The rows of `inverse` give the weights.
template <class Real> struct alignas(16) Cell {
    Triple<Real> first_corner;
    Matrix<Real> inverse;
    u32 neighbors[4];
    INLINE Triple<Real> weight_changes(Triple<Real> v) const {
        return {fused_dot(inverse.x, v), fused_dot(inverse.y, v), fused_dot(inverse.z, v)};
    }
    INLINE Triple<Real> weights(Triple<Real> p) const { return weight_changes(p - first_corner); }
    INLINE DVec3 point(Triple<Real> weights) const {
        DVec3 offset = columns_times(inverted(converted<double>(inverse)), weights.template as<double>());
        return first_corner.template as<double>() + offset;
    }
    // Across a face into the cell, and as long as one over the cell's height there.
    INLINE Triple<Real> inward(u32 face) const {
        return face ? inverse[face - 1] : -(inverse.x + inverse.y + inverse.z);
    }
    INLINE double volume() const {
        Matrix<double> m = converted<double>(inverse);
        return 1 / fabs(6 * dot(m.x, cross(m.y, m.z)));
    }
    INLINE double area(u32 face) const { return 3 * volume() * length(inward(face).template as<double>()); }
    // A cell that is too thin for weights to mean anything has been moved out of reach.
    INLINE bool is_flat() const { return first_corner.x == Real(1e30); }
};
CONSTANT(CELL_BYTES, 64);
CONSTANT(F64_CELL_BYTES, 112);
static_assert(sizeof(Cell<float>) == CELL_BYTES && sizeof(Cell<double>) == F64_CELL_BYTES);

// `is_f64` says that the records hold doubles. `rounding` is how far apart, along each axis, two copies of a point may
// be.
SHARED_STRUCT(CellLocator, 8, const u8* records, const BoxNode* nodes, const DVec3* shifts, DVec3 rounding, u32 count,
              u32 is_f64);
template <class Real> INLINE const Cell<Real>* cells_of(const CellLocator& locator) {
    return (const Cell<Real>*)locator.records;
}

// A face's number is 4 x its cell + the opposite corner.
INLINE u32 neighbor_across(const CellLocator& locator, u32 face) {
    return locator.is_f64 ? cells_of<double>(locator)[face / 4].neighbors[face % 4]
                          : cells_of<float>(locator)[face / 4].neighbors[face % 4];
}

// A cell that holds the point, else the nearest within `tolerance`, else NONE.
template <class Real> INLINE u32 locate(const CellLocator& locator, DVec3 point, float tolerance) {
    Vec3 rough = point.as<float>();
    u32 found = NONE;
    Real nearest = tolerance;
    auto holds = [&](Aabb box, u32) { return largest(gap(box, rough)) <= tolerance; };
    auto off_center = [&](Aabb box) {
        Vec3 d = box.low + box.high - rough * 2.f;
        return dot(d, d);
    };
    search_tree(locator.nodes, holds, off_center, [&](u32 leaf) {
        for (u32 index = leaf * CELLS_PER_LEAF; index < least(locator.count, (leaf + 1) * CELLS_PER_LEAF); index++) {
            const Cell<Real> cell = cells_of<Real>(locator)[index];
            Triple<Real> w = cell.weights(point.as<Real>());
            if (lowest_weight(w) >= -slack<Real>()) {
                found = index;
                return true;
            }
            if (!(lowest_weight(w) > Real(-0.1))) {
                continue;
            }
            Real outside = 0;
            UNROLL
            for (u32 face = 0; face < 4; face++) {
                outside = most(outside, -weight_of(w, face) / length(cell.inward(face)));
            }
            if (outside < nearest) {
                nearest = outside;
                found = index;
            }
        }
        return false;
    });
    return found;
}

// The cell that lies beyond a place on a face, after the shift; or NONE. It is looked for just past the face, and then
// up to `tries - 1` times further out, since curved surfaces that are meshed differently leave gaps.
template <class Real>
NOINLINE u32 cell_beyond(const CellLocator& locator, u32 face, Triple<Real> weights, DVec3 shift, u32 tries) {
    const Cell<Real>& cell = cells_of<Real>(locator)[face / 4];
    DVec3 inward = cell.inward(face % 4).template as<double>();
    DVec3 outward = -unit(inward);
    DVec3 place = cell.point(weights) + shift + outward * dot(absolute(outward), locator.rounding);
    double reach = 2e-3 / length(inward);
    for (u32 attempt = 0; attempt < tries; attempt++) {
        u32 found = locate<Real>(locator, place + outward * reach, 0);
        if (found != NONE) {
            return found;
        }
        reach *= 12;
    }
    return NONE;
}
CONSTANT(MOST_SEAM_TRIES, 3);
