// A splat on the screen, and the tiles that it touches.
#pragma once
#include "../prelude.h"

CONSTANT(TILE_SIDE, 16);

// At pixel offset d from the centre the splat's alpha is opacity x exp(-(xx dx^2 + 2 xy dx dy + yy dy^2) / 2).
// `shade` holds halves: red, green, blue, opacity, the blend weight, and one over the number of siblings.
SHARED_STRUCT(ProjectedSplat, 16, float x, float y, float xx, float xy, float yy, u16 shade[6]);

constexpr float FAINTEST = 1 / 255.f;
constexpr float STRONGEST = 0.99f;

// A splat that is seen has a key: its depth in this many bits, and above them a code for the number of its tiles. One
// that is not has NONE. A pair's key likewise holds its tile, and above that the patches which the splat may touch.
CONSTANT(KEY_BITS, 24);
constexpr u32 KEY_MASK = (1u << KEY_BITS) - 1;

// Positive floats are ordered like their bits. A key tells depths apart to two millionths, over 32 doublings from
// `nearest`.
INLINE u32 depth_key(float depth, float nearest) {
    return least((bits_of(most(depth, nearest)) - bits_of(nearest)) >> 4, KEY_MASK);
}

INLINE float depth_of_key(u32 key, float nearest) { return float_of(bits_of(nearest) + ((key & KEY_MASK) << 4)); }

// Larger counts are rounded up to three significant bits.
constexpr u32 EXACT_TILES = 192;

INLINE u32 code_of_tiles(u32 tiles) {
    if (tiles < EXACT_TILES) {
        return tiles;
    }
    tiles = most(tiles, 256u);
    u32 shift = highest_bit(tiles) - 2;
    return EXACT_TILES + 4 * (shift - 6) + ((tiles - 1) >> shift) - 3;
}

INLINE u32 tiles_of_key(u32 key) {
    u32 code = key >> KEY_BITS;
    return code < EXACT_TILES ? code : (4 + code % 4) << ((code - EXACT_TILES) / 4 + 6);
}

// The first and last columns and rows of the patches, of 8 x 4 pixels, that a small splat's box touches. It packs into
// a word, which is far cheaper to look up in depth order than the whole splat.
struct PatchBox {
    u32 left;
    u32 top;
    u32 right;
    u32 bottom;

    static INLINE PatchBox unpack(u32 word) {
        u32 left = word & 0xFFF;
        u32 top = word >> 12 & 0x1FFF;
        return {left, top, left + (word >> 25 & 7), top + (word >> 28)};
    }

    // NONE for a larger one, whose box would hold many tiles that it does not touch.
    INLINE u32 pack() const {
        bool fits = right - left <= 4 && bottom - top <= 8 && left <= 0xFFF && top <= 0x1FFF;
        return fits ? left | top << 12 | (right - left) << 25 | (bottom - top) << 28 : NONE;
    }

    INLINE u32 tiles() const { return (right / 2 - left / 2 + 1) * (bottom / 4 - top / 4 + 1); }
};

// The ellipse inside which a splat is not too faint to draw.
struct Ellipse {
    float x;
    float y;
    float xx;
    float xy;
    float yy;
    float level;
    float determinant;
    float half_width;
    float half_height;

    INLINE Ellipse(const ProjectedSplat& f) : x(f.x), y(f.y), xx(f.xx), xy(f.xy), yy(f.yy) {
        level = 2 * most(quick_log(from_half(f.shade[3]) / FAINTEST), 0.f);
        determinant = most(fmaf(xx, yy, -xy * xy), 1e-7f * xx * yy);
        half_width = sqrtf(level * yy / determinant);
        half_height = sqrtf(level * xx / determinant);
    }

    // The first and last pixels whose centres lie in `low..high`. Returns whether there are any.
    static INLINE bool pixels_between(float low, float high, u32 pixels, u32& first, u32& last) {
        float from = ceilf(most(low - 0.5f, 0.f));
        float to = floorf(least(high - 0.5f, pixels - 1.f));
        first = from <= to ? u32(from) : 0;
        last = from <= to ? u32(to) : 0;
        return from <= to;
    }

    // Their tiles, as a first and an end.
    static INLINE void tiles_between(float low, float high, u32 pixels, u32& first, u32& end) {
        u32 last;
        end = pixels_between(low, high, pixels, first, last) ? last / TILE_SIDE + 1 : 0;
        first /= TILE_SIDE;
    }

    // Counts its tiles, and packs its box.
    INLINE u32 count_tiles(u32 width, u32 height, u32& packed_box) const {
        PatchBox box;
        if (!pixels_between(x - half_width, x + half_width, width, box.left, box.right) ||
            !pixels_between(y - half_height, y + half_height, height, box.top, box.bottom)) {
            return 0;
        }
        box = {box.left / 8, box.top / 4, box.right / 8, box.bottom / 4};
        packed_box = box.pack();
        if (packed_box != NONE) {
            return box.tiles();
        }
        u32 tiles = 0;
        for_rows(width, height, [&](u32, u32 first, u32 end) { tiles += end - first; });
        return tiles;
    }

    // Calls `use(row, first column, end column)` for each row of tiles.
    template <class Use> INLINE void for_rows(u32 width, u32 height, Use use) const {
        u32 row;
        u32 end_row;
        u32 first;
        u32 end;
        tiles_between(y - half_height, y + half_height, height, row, end_row);
        bool one_row = row + 1 == end_row;
        for (; row < end_row; row++) {
            float left = -half_width;
            float right = half_width;
            if (!one_row) {
                // The outline is furthest right at `widest` below the centre, and furthest left as far above it.
                float top = row * TILE_SIDE + 0.5f - y;
                float bottom = top + (TILE_SIDE - 1);
                float widest = -xy * half_width / yy;
                auto edge = [&](float dy, float side) {
                    return (side * sqrtf(most(level * xx - determinant * dy * dy, 0.f)) - xy * dy) / xx;
                };
                left = edge(clamp(-widest, top, bottom), -1);
                right = edge(clamp(widest, top, bottom), 1);
            }
            tiles_between(x + left, x + right, width, first, end);
            use(row, first, end);
        }
    }
};
