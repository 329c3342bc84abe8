// What every shader starts with. Colours are display values throughout, and are blended as they are.

// Everything about one draw. The camera's x runs right, y down and z forward.
struct Draw {
    camera_from_local: mat4x4f,
    focal: vec2f,
    centre: vec2f,
    size: vec2f,
    range: vec2f,
    color: vec4f,
    second_color: vec4f,
    // A lattice's node counts; or the first element and the number of them, in x and y.
    counts: vec3u,
    coloring: u32,
    near: f32,
    width: f32,
    // Pixels from one row of a screen-sized buffer to the next.
    pitch: u32,
    // A few switches, whose meaning each shader gives.
    mode: u32,
    colormap: array<vec4f, 64>,
}

@group(0) @binding(0) var<uniform> draw: Draw;

const SOLID = 0u;
const OWN_COLORS = 1u;
const BY_FIELD = 2u;

fn to_camera(local: vec3f) -> vec3f {
    return (draw.camera_from_local * vec4f(local, 1.0)).xyz;
}

fn to_pixel(seen: vec3f) -> vec2f {
    return draw.focal * seen.xy / seen.z + draw.centre;
}

// Depth is near / z: 1 at the near plane and 0 at infinity, which suits floats at every scale.
fn to_clip(seen: vec3f) -> vec4f {
    let scaled = (draw.focal * seen.xy + draw.centre * seen.z) / draw.size * 2.0 - seen.z;
    return vec4f(scaled.x, -scaled.y, draw.near, seen.z);
}

// By its bits, because a shader compiler may assume that no float is NaN.
fn is_number(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7F800000u) != 0x7F800000u;
}

fn share_of_range(value: f32) -> f32 {
    return saturate((value - draw.range.x) / (draw.range.y - draw.range.x));
}

// The colour map's colour, and the transfer function's opacity.
fn mapped(value: f32) -> vec4f {
    if !is_number(value) {
        return vec4f(0.5);
    }
    let along = 63.0 * share_of_range(value);
    let index = min(u32(along), 62u);
    return mix(draw.colormap[index], draw.colormap[index + 1u], along - f32(index));
}

fn base_color(own: vec3f, value: f32) -> vec3f {
    switch draw.coloring {
        case OWN_COLORS: { return own; }
        case BY_FIELD: { return mapped(value).rgb; }
        default: { return draw.color.rgb; }
    }
}

// A key light over the left shoulder, a fill from the right, and a highlight.
fn lit(color: vec3f, normal: vec3f, to_eye: vec3f) -> vec3f {
    let key = normalize(vec3f(-0.45, -0.6, -0.66));
    let fill = normalize(vec3f(0.8, 0.2, -0.4));
    let diffuse = 0.24 + 0.62 * max(dot(normal, key), 0.0) + 0.14 * max(dot(normal, fill), 0.0) + 0.16 * dot(normal, to_eye);
    return color * diffuse + 0.14 * pow(max(dot(normal, normalize(key + to_eye)), 0.0), 48.0);
}

fn square_corner(index: u32) -> vec2f {
    return vec2f(f32(index & 1u), f32(index >> 1u));
}
