// Fits splats to an image: the gradient of half the squared error in colour and alpha, and a step of Adam (Kingma and
// Ba, 2015).
//
// A splat's axes change by a symmetric matrix in their own frame, which stretches and turns them at a rate that does
// not depend on their lengths.
#include "harmonics.h"
#include "lens.h"
#include "moments.h"
#include "patch.h"

// Each axis is one standard deviation long. `tint` is added to the colour that the stored harmonics give.
SHARED_STRUCT(Trainee, 4, Vec3 position, float log_opacity, Vec3 axes[3], Vec3 tint);

// A value for each of a splat's parameters. `stretch` is the diagonal of that matrix, and `shear` its xy, xz and yz.
SHARED_STRUCT(Parameters, 4, Vec3 position, Vec3 stretch, Vec3 shear, Vec3 tint, float log_opacity);
constexpr u32 PARAMETERS = sizeof(Parameters) / 4;

INLINE Matrix<float> axes_of(const Trainee& trainee) { return {trainee.axes[0], trainee.axes[1], trainee.axes[2]}; }

INLINE float size_of(const Trainee& trainee) {
    return largest(most(absolute(trainee.axes[0]), most(absolute(trainee.axes[1]), absolute(trainee.axes[2]))));
}

KERNEL(start_trainees, const Gaussian* gaussians, Trainee* trainees) {
    Shape shape = unpack(gaussians[i]);
    Matrix<float> axes = shape.axes();
    trainees[i] = {shape.position, logf(clamp(shape.opacity, 1e-6f, 1.f)), {axes.x, axes.y, axes.z}, {}};
}

KERNEL(project_trainees, SplatArrays splats, const Trainee* trainees, Lens lens, u32 antialiased,
       ProjectedArrays projected) {
    Trainee own = trainees[i];
    Vec3 offset = own.position - lens.eye;
    ProjectedSplat flat;
    u32 key = NONE;
    if (is_in_front(lens, offset)) {
        Footprint footprint(lens, offset, axes_of(own));
        key = footprint.flatten(lens, expf(own.log_opacity) * (antialiased ? footprint.dimming() : 1), flat,
                                projected.boxes[i]);
    }
    projected.keys[i] = key;
    if (key != NONE) {
        set_color(flat, color_of(splats, i, direction_of_view(lens, offset)) + own.tint);
        projected.splats[i] = flat;
    }
}

// A splat's sums over its pixels: of the error's gradient by the logarithm of alpha, times 1, x, y, xx, xy and yy from
// the centre; and of that by red, green and blue. They are kept as integers, so that the order of threads does not
// matter.
CONSTANT(PIXEL_SUMS, 9);
constexpr float SUM_STEPS = 1 << 22;

