// Nodes, and how large they look. See `kernels/splats/node.h`, whose layouts these are.

alias Triple = array<f32, 3>;

fn vector(triple: Triple) -> vec3f {
    return vec3f(triple[0], triple[1], triple[2]);
}

struct Node {
    low: Triple,
    high: Triple,
    extent: f32,
    parent: u32,
    first_child: u32,
    children: u32,
}

struct Page {
    slot: u32,
    arrived_ms: u32,
}

struct Viewpoint {
    eye: Triple,
    limit: f32,
    unseen_limit: f32,
    parallel: f32,
    sides: array<Triple, 4>,
    margins: array<f32, 4>,
}

const PAGE_NODES = 1024u;
const LARGEST_SIZE = 3e38;

@group(0) @binding(1) var<storage, read> nodes: array<Node>;
@group(0) @binding(2) var<storage, read> pages: array<Page>;

// Where the arrays hold a node, or NONE.
fn slot_of(index: u32, is_pool: bool) -> u32 {
    if !is_pool {
        return index;
    }
    let slot = pages[index / PAGE_NODES].slot;
    return select(slot * PAGE_NODES + index % PAGE_NODES, NONE, slot == NONE);
}

fn fused_dot(a: vec3f, b: vec3f) -> f32 {
    return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
}

fn size_of(node: Node, eye: vec3f, parallel: f32) -> f32 {
    let away = max(max(vector(node.low) - eye, eye - vector(node.high)), vec3f(0.0));
    let gap = select(sqrt(fused_dot(away, away)), parallel, parallel > 0.0);
    if gap == 0.0 {
        return LARGEST_SIZE;
    }
    return min(node.extent / gap, LARGEST_SIZE);
}
