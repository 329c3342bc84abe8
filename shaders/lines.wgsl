// Lines as ribbons of a fixed width on the screen. An instance joins a vertex to the next, unless that starts a line.
// The parts that can be drawn: whole lines, only the trails behind the particles, or the particles themselves.
const WHOLE = 0u;
const TRAILS = 1u;
const HEADS = 2u;

struct LinesParams {
    start_count: u32,
    part: u32,
    particle_age: f32,
    trail_duration: f32,
}

@group(1) @binding(0) var<uniform> params: LinesParams;
@group(0) @binding(1) var<storage, read> starts: array<u32>;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec2f,
    @location(1) value: f32,
    @location(2) seen: vec3f,
}

fn starts_a_line(vertex: u32) -> bool {
    var low = 0u;
    var high = params.start_count - 1u;
    while low < high {
        let middle = (low + high) / 2u;
        if starts[middle] < vertex { low = middle + 1u; } else { high = middle; }
    }
    return starts[low] == vertex;
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) segment: u32,
          @location(0) first: vec3f, @location(1) second: vec3f,
          @location(2) first_value: f32, @location(3) second_value: f32,
          @location(4) first_age: f32, @location(5) second_age: f32) -> Varying {
    let now = params.particle_age;
    let trail = select(params.trail_duration, 0.0, params.part == HEADS);
    let a = to_camera(first);
    let b = to_camera(second);
    let run = to_pixel(b) - to_pixel(a);
    let untimely = params.part != WHOLE && (first_age > now || second_age < now - trail || second_age <= first_age);
    if untimely || min(a.z, b.z) < draw.near || (dot(run, run) == 0.0 && params.part != HEADS) || starts_a_line(segment + 1u) {
        return Varying(vec4f(0.0), vec2f(0.0), 0.0, a);
    }
    let corner = square_corner(index);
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
    return Varying(to_clip(at + vec3f(aside * width * divisor(at.z) / draw.focal, 0.0)), offset, mix(first_value, second_value, fraction), at);
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    let squared = dot(in.offset, in.offset);
    if (params.part == HEADS && squared > 1.0) || is_clipped(in.seen) {
        discard;
    }
    let color = mix(base_color(draw.color.rgb, in.value), vec3f(1.0), select(0.0, 0.5, params.part == HEADS));
    return vec4f(color * (1.0 - 0.3 * min(squared, 1.0)), 1.0);
}
