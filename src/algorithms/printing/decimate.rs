//! Decimation on the device, in rounds of independent edge collapses; see `kernels/decimate/collapse.cu`.
//!
//! A round lets only the cheaper proposals compete, and no more of them than are still needed, so the order stays close
//! to that of a queue. Vertices that remain keep their place and their values.

use crate::geometry::mesh::without_unused_vertices;
use glam::{UVec3, Vec2, Vec3};
use tetrascope_core::compute::kernels::{self, CLAIM_PASSES, ColorQuadric, Quadric, TexCoord};
use tetrascope_core::compute::{Argument, Buffer, Device, Ptr, kernel_struct, launch};
use tetrascope_core::data::{Mesh, Texture, Warnings};
use tetrascope_core::error::{Result, ensure};

/// The shares of the proposals that compete: far from the goal, near it, and at the least.
const EARLY_SHARE: f64 = 0.7;
const LATE_SHARE: f64 = 0.35;
const LEAST_SHARE: f64 = 0.02;
/// The goal is near within this factor.
const NEAR: usize = 4;
const SAMPLED_COSTS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Goal {
    /// At most this many, where the topology allows it.
    Triangles(usize),
    /// As few as leave every vertex within this distance.
    Error(f64),
}

/// Each vertex's corners; see `Fans` in `kernels/decimate/ring.h`.
struct Fans {
    starts: Buffer<u32>,
    corners: Buffer<u32>,
}

struct Decimator<'a> {
    device: &'a Device,
    positions: Buffer<Vec3>,
    triangles: Buffer<UVec3>,
    scale: f32,
    fans: Fans,
    /// Those that remain.
    faces: Buffer<u32>,
    vertices: Buffer<u32>,
    quadrics: Buffer<Quadric>,
    colors: Option<Buffer<u32>>,
    color_quadrics: Option<Buffer<ColorQuadric>>,
    coordinates: Option<Buffer<[Vec2; 3]>>,
    images: Option<Buffer<u32>>,
    first_removed: Option<Buffer<u32>>,
    next_removed: Option<Buffer<u32>>,
    max_error: f32,
    is_strict: bool,
    targets: Buffer<u32>,
    costs: Buffer<f32>,
    changed_in: Buffer<u32>,
    claims: Buffer<u64>,
    round: u32,
}

/// The triangles between the first vertices of each place, and the indices of those that have not collapsed by that.
fn welded(
    device: &Device,
    positions: &Buffer<Vec3>,
    triangles: &Buffer<UVec3>,
) -> Result<(Buffer<UVec3>, Buffer<u32>)> {
    let slots = device.filled((2 * positions.len()).next_power_of_two(), 0xFF)?;
    let table = kernel_struct!(PositionTable { positions, slots, mask: (slots.len() - 1) as u32 });
    let own_slots = device.buffer(positions.len())?;
    launch!(device, positions.count(), weld_insert { table, own_slots })?;
    let triangles = device.gather(&device.gather(&slots, &own_slots)?, &triangles.cast())?.cast::<UVec3>();
    let flags = device.buffer(triangles.len())?;
    launch!(device, flags.count(), flag_distinct_corners { triangles, flags })?;
    let whole = device.compact(&flags)?;
    Ok((device.gather(&triangles, &whole)?, whole))
}

impl Fans {
    fn of(device: &Device, triangles: &Buffer<UVec3>, faces: &Buffer<u32>, vertex_count: usize) -> Result<Self> {
        let starts = device.filled(vertex_count + 1, 0)?;
        let ranks = device.buffer(faces.len())?;
        let corners = device.buffer(3 * faces.len())?;
        launch!(device, faces.count(), fans_count { triangles, faces, counts: starts, ranks })?;
        device.scan(&starts)?;
        launch!(device, faces.count(), fans_fill { triangles, faces, starts, ranks, corners })?;
        Ok(Self { starts, corners })
    }
}

