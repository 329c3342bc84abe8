// Shades what the hardware rasterised, whose slopes it gives. `opaque.wgsl` or `peel.wgsl` follows.
fn shade(in: Varying) -> vec4f {
    let face = cross(dpdx(in.seen) / divisor(in.seen.z), dpdy(in.seen) / divisor(in.seen.z));
    return shade_with(in, Slopes(face, fwidth(in.weights), dpdx(in.color.xy), dpdy(in.color.xy)));
}
