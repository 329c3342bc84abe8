// Marches a ray for each pixel through a lattice, up to the opaque depth, and lays it over what is in `pixels`.
// Here the matrix leads from the camera to the lattice, and the width is the thickness that an opacity stands for.
@group(0) @binding(3) var depths: texture_depth_multisampled_2d;
@group(0) @binding(4) var<storage, read_write> pixels: array<vec2u>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2u(draw.size)) {
        return;
    }
    let ray = vec3f((vec2f(id.xy) + 0.5 - draw.centre) / draw.focal, 1.0);
    let eye = draw.camera_from_local[3].xyz;
    let heading = (draw.camera_from_local * vec4f(ray, 0.0)).xyz;
    let inverse = 1.0 / select(heading, vec3f(1e-20), heading == vec3f(0.0));
    let low = -eye * inverse;
    let high = (vec3f(draw.counts - 1u) - eye) * inverse;
    let entries = min(low, high);
    let exits = max(low, high);
    let depth = textureLoad(depths, id.xy, 0);
    let first = max(max(entries.x, entries.y), max(entries.z, draw.near));
    let last = min(min(exits.x, exits.y), min(exits.z, select(3e38, draw.near / depth, depth > 0.0)));
    if last <= first {
        return;
    }
    // About a step a node. Each pixel starts at another phase, which turns bands into fine grain.
    let steps = clamp(ceil((last - first) * length(heading)), 1.0, 2048.0);
    let stride = (last - first) / steps;
    let phase = fract(dot(vec2f(id.xy), vec2f(0.7548777, 0.5698403)));
    var sum = vec4f(0.0);
    for (var step = 0.0; step < steps && sum.a < 0.995; step += 1.0) {
        let color = lattice_color(eye + heading * (first + (step + phase) * stride));
        if color.a > 0.0 {
            let alpha = 1.0 - pow(1.0 - min(color.a, 0.9999), stride * length(ray) / draw.width);
            sum += vec4f(min(color.rgb, vec3f(1.0)), 1.0) * alpha * (1.0 - sum.a);
        }
    }
    let pixel = id.y * draw.pitch + id.x;
    sum += (1.0 - sum.a) * vec4f(unpack2x16float(pixels[pixel].x), unpack2x16float(pixels[pixel].y));
    pixels[pixel] = vec2u(pack2x16float(sum.xy), pack2x16float(sum.zw));
}
