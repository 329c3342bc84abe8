//! Reconstruction of a cloud that does not fit the device. The cloud and the mesh stay on the host.
//!
//! 1. A sample of the points, the *guide*, is oriented as a whole, and gives the cube.
//! 2. Tile by tile, the points get their areas and normals, which follow the guide's, and are merged into coarse samples.
//! 3. The coarse levels are solved whole. They give the iso-value and the density, and shape what lies far from the points.
//! 4. Tile by tile, the fine levels are solved from those, and contoured; see `seams`.
//!
//! A tile that runs out of memory is halved, and if the coarse levels do, they end one level higher.

use super::levels::{self, DENSE_DEPTH, Level};
use super::samples::{Samples, Spacing, Weighted};
use super::seams::{FaceValues, Joined};
use super::solver::{Plan, Solution};
use super::surface::{self, Extraction};
use super::tile::{Tile, Tiling};
use super::trim::dense_faces;
use super::{MIN_DEPTH, Options, Reconstruction, memory};
use crate::geometry::mesh::with_faces;
use crate::geometry::normals::{self, DEFAULT_NEIGHBORS, Orientation};
use crate::geometry::{PointTree, median};
use bytemuck::Pod;
use glam::Vec3;
use rayon::prelude::*;
use tetrascope_core::compute::kernels::{Cube, Sample};
use tetrascope_core::compute::{Buffer, Device, sample_indices, zeroed_vec};
use tetrascope_core::data::{Points, Warnings};
use tetrascope_core::error::{Result, failure};

const MOST_GUIDE_POINTS: usize = 4_000_000;
/// The shares of the free memory that are planned for solving the coarse levels, and for a tile.
const COARSE_SHARE: f64 = 0.6;
const TILE_SHARE: f64 = 0.4;

fn upload_chosen<T: Pod + Send + Sync>(device: &Device, values: &[T], chosen: &[u32]) -> Result<Buffer<T>> {
    device.upload(&chosen.par_iter().map(|&index| values[index as usize]).collect::<Vec<T>>())
}

struct Guide {
    /// In order.
    points: Vec<u32>,
    /// None if the cloud's own normals are sound.
    normals: Option<Vec<Vec3>>,
    spacing: Spacing,
}

impl Guide {
    fn new(device: &Device, cloud: &Points, trusts_normals: bool, warnings: &mut Warnings) -> Result<Self> {
        device.stage("neighbors")?;
        let count = (device.free_bytes()? / (2 * memory::PEAK_BYTES_PER_POINT)).clamp(1000, MOST_GUIDE_POINTS);
        let points = sample_indices(cloud.len(), count);
        let positions = upload_chosen(device, cloud.positions().host()?, &points)?;
        let tree = PointTree::build(device, &positions)?;
        let areas = tree.sample_areas(device)?;
        let spacing = Spacing::of(device, &areas, points.len() as f32 / cloud.len() as f32)?;
        if trusts_normals {
            return Ok(Self { points, normals: None, spacing });
        }
        let given = cloud.normals().map(|given| upload_chosen(device, given.host()?, &points)).transpose()?;
        let earlier_warnings = warnings.len();
        let normals = normals::repaired(device, &tree, &positions, given, &areas, cloud.up(), warnings)?;
        let were_mended = warnings.len() > earlier_warnings;
        Ok(Self { points, normals: were_mended.then(|| normals.to_vec()).transpose()?, spacing })
    }
}

/// Runs `work` on each tile in order, and on the halves of one that is too large for it. Returns those that it took.
fn for_each_tile(
    device: &Device,
    tiling: &Tiling,
    mut pending: Vec<Tile>,
    [start, end]: [f32; 2],
    mut work: impl FnMut(&Tile) -> Result<()>,
) -> Result<Vec<Tile>> {
    let mut done = Vec::new();
    pending.reverse();
    while let Some(tile) = pending.pop() {
        device
            .progress()
            .set_fraction(start + (end - start) * done.len() as f32 / (done.len() + pending.len() + 1) as f32);
        match work(&tile) {
            Err(error) if error.is_out_of_memory() => {
                pending.extend(tiling.split(&tile).ok_or(error)?.into_iter().rev())
            }
            other => done.push(other.map(|()| tile)?),
        }
    }
    Ok(done)
}

struct Job<'a> {
    device: &'a Device,
    cloud: &'a Points,
    options: &'a Options,
    guide: &'a Guide,
    tiling: Tiling<'a>,
    /// Of the last level that is solved whole.
    shared_depth: u32,
    /// Of all the points, once their tiles have been visited.
    normals: Vec<Vec3>,
    areas: Vec<f32>,
}

