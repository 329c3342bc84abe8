// Triangles, lit from both sides. `mesh_indexed.wgsl` or `mesh_by_face.wgsl` follows, and then `opaque.wgsl` or `peel.wgsl`.

const FLAT = 1u;
// Only what lies behind the previous peeled layer is drawn.
const BEHIND_PREVIOUS = 2u;

struct MeshParams {
    flags: u32,
}

@group(1) @binding(0) var<uniform> params: MeshParams;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) seen: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
    @location(3) value: f32,
}

fn place_corner(position: vec3f, normal: vec3f, color: vec4f, value: f32) -> Varying {
    let seen = to_camera(position);
    return Varying(to_clip(seen), seen, (draw.camera_from_local * vec4f(normal, 0.0)).xyz, color.rgb, value);
}

// Lit, and how directly it faces the eye.
fn shade(in: Varying) -> vec4f {
    let to_eye = towards_eye(in.seen);
    let face = cross(dpdx(in.seen) / divisor(in.seen.z), dpdy(in.seen) / divisor(in.seen.z));
    var normal = normalize(select(in.normal, face, (params.flags & FLAT) != 0u || dot(in.normal, in.normal) < 1e-6));
    normal *= select(1.0, -1.0, dot(normal, to_eye) < 0.0);
    return vec4f(lit(base_color(in.color, in.value), normal, to_eye), dot(normal, to_eye));
}
