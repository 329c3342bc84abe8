// One round of pairing splats by what merging them costs.
//
// The splats that have no parent yet are sorted along a Morton curve, and each prices those within a window of it, as
// in Meister and Bittner's locally ordered clustering (2018). Those that choose each other merge, unless their cost is
// among the dearest fifth. The curve is turned from round to round, so that no seam of it keeps neighbours apart for
// long.
#include "binary_logs.h"
#include "merge.h"
#include "moments.h"

// Places on each side of a splat.
CONSTANT(PAIRING_WINDOW, 32);
CONSTANT(TRAIT_COUNT, 14);
// What a small squared difference in colour costs, beside the logarithm of the growth in area. A large one levels off,
// or splats would pair across others of another colour, and pop as they pass those in depth.
constexpr float COLOR_COST = 9;

// With `roots`, the leaves are the roots of other trees, and keep their boxes, extents and heights.
KERNEL(plant_leaves, SplatArrays splats, const Node* roots, Forest forest) {
    Gaussian leaf = splats.gaussians[i];
    Vec3 reach = all_three(3 * largest(unpack(leaf).scale));
    Node node = {{leaf.position - reach, leaf.position + reach}, 0, NONE, NONE, 0};
    if (roots) {
        node.bounds = roots[i].bounds;
        node.extent = roots[i].extent;
    } else {
        leaf.height = 0;
    }
    Halves base = *(const Halves*)(splats.harmonics + u64(i) * splats.stride);
    forest.gaussians[i] = leaf;
    forest.nodes[i] = node;
    forest.colors[i] = Vec3{from_half(base.part[0]), from_half(base.part[1]), from_half(base.part[2])} * 0.2820948f;
}

// Most splats lie within `size` of `center`. `turn` and `shift` place this round's curve.
SHARED_STRUCT(Curve, 4, Vec3 center, float size, Vec3 turn[3], Vec3 shift);

// Places in a cube of side 1, into which all space is squeezed so that strays cost the others no resolution.
KERNEL(curve_places, const Gaussian* gaussians, const u32* members, Curve curve, Vec3* places) {
    Vec3 offset = (gaussians[members[i]].position - curve.center) / curve.size;
    auto squeezed = [&](u32 axis) {
        float along = dot(curve.turn[axis], offset) / 4;
        return 0.3f * along / (1 + fabsf(along)) + 0.3f + 0.39f * curve.shift[axis];
    };
    places[i] = {squeezed(0), squeezed(1), squeezed(2)};
}

// What the cost needs of a splat. Lengths are in units of the curve's size.
struct Traits {
    Vec3 position;
    Vec3 color;
    Symmetric<float> covariance;
    float weight;
    float log_area;
};

// Area is taken as the root of the sum of the covariance's principal minors, which needs no eigenvalues.
INLINE float log2_area(const Symmetric<float>& m) {
    float minors = m.xx * (m.yy + m.zz) + m.yy * m.zz - m.xy * m.xy - m.xz * m.xz - m.yz * m.yz;
    float trace = m.xx + m.yy + m.zz;
    return 0.5f * quick_log2(most(minors, 1e-6f * trace * trace + 1e-36f));
}

// A row of `pitch` for each float of the traits, which starts and ends with a window's worth of padding.
SHARED_STRUCT(TraitTable, 8, float* values, u32 pitch, u32 count);

INLINE Traits traits_at(const TraitTable& table, u64 place) {
    auto value = [&](u32 row) INLINED { return table.values[row * u64(table.pitch) + place]; };
    return {{value(0), value(1), value(2)},
            {value(3), value(4), value(5)},
            {value(6), value(7), value(8), value(9), value(10), value(11)},
            value(12),
            value(13)};
}

