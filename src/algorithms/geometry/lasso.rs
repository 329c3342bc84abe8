//! Choosing points by an outline drawn over an image of them.

use glam::{DVec2, DVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use tetrascope_core::compute::{Buffer, Device, launch};
use tetrascope_core::data::Camera;
use tetrascope_core::error::{Result, ensure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lasso {
    pub camera: Camera,
    /// In the camera's pixels.
    pub outline: Vec<DVec2>,
    /// Whether what is inside stays, instead of what is outside.
    pub keep_inside: bool,
}

/// How kernels see offsets from an origin: `rows` times the offset plus `shift`, divided by its z.
pub(super) struct Projection {
    pub rows: [Vec3; 3],
    pub shift: Vec3,
}

impl Projection {
    pub fn new(camera: &Camera, origin: DVec3) -> Self {
        let axes = camera.world_from_camera();
        let mut rows = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.as_vec3());
        let mut shift = camera.sees(origin).as_vec3();
        if let Some(depth) = camera.parallel {
            rows[2] = Vec3::ZERO;
            shift.z = depth as f32;
        }
        Self { rows, shift }
    }

    /// Where it sees what a camera has at these pixels.
    pub fn of_pixels(camera: &Camera, pixels: &[DVec2]) -> Vec<Vec2> {
        pixels.iter().map(|pixel| ((pixel - camera.principal_point) / camera.focal).as_vec2()).collect()
    }
}

impl Lasso {
    /// For each point, 1 if it stays, at whatever depth it is.
    pub fn flags(&self, device: &Device, origin: DVec3, positions: &Buffer<Vec3>) -> Result<Buffer<u8>> {
        ensure!(self.outline.len() >= 3, "an outline needs three corners");
        let Projection { rows, shift } = Projection::new(&self.camera, origin);
        let outline = device.upload(&Projection::of_pixels(&self.camera, &self.outline))?;
        let flags = device.filled(positions.len(), 1)?;
        let corners = outline.count();
        let keep_inside = u32::from(self.keep_inside);
        launch!(
            device,
            flags.count(),
            keep_by_outline { positions, rows, shift, outline: outline.cast(), corners, keep_inside, flags }
        )?;
        Ok(flags)
    }

    /// The indices of those that stay.
    pub fn passing(&self, device: &Device, origin: DVec3, positions: &Buffer<Vec3>) -> Result<Buffer<u32>> {
        device.compact(&self.flags(device, origin, positions)?)
    }
}
