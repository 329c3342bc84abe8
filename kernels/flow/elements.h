// A flow's values within its cells, read from the frames themselves. They are linear in a tet, unless that was cut from
// a quadratic cell; and linear in time, as the points of a moving mesh are.
#pragma once
#include "cells.h"

// `parents` is null, or gives each tet the quadratic cell that it is part of, or NONE. Such a cell has ten `nodes`, in
// VTK's order. The points of a flat flow's slab repeat after `layer_points`, and `nodes` are those of its first layer.
SHARED_STRUCT(Elements, 8, const Tet* tets, const u32* parents, const u32* nodes, u32 layer_points);

// `remainders` is null, or what `float` leaves over of the velocities. `points` is null unless the mesh moves.
SHARED_STRUCT(Frame, 8, const Vec3* velocities, const Vec3* remainders, const DVec3* points);
SHARED_STRUCT(FramePair, 8, Elements elements, Frame from, Frame to);

template <class Real> INLINE Triple<Real> velocity_of(const Frame& frame, u32 point) {
    Triple<Real> velocity = frame.velocities[point].as<Real>();
    return frame.remainders ? velocity + frame.remainders[point].as<Real>() : velocity;
}

// The corners at the ends of edge n, on whose middle node 4 + n lies.
INLINE u32 edge_start(u32 edge) { return 0x210010 >> 4 * edge & 3; }
INLINE u32 edge_end(u32 edge) { return 0x333221 >> 4 * edge & 3; }

// Values over an element. A bend is four times by how much the value on an edge's middle exceeds the mean of its ends'.
template <class T> struct Polynomial {
    T first;
    T slopes[3];
    T bends[6];
};

// The cell whose shape functions hold in a tet, and where in that cell the tet lies.
template <class Real> struct Element {
    u32 nodes[10];
    bool is_quadratic;
    Triple<Real> origin;
    Matrix<Real> edges;

    INLINE static Element of(const Elements& elements, u32 tet) {
        Element element = {};
        u32 parent = elements.parents ? elements.parents[tet] : NONE;
        element.is_quadratic = parent != NONE;
        const u32* corners = elements.tets[tet].corners;
        if (!element.is_quadratic) {
            UNROLL
            for (u32 n = 0; n < 4; n++) {
                element.nodes[n] = corners[n];
            }
            return element;
        }
        UNROLL
        for (u32 n = 0; n < 10; n++) {
            element.nodes[n] = elements.nodes[10 * u64(parent) + n];
        }
        auto place = [&](u32 n) { return element.weights_of_node(corners[n] % elements.layer_points); };
        element.origin = place(0);
        element.edges = {place(1) - element.origin, place(2) - element.origin, place(3) - element.origin};
        return element;
    }

    // A triangle repeats its first corner as the fourth, so the first node that fits counts.
    INLINE Triple<Real> weights_of_node(u32 point) const {
        u32 node = 0;
        UNROLL
        for (u32 n = 10; n > 0; n--) {
            node = nodes[n - 1] == point ? n - 1 : node;
        }
        if (node < 4) {
            return corner_weights<Real>(node);
        }
        return (corner_weights<Real>(edge_start(node - 4)) + corner_weights<Real>(edge_end(node - 4))) / Real(2);
    }

    // `value_of` takes a point of the flow.
    template <class ValueOf> INLINE auto fit(ValueOf value_of) const {
        typedef decltype(value_of(0u)) T;
        T corners[4] = {value_of(nodes[0]), value_of(nodes[1]), value_of(nodes[2]), value_of(nodes[3])};
        Polynomial<T> fitted = {corners[0],
                                {corners[1] - corners[0], corners[2] - corners[0], corners[3] - corners[0]}};
        if (is_quadratic) {
            UNROLL
            for (u32 edge = 0; edge < 6; edge++) {
                T ends = corners[edge_start(edge)] + corners[edge_end(edge)];
                fitted.bends[edge] = value_of(nodes[4 + edge]) * Real(4) - ends * Real(2);
            }
        }
        return fitted;
    }

    // Weights are those in the tet.
    template <class T> INLINE T value(const Polynomial<T>& values, Triple<Real> weights) const {
        Triple<Real> w = is_quadratic ? origin + columns_times(edges, weights) : weights;
        T sum = values.first + values.slopes[0] * w.x + values.slopes[1] * w.y + values.slopes[2] * w.z;
        if (is_quadratic) {
            UNROLL
            for (u32 edge = 0; edge < 6; edge++) {
                sum = sum + values.bends[edge] * (weight_of(w, edge_start(edge)) * weight_of(w, edge_end(edge)));
            }
        }
        return sum;
    }

    // The derivative as the weights move along `changes`.
    template <class T> INLINE T change(const Polynomial<T>& values, Triple<Real> weights, Triple<Real> changes) const {
        Triple<Real> d = is_quadratic ? columns_times(edges, changes) : changes;
        T sum = values.slopes[0] * d.x + values.slopes[1] * d.y + values.slopes[2] * d.z;
        if (is_quadratic) {
            Triple<Real> w = origin + columns_times(edges, weights);
            auto change_of = [&](u32 corner) { return corner ? d[corner - 1] : -(d.x + d.y + d.z); };
            UNROLL
            for (u32 edge = 0; edge < 6; edge++) {
                u32 a = edge_start(edge);
                u32 b = edge_end(edge);
                sum = sum + values.bends[edge] * (change_of(a) * weight_of(w, b) + weight_of(w, a) * change_of(b));
            }
        }
        return sum;
    }

    // Its columns are the derivatives along x, y and z.
    INLINE Matrix<Real> gradient(const Polynomial<Triple<Real>>& values, const Cell<Real>& cell,
                                 Triple<Real> weights) const {
        auto column = [&](u32 axis)
                          INLINED { return change(values, weights, cell.weight_changes(along(axis, Real(1)))); };
        return {column(0), column(1), column(2)};
    }
};

template <class Real>
INLINE Polynomial<Triple<Real>> blended_velocity(const Element<Real>& element, const FramePair& frames, Real blend) {
    return element.fit([&](u32 point) {
        return mix(velocity_of<Real>(frames.from, point), velocity_of<Real>(frames.to, point), blend);
    });
}

// The cells of any mesh between two frames; see `FixedCells`.
template <class Real> struct MovingCells {
    CellLocator locator;
    const FramePair* frames;
    INLINE bool moves() const { return frames->from.points; }
    INLINE Cell<Real> cell(u32 index, Real blend) const {
        Cell<Real> cell = cells_of<Real>(locator)[index];
        if (!moves()) {
            return cell;
        }
        auto corner = [&](u32 n) {
            u32 point = frames->elements.tets[index].corners[n];
            return mix(frames->from.points[point].as<Real>(), frames->to.points[point].as<Real>(), blend);
        };
        cell.first_corner = corner(0);
        Triple<Real> first = cell.first_corner;
        cell.inverse = inverted(Matrix<Real>{corner(1) - first, corner(2) - first, corner(3) - first});
        return cell;
    }
};
