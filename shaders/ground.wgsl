// A grid on the ground, in the plane z = 0, with a line at each whole number. Each side of a cell is a ribbon of its own.

struct GroundParams {
    // From the middle to each edge.
    cells: u32,
}

@group(1) @binding(0) var<uniform> params: GroundParams;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) place: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varying {
    let side = 2u * params.cells + 1u;
    let node = index / 12u;
    let first = vec2f(f32(node % side), f32(node / side)) - f32(params.cells);
    let second = first + select(vec2f(1.0, 0.0), vec2f(0.0, 1.0), index % 12u >= 6u);
    let a = to_camera(vec3f(first, 0.0));
    let b = to_camera(vec3f(second, 0.0));
    let run = to_pixel(b) - to_pixel(a);
    if min(a.z, b.z) < draw.near || dot(run, run) == 0.0 {
        return Varying(vec4f(0.0), first);
    }
    let corner = corner_of_six(index);
    let aside = normalize(vec2f(-run.y, run.x)) * (corner.y - 0.5) * draw.width;
    return Varying(to_clip(shifted(mix(a, b, corner.x), aside)), mix(first, second, corner.x));
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    let fade = saturate(2.0 * (1.0 - length(in.place) / f32(params.cells)));
    if fade == 0.0 {
        discard;
    }
    return vec4f(draw.color.rgb, 1.0) * draw.color.a * fade;
}
