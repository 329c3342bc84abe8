//! Contours the solution at the finest level, and gives the mesh its density and colours. Until it is placed, a mesh
//! here is in cells.

use super::levels::{Bricks, Level, depth};
use super::samples::Spacing;
use super::solver::Solution;
use super::{DEEPEST, MIN_DEPTH, Options};
use crate::geometry::marching_cubes::contour;
use crate::geometry::mesh::{in_large_pieces, with_faces};
use glam::{DVec3, IVec3, Vec3};
use tetrascope_core::compute::kernels::{BRICK_NODES, Cube, Sample, Stored};
use tetrascope_core::compute::{Buffer, Device, Ptr, launch};
use tetrascope_core::data::{Field, Mesh, Points};
use tetrascope_core::error::{Result, ensure};

/// A piece is dropped if it has fewer triangles than this, and under a hundredth of the largest piece's.
const SMALL_PIECE: u32 = 2000;
/// An open surface is followed away from the samples for at least this fraction of the side of a square of their area.
/// So holes are filled, but a road does not become a field.
const OPEN_REACH: f32 = 0.125;
/// A trim of this much leaves nothing further off than these cells or spacings.
const EFFECTIVE_TRIM: f32 = 0.05;
const TRIMMED_REACH_CELLS: f32 = 16.0;
const TRIMMED_REACH_SPACINGS: f32 = 8.0;

/// How far an open surface is followed: to the bricks of `depth` that have one of the samples in or next to them.
struct Reach {
    depth: u32,
    samples: Buffer<Sample>,
    samples_depth: u32,
}

pub struct Extraction {
    cube: Cube,
    iso: f32,
    reach: Option<Reach>,
}

impl Extraction {
    /// The levels may end above the cube's own depth.
    pub fn new(
        device: &Device,
        levels: &[Level],
        solution: &Solution,
        cube: Cube,
        spacing: &Spacing,
        options: &Options,
    ) -> Result<Self> {
        device.stage("extract")?;
        let samples = levels[levels.len() - 1].samples.samples.clone();
        let samples_depth = depth(levels);
        let to_root = 8.0 / (1 << samples_depth) as f32;
        let rows = device.buffer(2 * samples.len())?;
        launch!(
            device,
            samples.count(),
            weigh_values { levels: stored(levels, &solution.values), samples, to_root, rows }
        )?;
        let [weighted, area] = device.sum(&rows)?;
        // A closed surface must stay off the cube's faces, where the function is zero.
        let iso = ((weighted / area) as f32).max(if options.open { f32::MIN } else { 1e-6 });

        let mut cells = OPEN_REACH * area.sqrt() as f32 * (cube.side >> samples_depth) as f32;
        if options.trim.is_some_and(|fraction| fraction >= EFFECTIVE_TRIM) {
            cells = cells.min(TRIMMED_REACH_SPACINGS * spacing.area_quantile(0.5).sqrt() * cube.scale);
        }
        let levels_up = (cells.max(TRIMMED_REACH_CELLS) / 8.0).log2().ceil() as u32;
        let depth = cube.side.ilog2().saturating_sub(levels_up).min(samples_depth + 3);
        Ok(Self { cube, iso, reach: options.open.then_some(Reach { depth, samples, samples_depth }) })
    }

    /// The first and the last.
    pub fn all_cells(&self) -> [IVec3; 2] {
        // The last layer of cells has edges that no brick owns. With open faces the surface can reach it.
        [IVec3::ZERO, IVec3::splat(self.cube.side - 1 - i32::from(self.reach.is_some()))]
    }

    fn to_root(&self) -> f32 {
        8.0 / self.cube.side as f32
    }

