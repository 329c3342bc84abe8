// Triangles, lit from both sides. `mesh_indexed.wgsl` or `mesh_corners.wgsl` follows, with their corners.

const FLAT = 1u;
// Only what lies behind the previous peeled layer is drawn.
const BEHIND_PREVIOUS = 2u;
const EDGES = 4u;
const PAINT_BY_FACE = 8u;
// `Varying.color` holds the coordinates in an image.
const TEXTURED = 16u;

struct MeshParams {
    flags: u32,
    // For `tiny_triangles.wgsl`: the triangles to draw, and the layer's rank, up to 15.
    first: u32,
    end: u32,
    layer: u32,
}

// Where the triangles start in a list of large ones.
const FIRST_LISTED = 4u;

@group(1) @binding(0) var<uniform> params: MeshParams;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) seen: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
    @location(3) value: f32,
    // There is nothing between two classes, so a triangle takes that of its first corner.
    @location(4) @interpolate(flat) first_value: f32,
    // Each falls to zero on one edge.
    @location(5) weights: vec3f,
}

fn place_corner(position: vec3f, normal: vec3f, color: vec4f, of_field: f32, weights: vec3f) -> Varying {
    let seen = to_camera(position);
    let value = value_at(position, of_field);
    return Varying(to_clip(seen), seen, (draw.camera_from_local * vec4f(normal, 0.0)).xyz, color.rgb, value, value, weights);
}

fn is_hidden(in: Varying) -> bool {
    return is_clipped(in.seen) || is_hidden_class(in.first_value);
}

// How a triangle changes from one pixel to the next.
struct Slopes {
    // A normal, of any length.
    face: vec3f,
    weights: vec3f,
    image_along_x: vec2f,
    image_along_y: vec2f,
}

// Lit, and how directly it faces the eye.
fn shade_with(in: Varying, slopes: Slopes) -> vec4f {
    let to_eye = towards_eye(in.seen);
    var normal = normalize(select(in.normal, slopes.face, (params.flags & FLAT) != 0u || dot(in.normal, in.normal) < 1e-6));
    normal *= select(1.0, -1.0, dot(normal, to_eye) < 0.0);
    var color = base_color(in.color, select(in.value, in.first_value, draw.mapping == BY_CLASS));
    if (params.flags & TEXTURED) != 0u {
        color = image_color(in.color.xy, slopes.image_along_x, slopes.image_along_y);
    }
    let pixels = in.weights / max(slopes.weights, vec3f(1e-9));
    if (params.flags & EDGES) != 0u {
        color *= mix(0.3, 1.0, saturate(min(min(pixels.x, pixels.y), pixels.z) + 0.5 - draw.width / 4.0));
    }
    return vec4f(lit(color, normal, to_eye), dot(normal, to_eye));
}
