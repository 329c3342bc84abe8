//! The Morton order: a quicker spatial sort than a k-d tree, where strays can only cost speed.

use glam::Vec3;
use tetrascope_core::compute::kernels::Cube;
use tetrascope_core::compute::{Buffer, Device, Ptr, launch};
use tetrascope_core::error::Result;

/// The points in the order of their cells. The cube's side is a power of two, up to 2^20.
pub fn morton_order(device: &Device, positions: &Buffer<Vec3>, cube: Cube) -> Result<Buffer<u32>> {
    let count = positions.count();
    let depth = cube.side.ilog2();
    let keys = device.buffer(positions.len())?;
    launch!(device, count, cell_keys { cube, positions, order: Ptr::NULL, shift: 0, keys })?;
    let [_, mut order] = device.sort(&keys, None, 3 * depth.min(10))?;
    if depth > 10 {
        launch!(device, count, cell_keys { cube, positions, order, shift: 10, keys })?;
        [_, order] = device.sort(&keys, Some(&order), 3 * (depth - 10))?;
    }
    Ok(order)
}

/// An order in which points that are close together mostly stay so.
pub fn spatial_order(device: &Device, positions: &Buffer<Vec3>) -> Result<Buffer<u32>> {
    let [low, high] = device.bounds(positions)?;
    let side = 1024;
    morton_order(
        device,
        positions,
        Cube { corner: low, scale: side as f32 / (high - low).max_element().max(1e-30), side },
    )
}
