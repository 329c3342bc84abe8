// Each triangle fetches its own corners. This is slower, but it can have a value and a texture to itself, and knows its edges.
@group(0) @binding(3) var<storage> positions: array<f32>;
@group(0) @binding(4) var<storage> normals: array<f32>;
// A colour or a value, for each vertex or each face.
@group(0) @binding(5) var<storage> paints: array<u32>;

// For each corner.
@group(0) @binding(6) var<storage> coordinates: array<vec2f>;
@group(0) @binding(7) var image: texture_2d<f32>;
@group(0) @binding(8) var image_sampler: sampler;

fn image_color(at: vec2f) -> vec3f {
    return textureSample(image, image_sampler, at).rgb;
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @location(0) index: u32) -> Varying {
    let at = 3u * index;
    let position = vec3f(positions[at], positions[at + 1u], positions[at + 2u]);
    let normal = vec3f(normals[at], normals[at + 1u], normals[at + 2u]);
    let paint = paints[select(index, corner / 3u, (params.flags & PAINT_BY_FACE) != 0u)];
    let weights = vec3f(vec3u(corner % 3u) == vec3u(0u, 1u, 2u));
    var color = unpack4x8unorm(paint);
    if (params.flags & TEXTURED) != 0u {
        color = vec4f(coordinates[corner], 0.0, 0.0);
    }
    return place_corner(position, normal, color, bitcast<f32>(paint), weights);
}
