// Turns the depth buffer into distances along the view, at which splats stop.

@group(0) @binding(1) var depths: texture_depth_multisampled_2d;
@group(0) @binding(2) var<storage, read_write> occluders: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < vec2u(draw.size)) {
        let depth = textureLoad(depths, id.xy, 0);
        occluders[id.y * draw.pitch + id.x] = select(3e38, draw.near / depth, depth > 0.0);
    }
}
