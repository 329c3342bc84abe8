// A dense lattice as bricks, for marching cubes.
#include "bricks.h"

// `sides` counts the bricks along each axis. Nodes past the lattice's `counts` have no value.
TEAM_KERNEL(lattice_bricks, 256, const float* values; IVec3 counts; IVec3 sides; IVec3* places; u32* neighbors; float* nodes;) {
    IVec3 place = {i32(team) / sides.z / sides.y, i32(team) / sides.z % sides.y, i32(team) % sides.z};
    auto number = [](IVec3 at, IVec3 size) {
        return smallest(at) < 0 || largest(at - size) >= 0 ? NONE : (at.x * size.y + at.y) * size.z + at.z;
    };
    if (team_leader()) places[team] = place;
    FOR_ITEMS(n, BRICK_NEIGHBORS) neighbors[team * BRICK_NEIGHBORS + n] = number(place + neighbor_step(n), sides);
    FOR_ITEMS(n, BRICK_NODES) {
        u32 node = number(place * 8 + node_at(n), counts);
        nodes[u64(team) * BRICK_NODES + n] = node == NONE ? NAN : values[node];
    }
}
