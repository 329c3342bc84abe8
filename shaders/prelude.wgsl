// What every shader starts with. Colours are display values throughout, and are blended as they are.

// The camera, and the style of the layer that is drawn. The camera's x runs right, y down and z forward.
struct Draw {
    camera_from_local: mat4x4f,
    focal: vec2f,
    center: vec2f,
    size: vec2f,
    range: vec2f,
    color: vec4f,
    // For where a field has no value; transparent if the style has none.
    no_data: vec4f,
    coloring: u32,
    near: f32,
    // Of lines and points, in pixels.
    width: f32,
    // Pixels from one row of a screen-sized buffer to the next.
    pitch: u32,
    
    // An orthographic view shows everything as large as at the depth `parallel`, and reaches to `far`. Else both are zero.
    parallel: f32,
    far: f32,
    // From a value to a colour: LINEAR, LOGARITHMIC, for which `range` holds logarithms, or BY_CLASS.
    mapping: u32,
    // Of the coordinate that colours the layer.
    axis: u32,
    
    // In the camera's axes. A point p is drawn if dot(plane.xyz, p) + plane.w is not negative for any of them.
    planes: array<vec4f, 6>,
    colormap: array<vec4f, 64>,
    // The packed colours of 256 classes. A hidden one is transparent.
    classes: array<vec4u, 64>,
}

@group(0) @binding(0) var<uniform> draw: Draw;

const SOLID = 0u;
const OWN_COLORS = 1u;
const BY_FIELD = 2u;
const BY_COORDINATE = 3u;

const LINEAR = 0u;
const LOGARITHMIC = 1u;
const BY_CLASS = 2u;

fn to_camera(local: vec3f) -> vec3f {
    return (draw.camera_from_local * vec4f(local, 1.0)).xyz;
}

// What lengths at this distance are divided by.
fn divisor(z: f32) -> f32 {
    return select(z, draw.parallel, draw.parallel > 0.0);
}

fn to_pixel(seen: vec3f) -> vec2f {
    return draw.focal * seen.xy / divisor(seen.z) + draw.center;
}

fn towards_eye(seen: vec3f) -> vec3f {
    return select(normalize(-seen), vec3f(0.0, 0.0, -1.0), draw.parallel > 0.0);
}

// Depth falls from 1 to 0. In perspective it is near / z, which suits floats at every scale.
fn depth_of(z: f32) -> f32 {
    return select(draw.near / z, 1.0 - z / draw.far, draw.parallel > 0.0);
}

fn distance_of(depth: f32) -> f32 {
    return select(3e38, select(draw.near / depth, (1.0 - depth) * draw.far, draw.parallel > 0.0), depth > 0.0);
}

fn to_clip(seen: vec3f) -> vec4f {
    let w = divisor(seen.z);
    let scaled = (draw.focal * seen.xy + draw.center * w) / draw.size * 2.0 - w;
    return vec4f(scaled.x, -scaled.y, select(draw.near, depth_of(seen.z) * w, draw.parallel > 0.0), w);
}

fn is_clipped(seen: vec3f) -> bool {
    var lowest = 0.0;
    for (var n = 0u; n < 6u; n++) {
        lowest = min(lowest, dot(draw.planes[n], vec4f(seen, 1.0)));
    }
    return lowest < 0.0;
}

// Both are premultiplied.
fn over(front: vec4f, back: vec4f) -> vec4f {
    return front + (1.0 - front.a) * back;
}

fn unpack_halves(halves: vec2u) -> vec4f {
    return vec4f(unpack2x16float(halves.x), unpack2x16float(halves.y));
}

fn pack_halves(color: vec4f) -> vec2u {
    return vec2u(pack2x16float(color.xy), pack2x16float(color.zw));
}

// By its bits, because a shader compiler may assume that no float is NaN.
fn is_number(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7F800000u) != 0x7F800000u;
}

fn fraction_of_range(value: f32) -> f32 {
    let scaled = select(value, log(max(value, 1e-37)), draw.mapping == LOGARITHMIC);
    return saturate((scaled - draw.range.x) / (draw.range.y - draw.range.x));
}

fn class_color(value: f32) -> vec4f {
    let index = u32(clamp(round(value), 0.0, 255.0));
    return unpack4x8unorm(draw.classes[index / 4u][index % 4u]);
}

fn is_hidden_class(value: f32) -> bool {
    return draw.mapping == BY_CLASS && class_color(value).a == 0.0;
}

// The value that colours a point, given that of the layer's field there.
fn value_at(local: vec3f, of_field: f32) -> f32 {
    return select(of_field, local[draw.axis], draw.coloring == BY_COORDINATE);
}

// The colour map's colour, and the transfer function's opacity.
fn mapped(value: f32) -> vec4f {
    if !is_number(value) {
        return vec4f(mix(vec3f(0.5), draw.no_data.rgb, draw.no_data.a), 0.5);
    }
    if draw.mapping == BY_CLASS {
        return class_color(value);
    }
    let along = 63.0 * fraction_of_range(value);
    let index = min(u32(along), 62u);
    return mix(draw.colormap[index], draw.colormap[index + 1u], along - f32(index));
}

fn base_color(own: vec3f, value: f32) -> vec3f {
    switch draw.coloring {
        case OWN_COLORS: { return own; }
        case BY_FIELD, BY_COORDINATE: { return mapped(value).rgb; }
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

// The two triangles of a square, as its corners.
fn corner_of_six(index: u32) -> vec2f {
    return square_corner(array(0u, 1u, 2u, 2u, 1u, 3u)[index % 6u]);
}

// Moves a point by so many pixels across the view.
fn shifted(seen: vec3f, pixels: vec2f) -> vec3f {
    return seen + vec3f(pixels * divisor(seen.z) / draw.focal, 0.0);
}
