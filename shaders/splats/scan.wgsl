// Exclusive prefix sums of rows, with a workgroup for each row and a stretch of it for each thread.

@group(0) @binding(0) var<storage, read> row_length: u32;
@group(0) @binding(1) var<storage, read_write> rows: array<u32>;

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let row = thread.group.x * (row_length + 1u);
    let stretch = (row_length + GROUP_SIZE - 1u) / GROUP_SIZE;
    let first = row + thread.lane * stretch;
    let end = min(first + stretch, row + row_length);
    var own = 0u;
    for (var n = first; n < end; n++) {
        own = saturating_add(own, rows[n]);
    }
    let sums = group_prefix(thread.lane, own);
    var before = sums.x;
    for (var n = first; n < end; n++) {
        let count = rows[n];
        rows[n] = before;
        before = saturating_add(before, count);
    }
    if thread.lane == 0u {
        rows[row + row_length] = sums.y;
    }
}
