// Counting the ends of paths, and turning sampled positions into lines.
#include "ends.h"

CONSTANT(COUNT_TILE, 4096);

// `totals` counts the ends of each status, and then their steps.
BLOCK_KERNEL(count_ends, 256, const ParticleEnd* ends, u32 count, u64* totals) {
    u32 first = block * COUNT_TILE;
    u64 sums[4] = {};
    FOR_ITEMS(item, least(COUNT_TILE, count - first)) {
        ParticleEnd end = ends[first + item];
        UNROLL
        for (u32 status = 0; status < 3; status++) {
            sums[status] += end.status == status;
        }
        sums[3] += end.steps;
    }
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        u64 sum = block_sum(sums[n]);
        if (is_block_leader()) {
            atomic_add(totals + n, sum);
        }
    }
}

// A line has the samples from before its end, and the end.
KERNEL(line_lengths, const ParticleEnd* ends, const double* times, u32 per_seed, u32* lengths) {
    u32 count = 0;
    while (count < per_seed && times[count] < ends[i].elapsed) {
        count++;
    }
    lengths[i] = count + 1;
}

KERNEL(line_vertices, const ParticleEnd* ends, const double* times, const DVec3* sampled, u32 per_seed,
       const u32* starts, Vec3* positions, float* ages, float* speeds) {
    u32 last = starts[i + 1] - starts[i] - 1;
    auto position = [&](u32 n) { return n < last ? sampled[u64(i) * per_seed + n] : ends[i].position; };
    auto age = [&](u32 n) { return n < last ? times[n] : ends[i].elapsed; };
    for (u32 n = 0; n <= last; n++) {
        u32 before = n ? n - 1 : 0;
        u32 after = least(n + 1, last);
        positions[starts[i] + n] = position(n).as<float>();
        ages[starts[i] + n] = age(n);
        speeds[starts[i] + n] = last ? length(position(after) - position(before)) / (age(after) - age(before)) : 0;
    }
}

KERNEL(residence_times, const ParticleEnd* ends, float* times) {
    times[i] = ends[i].status == STATUS_OUTSIDE ? NAN : ends[i].residence;
}
