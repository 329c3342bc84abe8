// Sparse grids made of bricks of 8 x 8 x 8 cells.
//
// A brick stores its 9 x 9 x 9 nodes, so it repeats the faces that it shares with its neighbours, and everything about
// its cells can be read from it alone. It owns the nodes 0..7 along each axis. z runs fastest.
#pragma once
#include "../prelude.h"

CONSTANT(BRICK_NODES, 729);
CONSTANT(BRICK_CELLS, 512);
CONSTANT(BRICK_NEIGHBORS, 27);

// `coords` are in bricks. `neighbors` has 27 entries a brick, NONE where there is none. `side` is in cells.
SHARED_STRUCT(Bricks, 8, const IVec3* coords, const u32* neighbors, u32 count, i32 side);

INLINE u32 node_index(IVec3 node) { return node.x * 81 + node.y * 9 + node.z; }
INLINE IVec3 node_at(u32 index) { return {i32(index / 81), i32(index / 9 % 9), i32(index % 9)}; }
INLINE u32 owned_index(IVec3 node) { return (node.x & 7) * 64 + (node.y & 7) * 8 + (node.z & 7); }
INLINE IVec3 owned_at(u32 index) { return {i32(index >> 6), i32(index >> 3 & 7), i32(index & 7)}; }
// Corners of a cell and children of a brick count x as 4, y as 2 and z as 1.
INLINE IVec3 corner_at(u32 corner) { return {i32(corner >> 2), i32(corner >> 1 & 1), i32(corner & 1)}; }
INLINE u32 corner_index(IVec3 at) { return (at.x & 1) * 4 + (at.y & 1) * 2 + (at.z & 1); }
INLINE u32 neighbor_index(IVec3 step) { return step.x * 9 + step.y * 3 + step.z + 13; }
INLINE IVec3 neighbor_step(u32 index) { return {i32(index / 9) - 1, i32(index / 3 % 3) - 1, i32(index % 3) - 1}; }
INLINE IVec3 shifted_down(IVec3 v, u32 bits) { return {v.x >> bits, v.y >> bits, v.z >> bits}; }

// The brick that owns a node or cell given relative to `brick`.
INLINE u32 owner_of(const Bricks& bricks, u32 brick, IVec3 at) {
    return bricks.neighbors[brick * BRICK_NEIGHBORS + neighbor_index(shifted_down(at, 3))];
}

INLINE float corner_weight(Vec3 fraction, u32 corner) {
    return (corner & 4 ? fraction.x : 1 - fraction.x) * (corner & 2 ? fraction.y : 1 - fraction.y) *
           (corner & 1 ? fraction.z : 1 - fraction.z);
}

// A child's node, interpolated from its parent's nodes. Halving sums of pairs gives the same bits from either side
// of a shared face, which is what keeps meshes free of cracks.
template <class Read> INLINE auto from_parent(u32 child, IVec3 node, Read read) {
    IVec3 fine = corner_at(child) * 8 + node;
    u32 base = node_index(shifted_down(fine, 1));
    u32 x = (fine.x & 1) * 81;
    u32 y = (fine.y & 1) * 9;
    u32 z = fine.z & 1;
    auto edge = [&](u32 at) { return (read(at) + read(at + z)) * 0.5f; };
    auto face = [&](u32 at) { return (edge(at) + edge(at + y)) * 0.5f; };
    return (face(base) + face(base + x)) * 0.5f;
}
