// Lists each splat under the tiles that it touches, as in `kernels/splats/tiles.cu`.

struct TilesParams {
    size: vec2u,
    first: u32,
    count: u32,
    pair_count: u32,
    tile_count: u32,
}

@group(0) @binding(0) var<storage, read> params: TilesParams;
// Of the splats in depth order; and for the tiles' starts, of the sorted pairs.
@group(0) @binding(1) var<storage, read> keys: array<u32>;
// Of the blocks, or of the tiles.
@group(0) @binding(2) var<storage, read_write> starts: array<u32>;
@group(0) @binding(3) var<storage, read> order: array<u32>;
@group(0) @binding(4) var<storage, read> projected_splats: array<ProjectedSplat>;
@group(0) @binding(5) var<storage, read_write> pair_keys: array<u32>;
@group(0) @binding(6) var<storage, read_write> pair_splats: array<u32>;

fn pairs_of(item: u32) -> u32 {
    if item >= params.count {
        return 0u;
    }
    return tiles_of_key(keys[params.first + item]);
}

@compute @workgroup_size(256)
fn count_block_pairs(thread: Thread) {
    let total = group_prefix(thread.lane, pairs_of(item_of(thread))).y;
    if thread.lane == 0u && item_of(thread) < params.count {
        starts[group_of(thread)] = total;
    }
}

// Writes a splat's pairs from `pairs.x` up to `pairs.y`, shared among `lanes` threads.
fn list_splat(splat: u32, pairs: vec2u, lane: u32, lanes: u32) {
    let size = params.size;
    let ellipse = ellipse_of(projected_splats[splat], size);
    let pitch = (size.x + TILE_SIDE - 1u) / TILE_SIDE;
    var first_pair = pairs.x;
    for (var row = ellipse.rows.x; row < ellipse.rows.y; row++) {
        let dy = ellipse.splat.center.y - f32(row * TILE_SIDE);
        let bands = abs(dy - vec4f(2.0, 6.0, 10.0, 14.0)) <= vec4f(ellipse.half_size.y + 1.5);
        let down = dot(vec4u(bands), vec4u(1u, 4u, 16u, 64u));
        let columns = columns_in(ellipse, row, size);
        let count = min(columns.y - columns.x, pairs.y - first_pair);
        for (var n = lane; n < count; n += lanes) {
            let dx = ellipse.splat.center.x - f32((columns.x + n) * TILE_SIDE);
            let across = u32(dx - ellipse.half_size.x <= 7.5) + 2u * u32(dx + ellipse.half_size.x >= 8.5);
            pair_keys[first_pair + n] = ((down * across) << KEY_BITS) | (row * pitch + columns.x + n);
            pair_splats[first_pair + n] = splat;
        }
        first_pair += count;
    }
    for (var pair = first_pair + lane; pair < pairs.y; pair += lanes) {
        pair_keys[pair] = params.tile_count;
    }
}

const MOST_ALONE = 64u;
// The splats that have more tiles, each with its first pair and its end. They are listed by 32 threads each.
var<workgroup> large: array<vec3u, 256>;
var<workgroup> large_count: atomic<u32>;

@compute @workgroup_size(256)
fn list_pairs(thread: Thread) {
    let item = item_of(thread);
    let pairs = pairs_of(item);
    let before = group_prefix(thread.lane, pairs).x;
    if pairs > 0u {
        let first_pair = starts[group_of(thread)] + before;
        let own = vec3u(order[params.first + item], first_pair, first_pair + pairs);
        if pairs <= MOST_ALONE {
            list_splat(own.x, own.yz, 0u, 1u);
        } else {
            large[atomicAdd(&large_count, 1u)] = own;
        }
    }
    workgroupBarrier();
    for (var n = thread.lane / 32u; n < atomicLoad(&large_count); n += 8u) {
        list_splat(large[n].x, large[n].yz, thread.lane % 32u, 32u);
    }
}

@compute @workgroup_size(256)
fn find_tile_starts(thread: Thread) {
    let tile = item_of(thread);
    var low = 0u;
    var high = params.pair_count;
    while low < high {
        let middle = low + (high - low) / 2u;
        if (keys[middle] & KEY_MASK) < tile {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    if tile <= params.tile_count {
        starts[tile] = low;
    }
}
