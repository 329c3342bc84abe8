// One time step of one particle: quickly where it meets nothing, and again with care where it does.
#pragma once
#include "meshes.h"

// Holds the current cell in registers, and walks through the face with the lowest weight when a point lies outside.
template <class Real, class Mesh> struct Walker {
    Mesh mesh;
    u32 most_hops;
    u32 index;
    Cell<Real> cell;
    typename Mesh::Flow flow;
    // Set on meeting the boundary or a seam, or taking too many hops; the step must then be redone with care.
    bool lost;

    INLINE u32 cell_number() const { return mesh.number_of(index); }

    INLINE void enter(u32 number, Real blend) {
        index = mesh.index_of(number);
        cell = mesh.cell(index, blend);
        flow = mesh.flow(index);
        lost = false;
    }

    INLINE void walk_to(Triple<Real> point, Real blend) {
        if (mesh.moves()) {
            cell = mesh.cell(index, blend);
        }
        Triple<Real> w = cell.weights(point);
        Real lowest = lowest_weight(w);
        if (lowest >= -slack<Real>()) {
            return;
        }
        u32 hops = 0;
        do {
            u32 next = w.x == lowest   ? cell.neighbors[1]
                       : w.y == lowest ? cell.neighbors[2]
                       : w.z == lowest ? cell.neighbors[3]
                                       : cell.neighbors[0];
            if (!is_cell(next) || hops == most_hops) {
                lost = true;
                break;
            }
            hops++;
            index = next;
            cell = mesh.cell(index, blend);
            w = cell.weights(point);
            lowest = lowest_weight(w);
        } while (!(lowest >= -slack<Real>()));
        flow = mesh.flow(index);
    }
};

// `fraction` is how much of the change happened before the particle left the mesh by the face `exit`; that is NONE if
// it did not. After the change comes the `shift` of any periodic boundaries.
template <class Real, bool GRADIENT> struct Move {
    State<Real, GRADIENT> change;
    u32 cell;
    u32 exit;
    Real fraction;
    Triple<Real> shift;
};

// Crossing a wall is a step's error. The particle stays short of the wall, in moving fluid, and slides along it, and
// then along a second one in a corner. Changes `motion`, which starts from a point of `cell`, to match.
template <class Real, class Mesh>
INLINE Passage<Real> slide(Mesh mesh, u32 cell, Event<Real> from, Triple<Real>& motion) {
    NO_UNROLL
    for (u32 attempt = 0; attempt < 4; attempt++) {
        Passage<Real> passage = follow_segment(mesh, cell, from, {from.position + motion, from.blend});
        if (!is_closed(passage.boundary)) {
            return passage;
        }
        Real kept = passage.fraction * Real(0.75);
        if (attempt < 2 && passage.face != NONE) {
            Triple<Real> normal = unit(mesh.cell(passage.cell, from.blend).inward(passage.face));
            motion = motion - normal * (dot(normal, motion) * (1 - kept));
        } else {
            motion = motion * kept;
        }
    }
    motion = {};
    return {cell, 0, NONE, 1};
}

// The rate at a stage of a step that began at `from`. Past an opening the last cell's field carries on, and past a wall
// it is that on the wall.
template <class Real, bool GRADIENT, class Mesh>
NOINLINE State<Real, GRADIENT> careful_rate(Mesh mesh, u32 cell, Event<Real> from, State<Real, GRADIENT> state,
                                            Real blend) {
    Event<Real> to = {state.position, blend};
    Passage<Real> passage = follow_segment(mesh, cell, from, to);
    if (is_closed(passage.boundary)) {
        to = {mix(from.position, to.position, passage.fraction), from.blend + (blend - from.blend) * passage.fraction};
    }
    state.position = to.position + passage.shift;
    return mesh.flow(passage.cell).rate(mesh.cell(passage.cell, to.blend), state, blend);
}

// The step again, with every point reached along a straight segment from the start.
template <class Real, bool GRADIENT, class Mesh>
NOINLINE Move<Real, GRADIENT> careful_step(Mesh mesh, u32 cell, u32 method, State<Real, GRADIENT> start, Real step,
                                           Real blend, Real blend_step) {
    typedef State<Real, GRADIENT> S;
    Event<Real> from = {start.position, blend};
    S change = integrate(method, start, step, [&](const S& state, Real fraction) INLINED {
        return careful_rate(mesh, cell, from, state, blend + blend_step * fraction);
    });
    Real last_blend = blend + blend_step;
    Passage<Real> passage = follow_segment(mesh, cell, from, {start.position + change.position, last_blend});
    if (is_closed(passage.boundary)) {
        // A moving mesh first carries the particle to the step's end, where the walls then stand still.
        Triple<Real> carried = {};
        if (mesh.moves()) {
            Triple<Real> weights = clamped_weights(mesh.cell(cell, blend).weights(start.position));
            carried = mesh.cell(cell, last_blend).point(weights).template as<Real>() - start.position;
        }
        Triple<Real> motion = change.position - carried;
        passage = slide(mesh, cell, Event<Real>{start.position + carried, last_blend}, motion);
        change.position = carried + motion;
    }
    u32 exit = passage.boundary == OPENING ? 4 * passage.cell + passage.face : NONE;
    return {change, passage.cell, exit, passage.fraction, passage.shift};
}
