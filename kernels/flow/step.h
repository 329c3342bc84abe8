// One time step of one particle. Velocity is linear in each tet, and linear in time between two frames.
// Flow kernels are built without automatic fusing, so that every kernel that takes a step rounds it alike.
#pragma once
#include "cells.h"

CONSTANT(EULER, 0);
CONSTANT(RK4, 1);
CONSTANT(RK45, 2);

// A cell's velocity between two frames: at its first corner, and towards each other corner; and how those change.
// Baking this for each pair of frames makes a crossing one round of loads instead of two dependent ones.
template <class Real> struct alignas(16) CellFlow {
    Triple<Real> first;
    Matrix<Real> slopes;
    Triple<Real> first_change;
    Matrix<Real> slope_changes;
};
CONSTANT(CELL_FLOW_BYTES, 96);
static_assert(sizeof(CellFlow<float>) == CELL_FLOW_BYTES && sizeof(CellFlow<double>) == 2 * CELL_FLOW_BYTES);

// A position and, with STRETCH, the columns of the flow map's gradient; or the rates of both.
template <class Real, bool GRADIENT> struct State {
    Triple<Real> position;
    Triple<Real> columns[GRADIENT ? 3 : 1];
    INLINE State plus(const State& rate, Real time) const {
        State sum = *this;
        sum.position = fused(rate.position, time, position);
        if (GRADIENT) {
            UNROLL
            for (u32 n = 0; n < 3; n++) {
                sum.columns[n] = fused(rate.columns[n], time, columns[n]);
            }
        }
        return sum;
    }
};

template <class Real, bool GRADIENT>
INLINE State<Real, GRADIENT> rate_in(const Cell<Real>& cell, const CellFlow<Real>& flow, Triple<Real> weights,
                                     const State<Real, GRADIENT>& state, Real blend) {
    State<Real, GRADIENT> rate = {};
    Matrix<Real> slopes = {fused(flow.slope_changes.x, blend, flow.slopes.x),
                           fused(flow.slope_changes.y, blend, flow.slopes.y),
                           fused(flow.slope_changes.z, blend, flow.slopes.z)};
    auto along = [&](Triple<Real> w, Triple<Real> from)
                     INLINED { return fused(slopes.z, w.z, fused(slopes.y, w.y, fused(slopes.x, w.x, from))); };
    rate.position = along(weights, fused(flow.first_change, blend, flow.first));
    if (GRADIENT) {
        UNROLL
        for (u32 n = 0; n < 3; n++) {
            rate.columns[n] = along(cell.weight_changes(state.columns[n]), {});
        }
    }
    return rate;
}

// The change of state over one step. `rate(state, fraction of the step)` evaluates the field.
template <class S, class Real, class Rate> INLINE S integrate(u32 method, const S& start, Real step, Rate rate) {
    S k = rate(start, Real(0));
    S sum = k;
    if (method == EULER) {
        return S{}.plus(k, step);
    }
    k = rate(start.plus(k, step / 2), Real(0.5));
    sum = sum.plus(k, 2);
    k = rate(start.plus(k, step / 2), Real(0.5));
    sum = sum.plus(k, 2);
    k = rate(start.plus(k, step), Real(1));
    sum = sum.plus(k, 1);
    return S{}.plus(sum, step * Real(1.0 / 6));
}

// The same by the pair of Dormand and Prince (1980): the change of fifth order, and its distance from that of fourth.
template <class S, class Real, class Rate>
INLINE S integrate_with_error(const S& start, Real step, Real& error, Rate rate) {
    const Real fractions[7] = {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1};
    const Real weights[21] = {
        1. / 5,         3. / 40,       9. / 40,     44. / 45,     -56. / 15,  32. / 9,       19372. / 6561,
        -25360. / 2187, 64448. / 6561, -212. / 729, 9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176,
        -5103. / 18656, 35. / 384,     0,           500. / 1113,  125. / 192, -2187. / 6784, 11. / 84};
    const Real errors[7] = {71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40};
    S k[7];
    S change = {};
    Triple<Real> difference = {};
    u32 weight = 0;
    NO_UNROLL
    for (u32 stage = 0; stage < 7; stage++) {
        change = {};
        for (u32 n = 0; n < stage; n++) {
            change = change.plus(k[n], step * weights[weight++]);
        }
        k[stage] = rate(start.plus(change, 1), fractions[stage]);
        difference += k[stage].position * errors[stage];
    }
    error = length(difference) * fabs(step);
    return change;
}