// The first walk draws the patch. The second draws it again, and so knows at each splat what lies behind it. `target`
// is premultiplied RGBA as halves.
BLOCK_KERNEL(add_gradients, 128, TileLists lists, const u64* target, u64* sums) {
    u32 tile = block / BLOCKS_PER_TILE;
    u32 first = lists.starts[tile];
    u32 end = lists.starts[tile + 1];
    FOR_PATCHES(number) {
        Patch patch(lists, tile, number);
        Pixels pixels;
        FOR_LANES(n) { pixels.set(n, clear_pixel()); }
        auto is_open = [&](u32 n) INLINED { return pixels.light[n] > LEAST_LIGHT; };
        walk_patch(lists, patch, first, end, is_open, [&](const Brush& brush) INLINED {
            float alpha[LANES];
            brush.alphas<false>(alpha);
            pixels.add(brush.color, alpha);
        });

        // The errors' `light` is that of alpha. `behind` is the errors times what is still to be drawn.
        Pixels errors;
        float behind[LANES];
        FOR_LANES(n) {
            u32 index = patch.pixel(lists, n, lists.width);
            Vec4 drawn = extend(pixels.get(n).xyz(), 1 - pixels.light[n]);
            Vec4 wanted = index == NONE ? drawn : unpack_halves(target[index]);
            errors.set(n, extend(drawn.xyz() - wanted.xyz(), drawn.w - wanted.w));
            behind[n] = dot(errors.get(n).xyz(), drawn.xyz()) + errors.light[n] * drawn.w;
            pixels.light[n] = 1;
        }
        walk_patch(lists, patch, first, end, is_open, [&](const Brush& brush) INLINED {
            float from_x = patch.left + 4 - lists.projected_splats[brush.tag].x;
            float from_y = patch.top + 2 - lists.projected_splats[brush.tag].y;
            float alpha[LANES];
            float terms[PIXEL_SUMS][LANES];
            brush.alphas<false>(alpha);
            FOR_LANES(n) {
                float weight = alpha[n] * pixels.light[n];
                float own = weight * (errors.red[n] * brush.color.x + errors.green[n] * brush.color.y +
                                      errors.blue[n] * brush.color.z + errors.light[n]);
                behind[n] -= own;
                pixels.light[n] -= weight;
                float slope = alpha[n] < STRONGEST ? own - behind[n] * quick_divide(alpha[n], 1 - alpha[n]) : 0;
                float x = from_x + lane_across(n);
                float y = from_y + lane_down(n);
                terms[0][n] = slope;
                terms[1][n] = slope * x;
                terms[2][n] = slope * y;
                terms[3][n] = slope * x * x;
                terms[4][n] = slope * x * y;
                terms[5][n] = slope * y * y;
                terms[6][n] = weight * errors.red[n];
                terms[7][n] = weight * errors.green[n];
                terms[8][n] = weight * errors.blue[n];
            }
            UNROLL
            for (u32 k = 0; k < PIXEL_SUMS; k++) {
                float sum = clamp(patch_sum(terms[k]) * SUM_STEPS, -1e15f, 1e15f);
                if (is_patch_leader()) {
                    atomic_add(sums + u64(brush.tag) * PIXEL_SUMS + k, u64(i64(sum)));
                }
            }
        });
    }
}

// From the sums back through the projection, in perspective. The change of colour with the direction of view is left
// out.
KERNEL(chain_gradients, const Trainee* trainees, const ProjectedSplat* projected_splats, const u32* keys, Lens lens,
       u32 antialiased, const u64* sums, Parameters* gradients) {
    gradients[i] = {};
    if (keys[i] == NONE) {
        return;
    }
    auto sum = [&](u32 k) { return i64(sums[u64(i) * PIXEL_SUMS + k]) / SUM_STEPS; };
    ProjectedSplat flat = projected_splats[i];
    Matrix<float> axes = axes_of(trainees[i]);
    Footprint seen(lens, trainees[i].position - lens.eye, axes);

    // With K the inverse of the covariance on the screen and S the second sums, twice its gradient is K S K.
    float top_left = flat.xx * sum(3) + flat.xy * sum(4);
    float top_right = flat.xx * sum(4) + flat.xy * sum(5);
    float by_xx = top_left * flat.xx + top_right * flat.xy;
    float by_xy = top_left * flat.xy + top_right * flat.yy;
    float by_yy = (flat.xy * sum(3) + 2 * flat.yy * sum(4)) * flat.xy + flat.yy * sum(5) * flat.yy;
    Vec3 by_a = seen.a * by_xx + seen.b * by_xy;
    Vec3 by_b = seen.a * by_xy + seen.b * by_yy;
    if (antialiased && seen.sharp > 2.5e-5f * seen.blurred) {
        Vec3 normal = cross(seen.a, seen.b) / seen.sharp;
        by_a += (cross(seen.b, normal) - seen.a * flat.xx - seen.b * flat.xy) * sum(0);
        by_b += (cross(normal, seen.a) - seen.a * flat.xy - seen.b * flat.yy) * sum(0);
    }

    // Moving the splat moves its centre on the screen, and also tilts and shrinks the gradients of column and row.
    Vec3 forward = lens.rows[2];
    Vec3 by_across = columns_times(axes, by_a);
    Vec3 by_down = columns_times(axes, by_b);
    float by_u = flat.xx * sum(1) + flat.xy * sum(2);
    float by_v = flat.xy * sum(1) + flat.yy * sum(2);
    by_u -= fabsf(seen.u) < lens.slope_x ? dot(by_across, forward) * seen.shrink : 0;
    by_v -= fabsf(seen.v) < lens.slope_y ? dot(by_down, forward) * seen.shrink : 0;
    Vec3 by_position = (lens.rows[0] - forward * seen.u) * (lens.fx * by_u) +
                       (lens.rows[1] - forward * seen.v) * (lens.fy * by_v) -
                       forward * (dot(by_a, seen.a) + dot(by_b, seen.b));

    auto by_entry = [&](u32 j, u32 k) { return seen.a[j] * by_a[k] + seen.b[j] * by_b[k]; };
    auto by_shear = [&](u32 j, u32 k) { return by_entry(j, k) + by_entry(k, j); };
    // A colour that is cut off at zero may only come back.
    auto by_tint = [&](u32 channel) { return flat.shade[channel] ? sum(6 + channel) : least(sum(6 + channel), 0.f); };
    gradients[i] = {by_position * seen.shrink,
                    {by_entry(0, 0), by_entry(1, 1), by_entry(2, 2)},
                    {by_shear(0, 1), by_shear(0, 2), by_shear(1, 2)},
                    {by_tint(0), by_tint(1), by_tint(2)},
                    sum(0)};
}

