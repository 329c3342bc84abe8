// Jacobi-preconditioned conjugate gradients for one level of (K + P'WP) f = b + P'W / 2, without a stored matrix.
// K is the 7-point Laplacian, P samples the function, and W is the screening weight (Kazhdan and Hoppe, 2013).
// The unknown is a correction to the coarser solution, and is zero on the rim of the band.
#include "samples.h"

// Vectors hold a brick's 512 owned nodes. `inverse_diagonal` is zero at nodes that stay fixed.
// `partials` has one sum a brick, and `scalars` holds the last r.z, the step and the direction's factor.
SHARED_STRUCT(System, 8, Level level, float point_weight, float* residual, float* direction, float* product,
              float* correction, float* inverse_diagonal, float* partials, float* scalars);

// A brick's owned nodes with one more on every side.
constexpr u32 TILE_NODES = 1000;
constexpr u32 NEAR_CELLS = 729;
INLINE u32 tile_index(IVec3 node) { return node.x * 100 + node.y * 10 + node.z + 111; }
INLINE IVec3 tile_at(u32 index) { return {i32(index / 100) - 1, i32(index / 10 % 10) - 1, i32(index % 10) - 1}; }
INLINE u32 tile_corner(u32 corner) { return (corner >> 2) * 100 + (corner >> 1 & 1) * 10 + (corner & 1); }

// With open faces, a node outside the cube repeats the nearest one inside, which leaves no slope across the face.
INLINE void load_tile(const Level& level, u32 brick, const float* vector, float* tile) {
    IVec3 first = level.bricks.coords[brick] * 8;
    IVec3 low = level.open ? -first : all_three(-1);
    IVec3 high = level.open ? all_three(level.bricks.side - 1) - first : all_three(8);
    auto read = [&](IVec3 node) {
        node = clamp(node, low, high);
        u32 owner = owner_of(level.bricks, brick, node);
        return owner == NONE ? nullptr : vector + u64(owner) * BRICK_CELLS + owned_index(node);
    };
#if ON_GPU
    FOR_ITEMS(item, TILE_NODES) {
        const float* value = read(tile_at(item));
        tile[item] = value ? *value : 0;
    }
#else
    FOR_ITEMS(line, 100) {
        i32 x = line / 10 - 1;
        i32 y = line % 10 - 1;
        const float* before = read({x, y, -1});
        const float* middle = read({x, y, 0});
        const float* after = read({x, y, 8});
        tile[10 * line] = before ? *before : 0;
        tile[10 * line + 9] = after ? *after : 0;
        if (middle) {
            memcpy(tile + 10 * line + 1, middle, 32);
        } else {
            memset(tile + 10 * line + 1, 0, 32);
        }
    }
#endif
}

// A cell's points pull only at their mean, which holds the surface less firmly than each of them would; this makes
// up for it. A sample much sparser than the cells would pull a spike, so its area is capped.
constexpr float MERGED_PULL = 1.75f;
constexpr float LARGEST_PULL_AREA = 4;

struct Screened {
    Vec3 fraction;
    float weight;
};

// The samples whose cells touch the brick's owned nodes.
struct Screening {
    Screened samples[NEAR_CELLS];
    u16 cells[NEAR_CELLS];
    u32 count;

    INLINE void gather(const System& system, u32 brick) {
        if (is_block_leader()) {
            count = 0;
        }
        sync_block();
        for_samples_near(system.level, brick, -1, 7, [&](u32 index, Vec3 position) {
            u32 slot = block_add(&count, 1u);
            IVec3 cell = cell_of(position);
            cells[slot] = tile_index(cell);
            samples[slot] = {position - cell.as<float>(),
                             MERGED_PULL * system.point_weight *
                                 least(system.level.samples[index].area, LARGEST_PULL_AREA)};
        });
        sync_block();
    }

