// Finite-time Lyapunov exponents: from the gradient carried along a path, or from differences on a lattice.
#include "ends.h"
#include "segment.h"

// A value is masked if its particles were in the mesh for less than this fraction of the duration.
constexpr double SHORTEST_FRACTION = 0.02;

KERNEL(ftle_pointwise, const ParticleEnd* ends, const FlowMapGradient* gradients, double duration, float* values) {
    FlowMapGradient gradient = gradients[i];
    bool valid = ends[i].elapsed >= SHORTEST_FRACTION * duration;
    values[i] = valid ? (log_stretch(gradient.columns) + gradient.exponent * M_LN2) / ends[i].elapsed : NAN;
}

// A part of a lattice, from its node `first`. z runs fastest. Along an axis with `helpers` 1, only the middle of three
// planes gets values. An axis with a single plane is across a flat flow, and plays no part.
SHARED_STRUCT(Nodes, 8, DVec3 corner, DVec3 spacing, DVec3 axes[3], UVec3 first, UVec3 counts, UVec3 helpers,
              u32 padding);

INLINE UVec3 coords_of(UVec3 counts, u32 node) {
    return {node / counts.z / counts.y, node / counts.z % counts.y, node % counts.z};
}
INLINE u32 stride_of(const Nodes& nodes, u32 axis) {
    return UVec3{nodes.counts.y * nodes.counts.z, nodes.counts.z, 1}[axis];
}

KERNEL(lattice_seeds, Nodes nodes, u32 skipped, DVec3* seeds) {
    DVec3 offset = (nodes.first + coords_of(nodes.counts, skipped + i)).as<double>() * nodes.spacing;
    seeds[i] = nodes.corner + columns_times({nodes.axes[0], nodes.axes[1], nodes.axes[2]}, offset);
}

// The nodes of a box that starts at `low`.
KERNEL(lattice_middle, Nodes nodes, UVec3 low, UVec3 counts, u32* indices) {
    UVec3 coords = low + coords_of(counts, i);
    indices[i] = (coords.x * nodes.counts.y + coords.y) * nodes.counts.z + coords.z;
}

template <class Real> INLINE bool reaches(const CellLocator& locator, u32 cell, DVec3 from, DVec3 to) {
    Passage<Real> passage = follow_segment<Real>(FixedCells<Real>{locator}, cell, {from.as<Real>()}, {to.as<Real>()});
    return !passage.boundary || passage.fraction > Real(0.999);
}

// Bit `axis` says that the next node along that axis is in the mesh, with no boundary between the two.
KERNEL(lattice_joins, Nodes nodes, CellLocator locator, const DVec3* seeds, const u32* cells, u8* joins) {
    u32 bits = 0;
    for (u32 axis = 0; axis < 3 && cells[i] != NONE; axis++) {
        u32 next = i + stride_of(nodes, axis);
        if (coords_of(nodes.counts, i)[axis] + 1 == nodes.counts[axis] || cells[next] == NONE) {
            continue;
        }
        bool joined = locator.is_f64 ? reaches<double>(locator, cells[i], seeds[i], seeds[next])
                                     : reaches<float>(locator, cells[i], seeds[i], seeds[next]);
        bits |= joined << axis;
    }
    joins[i] = bits;
}

// The neighbour on side 2 x axis + (0 below, 1 above), or the node itself where it has none.
INLINE u32 beside(const Nodes& nodes, const u8* joins, u32 node, u32 side) {
    u32 axis = side / 2;
    u32 stride = stride_of(nodes, axis);
    if (side % 2) {
        return joins[node] >> axis & 1 ? node + stride : node;
    }
    return node >= stride && joins[node - stride] >> axis & 1 ? node - stride : node;
}

// The time over which a node's stencil is measured: until its first particle leaves. Infinite if it has no value.
KERNEL(stencil_times, Nodes nodes, const u8* joins, const ParticleEnd* ends, double duration, double* times) {
    double time = ends[i].elapsed;
    UVec3 coords = coords_of(nodes.counts, i);
    for (u32 axis = 0; axis < 3; axis++) {
        u32 below = beside(nodes, joins, i, 2 * axis);
        u32 above = beside(nodes, joins, i, 2 * axis + 1);
        time = least(time, least(ends[below].elapsed, ends[above].elapsed));
        if ((below == above && nodes.counts[axis] > 1) || (nodes.helpers[axis] && coords[axis] != 1)) {
            time = 0;
        }
    }
    times[i] = time >= SHORTEST_FRACTION * duration ? time : INFINITY;
}

// A particle is in its own stencil and six others.
CONSTANT(STENCILS, 7);
INLINE double time_needed(const Nodes& nodes, const u8* joins, const ParticleEnd* ends, const double* times, u32 node,
                          u32 stencil) {
    double time = times[stencil < 6 ? beside(nodes, joins, node, stencil) : node];
    return time < ends[node].elapsed ? time : INFINITY;
}

KERNEL(retrace_flags, Nodes nodes, const u8* joins, const ParticleEnd* ends, const double* times, u8* flags) {
    bool needed = false;
    for (u32 stencil = 0; stencil < STENCILS; stencil++) {
        needed |= time_needed(nodes, joins, ends, times, i, stencil) < INFINITY;
    }
    flags[i] = needed;
}

KERNEL(retrace_times, Nodes nodes, const u8* joins, const ParticleEnd* ends, const double* times, const u32* retraced,
       double* samples) {
    double* own = samples + u64(i) * STENCILS;
    for (u32 n = 0; n < STENCILS; n++) {
        own[n] = time_needed(nodes, joins, ends, times, retraced[i], n);
        for (u32 k = n; k && own[k] < own[k - 1]; k--) {
            exchange(own[k], own[k - 1]);
        }
    }
}

// `slots` gives each node its place among the retraced ones.
KERNEL(ftle_lattice, Nodes nodes, const u32* middle, const u8* joins, const ParticleEnd* ends, const double* times,
       const u32* slots, const double* samples, const DVec3* sampled, DVec3 normal, float* values) {
    u32 node = middle[i];
    double time = times[node];
    if (time == INFINITY) {
        values[i] = NAN;
        return;
    }
    auto position = [&](u32 particle) {
        if (!(time < ends[particle].elapsed)) {
            return ends[particle].position;
        }
        u64 sample_index = u64(slots[particle]) * STENCILS;
        while (samples[sample_index] < time) {
            sample_index++;
        }
        return sampled[sample_index];
    };
    DVec3 columns[3];
    UNROLL
    for (u32 axis = 0; axis < 3; axis++) {
        u32 below = beside(nodes, joins, node, 2 * axis);
        u32 above = beside(nodes, joins, node, 2 * axis + 1);
        double gap = below == above ? 1 : nodes.spacing[axis] * ((below != node) + (above != node));
        DVec3 column = (position(above) - position(below)) / gap;
        columns[axis] = column - normal * dot(normal, column);
    }
    values[i] = log_stretch(columns) / time;
}
