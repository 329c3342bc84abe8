// Lays the image together, and writes it with straight alpha.

const SURFACES = 1u;
const SPLATS = 2u;
const TRANSPARENCY = 4u;
// A second image, of only the splats that are in front of what is translucent.
const FRONT_SPLATS = 8u;
const AMBIENT_OCCLUSION = 16u;

struct CompositeParams {
    // The background runs from one to the other.
    top_color: vec4f,
    bottom_color: vec4f,
    parts: u32,
    // How far ambient occlusion looks, in pixels.
    radius: f32,
}

@group(1) @binding(0) var<uniform> params: CompositeParams;
@group(0) @binding(1) var surfaces: texture_2d<f32>;
@group(0) @binding(2) var<storage, read> splats: array<vec2u>;
@group(0) @binding(3) var<storage, read> transparency: array<vec2u>;
@group(0) @binding(4) var<storage, read> front_splats: array<vec2u>;
@group(0) @binding(5) var image: texture_storage_2d<rgba8unorm, write>;

@group(0) @binding(6) var depths: texture_depth_multisampled_2d;

fn within_image(pixel: vec2i) -> vec2u {
    return vec2u(clamp(pixel, vec2i(0), vec2i(draw.size) - 1));
}

// The light that reaches a surface. On a plane, the mean depth of two opposite pixels is that of the one between them; in
// a hollow it is nearer, and the more so the less light gets in.
fn ambient_light(pixel: vec2i) -> f32 {
    let own = distance_of(textureLoad(depths, pixel, 0));
    var occlusion = 0.0;
    for (var n = 0; n < 24; n++) {
        // A spiral by the golden angle, which covers a disc evenly.
        let reach = params.radius * (f32(n) + 1.5) / 24.5;
        let offset = vec2i(round(reach * vec2f(cos(2.39996 * f32(n)), sin(2.39996 * f32(n)))));
        let pair = vec2f(textureLoad(depths, within_image(pixel + offset), 0), textureLoad(depths, within_image(pixel - offset), 0));
        if min(pair.x, pair.y) > 0.0 {
            let slope = (own - distance_of((pair.x + pair.y) / 2.0)) / (max(reach, 1.0) * divisor(own) / draw.focal.y);
            // What is far in front is another object, and casts no shade.
            occlusion += saturate(1.5 * slope - 0.03) * saturate(2.0 - slope / 3.0);
        }
    }
    return 1.0 - 0.85 * min(1.6 * occlusion / 24.0, 0.8);
}

fn transparency_at(pixel: vec2i) -> vec4f {
    let at = within_image(pixel);
    return unpack_halves(transparency[at.y * draw.pitch + at.x]);
}

// Peeled layers have one sample a pixel. Averaging along an edge, and never across it, takes the stairs out.
fn smooth_transparency(pixel: vec2i) -> vec4f {
    var gradient = vec2f(0.0);
    for (var n = 0; n < 9; n++) {
        let step = vec2i(n % 3, n / 3) - 1;
        let weights = vec2f(step * (2 - abs(step.yx)));
        gradient += weights * dot(transparency_at(pixel + step), vec4f(0.25));
    }
    let strength = smoothstep(0.04, 0.12, length(gradient));
    let own = transparency_at(pixel);
    if strength == 0.0 {
        return own;
    }
    let along = normalize(vec2f(-gradient.y, gradient.x));
    var sum = vec4f(0.0);
    for (var n = 0u; n < 16u; n++) {
        let place = vec2f(pixel) + along * (f32(n / 4u) - 1.5);
        let corner = square_corner(n % 4u);
        let weights = mix(1.0 - fract(place), fract(place), corner);
        sum += weights.x * weights.y * transparency_at(vec2i(floor(place) + corner));
    }
    return mix(own, sum / 4.0, strength);
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2u(draw.size)) {
        return;
    }
    let pixel = id.y * draw.pitch + id.x;
    var color = mix(params.top_color, params.bottom_color, f32(id.y) / draw.size.y);
    if (params.parts & SURFACES) != 0u {
        var surface = textureLoad(surfaces, id.xy, 0);
        if (params.parts & AMBIENT_OCCLUSION) != 0u && surface.a > 0.0 {
            surface = vec4f(surface.rgb * ambient_light(vec2i(id.xy)), surface.a);
        }
        color = over(surface, color);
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
        let own = smooth_transparency(vec2i(id.xy));
        color = front + (1.0 - front.a) * own + (1.0 - own.a) * (color - front);
    }
    textureStore(image, id.xy, vec4f(color.rgb / max(color.a, 1e-6), color.a));
}
