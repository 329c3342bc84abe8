// Tracing by spatial blocks (Chen, Shadden and Hart, 2016): the cells that touch each cube of a grid are listed once,
// and a batch stages them in shared memory for the particles in that cube. A particle that walks out of the staged
// cells reads the mesh itself until the next regrouping.
#include "advance.h"

// Cubes of edge `size` from `corner`, each grown by `margin` edges on every side. z runs fastest.
SHARED_STRUCT(BlockGrid, 8, DVec3 corner, double size, double margin, UVec3 counts, u32 count);

INLINE UVec3 block_coords(const BlockGrid& grid, DVec3 in_blocks) {
    return clamp(in_blocks, all_three(0.0), grid.counts.as<double>() - all_three(1.0)).as<u32>();
}

INLINE u32 block_number(const BlockGrid& grid, UVec3 at) {
    return (at.x * grid.counts.y + at.y) * grid.counts.z + at.z;
}

// Two convex bodies are apart only if a face normal of either, or a product of an edge of each, separates them.
// The cube's own normals are left to the caller.
INLINE bool tet_meets_cube(const DVec3* corners, DVec3 center, double half) {
    auto separates = [&](DVec3 axis) {
        double low = INFINITY;
        double high = -INFINITY;
        double reach = half * dot(absolute(axis), all_three(1.0));
        UNROLL
        for (u32 n = 0; n < 4; n++) {
            double along = dot(corners[n] - center, axis);
            low = least(low, along);
            high = most(high, along);
        }
        return low > reach || high < -reach;
    };
    UNROLL
    for (u32 a = 0; a < 4; a++) {
        if (separates(cross(corners[(a + 1) % 4] - corners[a], corners[(a + 2) % 4] - corners[a]))) {
            return false;
        }
        UNROLL
        for (u32 b = 0; b < a; b++) {
            UNROLL
            for (u32 axis = 0; axis < 3; axis++) {
                if (separates(cross(corners[a] - corners[b], along(axis, 1.0)))) {
                    return false;
                }
            }
        }
    }
    return true;
}

// Without `blocks`, counts the blocks that each cell touches into `firsts`. With it, lists the pairs from there.
TUNED_KERNEL(block_pairs, 128, 2, BlockGrid grid, const DVec3* points, const Tet* tets, u32* firsts, u32* blocks,
             u32* cells) {
    DVec3 corners[4];
    DVec3 margin = all_three(grid.margin + 1e-10);
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        corners[n] = (points[tets[i].corners[n]] - grid.corner) / grid.size;
    }
    UVec3 low = block_coords(grid, least(least(corners[0], corners[1]), least(corners[2], corners[3])) - margin);
    UVec3 high = block_coords(grid, most(most(corners[0], corners[1]), most(corners[2], corners[3])) + margin);
    UVec3 at;
    u32 pair = blocks ? firsts[i] : 0;
    for (at.x = low.x; at.x <= high.x; at.x++) {
        for (at.y = low.y; at.y <= high.y; at.y++) {
            for (at.z = low.z; at.z <= high.z; at.z++) {
                if (!tet_meets_cube(corners, at.as<double>() + all_three(0.5), 0.5 + margin.x)) {
                    continue;
                }
                if (blocks) {
                    blocks[pair] = block_number(grid, at);
                    cells[pair] = i;
                }
                pair++;
            }
        }
    }
    if (!blocks) {
        firsts[i] = pair;
    }
}

// Where each block begins in a list that is sorted by block.
KERNEL(block_starts, const u32* sorted, u32 count, u32* starts) { starts[i] = lower_bound(sorted, count, i); }

// For each face of each member, the place of the cell across it among the block's members, or NONE.
KERNEL(block_links, const u32* blocks, const u32* starts, const u32* members, CellLocator locator, u32* links) {
    u32 first = starts[blocks[i]];
    u32 count = starts[blocks[i] + 1] - first;
    for (u32 face = 0; face < 4; face++) {
        links[4 * u64(i) + face] = index_in(members + first, count, neighbor_across(locator, 4 * members[i] + face));
    }
}

// Finished particles go behind the last block.
KERNEL(block_keys, BlockGrid grid, const u8* particles, const u32* cells, u32 is_f64, u32* keys) {
    DVec3 position = is_f64 ? ((const Particle<double>*)particles)[i].position
                            : ((const Particle<float>*)particles)[i].position.as<double>();
    keys[i] =
        cells[i] == NONE ? grid.count : block_number(grid, block_coords(grid, (position - grid.corner) / grid.size));
}

constexpr u32 BATCH_PARTICLES = 128;
constexpr u32 STAGE_BYTES = 48 << 10;

KERNEL(block_batches, const u32* first_particles, u32* batches) {
    batches[i] = (first_particles[i + 1] - first_particles[i] + BATCH_PARTICLES - 1) / BATCH_PARTICLES;
}

// Each array but `members` and `links` has an entry a block, and one more.
SHARED_STRUCT(Blocks, 8, const u32* starts, const u32* members, const u32* links, const u32* first_particles,
              const u32* first_batches, u32 count);

// Stages as many of the batch's block's cells as fit, and calls `use(particle, staged)` for the batch's particles.
template <class Real, class Use>
INLINE void in_block(const Advance& job, const Blocks& blocks, u32 batch, u8* room, Use use) {
    constexpr u32 CAPACITY = STAGE_BYTES / (sizeof(Cell<Real>) + sizeof(CellFlow<Real>));
    u32 block = lower_bound(blocks.first_batches, blocks.count, batch + 1) - 1;
    u32 start = blocks.starts[block];
    Cell<Real>* cells = (Cell<Real>*)room;
    CellFlow<Real>* flows = (CellFlow<Real>*)(cells + CAPACITY);
    StagedMesh<Real> staged = {baked_mesh<Real>(job), cells, flows, blocks.members + start,
                               least(blocks.starts[block + 1] - start, CAPACITY)};
    FOR_ITEMS(slot, staged.count) {
        Cell<Real> cell = cells_of<Real>(job.particle_state.locator)[staged.members[slot]];
        UNROLL
        for (u32 face = 0; face < 4; face++) {
            u32 link = blocks.links[4 * u64(start + slot) + face];
            if (link < staged.count) {
                cell.neighbors[face] = link | STAGED_BIT;
            }
        }
        cells[slot] = cell;
        flows[slot] = ((const CellFlow<Real>*)job.flows)[staged.members[slot]];
    }
    sync_block();
    u32 first = blocks.first_particles[block] + (batch - blocks.first_batches[block]) * BATCH_PARTICLES;
    FOR_ITEMS(item, least(BATCH_PARTICLES, blocks.first_particles[block + 1] - first)) {
        use(first + item, staged);
    }
}

BLOCK_KERNEL(advance_staged_positions, 128, Advance job, Blocks blocks) {
    alignas(16) SHARED u8 room[STAGE_BYTES];
    in_block<float>(job, blocks, block, room, [&](u32 i, auto staged) { advance<float, false>(job, i, staged, {}); });
}

BLOCK_KERNEL(advance_staged, 128, Advance job, Blocks blocks) {
    alignas(16) SHARED u8 room[STAGE_BYTES];
    if (job.particle_state.locator.is_f64) {
        in_block<double>(job, blocks, block, room,
                         [&](u32 i, auto staged) { advance_any<double>(job, i, staged, false); });
    } else {
        in_block<float>(job, blocks, block, room,
                        [&](u32 i, auto staged) { advance_any<float>(job, i, staged, false); });
    }
}