// Adam's running means, and the number of views that have shown the splat.
SHARED_STRUCT(Momentum, 4, float mean[13], float square[13], float views);

// Turns each gradient into a change. `rates` has that of the position in units of the splat's size.
KERNEL(adam_changes, const Trainee* trainees, Parameters rates, Momentum* momenta, Parameters* gradients) {
    constexpr float MEAN_DECAY = 0.85f;
    constexpr float SQUARE_DECAY = 0.99f;
    Parameters gradient = gradients[i];
    if (gradient.log_opacity == 0 && gradient.tint == Vec3{}) {
        gradients[i] = {};
        return;
    }
    float size = size_of(trainees[i]);
    gradient.position = gradient.position * size;
    float values[PARAMETERS];
    float speeds[PARAMETERS];
    memcpy(values, &gradient, sizeof(values));
    memcpy(speeds, &rates, sizeof(speeds));
    Momentum own = momenta[i];
    own.views += 1;
    float mean_weight = 1 - powf(MEAN_DECAY, own.views);
    float square_weight = 1 - powf(SQUARE_DECAY, own.views);
    UNROLL
    for (u32 n = 0; n < PARAMETERS; n++) {
        float value = fabsf(values[n]) < 1e15f ? values[n] : 0;
        own.mean[n] += (1 - MEAN_DECAY) * (value - own.mean[n]);
        own.square[n] += (1 - SQUARE_DECAY) * (value * value - own.square[n]);
        values[n] = -speeds[n] * own.mean[n] / mean_weight / (sqrtf(own.square[n] / square_weight) + 1e-4f);
    }
    momenta[i] = own;
    memcpy(&gradient, values, sizeof(values));
    gradient.position = gradient.position * size;
    gradients[i] = gradient;
}

KERNEL(change_trainees, const Parameters* changes, Trainee* trainees) {
    Parameters change = changes[i];
    Trainee own = trainees[i];
    Matrix<float> axes = axes_of(own);
    own.position += change.position;
    own.axes[0] += columns_times(axes, {change.stretch.x, change.shear.x, change.shear.y});
    own.axes[1] += columns_times(axes, {change.shear.x, change.stretch.y, change.shear.z});
    own.axes[2] += columns_times(axes, {change.shear.y, change.shear.z, change.stretch.z});
    own.tint += change.tint;
    own.log_opacity = least(own.log_opacity + change.log_opacity, 0.f);
    trainees[i] = own;
}

// `splats` must start as a copy of those that were trained.
KERNEL(store_trainees, const Trainee* trainees, SplatArrays splats) {
    Trainee own = trainees[i];
    Symmetric<float> covariance = {};
    add_axes(covariance, axes_of(own), size_of(own), 1);
    Gaussian stored = {own.position, expf(own.log_opacity)};
    set_covariance(stored, covariance, size_of(own));
    splats.gaussians[i] = stored;
    u16* base = splats.harmonics + u64(i) * splats.stride;
    UNROLL
    for (u32 channel = 0; channel < 3; channel++) {
        base[channel] = to_half(clamp(from_half(base[channel]) + own.tint[channel] / 0.2820948f, -6e4f, 6e4f));
    }
}
