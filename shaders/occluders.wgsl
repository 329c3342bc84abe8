// Turns depths into distances along the view, at which splats stop: the opaque depth, and with mode 1 the first
// translucent layer if that is nearer.
@group(0) @binding(1) var opaque: texture_depth_multisampled_2d;
@group(0) @binding(2) var layer: texture_depth_2d;
@group(0) @binding(3) var<storage, read_write> occluders: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < vec2u(draw.size)) {
        let translucent = select(0.0, textureLoad(layer, id.xy, 0), draw.mode == 1u);
        occluders[id.y * draw.pitch + id.x] = distance_of(max(textureLoad(opaque, id.xy, 0), translucent));
    }
}
