// Each triangle fetches its own corners. This is slower, but it can have a value and a texture to itself, and knows its edges.
@group(0) @binding(3) var<storage> positions: array<f32>;
@group(0) @binding(4) var<storage> normals: array<f32>;
// A colour or a value, for each vertex or each face.
@group(0) @binding(5) var<storage> paints: array<u32>;

// For each corner.
@group(0) @binding(6) var<storage> coordinates: array<vec2f>;
@group(0) @binding(7) var image: texture_2d<f32>;
@group(0) @binding(8) var image_sampler: sampler;

fn image_color(at: vec2f, along_x: vec2f, along_y: vec2f) -> vec3f {
    return textureSampleGrad(image, image_sampler, at, along_x, along_y).rgb;
}

fn position_of(index: u32) -> vec3f {
    return vec3f(positions[3u * index], positions[3u * index + 1u], positions[3u * index + 2u]);
}

fn paint_of(corner: u32, index: u32) -> u32 {
    return paints[select(index, corner / 3u, (params.flags & PAINT_BY_FACE) != 0u)];
}

// Corners count three to a triangle, and `index` is this one's vertex.
fn fetch_corner(corner: u32, index: u32) -> Varying {
    let normal = vec3f(normals[3u * index], normals[3u * index + 1u], normals[3u * index + 2u]);
    let paint = paint_of(corner, index);
    let weights = vec3f(vec3u(corner % 3u) == vec3u(0u, 1u, 2u));
    var color = unpack4x8unorm(paint);
    if (params.flags & TEXTURED) != 0u {
        color = vec4f(coordinates[corner], 0.0, 0.0);
    }
    return place_corner(position_of(index), normal, color, bitcast<f32>(paint), weights);
}
