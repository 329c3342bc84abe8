// Normals of a cloud: fitted planes, oriented along a minimum spanning tree (Hoppe et al., 1992) that is built by
// Boruvka's method. Points are in spatial order.
#include "eigen.h"

SHARED_STRUCT(Neighborhoods, 8, const Vec3* positions, const u32* starts, const u32* targets);

// `given` may be null. Usable normals in it are kept, and those that are fitted agree with them.
KERNEL(fit_normals, Neighborhoods cloud, const Vec3* given, Vec3* normals) {
    if (given && length(unit(given[i])) > 0) {
        normals[i] = unit(given[i]);
        return;
    }
    u32 first = cloud.starts[i];
    u32 end = cloud.starts[i + 1];
    Vec3 own = cloud.positions[i];
    Vec3 mean = {};
    Vec3 hint = {};
    float scale = first == end ? 0 : 1 / most(largest(absolute(cloud.positions[cloud.targets[end - 1]] - own)), 1e-30f);
    auto offset = [&](u32 edge) { return (cloud.positions[cloud.targets[edge]] - own) * scale; };
    for (u32 edge = first; edge < end; edge++) {
        mean += offset(edge);
        if (given) {
            hint += unit(given[cloud.targets[edge]]);
        }
    }
    mean = mean / float(end - first + 1);
    Symmetric<float> covariance = {};
    covariance.add_outer(mean, 1);
    for (u32 edge = first; edge < end; edge++) {
        covariance.add_outer(offset(edge) - mean, 1);
    }
    Eigen<float> fit = eigen(covariance);
    Vec3 normal = unit(fit.axes[largest_axis(-fit.values)]);
    normals[i] = dot(normal, hint) < 0 ? -normal : normal;
}

KERNEL(face_viewpoint, const Vec3* positions, DVec3 viewpoint, Vec3* normals) {
    if (dot(normals[i].as<double>(), viewpoint - positions[i].as<double>()) < 0) {
        normals[i] = -normals[i];
    }
}

// A link is 2 x the root of a point's tree, plus 1 if its normal must turn to agree with the root's.
KERNEL(forest_start, u32* links) { links[i] = 2 * i; }

// An edge's key is its weight, then its point and its place in the row. Those are scrambled, reversibly, so that
// equal weights do not join trees into one long chain.
constexpr u64 EDGE_MASK = (1ull << 40) - 1;
constexpr u64 SCRAMBLE = 0x9E3779B97F4A7C15;
constexpr u64 UNSCRAMBLE = 0xF1DE83E19937733D;
static_assert(SCRAMBLE * UNSCRAMBLE == 1);

KERNEL(forest_offer, Neighborhoods cloud, const Vec3* normals, const u32* links, u64* lightest, u32* any) {
    u32 root = links[i] / 2;
    u32 first = cloud.starts[i];
    u64 best = ~0ull;
    auto offer = [&](u32 tree, u64 key) {
        if (key < *(volatile u64*)(lightest + tree)) {
            atomic_min(lightest + tree, key);
        }
    };
    for (u32 edge = first; edge < cloud.starts[i + 1]; edge++) {
        u32 other = cloud.targets[edge];
        if (links[other] / 2 == root) {
            continue;
        }
        // An edge along the normals probably joins two sheets, so it is trusted less.
        Vec3 run = unit(cloud.positions[other] - cloud.positions[i]);
        float steepness = most(fabsf(dot(run, normals[i])), fabsf(dot(run, normals[other])));
        float weight = 1 - fabsf(dot(normals[i], normals[other])) * (1 - 0.5f * steepness * steepness);
        u64 key =
            u64(clamp(weight, 0.f, 1.f) * 0xFFFFFE) << 40 | ((u64(i) << 8 | (edge - first)) * SCRAMBLE & EDGE_MASK);
        best = least(best, key);
        offer(links[other] / 2, key);
    }
    if (best != ~0ull) {
        offer(root, best);
        atomic_store(any, 1);
    }
}

// Each root hooks onto the tree across its lightest edge. Of two that chose the same edge, the lower stays a root.
KERNEL(forest_hook, Neighborhoods cloud, const Vec3* normals, const u32* links, const u64* lightest, u32* hooked) {
    hooked[i] = links[i];
    if (lightest[i] == ~0ull) {
        return;
    }
    u64 edge = lightest[i] * UNSCRAMBLE & EDGE_MASK;
    u32 a = edge >> 8;
    u32 b = cloud.targets[cloud.starts[a] + edge % 256];
    u32 other = links[a] / 2 == i ? links[b] / 2 : links[a] / 2;
    if (lightest[other] != lightest[i] || other < i) {
        hooked[i] = 2 * other | ((links[a] ^ links[b] ^ (dot(normals[a], normals[b]) < 0)) & 1);
    }
}

// Every value that a link passes through is true, so threads may read each other's at any time.
KERNEL(forest_flatten, u32* links) {
    for (u32 link = links[i], above; (above = atomic_load(links + link / 2)) / 2 != link / 2;) {
        atomic_store(links + i, link = above ^ (link & 1));
    }
}

