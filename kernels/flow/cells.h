// The table of cells, and walking through it. Records come in single and double precision; Rust sees them as bytes.
#pragma once
#include "../geometry/tree.h"

// What stands for a neighbour across a boundary face.
CONSTANT(WALL, 0xFFFFFFFE);
CONSTANT(OPENING, 0xFFFFFFFF);
CONSTANT(CELLS_PER_LEAF, 8);

SHARED_STRUCT(Tet, 4, u32 corners[4]);

// Face n is opposite corner n. The rows of `inverse` give the weights of corners 1 to 3.
template <class Real> struct alignas(16) Cell {
    Triple<Real> first_corner;
    Matrix<Real> inverse;
    u32 neighbors[4];
    INLINE Triple<Real> weight_changes(Triple<Real> v) const {
        return {fused_dot(inverse.x, v), fused_dot(inverse.y, v), fused_dot(inverse.z, v)};
    }
    INLINE Triple<Real> weights(Triple<Real> p) const { return weight_changes(p - first_corner); }
};
CONSTANT(CELL_BYTES, 64);
CONSTANT(F64_CELL_BYTES, 112);
static_assert(sizeof(Cell<float>) == CELL_BYTES && sizeof(Cell<double>) == F64_CELL_BYTES);

// `is_f64` says that the records hold doubles.
SHARED_STRUCT(CellLocator, 8, const u8* records, const BoxNode* nodes, u32 count, u32 is_f64);
template <class Real> INLINE const Cell<Real>* cells_of(const CellLocator& locator) {
    return (const Cell<Real>*)locator.records;
}

// A point is in a cell if no weight is further below zero than this.
template <class Real> INLINE Real slack() { return sizeof(Real) == 4 ? Real(1e-5) : Real(1e-10); }
template <class T> INLINE T first_weight(Triple<T> weights) { return 1 - weights.x - weights.y - weights.z; }
template <class T> INLINE T lowest_weight(Triple<T> weights) { return least(first_weight(weights), smallest(weights)); }

// Where a segment ends up: in `cell`, having covered `fraction` of its length, stopped by `boundary` or else by
// nothing.
template <class Real> struct Passage {
    u32 cell;
    u32 boundary;
    Real fraction;
};

// Follows a straight segment from cell to cell, so it cannot cut a corner or jump a wall.
template <class Real>
NOINLINE Passage<Real> follow_segment(const Cell<Real>* cells, u32 cell, Triple<Real> from, Triple<Real> to) {
    Real covered = 0;
    for (u32 hop = 0; hop < 20000; hop++) {
        Triple<Real> start = cells[cell].weights(from);
        Triple<Real> end = cells[cell].weights(to);
        u32 face = NONE;
        Real soonest = 2;
        UNROLL
        for (u32 n = 0; n < 4; n++) {
            Real a = n ? start[n - 1] : first_weight(start);
            Real b = n ? end[n - 1] : first_weight(end);
            if (!(b < -slack<Real>())) {
                continue;
            }
            // The slack on the start breaks ties at edges and corners in favour of the face that is crossed fastest.
            Real fraction = a > b ? (most(a, Real(0)) + slack<Real>() / 4) / (most(a, Real(0)) - b) : 0;
            if (fraction < soonest) {
                soonest = fraction;
                face = n;
            }
        }
        if (face == NONE) {
            return {cell, lowest_weight(end) >= -slack<Real>() ? 0 : WALL, 1};
        }
        Real a = most(face ? start[face - 1] : first_weight(start), Real(0));
        Real b = face ? end[face - 1] : first_weight(end);
        covered = most(covered, a / (a - b));
        u32 next = cells[cell].neighbors[face];
        if (next >= WALL) {
            return {cell, next, covered};
        }
        cell = next;
    }
    return {cell, WALL, covered};
}

// The unit normal of the cell's wall that a point is furthest behind; zero if there is none.
template <class Real> INLINE Triple<Real> wall_normal(const Cell<Real>& cell, Triple<Real> point) {
    Triple<Real> w = cell.weights(point);
    Triple<Real> normal = {};
    Real lowest = 0;
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        Real weight = n ? w[n - 1] : first_weight(w);
        if (cell.neighbors[n] != WALL || !(weight < lowest)) {
            continue;
        }
        lowest = weight;
        normal = n ? cell.inverse[n - 1] : cell.inverse.x + cell.inverse.y + cell.inverse.z;
    }
    return unit(normal);
}
