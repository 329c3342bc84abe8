// Splats as blended quads, from back to front. See `kernels/splats/projected_splat.h`.

struct QuadsParams {
    is_occluded: u32,
}

@group(1) @binding(0) var<uniform> params: QuadsParams;
@group(0) @binding(1) var<storage, read> occluders: array<f32>;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) center_and_depth: vec3f,
    @location(1) @interpolate(flat) curve: vec3f,
    @location(2) @interpolate(flat) color: vec4f,
    @location(3) @interpolate(flat) blending: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @location(0) center: vec2f, @location(1) curve: vec3f, @location(2) shade: vec3u,
          @location(3) extent: vec4f) -> Varying {
    let corner = clamp(center + (2.0 * square_corner(index) - 1.0) * (extent.xy + 0.01), vec2f(0.0), draw.size);
    let clip = corner / draw.size * 2.0 - 1.0;
    let color = vec4f(unpack2x16float(shade.x), unpack2x16float(shade.y));
    return Varying(vec4f(clip.x, -clip.y, 0.0, 1.0), vec3f(center, extent.z), curve, color, unpack2x16float(shade.z));
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    let d = in.clip.xy - in.center_and_depth.xy;
    var alpha = min(0.99, in.color.a * exp(-0.5 * (in.curve.x * d.x * d.x + in.curve.z * d.y * d.y) - in.curve.y * d.x * d.y));
    if in.blending.x < 1.0 {
        alpha = mix(1.0 - pow(1.0 - alpha, in.blending.y), alpha, in.blending.x);
    }
    if alpha < 1.0 / 255.0 || (params.is_occluded != 0u && in.center_and_depth.z > occluders[u32(in.clip.y) * draw.pitch + u32(in.clip.x)]) {
        discard;
    }
    return vec4f(in.color.rgb, 1.0) * alpha;
}
