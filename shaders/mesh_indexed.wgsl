// Vertices that the triangles share.
@vertex
fn vertex(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) color: vec4f, @location(3) value: f32) -> Varying {
    return place_corner(position, normal, color, value, vec3f(1.0));
}

// Such vertices have no place in an image.
fn image_color(at: vec2f, along_x: vec2f, along_y: vec2f) -> vec3f {
    return vec3f(0.0);
}
