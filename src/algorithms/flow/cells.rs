//! The table of cells that particles walk through, in spatial order, and the tree that locates seeds in it.
//!
//! Faces are matched through a hash table, so that each knows the cell across it, or that it is a wall or an opening.
//! The tree is searched once for a seed; from then on a particle finds its cell by walking across faces.

use crate::geometry::KdTree;
use crate::geometry::mesh::used_vertices;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::kernels::{
    self, BoxNode, CELL_BYTES, CELLS_PER_LEAF, F64_CELL_BYTES, OPENING, Tet, WALL,
};
use tetrascope_core::compute::{Array, Buffer, Device, launch};
use tetrascope_core::data::{Bounds, Mesh, Points, TetFlow};
use tetrascope_core::error::Result;

/// A point rests if it is never faster than this fraction of the flow's top speed.
const RESTING_FRACTION: f32 = 2e-5;
/// Seeds this fraction of the mesh's size outside it still count as on its boundary: a few roundings of an `f32`.
const SEED_TOLERANCE: f64 = 3e-7;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    #[default]
    F32,
    F64,
}

/// A boundary face is a wall if it rests in every frame, and else an opening; but those whose centres lie in one of
/// these boxes are what the box says. Openings win over walls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Boundaries {
    pub walls: Vec<Bounds>,
    pub openings: Vec<Bounds>,
}

/// A flow's walls and openings, facing outwards.
pub struct Boundary {
    pub mesh: Mesh,
    /// For each vertex, its point of the flow.
    pub points: Array<u32>,
    /// For each triangle, its tet.
    pub tets: Array<u32>,
}

pub struct CellLocator {
    pub(super) tets: Buffer<Tet>,
    /// For each of `tets`, its index in the flow.
    order: Buffer<u32>,
    pub(super) neighbors: Buffer<u32>,
    records: Buffer<u8>,
    nodes: Buffer<BoxNode>,
    tolerance: f32,
    pub precision: Precision,
    pub boundaries: Boundaries,
}

impl CellLocator {
    /// Whether `build` would give the same.
    pub fn suits(&self, device: &Device, precision: Precision, boundaries: &Boundaries) -> bool {
        device.reaches(&self.tets) && self.precision == precision && self.boundaries == *boundaries
    }

    pub fn bytes(&self) -> usize {
        self.tets.bytes() + self.order.bytes() + self.neighbors.bytes() + self.records.bytes() + self.nodes.bytes()
    }

    pub fn build(device: &Device, flow: &TetFlow, precision: Precision, boundaries: &Boundaries) -> Result<Self> {
        device.stage("cells")?;
        let points = flow.points.on(device)?;
        let tets = flow.tets.on(device)?.cast::<Tet>();
        let count = tets.count();
        let centers = device.buffer(tets.len())?;
        launch!(device, count, cell_centers { points, tets, centers })?;
        let tree = KdTree::build(device, &centers, CELLS_PER_LEAF)?;
        let tets = device.gather(&tets, &tree.order)?;
        let boxes = device.buffer(tree.leaves)?;
        launch!(device, tree.leaves, cell_leaf_boxes { points, tets, count, boxes })?;

        let mut neighbors = link_faces(device, flow, &tets)?;
        let is_f64 = precision == Precision::F64;
        let tolerance = SEED_TOLERANCE * flow.bounds.size().max_element();
        for (kind, boxes) in [(WALL, &boundaries.walls), (OPENING, &boundaries.openings)] {
            for Bounds { low, high } in boxes {
                let low = low - flow.origin - tolerance;
                let high = high - flow.origin + tolerance;
                launch!(device, neighbors.count(), faces_override { points, tets, low, high, kind, neighbors })?;
            }
        }
        let flat = device.buffer(count)?;
        launch!(device, count, cells_flat { points, tets, is_f64: u32::from(is_f64), flat })?;
        if !device.compact(&flat)?.is_empty() {
            let given = std::mem::replace(&mut neighbors, device.buffer(4 * count)?);
            launch!(device, given.count(), faces_skip_flat { points, tets, flat, given, neighbors })?;
        }

        let records = device.buffer(tets.len() * if is_f64 { F64_CELL_BYTES } else { CELL_BYTES } as usize)?;
        launch!(device, count, cell_records { points, tets, neighbors, is_f64: u32::from(is_f64), records })?;
        let nodes = tree.boxes(device, &boxes)?;
        let boundaries = boundaries.clone();
        Ok(Self {
            tets,
            order: tree.order,
            neighbors,
            records,
            nodes,
            tolerance: tolerance as f32,
            precision,
            boundaries,
        })
    }

