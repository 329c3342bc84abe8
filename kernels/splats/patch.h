// Walking through the splats that touch a patch of 8 x 4 pixels, from front to back.
//
// On a GPU a patch is a warp, with a pixel for each lane, and no warp waits for another. On the host it is a loop over
// 32 lanes, which vectorises. Most splats are smaller than a tile, so a warp first picks its own out of the tile's
// list, 32 at a time, and then all its lanes paint those from shared memory.
#pragma once
#include "binary_logs.h"
#include "projected_splat.h"

// The pairs sorted by tile, and where each tile's start. `depth_keys` is by splat, and may be null. `blends` says
// whether any splat may be blended with its parent.
SHARED_STRUCT(TileLists, 8, const ProjectedSplat* projected_splats, const u32* depth_keys, const u32* keys,
              const u32* splats, const u32* starts, u32 width, u32 height, float nearest, u32 blends);

// Kernels over patches have blocks of 128 threads.
CONSTANT(BLOCKS_PER_TILE, 2);
constexpr u32 PATCHES_PER_BLOCK = 4;
// The pixels that one thread holds.
constexpr u32 LANES = ON_GPU ? 1 : 32;
// A pixel is finished once less light than this gets through.
constexpr float LEAST_LIGHT = 1e-3f;

INLINE u32 first_patch(u32 block) { return block % BLOCKS_PER_TILE * PATCHES_PER_BLOCK; }

#define FOR_LANES(n) for (u32 n = 0; n < LANES; n++)
#if ON_GPU
#define FOR_PATCHES(number) if (u32 number = first_patch(block) + threadIdx.x / 32; true)
INLINE i32 lane_of(u32) { return threadIdx.x % 32; }
#else
#define FOR_PATCHES(number) \
    for (u32 number = first_patch(block); number < first_patch(block) + PATCHES_PER_BLOCK; number++)
INLINE i32 lane_of(u32 n) { return n; }
#endif

// A lane's offset from the middle of its patch.
INLINE float lane_across(u32 n) { return (lane_of(n) & 7) - 3.5f; }
INLINE float lane_down(u32 n) { return (lane_of(n) >> 3) - 1.5f; }

struct Patch {
    // Of the eight in its tile.
    u32 number;
    u32 left;
    u32 top;

    INLINE Patch(const TileLists& lists, u32 tile, u32 number) : number(number) {
        u32 columns = (lists.width + TILE_SIDE - 1) / TILE_SIDE;
        left = tile % columns * TILE_SIDE + number % 2 * 8;
        top = tile / columns * TILE_SIDE + number / 2 * 4;
    }

    // Where a lane's pixel is in rows of `pitch`, or NONE outside the image.
    INLINE u32 pixel(const TileLists& lists, u32 n, u32 pitch) const {
        u32 x = left + (lane_of(n) & 7);
        u32 y = top + (lane_of(n) >> 3);
        return x < lists.width && y < lists.height ? y * pitch + x : NONE;
    }
};

// A projected splat made ready for one patch: the logarithm of its alpha is a polynomial in the lane's offset.
struct alignas(16) Brush {
    float constant;
    float per_x;
    float per_y;
    float per_xx;
    float per_xy;
    float per_yy;
    Vec3 color;
    // The splat's depth key where the lists have those, and else its index.
    u32 tag;
    float blend;
    float siblings_share;

    // Returns whether the splat reaches any of the patch's pixels.
    INLINE bool prepare(const TileLists& lists, const Patch& patch, u32 splat) {
        const ProjectedSplat flat = lists.projected_splats[splat];
        constexpr float TO_POWER = -0.7213475f;
        float dx = patch.left + 4 - flat.x;
        float dy = patch.top + 2 - flat.y;
        float peak = quick_log2(from_half(flat.shade[3]));
        auto power_at = [&](float x, float y) INLINED {
            return peak + TO_POWER * ((flat.xx * x + 2 * flat.xy * y) * x + flat.yy * y * y);
        };
        constant = power_at(dx, dy);
        per_x = 2 * TO_POWER * (flat.xx * dx + flat.xy * dy);
        per_y = 2 * TO_POWER * (flat.xy * dx + flat.yy * dy);
        per_xx = TO_POWER * flat.xx;
        per_xy = 2 * TO_POWER * flat.xy;
        per_yy = TO_POWER * flat.yy;
        color = {from_half(flat.shade[0]), from_half(flat.shade[1]), from_half(flat.shade[2])};
        tag = lists.depth_keys ? lists.depth_keys[splat] & KEY_MASK : splat;
        blend = from_half(flat.shade[4]);
        siblings_share = from_half(flat.shade[5]);

        // It is strongest on the column or on the row of the patch that is nearest to its centre.
        float x = clamp(0.f, dx - 3.5f, dx + 3.5f);
        float y = clamp(0.f, dy - 1.5f, dy + 1.5f);
        float on_column = power_at(x, clamp(quick_divide(-flat.xy * x, flat.yy), dy - 1.5f, dy + 1.5f));
        float on_row = power_at(clamp(quick_divide(-flat.xy * y, flat.xx), dx - 3.5f, dx + 3.5f), y);
        return most(on_column, on_row) > -8.01f;
    }

    // Before it is capped, or dropped as too faint.
    INLINE float raw_alpha(u32 n) const {
        float x = lane_across(n);
        float y = lane_down(n);
        return quick_exp2(constant + x * (per_x + per_xx * x + per_xy * y) + y * (per_y + per_yy * y));
    }

