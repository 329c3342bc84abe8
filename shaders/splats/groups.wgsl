// Workgroups of 256 threads in rows of 1024, and sums across one.

const NONE = 0xFFFFFFFFu;
const GROUP_SIZE = 256u;

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

fn group_of(thread: Thread) -> u32 {
    return thread.group.y * 1024u + thread.group.x;
}

fn item_of(thread: Thread) -> u32 {
    return group_of(thread) * GROUP_SIZE + thread.lane;
}

fn saturating_add(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

var<workgroup> partial_sums: array<u32, 512>;

// The sum over the threads before this one, and that over all. Every thread must call it.
fn group_prefix(lane: u32, value: u32) -> vec2u {
    var sum = value;
    var half = 0u;
    partial_sums[lane] = sum;
    workgroupBarrier();
    for (var gap = 1u; gap < GROUP_SIZE; gap *= 2u) {
        if lane >= gap {
            sum = saturating_add(sum, partial_sums[half + lane - gap]);
        }
        half ^= GROUP_SIZE;
        partial_sums[half + lane] = sum;
        workgroupBarrier();
    }
    return vec2u(select(partial_sums[half + max(lane, 1u) - 1u], 0u, lane == 0u), partial_sums[half + GROUP_SIZE - 1u]);
}
