//! Contours the solution at the finest level, and gives the mesh its density and colours.

use super::levels::{Bricks, Level, depth};
use super::solver::Solution;
use crate::geometry::marching_cubes::contour;
use crate::geometry::mesh::{large_pieces, used_vertices};
use glam::{IVec3, Vec3};
use tetrascope_core::compute::kernels::{BRICK_NODES, Cube, Stored};
use tetrascope_core::compute::{Buffer, Device, Ptr, launch};
use tetrascope_core::data::{Field, Mesh, Points};
use tetrascope_core::error::{Result, ensure};

/// A piece is dropped if it has fewer triangles than this, and under a hundredth of the largest piece's.
const SMALL_PIECE: u32 = 2000;

pub fn extract(device: &Device, levels: &[Level], solution: &Solution, cube: &Cube, cloud: &Points) -> Result<Mesh> {
    device.stage("extract")?;
    let finest = &levels[levels.len() - 1];
    let to_root = 8.0 / cube.side as f32;
    let samples = &finest.samples.samples;
    let rows = device.buffer(2 * samples.len())?;
    launch!(
        device,
        samples.count(),
        weigh_values { levels: stored(levels, &solution.values), samples, to_root, rows }
    )?;
    let [weighted, area] = device.sum(&rows)?;
    // A closed surface must stay off the cube's faces, where the function is zero.
    let iso = ((weighted / area) as f32).max(if finest.open { f32::MIN } else { 1e-6 });

    let (bricks, values) = grow_to_surface(device, levels, solution, iso)?;
    // The last layer of cells has edges that no brick owns. With open faces the surface can reach it.
    let last_cell = IVec3::splat(cube.side - 1 - i32::from(finest.open));
    let (vertices, triangles) = contour(device, bricks.view(), &values, iso, last_cell)?;
    drop(values);
    ensure!(!triangles.is_empty(), "the points and their normals enclose no surface");

    device.stage("clean")?;
    let triangles = large_pieces(device, &triangles, vertices.count(), |largest| SMALL_PIECE.min(largest / 100))?;
    let (used, triangles) = used_vertices(device, &triangles, vertices.count())?;
    let positions = device.gather(&vertices, &used)?;
    let count = used.count();

    let density = device.buffer(count)?;
    let cells_per_unit = cube.scale / (1 << (depth(levels) - depth(&levels[..solution.density.len()]))) as f32;
    let density_levels = stored(levels, &solution.density);
    let scale = cells_per_unit * cells_per_unit;
    launch!(device, count, look_up_values { levels: density_levels, positions, to_root, scale, values: density })?;
    let colors = (!solution.colors.is_empty()).then(|| device.buffer(count)).transpose()?;
    if colors.is_some() {
        launch!(
            device,
            count,
            look_up_colors { levels: stored(levels, &solution.colors), positions, to_root, colors }
        )?;
    }
    launch!(
        device,
        count,
        place_points { points: positions, corner: cube.corner, spacing: Vec3::splat(1.0 / cube.scale) }
    )?;
    let mut vertices = Points::new(cloud.origin(), positions).with_crs(cloud.crs().cloned());
    vertices = vertices.with_field(Field::new("density", density))?;
    if let Some(colors) = colors {
        vertices = vertices.with_colors(colors)?;
    }
    Ok(Mesh::from_kernels(vertices, triangles))
}

fn stored<'a, T>(levels: &'a [Level], field: &'a [Buffer<T>]) -> [Stored<'a>; 10] {
    std::array::from_fn(|index| Stored {
        children: if index + 1 < field.len() { levels[index + 1].bricks.from_slots.ptr() } else { Ptr::NULL },
        nodes: field.get(index).map_or(Ptr::NULL, |nodes| nodes.ptr().cast()),
    })
}

/// The finest level's bricks and values, with bricks added by interpolation wherever the surface leaves the band.
fn grow_to_surface(device: &Device, levels: &[Level], solution: &Solution, iso: f32) -> Result<(Bricks, Buffer<f32>)> {
    let mut bricks = Bricks::root(device)?;
    let mut values = solution.values[0].clone();
    let mut sources = device.filled(1, 0)?;
    for (level, solved) in levels.iter().zip(&solution.values).skip(1) {
        let solved_children = &level.bricks.from_slots;
        let wanted = device.buffer(8 * bricks.count())?;
        launch!(device, wanted.count(), want_surface { values, iso, sources, solved_children, wanted })?;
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
