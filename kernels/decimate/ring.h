// A mesh while it is decimated, and the ring of neighbours round one of its vertices.
#pragma once
#include "../prelude.h"

// Vertices and faces keep their numbers throughout, and a face that is gone has NONE for its first corner. The fan of a
// vertex lists its corners, each as 3 x face + corner, in no fixed order. `scale` brings the mesh to unit size.
SHARED_STRUCT(Fans, 8, const Vec3* positions, UVec3* triangles, const u32* starts, const u32* corners, float scale);

INLINE u32 fan_size(const Fans& mesh, u32 vertex) { return mesh.starts[vertex + 1] - mesh.starts[vertex]; }
INLINE u32 vertex_after(const Fans& mesh, u32 corner, u32 steps) {
    return mesh.triangles[corner / 3][(corner + steps) % 3];
}
INLINE bool has_vertex(UVec3 triangle, u32 vertex) {
    return triangle.x == vertex || triangle.y == vertex || triangle.z == vertex;
}
INLINE u32 corner_of(const Fans& mesh, u32 face, u32 vertex) {
    UVec3 triangle = mesh.triangles[face];
    return 3 * face + (triangle.x == vertex ? 0 : triangle.y == vertex ? 1 : 2);
}
INLINE Vec3 offset_between(const Fans& mesh, u32 from, u32 to) {
    return (mesh.positions[to] - mesh.positions[from]) * mesh.scale;
}

// Calls `use(face)` for the faces on an edge. It goes through the smaller fan, so a hub at one end costs nothing.
template <class Use> INLINE void for_faces_on_edge(const Fans& mesh, u32 a, u32 b, Use use) {
    if (fan_size(mesh, b) < fan_size(mesh, a)) {
        exchange(a, b);
    }
    for (u32 entry = mesh.starts[a]; entry < mesh.starts[a + 1]; entry++) {
        u32 face = mesh.corners[entry] / 3;
        if (has_vertex(mesh.triangles[face], b)) {
            use(face);
        }
    }
}

INLINE u32 count_faces_on_edge(const Fans& mesh, u32 a, u32 b) {
    u32 count = 0;
    for_faces_on_edge(mesh, a, b, [&](u32) INLINED { count++; });
    return count;
}

// A vertex with more faces stays, until collapses round it have left it fewer.
constexpr u32 LARGEST_RING = 32;

// Face k lies between the neighbours k and k + 1. In a closed ring the last neighbour is the first again.
struct Ring {
    u32 center;
    u32 size;
    bool is_closed;
    u32 faces[LARGEST_RING];
    u32 neighbors[LARGEST_RING + 1];

    // False unless the faces are one disc or half disc. They may face either way. The ring starts from its lowest
    // neighbour or end, so it does not depend on the order of the fan.
    INLINE bool gather(const Fans& mesh, u32 vertex) {
        center = vertex;
        size = fan_size(mesh, vertex);
        if (size == 0 || size > LARGEST_RING) {
            return false;
        }
        u32 sides[LARGEST_RING][2];
        u32 unpaired = 0;
        u32 lowest = NONE;
        for (u32 k = 0; k < size; k++) {
            u32 corner = mesh.corners[mesh.starts[vertex] + k];
            faces[k] = corner / 3;
            sides[k][0] = vertex_after(mesh, corner, 1);
            sides[k][1] = vertex_after(mesh, corner, 2);
            unpaired ^= sides[k][0] ^ sides[k][1];
            lowest = least(lowest, least(sides[k][0], sides[k][1]));
        }
        is_closed = unpaired == 0;
        neighbors[0] = is_closed ? lowest : lowest_end(sides);
        for (u32 k = 0; k < size; k++) {
            if (!take_next(sides, k)) {
                return false;
            }
        }
        return !is_closed || (size >= 3 && neighbors[size] == neighbors[0]);
    }

    INLINE u32 lowest_end(const u32 (*sides)[2]) const {
        u32 lowest = NONE;
        for (u32 n = 0; n < 2 * size; n++) {
            u32 vertex = sides[n / 2][n % 2];
            u32 uses = 0;
            for (u32 k = 0; k < size; k++) {
                uses += sides[k][0] == vertex || sides[k][1] == vertex;
            }
            lowest = uses == 1 ? least(lowest, vertex) : lowest;
        }
        return lowest;
    }

    // Brings the face that leads on from neighbour k to place k. Fails if there is none, or the way forks.
    INLINE bool take_next(u32 (*sides)[2], u32 k) {
        u32 next = NONE;
        u32 chosen = k;
        u32 ways = 0;
        for (u32 n = k; n < size; n++) {
            if (sides[n][0] == neighbors[k] || sides[n][1] == neighbors[k]) {
                u32 other = sides[n][0] ^ sides[n][1] ^ neighbors[k];
                chosen = other < next ? n : chosen;
                next = least(next, other);
                ways++;
            }
        }
        exchange(faces[k], faces[chosen]);
        sides[chosen][0] = sides[k][0];
        sides[chosen][1] = sides[k][1];
        neighbors[k + 1] = next;
        return ways == (k == 0 && is_closed ? 2u : 1u);
    }

    INLINE u32 neighbor_count() const { return size + !is_closed; }
    // Whether face k is still there once the centre has been moved onto a neighbour.
    INLINE bool survives(u32 k, u32 target) const { return neighbors[k] != target && neighbors[k + 1] != target; }
};
