// The nearest translucent triangles in front of the opaque depth.
@group(0) @binding(1) var opaque: texture_depth_multisampled_2d;
@group(0) @binding(2) var previous: texture_depth_2d;

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    let shaded = shade(in);
    let outline = saturate(shaded.a / max(fwidth(shaded.a), 1e-6) + 0.35);
    let pixel = vec2u(in.clip.xy);
    let peeled = (params.flags & BEHIND_PREVIOUS) != 0u && in.clip.z >= textureLoad(previous, pixel, 0);
    if peeled || in.clip.z <= textureLoad(opaque, pixel, 0) || is_hidden(in) {
        discard;
    }
    // A sheet is denser where it is seen edge on, which draws its outline; the last pixel of that fades out.
    return vec4f(shaded.rgb, 1.0) * outline * (1.0 - pow(1.0 - min(draw.color.a, 0.9999), 0.5 / max(shaded.a, 0.12)));
}
