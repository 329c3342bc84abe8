//! The table of cells that particles walk through, in spatial order, and the tree that locates seeds in it.
//!
//! The tree is searched once for a seed, and again at a seam; otherwise a particle finds its cell by walking across faces.

use super::faces::{Boundaries, link_faces, shifts_of};
use crate::geometry::KdTree;
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use tetrascope_core::compute::kernels::{self, BoxNode, CELL_BYTES, CELLS_PER_LEAF, F64_CELL_BYTES, Tet};
use tetrascope_core::compute::{Argument, Buffer, Device, launch};
use tetrascope_core::data::TetFlow;
use tetrascope_core::error::Result;

/// Seeds this fraction of the mesh's size outside it still count as on its boundary: a few roundings of an `f32`.
const SEED_TOLERANCE: f64 = 3e-7;
/// The two sides of a seam may be this fraction of the mesh's size apart.
const SEAM_TOLERANCE: f64 = 1e-6;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    #[default]
    F32,
    F64,
}

#[derive(Clone)]
pub struct CellLocator {
    pub(super) tets: Buffer<Tet>,
    /// Its `order` gives each of `tets` its index in the flow.
    pub(super) tree: KdTree,
    records: Buffer<u8>,
    nodes: Buffer<BoxNode>,
    /// Zero, and then the steps by which periodic boundaries move a particle.
    pub(super) shifts: Vec<DVec3>,
    device_shifts: Buffer<DVec3>,
    /// See `QuadraticCells`.
    parents: Option<Buffer<u32>>,
    quadratic_nodes: Option<Buffer<u32>>,
    layer_points: u32,
    size: DVec3,
    pub precision: Precision,
    pub boundaries: Boundaries,
}

impl CellLocator {
    /// Whether `build` would give the same.
    pub fn suits(&self, device: &Device, precision: Precision, boundaries: &Boundaries) -> bool {
        device.reaches(&self.tets) && self.precision == precision && self.boundaries == *boundaries
    }

    pub fn bytes(&self) -> usize {
        let quadratic: usize = self.parents.iter().chain(&self.quadratic_nodes).map(Buffer::bytes).sum();
        self.tets.bytes() + self.tree.order.bytes() + self.records.bytes() + self.nodes.bytes() + quadratic
    }

    pub fn build(device: &Device, flow: &TetFlow, precision: Precision, boundaries: &Boundaries) -> Result<Self> {
        device.stage("cells")?;
        let points = flow.points.on(device)?;
        let given = super::prefetch::bring(device, &flow.tets, false)?.cast::<Tet>();
        let centers = device.buffer(given.len())?;
        launch!(device, given.count(), cell_centers { points, tets: given, centers })?;
        let tree = KdTree::build(device, &centers, CELLS_PER_LEAF)?;
        let tets = device.gather(&given, &tree.order)?;
        drop((given, centers));
        let quadratic = flow.quadratic_cells.as_ref();
        let shifts = shifts_of(flow, boundaries)?;
        let layers = if flow.planar_mesh.is_some() { 2 } else { 1 };
        let mut locator = Self {
            tets,
            records: device.buffer(0)?,
            nodes: device.buffer(0)?,
            device_shifts: device.upload(&shifts)?,
            shifts,
            parents: quadratic.map(|cells| device.gather(&cells.parents.on(device)?, &tree.order)).transpose()?,
            quadratic_nodes: quadratic.map(|cells| cells.nodes.on(device)).transpose()?.map(|nodes| nodes.cast()),
            tree,
            layer_points: points.count() / layers,
            size: flow.bounds.size(),
            precision,
            boundaries: boundaries.clone(),
        };
        let flat = locator.place(device, &points)?;
        locator.store_neighbors(device, &link_faces(device, flow, &locator, &flat)?)?;
        Ok(locator)
    }

    /// Gives it new records, still without neighbours, and new boxes. Returns which cells are flat.
    fn place(&mut self, device: &Device, points: &Buffer<DVec3>) -> Result<Buffer<u8>> {
        let tets = &self.tets;
        let count = tets.count();
        let is_f64 = self.precision == Precision::F64;
        let records = device.buffer(tets.len() * if is_f64 { F64_CELL_BYTES } else { CELL_BYTES } as usize)?;
        let flat = device.buffer(count)?;
        launch!(device, count, cell_records { points, tets, is_f64: u32::from(is_f64), records, flat })?;
        let boxes = device.buffer(self.tree.leaves)?;
        launch!(device, self.tree.leaves, cell_leaf_boxes { points, tets, count, boxes })?;
        self.nodes = self.tree.boxes(device, &boxes)?;
        self.records = records;
        Ok(flat)
    }

    fn store_neighbors(&self, device: &Device, neighbors: &Buffer<u32>) -> Result<()> {
        let is_f64 = self.view().is_f64;
        launch!(device, neighbors.count(), store_neighbors { neighbors, is_f64, records: self.records })
    }

    /// For each face, the cell across it, or the kind of boundary that it is.
    pub(super) fn neighbors(&self, device: &Device) -> Result<Buffer<u32>> {
        let neighbors = device.buffer(4 * self.tets.len())?;
        launch!(device, neighbors.count(), load_neighbors { locator: self.view(), neighbors })?;
        Ok(neighbors)
    }

    /// The same cells, where they are part of the way from one frame to another.
    pub(super) fn at(&self, device: &Device, flow: &TetFlow, pair: [usize; 2], blend: f64) -> Result<Cow<'_, Self>> {
        if flow.motion.is_none() {
            return Ok(Cow::Borrowed(self));
        }
        let mut moved = self.clone();
        moved.place(device, &device.upload(&flow.points_between(pair, blend, device.progress())?)?)?;
        moved.store_neighbors(device, &self.neighbors(device)?)?;
        Ok(Cow::Owned(moved))
    }

    pub(super) fn view(&self) -> kernels::CellLocator<'_> {
        kernels::CellLocator {
            records: self.records.ptr(),
            nodes: self.nodes.ptr(),
            shifts: self.device_shifts.ptr(),
            rounding: SEAM_TOLERANCE * self.size,
            count: self.tets.count(),
            is_f64: u32::from(self.precision == Precision::F64),
        }
    }

    pub(super) fn elements(&self) -> kernels::Elements<'_> {
        kernels::Elements {
            tets: self.tets.ptr(),
            parents: self.parents.argument(),
            nodes: self.quadratic_nodes.argument(),
            layer_points: self.layer_points,
        }
    }

    pub(super) fn tolerance(&self) -> f64 {
        SEED_TOLERANCE * self.size.max_element()
    }

    /// The cell of each point, or `NONE`. Points are relative to the flow's origin.
    pub(super) fn locate(&self, device: &Device, points: &Buffer<DVec3>) -> Result<Buffer<u32>> {
        device.stage("locate")?;
        let cells = device.buffer(points.len())?;
        let tolerance = self.tolerance() as f32;
        launch!(device, points.count(), locate_points { locator: self.view(), points, tolerance, cells })?;
        Ok(cells)
    }
}

/// The seeds that have a cell.
pub(super) fn located(device: &Device, cells: &Buffer<u32>) -> Result<Buffer<u32>> {
    let flags = device.buffer(cells.len())?;
    launch!(device, cells.count(), flag_located { cells, flags })?;
    device.compact(&flags)
}
