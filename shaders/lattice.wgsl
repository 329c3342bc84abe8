// The colour of a lattice at a place in its own units. If second_color is opaque, the second field adds that colour.
@group(0) @binding(1) var<storage, read> values: array<f32>;
@group(0) @binding(2) var<storage, read> second_values: array<f32>;

// Pages share their end layers. Each place belongs to exactly one, also if it lies just outside the lattice.
fn is_on_page(coords: vec3f) -> bool {
    let along = coords[draw.page.axis];
    let is_last = draw.page.last_layer + 1u == draw.counts[draw.page.axis];
    return (draw.page.first_layer == 0u || along >= f32(draw.page.first_layer)) && (is_last || along < f32(draw.page.last_layer));
}

// With the transfer function's opacity, which is negative where there is no value.
fn lattice_color(coords: vec3f) -> vec4f {
    let node = clamp(coords, vec3f(0.0), vec3f(draw.counts - 1u));
    let has_second = draw.second_color.a > 0.0;
    var sums = vec4f(0.0);
    for (var corner = 0u; corner < 8u; corner++) {
        let step = vec3u(corner >> 2u, (corner >> 1u) & 1u, corner & 1u);
        let at = min(vec3u(node) + step, draw.counts - 1u);
        let fractions = mix(1.0 - fract(node), fract(node), vec3f(step));
        let index = (at.x * draw.counts.y + at.y) * draw.counts.z + at.z - draw.page.first_value;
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
    if sums.y >= 0.4 {
        color = mapped(sums.x / sums.y);
    }
    if sums.w >= 0.4 {
        let fraction = fraction_of_range(sums.z / sums.w);
        color = vec4f(color.rgb + draw.second_color.rgb * fraction * fraction, max(color.a, mapped(sums.z / sums.w).a));
    }
    return color;
}
