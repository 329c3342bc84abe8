// One pass of a stable radix sort: count the digits of each tile, scan the counts, and scatter. Keys that are NONE are
// left out.

struct SortParams {
    count: u32,
    tiles: u32,
    shift: u32,
    mask: u32,
    has_values: u32,
}

@group(0) @binding(0) var<storage, read> params: SortParams;
@group(0) @binding(1) var<storage, read> keys: array<u32>;
// A row a digit: one entry a tile, then the row's total.
@group(0) @binding(2) var<storage, read_write> counts: array<u32>;
@group(0) @binding(3) var<storage, read> values: array<u32>;
@group(0) @binding(4) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(5) var<storage, read_write> sorted_values: array<u32>;

const ROUNDS = 8u;

fn key_at(index: u32) -> u32 {
    return select(NONE, keys[min(index, params.count - 1u)], index < params.count);
}

var<workgroup> seen: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn count_digits(thread: Thread) {
    let tile = group_of(thread);
    let shift = params.shift;
    let mask = params.mask;
    for (var round = 0u; round < ROUNDS; round++) {
        let key = key_at((tile * ROUNDS + round) * GROUP_SIZE + thread.lane);
        if key != NONE {
            atomicAdd(&seen[(key >> shift) & mask], 1u);
        }
    }
    workgroupBarrier();
    if thread.lane <= mask && tile < params.tiles {
        counts[thread.lane * (params.tiles + 1u) + tile] = atomicLoad(&seen[thread.lane]);
    }
}

// For each digit, eight words with a bit for each thread that holds it. This takes the place of a subgroup's vote.
var<workgroup> holders: array<atomic<u32>, 2048>;
// Where the next key of each digit goes.
var<workgroup> places: array<u32, 256>;

fn holders_in(word: u32, digit: u32) -> u32 {
    return atomicLoad(&holders[word * 256u + digit]);
}

fn four_counts(first_word: u32, digit: u32) -> vec4u {
    let words = first_word + vec4u(0u, 1u, 2u, 3u);
    return countOneBits(
        vec4u(holders_in(words.x, digit), holders_in(words.y, digit), holders_in(words.z, digit), holders_in(words.w, digit)));
}

@compute @workgroup_size(256)
fn scatter(thread: Thread) {
    let tile = group_of(thread);
    if tile >= params.tiles {
        return;
    }
    let shift = params.shift;
    let mask = params.mask;
    let row = min(thread.lane, mask) * (params.tiles + 1u);
    let digit_total = select(0u, counts[row + params.tiles], thread.lane <= mask);
    places[thread.lane] = group_prefix(thread.lane, digit_total).x + counts[row + tile];

    let word = thread.lane / 32u;
    let bit = 1u << (thread.lane % 32u);
    let low_before = vec4u(vec4u(0u, 1u, 2u, 3u) < vec4u(word));
    let high_before = vec4u(vec4u(4u, 5u, 6u, 7u) < vec4u(word));
    for (var round = 0u; round < ROUNDS; round++) {
        let index = (tile * ROUNDS + round) * GROUP_SIZE + thread.lane;
        let key = key_at(index);
        let digit = (key >> shift) & mask;
        var value = index;
        if key != NONE {
            if params.has_values != 0u {
                value = values[index];
            }
            atomicOr(&holders[word * 256u + digit], bit);
        }
        workgroupBarrier();

        let low = four_counts(0u, digit);
        let high = four_counts(4u, digit);
        let rank = dot(low, low_before) + dot(high, high_before) + countOneBits(holders_in(word, digit) & (bit - 1u));
        let place = places[digit] + rank;
        workgroupBarrier();

        if key != NONE {
            sorted_keys[place] = key;
            sorted_values[place] = value;
            atomicStore(&holders[word * 256u + digit], 0u);
            if rank + 1u == dot(low + high, vec4u(1u)) {
                places[digit] = place + 1u;
            }
        }
        workgroupBarrier();
    }
}