// One index for each place of the table. The padding repeats the ends.
KERNEL(list_traits, Forest forest, const u32* members, Curve curve, TraitTable table) {
    u32 member = members[clamp(i, PAIRING_WINDOW, PAIRING_WINDOW + table.count - 1) - PAIRING_WINDOW];
    Shape shape = unpack(forest.gaussians[member]);
    Traits traits = {(shape.position - curve.center) / curve.size, forest.colors[member]};
    add_axes(traits.covariance, shape.axes(), curve.size, 1);
    float importance = forest.importances ? forest.importances[member] : 1;
    traits.weight = clamp(importance * shape.opacity * area_of(shape.scale / curve.size), 1e-24f, 1e24f);
    traits.log_area = log2_area(traits.covariance);
    float values[TRAIT_COUNT];
    memcpy(values, &traits, sizeof(traits));
    UNROLL
    for (u32 row = 0; row < TRAIT_COUNT; row++) {
        table.values[row * u64(table.pitch) + i] = values[row];
    }
}

// How far each splat is spread out, and how much colour is averaged away, over the root of their weight: a length.
INLINE float merging_cost(const Traits& a, const Traits& b) {
    float weight = a.weight + b.weight;
    float inverse_root = inverse_sqrt(weight);
    float of_a = a.weight * inverse_root * inverse_root;
    float of_b = b.weight * inverse_root * inverse_root;
    const Symmetric<float>& p = a.covariance;
    const Symmetric<float>& q = b.covariance;
    Symmetric<float> merged = {of_a * p.xx + of_b * q.xx, of_a * p.yy + of_b * q.yy, of_a * p.zz + of_b * q.zz,
                               of_a * p.xy + of_b * q.xy, of_a * p.xz + of_b * q.xz, of_a * p.yz + of_b * q.yz};
    merged.add_outer(b.position - a.position, of_a * of_b);
    float log_area = log2_area(merged);
    float spreading = 0.6931472f * (of_a * (log_area - a.log_area) + of_b * (log_area - b.log_area));
    float contrast = dot(b.color - a.color, b.color - a.color);
    float graying = COLOR_COST * of_a * of_b * quick_divide(contrast, 1 + contrast);
    float cost = (spreading + graying) * weight * inverse_root;
    return most(0.f, least(1e30f, cost));
}

// A splat's four cheapest partners, in order. Each is the top bits of the cost, then six bits that break ties alike
// for both splats, then the partner's place in the window.
SHARED_STRUCT(Offers, 16, u32 ranks[4]);
constexpr u32 COST_MASK = ~0xFFFu;

INLINE u32 partner_of(u32 index, u32 rank) {
    u32 place = rank % 64;
    return index + place - PAIRING_WINDOW + (place >= PAIRING_WINDOW);
}

TUNED_KERNEL(price_pairs, 256, 3, TraitTable table, Offers* offers) {
    Traits own = traits_at(table, PAIRING_WINDOW + i);
    Offers best = {{NONE, NONE, NONE, NONE}};
    auto offer = [&](u32 rank) INLINED {
        UNROLL
        for (u32 n = 3; n > 0; n--) {
            best.ranks[n] = least(best.ranks[n], most(best.ranks[n - 1], rank));
        }
        best.ranks[0] = least(best.ranks[0], rank);
    };
    for (u32 side = 0; side < 2; side++) {
        u64 first = i + side * (PAIRING_WINDOW + 1);
        [[maybe_unused]] u32 ranks[PAIRING_WINDOW];
        for (u32 n = 0; n < PAIRING_WINDOW; n++) {
            u32 other = u32(first) + n - PAIRING_WINDOW;
            u32 cost = bits_of(merging_cost(own, traits_at(table, first + n))) & COST_MASK;
            u32 tie = (i + other) * 0x9E3779B1u >> 26;
            u32 rank = other < table.count ? cost | tie << 6 | (side * PAIRING_WINDOW + n) : NONE;
#if ON_GPU
            offer(rank);
        }
#else
            ranks[n] = rank;
        }
        // Apart, so that the loop above vectorises.
        for (u32 rank : ranks) {
            offer(rank);
        }
#endif
    }
    offers[i] = best;
}

