// From the nodes of a cut to projected splats, as in `kernels/splats/project.cu` and `lens.h`.

struct Lens {
    rows: array<Triple, 3>,
    eye: Triple,
    fx: f32,
    fy: f32,
    cx: f32,
    cy: f32,
    slope_x: f32,
    slope_y: f32,
    near: f32,
    nearest: f32,
    parallel: f32,
    width: u32,
    height: u32,
}

struct ProjectParams {
    planes: array<vec4f, 6>,
    lens: Lens,
    viewpoint: Viewpoint,
    now_ms: u32,
    antialiased: u32,
    by_height: u32,
    first: u32,
    count: u32,
    degree: u32,
    storage: u32,
}

const FLAT = 0u;
const POOL = 2u;
const FADE_MS = 150.0;
const BLUR = 0.3;

struct Gaussian {
    position: vec3f,
    opacity: f32,
    // Pairs of 16 bits: the rotation, the log scales and the height.
    packed: vec4u,
}

@group(0) @binding(0) var<storage, read> params: ProjectParams;
@group(0) @binding(3) var<storage, read> gaussians: array<Gaussian>;
@group(0) @binding(4) var<storage, read> harmonics: array<vec2u>;
@group(0) @binding(5) var<storage, read> cut: array<u32>;
@group(0) @binding(6) var<storage, read_write> projected_splats: array<ProjectedSplat>;
@group(0) @binding(7) var<storage, read_write> keys: array<u32>;
// The splats that are seen, their pairs, and whether those overflowed.
@group(0) @binding(8) var<storage, read_write> totals: array<atomic<u32>, 3>;

struct Shape {
    position: vec3f,
    opacity: f32,
    scale: vec3f,
    // w, x, y, z.
    rotation: vec4f,
}

fn signed_pair(word: u32) -> vec2f {
    return vec2f(bitcast<vec2i>(vec2u(word << 16u, word)) >> vec2u(16u));
}

fn unit(rotation: vec4f) -> vec4f {
    return rotation * inverseSqrt(max(dot(rotation, rotation), 1e-20));
}

fn shape_of(stored: Gaussian) -> Shape {
    let scale = exp(vec3f(signed_pair(stored.packed.z), signed_pair(stored.packed.w).x) / 1024.0);
    let rotation = unit(vec4f(signed_pair(stored.packed.x), signed_pair(stored.packed.y)));
    return Shape(stored.position, stored.opacity, scale, rotation);
}

fn blended(parent: Shape, child: Shape, t: f32) -> Shape {
    let start = select(parent.rotation, -parent.rotation, dot(parent.rotation, child.rotation) < 0.0);
    let position = parent.position + (child.position - parent.position) * t;
    let rotation = unit(mix(start, child.rotation, t));
    return Shape(position, mix(parent.opacity, child.opacity, t), mix(parent.scale, child.scale, t), rotation);
}

// Each column is one standard deviation long.
fn axes_of(shape: Shape) -> mat3x3f {
    let w = shape.rotation.x;
    let x = shape.rotation.y;
    let y = shape.rotation.z;
    let z = shape.rotation.w;
    return mat3x3f(
        vec3f(1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)) * shape.scale.x,
        vec3f(2.0 * (x * y - w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + w * x)) * shape.scale.y,
        vec3f(2.0 * (x * z + w * y), 2.0 * (y * z - w * x), 1.0 - 2.0 * (x * x + y * y)) * shape.scale.z);
}

// Three words hold four coefficients.
fn four_terms(word: u32, basis: vec4f) -> vec3f {
    let a = unpack_halves(harmonics[word]);
    let b = unpack_halves(harmonics[word + 1u]);
    let c = unpack_halves(harmonics[word + 2u]);
    return mat4x3f(a.xyz, vec3f(a.w, b.xy), vec3f(b.zw, c.x), c.yzw) * basis;
}

fn color_of(slot: u32, direction: vec3f) -> vec3f {
    let degree = params.degree;
    if degree == 0u {
        return 0.5 + 0.2820948 * unpack_halves(harmonics[slot]).xyz;
    }
    let word = slot * ((3u * (degree + 1u) * (degree + 1u) + 3u) / 4u);
    let x = direction.x;
    let y = direction.y;
    let z = direction.z;
    var color = 0.5 + four_terms(word, vec4f(0.2820948, 0.4886025 * vec3f(-y, z, -x)));
    if degree == 1u {
        return color;
    }
    let xx = x * x;
    let yy = y * y;
    let zz = z * z;
    let ninth = 0.5462742 * (xx - yy);
    color += four_terms(word + 3u,
        vec4f(1.0925484 * x * y, -1.0925484 * y * z, 0.3153916 * (2.0 * zz - xx - yy), -1.0925484 * x * z));
    if degree == 2u {
        return color + ninth * unpack_halves(harmonics[word + 6u]).xyz;
    }
    let tilt = -0.4570458 * (4.0 * zz - xx - yy);
    color += four_terms(word + 6u, vec4f(ninth, -0.5900436 * y * (3.0 * xx - yy), 2.8906114 * x * y * z, tilt * y));
    let zonal = 0.3731763 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy);
    return color + four_terms(word + 9u, vec4f(zonal, tilt * x, 1.4453057 * z * (xx - yy), -0.5900436 * x * (xx - 3.0 * yy)));
}

fn height_color(height: u32, own: vec3f) -> vec3f {
    let hue = 4.2 - 0.3927 * f32(height % 16u);
    return (0.55 + 0.45 * cos(hue - vec3f(0.0, 2.094, 4.189))) * (0.45 + 0.55 * saturate(dot(own, vec3f(0.333))));
}

