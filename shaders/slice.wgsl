// A plane through a lattice, in the lattice's own units.

struct SliceParams {
    lattice: LatticeParams,
    axis: u32,
    // From 0 at the low side of the lattice to 1 at the high side.
    position: f32,
}

@group(1) @binding(0) var<uniform> params: SliceParams;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) node: vec3f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varying {
    let corner = square_corner(index);
    let planes = array(vec3f(params.position, corner), vec3f(corner.x, params.position, corner.y), vec3f(corner, params.position));
    let node = planes[params.axis] * vec3f(params.lattice.counts - 1u);
    return Varying(to_clip(to_camera(node)), node);
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    if !is_on_page(in.node) {
        discard;
    }
    let color = lattice_color(in.node);
    if (color.a < 0.0 && draw.no_data.a == 0.0) || is_clipped(to_camera(in.node)) {
        discard;
    }
    return vec4f(select(color.rgb, draw.no_data.rgb, color.a < 0.0), 1.0);
}
