// A dense lattice as bricks, for marching cubes.
#include "bricks.h"

// `sides` counts the bricks along each axis. Nodes past the lattice's `counts` have no value.
BLOCK_KERNEL(lattice_bricks, 256, const float* values, IVec3 counts, IVec3 sides, IVec3* coords, u32* neighbors,
             float* nodes) {
    IVec3 own = {i32(block) / sides.z / sides.y, i32(block) / sides.z % sides.y, i32(block) % sides.z};
    auto number = [](IVec3 at, IVec3 size) {
        return smallest(at) < 0 || largest(at - size) >= 0 ? NONE : (at.x * size.y + at.y) * size.z + at.z;
    };
    if (is_block_leader()) {
        coords[block] = own;
    }
    FOR_ITEMS(n, BRICK_NEIGHBORS) {
        neighbors[block * BRICK_NEIGHBORS + n] = number(own + neighbor_step(n), sides);
    }
    FOR_ITEMS(n, BRICK_NODES) {
        u32 node = number(own * 8 + node_at(n), counts);
        nodes[u64(block) * BRICK_NODES + n] = node == NONE ? NAN : values[node];
    }
}