    // Adds to `sums` the pull of each sample towards `target`, from the tile's value at the sample.
    INLINE void pull(const float* tile, float target, float* sums) {
        FOR_ITEMS(n, count) {
            float weights[8];
            float value = -target;
            UNROLL
            for (u32 corner = 0; corner < 8; corner++) {
                weights[corner] = corner_weight(samples[n].fraction, corner);
                value += weights[corner] * tile[cells[n] + tile_corner(corner)];
            }
            samples[n].weight *= value;
#if !ON_GPU
            // One thread has a fixed order anyway.
            UNROLL
            for (u32 corner = 0; corner < 8; corner++) {
                sums[cells[n] + tile_corner(corner)] += samples[n].weight * weights[corner];
            }
#endif
        }
        if (ON_GPU) {
            sync_block();
            scatter(sums, false);
        }
    }

    // A cell has one sample, so corner by corner no two of them meet on a node, and the sums have a fixed order.
    INLINE void scatter(float* tile, bool squared) const {
        UNROLL
        for (u32 corner = 0; corner < 8; corner++) {
            FOR_ITEMS(n, count) {
                float weight = corner_weight(samples[n].fraction, corner);
                tile[cells[n] + tile_corner(corner)] += samples[n].weight * (squared ? weight * weight : weight);
            }
            sync_block();
        }
    }
};

// Runs `use(owned index, tile index)` for the owned nodes; on the host in rows that vectorise.
template <class Use> INLINE void for_owned(Use use) {
#if ON_GPU
    FOR_ITEMS(item, BRICK_CELLS) {
        use(item, tile_index(owned_at(item)));
    }
#else
    for (u32 x = 0; x < 8; x++) {
        for (u32 y = 0; y < 8; y++) {
            INDEPENDENT
            for (u32 z = 0; z < 8; z++) {
                use(x * 64 + y * 8 + z, x * 100 + y * 10 + z + 111);
            }
        }
    }
#endif
}

INLINE float laplacian(const float* tile, u32 at) {
    const float* v = tile + at;
    return 6 * v[0] - (v[-100] + v[100]) - (v[-10] + v[10]) - (v[-1] + v[1]);
}

// Adds up `term(owned index)` over a brick. The host keeps eight sums, which vectorise.
template <class Term> INLINE void sum_brick(float* total, Term term) {
    float sum = 0;
#if ON_GPU
    FOR_ITEMS(item, BRICK_CELLS) {
        sum += term(item);
    }
#else
    float lanes[8] = {};
    for (u32 first = 0; first < BRICK_CELLS; first += 8) {
        INDEPENDENT
        for (u32 lane = 0; lane < 8; lane++) {
            lanes[lane] += term(first + lane);
        }
    }
    for (float lane : lanes) {
        sum += lane;
    }
#endif
    sum = block_sum(sum);
    if (is_block_leader()) {
        *total = sum;
    }
}

