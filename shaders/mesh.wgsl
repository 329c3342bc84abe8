// Triangles, lit from both sides. Mode 1 shades them flat.

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) seen: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
    @location(3) value: f32,
}

@vertex
fn vertex(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) color: vec4f, @location(3) value: f32) -> Varying {
    let seen = to_camera(position);
    return Varying(to_clip(seen), seen, (draw.camera_from_local * vec4f(normal, 0.0)).xyz, color.rgb, value);
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    let to_eye = normalize(-in.seen);
    let face = cross(dpdx(in.seen) / in.seen.z, dpdy(in.seen) / in.seen.z);
    var normal = normalize(select(in.normal, face, draw.mode == 1u || dot(in.normal, in.normal) < 1e-6));
    normal *= select(1.0, -1.0, dot(normal, to_eye) < 0.0);
    // A translucent sheet is denser where it is seen edge on, which draws its outline.
    let alpha = 1.0 - pow(1.0 - min(draw.color.a, 0.9999), 0.5 / max(dot(normal, to_eye), 0.12));
    return vec4f(lit(base_color(in.color, in.value), normal, to_eye), 1.0) * select(alpha, 1.0, draw.color.a == 1.0);
}
