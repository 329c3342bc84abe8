// Rasterises triangles of a few pixels with a thread each, as Nanite does (Karis et al., 2021). The hardware spends a
// whole quad of pixels on each, and most of them cover no sample at all.
//
// `find_depths` keeps each sample's nearest depth by an integer atomic, and marks which triangles cover a sample and
// which are large. `count_large` numbers the large ones. `write_colors` lists those for the hardware, in the mesh's own
// order, and shades the samples whose depth a marked triangle has. No result depends on the order of threads.
//
// The samples are the standard four of multisampling. They lie on four rows of their own in each pixel, so the image is
// walked as rows of samples, each shifted by its own fraction of a pixel.

const GROUP_SIZE = 256u;
// The most pixels that a tiny triangle spans.
const TINY = 8.0;
// Triangles reach this many pixels past their edges. The hardware snaps corners to a 256th of a pixel, so without it a
// sample could fall between one of its triangles and one of these.
const OVERLAP = 1.0 / 256.0;

struct Group {
    // A bit for each triangle.
    covering: array<u32, 8>,
    large: array<u32, 8>,
    // How many large triangles come before this group.
    first_large: u32,
}

@group(0) @binding(9) var<storage> triangles: array<u32>;
// The arguments of an indirect draw, and from `FIRST_LISTED` on the large triangles.
@group(0) @binding(10) var<storage, read_write> large: array<u32>;
@group(0) @binding(11) var<storage, read_write> groups: array<Group>;
// The depth and the ranked colour of each.
@group(0) @binding(12) var<storage, read_write> samples: array<atomic<u32>>;

// A triangle in the image. Each vector has a value for each corner.
struct Projected {
    seen: mat3x3f,
    x: vec3f,
    y: vec3f,
    depth: vec3f,
    // How the corners' weights change from one pixel to the next.
    along_x: vec3f,
    along_y: vec3f,
    low: vec2f,
    high: vec2f,
}

fn lowest(values: vec3f) -> f32 {
    return min(min(values.x, values.y), values.z);
}

fn highest(values: vec3f) -> f32 {
    return max(max(values.x, values.y), values.z);
}

fn project(triangle: u32) -> Projected {
    let a = to_camera(position_of(triangles[3u * triangle]));
    let b = to_camera(position_of(triangles[3u * triangle + 1u]));
    let c = to_camera(position_of(triangles[3u * triangle + 2u]));
    let pixels = transpose(mat3x2f(to_pixel(a), to_pixel(b), to_pixel(c)));
    let x = pixels[0];
    let y = pixels[1];
    let depth = vec3f(depth_of(a.z), depth_of(b.z), depth_of(c.z));
    let twice_area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]);
    let along_x = (y.yzx - y.zxy) / twice_area;
    let along_y = (x.zxy - x.yzx) / twice_area;
    let low = vec2f(lowest(x), lowest(y)) - OVERLAP;
    let high = vec2f(highest(x), highest(y)) + OVERLAP;
    return Projected(mat3x3f(a, b, c), x, y, depth, along_x, along_y, low, high);
}

// The first row of samples that a triangle may cover, and the end.
fn rows_of(shape: Projected) -> vec2u {
    let rows = vec2f(ceil(4.0 * shape.low.y - 0.5), floor(4.0 * shape.high.y + 0.5));
    return vec2u(clamp(rows, vec2f(0.0), vec2f(4.0 * draw.size.y)));
}

fn shift_of(row: u32) -> f32 {
    // 3, 7, 1 and 5 eighths.
    return f32((0x5173u >> (4u * (row % 4u))) & 7u) / 8.0;
}

fn columns_of(shape: Projected, row: u32) -> vec2u {
    let columns = vec2f(ceil(shape.low.x - shift_of(row)), floor(shape.high.x - shift_of(row)) + 1.0);
    return vec2u(clamp(columns, vec2f(0.0), vec2f(draw.size.x)));
}

struct Hit {
    is_covered: bool,
    depth: u32,
    // Corrected for perspective.
    weights: vec3f,
}

fn hit(shape: Projected, column: u32, row: u32) -> Hit {
    let offset = vec2f(f32(column) + shift_of(row) - shape.x[0], (f32(row) + 0.5) / 4.0 - shape.y[0]);
    let unclamped = vec3f(1.0, 0.0, 0.0) + offset.x * shape.along_x + offset.y * shape.along_y;
    let slack = OVERLAP * (abs(shape.along_x) + abs(shape.along_y));
    if lowest(unclamped + slack) < 0.0 {
        return Hit();
    }
    let clamped = max(unclamped, vec3f(0.0));
    let in_image = clamped / dot(clamped, vec3f(1.0));
    let depth = shape.depth[0] + dot(in_image, shape.depth - shape.depth[0]);
    let divided = in_image / vec3f(divisor(shape.seen[0].z), divisor(shape.seen[1].z), divisor(shape.seen[2].z));
    let weights = divided / dot(divided, vec3f(1.0));
    // A triangle without area has no depth.
    return Hit(is_number(depth) && !is_clipped(shape.seen * weights), bitcast<u32>(depth), weights);
}

const UNSEEN = 0u;
const COVERING = 1u;
const LARGE = 2u;

