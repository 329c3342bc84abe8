//! A bounding volume hierarchy of triangles: a k-d tree of their centres, with boxes round the whole triangles. A large
//! triangle widens only the boxes above it, so it costs a search one more way down.

use super::KdTree;
use glam::{UVec3, Vec3};
use tetrascope_core::compute::kernels::{self, BoxNode, TRIANGLES_PER_LEAF, Triangle};
use tetrascope_core::compute::{Buffer, Device, kernel_struct, launch};
use tetrascope_core::data::Mesh;
use tetrascope_core::error::{Result, ensure};

pub struct TriangleTree {
    triangles: Buffer<Triangle>,
    nodes: Buffer<BoxNode>,
}

impl TriangleTree {
    pub fn build(device: &Device, positions: &Buffer<Vec3>, triangles: &Buffer<UVec3>) -> Result<Self> {
        ensure!(!triangles.is_empty(), "the mesh has no triangles");
        let count = triangles.count();
        let centers = device.buffer(count)?;
        launch!(device, count, triangle_centers { positions, triangles, centers })?;
        let tree = KdTree::build(device, &centers, TRIANGLES_PER_LEAF)?;
        let sorted = device.buffer(count)?;
        let boxes = device.buffer(tree.leaves)?;
        launch!(
            device,
            tree.leaves,
            triangle_leaves { positions, triangles, order: tree.order, count, sorted, boxes }
        )?;
        Ok(Self { nodes: tree.boxes(device, &boxes)?, triangles: sorted })
    }

    pub fn of_mesh(device: &Device, mesh: &Mesh) -> Result<Self> {
        Self::build(device, &mesh.vertices().positions().on(device)?, &mesh.triangles().on(device)?)
    }

    /// Of the box round the triangles.
    pub fn diagonal(&self) -> Result<f32> {
        let bounds = self.nodes.get(0)?.bounds;
        Ok(bounds.low.distance(bounds.high))
    }

    pub fn view(&self) -> kernels::TriangleTree<'_> {
        kernel_struct!(TriangleTree { triangles: self.triangles, nodes: self.nodes, count: self.triangles.count() })
    }
}
