// Finding what lies across each face of each cell, and listing the boundary.
#include "cells.h"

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

// Replaces each face's lowest by the cell across it. `speeds` are the fluid's, relative to each point.
KERNEL(faces_link, const Tet* tets, const u32* partners, const float* speeds, float resting, u32* lowest) {
    u32 other = lowest[i] == i ? partners[i] : partners[lowest[i]] == i ? lowest[i] : NONE;
    if (other != NONE) {
        lowest[i] = other / 4;
        return;
    }
    UVec3 c = face_corners(tets, i);
    lowest[i] = largest(Vec3{speeds[c.x], speeds[c.y], speeds[c.z]}) <= resting ? WALL : OPENING;
}

// Numbers faces by their cells' `places`.
KERNEL(faces_renumber, const u32* given, const u32* places, u32* faces) {
    faces[i] = 4 * places[given[i] / 4] + given[i] % 4;
}

// Gives the listed faces a kind, if what they have is `lowest` or above.
KERNEL(faces_mark, const u32* faces, u32 kind, u32 lowest, u32* neighbors) {
    if (neighbors[faces[i]] >= lowest) {
        neighbors[faces[i]] = kind;
    }
}

// Makes the boundary faces whose centres lie in a box walls or openings.
KERNEL(faces_override, const DVec3* points, const Tet* tets, DVec3 low, DVec3 high, u32 kind, u32* neighbors) {
    if (neighbors[i] < SLIP) {
        return;
    }
    UVec3 c = face_corners(tets, i);
    DVec3 center = (points[c.x] + points[c.y] + points[c.z]) / 3.0;
    if (smallest(center - low) >= 0 && smallest(high - center) >= 0) {
        neighbors[i] = kind;
    }
}

// No particle enters a flat cell: a face on one is linked to whatever lies on its far side.
KERNEL(faces_skip_flat, const DVec3* points, const Tet* tets, const u8* flat, const u32* given, u32* neighbors) {
    u32 next = given[i];
    u32 from = i / 4;
    for (u32 hop = 0; is_cell(next) && flat[next]; hop++) {
        UVec3 c = face_corners(tets, i);
        DVec3 origin = points[c.x];
        DVec3 normal = cross(points[c.y] - origin, points[c.z] - origin);
        double own_side = dot(points[tets[i / 4].corners[i % 4]] - origin, normal);
        u32 beyond = WALL;
        u32 best = 0;
        for (u32 face = 0; face < 4 && hop < 8; face++) {
            u32 other = given[4 * next + face];
            u32 rank = !is_cell(other) ? 1 : other == from ? 0 : 2;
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

// Whether the mesh goes on beyond a face's middle, or near one of its corners.
template <class Real> INLINE bool is_covered(const CellLocator& locator, u32 face, DVec3 shift, u32 tries) {
    const Cell<Real>& cell = cells_of<Real>(locator)[face / 4];
    if (cell.is_flat() || dot(cell.inward(face % 4).template as<double>(), shift) < 0) {
        return false;
    }
    for (u32 corner = 0; corner < 4; corner++) {
        Real towards_corner = corner == face % 4 ? 0 : Real(0.7);
        Triple<Real> place = mix(face_center_weights<Real>(face % 4), corner_weights<Real>(corner), towards_corner);
        if (cell_beyond(locator, face, place, shift, tries) != NONE) {
            return true;
        }
    }
    return false;
}

// Makes the listed faces seams, where the mesh goes on beyond them after shift number `shift`.
KERNEL(faces_find_seams, CellLocator locator, const u32* faces, u32 shift, u32 tries, u32* neighbors) {
    u32 face = faces[i];
    DVec3 jump = locator.shifts[shift];
    if (locator.is_f64 ? is_covered<double>(locator, face, jump, tries)
                       : is_covered<float>(locator, face, jump, tries)) {
        neighbors[face] = SEAM + shift;
    }
}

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