impl Job<'_> {
    fn depth(&self) -> u32 {
        self.tiling.cube.side.ilog2()
    }

    fn plan(&self) -> Plan {
        Plan::new(self.depth(), self.shared_depth, self.options.point_weight)
    }

    /// Those of the shared depth and of each finer level.
    fn samples_of(&self, points: &[u32]) -> Result<Vec<Samples>> {
        let device = self.device;
        device.stage("samples")?;
        let weighted = Weighted {
            positions: upload_chosen(device, self.tiling.positions, points)?,
            normals: upload_chosen(device, &self.normals, points)?,
            colors: self.cloud.colors().map(|colors| upload_chosen(device, colors.host()?, points)).transpose()?,
            areas: upload_chosen(device, &self.areas, points)?,
        };
        weighted.merge(device, &self.tiling.cube, &self.guide.spacing, self.shared_depth)
    }

    /// Finds the areas and normals of the points that lie in a tile itself. Returns those points.
    fn weigh_points(&mut self, tile: &Tile) -> Result<Vec<u32>> {
        let device = self.device;
        device.stage("neighbors")?;
        let positions = upload_chosen(device, self.tiling.positions, &tile.points)?;
        let tree = PointTree::build(device, &positions)?;
        let areas = tree.sample_areas(device)?.to_vec()?;
        let mut normals =
            self.cloud.normals().map(|given| upload_chosen(device, given.host()?, &tile.points)).transpose()?;
        if let Some(guide_normals) = &self.guide.normals {
            let guide_at =
                |point| self.guide.points.binary_search(point).map_or(Vec3::ZERO, |place| guide_normals[place]);
            let guides = device.upload(&tile.points.par_iter().map(guide_at).collect::<Vec<Vec3>>())?;
            let orientation = Orientation::Guided(&guides);
            normals =
                Some(normals::estimate(device, &tree, &positions, normals.as_ref(), DEFAULT_NEIGHBORS, orientation)?);
        }
        let normals = normals.ok_or_else(|| failure!("the points have no normals"))?.to_vec()?;
        let is_own = |&place: &usize| tile.contains(self.tiling.in_cells(tile.points[place]).as_ivec3());
        let own: Vec<usize> = (0..tile.points.len()).into_par_iter().filter(is_own).collect();
        for &place in &own {
            self.normals[tile.points[place] as usize] = normals[place];
            self.areas[tile.points[place] as usize] = areas[place];
        }
        Ok(own.iter().map(|&place| tile.points[place]).collect())
    }

    /// Weighs all the points. Returns the tiles, and the levels that they share.
    fn prepare(&mut self, tiles: Vec<Tile>) -> Result<(Vec<Tile>, Vec<Level>)> {
        let Self { device, tiling, .. } = *self;
        let mut samples: Vec<Sample> = Vec::new();
        let mut colors: Vec<Vec3> = Vec::new();
        let tiles = for_each_tile(device, &tiling, tiles, [0.05, 0.4], |tile| {
            let own = self.weigh_points(tile)?;
            if !own.is_empty() {
                let coarse = self.samples_of(&own)?.swap_remove(0);
                samples.extend(coarse.samples.to_vec()?);
                colors.extend(coarse.colors.map(|colors| colors.to_vec()).transpose()?.unwrap_or_default());
            }
            Ok(())
        })?;
        device.stage("levels")?;
        let cells = Cube { corner: Vec3::ZERO, scale: 1.0, side: 1 << self.shared_depth };
        let positions = device.upload(&samples.iter().map(|sample| sample.position).collect::<Vec<Vec3>>())?;
        let order = crate::geometry::morton_order(device, &positions, cells)?.to_vec()?;
        let colors = (!colors.is_empty()).then(|| upload_chosen(device, &colors, &order)).transpose()?;
        let shared = Samples { samples: upload_chosen(device, &samples, &order)?, colors };
        let samples = shared.with_coarser(device, self.shared_depth - MIN_DEPTH)?;
        Ok((tiles, levels::near_samples(device, Vec::new(), samples, self.options.open)?))
    }

    /// The shared levels and the tile's own, solved.
    fn solve_tile(
        &self,
        tile: &Tile,
        shared: &[Level],
        solution: &Solution,
        faces: &mut FaceValues,
    ) -> Result<(Vec<Level>, Solution)> {
        let device = self.device;
        let mut finer = self.samples_of(&tile.points)?;
        device.stage("levels")?;
        // With only the tile's samples on it, the last shared level asks for only the tile's bricks.
        let mut levels = shared.to_vec();
        let last = levels.len() - 1;
        levels[last] = Level::new(device, shared[last].bricks.clone(), finer.remove(0), self.options.open)?;
        let levels = levels::near_samples(device, levels, finer, self.options.open)?;
        memory::check(device, &levels[shared.len()..])?;
        let mut solution = solution.clone();
        for (index, level) in levels.iter().enumerate().skip(shared.len()) {
            solution.add_level(device, level, &self.plan())?;
            device.stage("seams")?;
            faces.reconcile(device, tile, self.depth(), level, &solution.values[index])?;
        }
        Ok((levels, solution))
    }

    fn run(mut self, most_points: usize) -> Result<Reconstruction> {
        let Self { device, tiling, .. } = self;
        device.stage("tiles")?;
        let mut tiles = Vec::new();
        tiling.divide(tiling.whole(), most_points, &mut tiles);
        let (tiles, shared) = self.prepare(tiles)?;
        memory::check(device, &shared)?;
        let mut solution = Solution::default();
        for level in &shared {
            solution.add_level(device, level, &self.plan())?;
        }
        let extraction = Extraction::new(device, &shared, &solution, tiling.cube, &self.guide.spacing, self.options)?;
        let some: Vec<Vec3> =
            sample_indices(self.cloud.len(), 20_000).iter().map(|&point| tiling.in_cells(point)).collect();
        let usual_density =
            median(extraction.density_at(device, &shared, &solution, &device.upload(&some)?)?.to_vec()?);
        let least_density = self.options.trim.map_or(f32::MIN, |fraction| fraction * usual_density);

        let mut faces = FaceValues::default();
        let mut joined = Joined::default();
        for_each_tile(device, &tiling, tiles, [0.45, 0.95], |tile| {
            let (levels, solution) = self.solve_tile(tile, &shared, &solution, &mut faces)?;
            let cells = [tile.low, (tile.high - 1).min(extraction.all_cells()[1])];
            let mesh = extraction.contour(device, &levels, &solution, cells)?;
            let mesh = extraction.with_values(device, &levels, &solution, &mesh)?;
            drop((levels, solution));
            let kept = dense_faces(device, &mesh, &mesh.vertices().fields()[0], least_density)?;
            let mesh = with_faces(device, &mesh, &kept)?;
            device.stage("join")?;
            joined.add(tile, &mesh)
        })?;
        device.stage("clean")?;
        let host = &device.host();
        let mesh = extraction.placed(host, &surface::without_specks(host, &joined.into_mesh()?)?, self.cloud)?;
        Ok(Reconstruction { mesh, depth: self.depth() })
    }
}