impl<'a> Decimator<'a> {
    fn new(device: &'a Device, mesh: &Mesh, goal: Goal) -> Result<Self> {
        let positions = mesh.vertices().positions().on(device)?;
        let count = positions.count();
        let (triangles, sources) = welded(device, &positions, &mesh.triangles().on(device)?)?;
        ensure!(!triangles.is_empty(), "every triangle has collapsed");
        let faces = device.count_up(triangles.count())?;
        // The quadrics are sums over the first fans, which a stable sort puts in a fixed order.
        let starts = Fans::of(device, &triangles, &faces, positions.len())?.starts;
        let [_, corners] = device.sort(&triangles.cast(), None, count.ilog2() + 1)?;
        // Strays would spoil the box of all the vertices.
        let size =
            crate::geometry::without_strays(Default::default(), &device.sample(mesh.vertices().positions(), 4096)?)
                .size();
        let colors = mesh.vertices().colors().map(|colors| colors.on(device)).transpose()?;
        let texture = mesh.texture().map(|texture| texture.select(&sources.into())).transpose()?;
        let max_error = if let Goal::Error(error) = goal { Some(error as f32) } else { None };
        let decimator = Self {
            device,
            scale: Some(1.0 / size.length() as f32).filter(|scale| scale.is_normal()).unwrap_or(1.0),
            fans: Fans { starts, corners },
            vertices: device.count_up(count)?,
            quadrics: device.buffer(count)?,
            color_quadrics: colors.as_ref().map(|_| device.buffer(count)).transpose()?,
            colors,
            coordinates: texture.as_ref().map(|texture| device.upload(texture.coordinates().host()?)).transpose()?,
            images: texture.as_ref().map(|texture| texture.face_images().on(device)).transpose()?,
            first_removed: max_error.map(|_| device.filled(faces.len(), 0xFF)).transpose()?,
            next_removed: max_error.map(|_| device.buffer(count)).transpose()?,
            max_error: max_error.unwrap_or(0.0),
            is_strict: true,
            targets: device.filled(count, 0xFF)?,
            costs: device.buffer(count)?,
            changed_in: device.filled(count, 0)?,
            claims: device.buffer(count)?,
            round: 0,
            positions,
            triangles,
            faces,
        };
        launch!(device, count, quadrics_start { job: decimator.job() })?;
        Ok(decimator)
    }

