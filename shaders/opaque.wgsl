// Opaque triangles.
@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    let shaded = shade(in);
    if is_hidden(in) {
        discard;
    }
    return vec4f(shaded.rgb, 1.0);
}
