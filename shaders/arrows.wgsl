// Velocities as flat arrows that face the eye: six vertices for a shaft, and three for a head.

struct ArrowsParams {
    // From a velocity to a length in the data's units.
    scale: f32,
    // Each is drawn this much nearer than it is, so that it shows on a slice.
    lift: f32,
}

@group(1) @binding(0) var<uniform> params: ArrowsParams;
// Each arrow's middle, and then its velocity.
@group(0) @binding(1) var<storage, read> vectors: array<f32>;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) speed: f32,
}

fn vector(index: u32) -> vec3f {
    return vec3f(vectors[3u * index], vectors[3u * index + 1u], vectors[3u * index + 2u]);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varying {
    let middle = vector(index / 9u * 2u);
    let velocity = vector(index / 9u * 2u + 1u);
    // Lengths follow the root of the speed, or the slow parts of a flow would show nothing.
    let half = velocity / sqrt(max(length(velocity), 1e-30)) * params.scale / 2.0;
    let tail = to_camera(middle - half);
    let tip = to_camera(middle + half);
    let run = to_pixel(tip) - to_pixel(tail);
    if min(tail.z, tip.z) < draw.near || length(run) < 1.0 || is_clipped(to_camera(middle)) {
        return Varying(vec4f(0.0), 0.0);
    }
    let head = min(0.45 * length(run), 6.0 * draw.width);
    let neck = 1.0 - head / length(run);
    // Along the arrow from 0 to 1, and across it in pixels.
    var place = (corner_of_six(index % 9u) - vec2f(0.0, 0.5)) * vec2f(neck, min(draw.width, 0.4 * head));
    if index % 9u >= 6u {
        place = array(vec2f(neck, -0.42 * head), vec2f(neck, 0.42 * head), vec2f(1.0, 0.0))[index % 9u - 6u];
    }
    let at = shifted(mix(tail, tip, place.x), normalize(vec2f(-run.y, run.x)) * place.y);
    return Varying(to_clip(at + towards_eye(at) * params.lift), length(velocity));
}

@fragment
fn fragment(in: Varying) -> @location(0) vec4f {
    return vec4f(base_color(draw.color.rgb, in.speed), 1.0);
}
