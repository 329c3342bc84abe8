// Decimation by half-edge collapses, many at a time: a vertex is moved onto a neighbour, its *target*.
//
// Each vertex proposes its cheapest collapse that keeps the topology. The cheap ones then claim their own vertex and
// its neighbours by an atomic minimum, and win if they hold their vertex and their target. So no two winners share a
// face, and no two make the same new edge, which needs both targets to be neighbours of both.
#include "../geometry/triangles.h"
#include "quadric.h"
#include "texture.h"

// `colors` and `color_quadrics` may be null. With a `max_error`, each face lists the removed vertices that it stands
// for, through `first_removed` and `next_removed`; else those are null. `is_strict` refuses collapses that turn a face
// far or make a hub.
SHARED_STRUCT(Decimation, 8, Fans mesh, TextureMap map, Quadric* quadrics, const u32* colors,
              ColorQuadric* color_quadrics, u32* first_removed, u32* next_removed, float max_error, u32 is_strict);

// By vertex. `targets` has NONE where no collapse is possible. A proposal holds until the round in `changed_in` of its
// vertex or its target.
SHARED_STRUCT(Proposals, 8, u32* targets, float* costs, u32* changed_in, u64* claims, u32 round);

// A change from black to white counts like a move by this fraction of the mesh's size.
constexpr float COLOR_LENGTH = 0.01f;
// Moving an outline or a seam costs this many times more than moving a square on its edge.
constexpr float OUTLINE_WEIGHT = 100;
// Where nothing else tells, short edges go first.
constexpr float LENGTH_WEIGHT = 1e-6f;
// The cosine of the largest turn of a face, and the most faces that a collapse may gather at a vertex.
constexpr float LEAST_COSINE = 0.25f;
constexpr u32 LARGEST_NEW_FAN = 24;

// `ranks` gets each corner's place in the fan of its vertex.
KERNEL(fans_count, const UVec3* triangles, const u32* faces, u32* counts, UVec3* ranks) {
    UVec3 triangle = triangles[faces[i]];
    ranks[i] = {atomic_add(counts + triangle.x, 1u), atomic_add(counts + triangle.y, 1u),
                atomic_add(counts + triangle.z, 1u)};
}

KERNEL(fans_fill, const UVec3* triangles, const u32* faces, const u32* starts, const UVec3* ranks, u32* corners) {
    u32 face = faces[i];
    UNROLL
    for (u32 corner = 0; corner < 3; corner++) {
        corners[starts[triangles[face][corner]] + ranks[i][corner]] = 3 * face + corner;
    }
}

KERNEL(flag_remaining_faces, const UVec3* triangles, const u32* faces, u8* flags) {
    flags[i] = triangles[faces[i]].x != NONE;
}

KERNEL(flag_remaining_vertices, const u32* starts, const u32* vertices, u8* flags) {
    flags[i] = starts[vertices[i] + 1] > starts[vertices[i]];
}

INLINE Vec3 color_change(const Decimation& job, u32 from, u32 to) {
    return (unpack_color(job.colors[to]) - unpack_color(job.colors[from])) * (COLOR_LENGTH / 255);
}

// Whether an edge of a face is on an outline or a seam.
INLINE bool is_feature(const Decimation& job, u32 face, u32 a, u32 b) {
    bool is_joined = false;
    for_faces_on_edge(job.mesh, a, b, [&](u32 other) INLINED {
        bool is_seam = job.map.images && !(share_wedge(job.mesh, job.map, face, other, a) &&
                                           share_wedge(job.mesh, job.map, face, other, b));
        is_joined |= other != face && !is_seam;
    });
    return !is_joined;
}

