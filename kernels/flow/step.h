// One time step of one particle. Velocity is linear in each tet, and linear in time between two frames.
#pragma once
#include "cells.h"

CONSTANT(EULER, 0);
CONSTANT(RK4, 1);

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
template <class Real, bool STRETCH> struct State {
    Triple<Real> position, columns[STRETCH ? 3 : 1];
    INLINE State plus(const State& rate, Real time) const {
        State sum = *this;
        sum.position += rate.position * time;
        if (STRETCH) { UNROLL for (u32 n = 0; n < 3; n++) sum.columns[n] += rate.columns[n] * time; }
        return sum;
    }
};

template <class Real, bool STRETCH>
INLINE State<Real, STRETCH> rate_in(const Cell<Real>& cell, const CellFlow<Real>& flow, Triple<Real> weights,
                                    const State<Real, STRETCH>& state, Real blend) {
    State<Real, STRETCH> rate = {};
    Matrix<Real> slopes = {flow.slopes.x + flow.slope_changes.x * blend, flow.slopes.y + flow.slope_changes.y * blend,
                           flow.slopes.z + flow.slope_changes.z * blend};
    rate.position = flow.first + flow.first_change * blend + slopes.x * weights.x + slopes.y * weights.y + slopes.z * weights.z;
    if (STRETCH) { UNROLL for (u32 n = 0; n < 3; n++) rate.columns[n] = columns_times(slopes, rows_times(cell.inverse, state.columns[n])); }
    return rate;
}

// The change of state over one step. `rate(state, share of the step)` evaluates the field.
template <class S, class Real, class Rate> INLINE S integrate(u32 method, const S& start, Real step, Rate rate) {
    S k = rate(start, Real(0)), sum = k;
    if (method == EULER) return S{}.plus(k, step);
    k = rate(start.plus(k, step / 2), Real(0.5)), sum = sum.plus(k, 2);
    k = rate(start.plus(k, step / 2), Real(0.5)), sum = sum.plus(k, 2);
    k = rate(start.plus(k, step), Real(1)), sum = sum.plus(k, 1);
    return S{}.plus(sum, step * Real(1.0 / 6));
}

// Holds the current cell in registers, and walks through the face with the lowest weight when a point lies outside.
template <class Real> struct Walker {
    const Cell<Real>* cells;
    const CellFlow<Real>* flows;
    u32 index;
    Cell<Real> cell;
    CellFlow<Real> flow;
    // Set on meeting the boundary or taking too many hops; the step must then be redone with care.
    bool lost;

    INLINE void enter(u32 next) { index = next, cell = cells[next], flow = flows[next]; }

    INLINE Triple<Real> walk_to(Triple<Real> point) {
        Triple<Real> w = cell.weights(point);
        if (lowest_weight(w) >= -slack<Real>()) return w;
        for (u32 hop = 0;; hop++) {
            Real lowest = lowest_weight(w);
            if (lowest >= -slack<Real>()) break;
            u32 next = w.x == lowest ? cell.neighbors[1] : w.y == lowest ? cell.neighbors[2] : w.z == lowest ? cell.neighbors[3] : cell.neighbors[0];
            if (next >= WALL || hop == 24) { lost = true; break; }
            index = next, cell = cells[next], w = cell.weights(point);
        }
        flow = flows[index];
        return w;
    }
};

// `share` is how much of the change happened before the particle left the mesh, if it did.
template <class Real, bool STRETCH> struct Move { State<Real, STRETCH> change; u32 cell; bool left; Real share; };

// The step again, with every point reached along a straight segment from the start.
template <class Real, bool STRETCH>
RARELY Move<Real, STRETCH> careful_step(const Cell<Real>* cells, const CellFlow<Real>* flows, u32 cell, u32 method,
                                        State<Real, STRETCH> start, Real step, Real blend, Real blend_step) {
    typedef State<Real, STRETCH> S;
    S change = integrate(method, start, step, [&](const S& state, Real share) {
        Passage<Real> passage = follow_segment(cells, cell, start.position, state.position);
        // Past an opening the last cell's field carries on. At a wall the fluid rests.
        Triple<Real> at = passage.boundary == WALL ? mix(start.position, state.position, passage.share) : state.position;
        return rate_in(cells[passage.cell], flows[passage.cell], cells[passage.cell].weights(at), state, blend + blend_step * share);
    });
    Passage<Real> passage = follow_segment(cells, cell, start.position, start.position + change.position);
    if (passage.boundary != WALL) return {change, passage.cell, passage.boundary == OPENING, passage.share};
    // Crossing a wall is the step's error. Stopping short of it leaves the particle in moving fluid.
    change.position = change.position * (passage.share * Real(0.75));
    passage = follow_segment(cells, cell, start.position, start.position + change.position);
    if (passage.boundary) change.position = {}, passage.cell = cell;
    return {change, passage.cell, false, 1};
}
