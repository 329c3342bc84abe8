// The triangles that `tiny_triangles.wgsl` left to the hardware, with the corners of `mesh_corners.wgsl`.
@group(0) @binding(9) var<storage> triangles: array<u32>;
@group(0) @binding(10) var<storage> large: array<u32>;

@vertex
fn vertex(@builtin(vertex_index) listed_corner: u32) -> Varying {
    let corner = 3u * large[FIRST_LISTED + listed_corner / 3u] + listed_corner % 3u;
    return fetch_corner(corner, triangles[corner]);
}
