// Lines as ribbons of a fixed width on the screen. Six vertices join a point to the next, unless that starts a line.
// The parts that can be drawn: whole lines, only the trails behind the particles, or the particles themselves.
const WHOLE = 0u;
const TRAILS = 1u;
const HEADS = 2u;

struct LinesParams {
    start_count: u32,
    part: u32,
    particle_age: f32,
    trail_duration: f32,
    // The index of the first point that is bound.
    first_point: u32,
    // A segment skips to every so many points.
    every: u32,
}

@group(1) @binding(0) var<uniform> params: LinesParams;
@group(0) @binding(1) var<storage, read> starts: array<u32>;
@group(0) @binding(2) var<storage, read> positions: array<f32>;
@group(0) @binding(3) var<storage, read> values: array<f32>;
@group(0) @binding(4) var<storage, read> ages: array<f32>;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec2f,
    @location(1) value: f32,
    @location(2) seen: vec3f,
}

// The points between which a segment runs. It ends with its line, and the first of a line reaches back to its start.
fn segment_ends(segment: u32) -> vec2u {
    let point = segment * params.every;
    var low = 1u;
    var high = params.start_count - 1u;
    while low < high {
        let middle = (low + high) / 2u;
        if starts[middle] <= point { low = middle + 1u; } else { high = middle; }
    }
    let start = max(starts[low - 1u], params.first_point);
    return vec2u(select(point, start, point - start < params.every), min(point + params.every, starts[low] - 1u));
}

fn local_point(index: u32) -> vec3f {
    return vec3f(positions[3u * index], positions[3u * index + 1u], positions[3u * index + 2u]);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varying {
    let ends = segment_ends(index / 6u) - params.first_point;
    let first = local_point(ends.x);
    let second = local_point(ends.y);
    let first_age = ages[ends.x];
    let second_age = ages[ends.y];
    let now = params.particle_age;
    let trail = select(params.trail_duration, 0.0, params.part == HEADS);
    let a = to_camera(first);
    let b = to_camera(second);
    let run = to_pixel(b) - to_pixel(a);
    let untimely = params.part != WHOLE && (first_age > now || second_age < now - trail || second_age <= first_age);
    if untimely || min(a.z, b.z) < draw.near || (dot(run, run) == 0.0 && params.part != HEADS) || ends.x == ends.y {
        return Varying(vec4f(0.0), vec2f(0.0), 0.0, a);
    }
    let corner = corner_of_six(index);
    var fraction = corner.x;
    var width = draw.width / 2.0;
    if params.part != WHOLE {
        let age = clamp(mix(first_age, second_age, fraction), now - trail, now);
        fraction = (age - first_age) / (second_age - first_age);
        width *= select(1.0 + (age - now) / trail, 2.5, params.part == HEADS);
    }
    var at = mix(a, b, fraction);
    var offset = 2.0 * corner - 1.0;
    var aside = offset;
    if params.part == HEADS {
        at += towards_eye(at) * 0.001 * divisor(at.z);
    } else {
        offset.x = 0.0;
        aside = normalize(vec2f(-run.y, run.x)) * offset.y;
    }
    let value = mix(value_at(first, values[ends.x]), value_at(second, values[ends.y]), fraction);
    return Varying(to_clip(shifted(at, aside * width)), offset, value, at);
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    let squared = dot(in.offset, in.offset);
    if (params.part == HEADS && squared > 1.0) || is_clipped(in.seen) || is_hidden_class(in.value) {
        discard;
    }
    let color = mix(base_color(draw.color.rgb, in.value), vec3f(1.0), select(0.0, 0.5, params.part == HEADS));
    return vec4f(color * (1.0 - 0.3 * min(squared, 1.0)), 1.0);
}