    fn mesh(&self) -> kernels::Fans<'_> {
        let Fans { starts, corners } = &self.fans;
        kernels::Fans {
            positions: self.positions.ptr(),
            triangles: self.triangles.ptr(),
            starts: starts.ptr(),
            corners: corners.ptr(),
            scale: self.scale,
        }
    }

    fn job(&self) -> kernels::Decimation<'_> {
        let coordinates = self.coordinates.as_ref().map_or(Ptr::NULL, |all| all.ptr().cast::<TexCoord>());
        kernels::Decimation {
            mesh: self.mesh(),
            map: kernels::TextureMap { coordinates, images: self.images.argument() },
            quadrics: self.quadrics.ptr(),
            colors: self.colors.argument(),
            color_quadrics: self.color_quadrics.argument(),
            first_removed: self.first_removed.argument(),
            next_removed: self.next_removed.argument(),
            max_error: self.max_error,
            is_strict: self.is_strict.into(),
        }
    }

    fn proposals(&self) -> kernels::Proposals<'_> {
        kernel_struct!(Proposals {
            targets: self.targets,
            costs: self.costs,
            changed_in: self.changed_in,
            claims: self.claims,
            round: self.round
        })
    }

    /// The vertices whose proposals compete: a `share` of all, or about `needed` if that is fewer.
    fn candidates(&self, share: f64, needed: usize) -> Result<Buffer<u32>> {
        let Self { device, vertices, .. } = self;
        let listed_costs = device.buffer(vertices.len())?;
        let kernel =
            kernel_struct!(collapse_propose { job: self.job(), proposals: self.proposals(), vertices, listed_costs });
        if self.first_removed.is_some() {
            device.launch_costly(vertices.count(), &kernel)?
        } else {
            device.launch(vertices.count(), &kernel)?
        }
        let mut sample = device.sample(&listed_costs.clone().into(), SAMPLED_COSTS)?;
        let sampled_share = sample.len() as f64 / vertices.len() as f64;
        sample.retain(|cost| cost.is_finite());
        sample.sort_by(f32::total_cmp);
        let wanted =
            (needed as f64 * sampled_share).clamp(LEAST_SHARE * sample.len() as f64, share * sample.len() as f64);
        let flags = device.filled(vertices.len(), 1)?;
        let high = sample.get(wanted as usize).copied().unwrap_or(f32::MAX);
        launch!(device, flags.count(), keep_in_range { values: listed_costs, low: 0.0, high, flags })?;
        device.gather(vertices, &device.compact(&flags)?)
    }

    /// Independent ones; the cheapest, if there are more than are needed.
    fn winners(&self, candidates: &Buffer<u32>, needed: usize) -> Result<Buffer<u32>> {
        let device = self.device;
        let mesh = self.mesh();
        let proposals = self.proposals();
        let count = candidates.count();
        let won = device.filled(count, 0)?;
        for pass in 0..CLAIM_PASSES {
            launch!(device, count, collapse_claim { mesh, proposals, candidates, pass })?;
            launch!(device, count, collapse_judge { proposals, candidates, pass, won })?;
            if pass + 1 < CLAIM_PASSES {
                launch!(device, count, collapse_take { mesh, proposals, candidates, pass, won })?;
            }
        }
        let winners = device.gather(candidates, &device.compact(&won)?)?;
        if winners.len() <= needed {
            return Ok(winners);
        }
        // Floats that are not negative sort as their bits do.
        let [_, by_cost] = device.sort(&device.gather(&self.costs, &winners)?.cast(), Some(&winners), 32)?;
        Ok(by_cost.slice(0..needed))
    }

    /// Makes up to `needed` collapses. Returns whether any was possible.
    fn run_round(&mut self, share: f64, needed: usize) -> Result<bool> {
        let device = self.device;
        let candidates = self.candidates(share, needed)?;
        if candidates.is_empty() {
            return Ok(false);
        }
        let winners = self.winners(&candidates, needed)?;
        launch!(device, winners.count(), collapse_apply { job: self.job(), proposals: self.proposals(), winners })?;
        self.round += 1;
        let flags = device.buffer(self.faces.len())?;
        launch!(device, flags.count(), flag_remaining_faces { triangles: self.triangles, faces: self.faces, flags })?;
        self.faces = device.gather(&self.faces, &device.compact(&flags)?)?;
        self.fans = Fans::of(device, &self.triangles, &self.faces, self.positions.len())?;
        let flags = device.buffer(self.vertices.len())?;
        launch!(
            device,
            flags.count(),
            flag_remaining_vertices { starts: self.fans.starts, vertices: self.vertices, flags }
        )?;
        self.vertices = device.gather(&self.vertices, &device.compact(&flags)?)?;
        Ok(true)
    }

    /// Has every vertex propose anew, with only the rules that keep the mesh sound.
    fn relax(&mut self) -> Result<()> {
        self.is_strict = false;
        self.round = 0;
        self.device.fill(&self.changed_in, 0)
    }

    fn into_mesh(self, input: &Mesh) -> Result<Mesh> {
        let Self { device, faces, .. } = &self;
        let mut texture = None;
        if let (Some(own), Some(coordinates), Some(images)) = (input.texture(), &self.coordinates, &self.images) {
            let coordinates = device.gather(coordinates, faces)?.to_vec()?;
            texture = Some(Texture::new(own.images().clone(), coordinates, device.gather(images, faces)?.to_vec()?)?);
        }
        let mesh = Mesh::from_kernels(input.vertices().clone(), device.gather(&self.triangles, faces)?);
        without_unused_vertices(device, &mesh.with_texture(texture)?)
    }
}

pub fn decimate(device: &Device, mesh: &Mesh, goal: Goal, warnings: &mut Warnings) -> Result<Mesh> {
    const BYTES_PER_TRIANGLE: usize = 200;
    let host = device.host();
    let has_room = !device.is_cuda() || BYTES_PER_TRIANGLE * mesh.triangles().len() < device.free_bytes()?;
    let device = if has_room { device } else { &host };
    device.stage("simplify")?;
    let mut decimator = Decimator::new(device, mesh, goal)?;
    let first_count = decimator.faces.len();
    let most = if let Goal::Triangles(most) = goal { most } else { 0 };
    while decimator.faces.len() > most {
        let count = decimator.faces.len();
        device.progress().set_fraction((first_count - count) as f32 / (first_count - most) as f32);
        let share = if most > 0 && count > NEAR * most { EARLY_SHARE } else { LATE_SHARE };
        // A collapse takes two triangles, or one on an outline.
        if decimator.run_round(share, (count - most).div_ceil(2))? {
            continue;
        }
        if !decimator.is_strict || most == 0 {
            break;
        }
        decimator.relax()?;
    }
    if most > 0 && decimator.faces.len() > most {
        warnings
            .push(format!("The mesh's topology and seams allow no fewer than {} triangles.", decimator.faces.len()));
    }
    if !mesh.face_fields().is_empty() {
        let names: Vec<&str> = mesh.face_fields().iter().map(|field| field.name.as_str()).collect();
        warnings.push(format!("The triangles are new, so the fields on them were left out: {}.", names.join(", ")));
    }
    decimator.into_mesh(mesh)
}