// The fans must be in a fixed order here, since floats are summed over them.
KERNEL(quadrics_start, Decimation job) {
    const Fans& mesh = job.mesh;
    u32 unpaired = 0;
    for (u32 entry = mesh.starts[i]; entry < mesh.starts[i + 1]; entry++) {
        unpaired ^= vertex_after(mesh, mesh.corners[entry], 1) ^ vertex_after(mesh, mesh.corners[entry], 2);
    }
    Quadric quadric = {};
    ColorQuadric colors = {};
    for (u32 entry = mesh.starts[i]; entry < mesh.starts[i + 1]; entry++) {
        u32 corner = mesh.corners[entry];
        u32 ends[2] = {vertex_after(mesh, corner, 1), vertex_after(mesh, corner, 2)};
        Vec3 sides[2] = {offset_between(mesh, i, ends[0]), offset_between(mesh, i, ends[1])};
        Vec3 normal = unit(cross(sides[0], sides[1]));
        float area = dot(normal, cross(sides[0], sides[1]));
        add_plane(quadric, normal, area);
        UNROLL
        for (u32 n = 0; n < 2; n++) {
            if ((unpaired || job.map.images) && is_feature(job, corner / 3, i, ends[n])) {
                add_plane(quadric, cross(normal, sides[n]), OUTLINE_WEIGHT);
            }
        }
        if (!job.colors || !(area > 1e-18f)) {
            continue;
        }
        Vec3 changes[2] = {color_change(job, i, ends[0]), color_change(job, i, ends[1])};
        Vec3 gradients[3];
        float steepness = 1;
        UNROLL
        for (u32 channel = 0; channel < 3; channel++) {
            gradients[channel] = cross(sides[1] * changes[0][channel] - sides[0] * changes[1][channel], normal) / area;
            steepness += dot(gradients[channel], gradients[channel]);
        }
        // Or the noise between neighbouring vertices, carried far, would outweigh the shape.
        float weight = area * inverse_sqrt(steepness);
        UNROLL
        for (u32 channel = 0; channel < 3; channel++) {
            add_plane(quadric, gradients[channel], weight);
            colors.gradients[channel] += gradients[channel] * weight;
        }
        colors.weight += weight;
    }
    job.quadrics[i] = quadric;
    if (job.colors) {
        job.color_quadrics[i] = colors;
    }
}

INLINE float collapse_cost(const Decimation& job, const Ring& ring, const Quadric& quadric, u32 target) {
    Vec3 offset = offset_between(job.mesh, ring.center, target);
    float cost = error_at(quadric, offset);
    if (job.colors) {
        cost += error_at(job.color_quadrics[ring.center], offset, color_change(job, ring.center, target));
    }
    cost = most(cost, 0.f) + LENGTH_WEIGHT * dot(quadric.diagonal, all_three(1.f)) * dot(offset, offset);
    return job.map.images ? cost + texture_error(job.mesh, job.map, ring, target) : cost;
}

// The link condition (Dey et al., 1999): the two ends share no neighbours but the tips of the faces on their edge, and
// are not part of a lone tetrahedron or triangle.
INLINE bool keeps_topology(const Fans& mesh, const Ring& ring, u32 place) {
    u32 target = ring.neighbors[place];
    u32 count = ring.neighbor_count();
    for (u32 k = 0; k < count; k++) {
        u32 steps = k > place ? k - place : place - k;
        bool is_tip = steps <= 1 || (ring.is_closed && steps == count - 1);
        if (!is_tip && count_faces_on_edge(mesh, target, ring.neighbors[k])) {
            return false;
        }
    }
    if (ring.size == 1) {
        return count_faces_on_edge(mesh, ring.neighbors[0], ring.neighbors[1]) > 1;
    }
    bool is_tetrahedron = false;
    if (ring.is_closed && ring.size == 3) {
        for_faces_on_edge(mesh, ring.neighbors[(place + 1) % 3], ring.neighbors[(place + 2) % 3],
                          [&](u32 face) INLINED { is_tetrahedron |= has_vertex(mesh.triangles[face], target); });
    }
    return !is_tetrahedron;
}

// No face may turn over, or become a needle unless it was one.
INLINE bool keeps_shape(const Decimation& job, const Ring& ring, u32 target) {
    u32 gained = ring.size - (ring.is_closed ? 2 : 1);
    if (job.is_strict && gained > 2 && fan_size(job.mesh, target) + gained > LARGEST_NEW_FAN + 2) {
        return false;
    }
    Vec3 moved = offset_between(job.mesh, ring.center, target);
    for (u32 k = 0; k < ring.size; k++) {
        if (!ring.survives(k, target)) {
            continue;
        }
        Vec3 first = offset_between(job.mesh, ring.center, ring.neighbors[k]);
        Vec3 second = offset_between(job.mesh, ring.center, ring.neighbors[k + 1]);
        // Their lengths say how far the faces are from needles.
        Vec3 before = cross(first, second) / (dot(first, first) + dot(second, second));
        first = first - moved;
        second = second - moved;
        Vec3 after = cross(first, second) / (dot(first, first) + dot(second, second));
        bool had_normal = length(before) > 1e-5f;
        if (length(after) < least(1e-3f, 0.5f * length(before)) && (job.is_strict || length(after) < 1e-6f)) {
            return false;
        }
        if (had_normal && dot(before, after) <= (job.is_strict ? LEAST_COSINE : 0) * length(before) * length(after)) {
            return false;
        }
    }
    return true;
}

