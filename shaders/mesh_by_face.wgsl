// One instance a triangle, which fetches its own corners. This is slower, but a triangle can have a value to itself.
@group(0) @binding(3) var<storage> positions: array<f32>;
@group(0) @binding(4) var<storage> normals: array<f32>;
// A colour or a value, for each face.
@group(0) @binding(5) var<storage> paints: array<u32>;

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) face: u32, @location(0) triangle: vec3u) -> Varying {
    let at = 3u * triangle[corner];
    let position = vec3f(positions[at], positions[at + 1u], positions[at + 2u]);
    let normal = vec3f(normals[at], normals[at + 1u], normals[at + 2u]);
    let paint = paints[face];
    return place_corner(position, normal, unpack4x8unorm(paint), bitcast<f32>(paint));
}
