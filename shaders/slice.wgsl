// A plane through a lattice, in the lattice's own units.

struct SliceParams {
    lattice: LatticeParams,
    axis: u32,
    // From 0 at the low side of the lattice to 1 at the high side.
    position: f32,
    has_section: u32,
}

const ROWS = 4096u;
// The stretches of each row that lie within the flow's walls; see `scene/content/section.rs`.
@group(0) @binding(3) var<storage, read> section: array<u32>;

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

fn in_plane(node: vec3f) -> vec2f {
    return array(node.yz, node.xz, node.xy)[params.axis];
}

fn is_in_fluid(at: vec2f) -> bool {
    let height = in_plane(vec3f(params.lattice.counts - 1u)).y;
    let row = u32(clamp(at.y / height * f32(ROWS), 0.0, f32(ROWS - 1u)));
    var is_inside = false;
    for (var n = section[row]; n < section[row + 1u] && bitcast<f32>(section[n]) <= at.x; n++) {
        is_inside = !is_inside;
    }
    return is_inside;
}

struct Fragment {
    @location(0) color: vec4f,
    @builtin(sample_mask) samples: u32,
}

@fragment
fn fragment(in: Varying) -> Fragment {
    let at = in_plane(in.node);
    let per_pixel = mat2x2f(dpdx(at), dpdy(at));
    if !is_on_page(in.node) {
        discard;
    }
    var samples = 15u;
    var least_weight = USUAL_WEIGHT;
    if params.has_section != 0u {
        // The standard places of four samples in a pixel.
        let offsets = array(vec2f(-1.0, -3.0), vec2f(3.0, -1.0), vec2f(-3.0, 1.0), vec2f(1.0, 3.0));
        for (var n = 0u; n < 4u; n++) {
            if !is_in_fluid(at + per_pixel * offsets[n] / 8.0) {
                samples &= ~(1u << n);
            }
            // Where a node around is past the wall, the others' values reach up to the wall.
            if !is_in_fluid(floor(at) + square_corner(n)) {
                least_weight = 1e-4;
            }
        }
    }
    let color = lattice_color(in.node, least_weight);
    if color.a < 0.0 {
        samples = 0u;
    }
    if (samples == 0u && draw.no_data.a == 0.0) || is_clipped(to_camera(in.node)) {
        discard;
    }
    if draw.no_data.a > 0.0 {
        return Fragment(vec4f(mix(draw.no_data.rgb, color.rgb, f32(countOneBits(samples)) / 4.0), 1.0), 15u);
    }
    return Fragment(vec4f(color.rgb, 1.0), samples);
}