// The cost that four in five of the cheapest offers are under, from an even sample of them.
BLOCK_KERNEL(find_cost_limit, 512, const Offers* offers, u32 count, u32* limit) {
    SHARED u32 sample[512];
    u32 size = least(count, 512u);
    FOR_ITEMS(n, size) {
        sample[n] = offers[u64(n) * count / size].ranks[0] & COST_MASK;
    }
    sync_block();
    FOR_ITEMS(n, size) {
        u32 below = 0;
        for (u32 other = 0; other < size; other++) {
            below += sample[other] < sample[n] || (sample[other] == sample[n] && other < n);
        }
        if (below == 4 * size / 5) {
            *limit = sample[n];
        }
    }
}

// A splat without a mate chooses its cheapest partner that has none either.
KERNEL(choose_partners, const Offers* offers, const u32* limit, const u32* mates, u32* choices) {
    Offers own = offers[i];
    u32 choice = NONE;
    UNROLL
    for (u32 n = 0; n < 4; n++) {
        u32 rank = own.ranks[n];
        if (choice == NONE && (rank & COST_MASK) <= *limit && mates[partner_of(i, rank)] == NONE) {
            choice = partner_of(i, rank);
        }
    }
    choices[i] = mates[i] == NONE ? choice : NONE;
}

KERNEL(accept_partners, const u32* choices, u32* mates) {
    if (choices[i] != NONE && choices[choices[i]] == i) {
        mates[i] = choices[i];
    }
}

// For where choosing finds too few pairs.
KERNEL(pair_neighbors, u32 count, u32* mates) { mates[i] = (i ^ 1) < count ? i ^ 1 : NONE; }

KERNEL(flag_second_mates, const u32* mates, u32* flags) { flags[i] = mates[i] < i; }

// All zeros for a leaf.
INLINE Merge merge_of(const Forest& forest, u32 node) {
    return node < forest.leaves ? Merge{} : forest.merges[node - forest.leaves];
}

// `seconds` is the scan of those flags. New nodes are numbered from `made`, and take their first child's place in
// `next`.
KERNEL(merge_pairs, Forest forest, const u32* members, TraitTable table, float size, const u32* mates,
       const u32* seconds, u32 made, u32* next) {
    u32 mate = mates[i];
    if (mate < i) {
        return;
    }
    u32 first = members[i];
    u32 parent = mate == NONE ? first : made + seconds[mate];
    next[i - seconds[i]] = parent;
    if (mate == NONE) {
        return;
    }

    u32 second = members[mate];
    Gaussian children[2] = {forest.gaussians[first], forest.gaussians[second]};
    Shape shapes[2] = {unpack(children[0]), unpack(children[1])};
    double weight = weight_of(shapes[0]) + weight_of(shapes[1]);
    float share = weight > 0 ? weight_of(shapes[1]) / weight : 0.5;
    Gaussian merged = merged_splat(shapes[0], shapes[1], share);
    merged.height = 1 + most(children[0].height, children[1].height);
    forest.gaussians[parent] = merged;
    forest.colors[parent] = mix(forest.colors[first], forest.colors[second], share);
    if (forest.importances) {
        forest.importances[parent] = forest.importances[first] * (1 - share) + forest.importances[second] * share;
    }

    float cost = size * merging_cost(traits_at(table, PAIRING_WINDOW + i), traits_at(table, PAIRING_WINDOW + mate));
    Merge below[2] = {merge_of(forest, first), merge_of(forest, second)};
    cost = most(cost, most(below[0].largest_cost, below[1].largest_cost));
    Node& a = forest.nodes[first];
    Node& b = forest.nodes[second];
    float extent = most(hypotf(hypotf(a.extent, b.extent), cost), most(a.extent, b.extent));
    forest.nodes[parent] = {join(a.bounds, b.bounds), least(extent, 1e30f), NONE, first, 2};
    forest.merges[parent - forest.leaves] = {first, second, share, cost,
                                             1 + below[0].inner_nodes + below[1].inner_nodes};
    a.parent = parent;
    b.parent = parent;
}
