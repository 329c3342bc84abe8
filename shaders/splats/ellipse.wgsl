// A splat on the screen, its key, and the tiles that it touches. See `kernels/splats/projected_splat.h`.

struct ProjectedSplat {
    center: vec2f,
    xx: f32,
    xy: f32,
    yy: f32,
    // Pairs of halves.
    red_green: u32,
    blue_opacity: u32,
    blend_share: u32,
}

const TILE_SIDE = 16u;
const FAINTEST = 1.0 / 255.0;
const KEY_BITS = 24u;
const KEY_MASK = 0xFFFFFFu;
const EXACT_TILES = 192u;

fn depth_key(depth: f32, nearest: f32) -> u32 {
    return min((bitcast<u32>(max(depth, nearest)) - bitcast<u32>(nearest)) >> 4u, KEY_MASK);
}

fn code_of_tiles(tiles: u32) -> u32 {
    let large = max(tiles, 256u);
    let shift = firstLeadingBit(large) - 2u;
    return select(EXACT_TILES + 4u * (shift - 6u) + ((large - 1u) >> shift) - 3u, tiles, tiles < EXACT_TILES);
}

fn tiles_of_key(key: u32) -> u32 {
    let code = key >> KEY_BITS;
    return select((4u + code % 4u) << ((code - EXACT_TILES) / 4u + 6u), code, code < EXACT_TILES);
}

// Inside it, a splat is not too faint to draw.
struct Ellipse {
    splat: ProjectedSplat,
    level: f32,
    determinant: f32,
    half_size: vec2f,
    // The first row of tiles, and the end.
    rows: vec2u,
}

// The tiles whose pixel centres lie between two coordinates, as a first and an end.
fn tiles_between(low: f32, high: f32, pixels: u32) -> vec2u {
    let first = ceil(max(low - 0.5, 0.0));
    let last = floor(min(high - 0.5, f32(pixels) - 1.0));
    return select(vec2u(0u), vec2u(u32(first) / TILE_SIDE, u32(last) / TILE_SIDE + 1u), first <= last);
}

fn ellipse_of(splat: ProjectedSplat, size: vec2u) -> Ellipse {
    let level = 2.0 * max(log(unpack2x16float(splat.blue_opacity).y / FAINTEST), 0.0);
    let determinant = max(fma(splat.xx, splat.yy, -splat.xy * splat.xy), 1e-7 * splat.xx * splat.yy);
    let half_size = sqrt(level * vec2f(splat.yy, splat.xx) / determinant);
    let rows = tiles_between(splat.center.y - half_size.y, splat.center.y + half_size.y, size.y);
    return Ellipse(splat, level, determinant, half_size, rows);
}

// The first column of tiles in a row, and the end.
fn columns_in(ellipse: Ellipse, row: u32, size: vec2u) -> vec2u {
    let splat = ellipse.splat;
    let sides = vec2f(-1.0, 1.0);
    var ends = sides * ellipse.half_size.x;
    if ellipse.rows.x + 1u != ellipse.rows.y {
        // The outline is furthest right at `widest` below the centre, and furthest left as far above it.
        let top = f32(row * TILE_SIDE) + 0.5 - splat.center.y;
        let widest = -splat.xy * ellipse.half_size.x / splat.yy;
        let dy = clamp(sides * widest, vec2f(top), vec2f(top + f32(TILE_SIDE - 1u)));
        let reach = sqrt(max(ellipse.level * splat.xx - ellipse.determinant * dy * dy, vec2f(0.0)));
        ends = (sides * reach - splat.xy * dy) / splat.xx;
    }
    return tiles_between(splat.center.x + ends.x, splat.center.x + ends.y, size.x);
}