    pub(super) fn view(&self) -> kernels::CellLocator<'_> {
        let is_f64 = u32::from(self.precision == Precision::F64);
        let records = self.records.ptr();
        let nodes = self.nodes.ptr();
        kernels::CellLocator { records, nodes, count: self.tets.count(), is_f64 }
    }

    /// The cell of each point, or `NONE`. Points are relative to the flow's origin.
    pub(super) fn locate(&self, device: &Device, points: &Buffer<DVec3>) -> Result<Buffer<u32>> {
        device.stage("locate")?;
        let cells = device.buffer(points.len())?;
        launch!(
            device,
            points.count(),
            locate_points { locator: self.view(), points, tolerance: self.tolerance, cells }
        )?;
        Ok(cells)
    }

    /// The faces on the boundary for `WALL`, and only its openings for `OPENING`.
    fn faces_from(&self, device: &Device, kind: u32) -> Result<Buffer<u32>> {
        let flags = device.buffer(self.neighbors.len())?;
        launch!(device, flags.count(), faces_at_least { neighbors: self.neighbors, kind, flags })?;
        device.compact(&flags)
    }

    pub fn count_openings(&self, device: &Device) -> Result<usize> {
        Ok(self.faces_from(device, OPENING)?.len())
    }

    pub fn boundary(&self, device: &Device, flow: &TetFlow) -> Result<Boundary> {
        let points = flow.points.on(device)?;
        let faces = self.faces_from(device, WALL)?;
        let triangles = device.buffer(faces.len())?;
        launch!(device, faces.count(), boundary_triangles { points, tets: self.tets, faces, triangles })?;
        let (indices, triangles) = used_vertices(device, &triangles, points.count())?;
        let narrowed = device.buffer(indices.len())?;
        launch!(device, indices.count(), narrow_points { points, indices, narrowed })?;
        let cells: Vec<u32> = faces.to_vec()?.into_iter().map(|face| face / 4).collect();
        let tets = device.gather(&self.order, &device.upload(&cells)?)?.into();
        let mesh = Mesh::from_kernels(Points::new(flow.origin, narrowed), triangles);
        Ok(Boundary { mesh, points: indices.into(), tets })
    }
}

/// For each face, the cell across it, `WALL` or `OPENING`.
fn link_faces(device: &Device, flow: &TetFlow, tets: &Buffer<Tet>) -> Result<Buffer<u32>> {
    let faces = 4 * tets.count();
    let capacity = 5 * tets.count();
    let hash_table = device.filled(capacity, 0xFF)?;
    let slots = device.buffer(faces)?;
    let partners = device.filled(faces, 0xFF)?;
    launch!(device, faces, faces_insert { tets, hash_table, capacity, slots })?;
    launch!(device, faces, faces_pair { hash_table, slots, partners })?;
    let top_speeds = flow.frames.top_speed_by_point().on(device)?;
    let resting = RESTING_FRACTION * flow.top_speed();
    launch!(device, faces, faces_link { tets, partners, top_speeds, resting, lowest: slots })?;
    Ok(slots)
}

/// The seeds that have a cell.
pub(super) fn located(device: &Device, cells: &Buffer<u32>) -> Result<Buffer<u32>> {
    let flags = device.buffer(cells.len())?;
    launch!(device, cells.count(), flag_located { cells, flags })?;
    device.compact(&flags)
}
