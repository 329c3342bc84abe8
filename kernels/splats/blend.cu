// Blends each tile's splats from front to back.
//
// A few tiles have twenty times the usual number of splats, and would set the pace. So only the front of each list is
// blended at first. What lies behind is cut into segments that blend apart, as in HiGS (2026), but only where the front
// has left a pixel open; and those are then joined in order.
#include "patch.h"

// A segment is a stretch of all the sorted pairs. It is no longer than a front, so it serves one tile at most.
CONSTANT(SEGMENT_PAIRS, 1024);
constexpr u32 FRONT_PAIRS = 2048;

// `image` gets premultiplied RGBA as halves; or else `finished` gets bytes with straight alpha, over a background that
// runs from the top colour to the bottom one. `occluders`, if not null, is the depth of opaque surfaces. `progress`
// keeps pixels between kernels and, if `resumed`, from the batch before. If another may follow, `unfinished` is not
// null, and is set while any pixel can still change. All have `pitch` pixels a row. `partials` holds a tile for each
// segment.
SHARED_STRUCT(Canvas, 16, Vec4 top_color, Vec4 bottom_color, u64* image, u32* finished, const float* occluders,
              Vec4* progress, u64* partials, u32* unfinished, u32 pitch, u32 resumed);

// `before` is the light that what lies in front of these pairs lets through.
INLINE void blend_pairs(const TileLists& lists, const Canvas& canvas, const Patch& patch, u32 first, u32 end,
                        const float (&before)[LANES], Pixels& pixels) {
    u32 occluders[LANES];
    u32 reached = 0;
    FOR_LANES(n) {
        u32 pixel = patch.pixel(lists, n, canvas.pitch);
        bool is_occluded = canvas.occluders && pixel != NONE;
        occluders[n] = is_occluded ? depth_key(canvas.occluders[pixel], lists.nearest) : NONE;
    }
    auto is_open = [&](u32 n)
                       INLINED { return (pixels.light[n] * before[n] > LEAST_LIGHT) & (reached <= occluders[n]); };
    walk_patch(lists, patch, first, end, is_open, [&](const Brush& brush) INLINED {
        float alpha[LANES];
        brush.alphas<true>(alpha);
        reached = brush.tag;
        FOR_LANES(n) { alpha[n] = reached > occluders[n] ? 0 : alpha[n]; }
        pixels.add(brush.color, alpha);
    });
}

#if ON_GPU
// The same where nothing is blended or occluded, in fewer instructions. Alpha is scaled down so far that what is too
// faint to draw underflows to zero, which spares the test; and the light is scaled up to match.
INLINE void blend_plain_pairs(const TileLists& lists, const Patch& patch, u32 first, u32 end, float before,
                              Pixels& pixels) {
    constexpr float SCALE = 0x1p126f * FAINTEST;
    constexpr float BIAS = -126 + 7.9943534f;
    Vec3 color = pixels.get(0).xyz();
    float light = pixels.light[0] * SCALE;
    auto is_open = [&](u32) { return light * before > LEAST_LIGHT * SCALE; };
    auto paint = [&](const Brush& brush) {
        float weight = least(brush.raw_alpha(0), STRONGEST / SCALE) * light;
        color += brush.color * weight;
        light -= weight * SCALE;
    };
    walk_patch(lists, patch, first, end, is_open, paint, BIAS);
    pixels.set(0, extend(color, light * (1 / SCALE)));
}
#endif

INLINE void blend_any_pairs(const TileLists& lists, const Canvas& canvas, const Patch& patch, u32 first, u32 end,
                            const float (&before)[LANES], Pixels& pixels) {
#if ON_GPU
    if (!lists.blends && !canvas.occluders) {
        return blend_plain_pairs(lists, patch, first, end, before[0], pixels);
    }
#endif
    blend_pairs(lists, canvas, patch, first, end, before, pixels);
}

INLINE void store_pixel(const TileLists& lists, const Canvas& canvas, u32 index, Vec4 pixel) {
    if (canvas.unfinished) {
        canvas.progress[index] = pixel;
        if (pixel.w > LEAST_LIGHT) {
            atomic_store(canvas.unfinished, 1);
        }
    }
    if (canvas.image) {
        canvas.image[index] = pack_halves(extend(pixel.xyz(), 1 - pixel.w));
        return;
    }
    float down = float(index / canvas.pitch) / lists.height;
    Vec3 color = pixel.xyz() + mix(canvas.top_color.xyz(), canvas.bottom_color.xyz(), down) * pixel.w;
    float alpha = 1 - pixel.w * (1 - canvas.top_color.w);
    canvas.finished[index] = (pack_color(color * (255 / most(alpha, 1e-6f))) & 0xFFFFFF) | u32(255 * alpha + 0.5f)
                                                                                               << 24;
}

