//! What the tests of all the crates share.

/// Makes each of these functions of a device into two tests: one on the CPU, and one on CUDA that `--ignored` runs.
#[macro_export]
macro_rules! on_both_backends {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use $crate::compute::{Backend, Device};

            #[test]
            fn cpu() {
                super::$name(&Device::cpu().stressed()).unwrap();
            }

            #[test]
            #[ignore = "needs CUDA"]
            fn cuda() {
                super::$name(&Device::open(Backend::Cuda, 0).unwrap().stressed()).unwrap();
            }
        }
    )+};
}

pub use on_both_backends;

use crate::data::{Bounds, Camera, Data, Field, Frame, Mesh, Points, SH_C0, Scalar, Splat, Splats, TetFlow, concat};
use glam::{DQuat, DVec2, DVec3, UVec2, UVec3, Vec3, Vec4};

pub fn random_vector(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| 2.0 * random.f32() - 1.0))
}

pub fn cloud(positions: Vec<Vec3>) -> Points {
    Points::new(DVec3::ZERO, positions)
}

/// Named after its type, with one to three components. Whole numbers use all their bits.
pub fn random_field(random: &mut fastrand::Rng, scalar: Scalar, rows: usize) -> Field {
    let components = random.usize(1..=3);
    let mut bytes = vec![0; rows * components * scalar.size()];
    random.fill(&mut bytes);
    if scalar.is_float() {
        for cell in bytes.chunks_mut(scalar.size()) {
            scalar.write(1e9 * random.f64(), cell);
        }
    }
    Field::from_bytes(format!("{scalar:?}"), scalar, components, bytes).unwrap()
}

/// Evenly spread points on the unit sphere, with their normals, in no spatial order.
pub fn sphere(count: usize) -> Points {
    let point = |n: usize| {
        let z = (2 * n + 1) as f64 / count as f64 - 1.0;
        let angle = n as f64 * 2.399_963_229_728_653;
        (DVec2::from_angle(angle) * (1.0 - z * z).sqrt()).extend(z).as_vec3()
    };
    let mut points: Vec<Vec3> = (0..count).map(point).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut points);
    cloud(points.clone()).with_normals(points).unwrap()
}

/// Two triangles for each cell of a grid of `sides` cells, whose vertices `place` puts. With `wraps`, it is closed.
fn grid_mesh(sides: UVec2, wraps: bool, place: impl Fn(DVec2) -> DVec3 + Sync) -> Mesh {
    let counts = sides + u32::from(!wraps);
    let number = |x: u32, y: u32| y % counts.y * counts.x + x % counts.x;
    let mut triangles = Vec::new();
    for y in 0..sides.y {
        for x in 0..sides.x {
            triangles.push(UVec3::new(number(x, y), number(x + 1, y), number(x + 1, y + 1)));
            triangles.push(UVec3::new(number(x, y), number(x + 1, y + 1), number(x, y + 1)));
        }
    }
    let fractions = |index: u32| UVec2::new(index % counts.x, index / counts.x).as_dvec2() / sides.as_dvec2();
    let vertices = Points::from_fn(counts.element_product() as usize, |index| place(fractions(index as u32)));
    Mesh::new(vertices.rounded(), triangles).unwrap()
}

/// Over the square from -1 to 1, facing up.
pub fn sheet_of(cells: u32, height: impl Fn(DVec2) -> f64 + Sync) -> Mesh {
    grid_mesh(UVec2::splat(cells), false, |at| (2.0 * at - 1.0).extend(height(2.0 * at - 1.0)))
}

/// Of radius 1 about z, facing outwards.
pub fn torus(around: u32, across: u32, tube: f64) -> Mesh {
    grid_mesh(UVec2::new(around, across), true, |at| {
        let [ring, section] = at.to_array().map(|turns| DVec2::from_angle(turns * std::f64::consts::TAU));
        (ring * (1.0 + tube * section.x)).extend(tube * section.y)
    })
}

/// A box that faces outwards.
pub fn cuboid(low: DVec3, high: DVec3) -> Mesh {
    let corners = Bounds { low, high }.corners();
    let faces = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];
    let triangles = faces.iter().flat_map(|&[a, b, c, d]| [UVec3::new(a, b, c), UVec3::new(a, c, d)]);
    Mesh::new(Points::from_fn(8, |index| corners[index]), triangles.collect()).unwrap()
}

/// The same vertices with other triangles.
pub fn with_triangles(mesh: &Mesh, change: impl FnOnce(&mut Vec<UVec3>)) -> Mesh {
    let mut triangles = mesh.triangles().host().unwrap().to_vec();
    change(&mut triangles);
    Mesh::new(mesh.vertices().clone(), triangles).unwrap()
}

pub fn inside_out(mesh: &Mesh) -> Mesh {
    with_triangles(mesh, |triangles| *triangles = triangles.iter().map(|t| UVec3::new(t.x, t.z, t.y)).collect())
}