// 1 draws the node itself, and 0 its parent.
fn blend_weight(node: Node, parent: Node) -> f32 {
    let eye = vector(params.viewpoint.eye);
    let limit = params.viewpoint.limit;
    let above = size_of(parent, eye, params.viewpoint.parallel);
    let start = max(above / 2.0, size_of(node, eye, params.viewpoint.parallel));
    var t = 1.0;
    if above <= 2.0 * limit && above > start {
        t = max(0.0, 1.0 - max(0.0, limit - start) / (above - start));
    }
    if params.storage == POOL {
        t = min(t, f32(params.now_ms - pages[parent.first_child / PAGE_NODES].arrived_ms) / FADE_MS);
    }
    return t;
}

fn is_clipped_away(offset: vec3f) -> bool {
    let point = vec4f(offset, 1.0);
    let first = point * mat3x4f(params.planes[0], params.planes[1], params.planes[2]);
    let second = point * mat3x4f(params.planes[3], params.planes[4], params.planes[5]);
    return any(min(first, second) < vec3f(0.0));
}

// All but the colour and the blending. Its opacity is zero if it cannot be drawn.
fn flattened(shape: Shape, offset: vec3f, depth: f32) -> ProjectedSplat {
    let right = vector(params.lens.rows[0]);
    let down = vector(params.lens.rows[1]);
    let forward = vector(params.lens.rows[2]);
    let focal = vec2f(params.lens.fx, params.lens.fy);
    let steepest = vec2f(params.lens.slope_x, params.lens.slope_y);
    let shrink = 1.0 / select(depth, params.lens.parallel, params.lens.parallel > 0.0);
    let place = vec2f(dot(right, offset), dot(down, offset)) * shrink;
    let slope = clamp(place, -steepest, steepest);
    let axes = axes_of(shape);
    let a = ((right - forward * slope.x) * (focal.x * shrink)) * axes;
    let b = ((down - forward * slope.y) * (focal.y * shrink)) * axes;
    let normal = cross(a, b);
    let sharp = dot(normal, normal);
    let blurred = sharp + BLUR * (dot(a, a) + dot(b, b) + BLUR);
    var opacity = shape.opacity * select(1.0, sqrt(max(sharp / blurred, 2.5e-5)), params.antialiased != 0u);
    opacity = select(0.0, min(opacity, 6e4), opacity >= FAINTEST && blurred < 1e30);
    let curve = vec3f(dot(b, b) + BLUR, -dot(a, b), dot(a, a) + BLUR) / blurred;
    let center = focal * place + vec2f(params.lens.cx, params.lens.cy);
    return ProjectedSplat(center, curve.x, curve.y, curve.z, 0u, pack2x16float(vec2f(0.0, opacity)), 0u);
}

// Returns the splat's key.
fn project(item: u32) -> u32 {
    var slot = item;
    if params.storage != FLAT {
        slot = cut[item];
    }
    let stored = gaussians[slot];
    var shape = shape_of(stored);
    var parent = NONE;
    var blending = vec2f(1.0);
    if params.storage != FLAT && slot != 0u {
        let node = nodes[slot];
        parent = slot_of(node.parent, params.storage == POOL);
        let above = nodes[parent];
        blending = vec2f(blend_weight(node, above), 1.0 / f32(above.children));
        if blending.x < 1.0 {
            shape = blended(shape_of(gaussians[parent]), shape, blending.x);
        }
    }

    let offset = shape.position - vector(params.lens.eye);
    let forward = vector(params.lens.rows[2]);
    let depth = dot(forward, offset);
    if !(depth > params.lens.near) || is_clipped_away(offset) {
        return NONE;
    }
    var splat = flattened(shape, offset, depth);
    if splat.blue_opacity == 0u {
        return NONE;
    }
    let size = vec2u(params.lens.width, params.lens.height);
    let ellipse = ellipse_of(splat, size);
    var tiles = 0u;
    for (var row = ellipse.rows.x; row < ellipse.rows.y; row++) {
        let columns = columns_in(ellipse, row, size);
        tiles += columns.y - columns.x;
    }
    if tiles == 0u {
        return NONE;
    }

    let direction = select(normalize(offset), forward, params.lens.parallel > 0.0);
    var color = color_of(slot, direction);
    if blending.x < 1.0 {
        color = mix(color_of(parent, direction), color, blending.x);
    }
    if params.by_height != 0u {
        color = height_color(stored.packed.w >> 16u, color);
    }
    color = clamp(color, vec3f(0.0), vec3f(1e3));
    splat.red_green = pack2x16float(color.xy);
    splat.blue_opacity |= pack2x16float(vec2f(color.z, 0.0));
    splat.blend_share = pack2x16float(blending);
    projected_splats[params.first + item] = splat;
    return (code_of_tiles(tiles) << KEY_BITS) | depth_key(depth, params.lens.nearest);
}

var<workgroup> group_totals: array<atomic<u32>, 2>;

@compute @workgroup_size(256)
fn main(thread: Thread) {
    let item = item_of(thread);
    if item < params.count {
        let key = project(item);
        keys[params.first + item] = key;
        if key != NONE {
            atomicAdd(&group_totals[0], 1u);
            atomicAdd(&group_totals[1], tiles_of_key(key));
        }
    }
    workgroupBarrier();
    let pairs = atomicLoad(&group_totals[1]);
    if thread.lane == 0u && pairs > 0u {
        atomicAdd(&totals[0], atomicLoad(&group_totals[0]));
        if atomicAdd(&totals[1], pairs) > ~pairs {
            atomicStore(&totals[2], 1u);
        }
    }
}
