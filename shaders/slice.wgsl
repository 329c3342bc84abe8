// A plane through a lattice, in the lattice's own units. The mode is the plane's axis, and the width its place.

@group(0) @binding(1) var<storage, read> values: array<f32>;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) node: vec3f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varying {
    let corner = square_corner(index);
    let planes = array(vec3f(draw.width, corner), vec3f(corner.x, draw.width, corner.y), vec3f(corner, draw.width));
    let node = planes[draw.mode] * vec3f(draw.counts - 1u);
    return Varying(to_clip(to_camera(node)), node);
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    let node = clamp(in.node, vec3f(0.0), vec3f(draw.counts - 1u));
    var sum = vec2f(0.0);
    for (var corner = 0u; corner < 8u; corner++) {
        let step = vec3u(corner >> 2u, (corner >> 1u) & 1u, corner & 1u);
        let at = min(vec3u(node) + step, draw.counts - 1u);
        let shares = mix(1.0 - fract(node), fract(node), vec3f(step));
        let value = values[(at.x * draw.counts.y + at.y) * draw.counts.z + at.z];
        if is_number(value) {
            sum += vec2f(value, 1.0) * shares.x * shares.y * shares.z;
        }
    }
    if sum.y < 0.4 {
        discard;
    }
    return vec4f(base_color(draw.color.rgb, sum.x / sum.y), 1.0);
}
