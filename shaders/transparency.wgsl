// Adds a peeled layer behind what the transparency buffer has so far, and notes whether the layer had anything.
@group(0) @binding(1) var layer: texture_2d<f32>;
@group(0) @binding(2) var depths: texture_depth_2d;
@group(0) @binding(3) var<storage, read_write> transparency: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> found: atomic<u32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < vec2u(draw.size)) && textureLoad(depths, id.xy, 0) > 0.0 {
        let pixel = id.y * draw.pitch + id.x;
        let sum = over(unpack_halves(transparency[pixel]), textureLoad(layer, id.xy, 0));
        transparency[pixel] = pack_halves(sum);
        if sum.a < 0.996 && atomicLoad(&found) == 0u {
            atomicStore(&found, 1u);
        }
    }
}