/// Every triangle with corners of its own.
pub fn soup(mesh: &Mesh) -> Mesh {
    let corners: &[u32] = bytemuck::cast_slice(mesh.triangles().host().unwrap());
    let coordinates = mesh.vertices().coordinates().unwrap();
    let vertices = Points::from_fn(corners.len(), |index| coordinates.get(corners[index] as usize));
    Mesh::new(vertices, (0..corners.len() as u32 / 3).map(|face| UVec3::new(0, 1, 2) + 3 * face).collect()).unwrap()
}

pub fn joined(meshes: &[Mesh]) -> Mesh {
    let parts: Vec<Data> = meshes.iter().cloned().map(Data::Mesh).collect();
    let Ok(Data::Mesh(mesh)) = concat(&parts.iter().collect::<Vec<_>>(), &mut Vec::new()) else { unreachable!() };
    mesh
}

/// The cube from -1 to 1 as jittered tets, less the small cubes whose centres `keep` refuses.
pub fn cube_of_tets(cubes: u32, keep: impl Fn(DVec3) -> bool) -> (Vec<DVec3>, Vec<[u32; 4]>) {
    let side = cubes + 1;
    let size = 2.0 / f64::from(cubes);
    let mut random = fastrand::Rng::with_seed(2);
    let strides = [side * side, side, 1];
    let coords = |node: u32| UVec3::new(node / side / side, node / side % side, node % side);
    let exact = |node: u32| coords(node).as_dvec3() * size - 1.0;
    let firsts = (0..side.pow(3)).filter(|&node| coords(node).max_element() < cubes && keep(exact(node) + size / 2.0));
    let orders = [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]];
    let tets: Vec<[u32; 4]> = firsts
        .flat_map(|n| {
            orders.map(|[a, b]| [n, n + strides[a], n + strides[a] + strides[b], n + strides.iter().sum::<u32>()])
        })
        .collect();
    let mut uses = vec![0; side.pow(3) as usize];
    for &corner in tets.as_flattened().iter() {
        uses[corner as usize] += 1;
    }
    let jitter = |node: u32| {
        exact(node) + random_vector(&mut random).as_dvec3() * if uses[node as usize] == 24 { 0.15 * size } else { 0.0 }
    };
    ((0..side.pow(3)).map(jitter).collect(), tets)
}

/// `field` takes a position and a time.
pub fn flow_on(
    (points, tets): (Vec<DVec3>, Vec<[u32; 4]>),
    times: &[f64],
    field: impl Fn(DVec3, f64) -> DVec3,
) -> TetFlow {
    let mut frames = Vec::new();
    for &time in times {
        let velocities: Vec<DVec3> = points.iter().map(|&point| field(point, time)).collect();
        frames.push((time, Frame::new(&velocities).unwrap()));
    }
    TetFlow::new(points, tets).unwrap().with_frames_in_memory(frames).unwrap()
}

pub fn round_splat(position: DVec3, scale: f32, opacity: f32, color: Vec3) -> Splat {
    Splat {
        position,
        log_scale: Vec3::splat(scale.ln()),
        rotation: Vec4::X,
        opacity,
        harmonics: [(color - 0.5) / SH_C0; 16],
    }
}

pub fn splats_of(splats: &[Splat], degree: u32) -> Splats {
    Splats::from_fn(splats.len(), degree, |index| splats[index], &mut Vec::new()).unwrap()
}

/// Splats of all shapes in the cube from -1 to 1.
pub fn random_splats(count: usize) -> Vec<Splat> {
    let random = &mut fastrand::Rng::with_seed(3);
    let splat = |_| Splat {
        position: random_vector(random).as_dvec3(),
        log_scale: 1.5 * random_vector(random) - 3.5,
        rotation: random_vector(random).extend(random.f32()),
        opacity: random.f32(),
        harmonics: std::array::from_fn(|n| random_vector(random) * if n == 0 { 1.5 } else { 0.2 }),
    };
    (0..count).map(splat).collect()
}

/// Looks along z at the origin, which falls on the centre of pixel (32, 24).
pub fn camera_at(distance: f64) -> Camera {
    Camera::centered(DVec3::NEG_Z * distance, DQuat::IDENTITY, DVec2::splat(60.0), UVec2::new(65, 49))
}

/// The root of the checkout in which the tests are run.
pub fn repository() -> std::path::PathBuf {
    let here = std::env::current_dir().unwrap();
    here.ancestors().find(|folder| folder.join("kernels").is_dir()).expect("tests run in the checkout").into()
}

/// A file as version 1 of its format had it.
pub fn fixture(name: impl AsRef<std::path::Path>) -> std::path::PathBuf {
    repository().join("tests/fixtures/1").join(name)
}

/// Keeps a generated file for `scripts/fuzz` to start from, if that asks for them.
pub fn keep_sample(name: &str, bytes: &[u8]) {
    if let Some(folder) = std::env::var_os("TETRASCOPE_TEST_SAMPLES") {
        let path = std::path::Path::new(&folder).join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
}