// Of the ring's faces as they will be, the first that is within the error of a vertex; or NONE.
INLINE u32 face_near(const Decimation& job, const Ring& ring, u32 target, u32 vertex) {
    const Vec3* positions = job.mesh.positions;
    float reach = job.max_error * job.max_error;
    for (u32 k = 0; k < ring.size; k++) {
        if (ring.survives(k, target)) {
            Triangle face = {positions[target], positions[ring.neighbors[k]], positions[ring.neighbors[k + 1]], 0};
            Vec3 offset = to_triangle(positions[vertex], face, reach);
            if (dot(offset, offset) <= reach) {
                return ring.faces[k];
            }
        }
    }
    return NONE;
}

INLINE bool keeps_within_error(const Decimation& job, const Ring& ring, u32 target) {
    if (face_near(job, ring, target, ring.center) == NONE) {
        return false;
    }
    for (u32 k = 0; k < ring.size; k++) {
        for (u32 vertex = job.first_removed[ring.faces[k]]; vertex != NONE; vertex = job.next_removed[vertex]) {
            if (face_near(job, ring, target, vertex) == NONE) {
                return false;
            }
        }
    }
    return true;
}

INLINE void propose(const Decimation& job, const Proposals& proposals, u32 vertex) {
    proposals.targets[vertex] = NONE;
    proposals.costs[vertex] = INFINITY;
    Ring ring;
    if (!ring.gather(job.mesh, vertex)) {
        return;
    }
    Quadric quadric = job.quadrics[vertex];
    float costs[LARGEST_RING + 1];
    u32 count = ring.neighbor_count();
    for (u32 k = 0; k < count; k++) {
        // A vertex of an outline moves only along it.
        bool is_allowed = ring.is_closed || k == 0 || k == count - 1;
        costs[k] = is_allowed ? collapse_cost(job, ring, quadric, ring.neighbors[k]) : INFINITY;
    }
    for (;;) {
        u32 best = 0;
        for (u32 k = 1; k < count; k++) {
            best = costs[k] < costs[best] ? k : best;
        }
        if (!(costs[best] < INFINITY)) {
            return;
        }
        u32 target = ring.neighbors[best];
        if (keeps_shape(job, ring, target) && keeps_topology(job.mesh, ring, best) &&
            (!job.first_removed || keeps_within_error(job, ring, target))) {
            proposals.targets[vertex] = target;
            proposals.costs[vertex] = costs[best];
            return;
        }
        costs[best] = INFINITY;
    }
}

// `listed_costs` are in the order of `vertices`, and infinite where there is no proposal.
KERNEL(collapse_propose, Decimation job, Proposals proposals, const u32* vertices, float* listed_costs) {
    u32 vertex = vertices[i];
    u32 target = proposals.targets[vertex];
    if (proposals.changed_in[vertex] == proposals.round ||
        (target != NONE && proposals.changed_in[target] == proposals.round)) {
        propose(job, proposals, vertex);
    }
    proposals.claims[vertex] = ~0ull;
    listed_costs[i] = proposals.costs[vertex];
}

// Claims are made in passes, each among those that no earlier winner stands in the way of.
CONSTANT(CLAIM_PASSES, 3);
constexpr u64 TAKEN = 0;

// Later passes go before earlier ones, so claims need no clearing. Only the cost's exponent counts, and then a hash
// that has an inverse: by exact costs, a smooth region would have one winner.
INLINE u64 claim_key(const Proposals& proposals, u32 vertex, u32 pass) {
    u32 hash = (vertex + proposals.round * 0x632BE5ABu) * 0x9E3779B1u;
    hash = (hash ^ hash >> 16) * 0x85EBCA6Bu;
    return u64(CLAIM_PASSES - pass) << 40 | u64(bits_of(proposals.costs[vertex]) >> 24) << 32 | hash;
}

