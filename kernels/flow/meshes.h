// The ways in which a tracer reads a flow. Each gives the `cell` and the `flow` at an index, and a flow gives the
// `rate` of a particle's state. An index is a cell's number, but for a staged mesh.
#pragma once
#include "elements.h"
#include "integrate.h"
#include "segment.h"

// A linear cell's velocity between two frames: at its first corner, its derivatives along x, y and z, and how those
// change. Baking this for each pair of frames makes a crossing one round of loads, and frees the velocity from the
// weights.
template <class Real> struct alignas(16) CellFlow {
    Triple<Real> first;
    Matrix<Real> gradient;
    Triple<Real> first_change;
    Matrix<Real> gradient_change;

    template <bool GRADIENT>
    INLINE State<Real, GRADIENT> rate(const Cell<Real>& cell, const State<Real, GRADIENT>& state, Real blend) const {
        Matrix<Real> now = {fused(gradient_change.x, blend, gradient.x), fused(gradient_change.y, blend, gradient.y),
                            fused(gradient_change.z, blend, gradient.z)};
        auto along = [&](Triple<Real> v, Triple<Real> from)
                         INLINED { return fused(now.z, v.z, fused(now.y, v.y, fused(now.x, v.x, from))); };
        State<Real, GRADIENT> rate = {along(state.position - cell.first_corner, fused(first_change, blend, first))};
        if (GRADIENT) {
            UNROLL
            for (u32 n = 0; n < 3; n++) {
                rate.columns[n] = along(state.columns[n], {});
            }
        }
        return rate;
    }
};
CONSTANT(CELL_FLOW_BYTES, 96);
static_assert(sizeof(CellFlow<float>) == CELL_FLOW_BYTES && sizeof(CellFlow<double>) == 2 * CELL_FLOW_BYTES);

// Linear cells that stand still.
template <class Real> struct BakedMesh : FixedCells<Real> {
    typedef CellFlow<Real> Flow;
    const Flow* flows;
    INLINE Flow flow(u32 index) const { return flows[index]; }
    INLINE u32 index_of(u32 number) const { return number; }
    INLINE u32 number_of(u32 index) const { return index; }
    INLINE BakedMesh by_numbers() const { return *this; }
};

// Marks an index as a place among the staged cells.
constexpr u32 STAGED_BIT = 1 << 30;

// The same, with copies of some cells in shared memory, which link to each other by marked indices. `members` are their
// numbers, in order.
template <class Real> struct StagedMesh {
    typedef CellFlow<Real> Flow;
    BakedMesh<Real> whole;
    const Cell<Real>* cells;
    const Flow* flows;
    const u32* members;
    u32 count;

    INLINE bool moves() const { return false; }
    INLINE Cell<Real> cell(u32 index, Real) const {
        return *(index & STAGED_BIT ? cells + (index ^ STAGED_BIT) : cells_of<Real>(whole.locator) + index);
    }
    INLINE Flow flow(u32 index) const {
        return *(index & STAGED_BIT ? flows + (index ^ STAGED_BIT) : whole.flows + index);
    }
    INLINE u32 index_of(u32 number) const {
        u32 slot = index_in(members, count, number);
        return slot == NONE ? number : slot | STAGED_BIT;
    }
    INLINE u32 number_of(u32 index) const { return index & STAGED_BIT ? members[index ^ STAGED_BIT] : index; }
    INLINE BakedMesh<Real> by_numbers() const { return whole; }
};

// The velocity over an element in both frames.
template <class Real> struct ElementFlow {
    Element<Real> element;
    Polynomial<Triple<Real>> from;
    Polynomial<Triple<Real>> to;

    template <bool GRADIENT>
    INLINE State<Real, GRADIENT> rate(const Cell<Real>& cell, const State<Real, GRADIENT>& state, Real blend) const {
        Triple<Real> weights = cell.weights(state.position);
        State<Real, GRADIENT> rate = {mix(value(from, weights), value(to, weights), blend)};
        if (GRADIENT) {
            UNROLL
            for (u32 n = 0; n < 3; n++) {
                Triple<Real> changes = cell.weight_changes(state.columns[n]);
                rate.columns[n] = mix(change(from, weights, changes), change(to, weights, changes), blend);
            }
        }
        return rate;
    }

    // One copy of each, since a step has many stages.
    OUTLINED Triple<Real> value(const Polynomial<Triple<Real>>& values, Triple<Real> weights) const {
        return element.value(values, weights);
    }
    OUTLINED Triple<Real> change(const Polynomial<Triple<Real>>& values, Triple<Real> weights,
                                 Triple<Real> changes) const {
        return element.change(values, weights, changes);
    }
};

// Cells that may be quadratic, and may move.
template <class Real> struct GeneralMesh : MovingCells<Real> {
    typedef ElementFlow<Real> Flow;
    OUTLINED Cell<Real> cell(u32 index, Real blend) const { return MovingCells<Real>::cell(index, blend); }
    OUTLINED Flow flow(u32 index) const {
        const FramePair& pair = *this->frames;
        Element<Real> element = Element<Real>::of(pair.elements, index);
        return {element, element.fit([&](u32 point) { return velocity_of<Real>(pair.from, point); }),
                element.fit([&](u32 point) { return velocity_of<Real>(pair.to, point); })};
    }
    INLINE u32 index_of(u32 number) const { return number; }
    INLINE u32 number_of(u32 index) const { return index; }
    INLINE GeneralMesh by_numbers() const { return *this; }
};
