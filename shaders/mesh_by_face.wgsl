// All triangles, with the corners of `mesh_corners.wgsl`.
@vertex
fn vertex(@builtin(vertex_index) corner: u32, @location(0) index: u32) -> Varying {
    return fetch_corner(corner, index);
}
