// Building the table of cells, finding the cells of seeds, and listing the boundary.
#include "cells.h"

KERNEL(cell_centers, const DVec3* points, const Tet* tets, Vec3* centers) {
    const u32* c = tets[i].corners;
    centers[i] = ((points[c[0]] + points[c[1]] + points[c[2]] + points[c[3]]) * 0.25).as<float>();
}

// A face is 4 x its cell + the opposite corner.
INLINE UVec3 face_corners(const Tet* tets, u32 face) {
    const u32* c = tets[face / 4].corners;
    return {c[(face + 1) % 4], c[(face + 2) % 4], c[(face + 3) % 4]};
}

INLINE UVec3 sorted_corners(const Tet* tets, u32 face) {
    UVec3 c = face_corners(tets, face);
    return {smallest(c), c.x ^ c.y ^ c.z ^ smallest(c) ^ largest(c), largest(c)};
}

// Faces with the same corners meet in a hash table. Its slot keeps the lowest of them, which pairs with the next
// lowest, so the result does not depend on who came first.
KERNEL(faces_insert, const Tet* tets, u32* hash_table, u32 capacity, u32* slots) {
    UVec3 own = sorted_corners(tets, i);
    u64 hash = ((own.x * 0x9E3779B97F4A7C15ull + own.y) * 0xBF58476D1CE4E5B9ull + own.z) * 0x94D049BB133111EBull;
    for (u32 slot = (hash >> 32) * capacity >> 32;; slot = slot + 1 == capacity ? 0 : slot + 1) {
        u32 holder = atomic_swap_if(hash_table + slot, NONE, i);
        if (holder != NONE && !(sorted_corners(tets, holder) == own)) {
            continue;
        }
        if (holder != NONE) {
            atomic_min(hash_table + slot, i);
        }
        slots[i] = slot;
        return;
    }
}

// Replaces each face's slot by the lowest face in it.
KERNEL(faces_pair, const u32* hash_table, u32* slots, u32* partners) {
    u32 lowest = slots[i] = hash_table[slots[i]];
    if (lowest != i) {
        atomic_min(partners + lowest, i);
    }
}

// Replaces each face's lowest by the cell across it.
KERNEL(faces_link, const Tet* tets, const u32* partners, const float* top_speeds, float resting, u32* lowest) {
    u32 other = lowest[i] == i ? partners[i] : partners[lowest[i]] == i ? lowest[i] : NONE;
    if (other != NONE) {
        lowest[i] = other / 4;
        return;
    }
    UVec3 c = face_corners(tets, i);
    lowest[i] = largest(Vec3{top_speeds[c.x], top_speeds[c.y], top_speeds[c.z]}) <= resting ? WALL : OPENING;
}

// Makes the boundary faces whose centres lie in a box walls or openings.
KERNEL(faces_override, const DVec3* points, const Tet* tets, DVec3 low, DVec3 high, u32 kind, u32* neighbors) {
    if (neighbors[i] < WALL) {
        return;
    }
    UVec3 c = face_corners(tets, i);
    DVec3 center = (points[c.x] + points[c.y] + points[c.z]) / 3.0;
    if (smallest(center - low) >= 0 && smallest(high - center) >= 0) {
        neighbors[i] = kind;
    }
}

// Corners are rounded to the working precision first, so that neighbours agree on their shared face.
template <class Real> struct Edges {
    DVec3 first;
    DVec3 a;
    DVec3 b;
    DVec3 c;

    INLINE Edges(const DVec3* points, const Tet& tet) {
        auto corner = [&](u32 n) { return points[tet.corners[n]].as<Real>().template as<double>(); };
        first = corner(0);
        a = corner(1) - first;
        b = corner(2) - first;
        c = corner(3) - first;
    }

    // Whether it is too thin for weights to mean anything.
    INLINE bool flat() const {
        auto squared = [](DVec3 v) { return dot(v, v); };
        double face = largest(DVec3{squared(cross(a, b)), squared(cross(b, c)), squared(cross(c, a))});
        double edge = smallest(DVec3{squared(a), squared(b), squared(c)});
        double volume = dot(a, cross(b, c));
        return !(volume * volume > 1e-12 * face * edge);
    }
};

KERNEL(cells_flat, const DVec3* points, const Tet* tets, u32 is_f64, u8* flat) {
    flat[i] = is_f64 ? Edges<double>(points, tets[i]).flat() : Edges<float>(points, tets[i]).flat();
}

