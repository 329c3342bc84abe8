// One step of Taubin's smoothing (1995): each point moves by `factor` towards the mean of its neighbours.
#include "../prelude.h"

// `pinned` may be null.
SHARED_STRUCT(SmoothingStep, 8, const u32* starts, const u32* targets, const u8* pinned, const Vec3* from, Vec3* to,
              float factor);

// The mean offset from a point to its neighbours, times `factor`, or zero if it may not move. Offsets rather than
// positions are summed, which keeps their digits.
INLINE Vec3 mean_offset(const SmoothingStep& step, u32 i, Vec3 own, float factor) {
    constexpr u32 USUAL = 6;
    u32 first = step.starts[i];
    u32 end = step.starts[i + 1];
    u32 usual[USUAL];
    Vec3 sum = {};
    // The loads of a usual ring are all in flight at once. The point itself stands in for missing neighbours.
    UNROLL
    for (u32 n = 0; n < USUAL; n++) {
        usual[n] = first + n < end ? step.targets[first + n] : i;
    }
    UNROLL
    for (u32 n = 0; n < USUAL; n++) {
        sum += step.from[usual[n]] - own;
    }
    for (u32 edge = first + USUAL; edge < end; edge++) {
        sum += step.from[step.targets[edge]] - own;
    }
    return first == end || (step.pinned && step.pinned[i]) ? Vec3{} : sum * (factor / (end - first));
}

TUNED_KERNEL(smooth_uniform, 256, 6, SmoothingStep step) {
    Vec3 own = step.from[i];
    step.to[i] = own + mean_offset(step, i, own, step.factor);
}

// The next two sum the series of `taubin_series.rs` by Clenshaw's recurrence, with `A` for the mean over a ring.
KERNEL(ring_offsets, SmoothingStep step) { step.to[i] = mean_offset(step, i, step.from[i], 1); }

// b[k] = coefficient * offsets + factor * A b[k + 1] - b[k + 2]. `from` is b[k + 1], and `to` is b[k + 2] until
// written.
TUNED_KERNEL(clenshaw_step, 256, 6, SmoothingStep step, const Vec3* offsets, float coefficient) {
    Vec3 own = step.from[i];
    Vec3 rest = offsets[i] * coefficient - step.to[i];
    step.to[i] = rest + (own * step.factor + mean_offset(step, i, own, step.factor));
}

KERNEL(add_moves, const Vec3* moves, Vec3* points) { points[i] += moves[i]; }

// Weights are exp(-d^2 / 2 s^2), where s^2 is the mean of the row's squared distances.
KERNEL(smooth_gaussian, SmoothingStep step) {
    u32 first = step.starts[i];
    u32 end = step.starts[i + 1];
    Vec3 own = step.from[i];
    Vec3 sum = {};
    float spread = 0;
    float weights = 0;
    for (u32 edge = first; edge < end; edge++) {
        Vec3 offset = step.from[step.targets[edge]] - own;
        spread += dot(offset, offset);
    }
    if (!(spread > 1e-35f) || (step.pinned && step.pinned[i])) {
        step.to[i] = own;
        return;
    }
    float rate = -0.5f * (end - first) / spread;
    for (u32 edge = first; edge < end; edge++) {
        Vec3 offset = step.from[step.targets[edge]] - own;
        float weight = quick_exp(rate * dot(offset, offset));
        sum += offset * weight;
        weights += weight;
    }
    step.to[i] = own + sum * (step.factor / weights);
}

KERNEL(scatter_points, const Vec3* values, const u32* indices, Vec3* points) { points[indices[i]] = values[i]; }