INLINE void claim_ring(const Fans& mesh, u64* claims, u32 vertex, u64 key) {
    atomic_min(claims + vertex, key);
    for (u32 entry = mesh.starts[vertex]; entry < mesh.starts[vertex + 1]; entry++) {
        atomic_min(claims + vertex_after(mesh, mesh.corners[entry], 1), key);
        atomic_min(claims + vertex_after(mesh, mesh.corners[entry], 2), key);
    }
}

KERNEL(collapse_claim, Fans mesh, Proposals proposals, const u32* candidates, u32 pass) {
    u32 vertex = candidates[i];
    if (proposals.claims[vertex] != TAKEN && proposals.claims[proposals.targets[vertex]] != TAKEN) {
        claim_ring(mesh, proposals.claims, vertex, claim_key(proposals, vertex, pass));
    }
}

// `won` gets 1, and twice the pass.
KERNEL(collapse_judge, Proposals proposals, const u32* candidates, u32 pass, u8* won) {
    u32 vertex = candidates[i];
    u64 key = claim_key(proposals, vertex, pass);
    if (proposals.claims[vertex] == key && proposals.claims[proposals.targets[vertex]] == key) {
        won[i] = 2 * pass + 1;
    }
}

KERNEL(collapse_take, Fans mesh, Proposals proposals, const u32* candidates, u32 pass, const u8* won) {
    if (won[i] == 2 * pass + 1) {
        claim_ring(mesh, proposals.claims, candidates[i], TAKEN);
    }
}

// Hands the ring's centre, and the vertices that its faces stood for, to the faces that remain.
INLINE void hand_on_removed(const Decimation& job, const Ring& ring, u32 target) {
    u32 lists[LARGEST_RING + 1];
    for (u32 k = 0; k < ring.size; k++) {
        lists[k] = job.first_removed[ring.faces[k]];
        job.first_removed[ring.faces[k]] = NONE;
    }
    lists[ring.size] = ring.center;
    job.next_removed[ring.center] = NONE;
    u32 any_face = ring.faces[ring.survives(0, target) ? 0 : ring.survives(1, target) ? 1 : 2];
    for (u32 k = 0; k <= ring.size; k++) {
        for (u32 vertex = lists[k], next; vertex != NONE; vertex = next) {
            next = job.next_removed[vertex];
            // Rounding may differ from the proposal's.
            u32 face = face_near(job, ring, target, vertex);
            face = face == NONE ? any_face : face;
            job.next_removed[vertex] = job.first_removed[face];
            job.first_removed[face] = vertex;
        }
    }
}

KERNEL(collapse_apply, Decimation job, Proposals proposals, const u32* winners) {
    const Fans& mesh = job.mesh;
    u32 vertex = winners[i];
    u32 target = proposals.targets[vertex];
    Ring ring;
    ring.gather(mesh, vertex);
    Vec3 offset = offset_between(mesh, vertex, target);
    merge(job.quadrics[target], job.quadrics[vertex], offset);
    if (job.colors) {
        merge(job.quadrics[target], job.color_quadrics[target], job.color_quadrics[vertex], offset,
              color_change(job, vertex, target));
    }
    if (job.first_removed) {
        hand_on_removed(job, ring, target);
    }
    for (u32 k = 0; k < ring.size; k++) {
        if (ring.survives(k, target)) {
            u32 corner = corner_of(mesh, ring.faces[k], vertex);
            TexCoord moved;
            if (job.map.images && moved_coordinates(mesh, job.map, ring, ring.faces[k], target, moved)) {
                job.map.coordinates[corner] = moved;
            }
            ((u32*)mesh.triangles)[corner] = target;
        }
    }
    for (u32 k = 0; k < ring.size; k++) {
        if (!ring.survives(k, target)) {
            mesh.triangles[ring.faces[k]].x = NONE;
        }
    }
    for (u32 k = 0; k < ring.neighbor_count(); k++) {
        atomic_store(proposals.changed_in + ring.neighbors[k], proposals.round + 1);
    }
}