    // At blend 0, the siblings must add up to their parent.
    template <bool BLENDS> INLINE void alphas(float (&alpha)[LANES]) const {
        FOR_LANES(n) { alpha[n] = least(raw_alpha(n), STRONGEST); }
        if (BLENDS && blend < 1) {
            FOR_LANES(n) {
                float shared = 1 - quick_exp2(quick_log2(1 - alpha[n]) * siblings_share);
                alpha[n] = shared + blend * (alpha[n] - shared);
            }
        }
        FOR_LANES(n) { alpha[n] = alpha[n] < FAINTEST ? 0 : alpha[n]; }
    }
};

template <class IsOpen> INLINE bool is_any_open(IsOpen is_open) {
    u32 open = 0;
    FOR_LANES(n) { open |= is_open(n); }
    return any_lane(open);
}

// The sum over the patch, in a fixed order.
INLINE float patch_sum(float (&values)[LANES]) {
#if ON_GPU
    UNROLL
    for (u32 gap = 16; gap; gap /= 2) {
        values[0] += __shfl_xor_sync(ALL_LANES, values[0], gap);
    }
#else
    UNROLL
    for (u32 gap = 16; gap; gap /= 2) {
        for (u32 n = 0; n < gap; n++) {
            values[n] += values[n + gap];
        }
    }
#endif
    return values[0];
}

INLINE bool is_patch_leader() { return lane_of(0) == 0; }

#if ON_GPU
// A ring of the splats that a warp has picked and not yet painted, and the brushes of those that it is painting.
struct WarpStage {
    u32 picked[256];
    Brush brushes[32];
};

INLINE WarpStage& own_stage() {
    __shared__ WarpStage stages[PATCHES_PER_BLOCK];
    return stages[threadIdx.x / 32];
}
#endif

// Calls `paint(brush)` for the pairs `first..end` that reach the patch, and stops soon after no lane `is_open`. `bias`
// is added to each brush's power.
template <class IsOpen, class Paint>
INLINE void walk_patch(const TileLists& lists, const Patch& patch, u32 first, u32 end, IsOpen is_open, Paint paint,
                       float bias = 0) {
    u32 own_bit = 1u << (KEY_BITS + patch.number);
#if ON_GPU
    WarpStage& stage = own_stage();
    u32 lane = threadIdx.x % 32;
    u32 lower_lanes = (1u << lane) - 1;
    u32 picked = 0;
    u32 painted = 0;
    while ((first < end || painted < picked) && is_any_open(is_open)) {
        for (; first < end && picked - painted < 32; first += 128) {
            u32 keys[4];
            u32 splats[4];
            UNROLL
            for (u32 n = 0; n < 4; n++) {
                u32 pair = first + 32 * n + lane;
                keys[n] = pair < end ? lists.keys[pair] : 0;
                splats[n] = pair < end ? lists.splats[pair] : 0;
            }
            UNROLL
            for (u32 n = 0; n < 4; n++) {
                u32 hits = __ballot_sync(ALL_LANES, keys[n] & own_bit);
                if (keys[n] & own_bit) {
                    stage.picked[(picked + count_bits(hits & lower_lanes)) % 256] = splats[n];
                }
                picked += count_bits(hits);
            }
        }
        __syncwarp();

        Brush brush;
        bool reaches = painted + lane < picked && brush.prepare(lists, patch, stage.picked[(painted + lane) % 256]);
        painted = least(painted + 32, picked);
        u32 reaching = __ballot_sync(ALL_LANES, reaches);
        if (reaches) {
            brush.constant += bias;
            stage.brushes[count_bits(reaching & lower_lanes)] = brush;
        }
        __syncwarp();
        u32 count = count_bits(reaching);
#pragma unroll 4
        for (u32 n = 0; n < count; n++) {
            paint(stage.brushes[n]);
        }
        __syncwarp();
    }
#else
    u32 painted = 0;
    for (u32 pair = first; pair < end; pair++) {
        Brush brush;
        if (lists.keys[pair] & own_bit && brush.prepare(lists, patch, lists.splats[pair])) {
            if (painted++ % 8 == 0 && !is_any_open(is_open)) {
                return;
            }
            brush.constant += bias;
            paint(brush);
        }
    }
#endif
}

// Premultiplied colours, and the light that still gets through.
struct Pixels {
    float red[LANES];
    float green[LANES];
    float blue[LANES];
    float light[LANES];

    INLINE Vec4 get(u32 n) const { return {red[n], green[n], blue[n], light[n]}; }

    INLINE void set(u32 n, Vec4 pixel) {
        red[n] = pixel.x;
        green[n] = pixel.y;
        blue[n] = pixel.z;
        light[n] = pixel.w;
    }

    INLINE void add(Vec3 color, const float (&alpha)[LANES]) {
        FOR_LANES(n) {
            float weight = alpha[n] * light[n];
            red[n] += color.x * weight;
            green[n] += color.y * weight;
            blue[n] += color.z * weight;
            light[n] -= weight;
        }
    }
};

INLINE Vec4 clear_pixel() { return {0, 0, 0, 1}; }

INLINE u64 pack_halves(Vec4 v) {
    return u64(to_half(v.x)) | u64(to_half(v.y)) << 16 | u64(to_half(v.z)) << 32 | u64(to_half(v.w)) << 48;
}

INLINE Vec4 unpack_halves(u64 word) {
    return {from_half(word), from_half(word >> 16), from_half(word >> 32), from_half(word >> 48)};
}
