// Turns depths into distances along the view, at which splats stop: the opaque depth, or the first
// translucent layer if there is one and it is nearer.

struct OccludersParams {
    has_layer: u32,
}

@group(1) @binding(0) var<uniform> params: OccludersParams;
@group(0) @binding(1) var opaque: texture_depth_multisampled_2d;
@group(0) @binding(2) var layer: texture_depth_2d;
@group(0) @binding(3) var<storage, read_write> occluders: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < vec2u(draw.size)) {
        let translucent = select(0.0, textureLoad(layer, id.xy, 0), params.has_layer != 0u);
        occluders[id.y * draw.pitch + id.x] = distance_of(max(textureLoad(opaque, id.xy, 0), translucent));
    }
}
