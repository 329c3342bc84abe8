//! Closes the seams between tiles.
//!
//! On every level, the first tile to solve a node on its faces decides the value, and later ones take it over before
//! they go finer. Whatever is interpolated on a face depends only on that face, so both tiles put the same vertices on
//! it, bit for bit, and those are welded.

use super::levels::{Bricks, Level};
use super::tile::Tile;
use glam::{DVec3, IVec3, UVec3, Vec3};
use rayon::prelude::*;
use std::collections::HashMap;
use tetrascope_core::compute::kernels::BRICK_NODES;
use tetrascope_core::compute::{Buffer, Device, launch, reserve};
use tetrascope_core::data::{Field, Mesh, Points};
use tetrascope_core::error::Result;

/// The values on the tiles' faces, by level and node.
#[derive(Default)]
pub struct FaceValues(HashMap<(u32, IVec3), f32>);

fn is_on_face(point: IVec3, [low, high]: [IVec3; 2]) -> bool {
    point.cmpge(low).all() && point.cmple(high).all() && (point.cmpeq(low) | point.cmpeq(high)).any()
}

impl FaceValues {
    /// `depth` is that of the tile's cells.
    pub fn reconcile(
        &mut self,
        device: &Device,
        tile: &Tile,
        depth: u32,
        level: &Level,
        values: &Buffer<f32>,
    ) -> Result<()> {
        let Bricks { coords, depth: own_depth, .. } = &level.bricks;
        let nodes = [tile.low, tile.high].map(|cell| cell >> (depth - own_depth));
        let coords = coords.to_vec()?;
        let touches = |&brick: &u32| {
            let nearest = [0, 8].map(|step| coords[brick as usize] * 8 + step);
            let meets = nearest[0].cmple(nodes[1]).all() && nearest[1].cmpge(nodes[0]).all();
            meets && !(nearest[0].cmpgt(nodes[0]).all() && nearest[1].cmplt(nodes[1]).all())
        };
        let touching: Vec<u32> = (0..coords.len() as u32).filter(touches).collect();
        let bricks = device.upload(&touching)?;
        let gathered = device.gather_rows(values, BRICK_NODES as usize, &bricks)?;
        let mut own = gathered.to_vec()?;
        for (&brick, brick_values) in touching.iter().zip(own.chunks_mut(BRICK_NODES as usize)) {
            for (index, value) in (0..).zip(brick_values) {
                let node = coords[brick as usize] * 8 + IVec3::new(index / 81, index / 9 % 9, index % 9);
                if is_on_face(node, nodes) {
                    *value = *self.0.entry((*own_depth, node)).or_insert(*value);
                }
            }
        }
        device.write(&own, &gathered)?;
        launch!(device, bricks.count(), scatter_bricks { gathered, bricks, values })
    }
}

/// The tiles' meshes as one, on the host and in cells.
#[derive(Default)]
pub struct Joined {
    positions: Vec<Vec3>,
    density: Vec<f32>,
    colors: Vec<u32>,
    triangles: Vec<UVec3>,
    on_faces: HashMap<[u32; 3], u32>,
}

impl Joined {
    pub fn add(&mut self, tile: &Tile, mesh: &Mesh) -> Result<()> {
        let positions = mesh.vertices().positions().host()?;
        let density = mesh.vertices().fields()[0].floats()?.host()?;
        let colors = mesh.vertices().colors().map(|colors| colors.host()).transpose()?;
        let triangles = mesh.triangles().host()?;
        // A vertex that was there already stays too, with no triangle left to use it.
        let first = self.positions.len() as u32;
        let mut numbers: Vec<u32> = (first..first + positions.len() as u32).collect();
        for (position, number) in positions.iter().zip(&mut numbers) {
            if (position.cmpeq(tile.low.as_vec3()) | position.cmpeq(tile.high.as_vec3())).any() {
                *number = *self.on_faces.entry(position.to_array().map(f32::to_bits)).or_insert(*number);
            }
        }
        reserve(&mut self.positions, positions.len())?;
        reserve(&mut self.triangles, triangles.len())?;
        self.positions.par_extend(positions);
        self.density.par_extend(density);
        self.colors.par_extend(colors.unwrap_or_default());
        self.triangles.par_extend(triangles.par_iter().map(|triangle| triangle.map(|corner| numbers[corner as usize])));
        Ok(())
    }

    pub fn into_mesh(self) -> Result<Mesh> {
        let mut vertices = Points::new(DVec3::ZERO, self.positions).with_field(Field::new("density", self.density))?;
        if !self.colors.is_empty() {
            vertices = vertices.with_colors(self.colors)?;
        }
        Mesh::new(vertices, self.triangles)
    }
}
