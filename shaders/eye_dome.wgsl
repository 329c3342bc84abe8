// Puts the clouds' pixels into the image, darkened where their neighbours are nearer: eye-dome lighting
// (Boucheny, 2009).

struct EyeDomeParams {
    // How far to look, in pixels.
    radius: f32,
}

@group(1) @binding(0) var<uniform> params: EyeDomeParams;
@group(0) @binding(1) var<storage, read> pixels: array<vec2u>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(2.0 * square_corner(index) - 1.0, 0.0, 1.0);
}

struct Shaded {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

fn pixel_at(position: vec2f) -> vec2u {
    let inside = vec2u(clamp(position, vec2f(0.0), draw.size - 1.0));
    return pixels[inside.y * draw.pitch + inside.x];
}

@fragment
fn fragment(@builtin(position) pixel_position: vec4f) -> Shaded {
    let own = pixel_at(pixel_position.xy);
    if own.y == 0u {
        discard;
    }
    let depth = bitcast<f32>(own.x);
    let steps = array(vec2f(1.0, 0.0), vec2f(-1.0, 0.0), vec2f(0.0, 1.0), vec2f(0.0, -1.0));
    var slope = 0.0;
    for (var n = 0u; n < 4u; n++) {
        let other = min(distance_of(bitcast<f32>(pixel_at(pixel_position.xy + steps[n] * params.radius).x)), distance_of(depth));
        slope += min((distance_of(depth) - other) / divisor(other) * draw.focal.y / params.radius, 5.0);
    }
    return Shaded(vec4f(unpack4x8unorm(own.y).rgb * exp(-0.085 * slope), 1.0), depth);
}
