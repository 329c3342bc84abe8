// Clouds by compute, which is far quicker than the rasteriser for many small points (Schütz et al., 2021).
// One pass finds each pixel's nearest depth, and a second writes the colour of the point that has it.
struct PointsParams {
    count: u32,
    has_normals: u32,
    // In the data's units. Near points grow to it, which closes the gaps.
    diameter: f32,
}

@group(1) @binding(0) var<uniform> params: PointsParams;
@group(0) @binding(1) var<storage, read_write> pixels: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> positions: array<f32>;
@group(0) @binding(3) var<storage, read> normals: array<f32>;
@group(0) @binding(4) var<storage, read> paints: array<u32>;

fn local_point(index: u32) -> vec3f {
    return vec3f(positions[3u * index], positions[3u * index + 1u], positions[3u * index + 2u]);
}

fn is_drawn(index: u32) -> bool {
    return index < params.count && !(draw.mapping == BY_CLASS && is_hidden_class(bitcast<f32>(paints[index])));
}

// The square of pixels that a point covers, as its first and its end; empty if the point is not seen.
fn covered(seen: vec3f) -> vec4u {
    let width = round(max(draw.width, min(params.diameter * draw.focal.y / divisor(seen.z), 4.0 * draw.width)));
    let first = round(to_pixel(seen) - width / 2.0);
    let square = clamp(vec4f(first, first + width), vec4f(0.0), draw.size.xyxy);
    return select(vec4u(0u), vec4u(square), seen.z > draw.near && depth_of(seen.z) > 0.0 && !is_clipped(seen));
}

@compute @workgroup_size(256)
fn find_depths(@builtin(global_invocation_id) id: vec3u) {
    if !is_drawn(id.x) {
        return;
    }
    let seen = to_camera(local_point(id.x));
    let square = covered(seen);
    let depth = bitcast<u32>(depth_of(seen.z));
    for (var y = square.y; y < square.w; y++) {
        for (var x = square.x; x < square.z; x++) {
            let pixel = 2u * (y * draw.pitch + x);
            if atomicLoad(&pixels[pixel]) < depth {
                atomicMax(&pixels[pixel], depth);
            }
        }
    }
}

fn point_color(index: u32, seen: vec3f) -> vec3f {
    var color = draw.color.rgb;
    if draw.coloring != SOLID {
        color = base_color(unpack4x8unorm(paints[index]).rgb, value_at(local_point(index), bitcast<f32>(paints[index])));
    }
    if params.has_normals != 0u {
        let local = vec3f(normals[3u * index], normals[3u * index + 1u], normals[3u * index + 2u]);
        let normal = normalize((draw.camera_from_local * vec4f(local, 0.0)).xyz);
        let to_eye = towards_eye(seen);
        if is_number(normal.x) {
            // The back of a point is dimmer, which shows how its normal is oriented.
            let back = dot(normal, to_eye) < 0.0;
            color = lit(color, select(normal, -normal, back), to_eye) * select(1.0, 0.55, back);
        }
    }
    return color;
}

@compute @workgroup_size(256)
fn write_colors(@builtin(global_invocation_id) id: vec3u) {
    if !is_drawn(id.x) {
        return;
    }
    let seen = to_camera(local_point(id.x));
    let square = covered(seen);
    // The two passes may round differently, so a few units in the last place count as equal.
    let depth = bitcast<u32>(depth_of(seen.z)) + 4u;
    var color = 0u;
    for (var y = square.y; y < square.w; y++) {
        for (var x = square.x; x < square.z; x++) {
            let pixel = 2u * (y * draw.pitch + x);
            if atomicLoad(&pixels[pixel]) <= depth {
                if color == 0u {
                    color = pack4x8unorm(vec4f(point_color(id.x, seen), 1.0));
                }
                atomicMax(&pixels[pixel + 1u], color);
            }
        }
    }
}