pub fn reconstruct(
    device: &Device,
    cloud: &Points,
    trusts_normals: bool,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Reconstruction> {
    let free = device.free_bytes()? as f64;
    let guide = &Guide::new(device, cloud, trusts_normals, warnings)?;
    let host = device.host();
    let cube = guide.spacing.fit_cube(host.bounds(&cloud.positions().on(&host)?)?, options.resolution, warnings)?;
    let depth = cube.side.ilog2();
    let area_per_point = f64::from(guide.spacing.area_quantile(0.6) * cube.scale * cube.scale);
    let most_points = (TILE_SHARE * free / memory::bytes_per_point(area_per_point)) as usize;
    let fits = |shared_depth: u32| {
        let area = area_per_point * cloud.len() as f64 / 4f64.powi((depth - shared_depth) as i32);
        memory::band_bytes(area) <= COARSE_SHARE * free
    };
    // The dense levels must be among the shared ones.
    let least_depth = DENSE_DEPTH.min(depth);
    let mut shared_depth = (least_depth..=depth - 2).rfind(|&own| fits(own)).unwrap_or(least_depth);
    loop {
        let tiling = Tiling { cube, positions: cloud.positions().host()?, grain: (4 << (depth - shared_depth)).max(8) };
        let normals = zeroed_vec(cloud.len())?;
        let areas = zeroed_vec(cloud.len())?;
        match (Job { device, cloud, options, guide, tiling, shared_depth, normals, areas }).run(most_points) {
            Err(error) if error.is_out_of_memory() && shared_depth > least_depth => shared_depth -= 1,
            Err(error) if error.is_out_of_memory() => return Err(error.context("even in tiles")),
            result => return result,
        }
    }
}
