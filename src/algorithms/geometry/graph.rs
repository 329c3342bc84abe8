//! Who is whose neighbour: a cloud's nearest points or a mesh's edges, as a table or as lists in spatial order.
//!
//! Spatial order keeps a point's neighbours close to it in memory. Within a list, the entries stay in an order that does
//! not depend on it, so sums over them come out the same however the points are shared among devices.

use super::PointTree;
use super::morton::spatial_order;
use glam::{UVec3, Vec3};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::kernels::CornerPair;
use tetrascope_core::compute::{Array, Buffer, Device, launch};
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Neighborhood {
    /// The number of nearest points, or of shortest edges.
    pub k: u32,
    /// The width of the elliptic Gabriel filter, if it is used.
    pub gabriel: Option<f32>,
}

/// A cloud or a mesh on a device.
pub struct Shape {
    pub positions: Buffer<Vec3>,
    pub triangles: Option<Buffer<UVec3>>,
}

pub struct Table {
    /// `k` for each point, nearest first and padded with `NONE`.
    pub entries: Buffer<u32>,
    /// As in `Graph`.
    order: Buffer<u32>,
    on_boundary: Option<Buffer<u8>>,
}

/// Lists of neighbours. Rows and their entries are numbered in spatial order.
pub struct Graph {
    /// The point of each row, and the row of each point.
    pub order: Buffer<u32>,
    pub new_indices: Buffer<u32>,
    pub starts: Buffer<u32>,
    pub targets: Buffer<u32>,
    /// For a mesh, whether each row's vertex is on a boundary edge.
    pub on_boundary: Option<Buffer<u8>>,
}

impl Graph {
    /// Every edge of a mesh. Each row is in the order of the vertices' own numbers.
    pub fn rings(device: &Device, positions: &Buffer<Vec3>, triangles: &Buffer<UVec3>) -> Result<Self> {
        let count = positions.count();
        let order = spatial_order(device, positions)?;
        let new_indices = device.invert(&order, count)?;
        let cursors = device.filled(count + 1, 0)?;
        launch!(device, triangles.count(), ring_count { triangles, new_indices, cursors })?;
        device.scan(&cursors)?;
        let pairs = device.buffer::<CornerPair>(3 * triangles.len())?;
        launch!(device, triangles.count(), ring_fill { triangles, new_indices, cursors, pairs })?;
        let entries = pairs.cast::<u32>();
        let starts = device.buffer(count + 1)?;
        let on_boundary = device.buffer(count)?;
        launch!(device, count, ring_unique { cursors, order, entries, counts: starts, on_boundary })?;
        let targets = entries_for(device, &starts)?;
        launch!(device, count, ring_pack { cursors, entries, starts, new_indices, targets })?;
        Ok(Self { order, new_indices, starts, targets, on_boundary: Some(on_boundary) })
    }

    pub fn from_table(device: &Device, table: &Buffer<u32>, k: u32, order: &Buffer<u32>) -> Result<Self> {
        let count = order.count();
        let new_indices = device.invert(order, count)?;
        let starts = device.buffer(count + 1)?;
        launch!(device, count, table_count { table, order, k, counts: starts })?;
        let targets = entries_for(device, &starts)?;
        launch!(device, count, table_pack { table, order, new_indices, k, starts, targets })?;
        Ok(Self { order: order.clone(), new_indices, starts, targets, on_boundary: None })
    }
}

/// Turns counts into starts, and makes room for that many entries.
fn entries_for(device: &Device, counts: &Buffer<u32>) -> Result<Buffer<u32>> {
    let total = device.scan_total(counts)?;
    ensure!(total < u32::MAX, "there are over 2^32 pairs of neighbours; use fewer neighbours or more devices");
    device.buffer(total)
}

impl Shape {
    pub fn on(device: &Device, positions: &Array<Vec3>, triangles: Option<&Array<UVec3>>) -> Result<Self> {
        Ok(Self { positions: positions.on(device)?, triangles: triangles.map(|all| all.on(device)).transpose()? })
    }

    pub fn table(&self, device: &Device, Neighborhood { k, gabriel }: Neighborhood) -> Result<Table> {
        let positions = &self.positions;
        let (table, order, on_boundary) = match &self.triangles {
            Some(triangles) => {
                let Graph { order, starts, targets, on_boundary, .. } = Graph::rings(device, positions, triangles)?;
                let table = device.buffer(positions.len() * k as usize)?;
                launch!(device, positions.count(), shortest_edges { positions, order, starts, targets, k, table })?;
                (table, order, on_boundary)
            }
            None => {
                let tree = PointTree::build(device, positions)?;
                (tree.nearest(device, k)?, tree.order().clone(), None)
            }
        };
        if let Some(alpha) = gabriel {
            launch!(device, positions.count(), gabriel_filter { positions, order, k, alpha, table })?;
        }
        Ok(Table { entries: table, order, on_boundary })
    }

    /// Without a neighbourhood, a mesh's whole rings.
    pub fn graph(&self, device: &Device, neighborhood: Option<Neighborhood>) -> Result<Graph> {
        match (neighborhood, &self.triangles) {
            (Some(neighborhood), _) => {
                let Table { entries, order, on_boundary } = self.table(device, neighborhood)?;
                Ok(Graph { on_boundary, ..Graph::from_table(device, &entries, neighborhood.k, &order)? })
            }
            (None, Some(triangles)) => Graph::rings(device, &self.positions, triangles),
            (None, None) => tetrascope_core::error::bail!("a cloud has no rings"),
        }
    }
}