// Marks the number of a cell as its place among the staged ones.
constexpr u32 STAGED_BIT = 1 << 30;

// Copies of some cells in shared memory, which link to each other by marked numbers. `members` are their numbers in
// the mesh, in order.
template <class Real> struct Staged {
    const Cell<Real>* cells;
    const CellFlow<Real>* flows;
    const u32* members;
    u32 count;
};

// Holds the current cell in registers, and walks through the face with the lowest weight when a point lies outside.
template <class Real, bool STAGED> struct Walker {
    const Cell<Real>* cells;
    const CellFlow<Real>* flows;
    Staged<Real> staged;
    u32 index;
    Cell<Real> cell;
    CellFlow<Real> flow;
    // Set on meeting the boundary or taking too many hops; the step must then be redone with care.
    bool lost;

    INLINE bool is_staged() const { return STAGED && index & STAGED_BIT; }
    INLINE void load_cell() { cell = *(is_staged() ? staged.cells + (index ^ STAGED_BIT) : cells + index); }
    INLINE void load_flow() { flow = *(is_staged() ? staged.flows + (index ^ STAGED_BIT) : flows + index); }
    INLINE u32 number_in_mesh() const { return is_staged() ? staged.members[index ^ STAGED_BIT] : index; }

    INLINE void enter(u32 number) {
        u32 slot = STAGED ? index_in(staged.members, staged.count, number) : NONE;
        index = slot == NONE ? number : slot | STAGED_BIT;
        load_cell();
        load_flow();
    }

    INLINE Triple<Real> walk_to(Triple<Real> point) {
        Triple<Real> w = cell.weights(point);
        if (lowest_weight(w) >= -slack<Real>()) {
            return w;
        }
        for (u32 hop = 0;; hop++) {
            Real lowest = lowest_weight(w);
            if (lowest >= -slack<Real>()) {
                break;
            }
            u32 next = w.x == lowest   ? cell.neighbors[1]
                       : w.y == lowest ? cell.neighbors[2]
                       : w.z == lowest ? cell.neighbors[3]
                                       : cell.neighbors[0];
            if (next >= WALL || hop == 24) {
                lost = true;
                break;
            }
            index = next;
            load_cell();
            w = cell.weights(point);
        }
        load_flow();
        return w;
    }
};

// `fraction` is how much of the change happened before the particle left the mesh, if it did.
template <class Real, bool GRADIENT> struct Move {
    State<Real, GRADIENT> change;
    u32 cell;
    bool left;
    Real fraction;
};

// The step again, with every point reached along a straight segment from the start.
template <class Real, bool GRADIENT>
NOINLINE Move<Real, GRADIENT> careful_step(const Cell<Real>* cells, const CellFlow<Real>* flows, u32 cell, u32 method,
                                           State<Real, GRADIENT> start, Real step, Real blend, Real blend_step) {
    typedef State<Real, GRADIENT> S;
    S change = integrate(method, start, step, [&](const S& state, Real fraction) INLINED {
        Passage<Real> passage = follow_segment(cells, cell, start.position, state.position);
        // Past an opening the last cell's field carries on. At a wall the fluid rests.
        Triple<Real> at =
            passage.boundary == WALL ? mix(start.position, state.position, passage.fraction) : state.position;
        return rate_in(cells[passage.cell], flows[passage.cell], cells[passage.cell].weights(at), state,
                       blend + blend_step * fraction);
    });
    Passage<Real> passage = follow_segment(cells, cell, start.position, start.position + change.position);
    if (passage.boundary != WALL) {
        return {change, passage.cell, passage.boundary == OPENING, passage.fraction};
    }
    // Crossing a wall is the step's error. The particle stays short of it, in moving fluid, and slides along it.
    const Real kept = passage.fraction * Real(0.75);
    Triple<Real> normal = wall_normal(cells[passage.cell], start.position + change.position);
    Triple<Real> slid = change.position - normal * (dot(normal, change.position) * (1 - kept));
    bool may_slide = !follow_segment(cells, cell, start.position, start.position + slid).boundary;
    change.position = may_slide ? slid : change.position * kept;
    passage = follow_segment(cells, cell, start.position, start.position + change.position);
    if (passage.boundary) {
        change.position = {};
        passage.cell = cell;
    }
    return {change, passage.cell, false, 1};
}
