// Advancing particles on the CPU a packet at a time, so that its vector units work as a GPU's warps do.
//
// One particle's step is a single chain of dependent operations. Here each operation is a loop over the packet's lanes,
// which the compiler turns into vector instructions; only a lane that leaves its cell is walked by itself. A lane that
// meets the boundary drops out, and `advance` takes it on from the start of that step. Each lane does the arithmetic of
// `advance` in the same order, so the results have the same bits.
#include "advance.h"

CONSTANT(PACKET_SIZE, 32);

#if !ON_GPU
#define FOR_LANES(lane) for (u32 lane = 0; lane < PACKET_SIZE; lane++)

// A vector in each lane.
struct Vectors {
    float x[PACKET_SIZE];
    float y[PACKET_SIZE];
    float z[PACKET_SIZE];

    INLINE Vec3 get(u32 lane) const { return {x[lane], y[lane], z[lane]}; }
    INLINE void set(u32 lane, Vec3 value) {
        x[lane] = value.x;
        y[lane] = value.y;
        z[lane] = value.z;
    }
    INLINE Vectors plus(const Vectors& rate, float time) const {
        Vectors sum;
        FOR_LANES(lane) { sum.set(lane, fused(rate.get(lane), time, get(lane))); }
        return sum;
    }
};

// A vector and a matrix in each lane.
struct AffineMaps {
    Vectors vector;
    Vectors rows[3];

    INLINE Matrix<float> matrix(u32 lane) const { return {rows[0].get(lane), rows[1].get(lane), rows[2].get(lane)}; }
    INLINE void set(u32 lane, Vec3 own_vector, const Matrix<float>& own_matrix) {
        vector.set(lane, own_vector);
        rows[0].set(lane, own_matrix.x);
        rows[1].set(lane, own_matrix.y);
        rows[2].set(lane, own_matrix.z);
    }
};

// What a `Walker` is for one particle.
struct PacketWalker {
    BakedMesh<float> mesh;
    u32 indices[PACKET_SIZE];
    AffineMaps cells;
    AffineMaps flows;
    AffineMaps flow_changes;
    // A bit for each lane that has not met the boundary.
    u32 active;

    INLINE Cell<float> cell(u32 lane) const { return {cells.vector.get(lane), cells.matrix(lane)}; }

    INLINE void enter(u32 lane, u32 index) {
        const Cell<float>& cell = cells_of<float>(mesh.locator)[index];
        const CellFlow<float>& flow = mesh.flows[index];
        indices[lane] = index;
        cells.set(lane, cell.first_corner, cell.inverse);
        flows.set(lane, flow.first, flow.gradient);
        flow_changes.set(lane, flow.first_change, flow.gradient_change);
    }

    INLINE void walk_to(const Vectors& points) {
        u32 is_outside[PACKET_SIZE];
        u32 exits[PACKET_SIZE];
        FOR_LANES(lane) {
            Vec3 w = cell(lane).weights(points.get(lane));
            float lowest = lowest_weight(w);
            is_outside[lane] = !(lowest >= -slack<float>());
            exits[lane] = w.x == lowest ? 1 : w.y == lowest ? 2 : w.z == lowest ? 3 : 0;
        }
        u32 walking = 0;
        FOR_LANES(lane) { walking |= is_outside[lane] << lane; }
        walking &= active;
        // All the lanes' next cells are fetched before any is needed.
        for (u32 rest = walking; rest; rest &= rest - 1) {
            u32 lane = lowest_bit(rest);
            u32 next = cells_of<float>(mesh.locator)[indices[lane]].neighbors[exits[lane]];
            exits[lane] = next;
            prefetch(cells_of<float>(mesh.locator) + next);
            prefetch(&mesh.flows[next].first);
            prefetch(&mesh.flows[next].gradient_change.z);
        }
        for (u32 rest = walking; rest; rest &= rest - 1) {
            u32 lane = lowest_bit(rest);
            Walker<float, BakedMesh<float>> walker = {mesh, MOST_HOPS - 1};
            walker.lost = !is_cell(exits[lane]);
            if (!walker.lost) {
                walker.enter(exits[lane], 0);
                walker.walk_to(points.get(lane), 0);
                enter(lane, walker.index);
            }
            active &= ~(u32(walker.lost) << lane);
        }
    }

    INLINE Vectors velocities(const Vectors& points, float blend) const {
        Vectors all;
        FOR_LANES(lane) {
            CellFlow<float> flow = {flows.vector.get(lane), flows.matrix(lane), flow_changes.vector.get(lane),
                                    flow_changes.matrix(lane)};
            all.set(lane, flow.rate(cell(lane), State<float, false>{points.get(lane)}, blend).position);
        }
        return all;
    }
};

NOINLINE void finish_alone(const Advance& job, u32 i, Particle<float> particle, u32 first_step) {
    advance_from<float, false>(job, i, particle, first_step, baked_mesh<float>(job), {});
}

INLINE void advance_packet(const Advance& job, u32 first, u32 size) {
    const Interval& interval = job.interval;
    PacketWalker walker = {baked_mesh<float>(job)};
    Vectors positions = {};
    Vectors carries = {};
    u32 seeds[PACKET_SIZE];
    for (u32 lane = 0; lane < size; lane++) {
        Particle<float> particle = ((const Particle<float>*)job.from)[job.order[first + lane]];
        positions.set(lane, particle.position);
        carries.set(lane, particle.carry);
        seeds[lane] = particle.seed;
        walker.enter(lane, particle.cell);
        walker.active |= 1u << lane;
    }
    auto finish = [&](u32 lanes, const u32* cells, u32 step) {
        for (; lanes; lanes &= lanes - 1) {
            u32 lane = lowest_bit(lanes);
            finish_alone(job, first + lane, {positions.get(lane), carries.get(lane), cells[lane], seeds[lane]}, step);
        }
    };

    float blend_step = interval.blend_step;
    for (u32 n = interval.first; n < interval.end && walker.active; n++) {
        float blend = fma(float(n), blend_step, float(interval.blend));
        u32 was_active = walker.active;
        u32 start_cells[PACKET_SIZE];
        memcpy(start_cells, walker.indices, sizeof start_cells);
        auto rate = [&](const Vectors& at, float part) INLINED {
            if (part != 0) {
                walker.walk_to(at);
            }
            return walker.velocities(at, fma(blend_step, part, blend));
        };
        Vectors moves = integrate(interval.method, positions, float(interval.step), rate).plus(carries, 1);
        Vectors ends = positions.plus(moves, 1);
        walker.walk_to(ends);
        finish(was_active & ~walker.active, start_cells, n);
        FOR_LANES(lane) { carries.set(lane, moves.get(lane) - (ends.get(lane) - positions.get(lane))); }
        positions = ends;
    }
    finish(walker.active, walker.indices, interval.end);
}
#endif

// The same as `advance_positions` for `count` particles, with one index a packet. It does nothing on a GPU.
KERNEL(advance_packets, Advance job, u32 count) {
#if !ON_GPU
    advance_packet(job, i * PACKET_SIZE, least(PACKET_SIZE, count - i * PACKET_SIZE));
#endif
}
