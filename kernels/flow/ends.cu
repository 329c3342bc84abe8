// Counting the ends of paths, and turning noted positions into lines.
#include "ends.h"

CONSTANT(TALLY_TILE, 4096);

// `totals` counts the ends of each status, and then their steps.
TEAM_KERNEL(tally_ends, 256, const End* ends; u32 count; u64* totals;) {
    u32 first = team * TALLY_TILE;
    u64 sums[4] = {};
    FOR_ITEMS(item, least(TALLY_TILE, count - first)) {
        End end = ends[first + item];
        UNROLL for (u32 status = 0; status < 3; status++) sums[status] += end.status == status;
        sums[3] += end.steps;
    }
    UNROLL for (u32 n = 0; n < 4; n++) {
        u64 sum = team_sum(sums[n]);
        if (team_leader()) atomic_add(totals + n, sum);
    }
}

// A line has the notes from before its end, and the end.
KERNEL(line_lengths, const End* ends; const double* times; u32 per_seed; u32* lengths;) {
    u32 count = 0;
    while (count < per_seed && times[count] < ends[i].elapsed) count++;
    lengths[i] = count + 1;
}

KERNEL(line_vertices, const End* ends; const double* times; const DVec3* noted; u32 per_seed; const u32* starts;
       Vec3* positions; float* ages; float* speeds;) {
    u32 last = starts[i + 1] - starts[i] - 1;
    auto position = [&](u32 n) { return n < last ? noted[u64(i) * per_seed + n] : ends[i].position; };
    auto age = [&](u32 n) { return n < last ? times[n] : ends[i].elapsed; };
    for (u32 n = 0; n <= last; n++) {
        u32 before = n ? n - 1 : 0, after = least(n + 1, last);
        positions[starts[i] + n] = position(n).as<float>();
        ages[starts[i] + n] = age(n);
        speeds[starts[i] + n] = last ? length(position(after) - position(before)) / (age(after) - age(before)) : 0;
    }
}

KERNEL(residence_times, const End* ends; float* times;) { times[i] = ends[i].status == STATUS_OUTSIDE ? NAN : ends[i].elapsed; }
