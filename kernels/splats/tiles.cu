// The tile rasteriser: list each splat under the tiles that it touches, and blend each tile from front to back.
#include "projected_splat.h"

// Counts the splats, from the front, whose pairs fit in `room`: always at least one.
KERNEL(fit_batch, const u32* first_pairs, u32 count, u32 room, u32* splats_and_pairs) {
    u32 low = 1;
    u32 high = count;
    while (low < high) {
        u32 middle = high - (high - low) / 2;
        if (first_pairs[middle] <= room) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    splats_and_pairs[0] = low;
    splats_and_pairs[1] = first_pairs[low];
}

KERNEL(gather_counts, const u32* tile_counts, const u32* order, u32* counts) { counts[i] = tile_counts[order[i]]; }

// Rounding may differ from the kernel that counted, so the count rules: spare pairs go to a tile past the last.
KERNEL(list_pairs, const ProjectedSplat* projected_splats, const u32* order, const u32* first_pairs, u32 width,
       u32 height, u32 spare_tile, u32* tiles, u32* splats) {
    u32 pair = first_pairs[i];
    u32 end_pair = first_pairs[i + 1];
    u32 splat = order[i];
    u32 columns = (width + TILE_SIDE - 1) / TILE_SIDE;
    Ellipse(projected_splats[splat]).for_rows(width, height, [&](u32 row, u32 column, u32 end) {
        for (; column < end && pair < end_pair; column++) {
            tiles[pair] = row * columns + column;
            splats[pair] = splat;
            pair++;
        }
    });
    for (; pair < end_pair; pair++) {
        tiles[pair] = spare_tile;
        splats[pair] = splat;
    }
}

KERNEL(find_tile_starts, const u32* tiles, u32 pairs, u32* starts) {
    u32 low = 0;
    u32 high = pairs;
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (tiles[middle] < i) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    starts[i] = low;
}

// `image` gets premultiplied RGBA as halves, with `pitch` pixels a row. `occluders`, if not null, is the depth
// of opaque surfaces, with the same pitch. A frame drawn in several batches keeps its pixels in `progress`, and
// `unfinished` is set while any of them can still change.
SHARED_STRUCT(Canvas, 8, u64* image, const float* occluders, Vec4* progress, u32* unfinished, u32 width, u32 height,
              u32 pitch, u32 resumed);

struct Pixel {
    Vec3 color;
    // Negative once the pixel is finished.
    float transmittance;

    INLINE bool open() const { return transmittance > 0; }

    // `siblings_share` is one over the number of siblings: at blend 0 they must add up to their parent.
    INLINE void add(float alpha, Vec3 splat_color, float blend, float siblings_share) {
        alpha = least(alpha, STRONGEST);
        if (blend < 1) {
            alpha = blend * alpha + (1 - blend) * (1 - quick_exp(quick_log(1 - alpha) * siblings_share));
        }
        if (alpha < FAINTEST) {
            return;
        }
        float behind = transmittance * (1 - alpha);
        if (behind < 1e-4f) {
            transmittance = -fabsf(transmittance);
        } else {
            color += splat_color * (alpha * transmittance);
            transmittance = behind;
        }
    }
};

INLINE Pixel load_pixel(const Canvas& canvas, u32 x, u32 y) {
    if (x >= canvas.width || y >= canvas.height) {
        return {{}, -1};
    }
    Vec4 kept = canvas.resumed ? canvas.progress[y * canvas.pitch + x] : Vec4{0, 0, 0, 1};
    return {kept.xyz(), kept.w};
}

INLINE float occluder_at(const Canvas& canvas, u32 x, u32 y) {
    return canvas.occluders && x < canvas.width && y < canvas.height ? canvas.occluders[y * canvas.pitch + x]
                                                                     : INFINITY;
}

INLINE void store_pixel(const Canvas& canvas, u32 x, u32 y, Pixel pixel) {
    if (x >= canvas.width || y >= canvas.height) {
        return;
    }
    canvas.image[y * canvas.pitch + x] = u64(to_half(pixel.color.x)) | u64(to_half(pixel.color.y)) << 16 |
                                         u64(to_half(pixel.color.z)) << 32 |
                                         u64(to_half(1 - fabsf(pixel.transmittance))) << 48;
    if (!canvas.progress) {
        return;
    }
    canvas.progress[y * canvas.pitch + x] = extend(pixel.color, pixel.transmittance);
    if (pixel.open()) {
        atomic_store(canvas.unfinished, 1);
    }
}

// A projected splat made ready for many pixels: `curve` holds the exponent's three factors, and the opacity.
struct Brush {
    Vec4 position;
    Vec4 curve;
    Vec4 shade;
    Brush() = default;
    INLINE Brush(const ProjectedSplat& f, float depth) {
        position = {f.x, f.y, depth, from_half(f.shade[5])};
        curve = {-0.5f * f.xx, -f.xy, -0.5f * f.yy, from_half(f.shade[3])};
        shade = {from_half(f.shade[0]), from_half(f.shade[1]), from_half(f.shade[2]), from_half(f.shade[4])};
    }
    INLINE void paint(Pixel& pixel, float x, float y, float occluder) const {
        float dx = x - position.x;
        float dy = y - position.y;
        float alpha = curve.w * quick_exp((curve.x * dx + curve.y * dy) * dx + curve.z * dy * dy);
        if (position.z > occluder) {
            pixel.transmittance = -fabsf(pixel.transmittance);
        }
        pixel.add(alpha, shade.xyz(), shade.w, position.w);
    }
};

BLOCK_KERNEL(blend_tiles, 256, Canvas canvas, const ProjectedSplat* projected_splats, const float* depths,
             const u32* splats, const u32* starts) {
    u32 columns = (canvas.width + TILE_SIDE - 1) / TILE_SIDE;
    u32 left = block % columns * TILE_SIDE;
    u32 top = block / columns * TILE_SIDE;
    u32 first = starts[block];
    u32 end = starts[block + 1];
#if ON_GPU
    // A warp paints 8 x 4 pixels. Most splats are smaller than a tile, so each is staged with a mask of the warps
    // that its box touches, and a warp skips 32 splats a vote.
    __shared__ Brush brushes[256];
    __shared__ u8 touched[256];
    u32 warp = threadIdx.x / 32;
    u32 lane = threadIdx.x % 32;
    u32 x = left + warp % 2 * 8 + lane % 8;
    u32 y = top + warp / 2 * 4 + lane / 8;
    Pixel pixel = load_pixel(canvas, x, y);
    float occluder = occluder_at(canvas, x, y);
    float center_x = x + 0.5f;
    float center_y = y + 0.5f;
    for (; first < end && __syncthreads_or(pixel.open()); first += 256) {
        u32 mask = 0;
        if (first + threadIdx.x < end) {
            u32 splat = splats[first + threadIdx.x];
            ProjectedSplat projected_splat = projected_splats[splat];
            brushes[threadIdx.x] = Brush(projected_splat, canvas.occluders ? depths[splat] : 0);
            Ellipse e(projected_splat);
            float dx = e.x - left;
            float dy = e.y - top;
            u32 across = (dx - e.half_width <= 7.5f) | (dx + e.half_width >= 8.5f) << 1;
            UNROLL
            for (u32 band = 0; band < 4; band++) {
                if (dy + e.half_height >= 4 * band + 0.5f && dy - e.half_height <= 4 * band + 3.5f) {
                    mask |= across << 2 * band;
                }
            }
        }
        touched[threadIdx.x] = mask;
        __syncthreads();
        for (u32 group = 0; group < least(256u, end - first) && any_lane(pixel.open()); group += 32) {
            for (u32 hits = __brev(__ballot_sync(ALL_LANES, touched[group + lane] >> warp & 1)); hits;) {
                u32 n = __clz(hits);
                hits ^= 0x80000000u >> n;
                brushes[group + n].paint(pixel, center_x, center_y, occluder);
            }
        }
    }
    store_pixel(canvas, x, y, pixel);
#else
    for (u32 y = top; y < top + TILE_SIDE; y++) {
        for (u32 x = left; x < left + TILE_SIDE; x++) {
            Pixel pixel = load_pixel(canvas, x, y);
            for (u32 pair = first; pair < end && pixel.open(); pair++) {
                Brush(projected_splats[splats[pair]], depths[splats[pair]])
                    .paint(pixel, x + 0.5f, y + 0.5f, occluder_at(canvas, x, y));
            }
            store_pixel(canvas, x, y, pixel);
        }
    }
#endif
}
