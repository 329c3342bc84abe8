// Following a straight segment from cell to cell, so that it cannot cut a corner or jump a wall.
#pragma once
#include "cells.h"

// The cells of a mesh that stands still. One that moves has the same members, and `blend` is then the time.
// The locator is a copy. If a pointer to a kernel's argument reached a function that is not inlined, all the arguments
// would be loaded into registers instead of being read as constants, and the stepping loop would spill.
template <class Real> struct FixedCells {
    CellLocator locator;
    INLINE bool moves() const { return false; }
    INLINE Cell<Real> cell(u32 index, Real) const { return cells_of<Real>(locator)[index]; }
};

// A place at a time.
template <class Real> struct Event {
    Triple<Real> position;
    Real blend;
};

// Where a segment ends up: in `cell`, having covered `fraction` of its length and been moved by `shift` at periodic
// boundaries. It was stopped by the `boundary` on that cell's `face`, or else that is zero.
template <class Real> struct Passage {
    u32 cell;
    u32 boundary;
    u32 face;
    Real fraction;
    Triple<Real> shift;
};

// The face by which a segment leaves a cell, given the weights of its ends; or NONE.
template <class Real> INLINE u32 exit_face(const Cell<Real>& cell, Triple<Real> start, Triple<Real> end) {
    u32 face = NONE;
    Real soonest = 2;
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        Real a = weight_of(start, n);
        Real b = weight_of(end, n);
        // A segment that is on its way in may end in the gap that rounding or a seam leaves between two cells.
        bool ends_in_gap = a <= b && (b > Real(-1e-3) || is_seam(cell.neighbors[n]));
        if (!(b < -slack<Real>()) || ends_in_gap) {
            continue;
        }
        // The slack on the start breaks ties at edges and corners in favour of the face that is crossed fastest.
        Real fraction = a > b ? (most(a, Real(0)) + slack<Real>() / 4) / (most(a, Real(0)) - b) : 0;
        if (fraction < soonest) {
            soonest = fraction;
            face = n;
        }
    }
    return face;
}

// The tets of a concave cell may fold over one another, and lead a segment round in a circle. Its end is then looked
// up.
template <class Real> NOINLINE u32 cell_past_fold(const CellLocator& locator, Triple<Real> end) {
    return locate<Real>(locator, end.template as<double>(), 0);
}

template <class Real, class Cells>
NOINLINE Passage<Real> follow_segment(Cells cells, u32 index, Event<Real> from, Event<Real> to) {
    Real covered = 0;
    Triple<Real> shift = {};
    // A circle is found by comparing with the cell at the last power of two of hops (Brent, 1980).
    u32 landmark = index;
    for (u32 hop = 1; hop < 20000; hop++) {
        Cell<Real> cell = cells.cell(index, from.blend);
        Triple<Real> start = cell.weights(from.position + shift);
        Triple<Real> end = (cells.moves() ? cells.cell(index, to.blend) : cell).weights(to.position + shift);
        u32 face = exit_face(cell, start, end);
        if (face == NONE) {
            bool is_finite = fabs(first_weight(end)) < INFINITY;
            return {index, is_finite ? 0 : WALL, NONE, 1, shift};
        }
        Real before = most(weight_of(start, face), Real(0));
        Real crossing = before / (before - weight_of(end, face));
        covered = most(covered, crossing);
        u32 next = cells_of<Real>(cells.locator)[index].neighbors[face];
        if (is_seam(next)) {
            // A little towards the face's middle, so that what lies beyond its rim is not missed.
            Triple<Real> place =
                mix(clamped_weights(mix(start, end, crossing)), face_center_weights<Real>(face), Real(1e-3));
            DVec3 jump = cells.locator.shifts[next - SEAM];
            next = cell_beyond(cells.locator, 4 * index + face, place, jump, MOST_SEAM_TRIES);
            if (next == NONE) {
                return {index, OPENING, face, covered, shift};
            }
            shift += jump.as<Real>();
            // A periodic domain may rightly lead back to the same cell.
            landmark = dot(jump, jump) > 0 ? NONE : landmark;
        }
        if (!is_cell(next)) {
            return {index, next, face, covered, shift};
        }
        if (next == landmark) {
            u32 found = cells.moves() ? NONE : cell_past_fold(cells.locator, to.position + shift);
            if (found != NONE) {
                return {found, 0, NONE, 1, shift};
            }
            break;
        }
        index = next;
        landmark = hop & (hop - 1) ? landmark : index;
    }
    return {index, WALL, NONE, covered, shift};
}