fn write_depths(triangle: u32) -> u32 {
    if triangle < params.first || triangle >= params.end {
        return UNSEEN;
    }
    if draw.mapping == BY_CLASS && is_hidden_class(bitcast<f32>(paint_of(3u * triangle, triangles[3u * triangle]))) {
        return UNSEEN;
    }
    let shape = project(triangle);
    let is_in_range = (shape.depth > vec3f(0.0)) & (shape.depth < vec3f(1.0));
    if !all(is_in_range) {
        let distances = vec3f(shape.seen[0].z, shape.seen[1].z, shape.seen[2].z);
        return select(UNSEEN, LARGE, highest(distances) > 0.0);
    }
    if any(shape.high < vec2f(0.0)) || any(shape.low > draw.size) {
        return UNSEEN;
    }
    if any(shape.high - shape.low > vec2f(TINY)) {
        return LARGE;
    }
    var kind = UNSEEN;
    let rows = rows_of(shape);
    for (var row = rows.x; row < rows.y; row++) {
        let columns = columns_of(shape, row);
        for (var column = columns.x; column < columns.y; column++) {
            let own = hit(shape, column, row);
            if own.is_covered {
                atomicMax(&samples[2u * (row * draw.pitch + column)], own.depth);
                kind = COVERING;
            }
        }
    }
    return kind;
}

// Eight words for those that cover a sample, and eight for the large ones.
var<workgroup> marks: array<atomic<u32>, 16>;

@compute @workgroup_size(GROUP_SIZE)
fn find_depths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let kind = write_depths(group.x * GROUP_SIZE + thread);
    if kind != UNSEEN {
        atomicOr(&marks[select(0u, 8u, kind == LARGE) + thread / 32u], 1u << (thread % 32u));
    }
    workgroupBarrier();
    if thread < 8u {
        groups[group.x].covering[thread] = atomicLoad(&marks[thread]);
        groups[group.x].large[thread] = atomicLoad(&marks[8u + thread]);
    }
}

fn large_in_words(group: u32, words: u32) -> u32 {
    var count = 0u;
    for (var word = 0u; word < words; word++) {
        count += countOneBits(groups[group].large[word]);
    }
    return count;
}

var<workgroup> totals: array<u32, GROUP_SIZE>;

// One workgroup, in which each thread takes a run of groups.
@compute @workgroup_size(GROUP_SIZE)
fn count_large(@builtin(local_invocation_index) thread: u32) {
    // Every shader binds `draw`.
    _ = draw.pitch;
    let group_count = (params.end + GROUP_SIZE - 1u) / GROUP_SIZE;
    let share = (group_count + GROUP_SIZE - 1u) / GROUP_SIZE;
    let first = thread * share;
    let end = min(first + share, group_count);
    var total = 0u;
    for (var group = first; group < end; group++) {
        total += large_in_words(group, 8u);
    }
    totals[thread] = total;
    workgroupBarrier();
    var before = 0u;
    for (var other = 0u; other < thread; other++) {
        before += totals[other];
    }
    if thread == GROUP_SIZE - 1u {
        large[0] = 3u * (before + total);
        large[1] = 1u;
    }
    for (var group = first; group < end && total > 0u; group++) {
        groups[group].first_large = before;
        before += large_in_words(group, 8u);
    }
}

fn color_at(triangle: u32, shape: Projected, weights: vec3f) -> vec3f {
    let a = fetch_corner(3u * triangle, triangles[3u * triangle]);
    let b = fetch_corner(3u * triangle + 1u, triangles[3u * triangle + 1u]);
    let c = fetch_corner(3u * triangle + 2u, triangles[3u * triangle + 2u]);
    let colors = mat3x3f(a.color, b.color, c.color);
    var in = a;
    in.seen = shape.seen * weights;
    in.normal = mat3x3f(a.normal, b.normal, c.normal) * weights;
    in.color = colors * weights;
    in.value = dot(vec3f(a.value, b.value, c.value), weights);
    in.weights = weights;
    let face = cross(normalize(b.seen - a.seen), normalize(c.seen - a.seen));
    let weight_widths = abs(shape.along_x) + abs(shape.along_y);
    return shade_with(in, Slopes(face, weight_widths, (colors * shape.along_x).xy, (colors * shape.along_y).xy)).rgb;
}

// The two passes may round differently, so a depth need not match to the last bit. This is 15 where it does, and falls
// to zero at 32 units in the last place.
fn closeness(own: u32, nearest: u32) -> u32 {
    let gap = max(own, nearest) - min(own, nearest);
    return 15u - min((gap + 1u) / 2u, 15u);
}

@compute @workgroup_size(GROUP_SIZE)
fn write_colors(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let triangle = group.x * GROUP_SIZE + thread;
    let word = thread / 32u;
    let bit = 1u << (thread % 32u);
    let large_marks = groups[group.x].large[word];
    if (large_marks & bit) != 0u {
        let before = groups[group.x].first_large + large_in_words(group.x, word) + countOneBits(large_marks & (bit - 1u));
        large[FIRST_LISTED + before] = triangle;
    }
    if (groups[group.x].covering[word] & bit) == 0u {
        return;
    }
    let shape = project(triangle);
    let rows = rows_of(shape);
    for (var row = rows.x; row < rows.y; row++) {
        let columns = columns_of(shape, row);
        for (var column = columns.x; column < columns.y; column++) {
            let own = hit(shape, column, row);
            let sample = 2u * (row * draw.pitch + column);
            let rank = closeness(own.depth, atomicLoad(&samples[sample]));
            if own.is_covered && rank > 0u {
                // The closest depth wins, and where two layers coincide, the later one.
                let color = pack4x8unorm(vec4f(color_at(triangle, shape, own.weights), 0.0));
                atomicMax(&samples[sample + 1u], (rank << 28u) | (params.layer << 24u) | color);
            }
        }
    }
}
