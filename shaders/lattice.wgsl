// The colour of a lattice at a place in its own units. `slice.wgsl` or `volume.wgsl` follows.

// The part of a lattice that is bound: its nodes from first_layer to last_layer along an axis.
struct Page {
    axis: u32,
    first_layer: u32,
    last_layer: u32,
    // The index of the first value that is bound.
    first_value: u32,
}

struct LatticeParams {
    page: Page,
    // What the second field adds; transparent if there is none.
    second_color: vec4f,
    counts: vec3u,
}

@group(0) @binding(1) var<storage, read> values: array<f32>;
@group(0) @binding(2) var<storage, read> second_values: array<f32>;

// Pages share their end layers. Each place belongs to exactly one, also if it lies just outside the lattice.
fn is_on_page(coords: vec3f) -> bool {
    let page = params.lattice.page;
    let along = coords[page.axis];
    let is_last = page.last_layer + 1u == params.lattice.counts[page.axis];
    return (page.first_layer == 0u || along >= f32(page.first_layer)) && (is_last || along < f32(page.last_layer));
}

// Values reach a little over halfway to the nodes that have none.
const USUAL_WEIGHT = 0.4;

// With the transfer function's opacity, which is negative where the nodes that have a value weigh less than `least_weight`.
fn lattice_color(coords: vec3f, least_weight: f32) -> vec4f {
    let lattice = params.lattice;
    let node = clamp(coords, vec3f(0.0), vec3f(lattice.counts - 1u));
    let has_second = lattice.second_color.a > 0.0;
    var sums = vec4f(0.0);
    for (var corner = 0u; corner < 8u; corner++) {
        let step = vec3u(corner >> 2u, (corner >> 1u) & 1u, corner & 1u);
        let at = min(vec3u(node) + step, lattice.counts - 1u);
        let fractions = mix(1.0 - fract(node), fract(node), vec3f(step));
        let index = (at.x * lattice.counts.y + at.y) * lattice.counts.z + at.z - lattice.page.first_value;
        let weight = fractions.x * fractions.y * fractions.z;
        let value = values[index];
        if is_number(value) {
            sums += vec4f(value, 1.0, 0.0, 0.0) * weight;
        }
        if has_second && is_number(second_values[index]) {
            sums += vec4f(0.0, 0.0, second_values[index], 1.0) * weight;
        }
    }
    var color = vec4f(0.0, 0.0, 0.0, -1.0);
    if sums.y >= least_weight {
        color = mapped(sums.x / sums.y);
    }
    if sums.w >= least_weight {
        let fraction = fraction_of_range(sums.z / sums.w);
        color = vec4f(color.rgb + lattice.second_color.rgb * fraction * fraction, max(color.a, mapped(sums.z / sums.w).a));
    }
    return color;
}
