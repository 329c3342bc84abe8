// Lays the image together, and writes it with straight alpha.

const SURFACES = 1u;
const SPLATS = 2u;
const TRANSPARENCY = 4u;
// A second image, of only the splats that are in front of what is translucent.
const FRONT_SPLATS = 8u;

struct CompositeParams {
    // The background runs from one to the other.
    top_color: vec4f,
    bottom_color: vec4f,
    parts: u32,
}

@group(1) @binding(0) var<uniform> params: CompositeParams;
@group(0) @binding(1) var surfaces: texture_2d<f32>;
@group(0) @binding(2) var<storage, read> splats: array<vec2u>;
@group(0) @binding(3) var<storage, read> transparency: array<vec2u>;
@group(0) @binding(4) var<storage, read> front_splats: array<vec2u>;
@group(0) @binding(5) var image: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2u(draw.size)) {
        return;
    }
    let pixel = id.y * draw.pitch + id.x;
    var color = mix(params.top_color, params.bottom_color, f32(id.y) / draw.size.y);
    if (params.parts & SURFACES) != 0u {
        color = over(textureLoad(surfaces, id.xy, 0), color);
    }
    if (params.parts & SPLATS) != 0u {
        color = over(unpack_halves(splats[pixel]), color);
    }
    if (params.parts & TRANSPARENCY) != 0u {
        var front = vec4f(0.0);
        if (params.parts & FRONT_SPLATS) != 0u {
            front = unpack_halves(front_splats[pixel]);
        }
        // The transparency dims only what does not come from the splats in front of it.
        let own = unpack_halves(transparency[pixel]);
        color = front + (1.0 - front.a) * own + (1.0 - own.a) * (color - front);
    }
    textureStore(image, id.xy, vec4f(color.rgb / max(color.a, 1e-6), color.a));
}
