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

impl Lasso {
    /// The indices of the points that stay, at whatever depth they are.
    pub fn passing(&self, device: &Device, origin: DVec3, positions: &Buffer<Vec3>) -> Result<Buffer<u32>> {
        ensure!(self.outline.len() >= 3, "an outline needs three corners");
        let camera = &self.camera;
        let axes = self.camera.world_from_camera();
        let mut rows = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| axis.as_vec3());
        let mut shift = camera.sees(origin).as_vec3();
        if let Some(depth) = camera.parallel {
            rows[2] = Vec3::ZERO;
            shift.z = depth as f32;
        }
        let corners: Vec<Vec2> =
            self.outline.iter().map(|pixel| ((pixel - camera.principal_point) / camera.focal).as_vec2()).collect();
        let outline = device.upload(&corners)?;
        let flags = device.filled(positions.len(), 1)?;
        let corners = outline.count();
        let keep_inside = u32::from(self.keep_inside);
        launch!(
            device,
            flags.count(),
            keep_by_outline { positions, rows, shift, outline: outline.cast(), corners, keep_inside, flags }
        )?;
        device.compact(&flags)
    }
}
