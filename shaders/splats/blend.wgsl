// Blends a tile's splats from front to back. They are staged 256 at a time, and each patch of 8 x 4 pixels paints only
// those that may touch it.

struct BlendParams {
    size: vec2u,
    pitch: u32,
    nearest: f32,
    is_occluded: u32,
    is_first: u32,
    is_last: u32,
}

@group(0) @binding(0) var<storage, read> params: BlendParams;
@group(0) @binding(1) var<storage, read> projected_splats: array<ProjectedSplat>;
@group(0) @binding(2) var<storage, read> depth_keys: array<u32>;
@group(0) @binding(3) var<storage, read> pair_keys: array<u32>;
@group(0) @binding(4) var<storage, read> pair_splats: array<u32>;
@group(0) @binding(5) var<storage, read> starts: array<u32>;
@group(0) @binding(6) var<storage, read> occluders: array<f32>;
@group(0) @binding(7) var<storage, read_write> image: array<vec2u>;
// Colour and light from batch to batch, and whether any pixel can still change.
@group(0) @binding(8) var<storage, read_write> progress: array<vec4f>;
@group(0) @binding(9) var<storage, read_write> unfinished: atomic<u32>;

const STRONGEST = 0.99;
const LEAST_LIGHT = 1e-3;

// The centre, the logarithm of the opacity, and the blend weight.
var<workgroup> places: array<vec4f, 256>;
// The three factors of the power of two, and one over the number of siblings.
var<workgroup> curves: array<vec4f, 256>;
// The colour as halves, and the depth key.
var<workgroup> shades: array<vec2u, 256>;
var<workgroup> depths: array<u32, 256>;
// For each patch, eight words with a bit for each staged splat that may touch it.
var<workgroup> touching: array<atomic<u32>, 64>;
// The last round after which a pixel was still open.
var<workgroup> open_after: atomic<u32>;
var<workgroup> goes_on: u32;

fn stage(lane: u32, pair: u32) {
    let index = pair_splats[pair];
    let splat = projected_splats[index];
    let blending = unpack2x16float(splat.blend_share);
    places[lane] = vec4f(splat.center, log2(unpack2x16float(splat.blue_opacity).y), blending.x);
    curves[lane] = vec4f(-0.7213475 * vec3f(splat.xx, 2.0 * splat.xy, splat.yy), blending.y);
    shades[lane] = vec2u(splat.red_green, splat.blue_opacity);
    if params.is_occluded != 0u {
        depths[lane] = depth_keys[index] & KEY_MASK;
    }
    for (var patches = pair_keys[pair] >> KEY_BITS; patches != 0u; patches &= patches - 1u) {
        atomicOr(&touching[firstTrailingBit(patches) * 8u + lane / 32u], 1u << (lane % 32u));
    }
}

fn alpha_of(staged: u32, center: vec2f) -> f32 {
    let place = places[staged];
    let curve = curves[staged];
    let d = center - place.xy;
    var alpha = min(exp2(place.z + (curve.x * d.x + curve.y * d.y) * d.x + curve.z * d.y * d.y), STRONGEST);
    if place.w < 1.0 {
        alpha = mix(1.0 - pow(1.0 - alpha, curve.w), alpha, place.w);
    }
    return select(alpha, 0.0, alpha < FAINTEST);
}

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let own_patch = thread.lane / 32u;
    let in_tile = vec2u(own_patch % 2u * 8u + thread.lane % 8u, own_patch / 2u * 4u + thread.lane % 32u / 8u);
    let at = thread.group.xy * TILE_SIDE + in_tile;
    let center = vec2f(at) + 0.5;
    let index = at.y * params.pitch + at.x;
    let is_inside = all(at < params.size);
    let is_occluded = params.is_occluded != 0u;
    var occluder = NONE;
    var pixel = vec4f(0.0, 0.0, 0.0, 1.0);
    if is_inside && is_occluded {
        occluder = depth_key(occluders[index], params.nearest);
    }
    if is_inside && params.is_first == 0u {
        pixel = progress[index];
    }

    let tile = thread.group.y * ((params.size.x + TILE_SIDE - 1u) / TILE_SIDE) + thread.group.x;
    let end = starts[tile + 1u];
    var is_open = is_inside;
    for (var first = starts[tile]; first < end; first += GROUP_SIZE) {
        if first + thread.lane < end {
            stage(thread.lane, first + thread.lane);
        }
        workgroupBarrier();
        for (var word = 0u; word < 8u && is_open; word++) {
            for (var bits = atomicLoad(&touching[own_patch * 8u + word]); bits != 0u; bits &= bits - 1u) {
                let staged = word * 32u + firstTrailingBit(bits);
                if is_occluded && depths[staged] > occluder {
                    is_open = false;
                    break;
                }
                let weight = alpha_of(staged, center) * pixel.w;
                pixel += vec4f(unpack_halves(shades[staged]).rgb, -1.0) * weight;
            }
            is_open &= pixel.w > LEAST_LIGHT;
        }
        if is_open {
            atomicStore(&open_after, first + 1u);
        }
        workgroupBarrier();
        if thread.lane < 64u {
            atomicStore(&touching[thread.lane], 0u);
        }
        if thread.lane == 0u {
            goes_on = u32(atomicLoad(&open_after) == first + 1u);
        }
        if workgroupUniformLoad(&goes_on) == 0u {
            break;
        }
    }

    if is_inside {
        image[index] = pack_halves(vec4f(pixel.rgb, 1.0 - pixel.w));
    }
    if is_inside && params.is_last == 0u {
        progress[index] = pixel;
        if is_open {
            atomicStore(&unfinished, 1u);
        }
    }
}