KERNEL(flag_roots, const u32* links, u8* flags) { flags[i] = links[i] / 2 == i; }

// For each tree, in fixed point: the sums of n, of p, of n.p, of |p|, of 1 and of n.guide, with p taken from the root.
CONSTANT(TREE_SUMS, 10);
CONSTANT(TREE_RUN, 64);

// A thread adds up a run of points, so that one large tree does not queue them all on the same sums. `guides` may be
// null.
KERNEL(forest_sums, const Vec3* positions, const Vec3* normals, const Vec3* guides, const u32* links, const u32* trees,
       u32 count, float scale, u64* sums) {
    i64 own[TREE_SUMS] = {};
    u32 end = least(count, i * TREE_RUN + TREE_RUN);
    for (u32 point = i * TREE_RUN; point < end; point++) {
        u32 root = links[point] / 2;
        Vec3 n = normals[point] * (links[point] & 1 ? -1.f : 1.f);
        Vec3 p = (positions[point] - positions[root]) * scale;
        float agreement = guides ? dot(n, guides[point]) : 0;
        float terms[TREE_SUMS] = {n.x, n.y, n.z, p.x, p.y, p.z, dot(n, p), length(p), 1, agreement};
        UNROLL
        for (u32 k = 0; k < TREE_SUMS; k++) {
            own[k] += i64(terms[k] * 0x1p31f);
        }
        if (point + 1 < end && links[point + 1] / 2 == root) {
            continue;
        }
        UNROLL
        for (u32 k = 0; k < TREE_SUMS; k++) {
            atomic_add(sums + u64(trees[root]) * TREE_SUMS + k, u64(own[k]));
            own[k] = 0;
        }
    }
}

// A piece whose mean normal has this much along the vertical is open ground.
constexpr float LEAST_GROUND_SHARE = 0.25f;

// A piece follows its guides, if it has any. Else open ground faces `up`, which is zero if it is not known. A piece
// that encloses something is turned away from its centre, and a flat one along an axis.
KERNEL(forest_orient, const u32* links, const u32* trees, const u64* sums, Vec3 up, Vec3* normals) {
    const i64* own = (const i64*)sums + u64(trees[links[i] / 2]) * TREE_SUMS;
    auto mean = [&](u32 k) { return float(own[k]) / float(own[8]); };
    Vec3 n = {mean(0), mean(1), mean(2)};
    float flux = mean(6) - dot(n, Vec3{mean(3), mean(4), mean(5)});
    bool flat = fabsf(flux) <= 0.1f * mean(7) * length(n);
    bool turned = flat ? n[largest_axis(absolute(n))] < 0 : flux < 0;
    if (own[9] != 0) {
        turned = own[9] < 0;
    } else if (fabsf(dot(n, up)) > LEAST_GROUND_SHARE) {
        turned = dot(n, up) < 0;
    }
    if (turned != bool(links[i] & 1)) {
        normals[i] = -normals[i];
    }
}

KERNEL(negate_vectors, const Vec3* vectors, Vec3* negated) { negated[i] = -vectors[i]; }

// How sound a cloud's normals are. For each run of 32 points in spatial order: the number that are unusable, and that
// oppose their nearest neighbour's; then, weighted by area, the sums of 1, n, p, n.p and |p|.
CONSTANT(SURVEY_SUMS, 11);

KERNEL(survey_normals, const Vec3* positions, const Vec3* normals, const float* areas, const u32* order, u32 count,
       Vec3 center, double* rows) {
    u32 size = least(32u, count - 32 * i);
    Vec3 p[32];
    Vec3 n[32];
    float sums[SURVEY_SUMS] = {};
    for (u32 a = 0; a < size; a++) {
        p[a] = positions[order[32 * i + a]] - center;
        n[a] = unit(normals[order[32 * i + a]]);
    }
    for (u32 a = 0; a < size; a++) {
        // Every fourth point is enough to tell the fraction that oppose.
        u32 nearest = a;
        float best = INFINITY;
        float area = areas[order[32 * i + a]];
        for (u32 b = 0; b < size && a % 4 == 0; b++) {
            if (b != a && dot(p[a] - p[b], p[a] - p[b]) < best) {
                best = dot(p[a] - p[b], p[a] - p[b]);
                nearest = b;
            }
        }
        float terms[SURVEY_SUMS] = {float(dot(n[a], n[a]) == 0),
                                    dot(n[a], n[nearest]) < -0.8f ? 4.f : 0.f,
                                    1,
                                    n[a].x,
                                    n[a].y,
                                    n[a].z,
                                    p[a].x,
                                    p[a].y,
                                    p[a].z,
                                    dot(n[a], p[a]),
                                    length(p[a])};
        UNROLL
        for (u32 k = 0; k < SURVEY_SUMS; k++) {
            sums[k] += terms[k] * (k < 2 ? 1 : area);
        }
    }
    UNROLL
    for (u32 k = 0; k < SURVEY_SUMS; k++) {
        rows[u64(i) * SURVEY_SUMS + k] = sums[k];
    }
}