// Turns the right-hand side in `residual` into the residual of `values`, and starts the iteration.
BLOCK_KERNEL(solve_start, 256, System system, const float* values) {
    SHARED float tile[TILE_NODES];
    SHARED float sums[TILE_NODES];
    SHARED Screening screening;
    const Level& level = system.level;
    u64 base = u64(block) * BRICK_CELLS;
    // Values come from the brick that holds the cell, since a far face may have no brick that owns it.
    IVec3 coords = level.bricks.coords[block];
    FOR_ITEMS(item, TILE_NODES) {
        IVec3 node = level.open ? most(tile_at(item), coords * -8) : tile_at(item);
        IVec3 back = least(node, all_three(0));
        u32 holder = owner_of(level.bricks, block, back);
        tile[item] = holder == NONE ? 0 : values[u64(holder) * BRICK_NODES + node_index(node - back * 8)];
    }
    FOR_ITEMS(item, TILE_NODES) {
        sums[item] = 0;
    }
    screening.gather(system, block);
    screening.scatter(sums, true);

    // A node is free if all the cells around it exist: on the brick's near faces, that takes neighbours.
    u32 missing = 0;
    for (u32 back = 1; back < 8; back++) {
        IVec3 step = -corner_at(back);
        bool outside = smallest(coords + step) < 0;
        if (outside ? !level.open : level.bricks.neighbors[block * BRICK_NEIGHBORS + neighbor_index(step)] == NONE) {
            missing |= 1 << back;
        }
    }
    for_owned([&](u32 item, u32 at) {
        u32 touched = 1;
        if (item % 8 == 0) {
            touched |= touched << 1;
        }
        if (item / 8 % 8 == 0) {
            touched |= touched << 2;
        }
        if (item / 64 == 0) {
            touched |= touched << 4;
        }
        system.inverse_diagonal[base + item] = touched & missing ? 0 : 1 / (6 + sums[at]);
        sums[at] = laplacian(tile, at);
    });
    screening.pull(tile, 0.5f, sums);
    for_owned([&](u32 item, u32 at) {
        float residual = system.residual[base + item] -= sums[at];
        system.direction[base + item] = residual * system.inverse_diagonal[base + item];
        system.correction[base + item] = 0;
    });
    sum_brick(system.partials + block,
              [&](u32 item) { return system.residual[base + item] * system.direction[base + item]; });
}

BLOCK_KERNEL(solve_multiply, 256, System system) {
    SHARED float tile[TILE_NODES];
    SHARED float sums[TILE_NODES];
    SHARED Screening screening;
    u64 base = u64(block) * BRICK_CELLS;
    load_tile(system.level, block, system.direction, tile);
    FOR_ITEMS(item, TILE_NODES) {
        sums[item] = 0;
    }
    screening.gather(system, block);
    screening.pull(tile, 0, sums);
    for_owned([&](u32 item, u32 at) { system.product[base + item] = laplacian(tile, at) + sums[at]; });
    sum_brick(system.partials + block,
              [&](u32 item) { return system.product[base + item] * system.direction[base + item]; });
}

// After `solve_multiply` this sets the step; after the other kernels, the new r.z and the direction's factor.
BLOCK_KERNEL(solve_scalars, 1024, System system, u32 after_multiply) {
    double sum = 0;
    FOR_ITEMS(brick, system.level.bricks.count) {
        sum += system.partials[brick];
    }
    sum = block_sum(sum);
    if (!is_block_leader()) {
        return;
    }
    float* scalars = system.scalars;
    if (after_multiply) {
        scalars[1] = sum > 1e-30 ? scalars[0] / sum : 0;
    } else {
        scalars[2] = scalars[0] > 1e-30 ? sum / scalars[0] : 0;
        scalars[0] = sum;
    }
}

BLOCK_KERNEL(solve_residual, 128, System system) {
    u64 base = u64(block) * BRICK_CELLS;
    float step = system.scalars[1];
    sum_brick(system.partials + block, [&](u32 item) {
        float residual = system.residual[base + item] -= step * system.product[base + item];
        return residual * residual * system.inverse_diagonal[base + item];
    });
}

BLOCK_KERNEL(solve_advance, 128, System system) {
    u64 base = u64(block) * BRICK_CELLS;
    float step = system.scalars[1];
    float factor = system.scalars[2];
    for_owned([&](u32 item, u32) {
        float direction = system.direction[base + item];
        system.correction[base + item] += step * direction;
        system.direction[base + item] =
            system.residual[base + item] * system.inverse_diagonal[base + item] + factor * direction;
    });
}

BLOCK_KERNEL(solve_finish, 256, System system, float* values) {
    SHARED float tile[TILE_NODES];
    load_tile(system.level, block, system.correction, tile);
    sync_block();
    FOR_ITEMS(node, BRICK_NODES) {
        values[u64(block) * BRICK_NODES + node] += tile[tile_index(node_at(node))];
    }
}
