// Lines as ribbons of a fixed width on the screen. An instance joins a vertex to the next, unless that starts a line.

@group(0) @binding(1) var<storage, read> starts: array<u32>;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) across: f32,
    @location(1) value: f32,
}

fn starts_a_line(vertex: u32) -> bool {
    var low = 0u;
    var high = draw.counts.y - 1u;
    while low < high {
        let middle = (low + high) / 2u;
        if starts[middle] < vertex { low = middle + 1u; } else { high = middle; }
    }
    return starts[low] == vertex;
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) segment: u32, @location(0) first: vec3f,
          @location(1) second: vec3f, @location(2) first_value: f32, @location(3) second_value: f32) -> Varying {
    let a = to_camera(first);
    let b = to_camera(second);
    let run = to_pixel(b) - to_pixel(a);
    if starts_a_line(segment + 1u) || min(a.z, b.z) < draw.near || dot(run, run) == 0.0 {
        return Varying(vec4f(0.0), 0.0, 0.0);
    }
    let corner = square_corner(index);
    let across = 2.0 * corner.y - 1.0;
    let end = select(a, b, corner.x > 0.5);
    let aside = normalize(vec2f(-run.y, run.x)) * across * draw.width / 2.0 * end.z / draw.focal;
    return Varying(to_clip(end + vec3f(aside, 0.0)), across, select(first_value, second_value, corner.x > 0.5));
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    return vec4f(base_color(draw.color.rgb, in.value) * (1.0 - 0.3 * min(in.across * in.across, 1.0)), 1.0);
}
