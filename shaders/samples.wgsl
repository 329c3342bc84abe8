// Puts the samples that `tiny_triangles.wgsl` shaded into the multisampled image.
@group(0) @binding(1) var<storage> samples: array<vec2u>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(2.0 * square_corner(index) - 1.0, 0.0, 1.0);
}

struct Shaded {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(@builtin(position) position: vec4f, @builtin(sample_index) row: u32) -> Shaded {
    let pixel = vec2u(position.xy);
    let own = samples[(4u * pixel.y + row) * draw.pitch + pixel.x];
    if own.y == 0u {
        discard;
    }
    return Shaded(vec4f(unpack4x8unorm(own.y).rgb, 1.0), bitcast<f32>(own.x));
}