// No particle enters a flat cell: a face on one is linked to whatever lies on its far side.
KERNEL(faces_skip_flat, const DVec3* points, const Tet* tets, const u8* flat, const u32* given, u32* neighbors) {
    u32 next = given[i];
    u32 from = i / 4;
    for (u32 hop = 0; next < WALL && flat[next]; hop++) {
        UVec3 c = face_corners(tets, i);
        DVec3 origin = points[c.x];
        DVec3 normal = cross(points[c.y] - origin, points[c.z] - origin);
        double own_side = dot(points[tets[i / 4].corners[i % 4]] - origin, normal);
        u32 beyond = WALL;
        u32 best = 0;
        for (u32 face = 0; face < 4 && hop < 8; face++) {
            u32 other = given[4 * next + face];
            u32 rank = other >= WALL ? 1 : other == from ? 0 : 2;
            if (rank == 2 && !flat[other]) {
                double side = 0;
                for (u32 corner : tets[other].corners) {
                    side += dot(points[corner] - origin, normal);
                }
                rank = side * own_side < 0 ? 3 : 0;
            }
            if (rank > best) {
                best = rank;
                beyond = other;
            }
        }
        from = next;
        next = beyond;
    }
    neighbors[i] = next;
}

template <class Real> INLINE Cell<Real> make_cell(const DVec3* points, const Tet& tet, const u32* neighbors) {
    Edges<Real> edges(points, tet);
    double scale = 1 / dot(edges.a, cross(edges.b, edges.c));
    auto row = [&](DVec3 u, DVec3 v) { return (cross(u, v) * scale).as<Real>(); };
    Cell<Real> cell = {edges.first.template as<Real>(),
                       {row(edges.b, edges.c), row(edges.c, edges.a), row(edges.a, edges.b)},
                       {neighbors[0], neighbors[1], neighbors[2], neighbors[3]}};
    // A flat cell is moved out of reach, so that no seed is found in it.
    if (edges.flat()) {
        cell.first_corner = all_three(Real(1e30));
        cell.inverse = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    }
    return cell;
}

KERNEL(cell_records, const DVec3* points, const Tet* tets, const u32* neighbors, u32 is_f64, u8* records) {
    if (is_f64) {
        ((Cell<double>*)records)[i] = make_cell<double>(points, tets[i], neighbors + 4 * u64(i));
    } else {
        ((Cell<float>*)records)[i] = make_cell<float>(points, tets[i], neighbors + 4 * u64(i));
    }
}

KERNEL(cell_leaf_boxes, const DVec3* points, const Tet* tets, u32 count, Aabb* boxes) {
    Aabb box = empty_box();
    for (u32 cell = i * CELLS_PER_LEAF; cell < least(count, (i + 1) * CELLS_PER_LEAF); cell++) {
        for (u32 corner : tets[cell].corners) {
            box = join(box, {points[corner].as<float>(), points[corner].as<float>()});
        }
    }
    boxes[i] = box;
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
                return found = index, true;
            }
            if (!(lowest_weight(w) > Real(-0.1))) {
                continue;
            }
            const Matrix<Real>& m = cell.inverse;
            Real outside = -least(first_weight(w) / length(m.x + m.y + m.z),
                                  smallest(Triple<Real>{w.x / length(m.x), w.y / length(m.y), w.z / length(m.z)}));
            if (outside < nearest) {
                nearest = outside;
                found = index;
            }
        }
        return false;
    });
    return found;
}

KERNEL(locate_points, CellLocator locator, const DVec3* points, float tolerance, u32* cells) {
    cells[i] =
        locator.is_f64 ? locate<double>(locator, points[i], tolerance) : locate<float>(locator, points[i], tolerance);
}

KERNEL(flag_located, const u32* cells, u8* flags) { flags[i] = cells[i] != NONE; }

KERNEL(faces_at_least, const u32* neighbors, u32 kind, u8* flags) { flags[i] = neighbors[i] >= kind; }

// Triangles face outwards.
KERNEL(boundary_triangles, const DVec3* points, const Tet* tets, const u32* faces, UVec3* triangles) {
    UVec3 c = face_corners(tets, faces[i]);
    DVec3 a = points[c.x];
    DVec3 inward = points[tets[faces[i] / 4].corners[faces[i] % 4]] - a;
    triangles[i] = dot(cross(points[c.y] - a, points[c.z] - a), inward) < 0 ? c : UVec3{c.x, c.z, c.y};
}

KERNEL(narrow_points, const DVec3* points, const u32* indices, Vec3* narrowed) {
    narrowed[i] = points[indices[i]].as<float>();
}