BLOCK_KERNEL(blend_fronts, 128, TileLists lists, Canvas canvas) {
    u32 tile = block / BLOCKS_PER_TILE;
    u32 first = lists.starts[tile];
    u32 count = lists.starts[tile + 1] - first;
    FOR_PATCHES(number) {
        Patch patch(lists, tile, number);
        Pixels pixels;
        float before[LANES];
        FOR_LANES(n) {
            u32 pixel = patch.pixel(lists, n, canvas.pitch);
            before[n] = pixel != NONE;
            pixels.set(n, canvas.resumed && pixel != NONE ? canvas.progress[pixel] : clear_pixel());
        }
        blend_any_pairs(lists, canvas, patch, first, first + least(count, FRONT_PAIRS), before, pixels);
        FOR_LANES(n) {
            u32 pixel = patch.pixel(lists, n, canvas.pitch);
            if (pixel != NONE && count > FRONT_PAIRS) {
                canvas.progress[pixel] = pixels.get(n);
            } else if (pixel != NONE) {
                store_pixel(lists, canvas, pixel, pixels.get(n));
            }
        }
    }
}

INLINE u64& partial_of(const Canvas& canvas, u32 segment, const Patch& patch, u32 n) {
    return canvas.partials[(u64(segment) * 8 + patch.number) * 32 + lane_of(n)];
}

BLOCK_KERNEL(blend_segments, 128, TileLists lists, Canvas canvas, u32 tile_count) {
    u32 segment = block / BLOCKS_PER_TILE;
    if (segment * SEGMENT_PAIRS >= lists.starts[tile_count]) {
        return;
    }
    u32 tile = lists.keys[segment * SEGMENT_PAIRS] & KEY_MASK;
    u32 first = most(segment * SEGMENT_PAIRS, lists.starts[tile] + FRONT_PAIRS);
    u32 end = least((segment + 1) * SEGMENT_PAIRS, lists.starts[tile + 1]);
    if (first >= end) {
        return;
    }
    FOR_PATCHES(number) {
        Patch patch(lists, tile, number);
        Pixels pixels;
        float before[LANES];
        FOR_LANES(n) {
            u32 pixel = patch.pixel(lists, n, canvas.pitch);
            before[n] = pixel == NONE ? 0 : canvas.progress[pixel].w;
            pixels.set(n, clear_pixel());
        }
        blend_any_pairs(lists, canvas, patch, first, end, before, pixels);
        FOR_LANES(n) { partial_of(canvas, segment, patch, n) = pack_halves(pixels.get(n)); }
    }
}

BLOCK_KERNEL(join_segments, 128, TileLists lists, Canvas canvas) {
    u32 tile = block / BLOCKS_PER_TILE;
    u32 first = lists.starts[tile] + FRONT_PAIRS;
    u32 end = lists.starts[tile + 1];
    if (first >= end) {
        return;
    }
    FOR_PATCHES(number) {
        Patch patch(lists, tile, number);
        FOR_LANES(n) {
            u32 index = patch.pixel(lists, n, canvas.pitch);
            if (index == NONE) {
                continue;
            }
            Vec4 pixel = canvas.progress[index];
            for (u32 segment = first / SEGMENT_PAIRS; segment * SEGMENT_PAIRS < end; segment++) {
                Vec4 behind = unpack_halves(partial_of(canvas, segment, patch, n));
                pixel = extend(pixel.xyz() + behind.xyz() * pixel.w, pixel.w * behind.w);
            }
            store_pixel(lists, canvas, index, pixel);
        }
    }
}

// Finds for each pixel the tag of the splat at which half its light is gone. `medians` must start as NONE; `light` is
// kept from batch to batch.
BLOCK_KERNEL(find_medians, 128, TileLists lists, u32 resumed, float* light, u32* medians) {
    u32 tile = block / BLOCKS_PER_TILE;
    FOR_PATCHES(number) {
        Patch patch(lists, tile, number);
        float left[LANES];
        u32 tags[LANES];
        FOR_LANES(n) {
            u32 pixel = patch.pixel(lists, n, lists.width);
            left[n] = pixel == NONE ? 0 : resumed ? light[pixel] : 1;
            tags[n] = NONE;
        }
        auto is_open = [&](u32 n) INLINED { return left[n] > 0.5f; };
        walk_patch(lists, patch, lists.starts[tile], lists.starts[tile + 1], is_open, [&](const Brush& brush) INLINED {
            float alpha[LANES];
            brush.alphas<true>(alpha);
            FOR_LANES(n) {
                tags[n] = is_open(n) ? brush.tag : tags[n];
                left[n] *= 1 - alpha[n];
            }
        });
        FOR_LANES(n) {
            u32 pixel = patch.pixel(lists, n, lists.width);
            if (pixel != NONE) {
                light[pixel] = left[n];
            }
            if (!is_open(n) && tags[n] != NONE) {
                medians[pixel] = tags[n];
            }
        }
    }
}

KERNEL(depths_of_keys, const u32* keys, float nearest, float* depths) {
    depths[i] = keys[i] == NONE ? NAN : depth_of_key(keys[i], nearest);
}
