// A short line along the normal of every so many points.

struct NormalsParams {
    every: u32,
    length: f32,
}

@group(1) @binding(0) var<uniform> params: NormalsParams;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) along: f32,
}

@vertex
fn vertex(@builtin(vertex_index) end: u32, @builtin(instance_index) point: u32, @location(0) position: vec3f, @location(1) normal: vec3f) -> Varying {
    if point % params.every != 0u || !is_number(1.0 / length(normal)) || is_clipped(to_camera(position)) {
        return Varying(vec4f(0.0), 0.0);
    }
    return Varying(to_clip(to_camera(position + normalize(normal) * params.length * f32(end))), f32(end));
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    return vec4f(mix(vec3f(0.1, 0.35, 0.6), vec3f(0.4, 0.95, 1.0), in.along), 1.0);
}
