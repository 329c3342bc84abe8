// Lays a buffer of premultiplied halves over the picture.
@group(0) @binding(1) var<storage, read> pixels: array<vec2u>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(2.0 * square_corner(index) - 1.0, 1.0, 1.0);
}

@fragment
fn fragment(@builtin(position) place: vec4f) -> @location(0) vec4f {
    let halves = pixels[u32(place.y) * draw.pitch + u32(place.x)];
    return vec4f(unpack2x16float(halves.x), unpack2x16float(halves.y));
}