    /// The finest level's bricks and values for some cells, with bricks added by interpolation wherever the surface
    /// leaves the band.
    fn grow_to_surface(
        &self,
        device: &Device,
        levels: &[Level],
        solution: &Solution,
        [first, last]: [IVec3; 2],
    ) -> Result<(Bricks, Buffer<f32>)> {
        let mut bricks = Bricks::root(device)?;
        let mut values = solution.values[0].clone();
        let mut sources = device.filled(1, 0)?;
        for (level, solved) in levels.iter().zip(&solution.values).skip(1) {
            let solved_children = &level.bricks.from_slots;
            let coords = &bricks.coords;
            let wanted = device.buffer(8 * bricks.count())?;
            launch!(device, wanted.count(), want_surface { values, iso: self.iso, sources, solved_children, wanted })?;
            // The bricks after the last cells own the edges on their far side.
            let shift = 3 + depth(levels) - level.bricks.depth;
            launch!(
                device,
                wanted.count(),
                keep_children_in_box { coords, low: first >> shift, high: (last + 1) >> shift, wanted }
            )?;
            if let Some(Reach { samples, samples_depth, .. }) =
                self.reach.as_ref().filter(|own| own.depth >= level.bricks.depth)
            {
                let shift = 3 + samples_depth - level.bricks.depth;
                launch!(
                    device,
                    wanted.count(),
                    keep_children_near_samples { coords, samples, count: samples.count(), shift, wanted }
                )?;
            }
            bricks = bricks.children(device, &wanted)?;
            let coarse = values;
            let coarse_sources = sources;
            let count = bricks.count();
            values = device.buffer(count as usize * BRICK_NODES as usize)?;
            sources = device.buffer(count)?;
            launch!(
                device,
                count,
                fill_surface { slots: bricks.slots, coarse_sources, solved_children, coarse, solved, sources, values }
            )?;
        }
        Ok((bricks, values))
    }

    /// The surface in the cells from the first to the last. It has vertices that no triangle uses.
    pub fn contour(&self, device: &Device, levels: &[Level], solution: &Solution, cells: [IVec3; 2]) -> Result<Mesh> {
        device.stage("extract")?;
        let (bricks, values) = self.grow_to_surface(device, levels, solution, cells)?;
        let (vertices, triangles) = contour(device, bricks.view(), &values, self.iso, cells)?;
        Ok(Mesh::from_kernels(Points::new(DVec3::ZERO, vertices), triangles))
    }

    /// In points a squared unit, at positions in cells.
    pub fn density_at(
        &self,
        device: &Device,
        levels: &[Level],
        solution: &Solution,
        positions: &Buffer<Vec3>,
    ) -> Result<Buffer<f32>> {
        let values = device.buffer(positions.len())?;
        let cells_per_unit = self.cube.scale / (self.cube.side >> depth(&levels[..solution.density.len()])) as f32;
        let scale = cells_per_unit * cells_per_unit;
        let to_root = self.to_root();
        launch!(
            device,
            values.count(),
            look_up_values { levels: stored(levels, &solution.density), positions, to_root, scale, values }
        )?;
        Ok(values)
    }

    /// With the density and the colours.
    pub fn with_values(&self, device: &Device, levels: &[Level], solution: &Solution, mesh: &Mesh) -> Result<Mesh> {
        let positions = mesh.vertices().positions().on(device)?;
        let density = Field::new("density", self.density_at(device, levels, solution, &positions)?);
        let mut vertices = mesh.vertices().clone().with_field(density)?;
        if !solution.colors.is_empty() {
            let colors = device.buffer(positions.len())?;
            let to_root = self.to_root();
            launch!(
                device,
                colors.count(),
                look_up_colors { levels: stored(levels, &solution.colors), positions, to_root, colors }
            )?;
            vertices = vertices.with_colors(colors)?;
        }
        mesh.with_vertices(vertices)
    }

    /// In the cloud's coordinates.
    pub fn placed(&self, device: &Device, mesh: &Mesh, cloud: &Points) -> Result<Mesh> {
        let points = device.duplicate(&mesh.vertices().positions().on(device)?)?;
        let spacing = Vec3::splat(1.0 / self.cube.scale);
        launch!(device, points.count(), place_points { points, corner: self.cube.corner, spacing })?;
        mesh.with_vertices(mesh.vertices().moved_to(cloud.origin(), points)?.in_system_of(cloud))
    }
}

/// Without small pieces and unused vertices.
pub fn without_specks(device: &Device, mesh: &Mesh) -> Result<Mesh> {
    ensure!(!mesh.triangles().is_empty(), "the points and their normals enclose no surface");
    device.stage("clean")?;
    with_faces(device, mesh, &in_large_pieces(device, mesh, |largest| SMALL_PIECE.min(largest / 100))?)
}

fn stored<'a, T>(levels: &'a [Level], field: &'a [Buffer<T>]) -> [Stored<'a>; (DEEPEST - MIN_DEPTH + 1) as usize] {
    std::array::from_fn(|index| Stored {
        children: if index + 1 < field.len() { levels[index + 1].bricks.from_slots.ptr() } else { Ptr::NULL },
        nodes: field.get(index).map_or(Ptr::NULL, |nodes| nodes.ptr().cast()),
    })
}
