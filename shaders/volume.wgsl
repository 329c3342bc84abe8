// Marches a ray for each pixel through a lattice, and adds it behind what the transparency buffer has so far. The ray
// ends at the present peeled layer, or at the opaque depth.

// The ray starts at the previous peeled layer.
const STARTS_AT_PREVIOUS = 1u;
// `fronts` are lowered to the distance at which the volume is half opaque.
const FINDS_FRONTS = 2u;
// The pages of a large lattice are marched twice, upwards and then downwards, and each ray takes part in one of the two.
const ONLY_RISING_RAYS = 4u;
const ONLY_FALLING_RAYS = 8u;

struct VolumeParams {
    lattice: LatticeParams,
    lattice_from_camera: mat4x4f,
    // The thickness that an opacity stands for.
    unit_thickness: f32,
    flags: u32,
}

@group(1) @binding(0) var<uniform> params: VolumeParams;
@group(0) @binding(3) var opaque: texture_depth_multisampled_2d;
@group(0) @binding(4) var previous: texture_depth_2d;
@group(0) @binding(5) var present: texture_depth_2d;
@group(0) @binding(6) var<storage, read_write> transparency: array<vec2u>;
@group(0) @binding(7) var<storage, read_write> fronts: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= vec2u(draw.size)) {
        return;
    }
    let slope = (vec2f(id.xy) + 0.5 - draw.center) / draw.focal;
    let start = vec3f(slope * draw.parallel, 0.0);
    let ray = vec3f(select(slope, vec2f(0.0), draw.parallel > 0.0), 1.0);
    let eye = (params.lattice_from_camera * vec4f(start, 1.0)).xyz;
    let heading = (params.lattice_from_camera * vec4f(ray, 0.0)).xyz;
    let inverse = 1.0 / select(heading, vec3f(1e-20), heading == vec3f(0.0));
    let lattice = params.lattice;
    let axis = lattice.page.axis;
    let rises = heading[axis] >= 0.0;
    if (params.flags & select(ONLY_RISING_RAYS, ONLY_FALLING_RAYS, rises)) != 0u {
        return;
    }
    let low = -eye * inverse;
    let high = (vec3f(lattice.counts - 1u) - eye) * inverse;
    let entries = min(low, high);
    let exits = max(low, high);
    var first = max(max(entries.x, entries.y), max(entries.z, draw.near));
    var last = min(min(exits.x, exits.y), min(exits.z, distance_of(textureLoad(opaque, id.xy, 0))));
    if (params.flags & STARTS_AT_PREVIOUS) != 0u {
        first = max(first, distance_of(textureLoad(previous, id.xy, 0)));
    }
    last = min(last, distance_of(textureLoad(present, id.xy, 0)));
    for (var n = 0u; n < 6u; n++) {
        let height = dot(draw.planes[n], vec4f(start, 1.0));
        let rise = dot(draw.planes[n].xyz, ray);
        if rise > 0.0 {
            first = max(first, -height / rise);
        } else if rise < 0.0 {
            last = min(last, -height / rise);
        } else if height < 0.0 {
            return;
        }
    }
    if last <= first {
        return;
    }

    // About a step a node. Each pixel starts at another phase, which turns bands into fine grain.
    let steps = clamp(ceil((last - first) * length(heading)), 1.0, 2048.0);
    let stride = (last - first) / steps;
    let phase = fract(dot(vec2f(id.xy), vec2f(0.7548777, 0.5698403)));
    let pixel = id.y * draw.pitch + id.x;
    var sum = unpack_halves(transparency[pixel]);
    var halfway = first;
    let was_half_opaque = sum.a >= 0.5;
    // Only the steps near the page, with room for rounding.
    let page_ends = (vec2f(f32(lattice.page.first_layer) - 1.0, f32(lattice.page.last_layer) + 1.0) - eye[axis]) * inverse[axis];
    let first_step = clamp(floor((min(page_ends.x, page_ends.y) - first) / stride) - 1.0, 0.0, steps);
    let end_step = min(ceil((max(page_ends.x, page_ends.y) - first) / stride) + 1.0, steps);
    for (var step = first_step; step < end_step && sum.a < 0.995; step += 1.0) {
        let z = first + (step + phase) * stride;
        let coords = eye + heading * z;
        if !is_on_page(coords) {
            continue;
        }
        let color = lattice_color(coords, USUAL_WEIGHT);
        if color.a > 0.0 {
            halfway = select(halfway, z, sum.a < 0.5);
            let alpha = 1.0 - pow(1.0 - min(color.a, 0.9999), stride * length(ray) / params.unit_thickness);
            sum = over(sum, vec4f(min(color.rgb, vec3f(1.0)), 1.0) * alpha);
        }
    }
    transparency[pixel] = pack_halves(sum);
    let is_last_page = select(lattice.page.first_layer == 0u, lattice.page.last_layer + 1u == lattice.counts[axis], rises);
    let is_paged = (params.flags & (ONLY_RISING_RAYS | ONLY_FALLING_RAYS)) != 0u;
    let finds_front = !is_paged || (!was_half_opaque && (sum.a >= 0.5 || is_last_page));
    if (params.flags & FINDS_FRONTS) != 0u && finds_front {
        fronts[pixel] = min(fronts[pixel], halfway);
    }
}
