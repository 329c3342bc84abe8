// Cuts through a tree, as in `kernels/splats/cut.cu`, and the list of the nodes that are drawn.

struct CutParams {
    viewpoint: Viewpoint,
    count: u32,
    // Zero for a whole tree.
    page_count: u32,
    wanted_from: f32,
}

@group(0) @binding(0) var<storage, read> params: CutParams;
@group(0) @binding(3) var<storage, read> states: array<u32>;
@group(0) @binding(4) var<storage, read_write> gains: array<atomic<u32>>;
// Whether the step changed anything, the needs of the pages, and the marks of the slots.
@group(0) @binding(4) var<storage, read_write> demand: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> next_states: array<u32>;
@group(0) @binding(5) var<storage, read_write> group_starts: array<u32>;
@group(0) @binding(6) var<storage, read_write> cut: array<u32>;

const NODE_DRAWN = 1u;
const NODE_SPLIT = 2u;
const SIZE_BIN_SHIFT = 17u;
const UNSEEN_DISCOUNT = 16.0;

fn size_here(node: Node) -> f32 {
    return size_of(node, vector(params.viewpoint.eye), params.viewpoint.parallel);
}

fn is_in_view(node: Node) -> bool {
    let eye = vector(params.viewpoint.eye);
    for (var n = 0; n < 4; n++) {
        let side = vector(params.viewpoint.sides[n]);
        let innermost = select(vector(node.low), vector(node.high), side > vec3f(0.0)) - eye;
        if fused_dot(side, innermost) < -params.viewpoint.margins[n] {
            return false;
        }
    }
    return true;
}

fn must_split(node: Node) -> bool {
    let size = size_here(node);
    if node.children == 0u || size < params.viewpoint.limit {
        return false;
    }
    return size >= params.viewpoint.unseen_limit || is_in_view(node);
}

fn has_children_ready(node: Node) -> bool {
    let is_pool = params.page_count > 0u;
    return slot_of(node.first_child, is_pool) != NONE && slot_of(node.first_child + node.children - 1u, is_pool) != NONE;
}

@compute @workgroup_size(256)
fn count_gains(thread: Thread) {
    let slot = item_of(thread);
    if slot >= params.count || (params.page_count > 0u && states[slot] == 0u) {
        return;
    }
    let node = nodes[slot];
    if must_split(node) && has_children_ready(node) {
        let size = size_here(node) * select(1.0 / UNSEEN_DISCOUNT, 1.0, is_in_view(node));
        atomicAdd(&gains[bitcast<u32>(size) >> SIZE_BIN_SHIFT], node.children - 1u);
    }
}

@compute @workgroup_size(256)
fn cut_by_size(thread: Thread) {
    let slot = item_of(thread);
    if slot >= params.count {
        return;
    }
    let node = nodes[slot];
    if must_split(node) {
        next_states[slot] = NODE_SPLIT;
    } else {
        next_states[slot] = select(0u, NODE_DRAWN, node.parent == NONE || must_split(nodes[node.parent]));
    }
}

fn raise_to(word: u32, value: u32) {
    if atomicLoad(&demand[word]) < value {
        atomicMax(&demand[word], value);
    }
}

fn mark_used(slot: u32) {
    raise_to(1u + params.page_count + slot / PAGE_NODES, 1u);
}

@compute @workgroup_size(256)
fn step_cut(thread: Thread) {
    let slot = item_of(thread);
    if slot >= params.count || states[slot] == 0u {
        return;
    }
    let node = nodes[slot];
    if node.parent != NONE {
        let parent = slot_of(node.parent, true);
        if states[parent] != NODE_SPLIT || !must_split(nodes[parent]) {
            raise_to(0u, 1u);
            return;
        }
        mark_used(parent);
    }
    mark_used(slot);

    let splits = must_split(node) && has_children_ready(node);
    next_states[slot] = select(NODE_DRAWN, NODE_SPLIT, splits);
    if splits != (states[slot] == NODE_SPLIT) {
        raise_to(0u, 1u);
        for (var n = 0u; splits && n < node.children; n++) {
            let child = slot_of(node.first_child + n, true);
            next_states[child] = NODE_DRAWN;
            mark_used(child);
        }
    }

    let size = size_here(node);
    if node.children > 0u && size >= params.wanted_from {
        let urgency = max(bitcast<u32>(size), 1u);
        raise_to(1u + node.first_child / PAGE_NODES, urgency);
        raise_to(1u + (node.first_child + node.children - 1u) / PAGE_NODES, urgency);
    }
}

const STATES_PER_THREAD = 8u;

// A bit for each of a thread's states that is drawn.
fn drawn_bits(thread: Thread) -> u32 {
    let first = item_of(thread) * STATES_PER_THREAD;
    var bits = 0u;
    for (var n = 0u; n < STATES_PER_THREAD && first + n < params.count; n++) {
        bits |= (states[first + n] & NODE_DRAWN) << n;
    }
    return bits;
}

@compute @workgroup_size(256)
fn count_drawn(thread: Thread) {
    let total = group_prefix(thread.lane, countOneBits(drawn_bits(thread))).y;
    if thread.lane == 0u && item_of(thread) * STATES_PER_THREAD < params.count {
        group_starts[group_of(thread)] = total;
    }
}

@compute @workgroup_size(256)
fn list_drawn(thread: Thread) {
    var bits = drawn_bits(thread);
    var place = group_prefix(thread.lane, countOneBits(bits)).x;
    for (; bits != 0u; bits &= bits - 1u) {
        cut[group_starts[group_of(thread)] + place] = item_of(thread) * STATES_PER_THREAD + firstTrailingBit(bits);
        place++;
    }
}
