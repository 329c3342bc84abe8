// Splats over surfaces over the background, written with straight alpha. The background runs from the first colour
// at the top to the second. Bit 0 of the mode says that there are surfaces, and bit 1 that there are splats.

@group(0) @binding(1) var surfaces: texture_2d<f32>;
@group(0) @binding(2) var<storage, read> splats: array<vec2u>;
@group(0) @binding(3) var picture: texture_storage_2d<rgba8unorm, write>;

fn over(front: vec4f, back: vec4f) -> vec4f {
    return front + (1.0 - front.a) * back;
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2u(draw.size)) {
        return;
    }
    var color = mix(draw.color, draw.second_color, f32(id.y) / draw.size.y);
    if (draw.mode & 1u) != 0u {
        color = over(textureLoad(surfaces, id.xy, 0), color);
    }
    if (draw.mode & 2u) != 0u {
        let halves = splats[id.y * draw.pitch + id.x];
        color = over(vec4f(unpack2x16float(halves.x), unpack2x16float(halves.y)), color);
    }
    textureStore(picture, id.xy, vec4f(color.rgb / max(color.a, 1e-6), color.a));
}
